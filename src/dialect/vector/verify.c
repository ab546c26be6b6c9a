// The type rules of vector.
#include "dialect/vector/ops.h"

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
