// Simplifications of scf.forall.
#include "dialect/scf/canonicalize.h"
#include "dialect/scf/forall.h"
#include "dialect/tensor/build.h"

static bool fold_bounds(cn_rewriter *rewriter, cn_op *loop) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_forall_bounds bounds = cn_forall_bounds_of(arena, loop);
  bool changed = cn_mixed_fold(arena, &bounds.lowers, INT64_MIN + 1);
  changed |= cn_mixed_fold(arena, &bounds.uppers, INT64_MIN + 1);
  changed |= cn_mixed_fold(arena, &bounds.steps, INT64_MIN + 1);
  if (!changed) return false;
  // Constants may have lost their last use.
  for (size_t i = 0; i < loop->operands.count; i++)
    if (cn_operand(loop, i)->op) cn_revisit(rewriter, cn_operand(loop, i)->op);
  cn_forall_set_bounds(arena, loop, bounds);
  return true;
}

// Zero, one, or two for more or unknown.
static int turns_of(cn_forall_bounds bounds, size_t dimension) {
  int64_t lower, upper, step;
  if (cn_mixed_equal(bounds.lowers.items[dimension], bounds.uppers.items[dimension])) return 0;
  if (!cn_mixed_known(bounds.lowers.items[dimension], &lower) ||
      !cn_mixed_known(bounds.uppers.items[dimension], &upper) ||
      !cn_mixed_known(bounds.steps.items[dimension], &step) || step <= 0)
    return 2;
  return lower >= upper ? 0 : (uint64_t)upper - (uint64_t)lower <= (uint64_t)step ? 1 : 2;
}

// A loop with no counter left runs once.
static void unwrap(cn_rewriter *rewriter, cn_op *loop) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_block *body = cn_op_body(loop, 0);
  cn_values outputs = cn_scf_forall_outputs(loop);
  cn_value **results = CN_NEW(arena, cn_value *, outputs.count);
  for (size_t i = 0; i < outputs.count; i++) results[i] = outputs.items[i];
  while (body->first != body->last) {
    cn_revisit(rewriter, body->first);
    cn_op_insert(body->first, loop->block, loop);
  }
  CN_EACH_OP(insertion, cn_forall_insertions(loop)) {
    cn_value **result = &results[cn_operand(insertion, 1)->index];
    *result = cn_build_insert_slice(cn_build_before(rewriter, loop), cn_operand(insertion, 0), *result,
                                    cn_slice_of(arena, insertion));
  }
  for (size_t i = 0; i < outputs.count; i++)
    cn_replace_value(rewriter, cn_argument(body, i), outputs.items[i]);
  cn_replace_op_with(rewriter, loop, (cn_values){results, outputs.count});
}

// A loop that is mapped to a device keeps its dimensions, but its counters still become constants.
static bool drop_short_dimensions(cn_rewriter *rewriter, cn_op *loop) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_forall_bounds bounds = cn_forall_bounds_of(arena, loop);
  bool is_mapped = cn_scf_forall_mapping(loop) && cn_scf_forall_mapping(loop)->children.count,
       changed = false;
  CN_LIST(int64_t) kept = {0};
  for (size_t i = 0; i < bounds.steps.count; i++) {
    int turns = turns_of(bounds, i);
    cn_value *counter = cn_argument(cn_op_body(loop, 0), i);
    if (!turns && !is_mapped) {
      cn_replace_op_with(rewriter, loop, cn_scf_forall_outputs(loop));
      return true;
    }
    if (turns == 1 && counter->uses)
      changed = cn_scf_forward(rewriter, counter,
                               cn_build_mixed(cn_build_before(rewriter, loop), bounds.lowers.items[i]));
    if (turns != 1 || is_mapped) CN_PUSH(arena, &kept, (int64_t)i);
  }
  cn_i64s order = CN_SPAN(cn_i64s, kept);
  if (order.count && order.count == bounds.steps.count) return changed;
  for (size_t i = bounds.steps.count; i--;)
    if (!cn_i64s_contains(order, (int64_t)i)) cn_block_erase_argument(cn_op_body(loop, 0), i);
  cn_forall_set_bounds(arena, loop,
                       (cn_forall_bounds){cn_mixed_gather(arena, bounds.lowers, order),
                                          cn_mixed_gather(arena, bounds.uppers, order),
                                          cn_mixed_gather(arena, bounds.steps, order)});
  if (!order.count) unwrap(rewriter, loop);
  return true;
}

static bool is_destination(const cn_use *use) {
  return use->user->id == CN_TENSOR_PARALLEL_INSERT_SLICE && cn_use_position(use) == 1;
}

// An output that is unused, or that nothing is inserted into, is only read.
static bool drop_idle_outputs(cn_rewriter *rewriter, cn_op *loop) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_values shared = cn_forall_shared(loop), outputs = cn_scf_forall_outputs(loop);
  bool *keep = CN_NEW(arena, bool, outputs.count);
  for (size_t i = 0; i < outputs.count; i++)
    CN_EACH_USE(use, shared.items[i]) keep[i] |= is_destination(use) && cn_result(loop, i)->uses;
  cn_values kept = cn_scf_kept_values(arena, outputs, 0, keep);
  if (kept.count == outputs.count) return false;
  CN_EACH_OP(insertion, cn_forall_insertions(loop))
    if (!keep[cn_operand(insertion, 1)->index - cn_forall_counters(loop).count])
      cn_erase_op(rewriter, insertion);
  for (size_t i = outputs.count; i--;) {
    if (keep[i]) continue;
    cn_replace_value(rewriter, shared.items[i], outputs.items[i]);
    cn_block_erase_argument(cn_op_body(loop, 0), shared.items[i]->index);
  }
  cn_op *shrunk = cn_forall_with_outputs(cn_build_before(rewriter, loop), loop, kept);
  cn_value **results = CN_NEW(arena, cn_value *, outputs.count);
  for (size_t i = 0, next = 0; i < outputs.count; i++)
    results[i] = keep[i] ? cn_result(shrunk, next++) : outputs.items[i];
  cn_replace_op_with(rewriter, loop, (cn_values){results, outputs.count});
  return true;
}

// A result has the sizes of its output.
static bool forward_sizes(cn_rewriter *rewriter, cn_op *loop) {
  bool changed = false;
  for (size_t i = 0; i < loop->results.count; i++) {
    CN_EACH_USE(use, cn_result(loop, i)) {
      if (use->user->id != CN_TENSOR_DIM) continue;
      cn_update_operand(rewriter, use->user, 0, cn_scf_forall_outputs(loop).items[i]);
      changed = true;
    }
  }
  return changed;
}

bool cn_scf_canonicalize_forall(cn_rewriter *rewriter, cn_op *op) {
  return fold_bounds(rewriter, op) || forward_sizes(rewriter, op) || drop_idle_outputs(rewriter, op) ||
         drop_short_dimensions(rewriter, op);
}
