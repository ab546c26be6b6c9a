// Tiling the reductions of a structured op, through partial results.
#include "analysis/body.h"
#include "dialect/affine/build.h"
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/tensor/build.h"
#include "transform/structured/tile.h"

typedef struct reducer {
  cn_arena *arena;
  cn_op *op;
  cn_structured structured;
  cn_tile_loops loops;
  cn_i64s *partial_loops; // For each output, the loop behind each dimension of its partial result.
  cn_combiner *combiners;
} reducer;

static cairn_status *read_output(reducer *self, size_t output) {
  const cn_op *op = self->op;
  if (!op->region_count || !cn_find_combiner(cn_op_body(op, 0), output, &self->combiners[output]) ||
      cn_operand(cn_op_body(op, 0)->last, output)->op->def != self->combiners[output].def)
    return cn_op_error(op, "does not update output #%zu with one operation that has a neutral element",
                       output);
  cn_attrs subscripts = self->structured.maps[self->structured.inputs.count + output]->children;
  CN_LIST(int64_t) loops = {0};
  for (size_t i = 0; i < subscripts.count; i++) {
    if (subscripts.items[i]->kind != CN_AFFINE_DIMENSION)
      return cn_op_unsupported(op, "needs one loop for each dimension of an output");
    CN_PUSH(self->arena, &loops, subscripts.items[i]->integer);
  }
  for (size_t loop = 0; loop < self->structured.extents.count; loop++)
    if (self->loops.tiled >> loop & 1) CN_PUSH(self->arena, &loops, (int64_t)loop);
  self->partial_loops[output] = CN_SPAN(cn_i64s, loops);
  return NULL;
}

static cn_mixed_index build_division(cn_builder *builder, cn_attr_kind kind, cn_mixed_index a,
                                     cn_mixed_index b) {
  cn_context *context = builder->context;
  cn_attr quotient = cn_affine_binary(kind, cn_affine_symbol(context, 0), cn_affine_symbol(context, 1));
  return cn_build_affine_apply(builder, cn_affine_map(context, 0, 2, CN_ATTRS(quotient)),
                               (cn_mixed_index[]){a, b});
}

// For each loop, the size that partial results have along it.
static cn_mixed_indices build_partial_sizes(reducer *self, cn_builder *builder) {
  const cn_tiling *tiling = &self->loops.tiling;
  cn_mixed_indices domain = self->loops.domain;
  cn_mixed_index *sizes = cn_arena_copy(self->arena, domain.items, domain.count, sizeof *sizes);
  for (size_t i = 0; i < domain.count; i++) {
    if (!(self->loops.tiled >> i & 1)) continue;
    if (!tiling->uses_forall)
      sizes[i] = tiling->sizes.items[i];
    else if (tiling->threads.count)
      sizes[i] = tiling->threads.items[i];
    else
      sizes[i] = build_division(builder, CN_AFFINE_CEIL_DIVIDE, sizes[i], tiling->sizes.items[i]);
  }
  return (cn_mixed_indices){sizes, domain.count};
}

static cn_value *build_neutral(reducer *self, cn_builder *builder, size_t output, cn_mixed_indices sizes) {
  cn_type element = self->structured.outputs.items[output]->type->element;
  cn_value *empty = cn_build_empty_of_sizes(
      builder, cn_mixed_gather(self->arena, sizes, self->partial_loops[output]), element);
  // MLIR starts sums from +0.
  bool is_sum = self->combiners[output].def->id == CN_ARITH_ADDF;
  return cn_build_fill(builder,
                       is_sum ? cn_build_zero(builder, element)
                              : cn_build_splat(builder, element, self->combiners[output].identity),
                       empty);
}

// The box of partial results that the current tile updates.
static cn_tile build_partial_box(reducer *self) {
  const cn_tiling *tiling = &self->loops.tiling;
  cn_tile tile = self->loops.tile;
  size_t count = tile.sizes.count;
  cn_mixed_index *offsets = CN_NEW(self->arena, cn_mixed_index, count);
  cn_mixed_index *sizes = cn_arena_copy(self->arena, tile.sizes.items, count, sizeof *sizes);
  for (size_t i = 0; i < count && tiling->uses_forall; i++) {
    if (!(self->loops.tiled >> i & 1)) continue;
    sizes[i] = cn_mixed_constant(1);
    offsets[i] = self->loops.counters.items[i];
    if (!tiling->threads.count)
      offsets[i] =
          build_division(&self->loops.body, CN_AFFINE_FLOOR_DIVIDE, offsets[i], tiling->sizes.items[i]);
  }
  return (cn_tile){{offsets, count}, {sizes, count}};
}

static cn_slice partial_slice(const reducer *self, size_t output, cn_tile box) {
  cn_i64s loops = self->partial_loops[output];
  return (cn_slice){cn_mixed_gather(self->arena, box.offsets, loops),
                    cn_mixed_gather(self->arena, box.sizes, loops),
                    cn_mixed_repeat(self->arena, 1, loops.count)};
}

// Each place in the tile has a partial result of its own, so the tiled loops become parallel.
static cn_op *build_elementwise_update(reducer *self, cn_values inputs, cn_values outputs) {
  cn_builder *builder = &self->loops.body;
  cn_structured update = self->structured;
  size_t count = update.extents.count;
  cn_attr *maps = CN_NEW(self->arena, cn_attr, inputs.count + outputs.count);
  for (size_t i = 0; i < inputs.count + outputs.count; i++)
    maps[i] = i < inputs.count
                  ? update.maps[i]
                  : cn_projection_map(builder->context, count, self->partial_loops[i - inputs.count]);
  update = (cn_structured){.extents = cn_i64s_repeat(self->arena, CN_DYNAMIC, count),
                           .sequential = update.sequential & ~self->loops.tiled,
                           .inputs = inputs,
                           .outputs = outputs,
                           .maps = maps};
  cn_structured_body generic = cn_structured_build(builder, &update);
  cn_linalg_yield_build(&generic.builder,
                        cn_clone_body(&generic.builder, cn_op_body(self->op, 0),
                                      generic.builder.block->arguments, &(cn_mapping){.arena = self->arena}));
  cn_offset_indices(cn_op_body(generic.op, 0), self->loops.tile.offsets);
  return generic.op;
}

static cn_op *build_update(reducer *self) {
  cn_builder *builder = &self->loops.body;
  bool drops_dimensions = self->loops.tiling.uses_forall;
  cn_tile box = build_partial_box(self);
  cn_values inputs =
      cn_build_tile_operands(self->arena, builder, self->op, self->structured.inputs, self->loops.tile);
  cn_value_list outputs = {0};
  for (size_t i = 0; i < self->op->results.count; i++) {
    size_t rank = drops_dimensions ? cn_result(self->op, i)->type->shape.count : self->partial_loops[i].count;
    CN_PUSH(self->arena, &outputs,
            cn_build_reduced_extract_slice(builder, self->loops.carried.items[i], partial_slice(self, i, box),
                                           cn_i64s_sequence(self->arena, rank)));
  }
  if (!drops_dimensions) return build_elementwise_update(self, inputs, CN_SPAN(cn_values, outputs));
  return cn_build_on_operands(self->arena, builder, self->op,
                              cn_values_join(self->arena, inputs, CN_SPAN(cn_values, outputs)),
                              self->loops.tile.offsets);
}

static cn_op *build_merge(reducer *self, size_t output, cn_value *partial) {
  cn_builder builder = cn_builder_before(self->op);
  cn_value *destination = self->structured.outputs.items[output];
  size_t kept = destination->type->shape.count, rank = partial->type->shape.count;
  cn_i64s added = {cn_i64s_sequence(self->arena, rank).items + kept, rank - kept};
  cn_op *merge = cn_build_named(
      &builder, CN_LINALG_REDUCE, CN_VALUES(partial), CN_VALUES(destination),
      cn_dictionary_with(builder.context, NULL, "dimensions", cn_i64_array_attr(builder.context, added)));
  cn_builder body = cn_builder_at_end(&builder, cn_op_body(merge, 0));
  cn_op_state combiner = cn_op_state_of(self->arena, cn_operand(cn_op_body(self->op, 0)->last, output)->op);
  combiner.operands = body.block->arguments;
  cn_linalg_yield_build(&body, cn_build(&body, combiner)->results);
  return merge;
}

static cairn_status *read_reduction(reducer *self, cn_tiling tiling) {
  const cn_op *op = self->op;
  CN_TRY(cn_plan_tile_loops(self->arena, op, tiling, &self->loops));
  if (self->loops.tiled & ~self->structured.sequential)
    return cn_op_error(
        op, "tiling parallel dimensions is not supported with partial reduction tiling strategies");
  if (!self->loops.tiled) return cn_op_error(op, "has no reduction among the loops to be tiled");
  if (!op->results.count) return cn_op_error(op, "expected operation to have tensor semantics");
  for (size_t i = 0; i < op->results.count; i++) CN_TRY(read_output(self, i));
  return NULL;
}

cairn_status *cn_tile_reduction(cn_arena *arena, cn_op *op, cn_tiling tiling, cn_tiled_reduction *out_tiled) {
  size_t count = op->results.count;
  reducer self = {.arena = arena,
                  .op = op,
                  .structured = cn_structured_read(arena, op),
                  .partial_loops = CN_NEW(arena, cn_i64s, count),
                  .combiners = CN_NEW(arena, cn_combiner, count)};
  CN_TRY(read_reduction(&self, tiling));
  *out_tiled = (cn_tiled_reduction){0};
  cn_measure_tile_loops(arena, op, &self.loops);
  cn_builder builder = cn_builder_before(op);
  cn_mixed_indices sizes = build_partial_sizes(&self, &builder);
  cn_value **values = CN_NEW(arena, cn_value *, count);
  for (size_t i = 0; i < count; i++) {
    values[i] = build_neutral(&self, &builder, i, sizes);
    CN_PUSH(arena, &out_tiled->fills, values[i]->op);
  }
  cn_open_tile_loops(arena, op, (cn_values){values, count}, &self.loops);
  out_tiled->partial = (cn_tiled){build_update(&self), self.loops.loops};
  cn_tile box = build_partial_box(&self);
  cn_slice *places = CN_NEW(arena, cn_slice, count);
  for (size_t i = 0; i < count; i++) places[i] = partial_slice(&self, i, box);
  cn_values partials = cn_close_tile_loops(arena, &self.loops, out_tiled->partial.op->results, places);
  for (size_t i = 0; i < count; i++) {
    CN_PUSH(arena, &out_tiled->merges, build_merge(&self, i, partials.items[i]));
    values[i] = cn_result(out_tiled->merges.items[i], 0);
  }
  cn_op_replace(op, (cn_values){values, count});
  return NULL;
}
