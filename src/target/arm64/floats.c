// Selects arithmetic on floats, and conversions to and from them. A scalar float is the first lane of a
// vector.
#include "target/arm64/arm64.h"

static const cn_arm64_rule rules[] = {
    {CN_ARITH_ADDF, CN_ARM64_FADD, CN_ARM64_VFADD},
    {CN_ARITH_SUBF, CN_ARM64_FSUB, CN_ARM64_VFSUB},
    {CN_ARITH_MULF, CN_ARM64_FMUL, CN_ARM64_VFMUL},
    {CN_ARITH_DIVF, CN_ARM64_FDIV, CN_ARM64_VFDIV},
    {CN_ARITH_MAXIMUMF, CN_ARM64_FMAX, CN_ARM64_VFMAX},
    {CN_ARITH_MINIMUMF, CN_ARM64_FMIN, CN_ARM64_VFMIN},
    {CN_ARITH_NEGF, CN_ARM64_FNEG, CN_ARM64_VFNEG},
    {CN_MATH_ABSF, CN_ARM64_FABS, CN_ARM64_VFABS},
    {CN_MATH_SQRT, CN_ARM64_FSQRT, CN_ARM64_VFSQRT},
    {CN_MATH_ROUNDEVEN, CN_ARM64_FRINTN, CN_ARM64_VFRINTN},
    {CN_MATH_FLOOR, CN_ARM64_FRINTM, CN_ARM64_VFRINTM},
    {CN_MATH_CEIL, CN_ARM64_FRINTP, CN_ARM64_VFRINTP},
    {CN_MATH_TRUNC, CN_ARM64_FRINTZ, CN_ARM64_VFRINTZ},
    {CN_ARITH_ANDI, CN_ARM64_VAND, CN_ARM64_VAND},
    {CN_ARITH_ORI, CN_ARM64_VORR, CN_ARM64_VORR},
    {CN_ARITH_XORI, CN_ARM64_VEOR, CN_ARM64_VEOR},
};

// A factor that is one lane repeated is read from that lane, by the opcode after `opcode`.
static cn_instruction make_product(const cn_selector *selector, cn_arm64_opcode opcode, int size,
                                   const cn_virtual *factors) {
  for (int i = 2; i--;) {
    const cn_instruction *repeat = cn_made_by(selector, factors[i], CN_ARM64_VDUP_LANE);
    if (!repeat || repeat->size != size) continue;
    cn_instruction instruction = cn_arm64_make(opcode + 1, size, factors[!i], repeat->operands[CN_FIRST]);
    instruction.immediate = repeat->immediate;
    return instruction;
  }
  return cn_arm64_make(opcode, size, factors[0], factors[1]);
}

static cn_virtual multiply_add(cn_selector *selector, const cn_operation *operation) {
  bool is_scalar = operation->shape.lanes == 1, subtracts = false;
  int size = cn_lane_bytes(operation->shape);
  cn_virtual factors[] = {operation->operands[0], operation->operands[1]};
  for (int i = 0; i < 2; i++) {
    cn_virtual negated =
        cn_arm64_operand_of(selector, factors[i], is_scalar ? CN_ARM64_FNEG : CN_ARM64_VFNEG, size);
    if (negated) factors[i] = negated;
    subtracts ^= negated != 0;
  }
  cn_instruction instruction =
      is_scalar ? cn_arm64_make(subtracts ? CN_ARM64_FMSUB : CN_ARM64_FMADD, size, factors[0], factors[1])
                : make_product(selector, subtracts ? CN_ARM64_VFMLS : CN_ARM64_VFMLA, size, factors);
  instruction.operands[CN_INITIAL] = operation->operands[2];
  instruction.tied = !is_scalar << CN_INITIAL;
  return cn_arm64_append(selector, instruction, operation->shape);
}

static cn_virtual extend(cn_selector *selector, cn_shape from, cn_virtual value) {
  if (from.bits == 32) return cn_arm64_resize(selector, CN_ARM64_VFCVTL, 8, value);
  value = from.lanes == 1 ? cn_arm64_broadcast(selector, cn_integers(32, 2), value)
                          : cn_arm64_resize(selector, CN_ARM64_VXTN, 4, value);
  return cn_arm64_resize(selector, CN_ARM64_VFCVTL, 4, value);
}

static cn_virtual narrow(cn_selector *selector, cn_shape to, cn_virtual value) {
  value = cn_arm64_resize(selector, CN_ARM64_VFCVTN, to.bits / 4, value);
  if (to.bits == 32) return value;
  value = cn_arm64_resize(selector, CN_ARM64_VUXTL, 4, value);
  return to.lanes == 1 ? cn_arm64_first_lane(selector, cn_integers(32, 2), value) : value;
}

// `opcode` is for a 32-bit integer, and the one after it for a 64-bit one.
static cn_virtual convert_scalar(cn_selector *selector, cn_arm64_opcode opcode, cn_shape integer,
                                 cn_shape real, const cn_operation *operation) {
  cn_instruction instruction =
      cn_arm64_make(opcode + (integer.bits == 64), cn_lane_bytes(real), operation->operands[0], 0);
  return cn_arm64_append(selector, instruction, operation->shape);
}

static cn_virtual integer_to_float(cn_selector *selector, const cn_operation *operation) {
  bool is_signed = operation->id == CN_ARITH_SITOFP;
  cn_shape to = operation->shape, from = operation->source;
  if (to.lanes == 1)
    return convert_scalar(selector, is_signed ? CN_ARM64_SCVTF_W : CN_ARM64_UCVTF_W, from, to, operation);
  // Going by way of f64 would round twice.
  if (from.bits > to.bits) return cn_perform_by_lanes(selector, operation);
  cn_virtual value = cn_convert(selector, is_signed ? CN_ARITH_EXTSI : CN_ARITH_EXTUI,
                                cn_integers(to.bits, to.lanes), from, operation->operands[0]);
  return cn_arm64_apply(selector, is_signed ? CN_ARM64_VSCVTF : CN_ARM64_VUCVTF, to, value, 0);
}

static cn_virtual float_to_integer(cn_selector *selector, const cn_operation *operation) {
  bool is_signed = operation->id == CN_ARITH_FPTOSI;
  cn_shape to = operation->shape, from = operation->source;
  if (to.lanes == 1)
    return convert_scalar(selector, is_signed ? CN_ARM64_FCVTZS_W : CN_ARM64_FCVTZU_W, to, from, operation);
  cn_shape wide = cn_integers((int)cn_max(to.bits, from.bits), to.lanes);
  cn_virtual value =
      from.bits < to.bits ? extend(selector, from, operation->operands[0]) : operation->operands[0];
  value = cn_arm64_apply(selector, is_signed ? CN_ARM64_VFCVTZS : CN_ARM64_VFCVTZU, wide, value, 0);
  return cn_convert(selector, CN_ARITH_EXTUI, to, wide, value);
}

cn_virtual cn_arm64_compute(cn_selector *selector, const cn_operation *operation) {
  cn_shape shape = operation->shape;
  cn_virtual value = operation->operands[0];
  switch (operation->id) {
  case CN_MATH_FMA: return multiply_add(selector, operation);
  case CN_ARITH_EXTF: return extend(selector, operation->source, value);
  case CN_ARITH_TRUNCF: return narrow(selector, shape, value);
  case CN_ARITH_SITOFP:
  case CN_ARITH_UITOFP: return integer_to_float(selector, operation);
  case CN_ARITH_FPTOSI:
  case CN_ARITH_FPTOUI: return float_to_integer(selector, operation);
  case CN_ARITH_BITCAST:
    return shape.kind == CN_FLOAT_LANES ? cn_arm64_apply(selector, CN_ARM64_FMOV_IN, shape, value, 0)
                                        : cn_arm64_first_lane(selector, shape, value);
  default: break;
  }
  if (shape.kind == CN_INTEGER_LANES) return cn_arm64_compute_integers(selector, operation);
  if (operation->id == CN_ARITH_MULF && shape.lanes > 1)
    return cn_arm64_append(
        selector, make_product(selector, CN_ARM64_VFMUL, cn_lane_bytes(shape), operation->operands), shape);
  return cn_arm64_apply_rule(selector, operation, rules, CN_COUNT(rules));
}
