// The folds and rewrites of tensor.pad.
#include "dialect/casts.h"
#include "dialect/reify.h"
#include "dialect/tensor/build.h"
#include "ir/verify.h"

cn_value *cn_tensor_fold_pad(cn_builder *builder, cn_op *op) {
  (void)builder;
  cn_value *source = cn_operand(op, 0);
  bool is_same = source->type == cn_result(op, 0)->type && cn_type_is_static(source->type);
  return is_same && !cn_tensor_pad_nofold(op) ? source : NULL;
}

// The result's type, with the sizes that follow from these. Null if they contradict it.
static cn_type refined_type(cn_arena *arena, const cn_op *op, cn_type source, cn_mixed_indices low,
                            cn_mixed_indices high) {
  cn_type result = cn_result(op, 0)->type;
  cn_i64s padded =
      cn_padded_shape(arena, source->shape, cn_mixed_integers(arena, low), cn_mixed_integers(arena, high));
  int64_t *shape = CN_NEW(arena, int64_t, padded.count);
  for (size_t i = 0; i < padded.count; i++) {
    if (padded.items[i] < 0 && padded.items[i] != CN_DYNAMIC) return NULL;
    shape[i] = cn_max(padded.items[i], result->shape.items[i]);
  }
  return cn_may_all_be_equal(padded, result->shape)
             ? cn_type_with_shape(result, (cn_i64s){shape, padded.count})
             : NULL;
}

static bool replace_pad(cn_rewriter *rewriter, cn_op *op, cn_type type, cn_value *source,
                        cn_mixed_indices low, cn_mixed_indices high) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_op *pad = cn_tensor_pad_build(cn_build_before(rewriter, op), type, source, cn_mixed_operands(arena, low),
                                   cn_mixed_operands(arena, high), cn_mixed_integers(arena, low),
                                   cn_mixed_integers(arena, high));
  cn_tensor_pad_set_nofold(pad, cn_tensor_pad_nofold_attr(op));
  pad->discardable = op->discardable;
  cn_region_take(&pad->regions[0], &op->regions[0]);
  return cn_replace_through_cast(rewriter, op, cn_result(pad, 0));
}

static cn_mixed_indices build_sums(cn_builder *builder, cn_mixed_indices a, cn_mixed_indices b) {
  cn_mixed_index *sums = CN_NEW(builder->context->arena, cn_mixed_index, a.count);
  for (size_t i = 0; i < a.count; i++)
    sums[i] = cn_build_mixed_sum(builder, (cn_mixed_indices){(cn_mixed_index[]){a.items[i], b.items[i]}, 2});
  return (cn_mixed_indices){sums, a.count};
}

// pad(pad(x)) => pad(x), if both pad with one value.
static bool merge_pads(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), CN_TENSOR_PAD);
  if (!inner || cn_tensor_pad_nofold(op) || cn_tensor_pad_nofold(inner) || !cn_pad_scalar(op) ||
      cn_pad_scalar(op) != cn_pad_scalar(inner))
    return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_mixed_indices high = build_sums(builder, cn_pad_high(arena, op), cn_pad_high(arena, inner));
  cn_mixed_indices low = build_sums(builder, cn_pad_low(arena, op), cn_pad_low(arena, inner));
  cn_type type = refined_type(arena, op, cn_operand(inner, 0)->type, low, high);
  return type && replace_pad(rewriter, op, type, cn_operand(inner, 0), low, high);
}

bool cn_tensor_canonicalize_pad(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *source = cn_operand(op, 0);
  cn_mixed_indices low = cn_pad_low(arena, op), high = cn_pad_high(arena, op);
  if (!cn_tensor_pad_nofold(op) && cn_mixed_all_are(low, 0) && cn_mixed_all_are(high, 0) &&
      cn_shapes_compatible(source->type, cn_result(op, 0)->type))
    return cn_replace_through_cast(rewriter, op, source);
  cn_type type =
      cn_uncast(source) == source ? NULL : refined_type(arena, op, cn_uncast(source)->type, low, high);
  if (type) return replace_pad(rewriter, op, type, cn_uncast(source), low, high);
  // Constants leave the operands only where that tells more about the result.
  cn_mixed_fold(arena, &low, INT64_MIN);
  cn_mixed_fold(arena, &high, INT64_MIN);
  type = refined_type(arena, op, source->type, low, high);
  return type && type != cn_result(op, 0)->type ? replace_pad(rewriter, op, type, source, low, high)
                                                : merge_pads(rewriter, op);
}
