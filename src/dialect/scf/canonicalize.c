// Simplifications of scf's branches, and the edits that they share with its loops.
#include "dialect/scf/canonicalize.h"

bool cn_scf_forward(cn_rewriter *rewriter, cn_value *old_value, cn_value *new_value) {
  if (!old_value->uses || old_value == new_value) return false;
  cn_replace_value(rewriter, old_value, new_value);
  return true;
}

void cn_scf_replace_with_block(cn_rewriter *rewriter, cn_op *op, cn_block *block, cn_values arguments) {
  for (size_t i = 0; i < arguments.count; i++)
    cn_scf_forward(rewriter, cn_argument(block, i), arguments.items[i]);
  while (block->first != block->last) cn_op_insert(block->first, op->block, op);
  cn_replace_op_with(rewriter, op, block->last->operands);
}

cn_values cn_scf_kept_values(cn_arena *arena, cn_values values, size_t fixed, const bool *keep) {
  cn_value **kept = CN_NEW(arena, cn_value *, values.count);
  size_t count = 0;
  for (size_t i = 0; i < values.count; i++)
    if (i < fixed || keep[i - fixed]) kept[count++] = values.items[i];
  return (cn_values){kept, count};
}

void cn_scf_shrink_terminator(cn_rewriter *rewriter, cn_block *block, size_t fixed, const bool *keep) {
  cn_op *terminator = block->last;
  cn_op_state state = cn_op_state_of(cn_scratch(rewriter), terminator);
  state.operands = cn_scf_kept_values(cn_scratch(rewriter), terminator->operands, fixed, keep);
  cn_build(cn_build_before(rewriter, terminator), state);
  cn_erase_op(rewriter, terminator);
}

void cn_scf_shrink_op(cn_rewriter *rewriter, cn_op *op, cn_values operands, const bool *keep) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_values results = cn_scf_kept_values(arena, op->results, 0, keep);
  cn_op_state state = cn_op_state_of(arena, op);
  state.operands = operands;
  state.result_types = cn_types_of(arena, results);
  cn_op *copy = cn_build(cn_build_before(rewriter, op), state);
  for (size_t i = 0; i < op->region_count; i++) cn_region_take(&copy->regions[i], &op->regions[i]);
  for (size_t i = 0; i < results.count; i++) cn_scf_forward(rewriter, results.items[i], cn_result(copy, i));
  cn_erase_op(rewriter, op);
}

static size_t taken_region(const cn_op *op, int64_t selector) {
  if (op->id == CN_SCF_IF) return !selector;
  return (size_t)(cn_i64s_find(cn_scf_index_switch_cases(op), selector) + 1);
}

static bool forward_agreed_results(cn_rewriter *rewriter, const cn_op *op) {
  bool changed = false;
  for (size_t i = 0; i < op->results.count; i++) {
    cn_value *value = cn_operand(cn_op_body(op, 0)->last, i);
    bool all_agree = op->region_count > 1;
    for (size_t j = 1; j < op->region_count; j++)
      all_agree &= cn_operand(cn_op_body(op, j)->last, i) == value;
    if (all_agree) changed |= cn_scf_forward(rewriter, cn_result(op, i), value);
  }
  return changed;
}

static bool drop_unused_results(cn_rewriter *rewriter, cn_op *op) {
  bool *keep = CN_NEW(cn_scratch(rewriter), bool, op->results.count), keeps_all = true;
  for (size_t i = 0; i < op->results.count; i++) {
    keep[i] = cn_result(op, i)->uses != NULL;
    keeps_all &= keep[i];
  }
  if (keeps_all) return false;
  for (size_t i = 0; i < op->region_count; i++)
    cn_scf_shrink_terminator(rewriter, cn_op_body(op, i), 0, keep);
  cn_scf_shrink_op(rewriter, op, op->operands, keep);
  return true;
}

// A branch on a constant is the region that it takes. Otherwise it loses the results that no region decides.
bool cn_scf_canonicalize_branch(cn_rewriter *rewriter, cn_op *op) {
  int64_t selector = 0;
  if (!cn_constant_integer(cn_operand(op, 0), &selector))
    return forward_agreed_results(rewriter, op) || drop_unused_results(rewriter, op);
  cn_block *taken = cn_op_body(op, taken_region(op, selector));
  if (taken)
    cn_scf_replace_with_block(rewriter, op, taken, CN_NO_VALUES);
  else
    cn_erase_op(rewriter, op);
  return true;
}

bool cn_scf_canonicalize_execute_region(cn_rewriter *rewriter, cn_op *op) {
  cn_block *body = cn_op_body(op, 0);
  if (body->next || body->last->id != CN_SCF_YIELD || cn_scf_execute_region_no_inline(op)) return false;
  cn_scf_replace_with_block(rewriter, op, body, CN_NO_VALUES);
  return true;
}

// The rewriter revisits a terminator when its operands change, but it is the op around it that can gain.
bool cn_scf_canonicalize_parent(cn_rewriter *rewriter, cn_op *op) {
  cn_op *parent = cn_op_parent(op);
  return parent->def->canonicalize(rewriter, parent);
}
