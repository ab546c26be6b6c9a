// stablehlo-simplify-attention: for softmax(scores) x values, divides by the softmax's sum after the product,
// where there are fewer elements; and under a causal mask, takes the queries in blocks that each leave out
// the keys which none of their queries sees. docs/architecture.md gives the bounds within which that is
// exact.
#include "dialect/stablehlo/build.h"
#include "dialect/stablehlo/dimensions.h"
#include "ir/pass.h"
#include <math.h>

// Each block is a kernel to compile, and packs its keys anew.
enum { FEWEST_BLOCK_QUERIES = 256, MOST_BLOCKS = 8 };
// No real score comes near this, so the exponential of a masked one is exactly zero.
static const double HIGHEST_MASK_VALUE = -1e8;

typedef struct attention {
  cn_arena *arena;
  cn_op *product;
  size_t side;               // Of the product's operands, the one that is the softmax.
  cn_dot_dimensions numbers; // As if that were the left one.
  int64_t keys, queries;     // Dimensions of the scores; `queries` is -1 without a causal mask.
  cn_op *division;
  cn_value *mask;
  // The block that is being built.
  cn_builder builder;
  cn_mapping built;
  int64_t first_query, end_query;
} attention;

static size_t count_uses(const cn_value *value) {
  size_t count = 0;
  for (const cn_use *use = value->uses; use; use = use->next) count++;
  return count;
}

// Whether `value` is `source`, reduced over the keys by the op `id` and broadcast back.
static bool is_row_total(const attention *self, const cn_value *value, const cn_value *source, cn_op_id id) {
  const cn_op *broadcast = cn_defined_by(value, CN_STABLEHLO_BROADCAST_IN_DIM);
  const cn_op *reduce = broadcast ? cn_defined_by(cn_operand(broadcast, 0), CN_STABLEHLO_REDUCE) : NULL;
  const cn_op *applied = reduce ? cn_hlo_applied_op(reduce) : NULL;
  double initial;
  return applied && applied->id == id && cn_operand(reduce, 0) == source && cn_has_one_use(value) &&
         cn_has_one_use(cn_result(reduce, 0)) && cn_hlo_is_splat(cn_operand(reduce, 1), &initial) &&
         initial == (id == CN_STABLEHLO_ADD ? 0 : -INFINITY) &&
         cn_i64s_equal(cn_stablehlo_reduce_dimensions(reduce), CN_I64S(self->keys)) &&
         cn_i64s_equal(
             cn_stablehlo_broadcast_in_dim_broadcast_dimensions(broadcast),
             cn_other_dimensions(self->arena, source->type->shape.count, CN_I64S(self->keys), CN_NO_I64S));
}

// Returns the softmax's input if nothing else uses any part of it, else null.
static cn_value *match_softmax(attention *self, cn_value *weights) {
  if (cn_defined_by(weights, CN_STABLEHLO_CONVERT) && cn_has_one_use(weights))
    weights = cn_operand(weights->op, 0);
  self->division = cn_has_one_use(weights) ? cn_defined_by(weights, CN_STABLEHLO_DIVIDE) : NULL;
  cn_value *powers = self->division ? cn_operand(self->division, 0) : NULL;
  if (!powers || !cn_defined_by(powers, CN_STABLEHLO_EXPONENTIAL) || count_uses(powers) != 2 ||
      !is_row_total(self, cn_operand(self->division, 1), powers, CN_STABLEHLO_ADD))
    return NULL;
  const cn_op *shift = cn_defined_by(cn_operand(powers->op, 0), CN_STABLEHLO_SUBTRACT);
  if (!shift || !cn_has_one_use(cn_result(shift, 0))) return NULL;
  cn_value *scores = cn_operand(shift, 0);
  return count_uses(scores) == 2 && is_row_total(self, cn_operand(shift, 1), scores, CN_STABLEHLO_MAXIMUM)
             ? scores
             : NULL;
}

// The dimension of `value` along which it counts from zero, or -1.
static int64_t counted_dimension(const cn_value *value) {
  const cn_op *op = value->op;
  if (cn_defined_by(value, CN_STABLEHLO_IOTA))
    return value->type->element->kind == CN_TYPE_INTEGER && value->type->element->width >= 32
               ? cn_stablehlo_iota_iota_dimension(op)
               : -1;
  int64_t inner =
      cn_defined_by(value, CN_STABLEHLO_BROADCAST_IN_DIM) ? counted_dimension(cn_operand(op, 0)) : -1;
  if (inner < 0 || cn_operand(op, 0)->type->shape.items[inner] == 1) return -1;
  return cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op).items[inner];
}

// If the mask holds just where position along one dimension is at least that along another, gives the two.
static bool match_triangle(const cn_value *mask, int64_t out_dimensions[2]) {
  const cn_op *op = mask->op;
  if (cn_defined_by(mask, CN_STABLEHLO_BROADCAST_IN_DIM)) {
    if (!match_triangle(cn_operand(op, 0), out_dimensions)) return false;
    for (size_t i = 0; i < 2; i++) {
      if (cn_operand(op, 0)->type->shape.items[out_dimensions[i]] == 1) return false;
      out_dimensions[i] = cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op).items[out_dimensions[i]];
    }
    return true;
  }
  if (!cn_defined_by(mask, CN_STABLEHLO_COMPARE)) return false;
  int64_t direction = cn_stablehlo_compare_comparison_direction(op);
  size_t later = direction == CN_STABLEHLO_COMPARISON_DIRECTION_LE;
  out_dimensions[0] = counted_dimension(cn_operand(op, later));
  out_dimensions[1] = counted_dimension(cn_operand(op, 1 - later));
  return (later || direction == CN_STABLEHLO_COMPARISON_DIRECTION_GE) && out_dimensions[0] >= 0 &&
         out_dimensions[1] >= 0;
}

// A product, scaled by constants. A bias could mask a whole row, whose softmax then spans all keys.
static bool is_scaled_product(const cn_value *value) {
  enum { MOST_STEPS = 4 };
  double scale;
  for (int step = 0; step < MOST_STEPS && value->op && cn_has_one_use(value); step++) {
    const cn_op *op = value->op;
    if (op->id == CN_STABLEHLO_DOT_GENERAL) return true;
    bool is_scaling = (op->id == CN_STABLEHLO_MULTIPLY || op->id == CN_STABLEHLO_DIVIDE) &&
                      cn_hlo_is_splat(cn_operand(op, 1), &scale);
    if (!is_scaling && op->id != CN_STABLEHLO_CONVERT) return false;
    value = cn_operand(op, 0);
  }
  return false;
}

static void match_causal_mask(attention *self, const cn_value *scores) {
  const cn_op *select = cn_defined_by(scores, CN_STABLEHLO_SELECT);
  int64_t dimensions[2];
  double masked;
  if (!select || !cn_hlo_is_splat(cn_operand(select, 2), &masked) || !(masked <= HIGHEST_MASK_VALUE) ||
      !match_triangle(cn_operand(select, 0), dimensions) || dimensions[1] != self->keys ||
      dimensions[0] == self->keys || cn_i64s_contains(self->numbers.lhs_batch, dimensions[0]) ||
      !is_scaled_product(cn_operand(select, 1)) ||
      scores->type->shape.items[dimensions[0]] < 2 * (int64_t)FEWEST_BLOCK_QUERIES)
    return;
  self->queries = dimensions[0];
  self->mask = cn_operand(select, 0);
}

static cn_value *slice_along(attention *self, cn_value *value, int64_t dimension, int64_t first,
                             int64_t end) {
  cn_i64s shape = value->type->shape;
  int64_t *starts = CN_NEW(self->arena, int64_t, shape.count),
          *limits = cn_arena_copy(self->arena, shape.items, shape.count, sizeof(int64_t));
  starts[dimension] = first;
  limits[dimension] = cn_min(end, limits[dimension]);
  return cn_stablehlo_slice_build(&self->builder, value, (cn_i64s){starts, shape.count},
                                  (cn_i64s){limits, shape.count},
                                  cn_i64s_repeat(self->arena, 1, shape.count));
}

// For each dimension of a product's result, the dimension of operand `side` that it comes from, or -1.
static cn_i64s result_sources(cn_arena *arena, const cn_dot_dimensions *numbers, size_t ranks[2],
                              size_t side) {
  cn_i64s batch[] = {numbers->lhs_batch, numbers->rhs_batch},
          contracting[] = {numbers->lhs_contracting, numbers->rhs_contracting};
  CN_LIST(int64_t) sources = {0};
  for (size_t i = 0; i < batch[side].count; i++) CN_PUSH(arena, &sources, batch[side].items[i]);
  for (size_t operand = 0; operand < 2; operand++) {
    cn_i64s free = cn_other_dimensions(arena, ranks[operand], batch[operand], contracting[operand]);
    for (size_t i = 0; i < free.count; i++) CN_PUSH(arena, &sources, operand == side ? free.items[i] : -1);
  }
  return CN_SPAN(cn_i64s, sources);
}

static cn_value *block_of_factor(attention *self, const cn_op *product, size_t side) {
  cn_dot_dimensions numbers = cn_dot_dimensions_of(self->arena, product);
  size_t ranks[] = {cn_operand(product, 0)->type->shape.count, cn_operand(product, 1)->type->shape.count};
  cn_i64s sources = result_sources(self->arena, &numbers, ranks, side);
  cn_value *factor = cn_operand(product, side);
  if (sources.items[self->queries] >= 0)
    factor = slice_along(self, factor, sources.items[self->queries], self->first_query, self->end_query);
  return sources.items[self->keys] < 0
             ? factor
             : slice_along(self, factor, sources.items[self->keys], 0, self->end_query);
}

// `type` is that of the scores, or of one total for each row of them.
static cn_type block_type(const attention *self, cn_type type, bool is_total) {
  int64_t *sizes = cn_arena_copy(self->arena, type->shape.items, type->shape.count, sizeof *sizes);
  sizes[self->queries - (is_total && self->keys < self->queries)] = self->end_query - self->first_query;
  if (!is_total) sizes[self->keys] = cn_min(sizes[self->keys], self->end_query);
  return cn_type_with_shape(type, (cn_i64s){sizes, type->shape.count});
}

// The current block's part of a value of the softmax.
static cn_value *block_of(attention *self, cn_value *value) {
  double number;
  if (self->queries < 0 || !value->type->shape.count || cn_mapped(&self->built, value) != value)
    return cn_mapped(&self->built, value);
  if (value == self->mask)
    return slice_along(self, slice_along(self, value, self->queries, self->first_query, self->end_query),
                       self->keys, 0, self->end_query);
  const cn_op *op = value->op;
  cn_type type = block_type(self, value->type, op->id == CN_STABLEHLO_REDUCE);
  if (cn_hlo_is_splat(value, &number)) return cn_hlo_splat(&self->builder, type, number);
  cn_value **operands = CN_NEW(self->arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++)
    operands[i] =
        op->id == CN_STABLEHLO_DOT_GENERAL ? block_of_factor(self, op, i) : block_of(self, cn_operand(op, i));
  cn_op *copy = cn_clone(&self->builder, op, &self->built);
  cn_op_set_operands(copy, (cn_values){operands, op->operands.count});
  cn_result(copy, 0)->type = type;
  return cn_result(copy, 0);
}

// Its dimensions are the batch, the other ones of the scores, then those of the values.
static cn_value *build_block(attention *self) {
  cn_value *weights = cn_operand(self->product, self->side),
           *values = cn_operand(self->product, 1 - self->side);
  cn_type element = cn_result(self->product, 0)->type->element;
  bool divides_last = weights == cn_result(self->division, 0) && weights->type->element == element;
  self->built = (cn_mapping){.arena = self->arena};
  weights = block_of(self, divides_last ? cn_operand(self->division, 0) : weights);
  if (self->queries >= 0)
    values = slice_along(self, values, self->numbers.rhs_contracting.items[0], 0, self->end_query);
  size_t ranks[] = {weights->type->shape.count, values->type->shape.count};
  cn_i64s left = result_sources(self->arena, &self->numbers, ranks, 0),
          right = result_sources(self->arena, &self->numbers, ranks, 1);
  int64_t *sizes = CN_NEW(self->arena, int64_t, left.count), *rows = CN_NEW(self->arena, int64_t, ranks[0]);
  for (size_t i = 0; i < left.count; i++) {
    sizes[i] = left.items[i] < 0 ? values->type->shape.items[right.items[i]]
                                 : weights->type->shape.items[left.items[i]];
    if (left.items[i] >= 0) rows[left.items[i] - (left.items[i] > self->keys)] = (int64_t)i;
  }
  cn_i64s shape = {sizes, left.count};
  cn_value *block =
      cn_stablehlo_dot_general_build(&self->builder, cn_tensor_type(shape, element), weights, values,
                                     cn_dot_dimensions_attr(self->builder.context, &self->numbers));
  if (!divides_last) return block;
  cn_value *sums = block_of(self, cn_operand(cn_operand(self->division, 1)->op, 0));
  return cn_stablehlo_divide_build(
      &self->builder, block, cn_hlo_broadcast(&self->builder, sums, shape, (cn_i64s){rows, ranks[0] - 1}));
}

static cn_value *build_blocks(attention *self) {
  if (self->queries < 0) return build_block(self);
  cn_type scores = cn_result(self->division, 0)->type;
  int64_t count = scores->shape.items[self->queries];
  int64_t size =
      cn_round_up(cn_divide_up(count, cn_min(count / FEWEST_BLOCK_QUERIES, MOST_BLOCKS)), CN_CACHE_LINE);
  cn_value_list blocks = {0};
  for (self->first_query = 0; self->first_query < count; self->first_query = self->end_query) {
    self->end_query = cn_min(self->first_query + size, count);
    CN_PUSH(self->arena, &blocks, build_block(self));
  }
  size_t ranks[] = {scores->shape.count, cn_operand(self->product, 1 - self->side)->type->shape.count};
  int64_t dimension = cn_i64s_find(result_sources(self->arena, &self->numbers, ranks, 0), self->queries);
  return cn_stablehlo_concatenate_build(&self->builder, CN_SPAN(cn_values, blocks), dimension);
}

// Moves the dimensions of the values ahead of those of the scores, as the product had them.
static cn_value *exchange_sides(attention *self, cn_value *result) {
  size_t rank = result->type->shape.count, batch = self->numbers.lhs_batch.count;
  size_t rows = cn_result(self->division, 0)->type->shape.count - 1 - batch;
  int64_t *order = CN_NEW(self->arena, int64_t, rank);
  for (size_t i = 0; i < rank; i++)
    order[i] = (int64_t)(i < batch ? i : batch + (i - batch + rows) % (rank - batch));
  return cn_stablehlo_transpose_build(&self->builder, result, (cn_i64s){order, rank});
}

static bool is_plain_float(cn_type type) {
  return cn_type_is_static(type) && cn_element_count(type) && type->element->kind == CN_TYPE_FLOAT &&
         type->element->width >= 16;
}

static bool simplify_attention(cn_arena *arena, cn_op *product, size_t side) {
  cn_dot_dimensions numbers = cn_dot_dimensions_of(arena, product);
  if (side)
    numbers = (cn_dot_dimensions){numbers.rhs_batch, numbers.lhs_batch, numbers.rhs_contracting,
                                  numbers.lhs_contracting};
  if (numbers.lhs_contracting.count != 1 || !is_plain_float(cn_operand(product, 0)->type) ||
      !is_plain_float(cn_operand(product, 1)->type))
    return false;
  attention self = {.arena = arena,
                    .product = product,
                    .side = side,
                    .numbers = numbers,
                    .keys = numbers.lhs_contracting.items[0],
                    .queries = -1,
                    .builder = cn_builder_before(product)};
  const cn_value *scores = match_softmax(&self, cn_operand(product, side));
  // Sums of narrower floats could overflow before they are divided.
  if (!scores || !is_plain_float(scores->type) || scores->type->element->width < 32 ||
      cn_value_block(scores) != product->block)
    return false;
  match_causal_mask(&self, scores);
  cn_value *result = build_blocks(&self);
  cn_replace_uses(cn_result(product, 0), side ? exchange_sides(&self, result) : result);
  return true;
}

static cairn_status *run_simplify_attention(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  bool changed = false;
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_STABLEHLO_DOT_GENERAL)
      changed |= simplify_attention(run->scratch, ops.items[i], 0) ||
                 simplify_attention(run->scratch, ops.items[i], 1);
  if (changed) cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_stablehlo_simplify_attention_pass = {
    .name = "stablehlo-simplify-attention",
    .doc = "Divides by a softmax's sum after its product, and skips the blocks that a causal mask hides.",
    .run = run_simplify_attention};
