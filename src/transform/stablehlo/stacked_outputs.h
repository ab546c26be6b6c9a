// The tensors that an scf.for overwrites, one row on each turn, and never reads.
#ifndef CN_STACKED_OUTPUTS_H
#define CN_STACKED_OUTPUTS_H
#include "ir/op.h"

typedef struct cn_stack {
  cn_op *update; // The stablehlo.dynamic_update_slice.
  int64_t dimension;
  bool is_reversed;
} cn_stack;

// Whether the loop's state at `position` is one. The loop then counts from 0 by 1 to the number of rows.
bool cn_find_stack(const cn_op *loop, size_t position, cn_stack *out_stack);
#endif
