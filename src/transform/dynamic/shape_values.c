// Follows the small integer tensors in which exporters compute shapes, element by element.
#include "dialect/arith/build.h"
#include "dialect/stablehlo/ops.h"
#include "support/limits.h"
#include "transform/dynamic/dynamic.h"

static cn_mixed_index element_of(cn_chunker *chunker, cn_op *user, cn_value *tensor, int64_t position,
                                 int depth);

static cn_mixed_index read_element(cn_op *user, cn_value *tensor, int64_t position) {
  cn_builder builder = cn_builder_before(user);
  cn_context *context = builder.context;
  cn_i64s shape = tensor->type->shape;
  if (tensor->type->element->signedness != CN_SIGNLESS)
    tensor = cn_stablehlo_convert_build(&builder, cn_tensor_type(shape, context->i64), tensor);
  cn_value **indices = CN_NEW(context->arena, cn_value *, shape.count);
  for (size_t i = shape.count; i--; position /= shape.items[i])
    indices[i] = cn_build_index(&builder, position % shape.items[i]);
  cn_value *element =
      cn_folded(&builder, cn_tensor_extract_build(&builder, tensor, (cn_values){indices, shape.count}));
  return cn_mixed_of(element->type == context->index
                         ? element
                         : cn_folded(&builder, cn_arith_index_cast_build(&builder, context->index, element)));
}

static cn_op_id arithmetic_for(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_ADD: return CN_ARITH_ADDI;
  case CN_STABLEHLO_SUBTRACT: return CN_ARITH_SUBI;
  case CN_STABLEHLO_MULTIPLY: return CN_ARITH_MULI;
  default: return 0;
  }
}

static bool holds_sizes(cn_type type) {
  return cn_type_is_static(type) && type->element->kind == CN_TYPE_INTEGER && type->element->width >= 32 &&
         type->element->signedness == CN_SIGNLESS;
}

static cn_mixed_index trace(cn_chunker *chunker, cn_op *user, cn_value *tensor, int64_t position, int depth) {
  cn_attr constant = cn_constant_attr(tensor);
  if (constant) return cn_mixed_constant(cn_dense_integer(cn_dense_contents(constant), position));
  const cn_op *op = tensor->op;
  if (op && op->id == CN_TENSOR_FROM_ELEMENTS && cn_operand(op, position)->type->kind == CN_TYPE_INDEX)
    return cn_mixed_of(cn_operand(op, position));
  if (!op || depth > CN_MAX_NESTING || !op->operands.count ||
      cn_operand(op, 0)->type->kind != CN_TYPE_TENSOR || !holds_sizes(cn_operand(op, 0)->type))
    return read_element(user, tensor, position);
  if (op->id == CN_STABLEHLO_CONVERT || op->id == CN_STABLEHLO_RESHAPE)
    return element_of(chunker, user, cn_operand(op, 0), position, depth);
  if (op->id == CN_STABLEHLO_BROADCAST_IN_DIM && cn_element_count(cn_operand(op, 0)->type) == 1)
    return element_of(chunker, user, cn_operand(op, 0), 0, depth);
  for (size_t i = 0; op->id == CN_STABLEHLO_CONCATENATE && !cn_stablehlo_concatenate_dimension(op) &&
                     holds_sizes(cn_operand(op, i)->type);
       i++) {
    if (position < cn_element_count(cn_operand(op, i)->type))
      return element_of(chunker, user, cn_operand(op, i), position, depth);
    position -= cn_element_count(cn_operand(op, i)->type);
  }
  if (!arithmetic_for(op) || !holds_sizes(cn_operand(op, 1)->type))
    return read_element(user, tensor, position);
  cn_mixed_index left = element_of(chunker, user, cn_operand(op, 0), position, depth);
  cn_mixed_index right = element_of(chunker, user, cn_operand(op, 1), position, depth);
  cn_builder builder = cn_builder_before(user);
  return cn_combine_sizes(&builder, arithmetic_for(op), left, right);
}

// Each element is worked out once, in the block of its tensor, so that equal sizes are one value.
static cn_mixed_index element_of(cn_chunker *chunker, cn_op *user, cn_value *tensor, int64_t position,
                                 int depth) {
  cn_mixed_index **known = cn_map_get(&chunker->scalars, tensor);
  if (!known) {
    known = CN_NEW(chunker->arena, cn_mixed_index *, (size_t)cn_element_count(tensor->type));
    cn_map_put(chunker->arena, &chunker->scalars, tensor, known);
  }
  if (!known[position]) {
    cn_op *place = cn_op_ancestor_in(user, cn_value_block(tensor));
    cn_mixed_index element = trace(chunker, place ? place : user, tensor, position, depth + 1);
    if (!element.value && tensor->type->element->kind == CN_TYPE_INTEGER)
      element.constant = cn_integer_attr(tensor->type->element, element.constant)->integer;
    if (!place) return element;
    known[position] = cn_arena_copy(chunker->arena, &element, 1, sizeof element);
  }
  return *known[position];
}

cn_mixed_indices cn_shape_values(cn_chunker *chunker, cn_op *user, cn_value *tensor) {
  size_t count = cn_type_is_static(tensor->type) ? (size_t)cn_element_count(tensor->type) : 0;
  cn_mixed_index *values = CN_NEW(chunker->arena, cn_mixed_index, count);
  for (size_t i = 0; i < count; i++) values[i] = element_of(chunker, user, tensor, (int64_t)i, 0);
  return (cn_mixed_indices){values, count};
}

// Tracing computes on indices, which is exact for sizes. A start may be any data, and have wrapped on its
// way.
cn_mixed_index cn_start_value(cn_chunker *chunker, cn_op *user, cn_value *tensor, int64_t position) {
  cn_mixed_index start = element_of(chunker, user, tensor, position, 0);
  if (start.value) start = read_element(user, tensor, position);
  if (tensor->type->element->signedness != CN_UNSIGNED) return start;
  cn_builder builder = cn_builder_before(user);
  return cn_combine_sizes(&builder, CN_ARITH_MINUI, start, cn_mixed_constant(INT64_MAX));
}
