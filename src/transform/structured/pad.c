// Padding the operands of a tile up to static sizes.
#include "dialect/affine/build.h"
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/tensor/build.h"
#include "transform/structured/operands.h"
#include "transform/structured/tile.h"

// As far as an op or a type tells.
static int64_t bound_of(cn_arena *arena, const cn_value *tensor, size_t dimension) {
  while (tensor->op && cn_is_linalg(tensor->op))
    tensor = cn_operand_group(tensor->op, 1).items[tensor->index];
  int64_t size = tensor->type->shape.items[dimension];
  const cn_op *op = tensor->op;
  if (size != CN_DYNAMIC || !op) return size;
  if (op->id == CN_TENSOR_EMPTY)
    return cn_size_bound(arena, cn_mixed_join(arena, tensor->type->shape, op->operands).items[dimension]);
  if (op->id != CN_TENSOR_EXTRACT_SLICE) return size;
  return cn_size_bound(
      arena, cn_slice_of(arena, op).sizes.items[cn_slice_kept_dimensions(arena, op).items[dimension]]);
}

// Null if some dimension to be padded has no constant bound.
static const int64_t *padded_shape(cn_arena *arena, const cn_padding *padding, const cn_value *operand,
                                   cn_attr map) {
  cn_i64s old = operand->type->shape;
  int64_t *shape = CN_NEW(arena, int64_t, old.count + 1);
  for (size_t i = 0; i < old.count; i++) {
    shape[i] = old.items[i];
    for (size_t j = 0; j < padding->loops.count; j++) {
      if (!cn_affine_uses(map->children.items[i],
                          cn_affine_dimension(map->context, (size_t)padding->loops.items[j])))
        continue;
      int64_t bound = bound_of(arena, operand, i);
      if (bound < 0) return NULL;
      shape[i] = cn_round_up(bound, padding->multiples.count ? padding->multiples.items[j] : 1);
    }
  }
  return shape;
}

static cn_value *build_padded(cn_arena *arena, cn_builder *builder, cn_value *operand, cn_i64s shape,
                              cn_value *scalar) {
  cn_context *context = builder->context;
  cn_attr lack = cn_affine_map(
      context, 2, 0,
      CN_ATTRS(cn_affine_subtract(cn_affine_dimension(context, 0), cn_affine_dimension(context, 1))));
  cn_mixed_index *high = CN_NEW(arena, cn_mixed_index, shape.count);
  for (size_t i = 0; i < shape.count; i++)
    if (shape.items[i] != CN_DYNAMIC)
      high[i] = cn_build_affine_apply(
          builder, lack,
          (cn_mixed_index[]){cn_mixed_constant(shape.items[i]), cn_build_size(builder, operand, i)});
  return cn_build_pad(builder, cn_type_with_shape(operand->type, shape), operand,
                      cn_mixed_repeat(arena, 0, shape.count), (cn_mixed_indices){high, shape.count}, scalar);
}

static cn_value *build_unpadded(cn_arena *arena, cn_builder *builder, const cn_padding *padding,
                                cn_value *padded, cn_value *destination) {
  cn_value *part =
      cn_build_extract_slice(builder, padded, cn_slice_of_sizes(arena, cn_build_sizes(builder, destination)));
  part = cn_build_tensor_cast(builder, destination->type, part);
  if (!padding->copy_back) return part;
  if (padding->copy_back->id == CN_LINALG_COPY)
    return cn_result(cn_build_named(builder, CN_LINALG_COPY, CN_VALUES(part), CN_VALUES(destination), NULL),
                     0);
  return cn_result(cn_build(builder, (cn_op_state){.def = padding->copy_back,
                                                   .operands = CN_VALUES(part, destination),
                                                   .result_types = CN_TYPES(destination->type)}),
                   0);
}

cairn_status *cn_pad_operands(cn_arena *arena, cn_op *op, const cn_padding *padding, cn_padded *out_padded) {
  if (!op->results.count) return cn_op_error(op, "cannot be padded, as it is not on tensors");
  cn_structured structured = cn_structured_read(arena, op);
  size_t count = op->operands.count;
  cn_i64s *shapes = CN_NEW(arena, cn_i64s, count);
  for (size_t i = 0; i < count; i++) {
    const cn_value *operand = cn_operand(op, i);
    shapes[i] =
        (cn_i64s){padded_shape(arena, padding, operand, structured.maps[i]), operand->type->shape.count};
    if (!shapes[i].items)
      return cn_op_error(op, "cannot be padded: operand #%zu has a size with no constant bound", i);
    cn_attr value = i < padding->values.count ? padding->values.items[i] : NULL;
    if (value && (value->type != cn_element_type(operand->type) || value->kind > CN_ATTR_FLOAT))
      return cn_op_error(op, "expects a padding value of the element type of operand #%zu", i);
  }
  *out_padded = (cn_padded){0};
  cn_builder builder = cn_builder_before(op);
  cn_value **values = CN_NEW(arena, cn_value *, count);
  for (size_t i = 0; i < count; i++) {
    cn_value *operand = values[i] = cn_operand(op, i);
    bool is_kept = i < 64 && padding->kept >> i & 1;
    if (operand->type->kind != CN_TYPE_TENSOR || (!is_kept && cn_i64s_equal(shapes[i], operand->type->shape)))
      continue;
    cn_type element = operand->type->element;
    values[i] =
        build_padded(arena, &builder, operand, shapes[i],
                     i < padding->values.count ? cn_build_splat(&builder, element, padding->values.items[i])
                                               : cn_build_zero(&builder, element));
    if (is_kept) cn_tensor_pad_set_nofold(values[i]->op, cn_unit_attr(builder.context));
    CN_PUSH(arena, &out_padded->pads, values[i]->op);
  }
  out_padded->op =
      cn_build_on_operands(arena, &builder, op, (cn_values){values, count}, (cn_mixed_indices){0});
  for (size_t i = 0; i < op->results.count; i++) {
    values[i] =
        build_unpadded(arena, &builder, padding, cn_result(out_padded->op, i), structured.outputs.items[i]);
    if (padding->copy_back) CN_PUSH(arena, &out_padded->copies, values[i]->op);
  }
  cn_op_replace(op, (cn_values){values, op->results.count});
  return NULL;
}
