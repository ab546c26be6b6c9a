// Sizes that the bounds of a loop decide.
#include "dialect/affine/build.h"
#include "dialect/arith/build.h"
#include "dialect/scf/build.h"
#include "dialect/transform/pattern_sets.h"

// min(e(i), c) => c, if e is linear in the counter of a loop with known bounds, and at least c at both ends.
static bool drop_idle_bound(cn_rewriter *rewriter, cn_op *op) {
  cn_applied_map applied = cn_applied_map_of(op);
  const cn_value *counter = op->operands.count == 1 ? cn_operand(op, 0) : NULL;
  const cn_op *loop = counter && counter->block && !counter->index ? counter->block->region->op : NULL;
  int64_t lower, upper, step, least = INT64_MAX, end;
  cn_linear_map linear;
  if (!loop || loop->id != CN_SCF_FOR || !cn_constant_integer(cn_scf_for_lower_bound(loop), &lower) ||
      !cn_constant_integer(cn_scf_for_upper_bound(loop), &upper) ||
      !cn_constant_integer(cn_scf_for_step(loop), &step) || step <= 0 || lower < 0 || upper <= lower ||
      !cn_linear_map_read(cn_scratch(rewriter), applied.map, &linear))
    return false;
  const int64_t ends[] = {lower, lower + cn_round_down(upper - 1 - lower, step)};
  for (size_t i = 0; i < linear.result_count; i++)
    if (!cn_linear_row(linear, i)[0]) least = cn_min(least, cn_linear_row(linear, i)[1]);
  for (size_t i = 0; i < linear.result_count * CN_COUNT(ends); i++) {
    const int64_t *row = cn_linear_row(linear, i / CN_COUNT(ends));
    if (__builtin_mul_overflow(row[0], ends[i % CN_COUNT(ends)], &end) ||
        __builtin_add_overflow(end, row[1], &end) || end < least)
      return false;
  }
  cn_replace_op(rewriter, op, cn_build_index(cn_build_before(rewriter, op), least));
  return true;
}

cn_patterns cn_for_loop_canonicalization_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"drop-idle-bound", CN_AFFINE_MIN, drop_idle_bound}};
  return CN_PATTERNS(patterns);
}
