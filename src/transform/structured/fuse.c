// Fusion on tensors. fuse_buffers.c is its counterpart on memrefs.
#include "transform/structured/fuse.h"
#include "dialect/linalg/ops.h"
#include "dialect/scf/build.h"
#include "dialect/scf/forall.h"
#include "dialect/tensor/build.h"
#include "transform/structured/coverage.h"

// Both loops have their initial values last among their operands, and their body's arguments.
static bool is_loop(const cn_op *op) { return op && (op->id == CN_SCF_FOR || op->id == CN_SCF_FORALL); }

static cn_values carried_by(const cn_op *loop) {
  return loop->id == CN_SCF_FOR ? cn_for_carried(loop) : cn_forall_shared(loop);
}

// The use by which a loop is given the first value of `value`; null unless that is carried by a loop.
static cn_use *initial_use(const cn_value *value) {
  const cn_op *loop = value->block ? value->block->region->op : NULL;
  if (!is_loop(loop)) return NULL;
  size_t from_end = value->block->arguments.count - value->index;
  return from_end <= loop->results.count ? &loop->uses[loop->operands.count - from_end] : NULL;
}

static cn_value *value_of(const cn_use *use) { return cn_operand(use->user, cn_use_position(use)); }

static cn_value *output_of(const cn_value *result) {
  return cn_operand(result->op, result->op->operands.count - result->op->results.count + result->index);
}

static bool can_compute(cn_arena *arena, const cn_value *result, const cn_op *slice) {
  return result->op && cn_can_tile_output(arena, result->op, result->index, cn_slice_of(arena, slice));
}

// Computes, ahead of `slice`, that part of `result` in `destination`, and gives it the slice's uses.
static cn_op *compute_slice(cn_arena *arena, const cn_value *result, cn_value *destination, cn_op *slice) {
  const cn_op *producer = result->op;
  cn_value **outputs = CN_NEW(arena, cn_value *, producer->results.count);
  for (size_t i = 0; i < producer->results.count; i++)
    outputs[i] = i == result->index ? destination : output_of(cn_result(producer, i));
  cn_builder builder = cn_builder_before(slice);
  cn_slice place = cn_slice_of(arena, slice);
  cn_op *tile = cn_build_output_tile(
      arena, &builder, producer,
      cn_with_outputs(arena, producer, (cn_values){outputs, producer->results.count}), result->index, place);
  cn_value *part = cn_result(tile, result->index), *wanted = cn_result(slice, 0);
  if (part->type->shape.count != wanted->type->shape.count)
    part = cn_build_reduced_extract_slice(
        &builder, part, cn_slice_of_sizes(arena, cn_slice_of(arena, output_of(part)->op).sizes),
        cn_slice_kept_dimensions(arena, slice));
  cn_replace_uses(wanted, cn_build_tensor_cast(&builder, wanted->type, part));
  return tile;
}

static void add_slices(cn_arena *arena, cn_op_list *slices, const cn_op *tile) {
  for (size_t i = 0; i < tile->operands.count; i++) {
    cn_op *slice = cn_defined_by(cn_operand(tile, i), CN_TENSOR_EXTRACT_SLICE);
    if (slice && slice->block == tile->block) CN_PUSH(arena, slices, slice);
  }
}

void cn_fuse_producers(cn_arena *arena, const cn_tiled *tiled, bool erases_slices) {
  if (!tiled->loops.count) return;
  cn_op_list slices = {0}, producers = {0};
  add_slices(arena, &slices, tiled->op);
  for (size_t i = 0; i < slices.count; i++) {
    cn_op *slice = slices.items[i];
    cn_value *source = cn_tensor_extract_slice_source(slice), *result = source;
    cn_use *initial = NULL;
    for (size_t depth = tiled->loops.count;
         depth-- && result->block == cn_op_body(tiled->loops.items[depth], 0);) {
      initial = initial_use(result);
      result = value_of(initial);
    }
    // A tile that comes back to its output must find its earlier work there.
    if (!can_compute(arena, result, slice) || (initial && tiled->revisits_output)) continue;
    add_slices(arena, &slices, compute_slice(arena, result, initial ? source : output_of(result), slice));
    if (initial) cn_op_set_operand(initial->user, cn_use_position(initial), output_of(result));
    if (erases_slices) cn_op_erase(slice);
    CN_PUSH(arena, &producers, result->op);
  }
  for (size_t i = 0; i < producers.count; i++)
    if (producers.items[i]->block && cn_op_is_unused(producers.items[i])) cn_op_erase(producers.items[i]);
}

// ---- Into a given op

size_t cn_count_uses_in(const cn_op *producer, const cn_op *container) {
  size_t count = 0;
  for (size_t i = 0; i < producer->results.count; i++)
    CN_EACH_USE(use, cn_result(producer, i)) count += cn_op_is_within(use->user, container);
  return count;
}

static cn_op *find_slice(cn_arena *arena, const cn_value *sliced, const cn_value *result,
                         const cn_op *container) {
  CN_EACH_USE(use, sliced)
    if (use->user->id == CN_TENSOR_EXTRACT_SLICE && cn_op_is_within(use->user, container) &&
        can_compute(arena, result, use->user))
      return use->user;
  return NULL;
}

static bool reads_output(const cn_value *result) {
  const cn_block *body = result->op->region_count ? cn_op_body(result->op, 0) : NULL;
  return body && cn_argument(body, body->arguments.count - result->op->results.count + result->index)->uses;
}

// If the loop around `slice` carries the producer's destination, a tile written there needs no memory of its
// own.
static cn_value *choose_destination(const cn_value *result, const cn_op *slice) {
  const cn_op *loop = cn_op_parent(slice);
  for (size_t i = 0; is_loop(loop) && !reads_output(result) && i < loop->results.count; i++)
    for (const cn_use *use = initial_use(carried_by(loop).items[i]); use; use = initial_use(value_of(use)))
      if (value_of(use) == output_of(result)) return carried_by(loop).items[i];
  return output_of(result);
}

static bool comes_after(const cn_op *op, const cn_op *loop) {
  const cn_op *beside = cn_op_ancestor_in(op, loop->block);
  return beside && beside != loop && cn_op_is_before(loop, beside);
}

// Later users of `result` take it from the loop, whose tiles of it lie at `place`.
static cn_op *share_result(cn_arena *arena, cn_op *loop, cn_value *result, const cn_op *tile,
                           cn_slice place) {
  bool is_wanted = false;
  CN_EACH_USE(use, result) is_wanted |= comes_after(use->user, loop);
  if (!is_wanted || loop->id != CN_SCF_FORALL || result->op->id != CN_LINALG_GENERIC ||
      result->op->results.count != 1 || tile->block != cn_op_body(loop, 0))
    return loop;
  cn_builder builder = cn_builder_before(loop);
  cn_op *wider = cn_forall_with_outputs(
      &builder, loop, cn_values_join(arena, cn_scf_forall_outputs(loop), CN_VALUES(output_of(result))));
  cn_value *shared = cn_block_add_argument(cn_op_body(wider, 0), result->type);
  cn_op *destination = output_of(cn_result(tile, 0))->op;
  if (cn_operand(destination, 0) == output_of(result)) cn_op_set_operand(destination, 0, shared);
  builder = cn_builder_at_end(&builder, cn_forall_insertions(wider));
  builder.before = builder.block->first;
  cn_build_parallel_insert_slice(&builder, cn_result(tile, 0), shared, place);
  CN_EACH_USE(use, result)
    if (comes_after(use->user, loop))
      cn_op_set_operand(use->user, cn_use_position(use), cn_result(wider, loop->results.count));
  cn_op_replace(loop, cn_values_slice(wider->results, 0, loop->results.count));
  return wider;
}

static cn_op *fuse_at_slice(cn_arena *arena, cn_value *result, cn_op **container) {
  cn_op *slice = find_slice(arena, result, result, *container);
  if (!slice) return NULL;
  cn_op *tile = compute_slice(arena, result, choose_destination(result, slice), slice);
  cn_slice place = cn_slice_of(arena, slice);
  cn_op_erase(slice);
  if (cn_coverage_of(arena, *container, tile, place, result->type) != CN_COVERS_PART)
    *container = share_result(arena, *container, result, tile, place);
  return tile;
}

static cn_op *fuse_at_carried_slice(cn_arena *arena, const cn_value *result, cn_op *loop) {
  for (size_t i = 0; is_loop(loop) && i < loop->results.count; i++) {
    cn_value *carried = carried_by(loop).items[i];
    const cn_use *initial = initial_use(carried);
    cn_op *slice = value_of(initial) == result ? find_slice(arena, carried, result, loop) : NULL;
    bool moves = false;
    for (size_t j = 1; slice && j < slice->operands.count; j++)
      moves |= cn_value_is_inside(cn_operand(slice, j), loop);
    // A slice that stays in place holds the work of earlier turns.
    if (!slice || (!moves && loop->id == CN_SCF_FOR)) continue;
    // The loop is about to start without the producer's result, so its turns must compute all of that.
    cn_coverage coverage = cn_coverage_of(arena, loop, slice, cn_slice_of(arena, slice), result->type);
    if (coverage == CN_COVERS_PART || coverage == CN_COVERS_REPEATEDLY) continue;
    cn_op *tile = compute_slice(arena, result, carried, slice);
    cn_op_erase(slice);
    cn_op_set_operand(loop, cn_use_position(initial), output_of(result));
    return tile;
  }
  return NULL;
}

static cn_op *fuse_whole(cn_arena *arena, const cn_op *producer, const cn_op *container) {
  const cn_use *first = NULL;
  for (size_t i = 0; i < producer->results.count; i++) {
    CN_EACH_USE(use, cn_result(producer, i)) {
      if (use->user == container) return NULL;
      if (!first && cn_op_is_within(use->user, container)) first = use;
    }
  }
  if (!first) return NULL;
  bool is_insertion = first->user->id == CN_TENSOR_PARALLEL_INSERT_SLICE;
  cn_builder builder = cn_builder_before(is_insertion ? cn_op_parent(first->user) : first->user);
  cn_op *copy = cn_clone(&builder, producer, &(cn_mapping){.arena = arena});
  cn_op_set_operand(first->user, cn_use_position(first), cn_result(copy, value_of(first)->index));
  return copy;
}

cn_op *cn_fuse_into(cn_arena *arena, cn_op *producer, cn_op **container) {
  cn_op *fused = NULL;
  for (size_t i = 0; !fused && i < producer->results.count; i++)
    fused = fuse_at_slice(arena, cn_result(producer, i), container);
  for (size_t i = 0; !fused && i < producer->results.count; i++)
    fused = fuse_at_carried_slice(arena, cn_result(producer, i), *container);
  return fused ? fused : fuse_whole(arena, producer, *container);
}
