// Moving ops that do the same on each turn out of loops.
#include "analysis/equivalence.h"
#include "dialect/affine/ops.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "transform/loops/hoist.h"
#include "transform/simplify/effects.h"

bool cn_is_loop(const cn_op *op) {
  return op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE || op->id == CN_SCF_PARALLEL ||
         op->id == CN_SCF_FORALL || op->id == CN_AFFINE_FOR || op->id == CN_AFFINE_PARALLEL;
}

// Whether the op may run though the loop would not have: it touches no memory, and ends.
static bool may_run_early(const cn_op *op) {
  if (cn_op_has_trait(op, CN_PURE)) return !cn_may_divide_badly(op);
  if (!cn_op_has_trait(op, CN_RECURSIVE_EFFECTS) || op->id == CN_SCF_WHILE) return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_operand(op, i)->type->kind == CN_TYPE_MEMREF) return false;
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block)
        if (!may_run_early(inner)) return false;
    }
  }
  return true;
}

static bool come_from_outside(cn_values values, const cn_op *loop) {
  for (size_t i = 0; i < values.count; i++)
    if (cn_value_is_inside(values.items[i], loop)) return false;
  return true;
}

void cn_hoist_pure_ops(cn_arena *arena, cn_op *loop) {
  for (size_t i = 0; i < loop->region_count; i++) {
    CN_EACH_OP(op, cn_op_body(loop, i)) {
      if (!op->next || !come_from_outside(op->operands, loop) || !may_run_early(op)) continue;
      cn_value_list captures = {0};
      cn_collect_captures(arena, op, &captures);
      if (come_from_outside(CN_SPAN(cn_values, captures), loop)) cn_op_insert(op, loop->block, loop);
    }
  }
}

static cairn_status *hoist_all(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (cn_is_loop(ops.items[i])) cn_hoist_pure_ops(run->scratch, ops.items[i]);
  return NULL;
}

const cn_pass cn_loop_invariant_code_motion_pass = {
    .name = "loop-invariant-code-motion",
    .doc = "Moves ops that touch no memory out of the loops on whose turns they do not depend.",
    .run = hoist_all};
