// Loads and stores across the lanes: scalar, contiguous, transposed or gathered, as their indices allow.
#include "dialect/arith/ops.h"
#include "dialect/memref/build.h"
#include "dialect/memref/ops.h"
#include "dialect/vector/ops.h"
#include "transform/vectorize/vectorizer.h"

// Shuffles within 128 bits are the cheap ones on every target.
enum { SHUFFLE_BLOCK_BYTES = 16, MOST_LANES = 16 };

static cn_value *flat_buffer(cn_vectorizer *self, cn_value *base) {
  if (base->type->shape.count == 1) return base;
  cn_value *flat = cn_map_get(&self->flat_buffers, base);
  if (flat) return flat;
  cn_mixed_index size = {.constant = cn_element_count(base->type)};
  flat = cn_build_reinterpret_cast(&self->scopes.open.items[0].builder, base, (cn_mixed_index){0}, &size,
                                   CN_I64S(1));
  cn_map_put(self->arena, &self->flat_buffers, base, flat);
  return flat;
}

static cn_value *explicit_mask(cn_vectorizer *self) {
  return self->mask ? self->mask
                    : cn_to_lanes(self, cn_scoped_constant(&self->scopes, self->context->i1,
                                                           cn_bool_attr(self->context, true)));
}

typedef struct spread {
  cn_value *start, *offsets;
} spread;

// Narrow offsets may wrap on the way to their sum, so only a plain ramp is kept apart from its start.
static spread spread_index(cn_vectorizer *self, const cn_lane_index *index) {
  if (cn_index_has_vector_term(index))
    return (spread){cn_scoped_index(&self->scopes, 0), cn_index_value(self, index)};
  cn_lane_index ramp = {.lane_stride = index->lane_stride};
  int64_t reach = index->lane_stride < 0 ? -index->lane_stride : index->lane_stride;
  if (self->tile.has_narrow_indices && reach > INT32_MAX / MOST_LANES)
    return (spread){cn_scoped_index(&self->scopes, 0), cn_index_value(self, index)};
  return (spread){cn_index_scalar(self, index), cn_to_lanes(self, cn_index_value(self, &ramp))};
}

static cn_value *build_load(cn_vectorizer *self, const cn_op_def *def, cn_type type, cn_values operands,
                            bool is_stable) {
  if (is_stable) return cn_scoped(&self->scopes, def, type, operands, NULL);
  cn_op_state state = {.def = def, .operands = operands, .result_types = {&type, 1}};
  return cn_result(cn_build(cn_scope_here(&self->scopes), state), 0);
}

cn_value *cn_emit_load(cn_vectorizer *self, cn_value *base, const cn_lane_index *index, bool is_stable) {
  cn_value *flat = flat_buffer(self, base);
  cn_type element = base->type->element;
  bool is_irregular = cn_index_has_vector_term(index);
  if (!is_irregular && !index->lane_stride)
    return build_load(self, &cn_memref_load_op_def, element, CN_VALUES(flat, cn_index_scalar(self, index)),
                      is_stable);
  cn_type type = cn_lanes_type(self, element);
  bool is_contiguous = !is_irregular && index->lane_stride == 1;
  if (is_contiguous && !self->mask)
    return build_load(self, &cn_vector_load_op_def, type, CN_VALUES(flat, cn_index_scalar(self, index)),
                      is_stable);
  cn_value *idle = cn_scoped_constant(&self->scopes, type, cn_bits_attr(type->element, 0));
  if (is_contiguous)
    return build_load(self, &cn_vector_maskedload_op_def, type,
                      CN_VALUES(flat, cn_index_scalar(self, index), self->mask, idle), is_stable);
  spread place = spread_index(self, index);
  return build_load(self, &cn_vector_gather_op_def, type,
                    CN_VALUES(flat, place.start, place.offsets, explicit_mask(self), idle), is_stable);
}

void cn_emit_store(cn_vectorizer *self, cn_value *base, const cn_lane_index *index, cn_value *value) {
  cn_value *flat = flat_buffer(self, base);
  bool is_irregular = cn_index_has_vector_term(index);
  if (!is_irregular && !index->lane_stride && !cn_is_vector(value)) {
    cn_value *position = cn_index_scalar(self, index);
    cn_memref_store_build(cn_scope_here(&self->scopes), value, flat, CN_VALUES(position));
    return;
  }
  value = cn_to_lanes(self, value);
  if (is_irregular || index->lane_stride != 1) {
    spread place = spread_index(self, index);
    cn_value *mask = explicit_mask(self);
    cn_vector_scatter_build(cn_scope_here(&self->scopes), flat, CN_VALUES(place.start), place.offsets, mask,
                            value);
    return;
  }
  cn_value *position = cn_index_scalar(self, index);
  if (self->mask)
    cn_vector_maskedstore_build(cn_scope_here(&self->scopes), flat, CN_VALUES(position), self->mask, value);
  else
    cn_vector_store_build(cn_scope_here(&self->scopes), value, flat, CN_VALUES(position));
}

cn_lane_index cn_place_offset(const cn_nest_operand *place) {
  cn_lane_index index;
  index.constant = place->offset;
  index.lane_stride = 0;
  index.term_count = place->dynamic_offset != NULL;
  index.terms[0] = (cn_index_term){place->dynamic_offset, 1};
  return index;
}

static cn_lane_index operand_index(cn_vectorizer *self, const cn_nest_operand *operand) {
  cn_lane_index index = cn_place_offset(operand);
  for (size_t loop = 0; loop < self->nest->loop_count; loop++)
    cn_index_add_loop(self, &index, loop, operand->strides[loop]);
  return index;
}

static cn_value *shuffle(cn_vectorizer *self, cn_value *first, cn_value *second, const int64_t *lanes) {
  cn_attr mask = cn_i64_array_attr(self->context, (cn_i64s){lanes, (size_t)self->tile.lanes});
  return cn_scoped(&self->scopes, &cn_vector_shuffle_op_def, first->type, CN_VALUES(first, second), mask);
}

// Interleaves the rows of each group of `block` within blocks of as many lanes. Done log2(block) times, that
// transposes each block.
static void interleave_within_blocks(cn_vectorizer *self, cn_value **rows, int64_t block) {
  int64_t count = self->tile.lanes, lanes[2][MOST_LANES];
  cn_value *old[MOST_LANES];
  for (int64_t lane = 0; lane < count; lane++) {
    old[lane] = rows[lane];
    lanes[0][lane] = lane - lane % block + lane % block / 2 + lane % 2 * count;
    lanes[1][lane] = lanes[0][lane] + block / 2;
  }
  for (int64_t row = 0; row < count; row++) {
    int64_t source = row - row % block + row % block / 2;
    rows[row] = shuffle(self, old[source], old[source + block / 2], lanes[row % 2]);
  }
}

// Parts the even blocks of two rows from the odd. Done log2(blocks) times, that transposes the blocks.
static void part_blocks(cn_vectorizer *self, cn_value **rows, int64_t block) {
  int64_t count = self->tile.lanes, half = count / block / 2, lanes[2][MOST_LANES];
  cn_value *old[MOST_LANES];
  for (int64_t lane = 0; lane < count; lane++) {
    old[lane] = rows[lane];
    lanes[0][lane] = lane / block * 2 * block + lane % block;
    lanes[1][lane] = lanes[0][lane] + block;
  }
  for (int64_t row = 0; row < count / 2; row++) {
    int64_t source = row / block * 2 * block + row % block;
    rows[row] = shuffle(self, old[source], old[source + block], lanes[0]);
    rows[row + half * block] = shuffle(self, old[source], old[source + block], lanes[1]);
  }
}

// Loads one row for each lane along the transposed loop, and returns one vector for each step of that loop.
static cn_value **load_transposed(cn_vectorizer *self, const cn_nest_operand *operand) {
  const cn_loop_place *across = &self->places[self->tile.transposed_loop];
  cn_lane_index index = operand_index(self, operand);
  int64_t count = self->tile.lanes, row_stride = index.lane_stride;
  cn_value **rows = CN_NEW(self->arena, cn_value *, (size_t)count), *mask = self->mask;
  index.constant -= across->step;
  index.lane_stride = 1;
  self->mask = cn_first_lanes_mask(self, across->count);
  for (int64_t row = 0; row < count; row++, index.constant += row_stride)
    rows[row] = row < self->active_lanes ? cn_emit_load(self, operand->base, &index, true) : rows[0];
  self->mask = mask;
  int64_t block = cn_min(count, SHUFFLE_BLOCK_BYTES / cn_max(cn_element_bytes(rows[0]->type), 4));
  for (int64_t done = 1; done < block; done *= 2) interleave_within_blocks(self, rows, block);
  for (int64_t done = block; done < count; done *= 2) part_blocks(self, rows, block);
  return rows;
}

cn_value *cn_load_operand(cn_vectorizer *self, size_t operand) {
  const cn_nest_operand *place = &self->nest->operands[operand];
  int64_t across = self->tile.transposed_loop;
  bool is_input = operand < self->nest->input_count;
  if (is_input && across >= 0 && place->strides[across] == 1 &&
      (uint64_t)place->strides[self->tile.vector_loop] > 1 && place->argument->type->width > 1) {
    int64_t step = self->places[across].step;
    if (!step) self->transposed[operand] = load_transposed(self, place);
    return self->transposed[operand][step];
  }
  cn_lane_index index = operand_index(self, place);
  return cn_emit_load(self, place->base, &index, is_input);
}

void cn_store_operand(cn_vectorizer *self, size_t operand, cn_value *value) {
  cn_lane_index index = operand_index(self, &self->nest->operands[operand]);
  cn_emit_store(self, self->nest->operands[operand].base, &index, value);
}
