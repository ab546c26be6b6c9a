// linalg-winograd: halves the multiplications of a convolution that has three taps along some axis.
//
// This is Winograd's F(4, 3) along that one axis. Six mixtures of six input rows meet six mixtures of the
// three taps, and mixtures of the six products are four output rows. Doing a second axis as well would save
// another factor of two, but quadruples the weights, and rounds far worse.
#include "analysis/access.h"
#include "dialect/arith/build.h"
#include "dialect/arith/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/math/build.h"
#include "dialect/tensor/build.h"
#include "dialect/tensor/ops.h"
#include "ir/pass.h"
#include "support/limits.h"

enum { TAPS = 3, OUTPUTS = 4, MIXTURES = TAPS + OUTPUTS - 1 };
// With less, mixing costs more than it saves.
enum { LEAST_TERMS = 96, LEAST_FILTERS = 32, LEAST_POSITIONS = 128, LEAST_LENGTH = 7 };

// For the points 0, 1, -1, 1/2, -2 and infinity, which round least. The taps' weights are scaled to whole
// numbers and the results divided at the end, so that convolutions of small integers stay exact.
static const float SCALE = 15;
static const float ROW_WEIGHTS[MIXTURES][MIXTURES] = {{1, -1.5F, -2, 1.5F, 1, 0}, {0, -1, 0.5F, 2.5F, 1, 0},
                                                      {0, 1, -2.5F, 0.5F, 1, 0},  {0, -2, -1, 2, 1, 0},
                                                      {0, 0.5F, -1, -0.5F, 1, 0}, {0, 1, -1.5F, -2, 1.5F, 1}};
static const float TAP_WEIGHTS[MIXTURES][TAPS] = {{15, 0, 0},    {5, 5, 5},  {-5, 5, -5},
                                                  {-16, -8, -4}, {1, -2, 4}, {0, 0, 15}};
static const float PRODUCT_WEIGHTS[OUTPUTS][MIXTURES] = {
    {1, 1, 1, 1, 1, 0}, {0, 1, -1, 0.5F, -2, 0}, {0, 1, 1, 0.25F, 4, 0}, {0, 1, -1, 0.125F, -8, 1}};

enum { IMAGE, FILTER, RESULT, OPERAND_COUNT };

typedef struct convolution {
  cn_arena *arena;
  cn_builder builder;
  cn_linear_op linear;
  size_t tap_loop, row_loop;
  size_t operands[OPERAND_COUNT];
  size_t axes[OPERAND_COUNT]; // The dimension of each that those two loops index.
} convolution;

static bool sums_products(const cn_linear_op *linear) {
  const cn_block *body = cn_op_body(linear->op, 0);
  const cn_op *product = body->first, *sum = product->next;
  if (product->id != CN_ARITH_MULF || sum->id != CN_ARITH_ADDF || sum->next != body->last) return false;
  const cn_value *total = cn_argument(body, body->arguments.count - 1);
  return cn_operand(product, 0) == cn_argument(body, 0) && cn_operand(product, 1) == cn_argument(body, 1) &&
         cn_has_one_use(total) && total->uses->user == sum && cn_has_one_use(cn_result(product, 0)) &&
         cn_result(product, 0)->uses->user == sum && cn_operand(body->last, 0) == cn_result(sum, 0);
}

// Finds the dimension that is indexed by the sum of `loops`, which must index nothing else.
static bool find_axis(cn_linear_map map, uint64_t loops, size_t *out_axis) {
  size_t found = 0;
  for (size_t axis = 0; axis < map.result_count; axis++) {
    const int64_t *row = cn_linear_row(map, axis);
    bool is_touched = false, is_sum = row[map.dimension_count] == 0;
    for (size_t loop = 0; loop < map.dimension_count; loop++) {
      is_touched |= row[loop] && cn_loop_is_in(loops, loop);
      is_sum &= row[loop] == cn_loop_is_in(loops, loop);
    }
    if (is_touched) *out_axis = axis, found += is_sum ? 1 : 2;
  }
  return found == 1;
}

static bool is_worthwhile(const convolution *self) {
  const cn_linear_op *linear = &self->linear;
  int64_t terms = 1, filters = 1, positions = 1;
  for (size_t loop = 0; loop < linear->structured.extents.count; loop++) {
    int64_t extent = linear->structured.extents.items[loop];
    if (cn_loop_is_in(linear->structured.sequential, loop))
      terms *= loop == self->tap_loop ? 1 : extent;
    else if (!linear->positions[self->operands[IMAGE]].strides[loop])
      filters *= extent;
    else if (!linear->positions[self->operands[FILTER]].strides[loop])
      positions *= extent;
  }
  return terms >= LEAST_TERMS && filters >= LEAST_FILTERS && positions >= LEAST_POSITIONS;
}

static bool fits_loops(convolution *self) {
  const cn_linear_op *linear = &self->linear;
  uint64_t taps = cn_loop_bit(self->tap_loop), rows = cn_loop_bit(self->row_loop);
  uint64_t loops[] = {[IMAGE] = taps | rows, [FILTER] = taps, [RESULT] = rows};
  if (linear->structured.extents.items[self->tap_loop] != TAPS || !(linear->structured.sequential & taps) ||
      linear->structured.extents.items[self->row_loop] < LEAST_LENGTH ||
      linear->structured.sequential & rows ||
      linear->positions[self->operands[FILTER]].strides[self->row_loop])
    return false;
  for (size_t i = 0; i < OPERAND_COUNT; i++)
    if (!find_axis(linear->maps[self->operands[i]], loops[i], &self->axes[i])) return false;
  // Mixing along the last axis would take shuffles.
  return self->axes[IMAGE] + 1 < linear->maps[self->operands[IMAGE]].result_count && is_worthwhile(self);
}

static bool match(convolution *self, cn_op *op) {
  cn_linear_op *linear = &self->linear;
  if (op->id != CN_LINALG_GENERIC || op->results.count != 1 || op->operands.count < OPERAND_COUNT ||
      cn_result(op, 0)->type->element != cn_op_context(op)->f32 ||
      !cn_linear_op_read(self->arena, op, linear) || !sums_products(linear) || !cn_writes_densely(linear) ||
      cn_operand(op, 0)->type->shape.count >= CN_MAX_LOOPS)
    return false;
  size_t count = linear->structured.extents.count;
  self->operands[FILTER] = 1;
  self->operands[RESULT] = op->operands.count - 1;
  for (self->row_loop = 0; self->row_loop < count; self->row_loop++)
    for (self->tap_loop = 0; self->tap_loop < count; self->tap_loop++)
      if (fits_loops(self)) return true;
  return false;
}

// An elementwise op whose element is a weighted sum of elements of a tensor.
typedef struct mixer {
  cn_structured_body body;
  cn_value *indices[CN_MAX_LOOPS + 1], *weights, *sum;
} mixer;

static mixer begin_mixer(convolution *self, cn_values inputs, cn_i64s shape, const void *weights,
                         cn_i64s weight_shape) {
  cn_type element = self->builder.context->f32, weight_type = cn_tensor_type(weight_shape, element);
  cairn_text bytes = {weights, (size_t)cn_type_bytes(weight_type)};
  mixer mix = {.weights = cn_arith_constant_build(&self->builder, cn_dense_attr(weight_type, bytes))};
  cn_value *empty = cn_build_empty(&self->builder, cn_tensor_type(shape, element));
  mix.body = cn_elementwise_begin(&self->builder, inputs, CN_VALUES(empty));
  for (size_t i = 0; i < shape.count; i++)
    mix.indices[i] = cn_linalg_index_build(&mix.body.builder, (int64_t)i);
  return mix;
}

static void add_term(mixer *mix, cn_value *weight_row, int64_t term, cn_value *source,
                     cn_value *const *indices) {
  cn_builder *builder = &mix->body.builder;
  cn_value *weight =
      cn_tensor_extract_build(builder, mix->weights, CN_VALUES(weight_row, cn_build_index(builder, term)));
  cn_value *element =
      cn_tensor_extract_build(builder, source, (cn_values){indices, source->type->shape.count});
  mix->sum = mix->sum ? cn_build_optional_fma(builder, weight, element, mix->sum)
                      : cn_arith_mulf_build(builder, weight, element);
}

static cn_value *finish_mixer(mixer *mix) {
  cn_linalg_yield_build(&mix->body.builder, CN_VALUES(mix->sum));
  return cn_result(mix->body.op, 0);
}

static cn_value *operand_of(const convolution *self, size_t role) {
  return cn_operand(self->linear.op, self->operands[role]);
}

static int64_t count_rows(const convolution *self) {
  return self->linear.structured.extents.items[self->row_loop];
}

// The mixtures are a new first dimension, and the axis counts groups of output rows.
static cn_i64s mixed_shape(const convolution *self, size_t role) {
  cn_i64s shape = cn_i64s_join(self->arena, CN_I64S(MIXTURES), operand_of(self, role)->type->shape);
  ((int64_t *)shape.items)[1 + self->axes[role]] =
      role == FILTER ? 1 : cn_divide_up(count_rows(self), OUTPUTS);
  return shape;
}

// Constant taps are mixed here, once. Returns null for any others.
static cn_value *mix_constant_filter(convolution *self) {
  cn_value *filter = operand_of(self, FILTER);
  const cn_op *source = cn_defined_by(filter, CN_ARITH_CONSTANT);
  cn_attr constant = source ? cn_dense_contents(source->attrs[0]) : NULL;
  if (!constant || constant->kind != CN_ATTR_DENSE || cn_attr_is_splat(constant)) return NULL;
  int64_t distance = cn_row_major_strides(self->arena, filter->type->shape).items[self->axes[FILTER]],
          count = cn_element_count(filter->type) / TAPS;
  size_t size = (size_t)(MIXTURES * count) * sizeof(float);
  float *mixed = cn_arena_allocate_aligned(&self->builder.context->constants, size);
  for (int64_t start = 0; start < count; start += distance) {
    const float *taps = (const float *)constant->data.data + start * TAPS;
    for (int64_t mixture = 0; mixture < MIXTURES; mixture++) {
      const float *weights = TAP_WEIGHTS[mixture];
      for (int64_t i = 0; i < distance; i++)
        mixed[mixture * count + start + i] =
            weights[0] * taps[i] + weights[1] * taps[distance + i] + weights[2] * taps[2 * distance + i];
    }
  }
  cn_type type = cn_type_with_shape(filter->type, mixed_shape(self, FILTER));
  return cn_arith_constant_build(&self->builder,
                                 cn_dense_attr_in_place(type, (cairn_text){(char *)mixed, size}));
}

static cn_value *mix_input(convolution *self, size_t role) {
  cn_value *constant = role == FILTER ? mix_constant_filter(self) : NULL;
  if (constant) return constant;
  int64_t terms = role == IMAGE ? MIXTURES : TAPS;
  const void *weights = role == IMAGE ? (const void *)ROW_WEIGHTS : TAP_WEIGHTS;
  mixer mix = begin_mixer(self, CN_NO_VALUES, mixed_shape(self, role), weights, CN_I64S(MIXTURES, terms));
  cn_builder *builder = &mix.body.builder;
  cn_value **row = &mix.indices[1 + self->axes[role]];
  cn_value *first = cn_arith_muli_build(builder, *row, cn_build_index(builder, OUTPUTS));
  for (int64_t term = 0; term < terms; term++) {
    *row = cn_arith_addi_build(builder, first, cn_build_index(builder, term));
    // A last group that is not full repeats the last row, for outputs that nobody reads.
    if (role == IMAGE && term >= (count_rows(self) - 1) % OUTPUTS + TAPS)
      *row = cn_arith_minsi_build(builder, *row, cn_build_index(builder, count_rows(self) + TAPS - 2));
    add_term(&mix, mix.indices[0], term, operand_of(self, role), mix.indices + 1);
  }
  return finish_mixer(&mix);
}

// The loop over taps now runs over the mixtures.
static cn_attr mixed_map(const convolution *self, size_t role) {
  cn_linear_map old = self->linear.maps[self->operands[role]];
  cn_linear_map map = cn_linear_map_make(self->arena, old.dimension_count, old.result_count + 1);
  memcpy(cn_linear_row(map, 1), old.rows, old.result_count * (old.dimension_count + 1) * sizeof *old.rows);
  cn_linear_row(map, 0)[self->tap_loop] = 1;
  cn_linear_row(map, 1 + self->axes[role])[self->tap_loop] = 0;
  return cn_linear_map_attr(self->builder.context, map);
}

static cn_value *multiply_mixtures(convolution *self) {
  // The product shares tiles with the later of the two, which then never reaches memory.
  size_t larger =
      cn_i64s_product(mixed_shape(self, FILTER)) > cn_i64s_product(mixed_shape(self, IMAGE)) ? FILTER : IMAGE;
  cn_value *inputs[2];
  inputs[1 - larger] = mix_input(self, 1 - larger);
  inputs[larger] = mix_input(self, larger);
  cn_structured product = self->linear.structured;
  int64_t *extents =
      cn_arena_copy(self->arena, product.extents.items, product.extents.count, sizeof *extents);
  extents[self->tap_loop] = MIXTURES;
  extents[self->row_loop] = cn_divide_up(count_rows(self), OUTPUTS);
  product.extents.items = extents;
  product.sequential &= ~cn_loop_bit(self->tap_loop);
  product.inputs = (cn_values){inputs, 2};
  cn_value *zeros = cn_build_filled(&self->builder, cn_build_zero(&self->builder, self->builder.context->f32),
                                    mixed_shape(self, RESULT));
  product.outputs = CN_VALUES(zeros);
  product.maps = (cn_attr[]){mixed_map(self, IMAGE), mixed_map(self, FILTER), mixed_map(self, RESULT)};
  cn_structured_body body = cn_structured_build(&self->builder, &product);
  cn_value *sum =
      cn_build_optional_fma(&body.builder, body.inputs.items[0], body.inputs.items[1], body.outputs.items[0]);
  cn_linalg_yield_build(&body.builder, CN_VALUES(sum));
  return cn_result(body.op, 0);
}

static cn_value *mix_products(convolution *self, cn_value *products) {
  cn_value *start = operand_of(self, RESULT);
  const cn_op *fill = cn_defined_by(start, CN_LINALG_FILL);
  cn_i64s shape = start->type->shape;
  mixer mix = begin_mixer(self, fill ? CN_NO_VALUES : CN_VALUES(start), shape, PRODUCT_WEIGHTS,
                          CN_I64S(OUTPUTS, MIXTURES));
  cn_builder *builder = &mix.body.builder;
  memmove(mix.indices + 1, mix.indices, shape.count * sizeof *mix.indices);
  cn_value **row = &mix.indices[1 + self->axes[RESULT]], *group_size = cn_build_index(builder, OUTPUTS);
  cn_value *place_in_group = cn_arith_remui_build(builder, *row, group_size);
  *row = cn_arith_divui_build(builder, *row, group_size);
  for (int64_t term = 0; term < MIXTURES; term++) {
    mix.indices[0] = cn_build_index(builder, term);
    add_term(&mix, place_in_group, term, products, mix.indices);
  }
  mix.sum = cn_arith_divf_build(builder, mix.sum, cn_build_float(builder, mix.sum->type, SCALE));
  mix.sum = cn_arith_addf_build(builder, fill ? cn_operand(fill, 0) : mix.body.inputs.items[0], mix.sum);
  return finish_mixer(&mix);
}

static cairn_status *run_winograd(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_structured(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    convolution self = {.arena = run->scratch, .builder = cn_builder_before(op)};
    if (!match(&self, op)) continue;
    cn_replace_uses(cn_result(op, 0), mix_products(&self, multiply_mixtures(&self)));
    cn_op_erase(op);
  }
  return NULL;
}

const cn_pass cn_linalg_winograd_pass = {
    .name = "linalg-winograd",
    .doc = "Halves the multiplications of large f32 convolutions that have three taps along an axis.",
    .run = run_winograd};
