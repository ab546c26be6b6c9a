// The simplifications that only scf.if has.
#include "dialect/arith/build.h"
#include "dialect/scf/canonicalize.h"

static cn_values yielded_by(const cn_op *op, size_t region) {
  return cn_op_body(op, region) ? cn_op_body(op, region)->last->operands : CN_NO_VALUES;
}

static bool is_negation_of(const cn_value *value, const cn_value *condition) {
  int64_t other = 0;
  return cn_defined_by(value, CN_ARITH_XORI) && cn_operand(value->op, 0) == condition &&
         cn_constant_integer(cn_operand(value->op, 1), &other) && other;
}

// Has the users of `value` inside `block`, which may be null, use `other`.
static bool replace_inside(cn_rewriter *rewriter, const cn_block *block, const cn_value *value,
                           cn_value *other) {
  bool has_changed = false;
  CN_EACH_USE(use, value) {
    if (!block || !cn_op_ancestor_in(use->user, block)) continue;
    cn_update_operand(rewriter, use->user, cn_use_position(use), other);
    has_changed = true;
  }
  return has_changed;
}

static void move_body(cn_block *block, cn_block *destination) {
  while (block && block->first != block->last) cn_op_insert(block->first, destination, NULL);
}

// Two neighbours on one condition, or on opposite ones, become one.
static bool join_previous(cn_rewriter *rewriter, cn_op *op) {
  cn_op *first = op->previous;
  if (!first || first->id != CN_SCF_IF) return false;
  cn_value *condition = cn_operand(first, 0), *own = cn_operand(op, 0);
  bool is_opposite = is_negation_of(own, condition) || is_negation_of(condition, own);
  if (own != condition && !is_opposite) return false;
  cn_arena *arena = cn_scratch(rewriter);
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_op *both = cn_scf_if_build(
      builder, cn_types_of(arena, cn_values_join(arena, first->results, op->results)), condition);
  for (size_t region = 0; region < 2; region++) {
    cn_block *earlier = cn_op_body(first, region), *later = cn_op_body(op, region ^ is_opposite);
    if (region && !earlier && !later) break;
    for (size_t i = 0; i < first->results.count; i++)
      replace_inside(rewriter, later, cn_result(first, i), yielded_by(first, region).items[i]);
    cn_builder body = cn_builder_at_end(builder, cn_block_create(&both->regions[region], CN_NO_TYPES));
    move_body(earlier, body.block);
    move_body(later, body.block);
    cn_scf_yield_build(
        &body, cn_values_join(arena, yielded_by(first, region), yielded_by(op, region ^ is_opposite)));
  }
  cn_replace_op_with(rewriter, op, cn_values_slice(both->results, first->results.count, op->results.count));
  cn_replace_op_with(rewriter, first, cn_values_slice(both->results, 0, first->results.count));
  return true;
}

static bool is_empty(const cn_block *block) { return !block || block->first == block->last; }

// if (a) { if (b) X } => if (a and b) X
static bool join_nested(cn_rewriter *rewriter, cn_op *op) {
  cn_op *inner = cn_op_body(op, 0)->first;
  if (op->results.count || inner->id != CN_SCF_IF || inner->results.count || inner->next->next ||
      !is_empty(cn_op_body(op, 1)) || !is_empty(cn_op_body(inner, 1)))
    return false;
  cn_update_operand(
      rewriter, inner, 0,
      cn_arith_andi_build(cn_build_before(rewriter, op), cn_operand(op, 0), cn_operand(inner, 0)));
  cn_scf_replace_with_block(rewriter, op, cn_op_body(op, 0), CN_NO_VALUES);
  return true;
}

static bool settle_condition_inside(cn_rewriter *rewriter, cn_op *op) {
  cn_value *condition = cn_operand(op, 0);
  cn_op_list inside = {0};
  if (cn_has_one_use(condition)) return false;
  cn_collect_ops(cn_scratch(rewriter), op, &inside);
  bool has_changed = false;
  for (size_t i = 0; i < inside.count; i++) {
    cn_op *user = inside.items[i];
    for (size_t j = 0; j < user->operands.count; j++) {
      if (cn_operand(user, j) != condition) continue;
      bool holds = cn_op_ancestor_in(user, cn_op_body(op, 0)) != NULL;
      cn_update_operand(rewriter, user, j, cn_build_bool(cn_build_before(rewriter, op), holds));
      has_changed = true;
    }
  }
  return has_changed;
}

// A result that neither region computes is a select.
static bool select_results(cn_rewriter *rewriter, cn_op *op) {
  bool has_changed = false;
  for (size_t i = 0; i < op->results.count; i++) {
    cn_value *if_true = yielded_by(op, 0).items[i], *if_false = yielded_by(op, 1).items[i];
    if (!cn_result(op, i)->uses || cn_value_is_inside(if_true, op) || cn_value_is_inside(if_false, op))
      continue;
    cn_builder *builder = cn_build_before(rewriter, op);
    has_changed = cn_scf_forward(rewriter, cn_result(op, i),
                                 cn_arith_select_build(builder, cn_operand(op, 0), if_true, if_false));
  }
  return has_changed;
}

bool cn_scf_canonicalize_if(cn_rewriter *rewriter, cn_op *op) {
  if (cn_scf_canonicalize_branch(rewriter, op) || select_results(rewriter, op) ||
      join_previous(rewriter, op) || join_nested(rewriter, op) || settle_condition_inside(rewriter, op))
    return true;
  if (op->results.count || !cn_op_body(op, 1) || !is_empty(cn_op_body(op, 1))) return false;
  cn_block_erase(cn_op_body(op, 1));
  return true;
}
