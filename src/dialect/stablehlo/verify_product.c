// Types of StableHLO's products, transforms, factorizations and normalizations.
#include "dialect/stablehlo/types.h"

cairn_status *cn_check_precisions(const cn_op *op, cn_attr config, const cn_attr_def *precision) {
  if (!config) return NULL;
  if (config->children.count > 2)
    return cn_op_error(op, "precision_config has more entries than there are factors");
  for (size_t i = 0; i < config->children.count; i++)
    if (config->children.items[i]->def != precision)
      return cn_op_error(op, "precision_config must list precisions");
  return NULL;
}

static cairn_status *check_pairs(const cn_op *op, const char *kind, cn_i64s lhs, cn_i64s rhs) {
  if (lhs.count != rhs.count)
    return cn_op_error(op, "lhs and rhs must have equally many %s dimensions", kind);
  for (size_t i = 0; i < lhs.count; i++) {
    int64_t left = cn_operand_type(op, 0)->shape.items[lhs.items[i]];
    int64_t right = cn_operand_type(op, 1)->shape.items[rhs.items[i]];
    if (!cn_may_be_equal(left, right))
      return cn_op_error(op, "a %s dimension has size %" PRId64 " in lhs but %" PRId64 " in rhs", kind, left,
                         right);
  }
  return NULL;
}

cairn_status *cn_check_dot_dimensions(const cn_op *op, const cn_dot_dimensions *dimensions) {
  CN_TRY(cn_check_disjoint_dimensions(op, "lhs's side of the product", dimensions->lhs_batch,
                                      dimensions->lhs_contracting, cn_operand_type(op, 0)->shape.count));
  CN_TRY(cn_check_disjoint_dimensions(op, "rhs's side of the product", dimensions->rhs_batch,
                                      dimensions->rhs_contracting, cn_operand_type(op, 1)->shape.count));
  CN_TRY(check_pairs(op, "batching", dimensions->lhs_batch, dimensions->rhs_batch));
  return check_pairs(op, "contracting", dimensions->lhs_contracting, dimensions->rhs_contracting);
}

cairn_status *cn_dot_shape(cn_arena *arena, const cn_op *op, cn_i64s *out_shape) {
  cn_i64s lhs = cn_operand_type(op, 0)->shape, rhs = cn_operand_type(op, 1)->shape;
  if (op->id == CN_STABLEHLO_DOT && (lhs.count < 1 || lhs.count > 2 || rhs.count < 1 || rhs.count > 2))
    return cn_op_error(op, "operands must be vectors or matrices");
  cn_dot_dimensions dimensions = cn_dot_dimensions_of(arena, op);
  CN_TRY(cn_check_dot_dimensions(op, &dimensions));
  *out_shape = cn_in_product_order(arena, &dimensions, lhs, rhs);
  return NULL;
}

// The algorithms that StableHLO lists, beside those that take 8-bit floats to f32.
static const struct {
  cn_float_format operands, accumulation;
  int64_t products;
} known_algorithms[] = {{CN_F16, CN_F16, 1},  {CN_F16, CN_F32, 1},  {CN_BF16, CN_BF16, 1},
                        {CN_BF16, CN_F32, 1}, {CN_BF16, CN_F32, 3}, {CN_BF16, CN_F32, 6},
                        {CN_BF16, CN_F32, 9}, {CN_TF32, CN_F32, 1}, {CN_TF32, CN_F32, 3},
                        {CN_F32, CN_F32, 1},  {CN_F64, CN_F64, 1}};

static bool is_float8(cn_type type) {
  return type->kind == CN_TYPE_FLOAT && type->width == 8 && type->format != CN_F8E8M0FNU;
}

static bool is_known_algorithm(cn_attr algorithm) {
  cn_type lhs = cn_stablehlo_dot_algorithm_get_lhs_precision_type(algorithm);
  cn_type rhs = cn_stablehlo_dot_algorithm_get_rhs_precision_type(algorithm);
  cn_type accumulation = cn_stablehlo_dot_algorithm_get_accumulation_type(algorithm);
  int64_t products = cn_stablehlo_dot_algorithm_get_num_primitive_operations(algorithm);
  if (cn_stablehlo_dot_algorithm_get_lhs_component_count(algorithm) != 1 ||
      cn_stablehlo_dot_algorithm_get_rhs_component_count(algorithm) != 1)
    return false;
  if (is_float8(lhs) && is_float8(rhs)) return cn_type_is_float(accumulation, CN_F32) && products == 1;
  if (lhs != rhs || cn_stablehlo_dot_algorithm_get_allow_imprecise_accumulation(algorithm)) return false;
  for (size_t i = 0; i < CN_COUNT(known_algorithms); i++)
    if (cn_type_is_float(lhs, known_algorithms[i].operands) &&
        cn_type_is_float(accumulation, known_algorithms[i].accumulation) &&
        products == known_algorithms[i].products)
      return true;
  return false;
}

static cairn_status *check_algorithm(const cn_op *op) {
  cn_attr algorithm = cn_stablehlo_dot_general_algorithm(op),
          config = cn_stablehlo_dot_general_precision_config(op);
  if (!algorithm) return NULL;
  for (size_t i = 0; config && i < config->children.count; i++)
    if (config->children.items[i]->integer != CN_STABLEHLO_PRECISION_DEFAULT)
      return cn_op_error(op, "cannot have both an algorithm and a precision other than DEFAULT");
  return is_known_algorithm(algorithm) ? NULL
                                       : cn_op_error(op, "the algorithm is not one that StableHLO defines");
}

static bool has_quantized_value(const cn_op *op) {
  return cn_is_quantized(cn_operand_type(op, 0)) || cn_is_quantized(cn_operand_type(op, 1)) ||
         cn_is_quantized(cn_result_type(op, 0));
}

// Either all three are quantized, or only the weights are.
static cairn_status *check_quantized_product(const cn_op *op) {
  cn_type lhs = cn_operand_type(op, 0), rhs = cn_operand_type(op, 1), result = cn_result_type(op, 0);
  if (!cn_is_quantized(rhs) || cn_is_quantized(lhs) != cn_is_quantized(result))
    return cn_op_error(op, "either rhs alone or all of lhs, rhs and the result may be quantized");
  if (cn_expressed_element(lhs) != cn_expressed_element(rhs) ||
      cn_expressed_element(lhs) != cn_expressed_element(result))
    return cn_op_error(op, "lhs, rhs and the result must stand for one type of float");
  if (cn_is_quantized(lhs) && cn_quantization_of(lhs).storage != cn_quantization_of(rhs).storage)
    return cn_op_error(op, "lhs and rhs must have one storage type");
  if (cn_is_quantized_per_axis(result) && !cn_is_quantized_per_axis(rhs))
    return cn_op_error(op, "the result is quantized per axis, but rhs is not");
  return NULL;
}

static cairn_status *check_quantized_dot(cn_arena *arena, const cn_op *op) {
  CN_TRY(check_quantized_product(op));
  cn_quantization weights = cn_quantization_of(cn_operand_type(op, 1));
  for (size_t i = 0; i < weights.zero_points.count; i++)
    if (weights.zero_points.items[i]) return cn_op_error(op, "the zero points of rhs must be 0");
  if (cn_i64s_contains(cn_dot_dimensions_of(arena, op).rhs_contracting, weights.dimension))
    return cn_op_error(op, "rhs cannot be quantized along a contracting dimension");
  return NULL;
}

cairn_status *cn_stablehlo_verify_dot(cn_arena *arena, const cn_op *op) {
  bool is_general = op->id == CN_STABLEHLO_DOT_GENERAL;
  cn_attr config =
      is_general ? cn_stablehlo_dot_general_precision_config(op) : cn_stablehlo_dot_precision_config(op);
  CN_TRY(cn_check_precisions(op, config, &cn_stablehlo_precision_def));
  cn_i64s shape;
  CN_TRY(cn_dot_shape(arena, op, &shape));
  CN_TRY(cn_check_result_shape(op, shape));
  if (!is_general) return NULL;
  CN_TRY(check_algorithm(op));
  return has_quantized_value(op) ? check_quantized_dot(arena, op) : NULL;
}

static cairn_status *check_layout(const cn_op *op, const char *name, cn_i64s others, cn_i64s spatial,
                                  size_t rank) {
  if (spatial.count + others.count != rank)
    return cn_op_error(op, "%s has %zu dimensions, but the rank is %zu", name, spatial.count + others.count,
                       rank);
  return cn_check_disjoint_dimensions(op, name, others, spatial, rank);
}

static cairn_status *check_layouts(const cn_op *op, const cn_conv_dimensions *layout) {
  size_t rank = cn_operand_type(op, 0)->shape.count;
  CN_TRY(cn_check_count(op, "the kernel's dimensions", cn_operand_type(op, 1)->shape.count, rank));
  CN_TRY(check_layout(op, "the input's layout", CN_I64S(layout->input_batch, layout->input_feature),
                      layout->input_spatial, rank));
  CN_TRY(check_layout(op, "the kernel's layout",
                      CN_I64S(layout->kernel_input_feature, layout->kernel_output_feature),
                      layout->kernel_spatial, rank));
  return check_layout(op, "the output's layout", CN_I64S(layout->output_batch, layout->output_feature),
                      layout->output_spatial, rank);
}

static cairn_status *check_divides(const cn_op *op, const char *name, int64_t size, int64_t groups) {
  if (size == CN_DYNAMIC || size % groups == 0) return NULL;
  return cn_op_error(op, "cannot cut %" PRId64 " %s into %" PRId64 " groups", size, name, groups);
}

static cairn_status *check_groups(const cn_op *op, const cn_conv_dimensions *layout) {
  const int64_t *input = cn_operand_type(op, 0)->shape.items, *kernel = cn_operand_type(op, 1)->shape.items;
  int64_t feature_groups = cn_stablehlo_convolution_feature_group_count(op);
  int64_t batch_groups = cn_stablehlo_convolution_batch_group_count(op);
  if (cn_min(feature_groups, batch_groups) != 1)
    return cn_op_error(op, "both group counts must be positive, and one of them must be 1");
  int64_t features = input[layout->input_feature];
  CN_TRY(check_divides(op, "batch elements", input[layout->input_batch], batch_groups));
  CN_TRY(check_divides(op, "input features", features, feature_groups));
  CN_TRY(check_divides(op, "output features", kernel[layout->kernel_output_feature],
                       feature_groups * batch_groups));
  if (features != CN_DYNAMIC &&
      !cn_may_be_equal(features / feature_groups, kernel[layout->kernel_input_feature]))
    return cn_op_error(op, "each group has %" PRId64 " input features, but the kernel takes %" PRId64,
                       features / feature_groups, kernel[layout->kernel_input_feature]);
  return NULL;
}

static cairn_status *check_convolution_window(const cn_op *op, size_t count) {
  cn_attr reversal = cn_stablehlo_convolution_window_reversal(op);
  CN_TRY(cn_check_window_list(op, "strides", cn_stablehlo_convolution_window_strides(op).count, count));
  CN_TRY(cn_check_window_list(op, "lhs dilations", cn_stablehlo_convolution_lhs_dilation(op).count, count));
  CN_TRY(cn_check_window_list(op, "rhs dilations", cn_stablehlo_convolution_rhs_dilation(op).count, count));
  CN_TRY(cn_check_window_list(op, "reversal flags", reversal ? reversal->data.size : 0, count));
  if (op->id == CN_STABLEHLO_CONVOLUTION)
    return cn_check_padding(op, cn_stablehlo_convolution_padding(op), count);
  cn_type padding = cn_stablehlo_dynamic_conv_padding(op)->type;
  return cn_check_compatible(op, "padding", padding,
                             cn_tensor_type(CN_I64S((int64_t)count, 2), padding->element));
}

cairn_status *cn_convolution_shape(cn_arena *arena, const cn_op *op, cn_i64s *out_shape) {
  cn_i64s input = cn_operand_type(op, 0)->shape, kernel = cn_operand_type(op, 1)->shape;
  cn_conv_dimensions layout = cn_conv_dimensions_of(op);
  CN_TRY(check_layouts(op, &layout));
  CN_TRY(check_groups(op, &layout));
  CN_TRY(check_convolution_window(op, layout.input_spatial.count));
  cn_window window = cn_window_of(arena, op);
  cn_i64s spatial;
  CN_TRY(cn_window_shape(arena, op, cn_i64s_gather(arena, input, layout.input_spatial), &window, &spatial));
  bool knows_padding = op->id == CN_STABLEHLO_CONVOLUTION || cn_constant_attr(cn_operand(op, 2));
  int64_t *shape = CN_NEW(arena, int64_t, input.count);
  for (size_t i = 0; i < spatial.count; i++)
    shape[layout.output_spatial.items[i]] = knows_padding ? spatial.items[i] : CN_DYNAMIC;
  int64_t batch = input.items[layout.input_batch];
  shape[layout.output_batch] =
      batch == CN_DYNAMIC ? batch : batch / cn_stablehlo_convolution_batch_group_count(op);
  shape[layout.output_feature] = kernel.items[layout.kernel_output_feature];
  *out_shape = (cn_i64s){shape, input.count};
  return NULL;
}

static bool is_quantized_across(cn_type type, int64_t dimension) {
  return cn_is_quantized_per_axis(type) && cn_quantization_of(type).dimension != dimension;
}

cairn_status *cn_stablehlo_verify_convolution(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_check_precisions(op, cn_stablehlo_convolution_precision_config(op), &cn_stablehlo_precision_def));
  cn_i64s shape;
  CN_TRY(cn_convolution_shape(arena, op, &shape));
  CN_TRY(cn_check_result_shape(op, shape));
  cn_type input = cn_operand_type(op, 0), kernel = cn_operand_type(op, 1);
  if (!has_quantized_value(op))
    return input->element == kernel->element || (is_float8(input->element) && is_float8(kernel->element))
               ? NULL
               : cn_op_error(op, "the input and the kernel must have one element type");
  cn_conv_dimensions layout = cn_conv_dimensions_of(op);
  if (is_quantized_across(kernel, layout.kernel_output_feature) ||
      is_quantized_across(cn_result_type(op, 0), layout.output_feature))
    return cn_op_error(op, "only output features can be quantized per axis");
  return check_quantized_product(op);
}

cairn_status *cn_stablehlo_infer_fft(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type operand = cn_operand_type(op, 0), part = cn_part_type(operand->element);
  cn_i64s lengths = cn_stablehlo_fft_fft_length(op);
  bool from_real = cn_stablehlo_fft_fft_type(op) == CN_STABLEHLO_FFT_TYPE_RFFT;
  bool to_real = cn_stablehlo_fft_fft_type(op) == CN_STABLEHLO_FFT_TYPE_IRFFT;
  size_t rank = operand->shape.count;
  if (lengths.count < 1 || lengths.count > 3 || lengths.count > rank)
    return cn_op_error(op, "must transform one to three of the operand's dimensions, not %zu", lengths.count);
  if (from_real != (part == operand->element) || part->width < 32)
    return cn_op_error(op, "the operand must be %s", from_real ? "f32 or f64" : "complex");

  int64_t *sizes = cn_arena_copy(arena, operand->shape.items, rank, sizeof *sizes);
  for (size_t i = 0; (from_real || to_real) && i < lengths.count; i++) {
    size_t dimension = rank - lengths.count + i;
    int64_t length = lengths.items[i];
    if (length < 0) return cn_op_error(op, "lengths cannot be negative");
    // The spectrum of real numbers is symmetric, so only half of its last dimension is kept.
    int64_t spectrum = dimension + 1 == rank && length ? length / 2 + 1 : length;
    int64_t expected = from_real ? length : spectrum;
    if (!cn_may_be_equal(sizes[dimension], expected))
      return cn_op_error(op, "dimension %zu of the operand must have size %" PRId64, dimension, expected);
    sizes[dimension] = from_real ? spectrum : length;
  }
  *out_types = cn_tensor_type((cn_i64s){sizes, rank}, to_real ? part : cn_complex_type(part));
  return NULL;
}

cairn_status *cn_stablehlo_infer_cholesky(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  *out_types = cn_operand_type(op, 0);
  cn_i64s shape = (*out_types)->shape;
  if (shape.count < 2 || !cn_may_be_equal(shape.items[shape.count - 2], shape.items[shape.count - 1]))
    return cn_op_error(op, "a must hold square matrices, not %s", cn_type_text(*out_types));
  return NULL;
}

cairn_status *cn_stablehlo_infer_triangular_solve(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type a = NULL, b = cn_operand_type(op, 1);
  CN_TRY(cn_stablehlo_infer_cholesky(arena, op, &a));
  if (cn_stablehlo_triangular_solve_transpose_a(op) == CN_STABLEHLO_TRANSPOSE_TRANSPOSE_INVALID)
    return cn_op_error(op, "transpose_a must be NO_TRANSPOSE, TRANSPOSE or ADJOINT");
  size_t rank = a->shape.count;
  int64_t *sizes = cn_arena_copy(arena, a->shape.items, rank, sizeof *sizes);
  sizes[cn_stablehlo_triangular_solve_left_side(op) ? rank - 1 : rank - 2] = CN_DYNAMIC;
  *out_types = b;
  return cn_check_compatible(op, "b", b, cn_tensor_type((cn_i64s){sizes, rank}, a->element));
}

// Every operand and result is shaped either like the first operand, or like its feature dimension.
cairn_status *cn_stablehlo_infer_batch_norm(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_type operand = cn_operand_type(op, 0);
  cn_attr epsilon = cn_stablehlo_batch_norm_inference_epsilon(op);
  if (epsilon->kind != CN_ATTR_FLOAT) return cn_op_error(op, "epsilon must be a float");
  int64_t feature = cn_stablehlo_batch_norm_inference_feature_index(op);
  CN_TRY(cn_check_dimension(op, "feature_index", feature, operand->shape.count));
  cn_type features = cn_tensor_type(CN_I64S(operand->shape.items[feature]), operand->element);
  for (size_t i = 1; i < op->operands.count; i++) {
    bool is_gradient = op->id == CN_STABLEHLO_BATCH_NORM_GRAD && i + 1 == op->operands.count;
    CN_TRY(cn_check_compatible(op, op->def->operands.items[i].name, cn_operand_type(op, i),
                               is_gradient ? operand : features));
    if (!is_gradient) features = cn_refined_type(arena, features, cn_operand_type(op, i));
  }
  for (size_t i = 0; i < op->results.count; i++) out_types[i] = i ? features : operand;
  return NULL;
}
