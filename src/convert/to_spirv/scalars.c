// The ops of arith and math that are one instruction of SPIR-V, or nearly.
#include "convert/to_spirv/scalars.h"
#include "dialect/arith/build.h"
#include "dialect/math/ops.h"

#define SPIRV(name) (&cn_spirv_##name##_op_def)

cn_value *cn_spirv_bits(cn_builder *builder, cn_type type, uint64_t bits) {
  cn_attr scalar = cn_bits_attr(cn_element_type(type), bits);
  return cn_spirv_Constant_build(builder, type,
                                 type->kind == CN_TYPE_VECTOR ? cn_splat_attr(type, scalar) : scalar);
}

cn_value *cn_spirv_constant_like(cn_builder *builder, cn_attr value, cn_type type) {
  if (value->kind == CN_ATTR_INTEGER || value->kind == CN_ATTR_FLOAT)
    return cn_spirv_bits(builder, type, (uint64_t)value->integer);
  if (value->kind != CN_ATTR_DENSE || value->type->kind != CN_TYPE_VECTOR) return NULL;
  if (value->type == type) return cn_spirv_Constant_build(builder, type, value);
  if (type->kind != CN_TYPE_VECTOR) return cn_spirv_constant_like(builder, cn_dense_element(value, 0), type);
  size_t count = (size_t)cn_element_count(type);
  int64_t *lanes = CN_NEW(builder->context->arena, int64_t, count);
  for (size_t i = 0; i < count; i++) lanes[i] = cn_dense_element(value, (int64_t)i)->integer;
  return cn_spirv_Constant_build(builder, type, cn_dense_integers(type, (cn_i64s){lanes, count}));
}

cn_value *cn_spirv_part(cn_builder *builder, cn_value *composite, int64_t position) {
  cn_attr index = cn_integer_attr(builder->context->i32, position);
  return cn_spirv_CompositeExtract_build(builder, composite,
                                         cn_array_attr(builder->context, CN_ATTRS(index)));
}

static bool is_boolean(cn_type type) { return cn_element_type(type) == type->context->i1; }

cn_value *cn_spirv_resize(cn_builder *builder, cn_value *value, cn_type type, bool is_signed) {
  if (value->type == type) return value;
  if (is_boolean(value->type)) {
    cn_value *zero = cn_spirv_bits(builder, type, 0);
    return cn_spirv_Select_build(builder, value, cn_spirv_bits(builder, type, is_signed ? UINT64_MAX : 1),
                                 zero);
  }
  if (is_boolean(type)) {
    cn_value *one = cn_spirv_bits(builder, value->type, 1);
    return cn_spirv_IEqual_build(builder, cn_spirv_BitwiseAnd_build(builder, value, one), one);
  }
  return is_signed ? cn_spirv_SConvert_build(builder, type, value)
                   : cn_spirv_UConvert_build(builder, type, value);
}

static const cn_op_def *twin_on_booleans(const cn_op *op) {
  switch (op->id) {
  case CN_ARITH_ANDI: return SPIRV(LogicalAnd);
  case CN_ARITH_ORI: return SPIRV(LogicalOr);
  case CN_ARITH_XORI: return SPIRV(LogicalNotEqual);
  case CN_ARITH_SELECT: return SPIRV(Select);
  case CN_ARITH_CMPI:
    if (cn_arith_cmpi_predicate(op) == CN_ARITH_CMPI_PREDICATE_EQ) return SPIRV(LogicalEqual);
    return cn_arith_cmpi_predicate(op) == CN_ARITH_CMPI_PREDICATE_NE ? SPIRV(LogicalNotEqual) : NULL;
  default: return NULL;
  }
}

static const cn_op_def *const integer_comparisons[] = {
    [CN_ARITH_CMPI_PREDICATE_EQ] = SPIRV(IEqual),
    [CN_ARITH_CMPI_PREDICATE_NE] = SPIRV(INotEqual),
    [CN_ARITH_CMPI_PREDICATE_SLT] = SPIRV(SLessThan),
    [CN_ARITH_CMPI_PREDICATE_SLE] = SPIRV(SLessThanEqual),
    [CN_ARITH_CMPI_PREDICATE_SGT] = SPIRV(SGreaterThan),
    [CN_ARITH_CMPI_PREDICATE_SGE] = SPIRV(SGreaterThanEqual),
    [CN_ARITH_CMPI_PREDICATE_ULT] = SPIRV(ULessThan),
    [CN_ARITH_CMPI_PREDICATE_ULE] = SPIRV(ULessThanEqual),
    [CN_ARITH_CMPI_PREDICATE_UGT] = SPIRV(UGreaterThan),
    [CN_ARITH_CMPI_PREDICATE_UGE] = SPIRV(UGreaterThanEqual)};

static const cn_op_def *const float_comparisons[CN_ARITH_CMPF_PREDICATE_TRUE + 1] = {
    [CN_ARITH_CMPF_PREDICATE_OEQ] = SPIRV(FOrdEqual),
    [CN_ARITH_CMPF_PREDICATE_OGT] = SPIRV(FOrdGreaterThan),
    [CN_ARITH_CMPF_PREDICATE_OGE] = SPIRV(FOrdGreaterThanEqual),
    [CN_ARITH_CMPF_PREDICATE_OLT] = SPIRV(FOrdLessThan),
    [CN_ARITH_CMPF_PREDICATE_OLE] = SPIRV(FOrdLessThanEqual),
    [CN_ARITH_CMPF_PREDICATE_ONE] = SPIRV(FOrdNotEqual),
    [CN_ARITH_CMPF_PREDICATE_UEQ] = SPIRV(FUnordEqual),
    [CN_ARITH_CMPF_PREDICATE_UGT] = SPIRV(FUnordGreaterThan),
    [CN_ARITH_CMPF_PREDICATE_UGE] = SPIRV(FUnordGreaterThanEqual),
    [CN_ARITH_CMPF_PREDICATE_ULT] = SPIRV(FUnordLessThan),
    [CN_ARITH_CMPF_PREDICATE_ULE] = SPIRV(FUnordLessThanEqual),
    [CN_ARITH_CMPF_PREDICATE_UNE] = SPIRV(FUnordNotEqual)};

static const cn_op_def *twin_of(const cn_op *op) {
  switch (op->id) {
  case CN_ARITH_ADDI: return SPIRV(IAdd);
  case CN_ARITH_SUBI: return SPIRV(ISub);
  case CN_ARITH_MULI: return SPIRV(IMul);
  case CN_ARITH_DIVSI: return SPIRV(SDiv);
  case CN_ARITH_DIVUI: return SPIRV(UDiv);
  case CN_ARITH_REMUI: return SPIRV(UMod);
  case CN_ARITH_SHLI: return SPIRV(ShiftLeftLogical);
  case CN_ARITH_SHRSI: return SPIRV(ShiftRightArithmetic);
  case CN_ARITH_SHRUI: return SPIRV(ShiftRightLogical);
  case CN_ARITH_ANDI: return SPIRV(BitwiseAnd);
  case CN_ARITH_ORI: return SPIRV(BitwiseOr);
  case CN_ARITH_XORI: return SPIRV(BitwiseXor);
  case CN_ARITH_MAXSI: return SPIRV(GLSMax);
  case CN_ARITH_MAXUI: return SPIRV(GLUMax);
  case CN_ARITH_MINSI: return SPIRV(GLSMin);
  case CN_ARITH_MINUI: return SPIRV(GLUMin);
  case CN_ARITH_ADDF: return SPIRV(FAdd);
  case CN_ARITH_SUBF: return SPIRV(FSub);
  case CN_ARITH_MULF: return SPIRV(FMul);
  case CN_ARITH_DIVF: return SPIRV(FDiv);
  case CN_ARITH_REMF: return SPIRV(FRem);
  case CN_ARITH_NEGF: return SPIRV(FNegate);
  case CN_ARITH_EXTF:
  case CN_ARITH_TRUNCF: return SPIRV(FConvert);
  case CN_ARITH_SITOFP: return SPIRV(ConvertSToF);
  case CN_ARITH_UITOFP: return SPIRV(ConvertUToF);
  case CN_ARITH_FPTOSI: return SPIRV(ConvertFToS);
  case CN_ARITH_FPTOUI: return SPIRV(ConvertFToU);
  case CN_ARITH_BITCAST: return SPIRV(Bitcast);
  case CN_ARITH_CMPI: return integer_comparisons[cn_arith_cmpi_predicate(op)];
  case CN_ARITH_CMPF: return float_comparisons[cn_arith_cmpf_predicate(op)];
  case CN_MATH_FMA: return SPIRV(GLFma);
  case CN_MATH_SQRT: return SPIRV(GLSqrt);
  case CN_MATH_ABSF: return SPIRV(GLFAbs);
  case CN_MATH_ABSI: return SPIRV(GLSAbs);
  case CN_MATH_FLOOR: return SPIRV(GLFloor);
  case CN_MATH_CEIL: return SPIRV(GLCeil);
  case CN_MATH_ROUNDEVEN: return SPIRV(GLRoundEven);
  case CN_MATH_CTPOP: return SPIRV(BitCount);
  default: return NULL;
  }
}

// OpOrdered and OpUnordered are for OpenCL alone.
static cn_value *compare_without_twin(cn_builder *builder, int64_t predicate, cn_values operands,
                                      cn_type type) {
  if (predicate == CN_ARITH_CMPF_PREDICATE_FALSE || predicate == CN_ARITH_CMPF_PREDICATE_TRUE)
    return cn_spirv_bits(builder, type, predicate == CN_ARITH_CMPF_PREDICATE_TRUE);
  cn_value *has_nan = cn_spirv_IsNan_build(builder, operands.items[0]);
  if (operands.items[1] != operands.items[0])
    has_nan = cn_spirv_LogicalOr_build(builder, has_nan, cn_spirv_IsNan_build(builder, operands.items[1]));
  if (predicate == CN_ARITH_CMPF_PREDICATE_UNO) return has_nan;
  return cn_spirv_LogicalNotEqual_build(builder, has_nan, cn_spirv_bits(builder, type, 1));
}

static cn_value *convert_single(cn_builder *builder, const cn_op *op, cn_values operands, cn_type type) {
  if (op->id == CN_ARITH_CONSTANT) return cn_spirv_constant_like(builder, cn_arith_constant_value(op), type);
  cn_value *first = operands.items[0];
  switch (op->id) {
  case CN_ARITH_EXTSI:
  case CN_ARITH_INDEX_CAST:
  case CN_ARITH_TRUNCI: return cn_spirv_resize(builder, first, type, true);
  case CN_ARITH_EXTUI:
  case CN_ARITH_INDEX_CASTUI: return cn_spirv_resize(builder, first, type, false);
  case CN_MATH_CTLZ: {
    cn_value *highest = cn_spirv_GLFindUMsb_build(builder, first);
    return cn_spirv_ISub_build(builder, cn_spirv_bits(builder, type, 31), highest);
  }
  default: break;
  }
  if (op->id == CN_ARITH_BITCAST && first->type == type) return first;
  const cn_op_def *twin = is_boolean(first->type) ? twin_on_booleans(op) : twin_of(op);
  if (twin)
    return cn_result(
        cn_build(builder, (cn_op_state){twin, .operands = operands, .result_types = CN_TYPES(type)}), 0);
  return op->id == CN_ARITH_CMPF ? compare_without_twin(builder, cn_arith_cmpf_predicate(op), operands, type)
                                 : NULL;
}

bool cn_spirv_convert_scalar(cn_builder *builder, const cn_op *op, cn_values operands, cn_type type,
                             cn_value **out_results) {
  if (op->id != CN_ARITH_MULSI_EXTENDED && op->id != CN_ARITH_MULUI_EXTENDED)
    return (out_results[0] = convert_single(builder, op, operands, type)) != NULL;
  if (is_boolean(type)) return false;
  cn_value *halves = cn_build_op(
      builder, op->id == CN_ARITH_MULSI_EXTENDED ? CN_SPIRV_SMUL_EXTENDED : CN_SPIRV_UMUL_EXTENDED, operands);
  for (int i = 0; i < 2; i++) out_results[i] = cn_spirv_part(builder, halves, i);
  return true;
}
