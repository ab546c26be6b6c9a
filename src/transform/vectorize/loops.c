// The loops of a register tile. Each runs in whole unrolled steps, then once more for what is left, with a
// mask if that is not a whole number of vectors. A reduction's partial results stay in registers throughout.
#include "analysis/body.h"
#include "dialect/arith/ops.h"
#include "dialect/scf/build.h"
#include "dialect/scf/ops.h"
#include "dialect/vector/ops.h"
#include "transform/vectorize/vectorizer.h"

typedef struct walker {
  cn_vectorizer code;
  size_t output_count;
  size_t tile_depth;                             // Where a reduction's loops start.
  size_t unrolled[CN_MAX_LOOPS], unrolled_count; // Outermost first.
  // For each combination of unrolled steps, each output's partial result. Empty outside a reduction's loops.
  cn_value **partials;
  size_t partial_count;
  int64_t partial_strides[CN_MAX_LOOPS];
  cn_borders borders;
} walker;

typedef void step_visitor(walker *self, cn_value **partials);

static step_visitor accumulate, compute_elements;

static bool reduces_lanes(const walker *self) {
  return self->code.tile.vector_loop >= 0 &&
         self->code.nest->loops[self->code.tile.vector_loop].is_sequential;
}

static void set_active_lanes(cn_vectorizer *code, int64_t lanes) {
  code->active_lanes = lanes;
  code->mask = cn_first_lanes_mask(code, lanes);
}

static void for_each_step(walker *self, size_t level, size_t slot, step_visitor *visit) {
  cn_vectorizer *code = &self->code;
  if (level == self->unrolled_count) {
    const cn_loop_place *lanes = code->tile.vector_loop < 0 ? NULL : &code->places[code->tile.vector_loop];
    set_active_lanes(code, lanes && lanes->step + 1 == lanes->count ? lanes->last_lanes : code->tile.lanes);
    if (lanes && lanes->mask) code->mask = lanes->mask;
    visit(self, self->partials + slot);
    return;
  }
  size_t loop = self->unrolled[level];
  cn_loop_place *place = &code->places[loop];
  bool interleaves = code->tile.is_interleaved && level + 1 == self->unrolled_count &&
                     (visit == accumulate || visit == compute_elements);
  cn_op *ends[2] = {0};
  for (place->step = 0; place->step < place->count; place->step++) {
    ends[place->step % 2] = cn_scope_last(&code->scopes);
    for_each_step(self, level + 1, slot + (size_t)(place->step * self->partial_strides[loop]), visit);
    if (interleaves && place->step % 2)
      cn_scope_interleave(&code->scopes, ends[0], ends[1], cn_scope_last(&code->scopes));
  }
  place->step = 0;
}

static cn_value *first_value(walker *self, size_t output) {
  size_t operand = self->code.nest->input_count + output;
  const cn_op *fill = self->code.nest->operands[operand].fill;
  return fill ? cn_operand(fill, 0) : cn_load_operand(&self->code, operand);
}

static void compute_elements(walker *self, cn_value **values) {
  const cn_nest *nest = self->code.nest;
  for (size_t i = 0; i < self->output_count; i++)
    values[i] = nest->operands[nest->input_count + i].argument->uses ? first_value(self, i) : NULL;
  cn_emit_body(&self->code, values);
  for (size_t i = 0; i < self->output_count; i++)
    cn_store_operand(&self->code, nest->input_count + i, values[i]);
}

static void start_partials(walker *self, cn_value **partials) {
  cn_vectorizer *code = &self->code;
  for (size_t output = 0; output < self->output_count; output++) {
    cn_combiner combiner;
    if (reduces_lanes(self) && cn_find_combiner(code->nest->body, output, &combiner))
      partials[output] =
          cn_scoped_constant(&code->scopes, cn_lanes_type(code, combiner.identity->type), combiner.identity);
    else
      partials[output] = cn_to_lanes(code, first_value(self, output));
  }
}

static void accumulate(walker *self, cn_value **partials) {
  cn_vectorizer *code = &self->code;
  bool keeps_idle_lanes = code->mask && reduces_lanes(self);
  cn_value **old =
      keeps_idle_lanes ? cn_arena_copy(code->arena, partials, self->output_count, sizeof(cn_value *)) : NULL;
  cn_emit_body(code, partials);
  for (size_t i = 0; old && i < self->output_count; i++)
    partials[i] = cn_scoped(&code->scopes, &cn_arith_select_op_def, old[i]->type,
                            CN_VALUES(code->mask, partials[i], old[i]), NULL);
}

static cn_value *combine_lanes(walker *self, cn_value **partials, size_t output) {
  cn_vectorizer *code = &self->code;
  cn_combiner combiner;
  cn_find_combiner(code->nest->body, output, &combiner);
  int64_t stride = self->partial_strides[code->tile.vector_loop];
  for (int64_t half = code->tile.unroll[code->tile.vector_loop] / 2; half; half /= 2)
    for (int64_t i = 0; i < half; i++)
      partials[i * stride] =
          cn_scoped_binary(&code->scopes, combiner.def, partials[i * stride], partials[(i + half) * stride]);
  cn_value *total = cn_scoped(&code->scopes, &cn_vector_reduction_op_def, partials[0]->type->element,
                              CN_VALUES(partials[0]),
                              cn_enum_attr(code->context, &cn_vector_kind_def, combiner.vector_kind));
  total = cn_cast_indices(code, total, combiner.identity->type);
  cn_value *first = first_value(self, output);
  return cn_constant_attr(first) == combiner.identity
             ? total
             : cn_scoped_binary(&code->scopes, combiner.def, first, total);
}

static void store_partials(walker *self, cn_value **partials) {
  for (size_t output = 0; output < self->output_count; output++) {
    cn_value *value = reduces_lanes(self) ? combine_lanes(self, partials + output, output) : partials[output];
    cn_store_operand(&self->code, self->code.nest->input_count + output, value);
  }
}

static void emit_loop(walker *self, size_t depth);

static void set_reduced_lanes(walker *self, int64_t count) {
  if (reduces_lanes(self))
    self->code.places[self->code.tile.vector_loop] =
        (cn_loop_place){.count = count, .last_lanes = self->code.tile.lanes};
}

static void emit_reduction(walker *self, size_t depth) {
  cn_vectorizer *code = &self->code;
  set_reduced_lanes(self, reduces_lanes(self) ? code->tile.unroll[code->tile.vector_loop] : 0);
  size_t count = self->output_count;
  for (size_t level = self->unrolled_count; level-- > 0;) {
    self->partial_strides[self->unrolled[level]] = (int64_t)count;
    count *= (size_t)code->places[self->unrolled[level]].count;
  }
  self->partials = CN_NEW(code->arena, cn_value *, count);
  self->partial_count = count;
  for_each_step(self, 0, 0, start_partials);
  emit_loop(self, depth);
  set_reduced_lanes(self, 1);
  for_each_step(self, 0, 0, store_partials);
  self->partial_count = 0;
}

// Goes on from `depth`, with all loops further out in their places.
static void emit_inside(walker *self, size_t depth) {
  if (depth == self->code.nest->loop_count)
    for_each_step(self, 0, 0, self->partial_count ? accumulate : compute_elements);
  else if (depth == self->tile_depth)
    emit_reduction(self, depth);
  else
    emit_loop(self, depth);
}

// Covers `length` points from counter + start in one unrolled step.
static void emit_points(walker *self, size_t depth, cn_value *counter, int64_t start, int64_t length) {
  size_t loop = self->code.tile.order[depth];
  int64_t width = (int64_t)loop == self->code.tile.vector_loop ? self->code.tile.lanes : 1;
  self->code.places[loop] = (cn_loop_place){.counter = counter,
                                            .start = start,
                                            .count = cn_divide_up(length, width),
                                            .last_lanes = (length - 1) % width + 1};
  emit_inside(self, depth + 1);
}

static cn_values carried_partials(const walker *self) {
  return (cn_values){self->partials, self->partial_count};
}

static void set_partials(walker *self, cn_values values) {
  for (size_t i = 0; i < self->partial_count; i++) self->partials[i] = values.items[i];
}

static void open_loop(walker *self, const cn_for *loop, bool may_be_empty, int64_t lowest, int64_t highest) {
  cn_scope *scope = cn_scope_open(&self->code.scopes, loop->body.block, may_be_empty);
  scope->counter = loop->counter;
  scope->lowest = lowest;
  scope->highest = highest;
  set_partials(self, loop->carried);
}

static cn_value *tile_bound(cn_scopes *scopes, cn_value *is_last, int64_t last, int64_t usual) {
  cn_value *bound = cn_scoped_index(scopes, usual);
  if (last == usual) return bound;
  return cn_scoped(scopes, &cn_arith_select_op_def, bound->type,
                   CN_VALUES(is_last, cn_scoped_index(scopes, last), bound), NULL);
}

static void close_scope(walker *self) {
  cn_scf_yield_build(cn_scope_here(&self->code.scopes), carried_partials(self));
  cn_scope_close(&self->code.scopes);
}

// A stretch of a loop. In the last tile it ends at `last_end`.
typedef struct stretch {
  int64_t start, end, last_end, step;
  cn_value *is_last;
} stretch;

static void emit_whole_steps(walker *self, size_t depth, stretch part) {
  cn_scopes *scopes = &self->code.scopes;
  if (part.end == part.start) return;
  if (part.end == part.start + part.step && part.last_end == part.end) {
    emit_points(self, depth, NULL, part.start, part.step);
    return;
  }
  cn_value *end = tile_bound(scopes, part.is_last, part.last_end, part.end);
  cn_value *start = cn_scoped_index(scopes, part.start), *step = cn_scoped_index(scopes, part.step);
  cn_for loop = cn_for_begin(cn_scope_here(scopes), start, end, step, carried_partials(self));
  // What is loaded for a step that the last tile lacks may lie outside the buffer.
  open_loop(self, &loop, part.last_end == part.start, part.start, part.end - part.step);
  emit_points(self, depth, loop.counter, 0, part.step);
  close_scope(self);
  set_partials(self, loop.op->results);
}

static void emit_two_remainders(walker *self, size_t depth, const stretch *whole, const stretch *part) {
  cn_vectorizer *code = &self->code;
  cn_values before = cn_values_join(code->arena, carried_partials(self), CN_NO_VALUES);
  cn_if branch = cn_if_begin(cn_scope_here(&code->scopes), cn_types_of(code->arena, before), part->is_last);
  for (size_t side = 0; side < 2; side++) {
    int64_t start = side ? whole->end : whole->last_end, end = side ? part->end : part->last_end;
    cn_scope_open(&code->scopes, cn_op_body(branch.op, side), true);
    set_partials(self, before);
    if (end > start) emit_points(self, depth, NULL, start, end - start);
    close_scope(self);
  }
  set_partials(self, branch.op->results);
}

static void emit_stretch(walker *self, size_t depth, stretch part) {
  stretch whole = part;
  whole.end = part.start + cn_round_down(part.end - part.start, part.step);
  whole.last_end = part.start + cn_round_down(part.last_end - part.start, part.step);
  emit_whole_steps(self, depth, whole);
  if (part.end == whole.end && part.last_end == whole.last_end) return;
  if (part.is_last)
    emit_two_remainders(self, depth, &whole, &part);
  else
    emit_points(self, depth, NULL, whole.end, part.end - whole.end);
}

// A loop of vectors from `start` to `end`, which lie within `part` and count from the borders' origin.
static void emit_vectors(walker *self, size_t depth, stretch part, cn_value *start, cn_value *end,
                         bool is_masked) {
  cn_vectorizer *code = &self->code;
  cn_scopes *scopes = &code->scopes;
  cn_value *step = cn_scoped_index(scopes, part.step);
  cn_for loop = cn_for_begin(cn_scope_here(scopes), start, end, step, carried_partials(self));
  cn_loop_place place = {.counter = loop.counter,
                         .origin = self->borders.origin,
                         .count = 1,
                         .last_lanes = cn_min(part.step, part.end - part.start)};
  // With a mask, these bounds hold for an index that moves with the lanes, which is all that the body sees.
  open_loop(self, &loop, true, part.start, part.end - place.last_lanes);
  if (is_masked)
    place.mask =
        cn_scoped(scopes, &cn_vector_create_mask_op_def, cn_lanes_type(code, code->context->i1),
                  CN_VALUES(cn_scoped_binary(scopes, &cn_arith_subi_op_def, end, loop.counter)), NULL);
  code->places[code->tile.vector_loop] = place;
  emit_inside(self, depth + 1);
  close_scope(self);
  set_partials(self, loop.op->results);
}

// The share of a stretch that falls in this tile.
static void emit_overlap(walker *self, size_t depth, stretch part) {
  cn_scopes *scopes = &self->code.scopes;
  const cn_nest_loop *loop = &self->code.nest->loops[self->code.tile.vector_loop];
  cn_value *origin = self->borders.origin ? self->borders.origin : cn_scoped_index(scopes, 0);
  cn_value *end = cn_scoped_binary(scopes, &cn_arith_addi_op_def, origin,
                                   tile_bound(scopes, loop->is_last, loop->last_extent, loop->extent));
  cn_value *start =
      cn_scoped_binary(scopes, &cn_arith_maxsi_op_def, origin, cn_scoped_index(scopes, part.start));
  end = cn_scoped_binary(scopes, &cn_arith_minsi_op_def, end, cn_scoped_index(scopes, part.end));
  end = cn_scoped_binary(scopes, &cn_arith_maxsi_op_def, end, start);
  if (part.end - part.start >= part.step) {
    cn_value *length = cn_scoped_binary(scopes, &cn_arith_subi_op_def, end, start);
    length = cn_scoped_binary(scopes, &cn_arith_andi_op_def, length, cn_scoped_index(scopes, -part.step));
    cn_value *whole_end = cn_scoped_binary(scopes, &cn_arith_addi_op_def, start, length);
    emit_vectors(self, depth, part, start, whole_end, false);
    start = whole_end;
  }
  emit_vectors(self, depth, part, start, end, true);
}

static void emit_between_borders(walker *self, size_t depth, int64_t step) {
  const int64_t *points = self->borders.points.items;
  bool is_static = !self->borders.origin && !self->code.nest->loops[self->code.tile.vector_loop].is_last;
  for (size_t i = 1; i < self->borders.points.count; i++) {
    stretch part = {.start = points[i - 1],
                    .end = points[i],
                    .last_end = points[i],
                    .step = is_static ? step : self->code.tile.lanes};
    (is_static ? emit_stretch : emit_overlap)(self, depth, part);
  }
}

static void emit_loop(walker *self, size_t depth) {
  const cn_register_tile *tile = &self->code.tile;
  size_t loop = tile->order[depth];
  const cn_nest_loop *bounds = &self->code.nest->loops[loop];
  bool is_lanes = (int64_t)loop == tile->vector_loop;
  int64_t step = tile->unroll[loop] * (is_lanes ? tile->lanes : 1);
  if (cn_loop_is_in(tile->expanded, loop)) {
    for (int64_t point = 0; point < bounds->extent; point++) emit_points(self, depth, NULL, point, 1);
  } else if (is_lanes && self->borders.points.count) {
    emit_between_borders(self, depth, step);
  } else {
    emit_stretch(self, depth, (stretch){0, bounds->extent, bounds->last_extent, step, bounds->is_last});
  }
}

// The loop with fewer steps goes inside, since the loads that vary with it are held while the other runs.
static void order_unrolled_loops(walker *self) {
  const int64_t *unroll = self->code.tile.unroll;
  for (size_t loop = 0; loop < self->code.nest->loop_count; loop++) {
    if (unroll[loop] == 1) continue;
    size_t place = self->unrolled_count++;
    for (; place > 0 && unroll[self->unrolled[place - 1]] < unroll[loop]; place--)
      self->unrolled[place] = self->unrolled[place - 1];
    self->unrolled[place] = loop;
  }
}

static cn_vectorizer make_vectorizer(const cn_variance *variance, const cn_register_tile *tile) {
  cn_arena *arena = variance->arena;
  const cn_nest *nest = variance->nest;
  cn_context *context = cn_op_context(nest->op);
  cn_vectorizer code = {.arena = arena,
                        .context = context,
                        .nest = nest,
                        .variance = variance,
                        .tile = *tile,
                        .scopes = cn_scopes_make(arena, nest->op),
                        .lane_index_type = tile->has_narrow_indices ? context->i32 : context->i64,
                        .transposed = CN_NEW(arena, cn_value **, nest->input_count)};
  code.woven = (void *)CN_NEW(arena, cn_value *, (nest->operand_count - nest->input_count) * CN_MOST_WOVEN);
  for (size_t i = 0; i < variance->accesses.count; i++)
    cn_map_put(arena, &code.access_of, variance->accesses.items[i].op, &variance->accesses.items[i]);
  return code;
}

void cn_vectorize_nest(const cn_variance *variance, const cn_register_tile *tile) {
  const cn_nest *nest = variance->nest;
  walker self = {.code = make_vectorizer(variance, tile),
                 .output_count = nest->operand_count - nest->input_count,
                 .tile_depth = SIZE_MAX};
  self.partials = CN_NEW(variance->arena, cn_value *, self.output_count);
  for (size_t depth = nest->loop_count; !nest->is_sweep && depth-- > 0;)
    if (nest->loops[tile->order[depth]].is_sequential) self.tile_depth = depth;
  order_unrolled_loops(&self);
  self.borders = cn_find_borders(variance, tile);
  emit_inside(&self, 0);
  for (size_t i = nest->input_count; i < nest->operand_count; i++)
    if (nest->operands[i].fill) cn_op_erase(nest->operands[i].fill);
  cn_op_erase(nest->op);
}
