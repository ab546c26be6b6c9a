// Loads and stores across the lanes: scalar, contiguous, shuffled or gathered, as their indices allow.
#include "dialect/arith/ops.h"
#include "dialect/memref/build.h"
#include "dialect/memref/ops.h"
#include "dialect/vector/ops.h"
#include "transform/vectorize/vectorizer.h"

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
  if (self->tile.has_narrow_indices && reach > INT32_MAX / CN_MOST_LANES)
    return (spread){cn_scoped_index(&self->scopes, 0), cn_index_value(self, index)};
  return (spread){cn_index_scalar(self, index), cn_to_lanes(self, cn_index_value(self, &ramp))};
}

static cn_value *build_load(cn_vectorizer *self, const cn_op_def *def, cn_type type, cn_values operands,
                            bool is_stable) {
  cn_op_state state = {.def = def, .operands = operands, .result_types = {&type, 1}};
  cn_value *loaded = is_stable ? cn_scoped(&self->scopes, def, type, operands, NULL)
                               : cn_result(cn_build(cn_scope_here(&self->scopes), state), 0);
  return cn_is_vector(loaded) ? cn_cast_indices(self, loaded, cn_lanes_type(self, type->element)) : loaded;
}

cn_value *cn_emit_load(cn_vectorizer *self, cn_value *base, const cn_lane_index *index, bool is_stable) {
  cn_value *flat = flat_buffer(self, base);
  cn_type element = base->type->element;
  bool is_irregular = cn_index_has_vector_term(index);
  if (!is_irregular && !index->lane_stride)
    return build_load(self, &cn_memref_load_op_def, element, CN_VALUES(flat, cn_index_scalar(self, index)),
                      is_stable);
  cn_type type = cn_vector_type(self->tile.lanes, element);
  bool is_contiguous = !is_irregular && index->lane_stride == 1;
  if (is_contiguous && !self->mask)
    return build_load(self, &cn_vector_load_op_def, type, CN_VALUES(flat, cn_index_scalar(self, index)),
                      is_stable);
  if (!is_contiguous && cn_is_short_stride(self, base, index))
    return cn_load_strided(self, base, index, is_stable);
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
  if (index->lane_stride != 1 && cn_is_short_stride(self, base, index)) {
    cn_store_strided(self, base, index, value);
    return;
  }
  value = cn_cast_indices(self, value, cn_vector_type(self->tile.lanes, base->type->element));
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

// One is enough for all the steps of a register tile that fall in a cache line, or that do not move it by a
// fixed stride.
void cn_emit_prefetch(cn_vectorizer *self, const cn_op *op, cn_value *base, const cn_lane_index *index) {
  const cn_body_access *access = cn_map_get(&self->access_of, op);
  for (size_t loop = 0; loop < self->nest->loop_count; loop++) {
    int64_t step = self->places[loop].step,
            bytes = step * self->tile.lanes * access->index.strides[loop] * cn_element_bytes(base->type);
    if (step && (!bytes || ((int64_t)loop == self->tile.vector_loop && bytes % CN_CACHE_LINE))) return;
  }
  cn_op_state state = {.def = op->def,
                       .operands = CN_VALUES(flat_buffer(self, base), cn_index_scalar(self, index)),
                       .attrs = op->attrs};
  cn_build(cn_scope_here(&self->scopes), state);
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

cn_value *cn_load_operand(cn_vectorizer *self, size_t operand) {
  const cn_nest_operand *place = &self->nest->operands[operand];
  int64_t across = self->tile.transposed_loop;
  bool is_input = operand < self->nest->input_count;
  if (is_input && across >= 0 && cn_can_transpose(place->strides[across]) &&
      (uint64_t)place->strides[self->tile.vector_loop] > (uint64_t)place->strides[across] &&
      place->argument->type->width > 1) {
    int64_t step = self->places[across].step;
    if (!step)
      self->transposed[operand] =
          cn_load_transposed(self, place->base, operand_index(self, place), place->strides[across]);
    return self->transposed[operand][step];
  }
  cn_lane_index index = operand_index(self, place);
  return cn_emit_load(self, place->base, &index, is_input);
}

void cn_store_operand(cn_vectorizer *self, size_t operand, cn_value *value) {
  cn_lane_index index = operand_index(self, &self->nest->operands[operand]);
  cn_value *base = self->nest->operands[operand].base;
  if (self->tile.woven_loop < 0) {
    cn_emit_store(self, base, &index, value);
    return;
  }
  const cn_loop_place *place = &self->places[self->tile.woven_loop];
  cn_value **waiting = self->woven[operand - self->nest->input_count];
  waiting[place->step] = cn_to_lanes(self, value);
  index.constant -= place->step;
  if (place->step + 1 == place->count)
    cn_store_woven(self, base, index, (cn_values){waiting, (size_t)place->count});
}
