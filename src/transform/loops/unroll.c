// Unrolling and peeling scf.for.
#include "dialect/affine/build.h"
#include "dialect/arith/build.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/build.h"
#include "dialect/tensor/ops.h"
#include "support/limits.h"
#include "transform/loops/reshape.h"

enum { LOWER, UPPER, STEP, FIRST_CARRIED };

typedef struct known_bounds {
  int64_t lower, step, turns;
} known_bounds;

static bool read_bounds(const cn_op *loop, known_bounds *out) {
  int64_t upper, distance;
  if (!cn_constant_integer(cn_operand(loop, LOWER), &out->lower) ||
      !cn_constant_integer(cn_operand(loop, UPPER), &upper) ||
      !cn_constant_integer(cn_operand(loop, STEP), &out->step) || out->step <= 0 ||
      __builtin_sub_overflow(upper, out->lower, &distance))
    return false;
  out->turns = cn_divide_up(cn_max(distance, 0), out->step);
  return true;
}

bool cn_unwrap_single_turn(cn_arena *arena, cn_op *loop) {
  known_bounds bounds;
  if (!read_bounds(loop, &bounds) || bounds.turns != 1) return false;
  cn_block *body = cn_op_body(loop, 0);
  cn_values arguments = cn_values_join(arena, CN_VALUES(cn_operand(loop, LOWER)), cn_scf_for_init_args(loop));
  for (size_t i = 0; i < arguments.count; i++) cn_replace_uses(cn_argument(body, i), arguments.items[i]);
  while (body->first != body->last) cn_op_insert(body->first, loop->block, loop);
  cn_op_replace(loop, body->last->operands);
  return true;
}

// The loop stops at `middle`, and a copy, which is returned, does the rest.
static cn_op *split_at(cn_arena *arena, cn_op *loop, cn_value *middle) {
  cn_builder builder = cn_builder_after(loop);
  cn_op *rest = cn_clone(&builder, loop, &(cn_mapping){.arena = arena});
  for (size_t i = 0; i < loop->results.count; i++) {
    cn_replace_uses(cn_result(loop, i), cn_result(rest, i));
    cn_op_set_operand(rest, FIRST_CARRIED + i, cn_result(loop, i));
  }
  cn_op_set_operand(rest, LOWER, middle);
  cn_op_set_operand(loop, UPPER, middle);
  return rest;
}

// ---- Unrolling

// Where the turns end that come in whole groups.
static cn_value *build_even_end(cn_builder *builder, const cn_op *loop, cn_value *factor) {
  cn_value *lower = cn_operand(loop, LOWER), *step = cn_operand(loop, STEP);
  cn_value *distance = cn_arith_subi_build(builder, cn_operand(loop, UPPER), lower);
  cn_value *slack = cn_arith_subi_build(builder, step, cn_build_integer(builder, step->type, 1));
  cn_value *turns = cn_arith_divsi_build(builder, cn_arith_addi_build(builder, distance, slack), step);
  cn_value *even = cn_arith_subi_build(builder, turns, cn_arith_remsi_build(builder, turns, factor));
  return cn_arith_addi_build(builder, lower, cn_arith_muli_build(builder, even, step));
}

static void repeat_body(cn_arena *arena, cn_op *loop, int64_t factor, cn_value *step) {
  cn_block *body = cn_op_body(loop, 0);
  cn_op *yield = body->last, *last = yield->previous;
  cn_builder builder = cn_builder_before(yield);
  cn_value *counter = cn_for_counter(loop);
  bool counts = counter->uses;
  cn_values carried = yield->operands;
  for (int64_t turn = 1; turn < factor; turn++) {
    cn_mapping mapping = {.arena = arena};
    cn_map_values(&mapping, cn_for_carried(loop), carried);
    if (counts)
      cn_map_value(&mapping, counter,
                   cn_arith_addi_build(
                       &builder, counter,
                       cn_arith_muli_build(&builder, step, cn_build_integer(&builder, step->type, turn))));
    for (const cn_op *op = body->first; last && op != last->next; op = op->next)
      cn_clone(&builder, op, &mapping);
    carried = cn_mapped_values(&mapping, yield->operands);
  }
  cn_op_set_operands(yield, carried);
}

cairn_status *cn_unroll_loop(cn_arena *arena, cn_op *loop, int64_t factor) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, loop, &ops);
  if (factor > CN_MAX_INLINED_OPS / (int64_t)ops.count)
    return cn_op_unsupported(loop, "would have more than %d ops once unrolled", CN_MAX_INLINED_OPS);
  cn_builder builder = cn_builder_before(loop);
  cn_value *step = cn_operand(loop, STEP), *long_step;
  known_bounds bounds;
  cn_op *rest = NULL;
  if (read_bounds(loop, &bounds)) {
    int64_t even = cn_round_down(bounds.turns, factor);
    if (even < bounds.turns)
      rest = split_at(arena, loop, cn_build_integer(&builder, step->type, bounds.lower + even * bounds.step));
    long_step = cn_build_integer(&builder, step->type, cn_wrapping_multiply_add(bounds.step, factor, 0));
  } else {
    cn_value *count = cn_build_integer(&builder, step->type, factor),
             *end = build_even_end(&builder, loop, count);
    long_step = cn_arith_muli_build(&builder, step, count);
    rest = split_at(arena, loop, end);
  }
  if (rest) cn_unwrap_single_turn(arena, rest);
  cn_op_set_operand(loop, STEP, long_step);
  repeat_body(arena, loop, factor, step);
  cn_unwrap_single_turn(arena, loop);
  return NULL;
}

// ---- Peeling

static bool are_equal(cn_arena *arena, cn_applied_map a, cn_applied_map b) {
  cn_applied_map both = cn_affine_concatenate(arena, a, b);
  cn_attr difference = cn_affine_subtract(both.map->children.items[0], both.map->children.items[1]);
  both.map = cn_affine_with_results(both.map, cn_affine_map_dimension_count(both.map),
                                    cn_affine_map_symbol_count(both.map), CN_ATTRS(difference));
  return cn_affine_compose(arena, cn_affine_canonical(arena, both)).map->children.items[0] ==
         cn_affine_constant(a.map->context, 0);
}

// In each min(upper - counter, step), keeps the one that is known to be less.
static void settle_tile_sizes(cn_arena *arena, const cn_op *loop, cn_value *upper, bool is_partial) {
  cn_context *context = cn_op_context(loop);
  cn_attr symbol = cn_affine_symbol(context, 0);
  cn_applied_map rest = {
      cn_affine_map(context, 1, 1, CN_ATTRS(cn_affine_subtract(symbol, cn_affine_dimension(context, 0)))),
      CN_VALUES(cn_for_counter(loop), upper)};
  cn_applied_map step = {cn_affine_map(context, 0, 1, CN_ATTRS(symbol)), CN_VALUES(cn_operand(loop, STEP))};
  cn_op_list ops = {0};
  cn_collect_ops(arena, loop, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_AFFINE_MIN || cn_applied_map_of(op).map->children.count != 2) continue;
    for (size_t first = 0; first < 2 && op->block; first++) {
      cn_applied_map own_rest = cn_affine_result(cn_applied_map_of(op), first),
                     own_step = cn_affine_result(cn_applied_map_of(op), 1 - first);
      if (!are_equal(arena, own_rest, rest) || !are_equal(arena, own_step, step)) continue;
      cn_builder builder = cn_builder_before(op);
      cn_op_replace(
          op, CN_VALUES(cn_build_applied(&builder, CN_AFFINE_APPLY,
                                         cn_affine_canonical(arena, is_partial ? own_rest : own_step))));
    }
  }
}

cn_op *cn_peel_last_turn(cn_arena *arena, cn_op *loop) {
  cn_value *lower = cn_operand(loop, LOWER), *upper = cn_operand(loop, UPPER);
  cn_builder builder = cn_builder_before(loop);
  cn_context *context = builder.context;
  known_bounds bounds;
  bool is_known = read_bounds(loop, &bounds);
  if (lower->type != context->index || cn_mixed_is(cn_mixed_of(cn_operand(loop, STEP)), 1) ||
      (is_known &&
       (!bounds.turns || cn_mixed_is(cn_mixed_of(upper), bounds.lower + bounds.turns * bounds.step))))
    return NULL;
  cn_value *middle;
  if (is_known) {
    middle = cn_build_index(&builder, bounds.lower + (bounds.turns - 1) * bounds.step);
  } else {
    cn_attr end = cn_affine_symbol(context, 1),
            distance = cn_affine_subtract(end, cn_affine_symbol(context, 0));
    cn_attr even =
        cn_affine_subtract(end, cn_affine_binary(CN_AFFINE_MODULO, distance, cn_affine_symbol(context, 2)));
    middle = cn_affine_apply_build(&builder, cn_values_slice(loop->operands, 0, FIRST_CARRIED),
                                   cn_affine_map(context, 0, 3, CN_ATTRS(even)));
    // A loop that ends before it starts must not gain a turn.
    bool counts_size = cn_mixed_is(cn_mixed_of(lower), 0) &&
                       (cn_defined_by(upper, CN_TENSOR_DIM) || cn_defined_by(upper, CN_MEMREF_DIM));
    if (!counts_size) middle = cn_arith_maxsi_build(&builder, middle, lower);
  }
  cn_op *rest = split_at(arena, loop, middle);
  settle_tile_sizes(arena, loop, upper, false);
  settle_tile_sizes(arena, rest, upper, true);
  return rest;
}

cn_op *cn_peel_first_turn(cn_arena *arena, cn_op *loop) {
  known_bounds bounds;
  bool is_known = read_bounds(loop, &bounds);
  if (is_known && bounds.turns <= 1) return NULL;
  cn_builder builder = cn_builder_before(loop);
  cn_value *middle =
      cn_folded(&builder, cn_arith_addi_build(&builder, cn_operand(loop, LOWER), cn_operand(loop, STEP)));
  cn_op *first = cn_clone(&builder, loop, &(cn_mapping){.arena = arena});
  builder = cn_builder_before(first);
  cn_op_set_operand(first, UPPER,
                    is_known ? middle : cn_arith_minsi_build(&builder, middle, cn_operand(loop, UPPER)));
  cn_op_set_operand(loop, LOWER, middle);
  for (size_t i = 0; i < loop->results.count; i++)
    cn_op_set_operand(loop, FIRST_CARRIED + i, cn_result(first, i));
  return first;
}
