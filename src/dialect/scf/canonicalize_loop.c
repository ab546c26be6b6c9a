// Simplifications of scf.for and scf.while. Frameworks thread every weight through their loops, so all
// carried values that never change, or that nothing needs, go in one step that takes time linear in the
// loop's size.
#include "dialect/arith/constants.h"
#include "dialect/scf/canonicalize.h"

// Both loops, seen as values that pass through one or two stations. A station receives values from a
// terminator as the arguments of a block. The first also receives the initial values, and the last also gives
// the results.
typedef struct station {
  cn_block *block, *sender;
  size_t fixed_arguments, fixed_sent; // How many come first that are not carried.
  size_t count;
  bool *is_live;
} station;

typedef struct liveness {
  cn_arena *arena;
  station stations[2];
  size_t station_count;
  // Later passes keep each carried value in one place, so stations that match keep matching.
  bool is_paired;
  cn_map live_ops;
  cn_value_list pending;
} liveness;

static station make_station(cn_arena *arena, cn_block *block, cn_block *sender, size_t count) {
  return (station){.block = block,
                   .sender = sender,
                   .fixed_arguments = block->arguments.count - count,
                   .fixed_sent = sender->last->operands.count - count,
                   .count = count,
                   .is_live = CN_NEW(arena, bool, count)};
}

static bool results_match_inits(const cn_op *loop) {
  if (loop->operands.count != loop->results.count) return false;
  for (size_t i = 0; i < loop->results.count; i++)
    if (cn_operand(loop, i)->type != cn_result(loop, i)->type) return false;
  return true;
}

static liveness make_liveness(cn_arena *arena, const cn_op *loop) {
  liveness state = {.arena = arena, .station_count = loop->region_count};
  cn_block *first = cn_op_body(loop, 0), *last = cn_op_body(loop, loop->region_count - 1);
  state.stations[state.station_count - 1] = make_station(arena, last, first, loop->results.count);
  if (loop->id == CN_SCF_WHILE) {
    state.stations[0] = make_station(arena, first, last, loop->operands.count);
    state.is_paired = results_match_inits(loop);
  }
  return state;
}

static void mark_carried(liveness *state, size_t station_number, size_t position) {
  station *place = &state->stations[station_number];
  if (place->is_live[position]) return;
  place->is_live[position] = true;
  CN_PUSH(state->arena, &state->pending, cn_operand(place->sender->last, place->fixed_sent + position));
  if (state->is_paired) mark_carried(state, 1 - station_number, position);
}

static void mark_operands(liveness *state, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) CN_PUSH(state->arena, &state->pending, cn_operand(op, i));
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) mark_operands(state, inner);
    }
}

static void mark_op(liveness *state, const cn_op *op) {
  if (cn_map_get(&state->live_ops, op)) return;
  cn_map_put(state->arena, &state->live_ops, op, op);
  mark_operands(state, op);
}

static void mark_pending(liveness *state) {
  while (state->pending.count) {
    const cn_value *value = state->pending.items[--state->pending.count];
    for (size_t i = 0; i < state->station_count; i++) {
      const station *place = &state->stations[i];
      if (cn_value_block(value) != place->block) continue;
      if (value->op)
        mark_op(state, value->op);
      else if (value->index >= place->fixed_arguments)
        mark_carried(state, i, value->index - place->fixed_arguments);
    }
  }
}

static bool is_all_live(const liveness *state) {
  for (size_t i = 0; i < state->station_count; i++)
    for (size_t j = 0; j < state->stations[i].count; j++)
      if (!state->stations[i].is_live[j]) return false;
  return true;
}

// Marks what the results, the loop's condition and its effects depend on. Returns whether anything is left.
static bool find_dead_values(liveness *state, const cn_op *loop) {
  for (size_t i = 0; i < loop->results.count; i++)
    if (cn_result(loop, i)->uses) mark_carried(state, state->station_count - 1, i);
  if (is_all_live(state)) return false;
  if (loop->id == CN_SCF_WHILE)
    CN_PUSH(state->arena, &state->pending, cn_scf_condition_condition(cn_op_body(loop, 0)->last));
  for (size_t i = 0; i < state->station_count; i++)
    CN_EACH_OP(op, state->stations[i].block) {
      if (op->next && !cn_op_is_removable(op)) mark_op(state, op);
    }
  mark_pending(state);
  return !is_all_live(state);
}

static void erase_dead_part(cn_rewriter *rewriter, const liveness *state, const station *place) {
  CN_EACH_OP_REVERSED(op, place->block) {
    if (op != place->block->last && !cn_map_get(&state->live_ops, op)) cn_erase_op(rewriter, op);
  }
  for (size_t i = place->count; i-- > 0;)
    if (!place->is_live[i]) cn_block_erase_argument(place->block, place->fixed_arguments + i);
}

static bool drop_dead_values(cn_rewriter *rewriter, cn_op *loop) {
  liveness state = make_liveness(cn_scratch(rewriter), loop);
  if (!find_dead_values(&state, loop)) return false;
  const station *first = &state.stations[0], *last = &state.stations[state.station_count - 1];
  for (const station *place = first; place <= last; place++)
    cn_scf_shrink_terminator(rewriter, place->sender, place->fixed_sent, place->is_live);
  for (const station *place = first; place <= last; place++) erase_dead_part(rewriter, &state, place);
  size_t bound_count = loop->operands.count - first->count;
  cn_values operands = cn_scf_kept_values(state.arena, loop->operands, bound_count, first->is_live);
  cn_scf_shrink_op(rewriter, loop, operands, last->is_live);
  return true;
}

// A loop of no turn is its initial values, and a loop of one turn is its body.
static bool unwrap_short_loop(cn_rewriter *rewriter, cn_op *loop) {
  if (cn_scf_for_unsigned_cmp(loop)) return false;
  cn_value *start = cn_scf_for_lower_bound(loop);
  cn_known_integer lower = cn_read_integer(start), upper = cn_read_integer(cn_scf_for_upper_bound(loop));
  cn_known_integer step = cn_read_integer(cn_scf_for_step(loop));
  bool knows_bounds = lower.is_known && upper.is_known;
  cn_values inits = cn_scf_for_init_args(loop);
  if (start == cn_scf_for_upper_bound(loop) || (knows_bounds && lower.as_signed >= upper.as_signed)) {
    cn_replace_op_with(rewriter, loop, inits);
    return true;
  }
  uint64_t distance = (uint64_t)upper.as_signed - (uint64_t)lower.as_signed;
  if (!knows_bounds || step.as_signed <= 0 || distance > step.as_unsigned) return false;
  cn_scf_replace_with_block(rewriter, loop, cn_op_body(loop, 0),
                            cn_values_join(cn_scratch(rewriter), CN_VALUES(start), inits));
  return true;
}

bool cn_scf_canonicalize_for(cn_rewriter *rewriter, cn_op *op) {
  if (unwrap_short_loop(rewriter, op)) return true;
  cn_values inits = cn_scf_for_init_args(op), carried = cn_for_carried(op);
  const cn_op *yield = cn_op_body(op, 0)->last;
  bool changed = false;
  for (size_t i = 0; i < inits.count; i++) {
    if (cn_operand(yield, i) != carried.items[i] && cn_operand(yield, i) != inits.items[i]) continue;
    changed |= cn_scf_forward(rewriter, carried.items[i], inits.items[i]);
    changed |= cn_scf_forward(rewriter, cn_result(op, i), inits.items[i]);
  }
  return drop_dead_values(rewriter, op) || changed;
}

bool cn_scf_canonicalize_while(cn_rewriter *rewriter, cn_op *op) {
  const cn_block *before = cn_op_body(op, 0), *after = cn_op_body(op, 1);
  cn_values passed = cn_scf_condition_args(before->last);
  bool changed = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_value *next = cn_operand(after->last, i);
    if (next->block == after) next = passed.items[next->index];
    if (next == cn_argument(before, i) || next == cn_operand(op, i))
      changed |= cn_scf_forward(rewriter, cn_argument(before, i), cn_operand(op, i));
  }
  for (size_t i = 0; i < passed.count; i++) {
    if (cn_value_block(passed.items[i]) == before) continue;
    changed |= cn_scf_forward(rewriter, cn_argument(after, i), passed.items[i]);
    changed |= cn_scf_forward(rewriter, cn_result(op, i), passed.items[i]);
  }
  return drop_dead_values(rewriter, op) || changed;
}
