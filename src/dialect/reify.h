// The sizes of an op's result, computed from its operands so that they do not need the result.
#ifndef CN_REIFY_H
#define CN_REIFY_H
#include "dialect/mixed.h"

// Whether `value` is a ranked result of an op that can tell its shape.
bool cn_can_reify_shape(const cn_value *value);
// A size that the type has is a constant, and any other is a value. This may leave unused ops behind.
cn_mixed_indices cn_reify_shape(cn_builder *builder, const cn_value *value);

// With an affine.apply, unless they fold.
cn_mixed_index cn_build_mixed_sum(cn_builder *builder, cn_mixed_indices terms);
cn_mixed_index cn_build_mixed_product(cn_builder *builder, cn_mixed_indices factors);
// Where `inner`, a slice of the part of the slice op `outer`, lies in that op's whole.
cn_slice cn_build_nested_slice(cn_builder *builder, const cn_op *outer, cn_slice inner);
#endif
