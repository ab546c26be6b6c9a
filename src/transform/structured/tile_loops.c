// The loops that visit an op's tiles.
#include "dialect/affine/build.h"
#include "dialect/scf/build.h"
#include "dialect/scf/forall.h"
#include "dialect/tensor/build.h"
#include "transform/structured/tile.h"

// Expressions below are over these, of which a map may use the first few.
typedef struct leaves {
  cn_attr d0, d1, s0, s1, s2;
} leaves;

static leaves leaves_of(cn_context *context) {
  return (leaves){cn_affine_dimension(context, 0), cn_affine_dimension(context, 1),
                  cn_affine_symbol(context, 0), cn_affine_symbol(context, 1), cn_affine_symbol(context, 2)};
}

static cn_mixed_index apply(cn_builder *builder, size_t dimensions, size_t symbols, cn_attr expression,
                            const cn_mixed_index *operands) {
  return cn_build_affine_apply(
      builder, cn_affine_map(builder->context, dimensions, symbols, CN_ATTRS(expression)), operands);
}

// (upper - lower) ceildiv step
static cn_mixed_index build_quotient(cn_builder *builder, cn_mixed_index lower, cn_mixed_index upper,
                                     cn_mixed_index step) {
  leaves x = leaves_of(builder->context);
  return apply(builder, 0, 3, cn_affine_binary(CN_AFFINE_CEIL_DIVIDE, cn_affine_subtract(x.s1, x.s0), x.s2),
               (cn_mixed_index[]){lower, upper, step});
}

static cn_mixed_indices padded(cn_arena *arena, cn_mixed_indices given, size_t count) {
  cn_mixed_index *items = CN_NEW(arena, cn_mixed_index, count);
  for (size_t i = 0; i < given.count && i < count; i++)
    items[i] = given.items[i].value ? cn_mixed_of(given.items[i].value) : given.items[i];
  return (cn_mixed_indices){items, count};
}

cairn_status *cn_plan_tile_loops(cn_arena *arena, const cn_op *op, cn_tiling tiling,
                                 cn_tile_loops *out_loops) {
  size_t count = cn_structured_read(arena, op).extents.count;
  int64_t *order = CN_NEW(arena, int64_t, count);
  for (size_t i = 0; i < count; i++) order[i] = i < tiling.order.count ? tiling.order.items[i] : (int64_t)i;
  tiling.order = (cn_i64s){order, count};
  if (!cn_is_permutation(tiling.order))
    return cn_op_error(op, "cannot be tiled in an order that is no permutation of its loops");
  tiling.sizes = padded(arena, tiling.sizes, count);
  if (tiling.threads.count) tiling.threads = padded(arena, tiling.threads, count);
  *out_loops = (cn_tile_loops){.tiling = tiling};
  for (size_t i = 0; i < count; i++) {
    cn_mixed_index amount = (tiling.threads.count ? tiling.threads : tiling.sizes).items[i];
    if (!amount.value && amount.constant < 0)
      return cn_op_error(op, "expected sizes to be non-negative, but got %lld", (long long)amount.constant);
    if (!cn_mixed_is(amount, 0)) out_loops->tiled |= 1ULL << i;
  }
  return cn_check_tileable(arena, op, out_loops->tiled);
}

void cn_measure_tile_loops(cn_arena *arena, cn_op *op, cn_tile_loops *loops) {
  cn_builder builder = cn_builder_before(op);
  loops->domain = cn_build_domain(arena, &builder, op, op->operands);
  cn_mixed_indices threads = loops->tiling.threads;
  if (!threads.count) return;
  cn_mixed_index *sizes = CN_NEW(arena, cn_mixed_index, threads.count);
  for (size_t i = 0; i < threads.count; i++)
    if (loops->tiled >> i & 1)
      sizes[i] = build_quotient(&builder, cn_mixed_constant(0), loops->domain.items[i], threads.items[i]);
  loops->tiling.sizes = (cn_mixed_indices){sizes, threads.count};
}

static cn_mixed_index build_size_at(cn_builder *builder, cn_mixed_index offset, cn_mixed_index size,
                                    cn_mixed_index extent) {
  int64_t whole, part;
  if (cn_mixed_known(size, &part) && (part == 1 || (cn_mixed_known(extent, &whole) && whole % part == 0)))
    return size;
  leaves x = leaves_of(builder->context);
  return cn_build_affine_min(
      builder, cn_affine_map(builder->context, 1, 2, CN_ATTRS(cn_affine_subtract(x.s0, x.d0), x.s1)),
      (cn_mixed_index[]){offset, extent, size});
}

// The shares are rounded up, so the last threads may get less, or nothing.
static void build_share(cn_tile_loops *loops, size_t loop, cn_mixed_index *out_offset,
                        cn_mixed_index *out_size) {
  cn_builder *builder = &loops->body;
  leaves x = leaves_of(builder->context);
  cn_mixed_index zero = cn_mixed_constant(0), threads = loops->tiling.threads.items[loop];
  cn_mixed_index share = loops->tiling.sizes.items[loop], extent = loops->domain.items[loop];
  cn_attr start = cn_affine_add(x.d0, cn_affine_multiply(x.d1, x.s0)),
          pair = cn_identity_map(builder->context, 2);
  *out_offset = apply(builder, 2, 1, start, (cn_mixed_index[]){zero, loops->counters.items[loop], share});
  *out_size = share;
  if (!cn_mixed_is(apply(builder, 2, 2, cn_affine_subtract(x.s1, start),
                         (cn_mixed_index[]){zero, threads, share, extent}),
                   0)) {
    cn_mixed_index rest =
        apply(builder, 1, 1, cn_affine_subtract(x.s0, x.d0), (cn_mixed_index[]){*out_offset, extent});
    *out_size = cn_build_affine_min(builder, pair, (cn_mixed_index[]){rest, share});
  }
  bool is_known = !threads.value && !share.value && !extent.value;
  if (!is_known || share.constant * (threads.constant - 1) >= extent.constant)
    *out_size = cn_build_affine_max(builder, pair, (cn_mixed_index[]){zero, *out_size});
}

static void open_forall(cn_arena *arena, cn_tile_loops *loops, cn_i64s tiled, cn_mixed_index *counters) {
  const cn_tiling *tiling = &loops->tiling;
  cn_forall_bounds bounds = {
      cn_mixed_repeat(arena, 0, tiled.count),
      cn_mixed_gather(arena, tiling->threads.count ? tiling->threads : loops->domain, tiled),
      tiling->threads.count ? cn_mixed_repeat(arena, 1, tiled.count)
                            : cn_mixed_gather(arena, tiling->sizes, tiled)};
  cn_op *loop = cn_build_forall(&loops->body, bounds, loops->carried);
  cn_scf_forall_set_mapping(loop, tiling->mapping);
  for (size_t i = 0; i < tiled.count; i++) counters[tiled.items[i]].value = cn_forall_counters(loop).items[i];
  CN_PUSH(arena, &loops->loops, loop);
  loops->carried = cn_forall_shared(loop);
  loops->body = cn_builder_before(cn_op_body(loop, 0)->last);
}

static void open_fors(cn_arena *arena, cn_tile_loops *loops, cn_i64s tiled, cn_mixed_index *counters) {
  cn_builder outside = loops->body;
  cn_values uppers = cn_build_mixed_values(&outside, cn_mixed_gather(arena, loops->domain, tiled));
  cn_values steps = cn_build_mixed_values(&outside, cn_mixed_gather(arena, loops->tiling.sizes, tiled));
  cn_value *zero = cn_build_mixed(&outside, cn_mixed_constant(0));
  for (size_t i = 0; i < tiled.count; i++) {
    cn_for loop = cn_for_begin(&loops->body, zero, uppers.items[i], steps.items[i], loops->carried);
    if (i) cn_scf_yield_build(&loops->body, loop.op->results);
    counters[tiled.items[i]].value = loop.counter;
    CN_PUSH(arena, &loops->loops, loop.op);
    loops->carried = loop.carried;
    loops->body = loop.body;
  }
}

void cn_open_tile_loops(cn_arena *arena, cn_op *op, cn_values destinations, cn_tile_loops *loops) {
  size_t count = loops->domain.count;
  CN_LIST(int64_t) tiled = {0};
  for (size_t i = 0; i < count; i++)
    if (loops->tiled >> loops->tiling.order.items[i] & 1)
      CN_PUSH(arena, &tiled, loops->tiling.order.items[i]);
  cn_mixed_index *counters = CN_NEW(arena, cn_mixed_index, count),
                 *offsets = CN_NEW(arena, cn_mixed_index, count);
  cn_mixed_index *sizes = cn_arena_copy(arena, loops->domain.items, count, sizeof *sizes);
  loops->counters = (cn_mixed_indices){counters, count};
  loops->tile = (cn_tile){{offsets, count}, {sizes, count}};
  loops->carried = destinations;
  loops->body = cn_builder_before(op);
  (loops->tiling.uses_forall ? open_forall : open_fors)(arena, loops, CN_SPAN(cn_i64s, tiled), counters);
  for (size_t i = 0; i < tiled.count; i++) {
    size_t loop = (size_t)tiled.items[i];
    offsets[loop] = counters[loop];
    if (loops->tiling.threads.count)
      build_share(loops, loop, &offsets[loop], &sizes[loop]);
    else
      sizes[loop] = build_size_at(&loops->body, offsets[loop], loops->tiling.sizes.items[loop], sizes[loop]);
  }
}

cn_values cn_close_tile_loops(cn_arena *arena, cn_tile_loops *loops, cn_values parts,
                              const cn_slice *places) {
  cn_op *outermost = loops->loops.items[0];
  if (loops->tiling.uses_forall) {
    cn_builder builder = cn_builder_at_end(&loops->body, cn_forall_insertions(outermost));
    for (size_t i = 0; i < parts.count; i++)
      cn_build_parallel_insert_slice(&builder, parts.items[i], loops->carried.items[i], places[i]);
    return outermost->results;
  }
  cn_value **updated = CN_NEW(arena, cn_value *, parts.count);
  for (size_t i = 0; i < parts.count; i++)
    updated[i] = cn_build_insert_slice(&loops->body, parts.items[i], loops->carried.items[i], places[i]);
  cn_scf_yield_build(&loops->body, (cn_values){updated, parts.count});
  return outermost->results;
}

cairn_status *cn_tile_op(cn_arena *arena, cn_op *op, cn_tiling tiling, cn_tiled *out_tiled) {
  cn_tile_loops loops;
  CN_TRY(cn_plan_tile_loops(arena, op, tiling, &loops));
  cn_structured structured = cn_structured_read(arena, op);
  cn_measure_tile_loops(arena, op, &loops);
  *out_tiled = (cn_tiled){.op = op, .revisits_output = loops.tiled & structured.sequential};
  if (!loops.tiled) return NULL;
  cn_open_tile_loops(arena, op, cn_values_slice(structured.outputs, 0, op->results.count), &loops);
  cn_op *tile = cn_build_tile(arena, &loops.body, op, cn_with_outputs(arena, op, loops.carried), loops.tile);
  cn_slice *places = CN_NEW(arena, cn_slice, op->results.count);
  for (size_t i = 0; i < op->results.count; i++)
    places[i] = cn_build_result_slice(arena, &loops.body, op, i, loops.tile);
  cn_op_replace(op, cn_close_tile_loops(arena, &loops, tile->results, places));
  out_tiled->op = tile;
  out_tiled->loops = loops.loops;
  return NULL;
}

void cn_normalize_forall(cn_arena *arena, cn_op *loop) {
  cn_forall_bounds bounds = cn_forall_bounds_of(arena, loop);
  if (cn_forall_is_normal(bounds)) return;
  size_t rank = bounds.steps.count;
  cn_builder outside = cn_builder_before(loop), inside = cn_builder_before(cn_op_body(loop, 0)->first);
  leaves x = leaves_of(outside.context);
  cn_mixed_index *counts = CN_NEW(arena, cn_mixed_index, rank);
  for (size_t i = 0; i < rank; i++) {
    cn_mixed_index lower = bounds.lowers.items[i], step = bounds.steps.items[i];
    cn_value *counter = cn_forall_counters(loop).items[i];
    counts[i] = build_quotient(&outside, lower, bounds.uppers.items[i], step);
    cn_value *old =
        cn_build_mixed(&inside, apply(&inside, 1, 2, cn_affine_add(x.s0, cn_affine_multiply(x.d0, x.s1)),
                                      (cn_mixed_index[]){{counter}, lower, step}));
    CN_EACH_USE(use, counter)
      if (old != counter && use->user != old->op) cn_op_set_operand(use->user, cn_use_position(use), old);
  }
  cn_forall_set_bounds(
      arena, loop,
      (cn_forall_bounds){cn_mixed_repeat(arena, 0, rank), {counts, rank}, cn_mixed_repeat(arena, 1, rank)});
}
