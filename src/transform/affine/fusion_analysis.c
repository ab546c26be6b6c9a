// Whether a fusion is right, and what it costs.
#include "transform/affine/fusion.h"

// Two executions of the source, each in the slice of one turn of the destination.
typedef struct instances {
  cn_instance source[2], destination[2];
} instances;

static instances instances_of(const cn_fusion *fusion) {
  return (instances){{{fusion->source, 1}, {fusion->source, 2}},
                     {{fusion->destination, 3}, {fusion->destination, 4}}};
}

static bool may_come_first(const cn_fusion *fusion, cn_iteration_space space, cn_instance first,
                           cn_instance second) {
  return cn_may_come_first(space, first, second, fusion->slice.anchor, fusion->slice.anchor.count);
}

// A slice must not run after the destination has written what it touches. It may rewrite what has been read.
static bool overtakes_destination(const cn_fusion *fusion, const cn_op *own, const cn_op *other) {
  instances turns = instances_of(fusion);
  cn_iteration_space space = {.set.arena = fusion->arena};
  if (!cn_is_affine_store(other) ||
      !cn_require_overlap(&space, turns.source[0], own, turns.destination[1], other))
    return false;
  if (!cn_op_ancestor_in(other, cn_op_body(fusion->slice.anchor.items[fusion->slice.anchor.count - 1], 0)))
    return true;
  cn_require_in_slice(&space, &fusion->slice, turns.source[0], own, turns.destination[0]);
  return may_come_first(fusion, space, turns.destination[1], turns.destination[0]);
}

static bool runs_twice(const cn_fusion *fusion, const cn_op *access) {
  instances turns = instances_of(fusion);
  cn_iteration_space space = {.set.arena = fusion->arena};
  for (size_t i = 0; i < 2; i++)
    cn_require_in_slice(&space, &fusion->slice, turns.source[0], access, turns.destination[i]);
  return may_come_first(fusion, space, turns.destination[0], turns.destination[1]);
}

// For executions of `a` and then `b` that touch one element: notes if they can lie in different slices, and
// returns whether those can come in the wrong order.
static bool is_reversed(cn_fusion *fusion, cn_iteration_space space, const cn_op *a, const cn_op *b) {
  instances turns = instances_of(fusion);
  cn_require_in_slice(&space, &fusion->slice, turns.source[1], b, turns.destination[1]);
  if (!cn_may_leave_slice(space, &fusion->slice, turns.source[0], a, turns.destination[1])) return false;
  fusion->crosses_slices = true;
  cn_require_in_slice(&space, &fusion->slice, turns.source[0], a, turns.destination[0]);
  return may_come_first(fusion, space, turns.destination[1], turns.destination[0]);
}

static bool is_private(const cn_fusion *fusion, const cn_op *access) {
  return cn_map_get(fusion->private_buffers, cn_affine_memref(access));
}

static bool starts_afresh(const cn_fusion *fusion, const cn_op *loop, const cn_op *access) {
  for (size_t i = 0; i < fusion->source_accesses.count; i++) {
    const cn_op *other = fusion->source_accesses.items[i];
    if (cn_affine_memref(other) == cn_affine_memref(access) && !cn_op_ancestor_in(other, cn_op_body(loop, 0)))
      return false;
  }
  return is_private(fusion, access);
}

static bool breaks_own_dependence(cn_fusion *fusion, size_t first, size_t second) {
  const cn_op *a = fusion->source_accesses.items[first], *b = fusion->source_accesses.items[second];
  instances turns = instances_of(fusion);
  cn_iteration_space space = {.set.arena = fusion->arena};
  if (!cn_accesses_conflict(a, b) || !cn_require_overlap(&space, turns.source[0], a, turns.source[1], b))
    return false;
  cn_op_list loops = cn_loops_around(fusion->arena, a, fusion->source);
  for (size_t i = 0; i < loops.count && cn_op_ancestor_in(b, cn_op_body(loops.items[i], 0)); i++) {
    cn_linear_form earlier = cn_value_form(&space, turns.source[0], cn_affine_counter(loops.items[i]));
    cn_linear_form later = cn_value_form(&space, turns.source[1], cn_affine_counter(loops.items[i]));
    cn_iteration_space carried = space;
    cn_require_order(&carried.set, earlier, 1, later);
    if (!starts_afresh(fusion, loops.items[i], a) && is_reversed(fusion, carried, a, b)) return true;
    cn_require_equal(&space.set, earlier, later);
  }
  return first < second && is_reversed(fusion, space, a, b);
}

bool cn_source_reads_own_writes(const cn_fusion *fusion) {
  cn_op_list accesses = fusion->source_accesses;
  for (size_t i = 0; i < accesses.count; i++)
    for (size_t j = 0; j < accesses.count; j++)
      if (cn_is_affine_load(accesses.items[i]) && !is_private(fusion, accesses.items[i]) &&
          cn_accesses_conflict(accesses.items[i], accesses.items[j]))
        return true;
  return false;
}

bool cn_fusion_is_legal(cn_fusion *fusion) {
  cn_op_list own = fusion->source_accesses, others = fusion->destination_accesses;
  bool updates = cn_source_reads_own_writes(fusion), repeats = false, is_legal = true;
  cn_arena_mark mark = cn_arena_here(fusion->arena);
  fusion->covers_source = cn_slices_cover_nest(fusion->arena, &fusion->slice);
  fusion->crosses_slices = false;
  for (size_t i = 0; i < own.count && is_legal; i++) {
    repeats = repeats || (cn_is_affine_store(own.items[i]) && runs_twice(fusion, own.items[i]));
    for (size_t j = 0; j < others.count && is_legal; j++)
      is_legal = !overtakes_destination(fusion, own.items[i], others.items[j]);
    for (size_t j = 0; j < own.count && is_legal; j++) is_legal = !breaks_own_dependence(fusion, i, j);
    cn_arena_rewind(fusion->arena, mark);
  }
  return is_legal && !(updates && repeats) &&
         (!fusion->crosses_slices || (fusion->covers_source && !repeats));
}

// ---- Costs

typedef struct counter {
  const cn_fusion *fusion;
  bool is_sliced, forwards_stores;
  double added; // To each turn of the anchor's innermost loop.
  bool is_unknown;
} counter;

static bool reads_from_source(const cn_fusion *fusion, const cn_op *op) {
  for (size_t i = 0; cn_is_affine_load(op) && i < fusion->source_accesses.count; i++)
    if (cn_accesses_conflict(op, fusion->source_accesses.items[i])) return true;
  return false;
}

// A slice of one turn hands its values straight to the loads in the loops below it, which then cost nothing.
static double count_ops(counter *self, const cn_op *loop, bool is_below_slice) {
  const cn_nest_slice *slice = &self->fusion->slice;
  bool holds_slice = loop == slice->anchor.items[slice->anchor.count - 1];
  const cn_sliced_loop *window = self->is_sliced ? cn_sliced(slice, loop) : NULL;
  int64_t turns = 0;
  self->is_unknown |= !cn_affine_trip_count(self->fusion->arena, loop, &turns);
  double count = holds_slice ? self->added : 0;
  CN_EACH_OP(op, cn_op_body(loop, 0)) {
    if (op->id == CN_AFFINE_FOR)
      count += count_ops(self, op, is_below_slice || holds_slice);
    else
      count += op->next && !(is_below_slice && self->forwards_stores && reads_from_source(self->fusion, op));
  }
  return count * (double)(window ? window->size : turns);
}

static bool is_one_turn(const cn_fusion *fusion) {
  cn_op_list loops = cn_loops_around(fusion->arena, fusion->linked.items[0], fusion->source);
  for (size_t i = 0; i < loops.count; i++) {
    const cn_sliced_loop *window = cn_sliced(&fusion->slice, loops.items[i]);
    if (!window || window->size != 1) return false;
  }
  return true;
}

bool cn_fusion_added_work(const cn_fusion *fusion, double *out_share) {
  counter plain = {fusion}, fused = {fusion, .is_sliced = true, .forwards_stores = is_one_turn(fusion)};
  double before = count_ops(&plain, fusion->source, false) + count_ops(&plain, fusion->destination, false);
  fused.added = count_ops(&fused, fusion->source, false);
  *out_share = count_ops(&fused, fusion->destination, false) / before - 1;
  return !plain.is_unknown && before > 0;
}

static double count_elements(const cn_fusion *fusion, const cn_op *access, bool is_sliced) {
  instances turns = instances_of(fusion);
  cn_iteration_space space = {.set.arena = fusion->arena};
  cn_require_execution(&space, turns.source[0], access);
  if (is_sliced) cn_require_in_slice(&space, &fusion->slice, turns.source[0], access, turns.destination[0]);
  double count = 1;
  for (size_t i = 0; i < cn_affine_memref(access)->type->shape.count; i++) {
    cn_linear_form place = cn_result_form(&space, turns.source[0], cn_affine_subscripts(access), i);
    uint64_t outer =
        cn_outer_variables(&space, turns.destination[0], is_sliced ? fusion->slice.anchor : (cn_op_list){0});
    cn_form_window window;
    if (!cn_find_window(space.set, place, outer, &window)) return 0;
    count *= (double)window.size;
  }
  return count;
}

double cn_fusion_shrinkage(const cn_fusion *fusion, const cn_op *access) {
  double part = count_elements(fusion, access, true);
  return part > 0 ? count_elements(fusion, access, false) / part : 0;
}
