// StableHLO's rules for types, and the checks that its verifiers and CHLO's share.
//
// Two types are compatible if they could be equal once dynamic sizes are known. Quantized types may also
// differ in their scales and zero points.
#ifndef CN_STABLEHLO_TYPES_H
#define CN_STABLEHLO_TYPES_H
#include "dialect/quant/uniform.h"
#include "dialect/stablehlo/dimensions.h"
#include "dialect/stablehlo/ops.h"
#include "ir/text/printer.h"
#include "ir/verify.h"
#include <inttypes.h>

static inline cn_type cn_operand_type(const cn_op *op, size_t position) {
  return cn_operand(op, position)->type;
}
static inline cn_type cn_result_type(const cn_op *op, size_t position) {
  return cn_result(op, position)->type;
}
static inline bool cn_is_token(cn_type type) { return cn_is_dialect_type(type, &cn_stablehlo_token_def); }
// The bits that an element holds, which may be fewer than it takes in memory.
int64_t cn_element_bits(cn_type type);

// These two look at one half of a pair of tensor types.
bool cn_extents_compatible(cn_type a, cn_type b);
bool cn_elements_compatible(cn_type a, cn_type b);
bool cn_hlo_types_compatible(cn_type a, cn_type b);
// `type` with the static sizes of `other`, whose shape must be compatible, in place of its dynamic ones.
cn_type cn_refined_type(cn_arena *arena, cn_type type, cn_type other);

bool cn_have_static_shapes(cn_values values);

// What a region gives: the operands of its stablehlo.return.
static inline cn_values cn_returned_values(const cn_op *op, size_t region) {
  return cn_op_body(op, region)->last->operands;
}

// Tensors of `shape`, one for each element type that the region gives.
void cn_reduced_types(const cn_op *op, size_t region, cn_i64s shape, cn_type *out_types);
// Tensors of rank 0, with the values' elements.
cn_types cn_scalar_types_of(cn_arena *arena, cn_values values);

// Checks one op against its definition, for a pass that has built it from parts that may not fit.
cairn_status *cn_hlo_verify_op(cn_arena *arena, const cn_op *op);

// In all of these, `name` is how the message refers to the thing checked.
cairn_status *cn_check_dimension(const cn_op *op, const char *name, int64_t dimension, size_t rank);
// Each lies below `rank`, and none is repeated.
cairn_status *cn_check_dimensions(const cn_op *op, const char *name, cn_i64s dimensions, size_t rank);
// The same for two lists together.
cairn_status *cn_check_disjoint_dimensions(const cn_op *op, const char *name, cn_i64s first, cn_i64s second,
                                           size_t rank);
cairn_status *cn_check_count(const cn_op *op, const char *name, size_t count, size_t expected);
cairn_status *cn_check_compatible(const cn_op *op, const char *name, cn_type type, cn_type expected);
cairn_status *cn_check_all_compatible(const cn_op *op, const char *name, cn_values values,
                                      cn_values expected);
// The values, of which there must be some, could have one shape. Gives the first one's type, refined by all.
cairn_status *cn_check_one_shape(cn_arena *arena, const cn_op *op, const char *name, cn_values values,
                                 cn_type *out_type);
// The op's first result could have this shape.
cairn_status *cn_check_result_shape(const cn_op *op, cn_i64s shape);
// The op's first result could have the shape that `extents` holds.
cairn_status *cn_check_shape_operand(cn_arena *arena, const cn_op *op, const cn_value *extents);
// The region folds values like `inputs` into values like `initial`, perhaps in wider elements. Its arguments
// are scalars, or else span some of the sizes in `allowed`.
cairn_status *cn_check_reducer(const cn_op *op, size_t region, cn_values inputs, cn_types initial,
                               cn_i64s allowed);
// The batch and contracting dimensions of a product fit its first two operands.
cairn_status *cn_check_dot_dimensions(const cn_op *op, const cn_dot_dimensions *dimensions);
// `config` is absent, or lists up to two cases of `precision`.
cairn_status *cn_check_precisions(const cn_op *op, cn_attr config, const cn_attr_def *precision);

// The shapes of results whose elements do not follow from the operands, so that they have no `infer` hook.
cairn_status *cn_dot_shape(cn_arena *arena, const cn_op *op, cn_i64s *out_shape);
cairn_status *cn_convolution_shape(cn_arena *arena, const cn_op *op, cn_i64s *out_shape);
// How many times the window fits along each of `sizes`.
cairn_status *cn_window_shape(cn_arena *arena, const cn_op *op, cn_i64s sizes, const cn_window *window,
                              cn_i64s *out_shape);
// An optional list of a window, or its table of padding, has one entry for each of `count` dimensions.
cairn_status *cn_check_window_list(const cn_op *op, const char *name, size_t given, size_t count);
cairn_status *cn_check_padding(const cn_op *op, cn_attr padding, size_t count);
#endif
