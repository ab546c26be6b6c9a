// The type rules of vector.
#include "dialect/checks.h"
#include "dialect/vector/build.h"

cairn_status *cn_vector_infer_extract(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_type source = cn_vector_extract_source(op)->type;
  size_t depth = cn_vector_extract_static_position(op).count;
  if (depth > source->shape.count)
    return cn_op_error(op, "has more positions than the vector has dimensions");
  out_types[0] =
      depth == source->shape.count
          ? source->element
          : cn_type_with_shape(source, (cn_i64s){source->shape.items + depth, source->shape.count - depth});
  return NULL;
}

cairn_status *cn_vector_infer_pass_through(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_operand(op, op->operands.count - 1)->type;
  return NULL;
}

cairn_status *cn_vector_infer_shuffle(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type first = cn_vector_shuffle_v1(op)->type;
  size_t lanes = cn_vector_shuffle_mask(op).count, rank = first->shape.count ? first->shape.count : 1;
  if (!lanes) return cn_op_error(op, "needs a mask of at least one lane");
  int64_t *shape = CN_NEW(arena, int64_t, rank);
  shape[0] = (int64_t)lanes;
  for (size_t i = 1; i < rank; i++) shape[i] = first->shape.items[i];
  out_types[0] = cn_type_with_shape(first, (cn_i64s){shape, rank});
  return NULL;
}

cairn_status *cn_vector_verify_shuffle(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_i64s first = cn_vector_shuffle_v1(op)->type->shape, second = cn_vector_shuffle_v2(op)->type->shape;
  bool fits = first.count == second.count;
  for (size_t i = 1; fits && i < first.count; i++) fits = first.items[i] == second.items[i];
  if (!fits) return cn_op_error(op, "operands may differ only in their first dimension");
  uint64_t lanes = first.count ? (uint64_t)first.items[0] + (uint64_t)second.items[0] : 2;
  cn_i64s mask = cn_vector_shuffle_mask(op);
  for (size_t i = 0; i < mask.count; i++)
    if (mask.items[i] != -1 && (uint64_t)mask.items[i] >= lanes)
      return cn_op_error(op, "mask entry #%zu names no lane", i);
  return NULL;
}

cairn_status *cn_vector_verify_extract(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_i64s position = cn_vector_extract_static_position(op), shape = cn_vector_extract_source(op)->type->shape;
  for (size_t i = 0; i < position.count; i++)
    if (position.items[i] != CN_DYNAMIC && (position.items[i] < 0 || position.items[i] >= shape.items[i]))
      return cn_op_error(op, "position #%zu is out of range", i);
  return cn_check_dynamic(op, "positions", position, cn_vector_extract_dynamic_position(op));
}

cairn_status *cn_vector_verify_broadcast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type source = cn_operand(op, 0)->type, result = cn_result(op, 0)->type;
  cn_i64s from = source->shape, to = result->shape;
  bool fits = from.count <= to.count;
  for (size_t i = 0; fits && i < from.count; i++)
    fits = from.items[i] == 1 || from.items[i] == to.items[to.count - from.count + i];
  return fits ? NULL
              : cn_op_error(op, "cannot broadcast %s to %s", cn_type_text(source), cn_type_text(result));
}

static cairn_status *check_one_dimension(const cn_op *op, cn_type vector) {
  return vector->shape.count == 1 ? NULL : cn_op_error(op, "needs a vector of one dimension");
}

cairn_status *cn_vector_verify_step(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_one_dimension(op, cn_result(op, 0)->type);
}

static cairn_status *check_access(const cn_op *op, size_t base_field, cn_type vector) {
  cn_type base = cn_operand(op, base_field)->type;
  CN_TRY(cn_check_indices(op, base, cn_operand_group(op, base_field + 1)));
  return base->element == vector ? NULL : cn_check_element(op, base, vector->element);
}

static cairn_status *check_consecutive_access(const cn_op *op, size_t base_field, cn_type vector) {
  cn_attr layout = cn_operand(op, base_field)->type->layout;
  cn_i64s strides = cn_attr_i64s(layout);
  if (strides.count && strides.items[strides.count - 1] != 1 && cn_element_count(vector) != 1)
    return cn_op_error(op, "needs a memref whose last stride is one");
  return check_access(op, base_field, vector);
}

cairn_status *cn_vector_verify_load(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_consecutive_access(op, 0, cn_result(op, 0)->type);
}

cairn_status *cn_vector_verify_store(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_consecutive_access(op, 1, cn_operand(op, 0)->type);
}

// The masked ops all take a base and its indices, then vectors of one shape, of which the last holds the
// data.
cairn_status *cn_vector_verify_masked(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type data = cn_operand(op, op->operands.count - 1)->type;
  for (size_t i = 1 + cn_operand_group(op, 1).count; i < op->operands.count; i++)
    if (!cn_i64s_equal(cn_operand(op, i)->type->shape, data->shape))
      return cn_op_error(op, "operand #%zu must have the shape of %s", i, cn_type_text(data));
  return check_access(op, 0, data);
}

static cairn_status *check_bound_count(const cn_op *op, size_t count) {
  size_t rank = cn_result(op, 0)->type->shape.count;
  return count == (rank ? rank : 1) ? NULL : cn_op_error(op, "needs one bound for each dimension");
}

cairn_status *cn_vector_verify_create_mask(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_bound_count(op, op->operands.count);
}

cairn_status *cn_vector_verify_constant_mask(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_i64s bounds = cn_vector_constant_mask_mask_dim_sizes(op), shape = cn_result(op, 0)->type->shape;
  CN_TRY(check_bound_count(op, bounds.count));
  for (size_t i = 0; i < bounds.count; i++)
    if (bounds.items[i] < 0 || bounds.items[i] > (shape.count ? shape.items[i] : 1))
      return cn_op_error(op, "bound #%zu is out of range", i);
  return NULL;
}

cairn_status *cn_vector_verify_reduction(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type vector = cn_vector_reduction_vector(op)->type;
  int64_t kind = cn_vector_reduction_kind(op);
  if (!cn_kind_suits(kind, vector->element))
    return cn_op_error(op, "cannot reduce %s by '%s'", cn_type_text(vector),
                       cn_vector_kind_def.cases.items[kind]);
  return vector->shape.count ? check_one_dimension(op, vector) : NULL;
}
