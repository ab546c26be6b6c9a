// Types of StableHLO's sources and elementwise ops.
#include "dialect/stablehlo/types.h"

cairn_status *cn_stablehlo_infer_constant(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_type type = op->attrs[0]->type, result = cn_result_type(op, 0);
  // A quantized constant is written as its stored integers.
  bool holds_storage =
      result && cn_is_quantized(result) && cn_element_type(type) == cn_quantization_of(result).storage;
  *out_types = holds_storage ? cn_type_with_element(type, result->element) : type;
  return NULL;
}

cairn_status *cn_stablehlo_verify_rng(cn_arena *arena, const cn_op *op) {
  cn_type element = cn_result_type(op, 0)->element;
  if (cn_operand_type(op, 0)->element != element || cn_operand_type(op, 1)->element != element)
    return cn_op_error(op, "a and b must have the result's element type");
  int64_t distribution = cn_stablehlo_rng_rng_distribution(op);
  if (distribution == CN_STABLEHLO_RNG_DISTRIBUTION_INVALID) return cn_op_error(op, "has no distribution");
  if (distribution == CN_STABLEHLO_RNG_DISTRIBUTION_NORMAL && element->kind != CN_TYPE_FLOAT)
    return cn_op_error(op, "a normal distribution needs floats");
  return cn_check_shape_operand(arena, op, cn_stablehlo_rng_shape(op));
}

cairn_status *cn_stablehlo_verify_rng_bit_generator(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_compatible(op, "output_state", cn_result_type(op, 0), cn_operand_type(op, 0));
}

static cairn_status *check_elements(const cn_op *op, cn_values values) {
  for (size_t i = 1; i < values.count; i++)
    if (!cn_elements_compatible(values.items[0]->type, values.items[i]->type))
      return cn_op_error(op, "operands differ in element type: %s and %s",
                         cn_type_text(values.items[0]->type), cn_type_text(values.items[i]->type));
  return NULL;
}

// Only a sum may mix values that are quantized per tensor and per axis.
static cairn_status *check_quantized_sum(const cn_op *op) {
  cn_quantization result = cn_quantization_of(cn_result_type(op, 0));
  bool has_axis = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    if (!cn_is_quantized(cn_operand_type(op, i))) return cn_op_error(op, "mixes quantized and plain values");
    cn_quantization operand = cn_quantization_of(cn_operand_type(op, i));
    if (operand.storage != result.storage || operand.expressed != result.expressed)
      return cn_op_error(op, "operands and result must have one storage type and one expressed type");
    if (operand.dimension != CN_PER_TENSOR && operand.dimension != result.dimension)
      return cn_op_error(op, "the result must be quantized along the same dimension as operand %zu", i);
    has_axis |= operand.dimension != CN_PER_TENSOR;
  }
  if (result.dimension != CN_PER_TENSOR && !has_axis)
    return cn_op_error(op, "the result is quantized per axis, but no operand is");
  return NULL;
}

cairn_status *cn_stablehlo_infer_elementwise(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  CN_TRY(cn_check_one_shape(arena, op, "operands", op->operands, out_types));
  cn_type result = cn_result_type(op, 0);
  if (op->id != CN_STABLEHLO_ADD || !result || !cn_is_quantized(result))
    return check_elements(op, op->operands);
  *out_types = cn_type_with_element(*out_types, result->element);
  return check_quantized_sum(op);
}

cairn_status *cn_stablehlo_infer_part(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  *out_types = cn_part_type(cn_operand_type(op, 0));
  return NULL;
}

cairn_status *cn_stablehlo_infer_predicate(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  CN_TRY(cn_stablehlo_infer_elementwise(arena, op, out_types));
  *out_types = cn_type_with_element(*out_types, cn_op_context(op)->i1);
  return NULL;
}

cairn_status *cn_stablehlo_infer_complex(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  CN_TRY(cn_stablehlo_infer_elementwise(arena, op, out_types));
  *out_types = cn_type_with_element(*out_types, cn_complex_type((*out_types)->element));
  return NULL;
}

cairn_status *cn_stablehlo_infer_uniform_dequantize(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  *out_types = cn_type_with_element(cn_operand_type(op, 0), cn_expressed_element(cn_operand_type(op, 0)));
  return NULL;
}

// Refines `type` by an operand that has either rank 0 or the same shape.
static cairn_status *meet_unless_scalar(cn_arena *arena, const cn_op *op, size_t position, cn_type *type) {
  cn_type operand = cn_operand_type(op, position);
  if (!operand->shape.count) return NULL;
  if (!cn_extents_compatible(operand, *type))
    return cn_op_error(op, "%s must have rank 0 or the shape of %s, not %s",
                       op->def->operands.items[position].name, cn_type_text(*type), cn_type_text(operand));
  *type = cn_refined_type(arena, *type, operand);
  return NULL;
}

cairn_status *cn_stablehlo_infer_select(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_values choices = cn_values_slice(op->operands, 1, 2);
  CN_TRY(check_elements(op, choices));
  CN_TRY(cn_check_one_shape(arena, op, "on_true and on_false", choices, out_types));
  return meet_unless_scalar(arena, op, 0, out_types);
}

cairn_status *cn_stablehlo_infer_clamp(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  CN_TRY(check_elements(op, op->operands));
  *out_types = cn_stablehlo_clamp_operand(op)->type;
  CN_TRY(meet_unless_scalar(arena, op, 0, out_types));
  return meet_unless_scalar(arena, op, 2, out_types);
}

cairn_status *cn_stablehlo_verify_accuracy(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_attr accuracy = op->attrs[0];
  if (!accuracy) return NULL;
  cn_attr mode = cn_stablehlo_result_accuracy_get_mode(accuracy);
  if (!mode || mode->def != &cn_stablehlo_result_accuracy_mode_def)
    return cn_op_error(op, "an accuracy's mode must be a #stablehlo.result_accuracy_mode");
  cn_attr tolerances[] = {cn_stablehlo_result_accuracy_get_atol(accuracy),
                          cn_stablehlo_result_accuracy_get_rtol(accuracy)};
  int64_t ulps = cn_stablehlo_result_accuracy_get_ulps(accuracy);
  bool has_tolerance = ulps > 0;
  for (size_t i = 0; i < CN_COUNT(tolerances); i++) {
    if (!tolerances[i]) continue;
    if (tolerances[i]->kind != CN_ATTR_FLOAT || cn_attr_double(tolerances[i]) < 0)
      return cn_op_error(op, "atol and rtol must be floats that are not negative");
    has_tolerance |= cn_attr_double(tolerances[i]) > 0;
  }
  if (ulps < 0) return cn_op_error(op, "ulps cannot be negative");
  if (has_tolerance != (mode->integer == CN_STABLEHLO_RESULT_ACCURACY_MODE_TOLERANCE))
    return cn_op_error(op, "an accuracy has a tolerance if and only if its mode is TOLERANCE");
  return NULL;
}

cairn_status *cn_stablehlo_verify_convert(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type result = cn_result_type(op, 0);
  return cn_check_compatible(op, "result", result,
                             cn_type_with_element(cn_operand_type(op, 0), result->element));
}

cairn_status *cn_stablehlo_verify_uniform_quantize(cn_arena *arena, const cn_op *op) {
  cn_type expressed = cn_expressed_element(cn_operand_type(op, 0));
  if (expressed != cn_expressed_element(cn_result_type(op, 0)))
    return cn_op_error(op, "the result must stand for %s, as the operand does", cn_type_text(expressed));
  return cn_stablehlo_verify_convert(arena, op);
}

cairn_status *cn_stablehlo_verify_bitcast_convert(cn_arena *arena, const cn_op *op) {
  cn_type operand = cn_operand_type(op, 0), result = cn_result_type(op, 0);
  if ((operand->element->kind == CN_TYPE_COMPLEX) != (result->element->kind == CN_TYPE_COMPLEX))
    return cn_op_error(op, "operand and result must both be complex, or neither");
  if (cn_element_bits(operand) == cn_element_bits(result)) return cn_stablehlo_verify_convert(arena, op);
  bool narrows = cn_element_bits(result) < cn_element_bits(operand);
  cn_type narrow = narrows ? result : operand, wide = narrows ? operand : result;
  size_t rank = wide->shape.count;
  if (cn_element_bits(wide) % cn_element_bits(narrow) || narrow->shape.count != rank + 1 ||
      !cn_may_all_be_equal((cn_i64s){narrow->shape.items, rank}, wide->shape) ||
      !cn_may_be_equal(narrow->shape.items[rank], cn_element_bits(wide) / cn_element_bits(narrow)))
    return cn_op_error(op, "the last dimension of %s must hold the bits of each element of %s",
                       cn_type_text(narrow), cn_type_text(wide));
  return NULL;
}

cairn_status *cn_stablehlo_verify_reduce_precision(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (cn_stablehlo_reduce_precision_exponent_bits(op) < 1)
    return cn_op_error(op, "exponent_bits must be positive");
  if (cn_stablehlo_reduce_precision_mantissa_bits(op) < 0)
    return cn_op_error(op, "mantissa_bits cannot be negative");
  return NULL;
}
