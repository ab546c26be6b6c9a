// The edits that fusion makes: inserting a slice, shrinking a buffer, and reordering loops.
#include "dialect/affine/build.h"
#include "dialect/arith/build.h"
#include "dialect/memref/build.h"
#include "transform/affine/fusion.h"

static cn_value *build_first_value(cn_op *loop, cn_applied_map first) {
  cn_attr start = first.map->children.items[0];
  if (start->kind == CN_AFFINE_DIMENSION) return cn_applied_operand(first, start);
  cn_builder builder = cn_builder_before(loop);
  if (start->kind != CN_AFFINE_CONSTANT) return cn_build_applied(&builder, CN_AFFINE_APPLY, first);
  return cn_build_index(&builder, start->integer);
}

static void narrow_loop(cn_op *loop, cn_sliced_loop window) {
  if (window.size > 1) {
    cn_attr end = cn_affine_with_constant(CN_AFFINE_ADD, window.first.map->children.items[0], window.size);
    cn_affine_set_bounds(loop, window.first, cn_applied_with_results(window.first, CN_ATTRS(end)));
    return;
  }
  cn_block *body = cn_op_body(loop, 0);
  if (cn_affine_counter(loop)->uses)
    cn_replace_uses(cn_affine_counter(loop), build_first_value(loop, window.first));
  while (body->first != body->last) cn_op_insert(body->first, loop->block, loop);
  cn_op_erase(loop);
}

void cn_insert_slice(const cn_fusion *fusion, bool is_at_end) {
  const cn_nest_slice *slice = &fusion->slice;
  cn_block *body = cn_op_body(slice->anchor.items[slice->anchor.count - 1], 0);
  cn_builder builder = cn_builder_before(is_at_end ? body->last : body->first);
  cn_mapping mapping = {.arena = fusion->arena};
  cn_clone(&builder, fusion->source, &mapping);
  for (size_t i = 0; i < slice->loops.count; i++)
    narrow_loop(cn_affine_loop_of(cn_mapped(&mapping, cn_affine_counter(slice->loops.items[i].loop))),
                slice->loops.items[i]);
}

// ---- Private buffers

// The window of each subscript of the stores, in one turn of the anchor.
typedef struct box {
  cn_applied_map first;
  int64_t *sizes;
} box;

static bool find_box(const cn_fusion *fusion, const cn_op *store, box *out_box) {
  cn_context *context = cn_op_context(store);
  cn_instance turn = {fusion->destination, 1};
  cn_iteration_space space = {.set.arena = fusion->arena};
  cn_require_execution(&space, turn, store);
  size_t rank = cn_affine_memref(store)->type->shape.count;
  *out_box = (box){{cn_affine_map(context, 0, 0, CN_NO_ATTRS)}, CN_NEW(fusion->arena, int64_t, rank)};
  for (size_t i = 0; i < rank; i++) {
    cn_linear_form place = cn_result_form(&space, turn, cn_affine_subscripts(store), i);
    uint64_t outer = cn_outer_variables(&space, turn, fusion->slice.anchor);
    cn_form_window window;
    if (!cn_find_window(space.set, place, outer, &window)) return false;
    out_box->first =
        cn_affine_concatenate(fusion->arena, out_box->first, cn_form_map(&space, context, window.first));
    out_box->sizes[i] = window.size;
  }
  return true;
}

static bool stays_in_box(const cn_fusion *fusion, const cn_op *access, box bounds) {
  cn_instance turn = {fusion->destination, 1};
  cn_iteration_space space = {.set.arena = fusion->arena};
  if (access->id != CN_AFFINE_LOAD && access->id != CN_AFFINE_STORE) return false;
  cn_require_execution(&space, turn, access);
  for (size_t i = 0; i < bounds.first.map->children.count; i++) {
    cn_linear_form place = cn_result_form(&space, turn, cn_affine_subscripts(access), i),
                   first = cn_result_form(&space, turn, bounds.first, i);
    if (cn_may_be_ordered(space.set, place, 1, first) ||
        cn_may_be_ordered(space.set, first, bounds.sizes[i], place))
      return false;
  }
  return true;
}

static cn_applied_map subscripts_in_box(cn_arena *arena, const cn_op *access, box bounds) {
  size_t rank = bounds.first.map->children.count;
  cn_applied_map both = cn_affine_concatenate(arena, bounds.first, cn_affine_subscripts(access));
  cn_attr *places = CN_NEW(arena, cn_attr, rank);
  for (size_t i = 0; i < rank; i++)
    places[i] = cn_affine_subtract(both.map->children.items[rank + i], both.map->children.items[i]);
  return cn_affine_canonical(
      arena, cn_affine_compose(arena, cn_applied_with_results(both, (cn_attrs){places, rank})));
}

// Nothing uses these, but mlir-opt leaves them, and its users' tests expect them.
static void spell_out_subscripts(cn_op *access) {
  cn_builder builder = cn_builder_before(access);
  cn_applied_map old = cn_affine_subscripts(access);
  if (old.map == cn_identity_map(builder.context, cn_affine_map_dimension_count(old.map))) return;
  for (size_t i = 0; i < old.map->children.count; i++)
    cn_build_applied(&builder, CN_AFFINE_APPLY, cn_affine_result(old, i));
}

cn_value *cn_privatize_buffer(const cn_fusion *fusion, const cn_value *memref, cn_attr fast_space,
                              int64_t fast_bytes) {
  cn_op_list all = {0}, accesses = {0};
  cn_collect_accesses(fusion->arena, fusion->destination, &all);
  const cn_op *store = NULL;
  for (size_t i = 0; i < all.count; i++) {
    if (cn_affine_memref(all.items[i]) != memref) continue;
    CN_PUSH(fusion->arena, &accesses, all.items[i]);
    if (!store && cn_is_affine_store(all.items[i])) store = all.items[i];
  }
  box bounds;
  if (!store || !find_box(fusion, store, &bounds)) return NULL;
  for (size_t i = 0; i < accesses.count; i++)
    if (!stays_in_box(fusion, accesses.items[i], bounds)) return NULL;
  struct cn_type_storage type =
      *cn_memref_type((cn_i64s){bounds.sizes, memref->type->shape.count}, memref->type->element);
  type.memory_space = fast_space && cn_type_bytes(&type) <= fast_bytes
                          ? (fast_space->integer ? fast_space : NULL)
                          : memref->type->memory_space;
  cn_builder builder = cn_builder_before(fusion->destination->block->region->first->first);
  builder.location = fusion->destination->location;
  cn_value *buffer =
      cn_memref_alloc_build(&builder, cn_type_get(builder.context, &type), CN_NO_VALUES, CN_NO_VALUES);
  for (size_t i = 0; i < accesses.count; i++) {
    spell_out_subscripts(accesses.items[i]);
    cn_affine_set_access(accesses.items[i], buffer,
                         subscripts_in_box(fusion->arena, accesses.items[i], bounds));
  }
  return buffer;
}

// ---- The order of loops

static bool has_distance(cn_arena *arena, const cn_op *nest, cn_op_list accesses, const cn_value *counter) {
  cn_instance first = {nest, 1}, second = {nest, 2};
  for (size_t i = 0; i < accesses.count; i++) {
    for (size_t j = 0; j < accesses.count; j++) {
      cn_iteration_space space = {.set.arena = arena};
      cn_arena_mark mark = cn_arena_here(arena);
      bool differs = cn_accesses_conflict(accesses.items[i], accesses.items[j]) &&
                     cn_require_overlap(&space, first, accesses.items[i], second, accesses.items[j]) &&
                     cn_may_be_ordered(space.set, cn_value_form(&space, first, counter), 1,
                                       cn_value_form(&space, second, counter));
      cn_arena_rewind(arena, mark);
      if (differs) return true;
    }
  }
  return false;
}

// The loop ops stay where they are, and trade their ranges and their counters.
static void exchange(cn_op *outer, cn_op *inner) {
  cn_applied_map lower = cn_affine_bounds(outer, false), upper = cn_affine_bounds(outer, true);
  cn_attr step = cn_affine_for_step_attr(outer), others = outer->discardable;
  cn_affine_set_bounds(outer, cn_affine_bounds(inner, false), cn_affine_bounds(inner, true));
  cn_affine_for_set_step(outer, cn_affine_for_step_attr(inner));
  outer->discardable = inner->discardable;
  cn_affine_set_bounds(inner, lower, upper);
  cn_affine_for_set_step(inner, step);
  inner->discardable = others;
  cn_value spare = {0};
  cn_replace_uses(cn_affine_counter(outer), &spare);
  cn_replace_uses(cn_affine_counter(inner), cn_affine_counter(outer));
  cn_replace_uses(&spare, cn_affine_counter(inner));
}

void cn_sink_sequential_loops(cn_arena *arena, cn_op *nest) {
  cn_op_list loops = {0}, accesses = {0};
  for (cn_op *loop = nest; loop->id == CN_AFFINE_FOR && !loop->results.count;
       loop = cn_op_body(loop, 0)->first) {
    for (size_t i = 0; i < loop->operands.count; i++)
      if (cn_value_is_inside(cn_operand(loop, i), nest)) return;
    CN_PUSH(arena, &loops, loop);
    if (cn_op_body(loop, 0)->first->next != cn_op_body(loop, 0)->last) break;
  }
  if (loops.count < 2 || !cn_collect_accesses(arena, nest, &accesses)) return;
  for (size_t i = 0, parallel_count = 0; i < loops.count; i++) {
    if (has_distance(arena, nest, accesses, cn_affine_counter(loops.items[i]))) continue;
    for (size_t place = i; place > parallel_count; place--)
      exchange(loops.items[place - 1], loops.items[place]);
    parallel_count++;
  }
}
