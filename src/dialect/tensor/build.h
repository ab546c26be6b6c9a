// Shorthand for new tensors, and for reshapes of tensors and memrefs.
#ifndef CN_TENSOR_BUILD_H
#define CN_TENSOR_BUILD_H
#include "dialect/tensor/ops.h"

// `type` is a static tensor.
cn_value *cn_build_empty(cn_builder *builder, cn_type type);

// Gives a tensor or a row-major memref of static shape any other shape of as many elements. Takes at most two
// ops, counted from cn_reshape_source(value).
cn_value *cn_build_reshape(cn_builder *builder, cn_value *value, cn_i64s shape);
// Whether cn_build_reshape goes between these shapes in one op or none.
bool cn_reshape_is_direct(cn_i64s from, cn_i64s to);

// collapse_shape or expand_shape, of tensor or memref. `op` may be null.
bool cn_is_reshape(const cn_op *op);
// Looks through all reshapes of static, row-major operands.
cn_value *cn_reshape_source(cn_value *value);
#endif
