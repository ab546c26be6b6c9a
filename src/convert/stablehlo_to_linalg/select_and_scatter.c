// select_and_scatter, the gradient of pooling: each element of the source goes to the place that the selector
// picks in its window of the operand.
//
// The body writes every place of the window, all but one with its old value. Its addresses then do not depend
// on the data, so neighbouring windows or channels share vector loads and stores.
#include "convert/stablehlo_to_linalg/scalar.h"

typedef struct pooling {
  cn_lowering *lowering;
  const cn_op *op;
  cn_i64s window;
  cn_value **corner; // The window's first place in the operand, which may lie in the padding.
  cn_range *reach;   // For each dimension, the places that some window covers.
  bool is_padded;
  cn_value *source;  // The element to scatter.
  cn_value *chosen;  // The number of the place that it goes to.
  cn_value *initial; // What every place holds beforehand, or null if windows overlap.
} pooling;

// Writes the indices of the window's place number `place`, and branches on whether that lies in the operand.
static cn_if enter_place(const pooling *pool, cn_builder *builder, cn_value *place, cn_values state,
                         cn_value **out_indices) {
  cn_i64s shape = cn_shape(cn_operand(pool->op, 0));
  cn_value *inside = NULL;
  for (size_t i = shape.count; i-- > 0;) {
    out_indices[i] =
        cn_index_sum(builder, pool->corner[i], cn_index_remainder(builder, place, pool->window.items[i]));
    place = cn_index_divide(builder, place, pool->window.items[i]);
    inside =
        cn_emit_both(builder, inside,
                     cn_emit_within(builder, out_indices[i], pool->reach[i], (cn_range){0, shape.items[i]}));
  }
  return cn_branch_begin(builder, inside, cn_types_of(pool->lowering->arena, state));
}

static cn_type number_type(const pooling *pool) {
  return cn_i64s_product(pool->window) > INT32_MAX ? pool->lowering->context->i64
                                                   : pool->lowering->context->i32;
}

static cn_value *place_number(cn_builder *builder, const pooling *pool, cn_value *place) {
  return cn_folded(builder, cn_arith_index_cast_build(builder, number_type(pool), place));
}

// The state is the best element so far and its place's number, which is negative while there is none.
static cn_values select_step(cn_builder *builder, cn_value *place, cn_values state, const void *data) {
  const pooling *pool = data;
  cn_lowering *lowering = pool->lowering;
  cn_value *indices[CN_MAX_RANK];
  cn_if branch = enter_place(pool, builder, place, state, indices);
  cn_builder *then = &branch.then_body;
  cn_value *element = cn_read(then, cn_operand(pool->op, 0), indices);
  cn_value *keep =
      cn_inline_scalar_region(lowering, then, cn_op_body(pool->op, 0), CN_VALUES(state.items[0], element))
          .items[0];
  if (pool->is_padded)
    keep = cn_emit_both(then, keep, cn_emit_test(then, state.items[1], CN_ARITH_CMPI_PREDICATE_SGE, 0));
  cn_value *best = cn_emit_choice(then, keep, state.items[0], element);
  cn_value *number = cn_emit_choice(then, keep, state.items[1], place_number(then, pool, place));
  return cn_branch_end(&branch, cn_keep(lowering, CN_VALUES(best, number)), state);
}

static cn_value *select_place(const pooling *pool, cn_builder *builder) {
  cn_value *operand = cn_operand(pool->op, 0);
  cn_value *best = pool->is_padded ? cn_emit_number(builder, operand->type->element, 0)
                                   : cn_read(builder, operand, pool->corner);
  cn_value *number = place_number(builder, pool, cn_build_index(builder, pool->is_padded ? -1 : 0));
  return cn_emit_steps(builder, cn_build_index(builder, pool->is_padded ? 0 : 1),
                       cn_build_index(builder, cn_i64s_product(pool->window)), CN_VALUES(best, number),
                       select_step, pool)
      .items[1];
}

static cn_values scatter_step(cn_builder *builder, cn_value *place, cn_values state, const void *data) {
  const pooling *pool = data;
  cn_lowering *lowering = pool->lowering;
  cn_value *indices[CN_MAX_RANK];
  cn_if branch = enter_place(pool, builder, place, state, indices);
  cn_builder *then = &branch.then_body;
  cn_value *old = pool->initial ? pool->initial : cn_read(then, state.items[0], indices);
  cn_value *combined =
      cn_inline_scalar_region(lowering, then, cn_op_body(pool->op, 1), CN_VALUES(old, pool->source)).items[0];
  cn_value *is_chosen =
      cn_arith_cmpi_build(then, pool->chosen, place_number(then, pool, place), CN_ARITH_CMPI_PREDICATE_EQ);
  cn_value *written = cn_write(then, cn_emit_choice(then, is_chosen, combined, old), state.items[0], indices);
  return cn_branch_end(&branch, cn_keep(lowering, CN_VALUES(written)), state);
}

static void place_corner(pooling *pool, cn_structured_body *body, cn_i64s strides) {
  pool->corner = cn_loop_indices(pool->lowering, body, cn_shape(cn_operand(pool->op, 1)));
  for (size_t i = 0; i < strides.count; i++)
    pool->corner[i] =
        cn_index_offset(&body->builder, cn_index_scale(&body->builder, pool->corner[i], strides.items[i]),
                        pool->reach[i].first);
}

// Windows that overlap cannot write side by side, as a GPU's threads must. There each element of the result
// visits the windows that cover it instead, and asks whether it was chosen.
typedef struct visit {
  const pooling *pool;
  cn_i64s strides;
  cn_value *choices;  // For each window, the number of its chosen place.
  cn_value **indices; // The element's.
} visit;

static int64_t covering_count(const visit *self, size_t dimension) {
  return cn_divide_up(self->pool->window.items[dimension], self->strides.items[dimension]);
}

static cn_values visit_window(cn_builder *builder, cn_value *number, cn_values state, const void *data) {
  const visit *self = data;
  const pooling *pool = self->pool;
  cn_value *source = cn_operand(pool->op, 1), *inside = NULL, *windows[CN_MAX_RANK], *places[CN_MAX_RANK];
  cn_range unknown = {INT64_MIN, INT64_MAX};
  for (size_t i = pool->window.count; i-- > 0;) {
    int64_t count = covering_count(self, i), stride = self->strides.items[i];
    int64_t skipped =
        cn_divide_up(cn_max(pool->reach[i].first, 0), stride); // Keeps the dividend from being negative.
    cn_value *back = cn_index_mirror(builder, cn_index_remainder(builder, number, count), count - 1);
    cn_value *distance = cn_index_offset(builder, self->indices[i], skipped * stride - pool->reach[i].first);
    number = cn_index_divide(builder, number, count);
    windows[i] = cn_arith_subi_build(builder, cn_index_divide(builder, distance, stride),
                                     cn_index_offset(builder, back, skipped));
    places[i] = cn_index_sum(builder, cn_index_remainder(builder, distance, stride),
                             cn_index_scale(builder, back, stride));
    inside =
        cn_emit_both(builder, inside,
                     cn_emit_within(builder, windows[i], unknown, (cn_range){0, cn_shape(source).items[i]}));
    inside = cn_emit_both(builder, inside,
                          cn_emit_within(builder, places[i], (cn_range){0, count * stride},
                                         (cn_range){0, pool->window.items[i]}));
  }
  cn_lowering *lowering = pool->lowering;
  cn_if branch = cn_branch_begin(builder, inside, cn_types_of(lowering->arena, state));
  cn_builder *then = &branch.then_body;
  cn_value *own = place_number(then, pool, cn_index_linearize(then, places, pool->window)),
           *old = state.items[0];
  cn_value *is_chosen =
      cn_arith_cmpi_build(then, cn_read(then, self->choices, windows), own, CN_ARITH_CMPI_PREDICATE_EQ);
  cn_value *element = cn_scalar_convert(then, cn_read(then, source, windows),
                                        cn_operand_is_unsigned(lowering, pool->op, 1), old->type, false);
  element =
      cn_inline_scalar_region(lowering, then, cn_op_body(pool->op, 1), CN_VALUES(old, element)).items[0];
  return cn_branch_end(&branch, cn_keep(lowering, CN_VALUES(cn_emit_choice(then, is_chosen, element, old))),
                       state);
}

static cn_value *visit_windows(pooling *pool, cn_i64s strides, cn_value *initial) {
  cn_lowering *lowering = pool->lowering;
  cn_type type = cn_tensor_type(cn_shape(cn_operand(pool->op, 1)), number_type(pool));
  cn_structured_body body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  place_corner(pool, &body, strides);
  visit self = {pool, strides, cn_generic_end(&body, select_place(pool, &body.builder))};
  type = cn_result(pool->op, 0)->type;
  body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  self.indices = cn_loop_indices(lowering, &body, type->shape);
  int64_t count = 1;
  for (size_t i = 0; i < strides.count; i++) count *= covering_count(&self, i);
  cn_value *first = cn_build_index(&body.builder, 0), *end = cn_build_index(&body.builder, count);
  return cn_generic_end(
      &body, cn_emit_steps(&body.builder, first, end, CN_VALUES(initial), visit_window, &self).items[0]);
}

cn_value *cn_lower_select_and_scatter(cn_lowering *lowering, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  size_t rank = type->shape.count;
  bool is_unsigned = cn_operand_is_unsigned(lowering, op, 1);
  cn_value *source = cn_operand(op, 1);
  cn_value *initial = cn_only_element(lowering, &lowering->builder, cn_operand(op, 2));
  initial = cn_scalar_convert(&lowering->builder, initial, is_unsigned, type->element, false);
  if (cn_is_empty(source)) return cn_filled(lowering, type->shape, initial);

  cn_window window = cn_window_of(lowering->arena, op);
  pooling pool = {.lowering = lowering,
                  .op = op,
                  .window = window.sizes,
                  .reach = CN_NEW(lowering->arena, cn_range, rank)};
  cn_attr identity = cn_identity_map(lowering->context, rank);
  cn_structured sweep = {
      .is_sweep = true, .extents = cn_shape(source), .inputs = {&source, 1}, .maps = &identity};
  bool has_gaps = false;
  int64_t *strides = CN_NEW(lowering->arena, int64_t, rank);
  for (size_t i = 0; i < rank; i++) {
    int64_t first = -window.low.items[i];
    int64_t stride = strides[i] = sweep.extents.items[i] > 1 ? window.strides.items[i] : pool.window.items[i];
    pool.reach[i] = (cn_range){first, first + (sweep.extents.items[i] - 1) * stride + pool.window.items[i]};
    pool.is_padded |= first < 0 || pool.reach[i].end > type->shape.items[i];
    has_gaps |= first > 0 || pool.reach[i].end < type->shape.items[i] || stride > pool.window.items[i];
    if (stride < pool.window.items[i]) sweep.sequential |= 1ULL << i;
  }
  if (sweep.sequential && lowering->is_for_gpu)
    return visit_windows(&pool, (cn_i64s){strides, rank}, initial);
  pool.initial = sweep.sequential ? NULL : initial;
  cn_value *target =
      has_gaps || sweep.sequential ? cn_filled(lowering, type->shape, initial) : cn_empty(lowering, type);
  sweep.outputs = (cn_values){&target, 1};

  cn_structured_body body = cn_structured_build(&lowering->builder, &sweep);
  cn_builder *builder = &body.builder;
  place_corner(&pool, &body, window.strides);
  pool.source = cn_scalar_convert(builder, body.inputs.items[0], is_unsigned, type->element, false);
  pool.chosen = select_place(&pool, builder);
  cn_values written =
      cn_emit_steps(builder, cn_build_index(builder, 0),
                    cn_build_index(builder, cn_i64s_product(pool.window)), body.outputs, scatter_step, &pool);
  return cn_structured_end(&body, written).items[0];
}
