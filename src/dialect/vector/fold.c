// Folds of vector: vectors whose lanes are all alike.
#include "dialect/arith/build.h"
#include "dialect/vector/ops.h"

cn_value *cn_vector_fold_broadcast(cn_builder *builder, cn_op *op) {
  cn_value *source = cn_vector_broadcast_source(op);
  cn_type type = cn_result(op, 0)->type;
  if (source->type == type) return source;
  cn_attr scalar = cn_splat_scalar(source);
  return scalar ? cn_build_splat(builder, type, scalar) : NULL;
}

cn_value *cn_vector_fold_extract(cn_builder *builder, cn_op *op) {
  cn_value *source = cn_vector_extract_source(op);
  cn_type type = cn_result(op, 0)->type;
  const cn_op *broadcast = cn_defined_by(source, CN_VECTOR_BROADCAST);
  if (broadcast && type->kind != CN_TYPE_VECTOR && cn_vector_broadcast_source(broadcast)->type == type)
    return cn_vector_broadcast_source(broadcast);
  cn_attr scalar = type->signedness == CN_SIGNLESS ? cn_splat_scalar(source) : NULL;
  return scalar ? cn_build_splat(builder, type, scalar) : NULL;
}

cn_value *cn_vector_fold_transpose(cn_builder *builder, cn_op *op) {
  cn_attr scalar = cn_splat_scalar(cn_operand(op, 0));
  if (scalar) return cn_build_splat(builder, cn_result(op, 0)->type, scalar);
  return cn_i64s_is_sequence(cn_vector_transpose_permutation(op)) ? cn_operand(op, 0) : NULL;
}
