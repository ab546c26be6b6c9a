// Convolutions, as sums of products over a padded input.
//
// Dilating the input by d, as transposed convolutions and the gradients of strided ones do, leaves d - 1
// zeros for each element. Rather than multiply those, the outputs are split into d phases. Each phase is a
// plain convolution with every d-th tap of the kernel, and is then written to every d-th place of the result.
#include "convert/stablehlo_to_linalg/product.h"

// Each phase is compiled apart.
enum { MAX_PHASES = 16 };

// One spatial dimension of one phase. Output q and tap t read element offset + q * stride + t * dilation of
// the padded input, and element first_tap + t * period of the kernel. They go to place first + q * period.
typedef struct axis {
  int64_t period, first;
  int64_t tap_count;
  int64_t offset, first_tap;
} axis;

// The coefficients of one dimension's subscript for each loop, then its constant.
typedef int64_t subscript[CN_MAX_LOOPS + 1];

typedef struct convolution {
  cn_lowering *lowering;
  const cn_op *op;
  cn_conv_dimensions numbers;
  cn_window window;
  axis *axes;
  // The loops of the current phase, as they are being added.
  CN_LIST(int64_t) extents;
  subscript *input, *kernel;
} convolution;

static size_t add_loop(convolution *convolve, int64_t extent) {
  CN_PUSH(convolve->lowering->arena, &convolve->extents, extent);
  return convolve->extents.count - 1;
}

// The output's features are a loop over groups, if there are several, and one over the features of a group.
// Each group reads its own share of the input's features, or of its batch.
static void add_feature_loops(convolution *convolve, int64_t features) {
  int64_t batch_groups = cn_stablehlo_convolution_batch_group_count(convolve->op);
  int64_t groups = batch_groups * cn_stablehlo_convolution_feature_group_count(convolve->op);
  int64_t *kernel_feature = convolve->kernel[convolve->numbers.kernel_output_feature];
  if (groups > 1) {
    int64_t shared = batch_groups > 1 ? convolve->numbers.input_batch : convolve->numbers.input_feature;
    size_t loop = add_loop(convolve, groups);
    convolve->input[shared][loop] = cn_shape(cn_operand(convolve->op, 0)).items[shared] / groups;
    kernel_feature[loop] = features / groups;
  }
  if (groups == 1 || features > groups) kernel_feature[add_loop(convolve, features / groups)] = 1;
}

static void add_output_loops(convolution *convolve, cn_i64s shape) {
  for (int64_t i = 0; i < (int64_t)shape.count; i++) {
    int64_t spatial = cn_i64s_find(convolve->numbers.output_spatial, i);
    if (spatial >= 0) {
      int64_t *place = convolve->input[convolve->numbers.input_spatial.items[spatial]];
      place[add_loop(convolve, shape.items[i])] =
          cn_window_stride(&convolve->window, (size_t)spatial, shape.items[i]);
      place[CN_MAX_LOOPS] = convolve->axes[spatial].offset;
    } else if (i == convolve->numbers.output_feature) {
      add_feature_loops(convolve, shape.items[i]);
    } else {
      convolve->input[convolve->numbers.input_batch][add_loop(convolve, shape.items[i])] = 1;
    }
  }
}

// In the order of the kernel's dimensions. One with a single tap or feature needs no loop.
static void add_reduction_loops(convolution *convolve) {
  cn_i64s shape = cn_shape(cn_operand(convolve->op, 1));
  for (int64_t i = 0; i < (int64_t)shape.count; i++) {
    int64_t spatial = cn_i64s_find(convolve->numbers.kernel_spatial, i);
    if (spatial >= 0) {
      axis along = convolve->axes[spatial];
      convolve->kernel[i][CN_MAX_LOOPS] = along.first_tap;
      if (along.tap_count == 1) continue;
      size_t loop = add_loop(convolve, along.tap_count);
      convolve->kernel[i][loop] = along.period;
      convolve->input[convolve->numbers.input_spatial.items[spatial]][loop] =
          convolve->window.window_dilations.items[spatial];
    } else if (i == convolve->numbers.kernel_input_feature && shape.items[i] != 1) {
      size_t loop = add_loop(convolve, shape.items[i]);
      convolve->kernel[i][loop] = convolve->input[convolve->numbers.input_feature][loop] = 1;
    }
  }
}

static cn_attr map_of(const convolution *convolve, subscript *subscripts, size_t rank) {
  size_t loop_count = convolve->extents.count;
  cn_linear_map map = cn_linear_map_make(convolve->lowering->arena, loop_count, rank);
  for (size_t i = 0; i < rank; i++) {
    memcpy(cn_linear_row(map, i), subscripts[i], loop_count * sizeof(int64_t));
    cn_linear_row(map, i)[loop_count] = subscripts[i][CN_MAX_LOOPS];
  }
  return cn_linear_map_attr(convolve->lowering->context, map);
}

static cn_value *convolve_phase(convolution *convolve, cn_value *input, cn_value *kernel, cn_i64s shape) {
  cn_lowering *lowering = convolve->lowering;
  convolve->extents.count = 0;
  convolve->input = CN_NEW(lowering->arena, subscript, shape.count);
  convolve->kernel = CN_NEW(lowering->arena, subscript, shape.count);
  add_output_loops(convolve, shape);
  cn_product sum = {.factors = {input, kernel}, .parallel_count = convolve->extents.count};
  add_reduction_loops(convolve);
  sum.extents = CN_SPAN(cn_i64s, convolve->extents);
  sum.maps[0] = map_of(convolve, convolve->input, shape.count);
  sum.maps[1] = map_of(convolve, convolve->kernel, shape.count);
  return cn_reshaped(lowering, cn_multiply_and_sum(lowering, convolve->op, &sum), shape);
}

// Sets each axis's period, and returns the number of phases.
static int64_t choose_periods(const convolution *convolve) {
  int64_t phase_count = 1;
  for (size_t i = 0; i < convolve->numbers.input_spatial.count; i++) {
    int64_t dilation = convolve->window.base_dilations.items[i];
    int64_t size = cn_shape(cn_result(convolve->op, 0)).items[convolve->numbers.output_spatial.items[i]];
    bool splits = convolve->window.strides.items[i] == 1 && convolve->window.window_dilations.items[i] == 1 &&
                  dilation <= cn_min(size, MAX_PHASES / phase_count);
    convolve->axes[i].period = splits ? dilation : 1;
    phase_count *= convolve->axes[i].period;
  }
  return phase_count;
}

static int64_t divide_down(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0); }

// Sets the axes for one phase, and returns the shape of its outputs.
static cn_i64s enter_phase(const convolution *convolve, int64_t phase) {
  cn_i64s shape = cn_shape(cn_result(convolve->op, 0));
  int64_t *sizes = cn_copy_i64s(convolve->lowering, shape);
  for (size_t i = 0; i < convolve->numbers.input_spatial.count; i++) {
    axis *along = &convolve->axes[i];
    int64_t low = convolve->window.low.items[i];
    along->first = phase % along->period;
    phase /= along->period;
    int64_t skipped = divide_down(low - along->first, along->period);
    along->first_tap = low - along->first - skipped * along->period;
    along->offset = divide_down(low, along->period) - skipped;
    along->tap_count =
        cn_divide_up(cn_max(convolve->window.sizes.items[i] - along->first_tap, 0), along->period);
    int64_t *size = &sizes[convolve->numbers.output_spatial.items[i]];
    *size = cn_divide_up(*size - along->first, along->period);
  }
  return (cn_i64s){sizes, shape.count};
}

static cn_value *padded_input(const convolution *convolve) {
  cn_lowering *lowering = convolve->lowering;
  cn_value *input = cn_operand(convolve->op, 0);
  cn_padding *paddings = CN_NEW(lowering->arena, cn_padding, cn_shape(input).count);
  for (size_t i = 0; i < convolve->numbers.input_spatial.count; i++) {
    cn_padding whole = cn_window_padding(&convolve->window, i);
    int64_t period = convolve->axes[i].period;
    paddings[convolve->numbers.input_spatial.items[i]] =
        period == 1 ? whole : (cn_padding){divide_down(whole.low, period), divide_down(whole.high, period)};
  }
  return cn_padded_in_memory(lowering, input, cn_emit_number(&lowering->builder, input->type->element, 0),
                             paddings);
}

static cn_value *reversed_kernel(const convolution *convolve) {
  CN_LIST(int64_t) dimensions = {0};
  for (size_t i = 0; i < convolve->numbers.kernel_spatial.count; i++)
    if (convolve->window.reversed.items[i])
      CN_PUSH(convolve->lowering->arena, &dimensions, convolve->numbers.kernel_spatial.items[i]);
  return cn_reversed(convolve->lowering, cn_operand(convolve->op, 1), CN_SPAN(cn_i64s, dimensions));
}

static cn_value *place_phase(const convolution *convolve, cn_value *outputs, cn_value *result) {
  cn_lowering *lowering = convolve->lowering;
  cn_i64s shape = cn_shape(outputs);
  cn_structured_body body =
      cn_sweep_begin(lowering, shape, CN_VALUES(outputs),
                     CN_ATTRS(cn_identity_map(lowering->context, shape.count)), CN_VALUES(result));
  cn_value **indices = cn_loop_indices(lowering, &body, shape);
  for (size_t i = 0; i < convolve->numbers.output_spatial.count; i++) {
    cn_value **index = &indices[convolve->numbers.output_spatial.items[i]];
    *index = cn_index_scale(&body.builder, *index, convolve->axes[i].period);
    *index = cn_index_offset(&body.builder, *index, convolve->axes[i].first);
  }
  return cn_generic_end(&body, cn_write(&body.builder, body.inputs.items[0], body.outputs.items[0], indices));
}

cn_value *cn_lower_convolution(cn_lowering *lowering, const cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  if (cn_is_empty(cn_operand(op, 0)) || cn_is_empty(cn_operand(op, 1))) return cn_zeros(lowering, type);
  convolution convolve = {.lowering = lowering,
                          .op = op,
                          .numbers = cn_conv_dimensions_of(op),
                          .window = cn_window_of(lowering->arena, op),
                          .axes = CN_NEW(lowering->arena, axis, type->shape.count)};
  int64_t phase_count = choose_periods(&convolve);
  cn_value *input = padded_input(&convolve);
  cn_value *kernel = reversed_kernel(&convolve);
  if (phase_count == 1) return convolve_phase(&convolve, input, kernel, enter_phase(&convolve, 0));
  cn_value *result = cn_empty(lowering, type);
  for (int64_t phase = 0; phase < phase_count; phase++)
    result = place_phase(&convolve, convolve_phase(&convolve, input, kernel, enter_phase(&convolve, phase)),
                         result);
  return result;
}
