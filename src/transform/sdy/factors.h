// The ways in which an op's work can be cut, so that each device runs the same op on its parts of the
// tensors.
//
// A factor is a set of dimensions that must be cut alike. Factor i is dimension i of the results, which all
// have one rank. The factors after those are reduced: cutting one leaves each device a partial result.
#ifndef CN_FACTORS_H
#define CN_FACTORS_H
#include "ir/op.h"

enum { CN_NO_FACTOR = -1 }; // The dimension must be whole.

typedef struct cn_factors {
  size_t result_rank, count;
  int64_t *sizes; // For each factor, a number that the count of parts must divide. One forbids cutting.
  int64_t **of_operands; // For each operand, the factor of each dimension.
  cn_op_id reducer;      // The elementwise op that combines partial results.
  int64_t indexed;       // The factor of the rows that a gather or scatter looks up, if they can be cut.
  bool adds_to_first_operand;
} cn_factors;

// `op` has the types of whole tensors. For an op that cannot be cut, there are no factors.
cn_factors cn_factors_of(cn_arena *arena, const cn_op *op);
// Whether the op, applied to the terms of sums, gives the terms of its own result.
bool cn_is_additive(const cn_op *op);
// Adjusts the attributes that repeat sizes, once the operands and results have their local types.
void cn_fit_attrs_to_types(cn_arena *arena, cn_op *op);
#endif
