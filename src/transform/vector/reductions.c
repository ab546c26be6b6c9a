// Reductions and products of vectors. The lanes run along the result's rows if the inputs lie that way, and
// otherwise along a reduced loop, which costs a reduction across lanes for each element of the result.
#include "dialect/arith/build.h"
#include "dialect/math/ops.h"
#include "support/limits.h"
#include "transform/vector/legalizer.h"

// The inputs, then the mask.
enum { MASK = 2, FETCHED };

typedef struct reducer {
  cn_legalizer *legalizer;
  cn_contraction nest;
  cn_type element;
  cn_value *operands[FETCHED];
  int64_t strides[FETCHED][CN_MAX_LOOPS];
  int64_t point[CN_MAX_LOOPS];
} reducer;

static void add_operand(reducer *self, size_t slot, cn_value *operand, cn_i64s loops) {
  self->operands[slot] = operand;
  if (!operand) return;
  cn_i64s strides = cn_row_major_strides(self->legalizer->arena, operand->type->shape);
  for (size_t i = 0; i < loops.count; i++) self->strides[slot][loops.items[i]] = strides.items[i];
}

// `count` points from the current one, along `loop`; or just that one if `loop` is negative.
static cn_value *fetch(reducer *self, size_t slot, int64_t loop, int64_t count) {
  int64_t first = 0;
  for (size_t i = 0; i < self->nest.extents.count; i++) first += self->point[i] * self->strides[slot][i];
  cn_lanes lanes = loop < 0 ? (cn_lanes){1, 1, {first}}
                            : cn_lanes_from(self->legalizer, first, self->strides[slot][loop], count,
                                            self->nest.extents.items[loop]);
  cn_value *value = cn_fetch_lanes(self->legalizer, self->operands[slot], lanes);
  if (slot == MASK || cn_element_type(value->type) == self->element) return value;
  return cn_build_cast(&self->legalizer->builder,
                       self->element->kind == CN_TYPE_FLOAT ? CN_ARITH_EXTF : CN_ARITH_EXTSI,
                       cn_piece_type(lanes, self->element), value);
}

// Combines `sum`, which may be null, with the terms from the current point on. `valid` may be null.
static cn_value *add_terms(reducer *self, cn_value *sum, int64_t loop, int64_t count, cn_value *valid) {
  cn_builder *builder = &self->legalizer->builder;
  int64_t kind = self->nest.kind;
  cn_value *term = fetch(self, 0, loop, count),
           *factor = self->nest.input_count == 2 ? fetch(self, 1, loop, count) : NULL;
  if (self->operands[MASK]) {
    cn_value *mask = fetch(self, MASK, loop, count);
    valid = valid ? cn_arith_andi_build(builder, valid, mask) : mask;
  }
  if (!sum && valid) sum = cn_build_splat(builder, term->type, cn_neutral_element(kind, self->element));
  cn_value *next = factor ? cn_build_multiply_add(builder, kind, term, factor, sum, CN_MATH_FMA)
                   : sum  ? cn_build_combination(builder, kind, sum, term)
                          : term;
  return valid ? cn_arith_select_build(builder, valid, next, sum) : next;
}

// Steps through the reduced loops, `wide_loop` by `width`. False once all are back at zero.
static bool advance(reducer *self, int64_t wide_loop, int width) {
  for (size_t i = self->nest.extents.count; i--;) {
    if (!(self->nest.reduced >> i & 1)) continue;
    self->point[i] += (int64_t)i == wide_loop ? width : 1;
    if (self->point[i] < self->nest.extents.items[i]) return true;
    self->point[i] = 0;
  }
  return false;
}

static void go_to_result(reducer *self, int64_t position) {
  cn_i64s loops = self->nest.result_loops;
  for (size_t i = loops.count; i--; position /= self->nest.extents.items[loops.items[i]])
    self->point[loops.items[i]] = position % self->nest.extents.items[loops.items[i]];
}

// Each reduced point updates all pieces, so that no chain of additions holds up the next.
static void reduce_along_rows(reducer *self, cn_value *result, int64_t loop) {
  cn_legalizer *legalizer = self->legalizer;
  size_t count = cn_piece_count(legalizer, result->type);
  cn_value **sums = cn_define_pieces(legalizer, result);
  do {
    for (size_t i = 0; i < count; i++) {
      cn_lanes lanes = cn_piece_lanes(legalizer, result->type, i);
      if (!sums[i] && self->nest.acc) sums[i] = cn_fetch_lanes(legalizer, self->nest.acc, lanes);
      go_to_result(self, lanes.at[0]);
      sums[i] = add_terms(self, sums[i], loop, lanes.count, NULL);
    }
  } while (advance(self, -1, 1));
}

static cn_value *reduce_across_lanes(reducer *self, int64_t position, int64_t loop) {
  cn_legalizer *legalizer = self->legalizer;
  int64_t extent = loop < 0 ? 1 : self->nest.extents.items[loop];
  cn_value *sum = NULL;
  cn_lanes lanes;
  go_to_result(self, position);
  do {
    lanes = cn_lanes_from(legalizer, 0, 1, loop < 0 ? 1 : extent - self->point[loop], extent);
    sum = add_terms(self, sum, loop, lanes.count, cn_build_valid_lanes(&legalizer->builder, NULL, lanes));
  } while (advance(self, loop, lanes.width));
  if (lanes.width > 1) sum = cn_vector_reduction_build(&legalizer->builder, sum, NULL, self->nest.kind);
  if (!self->nest.acc) return sum;
  return cn_build_combination(&legalizer->builder, self->nest.kind,
                              cn_fetch_element(legalizer, self->nest.acc, position), sum);
}

static bool suits_lanes(const reducer *self, int64_t loop) {
  if (loop < 0 || self->nest.extents.items[loop] == 1) return false;
  for (size_t i = 0; i < self->nest.input_count; i++)
    if (!cn_are_neighbours(self->legalizer, self->operands[i], 0, self->strides[i][loop])) return false;
  return true;
}

bool cn_is_absorbed_product(cn_arena *arena, const cn_op *op) {
  const cn_value *result = op->results.count ? cn_result(op, 0) : NULL;
  if (!result || !cn_has_one_use(result) || result->uses->user->id != CN_VECTOR_MULTI_REDUCTION ||
      cn_use_position(result->uses))
    return false;
  cn_contraction sum = cn_contraction_of(arena, result->uses->user);
  return cn_absorb_product(&sum);
}

cairn_status *cn_legalize_contraction(cn_legalizer *self, cn_op *op, cn_value *mask) {
  cn_value *result = cn_result(op, 0);
  reducer state = {self, cn_contraction_of(self->arena, op), cn_element_type(result->type)};
  cn_contraction *nest = &state.nest;
  if (cn_i64s_product(nest->extents) > CN_MAX_VECTOR_POINTS)
    return cn_op_unsupported(op, "has more than %d terms; tile it first", CN_MAX_VECTOR_POINTS);
  if (nest->inputs[0]->op && !cn_map_get(&self->pieces, nest->inputs[0])) cn_absorb_product(nest);
  for (size_t i = 0; i < nest->input_count; i++)
    add_operand(&state, i, nest->inputs[i], nest->input_loops[i]);
  add_operand(&state, MASK, mask, cn_i64s_sequence(self->arena, nest->extents.count));

  int64_t along = nest->result_loops.count ? nest->result_loops.items[nest->result_loops.count - 1] : -1,
          across = -1;
  for (size_t i = 0; i < nest->extents.count; i++)
    if (nest->reduced >> i & 1 && suits_lanes(&state, (int64_t)i)) across = (int64_t)i;
  if (along >= 0 && (across < 0 || suits_lanes(&state, along))) {
    reduce_along_rows(&state, result, along);
    return NULL;
  }
  size_t count = (size_t)cn_element_count(result->type);
  cn_value **elements = CN_NEW(self->arena, cn_value *, count);
  for (size_t i = 0; i < count; i++) elements[i] = reduce_across_lanes(&state, (int64_t)i, across);
  cn_replace_uses(
      result, result->type->kind == CN_TYPE_VECTOR
                  ? cn_vector_from_elements_build(&self->builder, result->type, (cn_values){elements, count})
                  : elements[0]);
  return NULL;
}
