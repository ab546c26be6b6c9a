// Shorthand for building StableHLO on tensors of static shape.
#include "dialect/stablehlo/build.h"

cn_value *cn_hlo_splat(cn_builder *builder, cn_type type, double number) {
  cn_type element = type->element;
  if (element->kind == CN_TYPE_COMPLEX) {
    cn_type parts = cn_type_with_element(type, element->element);
    cn_value *real = cn_hlo_splat(builder, parts, number);
    return cn_stablehlo_complex_build(builder, real, cn_hlo_splat(builder, parts, 0));
  }
  cn_attr scalar = element->kind == CN_TYPE_FLOAT ? cn_float_attr(element, number)
                                                  : cn_integer_attr(element, (int64_t)number);
  return cn_stablehlo_constant_build(builder, cn_splat_attr(type, scalar));
}

bool cn_hlo_is_splat(const cn_value *value, double *out_number) {
  const int64_t exact_limit = INT64_C(1) << 53;
  cn_attr constant = cn_constant_attr(value);
  if (!constant || !cn_attr_is_splat(constant) || constant->type != value->type) return false;
  cn_type element = value->type->element;
  if (element->kind == CN_TYPE_FLOAT) {
    *out_number = cn_attr_double(cn_dense_element(constant, 0));
    return true;
  }
  if (element->kind != CN_TYPE_INTEGER) return false;
  int64_t integer = cn_dense_integer(constant, 0);
  *out_number = (double)integer;
  return integer <= exact_limit && integer >= (element->signedness == CN_UNSIGNED ? 0 : -exact_limit);
}

cn_value *cn_hlo_convert(cn_builder *builder, cn_value *value, cn_type element) {
  if (value->type->element == element) return value;
  return cn_stablehlo_convert_build(builder, cn_type_with_element(value->type, element), value);
}

cn_value *cn_hlo_reshape(cn_builder *builder, cn_value *value, cn_i64s shape) {
  if (cn_i64s_equal(value->type->shape, shape)) return value;
  return cn_stablehlo_reshape_build(builder, cn_tensor_type(shape, value->type->element), value);
}

cn_value *cn_hlo_broadcast(cn_builder *builder, cn_value *value, cn_i64s shape, cn_i64s dimensions) {
  if (cn_i64s_equal(value->type->shape, shape) && cn_i64s_is_sequence(dimensions)) return value;
  return cn_stablehlo_broadcast_in_dim_build(builder, cn_tensor_type(shape, value->type->element), value,
                                             dimensions);
}

cn_value *cn_hlo_prefix(cn_builder *builder, cn_arena *arena, cn_value *value, int64_t dimension,
                        int64_t size) {
  size_t rank = value->type->shape.count;
  int64_t *limits = cn_arena_copy(arena, value->type->shape.items, rank, sizeof *limits);
  limits[dimension] = size;
  return cn_stablehlo_slice_build(builder, value, cn_i64s_repeat(arena, 0, rank), (cn_i64s){limits, rank},
                                  cn_i64s_repeat(arena, 1, rank));
}

cn_value *cn_hlo_reduce(cn_builder *builder, cn_arena *arena, cn_value *value, cn_value *start,
                        cn_i64s dimensions, cn_hlo_combiner *combine) {
  cn_i64s shape = value->type->shape;
  cn_type scalar = start->type;
  cn_i64s kept =
      cn_i64s_gather(arena, shape, cn_other_dimensions(arena, shape.count, dimensions, CN_NO_I64S));
  cn_op *reduce = cn_stablehlo_reduce_build(builder, CN_TYPES(cn_type_with_shape(scalar, kept)),
                                            CN_VALUES(value), CN_VALUES(start), dimensions);
  cn_builder body =
      cn_builder_at_end(builder, cn_block_create(&reduce->regions[0], CN_TYPES(scalar, scalar)));
  cn_value *combined = combine(&body, cn_argument(body.block, 0), cn_argument(body.block, 1));
  cn_stablehlo_return_build(&body, CN_VALUES(combined));
  return cn_result(reduce, 0);
}

cn_value *cn_hlo_sum(cn_builder *builder, cn_arena *arena, cn_value *value, cn_i64s dimensions) {
  cn_value *zero = cn_hlo_splat(builder, cn_tensor_type(CN_NO_I64S, value->type->element), 0);
  return cn_hlo_reduce(builder, arena, value, zero, dimensions, cn_stablehlo_add_build);
}

void cn_hlo_copy_function(cn_builder *builder, cn_arena *arena, cn_region *region, const cn_op *function) {
  const cn_block *source = cn_op_body(function, 0);
  cn_builder body =
      cn_builder_at_end(builder, cn_block_create(region, cn_types_of(arena, source->arguments)));
  cn_stablehlo_return_build(
      &body, cn_clone_body(&body, source, body.block->arguments, &(cn_mapping){.arena = arena}));
}

const cn_op *cn_hlo_applied_op(const cn_op *reduce) {
  const cn_block *body = cn_op_body(reduce, 0);
  const cn_op *op = body->first;
  if (reduce->results.count != 1 || op->next != body->last || !cn_hlo_can_be_applied(op->def) ||
      op->discardable)
    return NULL;
  cn_type scalar = cn_tensor_type(CN_NO_I64S, cn_operand_type(reduce, 0)->element);
  for (size_t i = 0; i < 2; i++)
    if (cn_operand(op, i) != cn_argument(body, i) || cn_operand_type(op, i) != scalar) return NULL;
  return cn_operand(body->last, 0) == cn_result(op, 0) && cn_result_type(op, 0) == scalar ? op : NULL;
}
