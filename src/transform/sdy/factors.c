// The factors of each StableHLO op.
#include "transform/sdy/factors.h"
#include "dialect/chlo/ops.h"
#include "support/limits.h"
#include "transform/collectives/grid.h"

static cn_i64s shape_of(const cn_op *op, size_t operand) { return cn_operand_type(op, operand)->shape; }

static void link(cn_factors *factors, const cn_op *op, size_t operand, int64_t dimension, int64_t factor) {
  factors->of_operands[operand][dimension] = factor;
  factors->sizes[factor] = cn_gcd(factors->sizes[factor], shape_of(op, operand).items[dimension]);
}

static int64_t add_reduced(cn_factors *factors) { return (int64_t)factors->count++; }

static void forbid(cn_factors *factors, int64_t factor) { factors->sizes[factor] = 1; }

static void forbid_last(cn_factors *factors, size_t count) {
  for (size_t i = 0; i < count; i++) forbid(factors, (int64_t)(factors->result_rank - 1 - i));
}

static void forbid_unlinked(cn_factors *factors, const cn_op *op) {
  bool is_linked[CN_MAX_RANK] = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    for (size_t j = 0; j < shape_of(op, i).count; j++)
      if ((uint64_t)factors->of_operands[i][j] < factors->result_rank)
        is_linked[factors->of_operands[i][j]] = true;
  for (size_t i = 0; i < factors->result_rank; i++)
    if (!is_linked[i]) forbid(factors, (int64_t)i);
}

// Operands of the result's rank line up with it, along the dimensions where all have its size.
static void align(cn_factors *factors, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    for (size_t j = 0; shape_of(op, i).count == factors->result_rank && j < factors->result_rank; j++) {
      link(factors, op, i, (int64_t)j, (int64_t)j);
      if (shape_of(op, i).items[j] != cn_result_type(op, 0)->shape.items[j]) forbid(factors, (int64_t)j);
    }
  }
}

static void forbid_padded(cn_factors *factors, const cn_op *op) {
  for (size_t i = 0; i < factors->result_rank; i++)
    if (cn_stablehlo_pad_edge_padding_low(op).items[i] || cn_stablehlo_pad_interior_padding(op).items[i])
      forbid(factors, (int64_t)i);
}

static void forbid_windowed(cn_arena *arena, cn_factors *factors, const cn_op *op) {
  cn_window window = cn_window_of(arena, op);
  for (size_t i = 0; i < factors->result_rank; i++)
    if (window.sizes.items[i] != 1 || window.strides.items[i] != 1 || window.base_dilations.items[i] != 1 ||
        window.low.items[i] || window.high.items[i])
      forbid(factors, (int64_t)i);
}

// False for an op whose dimensions do not line up.
static bool forbid_own_dimensions(cn_arena *arena, cn_factors *factors, const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_DYNAMIC_SLICE:
  case CN_STABLEHLO_DYNAMIC_UPDATE_SLICE:
  case CN_STABLEHLO_SLICE: return true;
  case CN_STABLEHLO_CONSTANT: return cn_attr_is_splat(cn_stablehlo_constant_value(op));
  case CN_STABLEHLO_BITCAST_CONVERT: return shape_of(op, 0).count == factors->result_rank;
  case CN_STABLEHLO_CONCATENATE: forbid(factors, cn_stablehlo_concatenate_dimension(op)); return true;
  case CN_STABLEHLO_IOTA: forbid(factors, cn_stablehlo_iota_iota_dimension(op)); return true;
  case CN_STABLEHLO_SORT: forbid(factors, cn_sort_dimension(op)); return true;
  case CN_CHLO_TOP_K: forbid_last(factors, 1); return true;
  case CN_STABLEHLO_FFT: forbid_last(factors, cn_stablehlo_fft_fft_length(op).count); return true;
  case CN_STABLEHLO_CHOLESKY:
  case CN_STABLEHLO_TRIANGULAR_SOLVE: forbid_last(factors, 2); return true;
  case CN_STABLEHLO_PAD: forbid_padded(factors, op); return true;
  case CN_STABLEHLO_REDUCE_WINDOW:
  case CN_STABLEHLO_SELECT_AND_SCATTER: forbid_windowed(arena, factors, op); return true;
  case CN_STABLEHLO_REVERSE:
    for (size_t i = 0; i < cn_stablehlo_reverse_dimensions(op).count; i++)
      forbid(factors, cn_stablehlo_reverse_dimensions(op).items[i]);
    return true;
  default: return op->id == CN_STABLEHLO_MAP || cn_op_has_trait(op, CN_ELEMENTWISE);
  }
}

static void broadcast(cn_factors *factors, const cn_op *op) {
  cn_i64s places = cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op);
  for (size_t i = 0; i < places.count; i++)
    if (shape_of(op, 0).items[i] != 1) link(factors, op, 0, (int64_t)i, places.items[i]);
}

static void transpose(cn_factors *factors, const cn_op *op) {
  cn_i64s order = cn_stablehlo_transpose_permutation(op);
  for (size_t i = 0; i < order.count; i++) link(factors, op, 0, order.items[i], (int64_t)i);
}

// Two dimensions hold the same stretches of memory if as many elements come before each.
static void reshape(cn_factors *factors, const cn_op *op) {
  cn_i64s from = shape_of(op, 0), to = cn_result_type(op, 0)->shape;
  for (size_t i = 0; i < from.count; i++)
    for (size_t j = 0; j < to.count; j++)
      if (from.items[i] > 1 && to.items[j] > 1 &&
          cn_i64s_product((cn_i64s){from.items, i}) == cn_i64s_product((cn_i64s){to.items, j}))
        link(factors, op, 0, (int64_t)i, (int64_t)j);
  forbid_unlinked(factors, op);
}

// Each device starts from the initial value, so that must make no difference.
static bool can_reduce_in_parts(const cn_op *op) {
  const cn_op *applied = cn_hlo_applied_op(op);
  double initial;
  if (!applied || applied->id == CN_STABLEHLO_MULTIPLY || applied->id == CN_STABLEHLO_XOR) return false;
  return applied->id != CN_STABLEHLO_ADD || (cn_hlo_is_splat(cn_operand(op, 1), &initial) && initial == 0);
}

static void reduce(cn_factors *factors, const cn_op *op) {
  bool has_parts = can_reduce_in_parts(op);
  if (has_parts) factors->reducer = cn_hlo_applied_op(op)->id;
  for (int64_t i = 0, kept = 0; i < (int64_t)shape_of(op, 0).count; i++) {
    bool is_reduced = cn_i64s_contains(cn_stablehlo_reduce_dimensions(op), i);
    if (is_reduced && !has_parts) continue;
    int64_t factor = is_reduced ? add_reduced(factors) : kept++;
    for (size_t input = 0; input < op->results.count; input++) link(factors, op, input, i, factor);
  }
}

static void product(cn_arena *arena, cn_factors *factors, const cn_op *op) {
  cn_dot_dimensions dot = cn_dot_dimensions_of(arena, op);
  int64_t next = (int64_t)dot.lhs_batch.count;
  for (size_t side = 0; side < 2; side++) {
    cn_i64s batch = side ? dot.rhs_batch : dot.lhs_batch,
            summed = side ? dot.rhs_contracting : dot.lhs_contracting;
    cn_i64s own = cn_other_dimensions(arena, shape_of(op, side).count, batch, summed);
    for (size_t i = 0; i < batch.count; i++) link(factors, op, side, batch.items[i], (int64_t)i);
    for (size_t i = 0; i < own.count; i++) link(factors, op, side, own.items[i], next++);
    for (size_t i = 0; i < summed.count; i++)
      link(factors, op, side, summed.items[i], (int64_t)(factors->result_rank + i));
  }
  factors->count += dot.lhs_contracting.count;
}

static void convolution(cn_factors *factors, const cn_op *op) {
  cn_conv_dimensions conv = cn_conv_dimensions_of(op);
  bool has_one_batch = cn_stablehlo_convolution_batch_group_count(op) == 1;
  if (has_one_batch) link(factors, op, 0, conv.input_batch, conv.output_batch);
  if (cn_stablehlo_convolution_feature_group_count(op) == 1) {
    int64_t channels = add_reduced(factors);
    link(factors, op, 0, conv.input_feature, channels);
    link(factors, op, 1, conv.kernel_input_feature, channels);
    if (has_one_batch) link(factors, op, 1, conv.kernel_output_feature, conv.output_feature);
  }
  forbid_unlinked(factors, op);
}

// For each dimension of a gather's or scatter's slices: the dimension of the operand and that of the indices
// that it runs along, or -1. A window counts only if it spans its dimension.
typedef struct slice_origin {
  int64_t operand, indices;
} slice_origin;

static const slice_origin *origins_of_slices(cn_arena *arena, const cn_op *op, cn_i64s slices) {
  cn_slice_dimensions slice = cn_slice_dimensions_of(op);
  cn_i64s spanned = cn_other_dimensions(arena, shape_of(op, 0).count, slice.collapsed, slice.operand_batch);
  slice_origin *origins = CN_NEW(arena, slice_origin, slices.count);
  for (int64_t i = 0, index = 0; i < (int64_t)slices.count; i++) {
    int64_t window = cn_i64s_find(slice.window, i);
    if (window >= 0) {
      int64_t along = spanned.items[window];
      bool is_whole =
          slices.items[i] == shape_of(op, 0).items[along] && !cn_i64s_contains(slice.index_map, along);
      origins[i] = (slice_origin){is_whole ? along : -1, -1};
      continue;
    }
    index += index == slice.index_vector;
    int64_t batch = cn_i64s_find(slice.indices_batch, index);
    origins[i] = (slice_origin){batch < 0 ? -1 : slice.operand_batch.items[batch], index++};
  }
  return origins;
}

// The one dimension that the indices pick single rows of, or -1. They must fit an i64.
static int64_t indexed_dimension(const cn_op *op) {
  cn_slice_dimensions slice = cn_slice_dimensions_of(op);
  cn_type index = cn_operand_type(op, 1)->element;
  bool is_simple = slice.index_map.count == 1 &&
                   cn_i64s_contains(slice.collapsed, slice.index_map.items[0]) &&
                   (index->width < 64 || index->signedness != CN_UNSIGNED);
  return is_simple ? slice.index_map.items[0] : -1;
}

static void gather(cn_arena *arena, cn_factors *factors, const cn_op *op) {
  const slice_origin *origins = origins_of_slices(arena, op, cn_result_type(op, 0)->shape);
  for (int64_t i = 0; i < (int64_t)factors->result_rank; i++) {
    if (origins[i].operand >= 0) link(factors, op, 0, origins[i].operand, i);
    if (origins[i].indices >= 0) link(factors, op, 1, origins[i].indices, i);
  }
  if (indexed_dimension(op) >= 0) {
    factors->indexed = add_reduced(factors);
    link(factors, op, 0, indexed_dimension(op), factors->indexed);
  }
  forbid_unlinked(factors, op);
}

static bool only_adds(const cn_block *body) {
  const cn_op *add = body->first;
  return add->id == CN_STABLEHLO_ADD && add->next == body->last &&
         cn_operand(body->last, 0) == cn_result(add, 0) && cn_operand(add, 0) == cn_argument(body, 0) &&
         cn_operand(add, 1) == cn_argument(body, 1);
}

static void scatter(cn_arena *arena, cn_factors *factors, const cn_op *op) {
  const slice_origin *origins = origins_of_slices(arena, op, shape_of(op, 2));
  factors->adds_to_first_operand = only_adds(cn_op_body(op, 0));
  for (int64_t i = 0; i < (int64_t)shape_of(op, 2).count; i++) {
    int64_t factor = origins[i].operand;
    if (factor >= 0) link(factors, op, 0, factor, factor);
    if (factor < 0 && origins[i].indices >= 0 && factors->adds_to_first_operand)
      factor = add_reduced(factors);
    if (factor >= 0) link(factors, op, 2, i, factor);
    if (factor >= 0 && origins[i].indices >= 0) link(factors, op, 1, origins[i].indices, factor);
  }
  factors->indexed = indexed_dimension(op);
  if (factors->indexed >= 0) link(factors, op, 0, factors->indexed, factors->indexed);
  forbid_unlinked(factors, op);
}

static bool try_link(cn_arena *arena, cn_factors *factors, const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_BROADCAST_IN_DIM: broadcast(factors, op); return true;
  case CN_STABLEHLO_CONVOLUTION: convolution(factors, op); return true;
  case CN_STABLEHLO_DOT:
  case CN_STABLEHLO_DOT_GENERAL: product(arena, factors, op); return true;
  case CN_STABLEHLO_GATHER: gather(arena, factors, op); return true;
  case CN_STABLEHLO_REDUCE: reduce(factors, op); return true;
  case CN_STABLEHLO_RESHAPE: reshape(factors, op); return true;
  case CN_STABLEHLO_TRANSPOSE: transpose(factors, op); return true;
  case CN_STABLEHLO_SCATTER:
    if (op->results.count == 1) scatter(arena, factors, op);
    return op->results.count == 1;
  default:
    if (!forbid_own_dimensions(arena, factors, op)) return false;
    align(factors, op);
    return true;
  }
}

static bool can_be_cut(cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    if (cn_is_token(type) || !cn_is_exchangeable(type) || !cn_element_count(type) ||
        type->shape.count > CN_MAX_RANK)
      return false;
  }
  return true;
}

cn_factors cn_factors_of(cn_arena *arena, const cn_op *op) {
  if (!op->results.count || !can_be_cut(op->operands) || !can_be_cut(op->results)) return (cn_factors){0};
  cn_i64s shape = cn_result_type(op, 0)->shape;
  cn_factors factors = {shape.count, shape.count, .reducer = CN_STABLEHLO_ADD, .indexed = CN_NO_FACTOR};
  factors.of_operands = CN_NEW(arena, int64_t *, op->operands.count);
  size_t most = shape.count;
  for (size_t i = 0; i < op->operands.count; i++) {
    factors.of_operands[i] = (int64_t *)cn_i64s_repeat(arena, CN_NO_FACTOR, shape_of(op, i).count).items;
    most += shape_of(op, i).count;
  }
  factors.sizes = CN_NEW(arena, int64_t, most);
  for (size_t i = 0; i < shape.count; i++) factors.sizes[i] = shape.items[i];
  return try_link(arena, &factors, op) ? factors : (cn_factors){0};
}

bool cn_is_additive(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_ADD:
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_RESHAPE:
  case CN_STABLEHLO_TRANSPOSE: return true;
  default: return false;
  }
}

static void clip_to_operand(cn_arena *arena, cn_op *op, const char *name) {
  cn_i64s sizes = cn_attr_i64s(cn_op_attr(op, name));
  int64_t *clipped = CN_NEW(arena, int64_t, sizes.count);
  for (size_t i = 0; i < sizes.count; i++) clipped[i] = cn_min(sizes.items[i], shape_of(op, 0).items[i]);
  cn_op_set_attr(op, name, cn_i64_array_attr(cn_op_context(op), (cn_i64s){clipped, sizes.count}));
}

void cn_fit_attrs_to_types(cn_arena *arena, cn_op *op) {
  if (op->id == CN_STABLEHLO_SLICE) clip_to_operand(arena, op, "limit_indices");
  if (op->id == CN_STABLEHLO_DYNAMIC_SLICE || op->id == CN_STABLEHLO_GATHER)
    clip_to_operand(arena, op, "slice_sizes");
  if (op->id == CN_STABLEHLO_CONSTANT)
    cn_stablehlo_constant_set_value(
        op, cn_dense_with_type(cn_stablehlo_constant_value(op), cn_result_type(op, 0)));
}
