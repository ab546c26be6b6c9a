// What one run of a kernel, a copy or a custom call does.
#ifndef CN_WORK_H
#define CN_WORK_H
#include "ir/symbol_table.h"

typedef struct cn_work {
  cairn_text name; // Empty for any other op.
  double flops;
  double bytes; // Of its operands.
  bool only_copies;
} cn_work;

// On tensors or memrefs. It allocates from the table's arena.
cn_work cn_work_of(const cn_symbol_table *symbols, const cn_op *op);
// Zero for any op but arithmetic on one float.
double cn_scalar_flops(const cn_op *op);
#endif
