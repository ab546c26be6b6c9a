// The type rules of tensor.
#include "dialect/checks.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/build.h"

cairn_status *cn_tensor_infer_insert(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_operand(op, 1)->type;
  return NULL;
}

cairn_status *cn_tensor_verify_empty(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_dynamic(op, "sizes", cn_result(op, 0)->type->shape, op->operands);
}

cairn_status *cn_tensor_verify_from_elements(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_result(op, 0)->type;
  if (!cn_type_is_static(type) || (uint64_t)cn_element_count(type) != op->operands.count)
    return cn_op_error(op, "cannot make %s from %zu elements", cn_type_text(type), op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) CN_TRY(cn_check_element(op, type, cn_operand(op, i)->type));
  return NULL;
}

static cairn_status *check_part(cn_arena *arena, const cn_op *op, cn_type whole, cn_type part) {
  CN_TRY(cn_check_slice(op, whole));
  CN_TRY(cn_check_element(op, whole, part->element));
  cn_i64s sizes = cn_tensor_extract_slice_static_sizes(op), kept = {0};
  if (cn_match_reduced_shape(arena, sizes, part->shape, &kept)) return NULL;
  return cn_op_error(op, "has %s where it needs %s, or that without some dimensions of size 1",
                     cn_type_text(part), cn_type_text(cn_type_with_shape(whole, sizes)));
}

cairn_status *cn_tensor_verify_extract_slice(cn_arena *arena, const cn_op *op) {
  return check_part(arena, op, cn_operand(op, 0)->type, cn_result(op, 0)->type);
}

cairn_status *cn_tensor_verify_insert_slice(cn_arena *arena, const cn_op *op) {
  const cn_op *parent = cn_op_parent(op);
  if (!op->results.count && !(parent && cn_text_is(cn_text(parent->def->name), "scf.forall.in_parallel")))
    return cn_op_error(op, "must stand directly in a 'scf.forall.in_parallel'");
  return check_part(arena, op, cn_operand(op, 1)->type, cn_operand(op, 0)->type);
}

static cairn_status *check_element_body(cn_arena *arena, const cn_op *op) {
  cn_type result = cn_result(op, 0)->type, *indices = CN_NEW(arena, cn_type, result->shape.count);
  for (size_t i = 0; i < result->shape.count; i++) indices[i] = result->context->index;
  CN_TRY(cn_check_body(op, 0, (cn_types){indices, result->shape.count}, &cn_tensor_yield_op_def));
  return cn_check_element(op, result, cn_operand(cn_op_body(op, 0)->last, 0)->type);
}

cairn_status *cn_tensor_verify_generate(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_tensor_verify_empty(arena, op));
  return check_element_body(arena, op);
}

cairn_status *cn_tensor_verify_pad(cn_arena *arena, const cn_op *op) {
  cn_type source = cn_operand(op, 0)->type, result = cn_result(op, 0)->type;
  cn_i64s low = cn_tensor_pad_static_low(op), high = cn_tensor_pad_static_high(op);
  if (low.count != source->shape.count || high.count != low.count || result->shape.count != low.count)
    return cn_op_error(op, "needs two amounts and a result size for each dimension of %s",
                       cn_type_text(source));
  CN_TRY(cn_check_dynamic(op, "low amounts", low, cn_tensor_pad_low(op)));
  CN_TRY(cn_check_dynamic(op, "high amounts", high, cn_tensor_pad_high(op)));
  CN_TRY(cn_check_element(op, source, result->element));
  cn_i64s shape = cn_padded_shape(arena, source->shape, low, high);
  for (size_t i = 0; i < shape.count; i++) {
    if (shape.items[i] != CN_DYNAMIC && shape.items[i] != result->shape.items[i])
      return cn_op_error(op, "makes dimension %zu of size %lld, but gives %s", i, (long long)shape.items[i],
                         cn_type_text(result));
  }
  return check_element_body(arena, op);
}

cairn_status *cn_tensor_verify_yield(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_op *parent = cn_op_parent(op);
  return parent && parent->id == CN_TENSOR_PAD ? NULL : cn_check_parent(op, &cn_tensor_generate_op_def);
}

cairn_status *cn_tensor_verify_splat(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type result = cn_result(op, 0)->type;
  CN_TRY(cn_check_element(op, result, cn_operand(op, 0)->type));
  return cn_check_dynamic(op, "sizes", result->shape, cn_tensor_splat_dynamic_sizes(op));
}

cairn_status *cn_tensor_verify_concat(cn_arena *arena, const cn_op *op) {
  cn_type result = cn_result(op, 0)->type;
  size_t axis = (size_t)cn_tensor_concat_dim(op);
  if (!op->operands.count) return cn_op_error(op, "needs at least one input");
  if (axis >= result->shape.count) return cn_op_error(op, "dim must be less than the rank");
  for (size_t i = 0; i < op->operands.count; i++) {
    if (cn_operand(op, i)->type->shape.count != result->shape.count)
      return cn_op_error(op, "needs inputs of its result's rank");
  }
  cn_i64s shape = cn_concatenated_shape(arena, op->operands, axis);
  for (size_t i = 0; i < op->operands.count; i++) {
    for (size_t j = 0; j < shape.count; j++) {
      if (j != axis && !cn_may_be_equal(cn_operand(op, i)->type->shape.items[j], shape.items[j]))
        return cn_op_error(op, "has inputs whose sizes differ along dimension %zu", j);
    }
  }
  if (cn_may_all_be_equal(shape, result->shape)) return NULL;
  return cn_op_error(op, "result type %s does not match inferred shape %s", cn_type_text(result),
                     cn_type_text(cn_type_with_shape(result, shape)));
}

// `slices` is the result of a gather from `whole`, or the source of a scatter into it.
static cairn_status *check_slices(cn_arena *arena, const cn_op *op, cn_type whole, cn_type slices) {
  cn_i64s axes = cn_attr_i64s(op->attrs[0]), indices = cn_operand(op, op->operands.count - 1)->type->shape;
  for (size_t i = 0; i < axes.count; i++) {
    if ((uint64_t)axes.items[i] >= whole->shape.count || (i && axes.items[i] <= axes.items[i - 1]))
      return cn_op_error(op, "must list dimensions of %s in rising order", cn_type_text(whole));
  }
  if (!axes.count || !indices.count || indices.items[indices.count - 1] != (int64_t)axes.count)
    return cn_op_error(op, "needs at least one dimension, and a coordinate for each");
  CN_LIST(int64_t) shape = {0};
  for (size_t i = 0; i + 1 < indices.count; i++) CN_PUSH(arena, &shape, indices.items[i]);
  bool keeps_units = slices->shape.count == shape.count + whole->shape.count;
  for (size_t i = 0; i < whole->shape.count; i++) {
    bool is_indexed = cn_i64s_contains(axes, (int64_t)i);
    if (!is_indexed || keeps_units) CN_PUSH(arena, &shape, is_indexed ? 1 : whole->shape.items[i]);
  }
  cn_type wanted = cn_type_with_shape(whole, CN_SPAN(cn_i64s, shape));
  if (wanted == slices) return NULL;
  return cn_op_error(op, "has %s where it needs %s", cn_type_text(slices), cn_type_text(wanted));
}

cairn_status *cn_tensor_verify_gather(cn_arena *arena, const cn_op *op) {
  return check_slices(arena, op, cn_operand(op, 0)->type, cn_result(op, 0)->type);
}

cairn_status *cn_tensor_verify_scatter(cn_arena *arena, const cn_op *op) {
  if (!cn_tensor_scatter_unique(op)) return cn_op_error(op, "needs the attribute `unique`");
  return check_slices(arena, op, cn_operand(op, 1)->type, cn_operand(op, 0)->type);
}
