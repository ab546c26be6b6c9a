// Turning scf.forall on memrefs into other loops.
#include "dialect/arith/build.h"
#include "dialect/scf/build.h"
#include "dialect/scf/forall.h"
#include "ir/pass.h"
#include "transform/loops/reshape.h"

typedef struct bound_values {
  cn_values lowers, uppers, steps;
} bound_values;

static bound_values build_bounds(cn_arena *arena, cn_builder *builder, const cn_op *loop) {
  cn_forall_bounds bounds = cn_forall_bounds_of(arena, loop);
  bound_values values = {cn_build_mixed_values(builder, bounds.lowers)};
  values.uppers = cn_build_mixed_values(builder, bounds.uppers);
  values.steps = cn_build_mixed_values(builder, bounds.steps);
  return values;
}

static void move_body(cn_op *loop, cn_values counters, const cn_builder *place) {
  cn_block *body = cn_op_body(loop, 0);
  for (size_t i = 0; i < counters.count; i++) cn_replace_uses(cn_argument(body, i), counters.items[i]);
  while (body->first != body->last) cn_op_insert(body->first, place->block, place->before);
  cn_op_erase(loop);
}

cn_op_list cn_forall_to_for(cn_arena *arena, cn_op *loop) {
  cn_builder builder = cn_builder_before(loop);
  bound_values bounds = build_bounds(arena, &builder, loop);
  cn_op_list loops = {0};
  cn_value_list counters = {0};
  for (size_t i = 0; i < bounds.steps.count; i++) {
    cn_for inner = cn_for_begin(&builder, bounds.lowers.items[i], bounds.uppers.items[i],
                                bounds.steps.items[i], CN_NO_VALUES);
    builder = cn_builder_before(cn_scf_yield_build(&inner.body, CN_NO_VALUES));
    CN_PUSH(arena, &loops, inner.op);
    CN_PUSH(arena, &counters, inner.counter);
  }
  move_body(loop, CN_SPAN(cn_values, counters), &builder);
  return loops;
}

cn_op *cn_forall_to_parallel(cn_arena *arena, cn_op *loop) {
  cn_builder builder = cn_builder_before(loop);
  bound_values bounds = build_bounds(arena, &builder, loop);
  cn_parallel parallel = cn_parallel_begin(&builder, bounds.lowers, bounds.uppers, bounds.steps);
  cn_op_set_attr(parallel.op, "mapping", cn_scf_forall_mapping(loop));
  move_body(loop, parallel.counters, &parallel.body);
  return parallel.op;
}

static cn_value *build_folded(cn_builder *builder, cn_op_id id, cn_value *a, cn_value *b) {
  return cn_folded(builder, cn_build_op(builder, id, CN_VALUES(a, b)));
}

// One counter, from 0 by 1, numbers all points: the form that the thread pool runs.
static void forall_to_tasks(cn_arena *arena, cn_op *loop) {
  cn_builder builder = cn_builder_before(loop);
  bound_values bounds = build_bounds(arena, &builder, loop);
  size_t rank = bounds.steps.count;
  cn_value **turns = CN_NEW(arena, cn_value *, rank), **counters = CN_NEW(arena, cn_value *, rank);
  cn_value *zero = cn_build_index(&builder, 0), *one = cn_build_index(&builder, 1), *total = one;
  for (size_t i = 0; i < rank; i++) {
    cn_value *distance =
        build_folded(&builder, CN_ARITH_SUBI, bounds.uppers.items[i], bounds.lowers.items[i]);
    turns[i] = build_folded(&builder, CN_ARITH_CEILDIVSI,
                            build_folded(&builder, CN_ARITH_MAXSI, distance, zero), bounds.steps.items[i]);
    total = build_folded(&builder, CN_ARITH_MULI, turns[i], total);
  }
  cn_parallel tasks = cn_parallel_begin(&builder, CN_VALUES(zero), CN_VALUES(total), CN_VALUES(one));
  cn_value *rest = tasks.counters.items[0];
  for (size_t i = rank; i--;) {
    cn_value *turn = i ? build_folded(&tasks.body, CN_ARITH_REMUI, rest, turns[i]) : rest;
    if (i) rest = build_folded(&tasks.body, CN_ARITH_DIVUI, rest, turns[i]);
    counters[i] = build_folded(&tasks.body, CN_ARITH_ADDI,
                               build_folded(&tasks.body, CN_ARITH_MULI, turn, bounds.steps.items[i]),
                               bounds.lowers.items[i]);
  }
  move_body(loop, (cn_values){counters, rank}, &tasks.body);
}

static cairn_status *lower_all(const cn_pass_run *run, const cn_op *root, bool is_parallel) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_SCF_FORALL) continue;
    if (op->results.count) return cn_op_error(op, "has shared outputs, so it must be bufferized first");
    if (cn_pass_flag(run, "count-tasks"))
      forall_to_tasks(run->scratch, op);
    else if (is_parallel && cn_forall_counters(op).count)
      cn_forall_to_parallel(run->scratch, op);
    else
      cn_forall_to_for(run->scratch, op);
  }
  return NULL;
}

static cairn_status *lower_to_for(const cn_pass_run *run, cn_op *root) { return lower_all(run, root, false); }
static cairn_status *lower_to_parallel(const cn_pass_run *run, cn_op *root) {
  return lower_all(run, root, true);
}

const cn_pass cn_scf_forall_to_for_pass = {.name = "scf-forall-to-for",
                                           .doc =
                                               "Turns each scf.forall on memrefs into nested scf.for loops.",
                                           .run = lower_to_for};
const cn_pass cn_scf_forall_to_parallel_pass = {.name = "scf-forall-to-parallel",
                                                .doc =
                                                    "Turns each scf.forall on memrefs into an scf.parallel.",
                                                .options = "count-tasks",
                                                .run = lower_to_parallel};
