// Sums of products: dot_general and convolution. Each is one generic whose first loops are the result's.
#include "convert/stablehlo_to_linalg/scalar.h"

static uint32_t float_width(cn_type type) {
  if (type->kind == CN_TYPE_COMPLEX) return type->element->width;
  return type->kind == CN_TYPE_FLOAT ? type->width : 0;
}

// The result's element type, or a wider one if that is a narrow float or an operand is a wider float.
static cn_type accumulator_type(const cn_op *op) {
  cn_type type = cn_working_type(cn_result(op, 0)->type->element);
  for (size_t i = 0; i < 2; i++) {
    cn_type operand = cn_working_type(cn_operand(op, i)->type->element);
    if (float_width(operand) > float_width(type) &&
        (type->kind != CN_TYPE_COMPLEX || operand->kind == type->kind))
      type = operand;
  }
  return type;
}

typedef struct product {
  cn_value *factors[2];
  cn_attr maps[2];
  cn_i64s extents;
  size_t parallel_count;
} product;

static cn_value *multiply_and_sum(cn_lowering *lowering, const cn_op *op, const product *sum) {
  cn_type accumulator = accumulator_type(op);
  cn_value *total =
      cn_zeros(lowering, cn_tensor_type((cn_i64s){sum->extents.items, sum->parallel_count}, accumulator));
  if (!cn_is_empty(sum->factors[0]) && !cn_is_empty(sum->factors[1])) {
    cn_structured_body body = cn_reduction_begin(lowering, sum->extents, (cn_values){sum->factors, 2},
                                                 (cn_attrs){sum->maps, 2}, CN_VALUES(total));
    cn_value *factors[2];
    for (size_t i = 0; i < 2; i++)
      factors[i] = cn_scalar_convert(&body.builder, body.inputs.items[i],
                                     cn_operand_is_unsigned(lowering, op, i), accumulator, false);
    cn_value *term = cn_scalar_multiply(&body.builder, factors[0], factors[1]);
    total = cn_generic_end(&body, cn_scalar_add(&body.builder, body.outputs.items[0], term));
  }
  cn_type type = cn_result(op, 0)->type;
  return cn_reshaped(lowering, cn_converted(lowering, total, false, type->element), type->shape);
}

cn_value *cn_lower_dot_general(cn_lowering *lowering, const cn_op *op) {
  cn_dot_dimensions numbers = cn_dot_dimensions_of(lowering->arena, op);
  cn_i64s batching[] = {numbers.lhs_batch, numbers.rhs_batch};
  cn_i64s contracting[] = {numbers.lhs_contracting, numbers.rhs_contracting};
  size_t rank = cn_shape(cn_result(op, 0)).count;
  size_t loop_count = rank + contracting[0].count;
  int64_t *extents = CN_NEW(lowering->arena, int64_t, loop_count);
  product sum = {.extents = {extents, loop_count}, .parallel_count = rank};
  int64_t next_free = (int64_t)batching[0].count;
  for (size_t side = 0; side < 2; side++) {
    cn_i64s shape = cn_shape(cn_operand(op, side));
    int64_t *loops = CN_NEW(lowering->arena, int64_t, shape.count);
    for (size_t i = 0; i < shape.count; i++) {
      int64_t contracted = cn_i64s_find(contracting[side], (int64_t)i);
      loops[i] = contracted >= 0 ? (int64_t)rank + contracted : cn_i64s_find(batching[side], (int64_t)i);
      if (loops[i] < 0) loops[i] = next_free++;
      extents[loops[i]] = shape.items[i];
    }
    sum.factors[side] = cn_operand(op, side);
    sum.maps[side] = cn_projection_map(lowering->context, loop_count, (cn_i64s){loops, shape.count});
  }
  return multiply_and_sum(lowering, op, &sum);
}

// A convolution's loops, and the maps of its input and kernel as they are being filled in.
typedef struct convolution {
  const cn_op *op;
  cn_conv_dimensions numbers;
  cn_window window;
  CN_LIST(int64_t) extents;
  // For each operand, a row of CN_MAX_LOOPS coefficients for each dimension.
  int64_t (*input_rows)[CN_MAX_LOOPS], (*kernel_rows)[CN_MAX_LOOPS];
} convolution;

static size_t add_loop(cn_lowering *lowering, convolution *convolve, int64_t extent) {
  CN_PUSH(lowering->arena, &convolve->extents, extent);
  return convolve->extents.count - 1;
}

// The output's features are a loop over groups, if there are several, and one over the features of a group.
// Each group reads its own share of the input's features, or of its batch.
static void add_feature_loops(cn_lowering *lowering, convolution *convolve, int64_t features) {
  int64_t batch_groups = cn_stablehlo_convolution_batch_group_count(convolve->op);
  int64_t groups = batch_groups * cn_stablehlo_convolution_feature_group_count(convolve->op);
  int64_t *kernel_row = convolve->kernel_rows[convolve->numbers.kernel_output_feature];
  if (groups > 1) {
    int64_t shared = batch_groups > 1 ? convolve->numbers.input_batch : convolve->numbers.input_feature;
    size_t loop = add_loop(lowering, convolve, groups);
    convolve->input_rows[shared][loop] = cn_shape(cn_operand(convolve->op, 0)).items[shared] / groups;
    kernel_row[loop] = features / groups;
  }
  if (groups == 1 || features > groups) kernel_row[add_loop(lowering, convolve, features / groups)] = 1;
}

static void add_output_loops(cn_lowering *lowering, convolution *convolve) {
  cn_i64s shape = cn_shape(cn_result(convolve->op, 0));
  for (int64_t i = 0; i < (int64_t)shape.count; i++) {
    if (i == convolve->numbers.output_feature) {
      add_feature_loops(lowering, convolve, shape.items[i]);
      continue;
    }
    size_t loop = add_loop(lowering, convolve, shape.items[i]);
    int64_t spatial = cn_i64s_find(convolve->numbers.output_spatial, i);
    if (spatial < 0)
      convolve->input_rows[convolve->numbers.input_batch][loop] = 1;
    else
      convolve->input_rows[convolve->numbers.input_spatial.items[spatial]][loop] =
          convolve->window.strides.items[spatial];
  }
}

// In the order of the kernel's dimensions. One of size one needs no loop.
static void add_reduction_loops(cn_lowering *lowering, convolution *convolve) {
  cn_i64s shape = cn_shape(cn_operand(convolve->op, 1));
  for (int64_t i = 0; i < (int64_t)shape.count; i++) {
    if (i == convolve->numbers.kernel_output_feature || shape.items[i] == 1) continue;
    size_t loop = add_loop(lowering, convolve, shape.items[i]);
    convolve->kernel_rows[i][loop] = 1;
    int64_t spatial = cn_i64s_find(convolve->numbers.kernel_spatial, i);
    if (spatial < 0)
      convolve->input_rows[convolve->numbers.input_feature][loop] = 1;
    else
      convolve->input_rows[convolve->numbers.input_spatial.items[spatial]][loop] =
          convolve->window.window_dilations.items[spatial];
  }
}

static cn_attr map_of_rows(cn_lowering *lowering, int64_t (*rows)[CN_MAX_LOOPS], size_t rank,
                           size_t loop_count) {
  cn_linear_map map = cn_linear_map_make(lowering->arena, loop_count, rank);
  for (size_t i = 0; i < rank; i++) memcpy(cn_linear_row(map, i), rows[i], loop_count * sizeof(int64_t));
  return cn_linear_map_attr(lowering->context, map);
}

static cn_value *padded_input(cn_lowering *lowering, const convolution *convolve) {
  cn_value *input = cn_operand(convolve->op, 0);
  cn_padding *paddings = CN_NEW(lowering->arena, cn_padding, cn_shape(input).count);
  for (size_t i = 0; i < convolve->numbers.input_spatial.count; i++)
    paddings[convolve->numbers.input_spatial.items[i]] = cn_window_padding(&convolve->window, i);
  return cn_padded_in_memory(lowering, input, cn_emit_number(&lowering->builder, input->type->element, 0),
                             paddings);
}

static cn_value *reversed_kernel(cn_lowering *lowering, const convolution *convolve) {
  cn_value *kernel = cn_operand(convolve->op, 1);
  if (cn_is_empty(kernel)) return kernel;
  CN_LIST(int64_t) dimensions = {0};
  for (size_t i = 0; i < convolve->numbers.kernel_spatial.count; i++)
    if (convolve->window.reversed.items[i])
      CN_PUSH(lowering->arena, &dimensions, convolve->numbers.kernel_spatial.items[i]);
  return cn_reversed(lowering, kernel, CN_SPAN(cn_i64s, dimensions));
}

cn_value *cn_lower_convolution(cn_lowering *lowering, const cn_op *op) {

  size_t rank = cn_shape(cn_result(op, 0)).count;
  convolution convolve = {.op = op,
                          .numbers = cn_conv_dimensions_of(op),
                          .window = cn_window_of(lowering->arena, op),
                          .input_rows = cn_arena_allocate(lowering->arena, rank, sizeof *convolve.input_rows),
                          .kernel_rows =
                              cn_arena_allocate(lowering->arena, rank, sizeof *convolve.kernel_rows)};
  add_output_loops(lowering, &convolve);
  product sum = {.parallel_count = convolve.extents.count};
  add_reduction_loops(lowering, &convolve);
  sum.extents = CN_SPAN(cn_i64s, convolve.extents);
  sum.factors[0] = padded_input(lowering, &convolve);
  sum.factors[1] = reversed_kernel(lowering, &convolve);
  sum.maps[0] = map_of_rows(lowering, convolve.input_rows, rank, sum.extents.count);
  sum.maps[1] = map_of_rows(lowering, convolve.kernel_rows, rank, sum.extents.count);
  return multiply_and_sum(lowering, op, &sum);
}
