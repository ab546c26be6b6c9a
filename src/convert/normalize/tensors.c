// The ops of the tensor and bufferization dialects that move elements, with static shapes, as structured ops.
#include "convert/normalize/normalize.h"
#include "dialect/bufferization/ops.h"

static bool are_static(cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    if (!cn_type_is_static(type) || type->shape.count > CN_MAX_RANK || type->kind == CN_TYPE_MEMREF)
      return false;
  }
  return true;
}

static bool are_constants(cn_mixed_indices indices) {
  int64_t constant;
  for (size_t i = 0; i < indices.count; i++)
    if (!cn_mixed_known(indices.items[i], &constant) || constant < 0) return false;
  return true;
}

static int64_t constant_at(cn_mixed_indices indices, size_t position) {
  int64_t constant = 0;
  cn_mixed_known(indices.items[position], &constant);
  return constant;
}

// From the indices of the part to those of the whole. Null unless the slice's place is known, and inside.
static cn_attr slice_map(cn_lowering *lowering, const cn_op *op, cn_i64s part, cn_i64s whole) {
  cn_slice slice = cn_slice_of(lowering->arena, op);
  if (!are_constants(slice.offsets) || !are_constants(slice.strides)) return NULL;
  cn_i64s kept = cn_slice_kept_dimensions(lowering->arena, op);
  cn_linear_map map = cn_linear_map_make(lowering->arena, part.count, whole.count);
  for (size_t i = 0; i < whole.count; i++) {
    int64_t loop = cn_i64s_find(kept, (int64_t)i), size = loop < 0 ? 1 : part.items[loop];
    int64_t offset = constant_at(slice.offsets, i), stride = constant_at(slice.strides, i);
    if (!stride || !cn_slice_may_fit(offset, size, stride, whole.items[i])) return NULL;
    if (size > 1) cn_linear_row(map, i)[loop] = stride;
    cn_linear_row(map, i)[part.count] = offset;
  }
  return cn_linear_map_attr(lowering->context, map);
}

static cn_value **slice_indices(cn_lowering *lowering, cn_structured_body *body, const cn_op *op,
                                cn_i64s part) {
  cn_slice slice = cn_slice_of(lowering->arena, op);
  cn_i64s kept = cn_slice_kept_dimensions(lowering->arena, op);
  cn_builder *builder = &body->builder;
  cn_value **loops = cn_loop_indices(lowering, body, part);
  cn_value **indices = cn_copy_values(lowering, cn_build_mixed_values(builder, slice.offsets));
  for (size_t i = 0; i < kept.count; i++) {
    cn_value *stride = cn_build_mixed(builder, slice.strides.items[kept.items[i]]);
    indices[kept.items[i]] = cn_index_sum(
        builder, cn_folded(builder, cn_arith_muli_build(builder, loops[i], stride)), indices[kept.items[i]]);
  }
  return indices;
}

static cn_value *extract_slice(cn_lowering *lowering, const cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  cn_attr map = slice_map(lowering, op, type->shape, cn_shape(source));
  if (map && cn_element_count(type) == cn_element_count(source->type))
    return cn_reshaped(lowering, source, type->shape);
  if (map) return cn_copied(lowering, source, map, type->shape);
  cn_structured_body body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  return cn_generic_end(&body,
                        cn_read(&body.builder, source, slice_indices(lowering, &body, op, type->shape)));
}

static cn_value *insert_slice(cn_lowering *lowering, const cn_op *op) {
  cn_value *source = cn_operand(op, 0), *target = cn_operand(op, 1);
  if (cn_is_empty(source)) return target;
  cn_i64s shape = cn_shape(source);
  cn_structured_body body =
      cn_sweep_begin(lowering, shape, CN_VALUES(source),
                     CN_ATTRS(cn_identity_map(lowering->context, shape.count)), CN_VALUES(target));
  return cn_generic_end(&body, cn_write(&body.builder, body.inputs.items[0], body.outputs.items[0],
                                        slice_indices(lowering, &body, op, shape)));
}

static bool is_read_in_windows(cn_arena *arena, const cn_value *tensor) {
  CN_EACH_USE(use, tensor) {
    if (!cn_is_structured(use->user)) return false;
    cn_structured reader = cn_structured_read(arena, use->user);
    if (!reader.sequential || reader.inputs.count < 2 || !cn_argument(cn_op_body(use->user, 0), 1)->uses)
      return false;
  }
  return true;
}

static cn_value *pad(cn_lowering *lowering, const cn_op *op) {
  cn_value *source = cn_operand(op, 0), *scalar = cn_pad_scalar(op);
  cn_mixed_indices low = cn_pad_low(lowering->arena, op);
  if (!scalar || !are_constants(low)) return NULL;
  if (cn_value_is_inside(scalar, op))
    scalar = cn_result(cn_clone(&lowering->builder, scalar->op, &(cn_mapping){.arena = lowering->arena}), 0);
  cn_padding *paddings = CN_NEW(lowering->arena, cn_padding, low.count);
  for (size_t i = 0; i < low.count; i++) {
    paddings[i].low = constant_at(low, i);
    paddings[i].high = cn_shape(cn_result(op, 0)).items[i] - cn_shape(source).items[i] - paddings[i].low;
  }
  bool is_stored = is_read_in_windows(lowering->arena, cn_result(op, 0));
  return (is_stored ? cn_padded_in_memory : cn_padded)(lowering, source, scalar, paddings);
}

static cn_value *generate(cn_lowering *lowering, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  cn_structured_body body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  cn_values indices = {cn_loop_indices(lowering, &body, type->shape), type->shape.count};
  return cn_generic_end(
      &body, cn_clone_body(&body.builder, cn_op_body(op, 0), indices, &(cn_mapping){.arena = lowering->arena})
                 .items[0]);
}

// The result has the dimensions of the coordinates but the last, then the source's. Gathered ones may be left
// out.
static cn_value *gather(cn_lowering *lowering, const cn_op *op) {
  cn_value *source = cn_operand(op, 0), *coordinates = cn_operand(op, 1);
  cn_type type = cn_result(op, 0)->type;
  size_t batch_rank = cn_shape(coordinates).count - 1, rank = cn_shape(source).count, next = batch_rank;
  cn_structured_body body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  cn_builder *builder = &body.builder;
  cn_value **loops = cn_loop_indices(lowering, &body, type->shape),
           **indices = CN_NEW(lowering->arena, cn_value *, rank);
  for (size_t i = 0; i < rank; i++) {
    int64_t component = cn_i64s_find(cn_tensor_gather_gather_dims(op), (int64_t)i);
    if (component < 0 || type->shape.count == batch_rank + rank) indices[i] = loops[next++];
    if (component < 0) continue;
    cn_values place = cn_values_join(lowering->arena, (cn_values){loops, batch_rank},
                                     CN_VALUES(cn_build_index(builder, component)));
    indices[i] = cn_read(builder, coordinates, place.items);
    if (indices[i]->type != builder->context->index)
      indices[i] = cn_arith_index_cast_build(builder, builder->context->index, indices[i]);
  }
  return cn_generic_end(&body, cn_read(builder, source, indices));
}

cn_value *cn_normalize_tensor_op(cn_lowering *lowering, const cn_op *op) {
  if (op->id == CN_TENSOR_SPLAT)
    return cn_build_fill(
        &lowering->builder, cn_operand(op, 0),
        cn_tensor_empty_build(&lowering->builder, cn_result(op, 0)->type, cn_tensor_splat_dynamic_sizes(op)));
  if (op->results.count != 1 || cn_result(op, 0)->type->kind != CN_TYPE_TENSOR || !are_static(op->results) ||
      !are_static(op->operands))
    return NULL;
  cn_type type = cn_result(op, 0)->type;
  bool is_new = op->id == CN_TENSOR_EXTRACT_SLICE || op->id == CN_TENSOR_PAD || op->id == CN_TENSOR_CONCAT;
  if (is_new && !cn_element_count(type)) return cn_empty(lowering, type);
  switch (op->id) {
  case CN_ARITH_CONSTANT:
    return op->attrs[0]->kind == CN_ATTR_RESOURCE ? cn_constant(lowering, op->attrs[0], type) : NULL;
  case CN_TENSOR_EXTRACT_SLICE: return extract_slice(lowering, op);
  case CN_TENSOR_INSERT_SLICE: return insert_slice(lowering, op);
  case CN_TENSOR_PAD: return pad(lowering, op);
  case CN_TENSOR_CONCAT:
    return cn_concatenated(lowering, op->operands, (size_t)cn_tensor_concat_dim(op), type);
  case CN_TENSOR_GENERATE: return generate(lowering, op);
  case CN_TENSOR_GATHER: return gather(lowering, op);
  case CN_TENSOR_RESHAPE: return cn_reshaped(lowering, cn_operand(op, 0), type->shape);
  case CN_BUFFERIZATION_MATERIALIZE_IN_DESTINATION: return cn_operand(op, 0);
  case CN_BUFFERIZATION_ALLOC_TENSOR:
    return cn_bufferization_alloc_tensor_copy(op) ? cn_bufferization_alloc_tensor_copy(op)
                                                  : cn_empty(lowering, type);
  default: return NULL;
  }
}
