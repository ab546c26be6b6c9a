// The three batch normalizations, as the specification writes them.
#include "transform/stablehlo/decompose.h"

typedef struct normalization {
  cn_builder *builder;
  cn_arena *arena;
  cn_i64s shape;
  int64_t feature;
  double epsilon;
} normalization;

static cn_value *spread(const normalization *norm, cn_value *features) {
  return cn_hlo_broadcast(norm->builder, features, norm->shape, CN_I64S(norm->feature));
}

static cn_i64s other_dimensions(const normalization *norm) {
  return cn_other_dimensions(norm->arena, norm->shape.count, CN_I64S(norm->feature), CN_NO_I64S);
}

static cn_value *total(const normalization *norm, cn_value *x) {
  return cn_hlo_sum(norm->builder, norm->arena, x, other_dimensions(norm));
}

static cn_value *average(const normalization *norm, cn_value *sum) {
  int64_t count = cn_i64s_product(cn_i64s_gather(norm->arena, norm->shape, other_dimensions(norm)));
  return cn_stablehlo_divide_build(norm->builder, sum, cn_hlo_like(norm->builder, sum, (double)count));
}

static cn_value *centered(const normalization *norm, cn_value *x, cn_value *mean) {
  return cn_stablehlo_subtract_build(norm->builder, x, spread(norm, mean));
}

static cn_value *scaled(const normalization *norm, cn_value *x, cn_value *features) {
  return cn_stablehlo_multiply_build(norm->builder, x, spread(norm, features));
}

static cn_value *standardized(const normalization *norm, cn_value *x, cn_value *variance) {
  cn_value *padded =
      cn_stablehlo_add_build(norm->builder, variance, cn_hlo_like(norm->builder, variance, norm->epsilon));
  return cn_stablehlo_divide_build(norm->builder, x,
                                   spread(norm, cn_stablehlo_sqrt_build(norm->builder, padded)));
}

// Inference and training both start with the operand, the scale and the offset.
static cn_value *normalized(const normalization *norm, const cn_op *op, cn_value *deviations,
                            cn_value *variance) {
  cn_value *stretched = scaled(norm, standardized(norm, deviations, variance), cn_operand(op, 1));
  return cn_stablehlo_add_build(norm->builder, stretched, spread(norm, cn_operand(op, 2)));
}

static cn_values training(const cn_decomposer *decomposer, const normalization *norm, const cn_op *op) {
  cn_value *mean = average(norm, total(norm, cn_operand(op, 0)));
  cn_value *deviations = centered(norm, cn_operand(op, 0), mean);
  cn_value *variance =
      average(norm, total(norm, cn_stablehlo_multiply_build(norm->builder, deviations, deviations)));
  return cn_decomposed(decomposer, CN_VALUES(normalized(norm, op, deviations, variance), mean, variance));
}

static cn_values gradients(const cn_decomposer *decomposer, const normalization *norm, const cn_op *op) {
  cn_value *variance = cn_stablehlo_batch_norm_grad_variance(op),
           *output = cn_stablehlo_batch_norm_grad_grad_output(op);
  cn_value *unit =
      standardized(norm, centered(norm, cn_operand(op, 0), cn_stablehlo_batch_norm_grad_mean(op)), variance);
  cn_value *of_scale = total(norm, cn_stablehlo_multiply_build(norm->builder, output, unit));
  cn_value *of_offset = total(norm, output);
  // What is left of the output's gradient once the mean and the variance have absorbed their shares.
  cn_value *rest = centered(norm, output, average(norm, of_offset));
  rest = cn_stablehlo_subtract_build(norm->builder, rest, scaled(norm, unit, average(norm, of_scale)));
  cn_value *of_operand =
      standardized(norm, scaled(norm, rest, cn_stablehlo_batch_norm_grad_scale(op)), variance);
  return cn_decomposed(decomposer, CN_VALUES(of_operand, of_scale, of_offset));
}

cn_values cn_decompose_batch_norm(const cn_decomposer *decomposer, const cn_op *op) {
  normalization norm = {decomposer->builder, decomposer->arena, cn_operand_type(op, 0)->shape,
                        cn_stablehlo_batch_norm_inference_feature_index(op),
                        cn_attr_double(cn_stablehlo_batch_norm_inference_epsilon(op))};
  if (op->id == CN_STABLEHLO_BATCH_NORM_TRAINING) return training(decomposer, &norm, op);
  if (op->id == CN_STABLEHLO_BATCH_NORM_GRAD) return gradients(decomposer, &norm, op);
  cn_value *deviations = centered(&norm, cn_operand(op, 0), cn_stablehlo_batch_norm_inference_mean(op));
  return cn_decomposed(decomposer, CN_VALUES(normalized(&norm, op, deviations,
                                                        cn_stablehlo_batch_norm_inference_variance(op))));
}
