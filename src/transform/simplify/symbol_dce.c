// Erases the private symbols that nothing public leads to.
#include "analysis/symbol_uses.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

static bool is_private_symbol(const cn_op *op) {
  return cn_op_has_trait(op, CN_SYMBOL) && cn_symbol_name(op) && !cn_symbol_is_public(op);
}

static void prune_table(cn_arena *arena, cn_op *owner) {
  cn_block *body = cn_op_body(owner, 0);
  if (!body) return;
  cn_symbol_table table = cn_symbol_table_make(arena, owner);
  cn_symbol_search search = {.arena = arena};
  cn_map live = {0};
  cn_map entered = {
      0}; // Nested tables that a reference such as @outer::@inner reaches into; they stay whole.
  cn_search_op_for_symbols(&search, owner);
  CN_EACH_OP(op, body) {
    if (is_private_symbol(op)) continue;
    cn_map_put(arena, &live, op, op);
    cn_search_tree_for_symbols(&search, op);
  }
  for (size_t i = 0; i < search.references.count; i++) {
    cn_attrs path = search.references.items[i]->children;
    cn_op *symbol = cn_symbol_find(&table, path.items[0]);
    if (symbol && path.count > 1) cn_map_put(arena, &entered, symbol, symbol);
    if (!symbol || cn_map_get(&live, symbol)) continue;
    cn_map_put(arena, &live, symbol, symbol);
    cn_search_tree_for_symbols(&search, symbol);
  }
  CN_EACH_OP(op, body) {
    if (!cn_map_get(&live, op) && cn_op_is_unused(op))
      cn_op_erase(op);
    else if (cn_op_has_trait(op, CN_SYMBOL_TABLE) && !cn_map_get(&entered, op))
      prune_table(arena, op);
  }
}

static cairn_status *erase_dead_symbols(const cn_pass_run *run, cn_op *root) {
  prune_table(run->scratch, root);
  return NULL;
}

const cn_pass cn_symbol_dce_pass = {.name = "symbol-dce",
                                    .doc = "Erases private symbols that are not used.",
                                    .needs_module = true,
                                    .run = erase_dead_symbols};
