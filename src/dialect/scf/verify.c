// The rules of scf. An op checks what its terminators pass, and a terminator only where it stands.
#include "dialect/checks.h"
#include "dialect/scf/ops.h"
#include <stdlib.h>

static cairn_status *check_yielding_body(const cn_op *op, size_t region, cn_types arguments,
                                         const char *yielded_name, cn_types yielded) {
  CN_TRY(cn_check_body(op, region, arguments, &cn_scf_yield_op_def));
  return cn_check_types(op, "yielded value", cn_op_body(op, region)->last->operands, yielded_name, yielded);
}

cairn_status *cn_scf_verify_for(cn_arena *arena, const cn_op *op) {
  cn_types operands = cn_types_of(arena, op->operands), results = cn_types_of(arena, op->results);
  if (operands.items[0] != operands.items[2] || operands.items[1] != operands.items[2])
    return cn_op_error(op, "needs one type for its bounds and its step");
  CN_TRY(cn_check_types(op, "initial value", cn_scf_for_init_args(op), "result", results));
  // The body takes a value like the step, then values like the initial ones.
  return check_yielding_body(op, 0, (cn_types){operands.items + 2, operands.count - 2}, "result", results);
}

cairn_status *cn_scf_verify_while(cn_arena *arena, const cn_op *op) {
  cn_types inits = cn_types_of(arena, op->operands), results = cn_types_of(arena, op->results);
  CN_TRY(cn_check_body(op, 0, inits, &cn_scf_condition_op_def));
  CN_TRY(
      cn_check_types(op, "passed value", cn_scf_condition_args(cn_op_body(op, 0)->last), "result", results));
  return check_yielding_body(op, 1, results, "initial value", inits);
}

static cairn_status *check_branches(cn_arena *arena, const cn_op *op, size_t count) {
  cn_types results = cn_types_of(arena, op->results);
  for (size_t i = 0; i < count; i++) CN_TRY(check_yielding_body(op, i, CN_NO_TYPES, "result", results));
  return NULL;
}

cairn_status *cn_scf_verify_if(cn_arena *arena, const cn_op *op) {
  if (op->results.count && !cn_op_body(op, 1)) return cn_op_error(op, "has results, so it needs an else");
  return check_branches(arena, op, cn_op_body(op, 1) ? 2 : 1);
}

static int compare_cases(const void *a, const void *b) {
  int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
  return (left > right) - (left < right);
}

cairn_status *cn_scf_verify_index_switch(cn_arena *arena, const cn_op *op) {
  cn_i64s cases = cn_scf_index_switch_cases(op);
  if (cases.count + 1 != op->region_count)
    return cn_op_error(op, "needs a region for each case, and a default");
  int64_t *sorted = cn_arena_copy(arena, cases.items, cases.count, sizeof *sorted);
  if (cases.count) qsort(sorted, cases.count, sizeof *sorted, compare_cases);
  for (size_t i = 1; i < cases.count; i++)
    if (sorted[i - 1] == sorted[i]) return cn_op_error(op, "has case %lld twice", (long long)sorted[i]);
  return check_branches(arena, op, op->region_count);
}

cairn_status *cn_scf_verify_execute_region(cn_arena *arena, const cn_op *op) {
  const cn_block *entry = cn_op_body(op, 0);
  if (!entry || entry->arguments.count) return cn_op_error(op, "needs an entry block without arguments");
  CN_EACH_BLOCK(block, &op->regions[0]) {
    if (block->last->id == CN_SCF_YIELD)
      CN_TRY(cn_check_types(op, "yielded value", block->last->operands, "result",
                            cn_types_of(arena, op->results)));
  }
  return NULL;
}

cairn_status *cn_scf_verify_parallel(cn_arena *arena, const cn_op *op) {
  cn_values steps = cn_scf_parallel_step(op);
  if (!steps.count || cn_scf_parallel_lower_bound(op).count != steps.count ||
      cn_scf_parallel_upper_bound(op).count != steps.count)
    return cn_op_error(op, "needs a lower bound, an upper bound and a step for each of one or more loops");
  for (size_t i = 0; i < steps.count; i++) {
    int64_t step = 0;
    if (cn_constant_integer(steps.items[i], &step) && step <= 0)
      return cn_op_error(op, "steps must be positive");
  }
  cn_types results = cn_types_of(arena, op->results);
  CN_TRY(cn_check_types(op, "initial value", cn_scf_parallel_init_vals(op), "result", results));
  CN_TRY(cn_check_body(op, 0, cn_types_of(arena, steps), &cn_scf_reduce_op_def));
  return cn_check_types(op, "reduced value", cn_op_body(op, 0)->last->operands, "result", results);
}

cairn_status *cn_scf_verify_reduce(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(cn_check_parent(op, &cn_scf_parallel_op_def));
  if (op->region_count != op->operands.count) return cn_op_error(op, "needs one region for each operand");
  for (size_t i = 0; i < op->region_count; i++) {
    cn_type type = cn_operand(op, i)->type;
    CN_TRY(cn_check_body(op, i, CN_TYPES(type, type), &cn_scf_reduce_return_op_def));
    const cn_op *end = cn_op_body(op, i)->last;
    CN_TRY(cn_check_types(end, "operand", end->operands, "reduced value", CN_TYPES(type)));
  }
  return NULL;
}

cairn_status *cn_scf_verify_reduce_return(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_parent(op, &cn_scf_reduce_op_def);
}

cairn_status *cn_scf_verify_condition(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_parent(op, &cn_scf_while_op_def);
}

cairn_status *cn_scf_verify_yield(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_op *parent = cn_op_parent(op);
  if (parent && parent->def->dialect == &cn_scf_dialect) return NULL;
  return cn_op_error(op, "must stand directly in a loop or a branch of scf");
}
