// Simplifications of single branches. Those that need to know a block's predecessors are in
// transform/simplify/blocks.c.
#include "dialect/arith/build.h"
#include "dialect/cf/branch.h"
#include "ir/rewrite.h"

bool cn_cf_erase_true_assert(cn_rewriter *rewriter, cn_op *op) {
  int64_t holds = 0;
  if (!cn_constant_integer(cn_cf_assert_arg(op), &holds) || !holds) return false;
  cn_erase_op(rewriter, op);
  return true;
}

static bool edges_equal(cn_edge a, cn_edge b) {
  if (a.block != b.block) return false;
  for (size_t i = 0; i < a.values.count; i++)
    if (a.values.items[i] != b.values.items[i]) return false;
  return true;
}

// The edge that the branch always takes, or null.
static const cn_edge *only_edge(cn_arena *arena, const cn_op *op, const cn_edge *edges) {
  int64_t selector;
  if (cn_constant_integer(cn_operand(op, 0), &selector))
    return &edges[op->id == CN_CF_COND_BR ? !selector
                                          : cn_i64s_find(cn_switch_cases(arena, op), selector) + 1];
  for (size_t i = 1; i < op->successor_count; i++)
    if (!edges_equal(edges[0], edges[i])) return NULL;
  return edges;
}

static bool only_jumps(const cn_block *block) {
  if (block->first != block->last || block->last->id != CN_CF_BR) return false;
  for (size_t i = 0; i < block->arguments.count; i++)
    CN_EACH_USE(use, cn_argument(block, i)) {
      if (use->user != block->last) return false;
    }
  return true;
}

static bool leads_into_cycle(const cn_block *block) {
  const cn_block *slow = block;
  for (bool moves_slow = false; only_jumps(block); moves_slow = !moves_slow) {
    block = block->last->successors[0];
    if (moves_slow) slow = slow->last->successors[0];
    if (block == slow) return true;
  }
  return false;
}

// Takes an edge past the blocks that only jump on.
static bool skip_jumps(cn_arena *arena, cn_edge *edge) {
  if (!only_jumps(edge->block) || leads_into_cycle(edge->block)) return false;
  while (only_jumps(edge->block)) {
    const cn_op *jump = edge->block->last;
    cn_value **values = CN_NEW(arena, cn_value *, jump->operands.count);
    for (size_t i = 0; i < jump->operands.count; i++) {
      cn_value *value = cn_operand(jump, i);
      values[i] = value->block == edge->block ? edge->values.items[value->index] : value;
    }
    *edge = (cn_edge){jump->successors[0], {values, jump->operands.count}};
  }
  return true;
}

static bool drop_default_cases(cn_rewriter *rewriter, cn_op *op, cn_edge *edges) {
  cn_i64s cases = cn_switch_cases(cn_scratch(rewriter), op);
  int64_t *kept = CN_NEW(cn_scratch(rewriter), int64_t, cases.count);
  size_t count = 0;
  for (size_t i = 0; i < cases.count; i++) {
    if (edges_equal(edges[0], edges[i + 1])) continue;
    kept[count++] = cases.items[i];
    edges[count] = edges[i + 1];
  }
  if (count == cases.count) return false;
  cn_build_switch(cn_build_before(rewriter, op), op->def, cn_operand(op, 0), (cn_i64s){kept, count}, edges);
  return true;
}

static bool build_simpler(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_edge *edges = cn_branch_edges(arena, op);
  const cn_edge *taken = op->id == CN_CF_BR ? NULL : only_edge(arena, op, edges);
  if (taken) return cn_cf_br_build(builder, taken->values, taken->block);
  if (op->id == CN_CF_SWITCH && drop_default_cases(rewriter, op, edges)) return true;
  bool has_skipped = false;
  for (size_t i = 0; i < op->successor_count; i++) has_skipped |= skip_jumps(arena, &edges[i]);
  return has_skipped &&
         cn_build_branch_like(builder, op, op->def, op->id == CN_CF_BR ? NULL : cn_operand(op, 0), edges);
}

bool cn_cf_canonicalize_branch(cn_rewriter *rewriter, cn_op *op) {
  if (!build_simpler(rewriter, op)) return false;
  cn_erase_op(rewriter, op);
  return true;
}
