// Types of the StableHLO ops that move elements about, with given or with computed shapes.
#include "dialect/stablehlo/types.h"

static int64_t *copy_shape(cn_arena *arena, cn_type type) {
  return cn_arena_copy(arena, type->shape.items, type->shape.count, sizeof(int64_t));
}

// The first operand's rank and element, with other sizes.
static cn_type resized(const cn_op *op, const int64_t *sizes) {
  cn_type operand = cn_operand_type(op, 0);
  return cn_tensor_type((cn_i64s){sizes, operand->shape.count}, operand->element);
}

static cairn_status *check_sizes(const cn_op *op, const char *name, cn_i64s sizes) {
  for (size_t i = 0; i < sizes.count; i++)
    if (sizes.items[i] < 0) return cn_op_error(op, "%s cannot be negative", name);
  return NULL;
}

static cairn_status *check_extent_count(const cn_op *op, const cn_value *extents, size_t rank) {
  if (cn_may_be_equal(extents->type->shape.items[0], (int64_t)rank)) return NULL;
  return cn_op_error(op, "%s does not have one element for each of %zu dimensions",
                     cn_type_text(extents->type), rank);
}

cairn_status *cn_check_shape_operand(cn_arena *arena, const cn_op *op, const cn_value *extents) {
  CN_TRY(check_extent_count(op, extents, cn_result_type(op, 0)->shape.count));
  cn_i64s shape;
  return cn_constant_extents(arena, extents, &shape) ? cn_check_result_shape(op, shape) : NULL;
}

cairn_status *cn_stablehlo_verify_iota(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_check_dimension(op, "dim", op->attrs[0]->integer, cn_result_type(op, 0)->shape.count));
  return op->operands.count ? cn_check_shape_operand(arena, op, cn_operand(op, 0)) : NULL;
}

// Moving an element keeps its value, so a quantized result has the operand's parameters. Along `result_axis`,
// a single pair of them may be repeated.
static cairn_status *check_moved_elements(const cn_op *op, int64_t result_axis) {
  cn_type operand = cn_operand_type(op, 0), result = cn_result_type(op, 0);
  bool is_same = operand->element == result->element;
  if (cn_is_quantized_per_axis(operand) && cn_elements_compatible(operand, result)) {
    cn_quantization from = cn_quantization_of(operand), to = cn_quantization_of(result);
    is_same = to.dimension == result_axis &&
              (from.zero_points.count == to.zero_points.count || from.zero_points.count == 1);
    for (size_t i = 0; is_same && i < to.zero_points.count; i++) {
      size_t source = i % from.zero_points.count;
      is_same =
          from.scales[source] == to.scales[i] && from.zero_points.items[source] == to.zero_points.items[i];
    }
  }
  if (is_same) return NULL;
  return cn_op_error(op, "%s does not hold the same kind of element as %s", cn_type_text(result),
                     cn_type_text(operand));
}

static int64_t quantized_axis(cn_type type) {
  return cn_is_quantized(type) ? cn_quantization_of(type).dimension : CN_PER_TENSOR;
}

// Nothing else could say what a dynamic size is, but one that has a bound can be carried over from the
// operand.
static cairn_status *check_result_is_determined(const cn_op *op) {
  cn_type result = cn_result_type(op, 0);
  size_t dynamic_count = 0;
  for (size_t i = 0; i < result->shape.count; i++) dynamic_count += result->shape.items[i] == CN_DYNAMIC;
  if (!dynamic_count ||
      (dynamic_count == 1 && result->layout && result->layout->def == &cn_stablehlo_bounds_def))
    return NULL;
  return cn_op_error(op, "the result's shape must be static, but for at most one bounded dimension");
}

static cairn_status *check_broadcast(const cn_op *op, cn_i64s dimensions, cn_i64s result_shape) {
  cn_type operand = cn_operand_type(op, 0);
  CN_TRY(cn_check_count(op, "dims", dimensions.count, operand->shape.count));
  CN_TRY(cn_check_dimensions(op, "dims", dimensions, result_shape.count));
  for (size_t i = 0; i < dimensions.count; i++) {
    int64_t size = operand->shape.items[i], target = result_shape.items[dimensions.items[i]];
    if (size != 1 && !cn_may_be_equal(size, target))
      return cn_op_error(op, "cannot stretch dimension %zu from size %" PRId64 " to %" PRId64, i, size,
                         target);
  }
  int64_t axis = quantized_axis(operand);
  return check_moved_elements(op, axis == CN_PER_TENSOR ? axis : dimensions.items[axis]);
}

cairn_status *cn_stablehlo_verify_broadcast_in_dim(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_result_is_determined(op));
  return check_broadcast(op, cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op),
                         cn_result_type(op, 0)->shape);
}

cairn_status *cn_stablehlo_verify_dynamic_broadcast_in_dim(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_check_shape_operand(arena, op, cn_operand(op, 1)));
  cn_i64s shape = cn_result_type(op, 0)->shape;
  cn_constant_extents(arena, cn_operand(op, 1), &shape);
  CN_TRY(check_broadcast(op, cn_stablehlo_dynamic_broadcast_in_dim_broadcast_dimensions(op), shape));
  return cn_check_disjoint_dimensions(op, "a hint about expansion",
                                      cn_stablehlo_dynamic_broadcast_in_dim_known_expanding_dimensions(op),
                                      cn_stablehlo_dynamic_broadcast_in_dim_known_nonexpanding_dimensions(op),
                                      cn_operand_type(op, 0)->shape.count);
}

cairn_status *cn_stablehlo_infer_broadcast(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type operand = cn_operand_type(op, 0);
  cn_i64s sizes = cn_stablehlo_broadcast_broadcast_sizes(op);
  CN_TRY(check_sizes(op, "sizes", sizes));
  *out_types = cn_tensor_type(cn_i64s_join(arena, sizes, operand->shape), operand->element);
  return NULL;
}

static cairn_status *check_reshape(const cn_op *op, cn_i64s to) {
  cn_i64s from = cn_operand_type(op, 0)->shape;
  int64_t from_axis = quantized_axis(cn_operand_type(op, 0)), to_axis = quantized_axis(cn_result_type(op, 0));
  CN_TRY(check_moved_elements(op, to_axis));
  if (cn_i64s_contains(from, CN_DYNAMIC) || cn_i64s_contains(to, CN_DYNAMIC)) return NULL;
  if (cn_i64s_product(from) != cn_i64s_product(to))
    return cn_op_error(op, "the operand has %" PRId64 " elements, but the result has %" PRId64,
                       cn_i64s_product(from), cn_i64s_product(to));
  if (from_axis != CN_PER_TENSOR && (from.items[from_axis] != to.items[to_axis] ||
                                     cn_i64s_product((cn_i64s){from.items, (size_t)from_axis}) !=
                                         cn_i64s_product((cn_i64s){to.items, (size_t)to_axis})))
    return cn_op_error(op, "would move elements along the quantized dimension");
  return NULL;
}

cairn_status *cn_stablehlo_verify_reshape(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_result_is_determined(op));
  return check_reshape(op, cn_result_type(op, 0)->shape);
}

cairn_status *cn_stablehlo_verify_dynamic_reshape(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_check_shape_operand(arena, op, cn_operand(op, 1)));
  cn_i64s shape = cn_result_type(op, 0)->shape;
  cn_constant_extents(arena, cn_operand(op, 1), &shape);
  return check_reshape(op, shape);
}

cairn_status *cn_stablehlo_infer_transpose(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type operand = cn_operand_type(op, 0);
  cn_i64s order = cn_stablehlo_transpose_permutation(op);
  if (order.count != operand->shape.count || !cn_is_permutation(order))
    return cn_op_error(op, "dims must name each of the %zu operand dimensions once", operand->shape.count);
  *out_types = resized(op, cn_i64s_gather(arena, operand->shape, order).items);
  return NULL;
}

cairn_status *cn_stablehlo_verify_moved_elements(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_moved_elements(op, CN_PER_TENSOR);
}

cairn_status *cn_stablehlo_verify_transpose(cn_arena *arena, const cn_op *op) {
  (void)arena;
  int64_t axis = quantized_axis(cn_operand_type(op, 0));
  return check_moved_elements(op, cn_i64s_find(cn_stablehlo_transpose_permutation(op), axis));
}

cairn_status *cn_stablehlo_infer_reverse(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  *out_types = cn_operand_type(op, 0);
  return cn_check_dimensions(op, "dims", cn_stablehlo_reverse_dimensions(op), (*out_types)->shape.count);
}

cairn_status *cn_stablehlo_infer_slice(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_i64s starts = cn_stablehlo_slice_start_indices(op), limits = cn_stablehlo_slice_limit_indices(op);
  cn_i64s strides = cn_stablehlo_slice_strides(op);
  size_t rank = cn_operand_type(op, 0)->shape.count;
  CN_TRY(cn_check_count(op, "start indices", starts.count, rank));
  CN_TRY(cn_check_count(op, "limit indices", limits.count, rank));
  CN_TRY(cn_check_count(op, "strides", strides.count, rank));
  int64_t *sizes = copy_shape(arena, cn_operand_type(op, 0));
  for (size_t i = 0; i < rank; i++) {
    int64_t start = starts.items[i], limit = limits.items[i];
    if (start < 0 || start > limit || (sizes[i] != CN_DYNAMIC && limit > sizes[i]))
      return cn_op_error(op, "%" PRId64 ":%" PRId64 " is not a range within dimension %zu of %s", start,
                         limit, i, cn_type_text(cn_operand_type(op, 0)));
    if (strides.items[i] < 1) return cn_op_error(op, "strides must be positive");
    sizes[i] = cn_divide_up(limit - start, strides.items[i]);
  }
  *out_types = resized(op, sizes);
  return NULL;
}

// Operands from `first` on each have one element for each dimension of the first operand.
static cairn_status *check_extent_operands(const cn_op *op, size_t first) {
  cn_type operand = cn_operand_type(op, 0), result = cn_result_type(op, 0);
  if (result->element != operand->element || result->shape.count != operand->shape.count)
    return cn_op_error(op, "the result must have the operand's rank and element type");
  for (size_t i = first; i < op->operands.count; i++) {
    if (cn_operand_type(op, i) != cn_operand_type(op, first))
      return cn_op_error(op, "the last three operands must have one type");
    CN_TRY(check_extent_count(op, cn_operand(op, i), operand->shape.count));
  }
  return NULL;
}

cairn_status *cn_stablehlo_verify_real_dynamic_slice(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_extent_operands(op, 1);
}

static cairn_status *check_box(const cn_op *op, cn_values starts, cn_i64s sizes) {
  cn_i64s shape = cn_operand_type(op, 0)->shape;
  CN_TRY(cn_check_count(op, "start indices", starts.count, shape.count));
  CN_TRY(cn_check_count(op, "the slice's dimensions", sizes.count, shape.count));
  for (size_t i = 0; i < shape.count; i++) {
    if (starts.items[i]->type != starts.items[0]->type)
      return cn_op_error(op, "start indices must have one type");
    if (shape.items[i] != CN_DYNAMIC && sizes.items[i] > shape.items[i])
      return cn_op_error(op, "a slice of size %" PRId64 " does not fit in dimension %zu of %s",
                         sizes.items[i], i, cn_type_text(cn_operand_type(op, 0)));
  }
  return NULL;
}

cairn_status *cn_stablehlo_infer_dynamic_slice(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_i64s sizes = cn_stablehlo_dynamic_slice_slice_sizes(op);
  CN_TRY(check_box(op, cn_stablehlo_dynamic_slice_start_indices(op), sizes));
  CN_TRY(check_sizes(op, "sizes", sizes));
  *out_types = resized(op, sizes.items);
  return NULL;
}

cairn_status *cn_stablehlo_infer_dynamic_update_slice(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_type update = cn_stablehlo_dynamic_update_slice_update(op)->type;
  *out_types = cn_operand_type(op, 0);
  if (update->element != (*out_types)->element)
    return cn_op_error(op, "the update must have the operand's element type");
  return check_box(op, cn_stablehlo_dynamic_update_slice_start_indices(op), update->shape);
}

cairn_status *cn_stablehlo_infer_concatenate(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  if (!op->operands.count) return cn_op_error(op, "has no inputs");
  cn_type first = cn_operand_type(op, 0);
  int64_t axis = cn_stablehlo_concatenate_dimension(op);
  CN_TRY(cn_check_dimension(op, "dim", axis, first->shape.count));
  int64_t *sizes = copy_shape(arena, first);
  for (size_t position = 1; position < op->operands.count; position++) {
    cn_i64s shape = cn_operand_type(op, position)->shape;
    CN_TRY(cn_check_count(op, "each input's dimensions", shape.count, first->shape.count));
    for (int64_t i = 0; i < (int64_t)shape.count; i++) {
      if (i != axis) {
        if (!cn_may_be_equal(sizes[i], shape.items[i]))
          return cn_op_error(op, "inputs differ in the size of dimension %" PRId64, i);
        sizes[i] = cn_max(sizes[i], shape.items[i]);
      } else if (sizes[i] == CN_DYNAMIC || shape.items[i] == CN_DYNAMIC) {
        sizes[i] = CN_DYNAMIC;
      } else if (__builtin_add_overflow(sizes[i], shape.items[i], &sizes[i])) {
        return cn_op_error(op, "the result's size overflows");
      }
    }
  }
  *out_types = resized(op, sizes);
  return NULL;
}

static cairn_status *infer_padded(cn_arena *arena, const cn_op *op, cn_i64s low, cn_i64s high,
                                  cn_i64s interior, cn_type *out_type) {
  size_t rank = cn_operand_type(op, 0)->shape.count;
  CN_TRY(cn_check_count(op, "low paddings", low.count, rank));
  CN_TRY(cn_check_count(op, "high paddings", high.count, rank));
  CN_TRY(cn_check_count(op, "interior paddings", interior.count, rank));
  CN_TRY(check_sizes(op, "interior padding", interior));
  int64_t *sizes = copy_shape(arena, cn_operand_type(op, 0));
  for (size_t i = 0; i < rank; i++) {
    if (sizes[i] == CN_DYNAMIC) continue;
    __int128 size =
        (__int128)cn_max(sizes[i] - 1, 0) * interior.items[i] + sizes[i] + low.items[i] + high.items[i];
    if (size < 0 || size > INT64_MAX)
      return cn_op_error(op, "padding makes dimension %zu %s", i, size < 0 ? "negative" : "overflow");
    sizes[i] = (int64_t)size;
  }
  *out_type = resized(op, sizes);
  return NULL;
}

cairn_status *cn_stablehlo_infer_pad(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  return infer_padded(arena, op, cn_stablehlo_pad_edge_padding_low(op),
                      cn_stablehlo_pad_edge_padding_high(op), cn_stablehlo_pad_interior_padding(op),
                      out_types);
}

cairn_status *cn_stablehlo_verify_dynamic_pad(cn_arena *arena, const cn_op *op) {
  CN_TRY(check_extent_operands(op, 2));
  if (cn_operand_type(op, 1)->element != cn_operand_type(op, 0)->element)
    return cn_op_error(op, "the padding value must have the operand's element type");
  cn_i64s amounts[3] = {0};
  bool are_known = true;
  for (size_t i = 0; i < CN_COUNT(amounts); i++)
    are_known &= cn_constant_extents(arena, cn_operand(op, 2 + i), &amounts[i]);
  if (!are_known) return check_sizes(op, "interior padding", amounts[2]);
  cn_type padded = NULL;
  CN_TRY(infer_padded(arena, op, amounts[0], amounts[1], amounts[2], &padded));
  return cn_check_compatible(op, "result", cn_result_type(op, 0), padded);
}

cairn_status *cn_stablehlo_infer_get_dimension_size(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  *out_types = cn_tensor_type(CN_NO_I64S, cn_op_context(op)->i32);
  return cn_check_dimension(op, "dim", cn_stablehlo_get_dimension_size_dimension(op),
                            cn_operand_type(op, 0)->shape.count);
}

cairn_status *cn_stablehlo_infer_set_dimension_size(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  int64_t dimension = cn_stablehlo_set_dimension_size_dimension(op);
  CN_TRY(cn_check_dimension(op, "dim", dimension, cn_operand_type(op, 0)->shape.count));
  if (cn_operand_type(op, 1)->element != cn_op_context(op)->i32)
    return cn_op_error(op, "the size must be an i32");
  int64_t *sizes = copy_shape(arena, cn_operand_type(op, 0));
  sizes[dimension] = CN_DYNAMIC;
  *out_types = resized(op, sizes);
  return NULL;
}
