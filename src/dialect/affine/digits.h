// affine.delinearize_index and affine.linearize_index, seen alike.
#ifndef CN_AFFINE_DIGITS_H
#define CN_AFFINE_DIGITS_H
#include "dialect/affine/ops.h"
#include "dialect/mixed.h"

// The results of the one, or the operands of the other.
static inline cn_values cn_affine_digits(const cn_op *op) {
  return op->id == CN_AFFINE_DELINEARIZE_INDEX ? op->results : cn_affine_linearize_index_multi_index(op);
}
// As written: it may lack the bound of the first digit.
static inline cn_mixed_indices cn_affine_basis(cn_arena *arena, const cn_op *op) {
  return cn_mixed_join(arena, cn_attr_i64s(op->attrs[0]), cn_operand_group(op, 1));
}
// The bounds of all digits but the first.
static inline cn_mixed_indices cn_affine_inner_basis(cn_arena *arena, const cn_op *op) {
  cn_mixed_indices basis = cn_affine_basis(arena, op);
  return basis.count == cn_affine_digits(op).count ? (cn_mixed_indices){basis.items + 1, basis.count - 1}
                                                   : basis;
}
#endif
