// stablehlo-legalize-quant-to-math: quantized tensors become their stored integers.
//
// An op that only moves elements about works on those as they are. Any other is computed as the specification
// says: its operands are dequantized, it runs on floats, and its results are quantized.
#include "dialect/chlo/ops.h"
#include "dialect/func/build.h"
#include "dialect/stablehlo/build.h"
#include "ir/pass.h"

static cn_type stored_type(cn_type type) {
  return cn_is_quantized(type) ? cn_type_with_element(type, cn_quantization_of(type).storage) : type;
}

// One number for each zero point, as a tensor of `element` that lines up with `quantized`.
static cn_value *parameter(cn_builder *builder, cn_arena *arena, cn_type quantized, const double *numbers,
                           cn_type element) {
  cn_quantization quantization = cn_quantization_of(quantized);
  if (quantization.dimension == CN_PER_TENSOR)
    return cn_hlo_splat(builder, cn_type_with_element(quantized, element), numbers[0]);
  size_t count = quantization.zero_points.count, size = (size_t)cn_element_bytes(element);
  char *data = CN_NEW(arena, char, count *size);
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = element->kind == CN_TYPE_FLOAT ? cn_float_encode(element->format, numbers[i])
                                                   : (uint64_t)(int64_t)numbers[i];
    memcpy(data + i * size, &bits, size);
  }
  cn_attr list =
      cn_dense_attr(cn_tensor_type(CN_I64S((int64_t)count), element), (cairn_text){data, count * size});
  return cn_hlo_broadcast(builder, cn_stablehlo_constant_build(builder, list), quantized->shape,
                          CN_I64S(quantization.dimension));
}

static cn_value *zero_points(cn_builder *builder, cn_arena *arena, cn_type quantized, cn_type element) {
  cn_i64s points = cn_quantization_of(quantized).zero_points;
  double *numbers = CN_NEW(arena, double, points.count);
  for (size_t i = 0; i < points.count; i++) numbers[i] = (double)points.items[i];
  return parameter(builder, arena, quantized, numbers, element);
}

// The casts between a quantized type and its storage do nothing once the types have been replaced.
static cn_value *dequantize(cn_builder *builder, cn_arena *arena, cn_value *value) {
  cn_type type = value->type;
  if (!cn_is_quantized(type)) return value;
  cn_quantization quantization = cn_quantization_of(type);
  cn_type wide = quantization.storage->width < 32 ? builder->context->i32 : builder->context->i64;
  cn_value *stored =
      cn_hlo_convert(builder, cn_stablehlo_bitcast_convert_build(builder, stored_type(type), value), wide);
  cn_value *steps = cn_stablehlo_subtract_build(builder, stored, zero_points(builder, arena, type, wide));
  cn_value *scales = parameter(builder, arena, type, quantization.scales, quantization.expressed);
  return cn_stablehlo_multiply_build(builder, cn_hlo_convert(builder, steps, quantization.expressed), scales);
}

static cn_value *quantize(cn_builder *builder, cn_arena *arena, cn_value *value, cn_type type) {
  if (!cn_is_quantized(type)) return value;
  cn_quantization quantization = cn_quantization_of(type);
  cn_value *steps = cn_stablehlo_divide_build(
      builder, value, parameter(builder, arena, type, quantization.scales, quantization.expressed));
  cn_value *shifted =
      cn_stablehlo_add_build(builder, steps, zero_points(builder, arena, type, quantization.expressed));
  cn_value *least = cn_hlo_like(builder, shifted, (double)quantization.storage_min);
  cn_value *clamped = cn_stablehlo_clamp_build(
      builder, least, shifted, cn_hlo_like(builder, shifted, (double)quantization.storage_max));
  cn_value *stored =
      cn_hlo_convert(builder, cn_stablehlo_round_nearest_even_build(builder, clamped), quantization.storage);
  return cn_stablehlo_bitcast_convert_build(builder, type, stored);
}

static cn_type expressed_type(cn_type type) { return cn_type_with_element(type, cn_expressed_element(type)); }

static void compute_in_floats(cn_arena *arena, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value **operands = CN_NEW(arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++)
    operands[i] = dequantize(&builder, arena, cn_operand(op, i));
  cn_op_state state = cn_op_state_of(arena, op);
  state.operands = (cn_values){operands, op->operands.count};
  cn_values results = state.operands;
  if (op->id != CN_STABLEHLO_UNIFORM_QUANTIZE && op->id != CN_STABLEHLO_UNIFORM_DEQUANTIZE) {
    results = cn_build(&builder, state)->results;
    for (size_t i = 0; i < results.count; i++)
      results.items[i]->type = expressed_type(results.items[i]->type);
  }
  for (size_t i = 0; i < results.count; i++)
    cn_replace_uses(cn_result(op, i), quantize(&builder, arena, results.items[i], cn_result_type(op, i)));
  cn_op_erase(op);
}

static bool computes(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_BATCH_NORM_GRAD:
  case CN_STABLEHLO_BATCH_NORM_INFERENCE:
  case CN_STABLEHLO_BATCH_NORM_TRAINING:
  case CN_STABLEHLO_CHOLESKY:
  case CN_STABLEHLO_CONVOLUTION:
  case CN_STABLEHLO_DOT:
  case CN_STABLEHLO_DOT_GENERAL:
  case CN_STABLEHLO_EINSUM:
  case CN_STABLEHLO_IOTA:
  case CN_STABLEHLO_UNARY_EINSUM: return true;
  default:
    return cn_op_has_trait(op, CN_ELEMENTWISE) || op->def->infer == cn_chlo_infer_broadcasting ||
           op->id == CN_CHLO_RAGGED_DOT;
  }
}

static bool has_quantized(cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (cn_element_type(values.items[i]->type)->kind == CN_TYPE_DIALECT &&
        cn_is_quantized(values.items[i]->type))
      return true;
  return false;
}

// A body that folds elements may work in a quantized type of its own, to which its operands are converted.
// Those of a scatter surround its indices.
static void match_body(cn_arena *arena, cn_op *op) {
  if (op->id != CN_STABLEHLO_REDUCE && op->id != CN_STABLEHLO_REDUCE_WINDOW && op->id != CN_STABLEHLO_SCATTER)
    return;
  cn_builder builder = cn_builder_before(op);
  size_t count = op->results.count;
  for (size_t i = 0; i < 2 * count; i++) {
    size_t position = i < count ? i : op->operands.count - 2 * count + i;
    cn_value *operand = cn_operand(op, position);
    cn_type wanted = cn_type_with_element(operand->type, cn_argument(cn_op_body(op, 0), i)->type->element);
    if (cn_is_quantized(wanted) && wanted != operand->type)
      cn_op_set_operand(op, position,
                        quantize(&builder, arena, dequantize(&builder, arena, operand), wanted));
  }
}

static cairn_status *expand_regions(cn_arena *arena, const cn_op *parent, bool *found) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      *found |= has_quantized(block->arguments);
      CN_EACH_OP(op, block) {
        if (op->region_count) CN_TRY(expand_regions(arena, op, found));
        // A quantized operand would have been found where it was defined.
        if (!has_quantized(op->results) && !(*found && has_quantized(op->operands))) continue;
        *found = true;
        if (!cn_have_static_shapes(op->operands) || !cn_have_static_shapes(op->results))
          return cn_op_unsupported(op, "is not supported on quantized tensors of dynamic shape");
        if (op->id == CN_STABLEHLO_ASYNC_START || op->id == CN_STABLEHLO_ASYNC_DONE)
          return cn_op_unsupported(op, "is not supported on quantized tensors");
        if (computes(op))
          compute_in_floats(arena, op);
        else
          match_body(arena, op);
      }
    }
  }
  return NULL;
}

static void retype(cn_arena *arena, cn_op *op) {
  cn_retype_values(op->results, stored_type);
  if (op->id == CN_FUNC_FUNC) cn_function_change_types(arena, op, stored_type);
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      cn_retype_values(block->arguments, stored_type);
      CN_EACH_OP(inner, block) retype(arena, inner);
    }
  }
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  bool found = false;
  CN_TRY(expand_regions(run->scratch, root, &found));
  if (found) retype(run->scratch, root);
  return NULL;
}

const cn_pass cn_stablehlo_legalize_quant_to_math_pass = {
    .name = "stablehlo-legalize-quant-to-math",
    .doc = "Replaces quantized types with their stored integers, and computes on them through floats.",
    .run = run};
