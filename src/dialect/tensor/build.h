// Shorthand for new tensors, and for reshapes of tensors and memrefs.
#ifndef CN_TENSOR_BUILD_H
#define CN_TENSOR_BUILD_H
#include "dialect/mixed.h"
#include "dialect/tensor/ops.h"

// `type` is a static tensor.
cn_value *cn_build_empty(cn_builder *builder, cn_type type);
cn_value *cn_build_empty_of_sizes(cn_builder *builder, cn_mixed_indices sizes, cn_type element);
// A tensor.cast, or `tensor` itself if it has the type.
cn_value *cn_build_tensor_cast(cn_builder *builder, cn_type type, cn_value *tensor);

// Keeps every dimension.
cn_value *cn_build_extract_slice(cn_builder *builder, cn_value *source, cn_slice slice);
// Keeps the dimensions listed. The others have size 1.
cn_value *cn_build_reduced_extract_slice(cn_builder *builder, cn_value *source, cn_slice slice, cn_i64s kept);
cn_value *cn_build_insert_slice(cn_builder *builder, cn_value *source, cn_value *dest, cn_slice slice);
cn_op *cn_build_parallel_insert_slice(cn_builder *builder, cn_value *source, cn_value *dest, cn_slice slice);

// Pads with one scalar. A null `type` is inferred.
cn_value *cn_build_pad(cn_builder *builder, cn_type type, cn_value *source, cn_mixed_indices low,
                       cn_mixed_indices high, cn_value *scalar);
cn_mixed_indices cn_pad_low(cn_arena *arena, const cn_op *pad);
cn_mixed_indices cn_pad_high(cn_arena *arena, const cn_op *pad);
// What a tensor.pad yields, if that is a constant or comes from outside it. Otherwise null.
cn_value *cn_pad_scalar(const cn_op *pad);
// As far as types and static amounts tell.
cn_i64s cn_padded_shape(cn_arena *arena, cn_i64s shape, cn_i64s low, cn_i64s high);
cn_i64s cn_concatenated_shape(cn_arena *arena, cn_values inputs, size_t axis);

// Gives a tensor or a row-major memref of static shape any other shape of as many elements. Takes at most two
// ops, counted from cn_reshape_source(value).
cn_value *cn_build_reshape(cn_builder *builder, cn_value *value, cn_i64s shape);

// In these, `groups` says how many fine dimensions make up each coarse one. All serve memrefs too.
cn_i64s cn_group_sizes(cn_arena *arena, const cn_op *reshape);
// False unless the shapes alone tell the groups, and what each dynamic size is made of.
bool cn_infer_groups(cn_arena *arena, cn_i64s fine, cn_i64s coarse, cn_i64s *out_groups);
cn_i64s cn_collapsed_shape(cn_arena *arena, cn_i64s fine, cn_i64s groups);
cn_value *cn_build_collapse(cn_builder *builder, cn_value *source, cn_i64s groups);
cn_value *cn_build_expand(cn_builder *builder, cn_type type, cn_value *source, cn_i64s groups,
                          cn_mixed_indices sizes);

// collapse_shape or expand_shape, of tensor or memref. `op` may be null.
bool cn_is_reshape(const cn_op *op);
// The result sizes of an expand_shape.
cn_mixed_indices cn_expanded_sizes(cn_arena *arena, const cn_op *op);
// Looks through all reshapes of static, row-major operands.
cn_value *cn_reshape_source(cn_value *value);
#endif
