// The symbols directly inside one op, by name. A snapshot: it sees only changes that are made through it.
#ifndef CN_SYMBOL_TABLE_H
#define CN_SYMBOL_TABLE_H
#include "ir/op.h"

typedef struct cn_symbol_table {
  cn_arena *arena;
  cn_op *owner;
  cn_map symbols;
  size_t next_suffix;
} cn_symbol_table;

cn_symbol_table cn_symbol_table_make(cn_arena *arena, cn_op *owner);
// `name` is a string or a flat symbol reference. Returns null if there is none.
cn_op *cn_symbol_find(const cn_symbol_table *table, cn_attr name);
// Appends the detached `symbol` to the owner, with a numeric suffix if its name is taken. Returns a
// reference.
cn_attr cn_symbol_add(cn_symbol_table *table, cn_op *symbol);
// `op` or the closest op around it that has CN_SYMBOL_TABLE, or null.
cn_op *cn_nearest_symbol_table(cn_op *op);
static inline cn_attr cn_symbol_name(const cn_op *symbol) { return cn_op_attr(symbol, "sym_name"); }
bool cn_symbol_is_public(const cn_op *symbol);
#endif
