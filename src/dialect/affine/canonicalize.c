// Folds and canonical forms of affine.apply, affine.min, affine.max and the accesses.
#include "dialect/affine/bounds.h"
#include "dialect/affine/build.h"
#include "dialect/affine/loops.h"
#include "dialect/arith/build.h"
#include "ir/affine_sum.h"
#include "ir/rewrite.h"

cn_value *cn_affine_fold_map_op(cn_builder *builder, cn_op *op) {
  cn_mixed_index index;
  if (!cn_affine_fold(&builder->context->scratch, op->id, cn_applied_map_of(op), &index)) return NULL;
  return index.value ? index.value : cn_build_index(builder, index.constant);
}

static bool replace_map(cn_rewriter *rewriter, cn_op *op, cn_op_id id, cn_applied_map applied) {
  if (id == op->id && cn_applied_map_equal(applied, cn_applied_map_of(op))) return false;
  cn_replace_op(rewriter, op, cn_build_applied(cn_build_before(rewriter, op), id, applied));
  return true;
}

bool cn_affine_canonicalize_apply(cn_rewriter *rewriter, cn_op *op) {
  return replace_map(rewriter, op, op->id, cn_affine_simplest(cn_scratch(rewriter), cn_applied_map_of(op)));
}

// min(a, min(b, c)) => min(a, b, c).
static cn_applied_map merge_producers(cn_arena *arena, cn_op_id id, cn_applied_map applied) {
  CN_LIST(cn_attr) kept = {0};
  cn_op_list producers = {0};
  for (size_t i = 0; i < applied.map->children.count; i++) {
    cn_attr result = applied.map->children.items[i];
    bool is_operand = result->kind == CN_AFFINE_DIMENSION || result->kind == CN_AFFINE_SYMBOL;
    cn_op *producer = is_operand ? cn_defined_by(cn_applied_operand(applied, result), id) : NULL;
    if (producer)
      CN_PUSH(arena, &producers, producer);
    else
      CN_PUSH(arena, &kept, result);
  }
  applied = cn_applied_with_results(applied, CN_SPAN(cn_attrs, kept));
  for (size_t i = 0; i < producers.count; i++)
    applied = cn_affine_concatenate(arena, applied, cn_applied_map_of(producers.items[i]));
  return applied;
}

static bool precedes(cn_affine_sum a, cn_affine_sum b) {
  for (size_t i = 0; i < a.count || i < b.count; i++) {
    int64_t left = i < a.count ? a.coefficients[i] : 0, right = i < b.count ? b.coefficients[i] : 0;
    if (left != right) return left < right;
  }
  return a.constant < b.constant;
}

// Sorts linear results by their coefficients.
static cn_applied_map sort_results(cn_arena *arena, cn_applied_map applied) {
  size_t count = applied.map->children.count;
  cn_affine_terms terms = cn_affine_terms_of(arena, applied.map);
  cn_affine_sum *sums = CN_NEW(arena, cn_affine_sum, count);
  bool is_sorted = true;
  for (size_t i = 0; i < count; i++) {
    cn_affine_sum sum;
    if (!cn_affine_flatten(&terms, applied.map->children.items[i], &sum) || terms.locals.count)
      return applied;
    size_t place = i;
    for (; place && precedes(sum, sums[place - 1]); place--) sums[place] = sums[place - 1];
    sums[place] = sum;
    is_sorted &= place == i;
  }
  if (is_sorted) return applied;
  cn_attr *results = CN_NEW(arena, cn_attr, count);
  for (size_t i = 0; i < count; i++)
    results[i] = cn_affine_sum_expression(applied.map->context, &terms, sums[i]);
  return cn_applied_with_results(applied, (cn_attrs){results, count});
}

bool cn_affine_canonicalize_extreme(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_applied_map applied = cn_applied_map_of(op);
  if (applied.map->children.count == 1) return replace_map(rewriter, op, CN_AFFINE_APPLY, applied);
  return replace_map(rewriter, op, op->id, cn_affine_drop_repeats(arena, applied)) ||
         replace_map(rewriter, op, op->id, merge_producers(arena, op->id, applied)) ||
         cn_affine_canonicalize_apply(rewriter, op) ||
         replace_map(rewriter, op, op->id, sort_results(arena, applied));
}

bool cn_affine_canonicalize_access(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *memref = cn_affine_uncast_memref(op);
  cn_applied_map subscripts = cn_affine_simplest(arena, cn_affine_subscripts(op));
  if (memref == cn_affine_memref(op) && cn_applied_map_equal(subscripts, cn_affine_subscripts(op)))
    return false;
  cn_revisit_operands(rewriter, op);
  cn_affine_set_access(op, memref, subscripts);
  return true;
}
