// plan-simplify-kernels: folds the constants that fusion has brought together, once for each distinct kernel,
// and takes 64-bit arithmetic on loop indices down to 32 bits. One 64-bit value halves the lanes of a whole
// body, and every random number starts from a 64-bit counter.
#include "analysis/range.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/structured.h"
#include "ir/pass.h"
#include "ir/rewrite.h"

// The least value that a 64-bit integer in a structured op's body can have, if it fits in 32 bits.
static bool is_small(cn_rewriter *rewriter, const cn_op *user, const cn_value *value, int64_t *out_lowest) {
  const cn_op *parent = cn_op_parent(user);
  while (parent && !cn_is_structured(parent)) parent = cn_op_parent(parent);
  int64_t highest;
  return parent && value->type == value->type->context->i64 &&
         cn_small_range(cn_structured_read(cn_scratch(rewriter), parent).extents, value, out_lowest,
                        &highest);
}

// shrui(small, n) => 0, where n is at least 32.
static bool drop_high_half(cn_rewriter *rewriter, cn_op *shift) {
  int64_t distance, lowest;
  if (!cn_constant_integer(cn_operand(shift, 1), &distance) || distance < 32 ||
      !is_small(rewriter, shift, cn_operand(shift, 0), &lowest) || lowest < 0)
    return false;
  cn_replace_op(rewriter, shift, cn_build_zero(cn_build_before(rewriter, shift), cn_result(shift, 0)->type));
  return true;
}

// trunci(a + b) => trunci(a) + trunci(b), and trunci(index_cast(i)) => index_cast(i). Each step moves the
// truncation toward the loop indices, which are near, since the range is known.
static bool truncate_early(cn_rewriter *rewriter, cn_op *truncation) {
  const cn_op *wide = cn_operand(truncation, 0)->op;
  cn_type type = cn_result(truncation, 0)->type;
  int64_t lowest;
  bool is_linear =
      wide && (wide->id == CN_ARITH_ADDI || wide->id == CN_ARITH_SUBI || wide->id == CN_ARITH_MULI);
  if (!wide || (!is_linear && wide->id != CN_ARITH_INDEX_CAST) ||
      !is_small(rewriter, truncation, cn_result(wide, 0), &lowest))
    return false;
  cn_builder *builder = cn_build_before(rewriter, truncation);
  cn_value *first =
      cn_build_cast(builder, is_linear ? CN_ARITH_TRUNCI : CN_ARITH_INDEX_CAST, type, cn_operand(wide, 0));
  if (is_linear)
    first = cn_build_op(builder, wide->id,
                        CN_VALUES(first, cn_arith_trunci_build(builder, type, cn_operand(wide, 1))));
  cn_replace_op(rewriter, truncation, first);
  return true;
}

// cmpi(small, small) => cmpi(trunci, trunci), which keeps both the signed and the unsigned order.
static bool compare_narrowly(cn_rewriter *rewriter, cn_op *comparison) {
  int64_t lowest;
  if (!is_small(rewriter, comparison, cn_operand(comparison, 0), &lowest) ||
      !is_small(rewriter, comparison, cn_operand(comparison, 1), &lowest))
    return false;
  cn_builder *builder = cn_build_before(rewriter, comparison);
  for (size_t side = 0; side < 2; side++)
    cn_update_operand(rewriter, comparison, side,
                      cn_arith_trunci_build(builder, builder->context->i32, cn_operand(comparison, side)));
  return true;
}

static const cn_pattern patterns[] = {
    {.name = "drop-high-half", .root = CN_ARITH_SHRUI, .apply = drop_high_half},
    {.name = "truncate-early", .root = CN_ARITH_TRUNCI, .apply = truncate_early},
    {.name = "compare-narrowly", .root = CN_ARITH_CMPI, .apply = compare_narrowly},
};

static cairn_status *run_simplify_kernels(const cn_pass_run *run, cn_op *root) {
  (void)run;
  cn_rewrite_options options = {.patterns = patterns, .pattern_count = CN_COUNT(patterns), .fold = true};
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    if (cn_op_attr(function, "plan.kernel")) cn_rewrite(function, &options);
  }
  return NULL;
}

const cn_pass cn_plan_simplify_kernels_pass = {
    .name = "plan-simplify-kernels",
    .doc = "Folds constants in each kernel, and narrows 64-bit arithmetic on its loop indices.",
    .run = run_simplify_kernels};
