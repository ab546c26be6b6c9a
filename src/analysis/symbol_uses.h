// Finding the symbols that attributes refer to.
#ifndef CN_SYMBOL_USES_H
#define CN_SYMBOL_USES_H
#include "ir/op.h"

// Start with `(cn_symbol_search){.arena = arena}`.
typedef struct cn_symbol_search {
  cn_arena *arena;
  cn_map seen;
  CN_LIST(cn_attr) references; // Each once, however often it is met.
} cn_symbol_search;

// Searches the op's own attributes, and not the ops inside it.
void cn_search_op_for_symbols(cn_symbol_search *search, const cn_op *op);
void cn_search_tree_for_symbols(cn_symbol_search *search, const cn_op *op);
#endif
