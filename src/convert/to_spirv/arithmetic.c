// What a kernel's arithmetic needs beyond scalars.c: narrow numbers in wide registers, and exact rounding.
#include "convert/to_spirv/kernel.h"
#include "dialect/arith/build.h"
#include "dialect/math/ops.h"

cn_value *cn_spirv_extend(cn_builder *builder, cn_value *value, uint32_t width, bool is_signed) {
  uint32_t spare = cn_element_type(value->type)->width - width;
  if (!spare) return value;
  if (!is_signed)
    return cn_spirv_BitwiseAnd_build(builder, value, cn_spirv_bits(builder, value->type, cn_low_bits(width)));
  cn_value *places = cn_spirv_bits(builder, value->type, spare);
  return cn_spirv_ShiftRightArithmetic_build(builder, cn_spirv_ShiftLeftLogical_build(builder, value, places),
                                             places);
}

static cn_value *widen_half(cn_builder *builder, cn_value *bits, cn_type type) {
  if (type->kind != CN_TYPE_VECTOR)
    return cn_spirv_part(builder, cn_spirv_GLUnpackHalf2x16_build(builder, bits), 0);
  cn_value *lanes[4];
  size_t count = (size_t)cn_element_count(type);
  for (size_t i = 0; i < count; i++)
    lanes[i] = widen_half(builder, cn_spirv_part(builder, bits, (int64_t)i), type->element);
  return cn_spirv_CompositeConstruct_build(builder, type, (cn_values){lanes, count});
}

// Without this a driver may fuse, reorder and simplify as if there were no rounding.
static cn_value *pinned(cn_value *value) {
  cn_op_set_attr(value->op, "no_contraction", cn_unit_attr(value->type->context));
  return value;
}

// Of the two ways to round once, the driver keeps the one that the flag picks.
static cairn_status *define_fma(cn_spirv_converter *self, cn_type type) {
  cn_context *context = type->context;
  cn_builder caller = self->builder, *builder = &self->builder;
  cn_attr flag =
      cn_spirv_add_flag(self, "fuses", type == context->f64 ? CN_FLAG_FUSES_F64 : CN_FLAG_FUSES_F32);
  cn_type signature = cn_function_type(context, CN_TYPES(type, type, type), CN_TYPES(type));
  cn_op *function = cn_spirv_begin_function(self, cn_string_attr(context, cn_text("fma")), signature);
  cn_value *const *arguments = builder->block->arguments.items;
  cn_block *formula = cn_block_create(&function->regions[0], CN_NO_TYPES);
  cn_builder in_formula = cn_builder_at_end(builder, formula);
  cn_spirv_ReturnValue_build(&in_formula,
                             cn_build_unfused_fma(&in_formula, arguments[0], arguments[1], arguments[2]));
  CN_TRY(cn_spirv_convert_block(self, formula));
  cn_value *unfused = cn_spirv_operand(self, formula->last, 0);
  cn_block_erase(formula);
  cn_value *fused = pinned(cn_spirv_GLFma_build(builder, arguments[0], arguments[1], arguments[2]));
  cn_value *fuses = cn_spirv_referenceof_build(builder, context->i1, flag);
  cn_spirv_ReturnValue_build(builder, cn_spirv_Select_build(builder, fuses, fused, unfused));
  cn_map_put(self->arena, &self->helpers, type, cn_symbol_attr(cn_symbol_name(function)));
  self->builder = caller;
  return NULL;
}

static cn_value *call_fma(cn_spirv_converter *self, cn_values operands) {
  cn_builder *builder = &self->builder;
  cn_type type = operands.items[0]->type;
  if (type->kind != CN_TYPE_VECTOR)
    return cn_result(
        cn_spirv_FunctionCall_build(builder, CN_TYPES(type), operands, cn_map_get(&self->helpers, type)), 0);
  cn_value *lanes[4], *parts[3];
  size_t count = (size_t)cn_element_count(type);
  for (size_t lane = 0; lane < count; lane++) {
    for (size_t i = 0; i < 3; i++) parts[i] = cn_spirv_part(builder, operands.items[i], (int64_t)lane);
    lanes[lane] = call_fma(self, (cn_values){parts, 3});
  }
  return cn_spirv_CompositeConstruct_build(builder, type, (cn_values){lanes, count});
}

static bool is_narrow(cn_type type) {
  type = cn_element_type(type);
  return cn_spirv_register_type(type)->width != type->width;
}

static bool takes_narrow_numbers(cn_op_id id) {
  return cn_i64s_contains(CN_I64S(CN_ARITH_CONSTANT, CN_ARITH_SELECT, CN_ARITH_BITCAST, CN_ARITH_EXTSI,
                                  CN_ARITH_EXTUI, CN_ARITH_TRUNCI, CN_ARITH_INDEX_CAST,
                                  CN_ARITH_INDEX_CASTUI),
                          id);
}

static cairn_status *check_arithmetic(const cn_spirv_converter *self, const cn_op *op) {
  // Vulkan's OpFRem is only x - y * trunc(x / y).
  if (op->id == CN_ARITH_REMF || (op->id != CN_ARITH_CONSTANT && !cn_op_has_trait(op, CN_ELEMENTWISE)))
    return cn_op_unsupported(op, "is not supported in a Vulkan kernel");
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_spirv_operand(self, op, i)->type->kind == CN_TYPE_DIALECT)
      return cn_op_unsupported(op,
                               "cannot choose among a workgroup's or a thread's buffers in a Vulkan kernel");
  if (takes_narrow_numbers(op->id) ||
      !(is_narrow(cn_operand(op, 0)->type) || is_narrow(cn_result(op, 0)->type)))
    return NULL;
  return cn_op_unsupported(op, "computes on a narrow type; run legalize-types first");
}

static bool rounds(cn_op_id id) {
  return id == CN_ARITH_ADDF || id == CN_ARITH_SUBF || id == CN_ARITH_MULF || id == CN_ARITH_DIVF ||
         id == CN_MATH_FMA;
}

// lavapipe takes x + 0 for x and x / 0 for 0, whatever the float controls say. So a zero is hidden
// from them behind a test of whether the grid is empty.
static cn_value *hidden_zero(cn_spirv_converter *self, cn_value *zero) {
  cn_builder *builder = &self->builder;
  cn_value *blocks = cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_NUM_WORKGROUPS, 0);
  cn_value *is_empty = cn_spirv_IEqual_build(builder, blocks, cn_spirv_bits(builder, blocks->type, 0));
  return cn_spirv_Select_build(builder, is_empty, cn_spirv_bits(builder, zero->type, UINT64_MAX), zero);
}

static cn_value *converted_operand(cn_spirv_converter *self, const cn_op *op, size_t position) {
  cn_value *value = cn_spirv_operand(self, op, position);
  bool is_signed = op->id == CN_ARITH_EXTSI || op->id == CN_ARITH_INDEX_CAST;
  if (is_signed || op->id == CN_ARITH_EXTUI || op->id == CN_ARITH_INDEX_CASTUI)
    return cn_spirv_extend(&self->builder, value, cn_element_type(cn_operand(op, 0)->type)->width, is_signed);
  cn_attr constant = rounds(op->id) ? cn_splat_scalar(value) : NULL;
  return constant && cn_attr_double(constant) == 0 ? hidden_zero(self, value) : value;
}

cairn_status *cn_spirv_convert_arithmetic(cn_spirv_converter *self, const cn_op *op) {
  cn_type type = op->results.count ? cn_spirv_register_type(cn_result(op, 0)->type) : NULL;
  if (op->id == CN_ARITH_EXTF && cn_type_is_float(cn_element_type(cn_operand(op, 0)->type), CN_F16) &&
      cn_type_is_float(cn_element_type(type), CN_F32)) {
    cn_spirv_define(self, op, widen_half(&self->builder, cn_spirv_operand(self, op, 0), type));
    return NULL;
  }
  CN_TRY(check_arithmetic(self, op));
  cn_value **converted = CN_NEW(self->arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) converted[i] = converted_operand(self, op, i);
  cn_values operands = {converted, op->operands.count};
  if (op->id == CN_MATH_FMA && !(cn_math_fma_fastmath(op) & CN_ARITH_FASTMATH_CONTRACT)) {
    if (!cn_map_get(&self->helpers, cn_element_type(type))) CN_TRY(define_fma(self, cn_element_type(type)));
    cn_spirv_define(self, op, call_fma(self, operands));
    return NULL;
  }
  cn_value *results[2];
  if (!cn_spirv_convert_scalar(&self->builder, op, operands, type, results))
    return cn_op_unsupported(op, "is not supported in a Vulkan kernel");
  if (rounds(op->id)) pinned(results[0]);
  cn_map_values(&self->mapping, op->results, (cn_values){results, op->results.count});
  return NULL;
}
