// Products and convolutions.
#include "convert/to_tensorrt/rules.h"

static const char needs_floats[] = "multiplies integers, which TensorRT does only for quantized layers";

// A product of narrow floats may ask for a wider result, and is then computed in that type.
static cn_value *factor(const cn_network *network, const cn_op *op, size_t position) {
  cn_type left = cn_operand_type(op, 0)->element, result = cn_result_type(op, 0)->element;
  if (left != cn_operand_type(op, 1)->element || left != result) left = cn_op_context(op)->f32;
  return cn_trt_cast(network, cn_operand(op, position), left);
}

static bool is_of_floats(const cn_op *op) {
  return cn_holds_floats(cn_operand(op, 0)) && cn_holds_floats(cn_operand(op, 1)) &&
         cn_holds_floats(cn_result(op, 0));
}

// How matrix_multiply would read an operand, or -1 if it cannot.
static int64_t matrix_operation(size_t rank, cn_i64s batch, cn_i64s contracting, bool is_left) {
  if (!cn_i64s_is_sequence(batch) || contracting.count != 1 || rank > batch.count + 2) return -1;
  if (rank == batch.count + 1) return CN_TENSORRT_MATRIX_OPERATION_K_VECTOR;
  bool is_depth_last = contracting.items[0] == (int64_t)rank - 1;
  return is_depth_last == is_left ? CN_TENSORRT_MATRIX_OPERATION_K_NONE
                                  : CN_TENSORRT_MATRIX_OPERATION_K_TRANSPOSE;
}

// Letters go to the batch dimensions, the contracted ones, and then the others of each operand.
static cn_attr equation(cn_arena *arena, const cn_op *op, const cn_dot_dimensions *dot) {
  cn_buffer text = {.arena = arena}, result = {.arena = arena};
  for (size_t i = 0; i < dot->lhs_batch.count; i++) cn_buffer_format(&result, "%c", 'a' + (int)i);
  int64_t next = (int64_t)(dot->lhs_batch.count + dot->lhs_contracting.count);
  const cn_i64s shared[] = {cn_i64s_join(arena, dot->lhs_batch, dot->lhs_contracting),
                            cn_i64s_join(arena, dot->rhs_batch, dot->rhs_contracting)};
  for (size_t side = 0; side < 2; side++) {
    for (size_t axis = 0; axis < cn_operand_type(op, side)->shape.count; axis++) {
      int64_t letter = cn_i64s_find(shared[side], (int64_t)axis);
      if (letter < 0) cn_buffer_format(&result, "%c", 'a' + (int)(letter = next++));
      cn_buffer_format(&text, "%c", 'a' + (int)letter);
    }
    cn_buffer_append(&text, cn_text(side ? "->" : ","));
  }
  cn_buffer_append(&text, cn_buffer_text(&result));
  return cn_string_attr(cn_op_context(op), cn_buffer_text(&text));
}

const char *cn_trt_convert_dot(const cn_network *network, cn_op *op, cn_value **out_results) {
  if (!is_of_floats(op)) return needs_floats;
  cn_dot_dimensions dot = cn_dot_dimensions_of(network->arena, op);
  cn_value *left = factor(network, op, 0), *right = factor(network, op, 1), *product;
  int64_t first = matrix_operation(cn_shape_of(left).count, dot.lhs_batch, dot.lhs_contracting, true);
  int64_t second = matrix_operation(cn_shape_of(right).count, dot.rhs_batch, dot.rhs_contracting, false);
  if (!cn_shape_of(left).count || !cn_shape_of(right).count)
    product = CN_TRT_BINARY(network, PROD, left, right);
  else if (network->prefers_einsum || first < 0 || second < 0)
    product = cn_tensorrt_einsum_build(network->builder, CN_VALUES(left, right),
                                       equation(network->arena, op, &dot));
  else
    product = cn_tensorrt_matrix_multiply_build(network->builder, left, right, first, second);
  *out_results = cn_trt_cast(network, product, cn_result_type(op, 0)->element);
  return NULL;
}

static cn_i64s places_last(const cn_network *network, int64_t first, int64_t second, cn_i64s places) {
  return cn_i64s_join(network->arena, CN_I64S(first, second), places);
}

static cn_value *reverse_places(const cn_network *network, cn_value *kernel, cn_i64s reversed, bool where) {
  for (size_t i = 0; i < reversed.count; i++)
    if (reversed.items[i] == where) kernel = cn_trt_reverse(network, kernel, (int64_t)i + 2);
  return kernel;
}

// A dilated input is the mark of a transposed convolution, which need not multiply the holes. Returns null if
// this one has some other form.
static cn_value *deconvolve(const cn_network *network, cn_value *input, cn_value *kernel, cn_window window) {
  if (cn_i64s_product(window.base_dilations) == 1 || cn_i64s_product(window.strides) != 1 ||
      cn_i64s_product(window.window_dilations) != 1)
    return NULL;
  for (size_t i = 0; i < window.sizes.count; i++) {
    int64_t full = window.sizes.items[i] - 1, low = window.low.items[i], high = window.high.items[i];
    if (cn_min(low, high) < 0 || cn_max(low, high) > full) return NULL;
    window.low = cn_trt_with(network, window.low, (int64_t)i, full - low);
    window.high = cn_trt_with(network, window.high, (int64_t)i, full - high);
  }
  cn_i64s places = cn_other_dimensions(network->arena, window.sizes.count + 2, CN_I64S(0, 1), CN_NO_I64S);
  kernel = reverse_places(network, cn_trt_transpose(network, kernel, places_last(network, 1, 0, places)),
                          window.reversed, false);
  return cn_tensorrt_deconvolution_build(network->builder, input, kernel, window.base_dilations, window.low,
                                         window.high, window.window_dilations, 1);
}

static cn_value *convolve(const cn_network *network, cn_value *input, cn_value *kernel, cn_window window,
                          int64_t groups) {
  for (size_t i = 0; i < window.sizes.count; i++) {
    int64_t low = window.low.items[i], high = window.high.items[i],
            holes = window.base_dilations.items[i] - 1;
    if (!holes && cn_min(low, high) >= 0) continue;
    cn_value *zero = cn_trt_reshape(network, cn_trt_number(network, input, 0), CN_NO_I64S);
    input = cn_trt_pad(network, input, zero, (int64_t)i + 2, low, high, holes);
    window.low = cn_trt_with(network, window.low, (int64_t)i, 0);
    window.high = cn_trt_with(network, window.high, (int64_t)i, 0);
  }
  return cn_tensorrt_convolution_build(network->builder, input,
                                       reverse_places(network, kernel, window.reversed, true), window.strides,
                                       window.low, window.high, window.window_dilations, groups);
}

const char *cn_trt_convert_convolution(const cn_network *network, cn_op *op, cn_value **out_results) {
  if (!is_of_floats(op)) return needs_floats;
  if (cn_stablehlo_convolution_batch_group_count(op) != 1) return "has batch groups, which TensorRT lacks";
  cn_window window = cn_window_of(network->arena, op);
  if (window.sizes.count < 1 || window.sizes.count > 3) return "must have one to three spatial dimensions";
  cn_conv_dimensions at = cn_conv_dimensions_of(op);
  if (!cn_trt_can_slide(cn_i64s_gather(network->arena, cn_operand_type(op, 0)->shape, at.input_spatial),
                        &window))
    return "has a window that TensorRT cannot count";
  cn_value *input =
      cn_trt_transpose(network, factor(network, op, 0),
                       places_last(network, at.input_batch, at.input_feature, at.input_spatial));
  cn_value *kernel = cn_trt_transpose(
      network, factor(network, op, 1),
      places_last(network, at.kernel_output_feature, at.kernel_input_feature, at.kernel_spatial));
  int64_t groups = cn_stablehlo_convolution_feature_group_count(op);
  cn_value *output = groups == 1 ? deconvolve(network, input, kernel, window) : NULL;
  if (!output) output = convolve(network, input, kernel, window, groups);
  output = cn_trt_cast(network, output, cn_result_type(op, 0)->element);
  *out_results = cn_trt_transpose(
      network, output,
      cn_trt_inverse(network, places_last(network, at.output_batch, at.output_feature, at.output_spatial)));
  return NULL;
}
