#include "ir/symbol_table.h"

cn_symbol_table cn_symbol_table_make(cn_arena *arena, cn_op *owner) {
  cn_symbol_table table = {.arena = arena, .owner = owner};
  CN_EACH_BLOCK(block, &owner->regions[0]) {
    CN_EACH_OP(op, block) {
      cn_attr name = cn_symbol_name(op);
      if (name && !cn_map_get(&table.symbols, name)) cn_map_put(arena, &table.symbols, name, op);
    }
  }
  return table;
}

cn_op *cn_symbol_find(const cn_symbol_table *table, cn_attr name) {
  return cn_map_get(&table->symbols, name->kind == CN_ATTR_SYMBOL ? name->children.items[0] : name);
}

cn_attr cn_symbol_add(cn_symbol_table *table, cn_op *symbol) {
  cn_attr wanted = cn_symbol_name(symbol), name = wanted;
  while (cn_map_get(&table->symbols, name))
    name = cn_string_attr(wanted->context, cn_text_format(table->arena, "%.*s_%zu", CN_SHOW(wanted->data),
                                                          table->next_suffix++));
  cn_op_set_attr(symbol, "sym_name", name);
  cn_map_put(table->arena, &table->symbols, name, symbol);
  cn_block *block = cn_op_body(table->owner, 0);
  bool has_terminator = block->last && cn_op_has_trait(block->last, CN_TERMINATOR);
  cn_op_insert(symbol, block, has_terminator ? block->last : NULL);
  return cn_symbol_attr(name);
}

cn_op *cn_nearest_symbol_table(cn_op *op) {
  while (op && !cn_op_has_trait(op, CN_SYMBOL_TABLE)) op = cn_op_parent(op);
  return op;
}

bool cn_symbol_is_public(const cn_op *symbol) {
  cn_attr visibility = cn_op_attr(symbol, "sym_visibility");
  return !visibility || cn_text_is(visibility->data, "public");
}
