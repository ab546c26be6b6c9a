// Canonical forms of affine's loops and branches.
#include "dialect/affine/bounds.h"
#include "dialect/affine/loops.h"
#include "dialect/scf/canonicalize.h"

static bool simplify_bounds(cn_rewriter *rewriter, cn_op *loop) {
  cn_applied_map lower = cn_affine_simplest_bounds(cn_scratch(rewriter), loop, false);
  cn_applied_map upper = cn_affine_simplest_bounds(cn_scratch(rewriter), loop, true);
  if (cn_applied_map_equal(lower, cn_affine_bounds(loop, false)) &&
      cn_applied_map_equal(upper, cn_affine_bounds(loop, true)))
    return false;
  cn_revisit_operands(rewriter, loop);
  cn_affine_set_bounds(loop, lower, upper);
  for (size_t i = 0; i < cn_affine_counter_count(loop); i++)
    CN_EACH_USE(use, cn_argument(cn_op_body(loop, 0), i)) cn_revisit(rewriter, use->user);
  return true;
}

// A body that only yields gives the same on each turn, unless it permutes what it carries.
static bool fold_empty_body(cn_rewriter *rewriter, cn_op *loop, int64_t least_turns, bool has_one_turn) {
  const cn_block *body = cn_op_body(loop, 0);
  if (body->first != body->last) return false;
  cn_value **results = CN_NEW(cn_scratch(rewriter), cn_value *, loop->results.count);
  for (size_t i = 0; i < loop->results.count; i++) {
    cn_value *yielded = cn_operand(body->last, i);
    bool is_carried = yielded->block == body;
    if (is_carried ? !yielded->index || (yielded->index != i + 1 && !has_one_turn) : !least_turns)
      return false;
    results[i] = is_carried ? cn_affine_for_inits(loop).items[yielded->index - 1] : yielded;
  }
  cn_replace_op_with(rewriter, loop, (cn_values){results, loop->results.count});
  return true;
}

bool cn_affine_canonicalize_for(cn_rewriter *rewriter, cn_op *op) {
  if (simplify_bounds(rewriter, op)) return true;
  if (!op->results.count) return false;
  int64_t lower, upper;
  bool is_known = cn_affine_is_constant(cn_affine_for_lower_bound_map(op), &lower) &&
                  cn_affine_is_constant(cn_affine_for_upper_bound_map(op), &upper);
  if (!is_known || lower < upper)
    return fold_empty_body(rewriter, op, is_known,
                           is_known && (uint64_t)upper - (uint64_t)lower <= (uint64_t)cn_affine_for_step(op));
  cn_replace_op_with(rewriter, op, cn_affine_for_inits(op));
  return true;
}

bool cn_affine_canonicalize_parallel(cn_rewriter *rewriter, cn_op *op) {
  return simplify_bounds(rewriter, op);
}

// The sets `0 == 0` and `1 == 0` are how everything and nothing are written.
static bool take_known_branch(cn_rewriter *rewriter, cn_op *op) {
  cn_attr set = cn_affine_if_condition(op);
  int64_t value;
  if (!cn_affine_is_constant(set, &value) || !set->data.data[0] || (uint64_t)value > 1) return false;
  cn_block *taken = cn_op_body(op, (size_t)value);
  if (taken)
    cn_scf_replace_with_block(rewriter, op, taken, CN_NO_VALUES);
  else
    cn_erase_op(rewriter, op);
  return true;
}

bool cn_affine_canonicalize_if(cn_rewriter *rewriter, cn_op *op) {
  cn_applied_map condition = cn_affine_simplest_condition(cn_scratch(rewriter), op);
  if (!cn_applied_map_equal(condition, cn_applied_map_of(op))) {
    cn_revisit_operands(rewriter, op);
    cn_affine_if_set_condition(op, condition.map);
    cn_op_set_operands(op, condition.operands);
    return true;
  }
  cn_block *otherwise = cn_op_body(op, 1);
  if (op->results.count || !otherwise || otherwise->first != otherwise->last)
    return take_known_branch(rewriter, op);
  cn_block_erase(otherwise);
  return true;
}
