#include "analysis/affine/slice.h"
#include "ir/affine_sum.h"

uint64_t cn_outer_variables(cn_iteration_space *space, cn_instance instance, cn_op_list loops) {
  uint64_t bits = 0;
  for (size_t i = 0; i < loops.count; i++)
    bits |= cn_form_variables(cn_value_form(space, instance, cn_affine_counter(loops.items[i])));
  for (size_t i = 0; i < space->set.variable_count && i < CN_MAX_VARIABLES; i++) {
    const cn_value *value = space->variables[i].value;
    bool is_shared = value && !space->variables[i].instance && !cn_defined_by(value, CN_AFFINE_APPLY);
    // A symbol that is computed inside a nest is not at hand outside it.
    if (is_shared && cn_op_ancestor_in(instance.root, cn_value_block(value))) bits |= 1ULL << i;
  }
  return bits;
}

static size_t depth_of(const cn_value *value) {
  size_t depth = 0;
  for (const cn_op *op = cn_value_block(value)->region->op; op; op = cn_op_parent(op)) depth++;
  return depth;
}

// Outer values come first.
cn_applied_map cn_form_map(const cn_iteration_space *space, cn_context *context, cn_linear_form form) {
  cn_arena *arena = space->set.arena;
  cn_value_list operands = {0};
  cn_attr sum = cn_affine_constant(context, form.constant);
  for (uint64_t left = cn_form_variables(form); left;) {
    int next = __builtin_ctzll(left);
    for (int i = next; i < CN_MAX_VARIABLES; i++)
      if (left >> i & 1 && depth_of(space->variables[i].value) < depth_of(space->variables[next].value))
        next = i;
    left &= ~(1ULL << next);
    sum = cn_affine_add(sum, cn_affine_with_constant(CN_AFFINE_MULTIPLY,
                                                     cn_affine_dimension(context, operands.count),
                                                     form.weights[next]));
    CN_PUSH(arena, &operands, (cn_value *)space->variables[next].value);
  }
  return cn_affine_compose(arena, (cn_applied_map){cn_affine_map(context, operands.count, 0, CN_ATTRS(sum)),
                                                   CN_SPAN(cn_values, operands)});
}

const cn_sliced_loop *cn_sliced(const cn_nest_slice *slice, const cn_op *loop) {
  for (size_t i = 0; i < slice->loops.count; i++)
    if (slice->loops.items[i].loop == loop) return &slice->loops.items[i];
  return NULL;
}

// ---- Finding a slice

// Makes `window` hold `other` too, if their starts are a constant apart.
static bool widen(cn_arena *arena, cn_sliced_loop *window, cn_sliced_loop other) {
  cn_applied_map both = cn_affine_canonical(arena, cn_affine_concatenate(arena, window->first, other.first));
  cn_attrs difference =
      CN_ATTRS(cn_affine_subtract(both.map->children.items[1], both.map->children.items[0]));
  int64_t shift, end;
  if (!cn_affine_is_constant(cn_affine_simplify(arena, cn_applied_with_results(both, difference).map),
                             &shift) ||
      __builtin_add_overflow(shift, other.size, &end))
    return false;
  if (shift < 0) window->first = other.first;
  return !__builtin_sub_overflow(cn_max(window->size, end), cn_min(shift, 0), &window->size);
}

typedef struct access_pair {
  const cn_op *own;
  cn_iteration_space space;
} access_pair;
typedef CN_LIST(access_pair) pair_list;

static const cn_instance *instances_of(const cn_nest_slice *slice, cn_instance *room) {
  room[0] = (cn_instance){slice->nest, 1};
  room[1] = (cn_instance){slice->anchor.items[0], 2};
  return room;
}

static bool find_window(cn_arena *arena, const cn_nest_slice *slice, pair_list pairs, bool may_slide,
                        cn_sliced_loop *window) {
  cn_instance room[2];
  const cn_instance *sides = instances_of(slice, room);
  window->size = 0;
  for (size_t i = 0; i < pairs.count; i++) {
    if (!cn_op_ancestor_in(pairs.items[i].own, cn_op_body(window->loop, 0))) continue;
    cn_iteration_space space = pairs.items[i].space;
    cn_linear_form counter = cn_value_form(&space, sides[0], cn_affine_counter(window->loop));
    uint64_t outer = may_slide ? cn_outer_variables(&space, sides[1], slice->anchor) : 0;
    cn_form_window found;
    if (!cn_find_window(space.set, counter, outer, &found)) return false;
    cn_sliced_loop next = {window->loop, cn_form_map(&space, cn_op_context(slice->nest), found.first),
                           found.size};
    if (!window->size)
      *window = next;
    else if (!widen(arena, window, next))
      return false;
  }
  return window->size > 0;
}

// Whether the window holds only values that the loop's counter takes.
static bool stays_in_range(cn_arena *arena, const cn_nest_slice *slice, cn_sliced_loop window) {
  if (cn_affine_for_step(window.loop) != 1) return false;
  cn_iteration_space space = {.set.arena = arena};
  cn_instance room[2];
  const cn_instance *sides = instances_of(slice, room);
  cn_require_in_slice(&space, slice, sides[0], window.loop, sides[1]);
  cn_linear_form first = cn_result_form(&space, sides[1], window.first, 0);
  for (size_t side = 0; side < 2; side++) {
    cn_applied_map bounds = cn_affine_bounds(window.loop, side);
    for (size_t i = 0; i < bounds.map->children.count; i++) {
      cn_linear_form bound = cn_result_form(&space, sides[0], bounds, i);
      if (side ? cn_may_be_ordered(space.set, bound, 1 - window.size, first)
               : cn_may_be_ordered(space.set, first, 1, bound))
        return false;
    }
  }
  return true;
}

static void slice_loop(cn_arena *arena, cn_nest_slice *slice, pair_list pairs, cn_op *loop) {
  cn_sliced_loop window = {loop};
  int64_t turns;
  bool is_found = (find_window(arena, slice, pairs, true, &window) && stays_in_range(arena, slice, window)) ||
                  (find_window(arena, slice, pairs, false, &window) && stays_in_range(arena, slice, window));
  if (is_found && (window.size == 1 || !cn_affine_trip_count(arena, loop, &turns) || window.size < turns))
    CN_PUSH(arena, &slice->loops, window);
  CN_EACH_OP(op, cn_op_body(loop, 0)) {
    if (op->id == CN_AFFINE_FOR && !op->results.count) slice_loop(arena, slice, pairs, op);
  }
}

bool cn_slice_nest(cn_arena *arena, cn_op *nest, cn_op_list own, cn_op_list anchor, cn_op_list anchored,
                   cn_nest_slice *out_slice) {
  *out_slice = (cn_nest_slice){nest, anchor};
  cn_instance room[2];
  const cn_instance *sides = instances_of(out_slice, room);
  pair_list pairs = {0};
  for (size_t i = 0; i < own.count; i++) {
    for (size_t j = 0; j < anchored.count; j++) {
      access_pair pair = {own.items[i], {.set.arena = arena}};
      if (cn_require_overlap(&pair.space, sides[0], own.items[i], sides[1], anchored.items[j]) &&
          cn_polyhedron_has_point(pair.space.set) != CN_NO)
        CN_PUSH(arena, &pairs, pair);
    }
  }
  if (pairs.count) slice_loop(arena, out_slice, pairs, nest);
  return pairs.count;
}

// ---- Questions about a slice

void cn_require_in_slice(cn_iteration_space *space, const cn_nest_slice *slice, cn_instance own,
                         const cn_op *op, cn_instance anchor) {
  for (size_t i = 0; i < slice->anchor.count; i++)
    cn_value_form(space, anchor, cn_affine_counter(slice->anchor.items[i]));
  for (size_t i = 0; i < slice->loops.count; i++) {
    cn_sliced_loop window = slice->loops.items[i];
    if (!cn_op_ancestor_in(op, cn_op_body(window.loop, 0))) continue;
    cn_linear_form counter = cn_value_form(space, own, cn_affine_counter(window.loop)),
                   first = cn_result_form(space, anchor, window.first, 0);
    cn_require_order(&space->set, first, 0, counter);
    cn_require_order(&space->set, counter, 1 - window.size, first);
  }
}

bool cn_may_leave_slice(cn_iteration_space space, const cn_nest_slice *slice, cn_instance own,
                        const cn_op *op, cn_instance anchor) {
  for (size_t i = 0; i < slice->loops.count; i++) {
    cn_sliced_loop window = slice->loops.items[i];
    if (!cn_op_ancestor_in(op, cn_op_body(window.loop, 0))) continue;
    cn_linear_form counter = cn_value_form(&space, own, cn_affine_counter(window.loop)),
                   first = cn_result_form(&space, anchor, window.first, 0);
    if (cn_may_be_ordered(space.set, counter, 1, first) ||
        cn_may_be_ordered(space.set, first, window.size, counter))
      return true;
  }
  return false;
}

// The dark shadow of the anchor's counters holds only turns that some slice has. No turn may lie outside it.
static bool cover_loop(cn_arena *arena, const cn_nest_slice *slice, const cn_op *loop) {
  cn_instance room[2];
  const cn_instance *sides = instances_of(slice, room);
  const cn_op *inside = cn_op_body(loop, 0)->last;
  cn_iteration_space all = {.set.arena = arena};
  cn_require_execution(&all, sides[0], inside);
  cn_iteration_space covered = all;
  cn_require_in_slice(&covered, slice, sides[0], inside, sides[1]);
  uint64_t kept = cn_low_bits((int64_t)all.set.variable_count);
  for (size_t i = 0; i < covered.set.variable_count && i < CN_MAX_VARIABLES; i++)
    kept |= (uint64_t)(covered.variables[i].value && !covered.variables[i].instance) << i;
  if (covered.set.is_loose || !cn_polyhedron_project(&covered.set, kept, true)) return false;
  for (const struct cn_polyhedron_row *row = covered.set.rows; row; row = row->next)
    if (cn_may_be_ordered(all.set, row->form, 1, (cn_linear_form){0})) return false;
  return true;
}

bool cn_slices_cover_nest(cn_arena *arena, const cn_nest_slice *slice) {
  for (size_t i = 0; i < slice->loops.count; i++)
    if (!cover_loop(arena, slice, slice->loops.items[i].loop)) return false;
  return cover_loop(arena, slice, slice->nest);
}
