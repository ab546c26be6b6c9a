// Indices as linear forms, and their values.
#include "dialect/arith/ops.h"
#include "transform/vectorize/vectorizer.h"

cn_lane_index cn_index_from_value(cn_value *value) {
  cn_lane_index index;
  index.constant = index.lane_stride = 0;
  index.term_count = !cn_constant_integer(value, &index.constant);
  index.terms[0] = (cn_index_term){value, 1};
  return index;
}

static void add_term(cn_vectorizer *self, cn_lane_index *sum, cn_value *value, int64_t scale) {
  for (size_t i = 0; i < sum->term_count; i++) {
    if (sum->terms[i].value != value) continue;
    sum->terms[i].scale = cn_wrapping_multiply_add(1, scale, sum->terms[i].scale);
    if (!sum->terms[i].scale) sum->terms[i] = sum->terms[--sum->term_count];
    return;
  }
  if (sum->term_count == CN_MOST_TERMS) {
    cn_lane_index terms = *sum;
    terms.constant = terms.lane_stride = 0;
    sum->terms[0] = (cn_index_term){cn_index_value(self, &terms), 1};
    sum->term_count = 1;
  }
  sum->terms[sum->term_count++] = (cn_index_term){value, scale};
}

void cn_index_add(cn_vectorizer *self, cn_lane_index *sum, const cn_lane_index *addend, int64_t scale) {
  sum->constant = cn_wrapping_multiply_add(addend->constant, scale, sum->constant);
  sum->lane_stride = cn_wrapping_multiply_add(addend->lane_stride, scale, sum->lane_stride);
  for (size_t i = 0; scale && i < addend->term_count; i++)
    add_term(self, sum, addend->terms[i].value, cn_wrapping_multiply_add(addend->terms[i].scale, scale, 0));
}

void cn_index_add_loop(cn_vectorizer *self, cn_lane_index *sum, size_t loop, int64_t scale) {
  if (!scale) return;
  const cn_loop_place *place = &self->places[loop];
  bool is_lanes = (int64_t)loop == self->tile.vector_loop;
  sum->constant += scale * (place->start + place->step * (is_lanes ? self->tile.lanes : 1));
  if (is_lanes) sum->lane_stride += scale;
  if (place->counter) add_term(self, sum, place->counter, scale);
  if (place->origin) add_term(self, sum, place->origin, -scale);
}

bool cn_index_has_vector_term(const cn_lane_index *index) {
  for (size_t i = 0; i < index->term_count; i++)
    if (cn_is_vector(index->terms[i].value)) return true;
  return false;
}

static cn_value *add_scaled(cn_scopes *scopes, cn_value *sum, cn_index_term term) {
  cn_value *value = term.value;
  if (sum && term.scale == -1) return cn_scoped_binary(scopes, &cn_arith_subi_op_def, sum, value);
  if (term.scale != 1) {
    cn_value *scale =
        cn_scoped_constant(scopes, value->type, cn_integer_attr(cn_element_type(value->type), term.scale));
    value = cn_scoped_binary(scopes, &cn_arith_muli_op_def, value, scale);
  }
  return sum ? cn_scoped_binary(scopes, &cn_arith_addi_op_def, sum, value) : value;
}

// Outer terms are added first, so that their sum leaves the inner loops. Null if there is no scalar term.
static cn_value *sum_scalar_terms(cn_scopes *scopes, const cn_lane_index *index) {
  cn_index_term sorted[CN_MOST_TERMS];
  size_t depths[CN_MOST_TERMS], count = 0;
  for (size_t i = 0; i < index->term_count; i++) {
    if (cn_is_vector(index->terms[i].value)) continue;
    size_t depth = cn_scope_depth(scopes, index->terms[i].value), place = count++;
    for (; place > 0 && depths[place - 1] > depth; place--) {
      sorted[place] = sorted[place - 1];
      depths[place] = depths[place - 1];
    }
    sorted[place] = index->terms[i];
    depths[place] = depth;
  }
  cn_value *sum = NULL;
  for (size_t i = 0; i < count; i++) sum = add_scaled(scopes, sum, sorted[i]);
  return sum;
}

// The constant comes last, where the back end makes it the displacement of an address.
cn_value *cn_index_scalar(cn_vectorizer *self, const cn_lane_index *index) {
  cn_value *sum = sum_scalar_terms(&self->scopes, index);
  if (sum && !index->constant) return sum;
  return add_scaled(&self->scopes, sum, (cn_index_term){cn_scoped_index(&self->scopes, index->constant), 1});
}

static cn_value *lane_ramp(cn_vectorizer *self, int64_t start, int64_t stride) {
  size_t bytes = (size_t)cn_element_bytes(self->lane_index_type);
  char data[CN_MOST_LANES * sizeof(int64_t)];
  for (int64_t lane = 0; lane < self->tile.lanes; lane++) {
    int64_t value = cn_wrapping_multiply_add(lane, stride, start);
    memcpy(data + (size_t)lane * bytes, &value, bytes);
  }
  cn_type type = cn_vector_type(self->tile.lanes, self->lane_index_type);
  cn_attr ramp = cn_dense_attr(type, (cairn_text){data, (size_t)self->tile.lanes * bytes});
  return cn_scoped(&self->scopes, &cn_arith_constant_op_def, type, CN_NO_VALUES, ramp);
}

cn_value *cn_index_value(cn_vectorizer *self, const cn_lane_index *index) {
  if (!index->lane_stride && !cn_index_has_vector_term(index)) return cn_index_scalar(self, index);
  cn_value *sum =
      index->lane_stride || index->constant ? lane_ramp(self, index->constant, index->lane_stride) : NULL;
  cn_value *scalar = sum_scalar_terms(&self->scopes, index);
  if (scalar) sum = add_scaled(&self->scopes, sum, (cn_index_term){cn_to_lanes(self, scalar), 1});
  for (size_t i = 0; i < index->term_count; i++)
    if (cn_is_vector(index->terms[i].value)) sum = add_scaled(&self->scopes, sum, index->terms[i]);
  return sum;
}

static bool add_bounds(int64_t scale, int64_t lowest, int64_t highest, int64_t *low, int64_t *high) {
  return !__builtin_mul_overflow(scale, lowest, &lowest) &&
         !__builtin_mul_overflow(scale, highest, &highest) &&
         !__builtin_add_overflow(*low, cn_min(lowest, highest), low) &&
         !__builtin_add_overflow(*high, cn_max(lowest, highest), high);
}

bool cn_index_bounds(const cn_vectorizer *self, const cn_lane_index *index, int64_t *out_low,
                     int64_t *out_high) {
  *out_low = *out_high = index->constant;
  for (size_t i = 0; i < index->term_count; i++) {
    const cn_index_term *term = &index->terms[i];
    const cn_scope *scope = &self->scopes.open.items[cn_scope_depth(&self->scopes, term->value)];
    if (scope->counter != term->value ||
        !add_bounds(term->scale, scope->lowest, scope->highest, out_low, out_high))
      return false;
  }
  return add_bounds(index->lane_stride, 0, self->active_lanes - 1, out_low, out_high);
}
