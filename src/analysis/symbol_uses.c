// Attributes share their parts, so each is searched once.
#include "analysis/symbol_uses.h"

static void search_attr_for_symbols(cn_symbol_search *search, cn_attr attr) {
  if (!attr || !attr->children.count) return;
  bool is_container =
      attr->kind == CN_ATTR_ARRAY || attr->kind == CN_ATTR_DICTIONARY || attr->kind == CN_ATTR_DIALECT;
  if ((!is_container && attr->kind != CN_ATTR_SYMBOL) || cn_map_get(&search->seen, attr)) return;
  cn_map_put(search->arena, &search->seen, attr, attr);
  if (is_container) {
    for (size_t i = 0; i < attr->children.count; i++)
      search_attr_for_symbols(search, attr->children.items[i]);
  } else {
    CN_PUSH(search->arena, &search->references, attr);
  }
}

void cn_search_op_for_symbols(cn_symbol_search *search, const cn_op *op) {
  for (size_t i = 0; i < op->def->attrs.count; i++) search_attr_for_symbols(search, op->attrs[i]);
  search_attr_for_symbols(search, op->discardable);
}

void cn_search_tree_for_symbols(cn_symbol_search *search, const cn_op *op) {
  cn_search_op_for_symbols(search, op);
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) cn_search_tree_for_symbols(search, inner);
    }
  }
}
