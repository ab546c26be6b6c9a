// Selects arithmetic on floats, and conversions to and from them. A scalar float is the first lane of a
// vector.
#include "target/x86/x86.h"

// Rounding modes, with the bit that suppresses the inexact exception.
enum { TO_EVEN = 8, DOWNWARD = 9, UPWARD = 10, TOWARD_ZERO = 11 };
// vrangeps takes the sign from its comparison, and so orders zeros.
enum { RANGE_MINIMUM = 4, RANGE_MAXIMUM = 5 };

// vminps and vmaxps return their second operand when the two are unordered or equal. With a constant first,
// that is right for NaN and wrong only for the one zero that should lose.
static cn_virtual extreme_with_constant(cn_selector *selector, cn_x86_opcode opcode, cn_shape shape,
                                        cn_virtual constant, cn_virtual other) {
  int64_t bits;
  if (!cn_is_constant(selector, shape, constant, &bits)) return 0;
  double value =
      cn_float_decode(shape.bits == 64 ? CN_F64 : CN_F32, (uint64_t)bits & cn_low_bits(shape.bits));
  if (value != value || (opcode == CN_X86_VMIN && value == 0 && bits)) return 0;
  cn_virtual result = cn_x86_apply(selector, opcode, shape, constant, other);
  return opcode == CN_X86_VMAX && !bits ? cn_x86_apply(selector, CN_X86_VADD, shape, result, constant)
                                        : result;
}

static cn_virtual extreme(cn_selector *selector, cn_x86_opcode opcode, cn_shape shape, cn_virtual a,
                          cn_virtual b) {
  cn_virtual result = extreme_with_constant(selector, opcode, shape, a, b);
  if (!result) result = extreme_with_constant(selector, opcode, shape, b, a);
  if (result) return result;
  cn_info(selector->function, a)->is_shared = cn_info(selector->function, b)->is_shared = true;
  cn_comparison unordered = {shape, CN_ARITH_CMPF_PREDICATE_UNO, a, b};
  if (cn_has_avx512(selector)) {
    cn_instruction sum = cn_x86_make(CN_X86_VADD, shape, a, b);
    sum.operands[CN_MASK] = cn_x86_compare_floats(selector, unordered);
    sum.operands[CN_INITIAL] = cn_x86_apply_with(selector, CN_X86_VRANGE, shape, a, b,
                                                 opcode == CN_X86_VMIN ? RANGE_MINIMUM : RANGE_MAXIMUM);
    return cn_x86_append(selector, &sum, shape);
  }
  // The two orders differ only for zeros and NaN. Joining their bits keeps a NaN and prefers a negative zero.
  cn_virtual one = cn_x86_apply(selector, opcode, shape, a, b),
             other = cn_x86_apply(selector, opcode, shape, b, a);
  if (opcode == CN_X86_VMIN) return cn_x86_apply(selector, CN_X86_VOR, shape, one, other);
  result = cn_x86_apply(selector, CN_X86_VAND, shape, one, other);
  return cn_x86_apply(selector, CN_X86_VOR, shape, result, cn_x86_compare_floats(selector, unordered));
}

// If `*value` is the negation of another, makes it that one.
static bool strip_negation(const cn_selector *selector, cn_shape shape, cn_virtual *value) {
  const cn_instruction *flip = cn_made_by(selector, *value, CN_X86_VXOR);
  int64_t bits;
  if (!flip || !cn_is_constant(selector, shape, flip->operands[CN_SECOND], &bits) ||
      bits != (shape.bits == 64 ? INT64_MIN : INT32_MIN))
    return false;
  *value = flip->operands[CN_FIRST];
  return true;
}

static cn_virtual multiply_add(cn_selector *selector, const cn_operation *operation) {
  static const int32_t negations[] = {[CN_INITIAL] = CN_X86_NEGATE_ADDEND,
                                      [CN_FIRST] = CN_X86_NEGATE_PRODUCT,
                                      [CN_SECOND] = CN_X86_NEGATE_PRODUCT};
  cn_instruction instruction =
      cn_x86_make(CN_X86_VFMA231, operation->shape, operation->operands[0], operation->operands[1]);
  instruction.operands[CN_INITIAL] = operation->operands[2];
  for (size_t role = 0; role < CN_COUNT(negations); role++)
    if (strip_negation(selector, operation->shape, &instruction.operands[role]))
      instruction.immediate ^= negations[role];
  return cn_x86_append(selector, &instruction, operation->shape);
}

// A scalar form keeps the upper lanes of another register. Naming the operand again adds no dependence.
static cn_virtual apply_unary(cn_selector *selector, cn_x86_opcode opcode, const cn_operation *operation) {
  cn_shape from = operation->source;
  cn_virtual value = operation->operands[0];
  if (!cn_x86_has(selector, opcode, from)) return 0;
  if (from.lanes == 1) cn_info(selector->function, value)->is_shared = true;
  cn_instruction instruction = cn_x86_make(opcode, from, from.lanes == 1 ? value : 0, value);
  if (from.lanes > 1) instruction.size = (uint8_t)cn_max(instruction.size, cn_vector_bytes(operation->shape));
  return cn_x86_append(selector, &instruction, operation->shape);
}

static cn_virtual move_in(cn_selector *selector, cn_shape shape, cn_virtual value) {
  return cn_x86_apply(selector, CN_X86_VMOV_IN, cn_x86_register_shape(shape), 0, value);
}

static cn_virtual extend_half(cn_selector *selector, const cn_operation *operation) {
  cn_shape from = operation->source;
  cn_virtual packed = from.lanes == 1 ? move_in(selector, from, operation->operands[0])
                                      : cn_x86_pack(selector, from, operation->operands[0]);
  return cn_x86_apply(selector, CN_X86_VCVTPH2PS, operation->shape, 0, packed);
}

static cn_virtual round_to_half(cn_selector *selector, const cn_operation *operation) {
  cn_shape word = cn_integers(32, 1);
  cn_virtual packed =
      cn_x86_apply_with(selector, CN_X86_VCVTPS2PH, operation->source, operation->operands[0], 0, TO_EVEN);
  if (operation->shape.lanes > 1) return cn_x86_unpack(selector, operation->shape, packed);
  return cn_compute_with(selector, CN_ARITH_ANDI, word, cn_x86_first_lane(selector, word, packed),
                         UINT16_MAX);
}

static cn_virtual integer_to_float(cn_selector *selector, const cn_operation *operation) {
  cn_shape to = operation->shape;
  if (to.lanes > 1)
    return apply_unary(selector, to.bits == 64 ? CN_X86_VCVT_TO_F64 : CN_X86_VCVT_TO_F32, operation);
  cn_instruction instruction =
      cn_x86_make(to.bits == 64 ? CN_X86_VCVTSI2SD : CN_X86_VCVTSI2SS, operation->source,
                  cn_literal(selector, to, 0), operation->operands[0]);
  return cn_x86_append(selector, &instruction, to);
}

static cn_virtual float_to_integer(cn_selector *selector, const cn_operation *operation) {
  cn_shape to = operation->shape;
  bool is_double = operation->source.bits == 64;
  if (to.lanes == 1)
    return cn_x86_apply(selector, is_double ? CN_X86_VCVTTSD2SI : CN_X86_VCVTTSS2SI, to, 0,
                        operation->operands[0]);
  if (to.bits == 64) return apply_unary(selector, CN_X86_VCVT_TO_I64, operation);
  return apply_unary(selector, is_double ? CN_X86_VCVT_F64_I32 : CN_X86_VCVT_F32_I32, operation);
}

static cn_virtual compute_floats(cn_selector *selector, const cn_operation *operation) {
  cn_shape shape = operation->shape;
  cn_virtual left = operation->operands[0], right = operation->operands[1];
  switch (operation->id) {
  case CN_MATH_FMA: return multiply_add(selector, operation);
  case CN_ARITH_ADDF: return cn_x86_apply(selector, CN_X86_VADD, shape, left, right);
  case CN_ARITH_SUBF: return cn_x86_apply(selector, CN_X86_VSUB, shape, left, right);
  case CN_ARITH_MULF: return cn_x86_apply(selector, CN_X86_VMUL, shape, left, right);
  case CN_ARITH_DIVF: return cn_x86_apply(selector, CN_X86_VDIV, shape, left, right);
  case CN_ARITH_ANDI: return cn_x86_apply(selector, CN_X86_VAND, shape, left, right);
  case CN_ARITH_ORI: return cn_x86_apply(selector, CN_X86_VOR, shape, left, right);
  case CN_ARITH_XORI: return cn_x86_apply(selector, CN_X86_VXOR, shape, left, right);
  case CN_ARITH_MINIMUMF: return extreme(selector, CN_X86_VMIN, shape, left, right);
  case CN_ARITH_MAXIMUMF: return extreme(selector, CN_X86_VMAX, shape, left, right);
  case CN_MATH_SQRT: return apply_unary(selector, CN_X86_VSQRT, operation);
  case CN_MATH_ROUNDEVEN: return cn_x86_apply_with(selector, CN_X86_VROUND, shape, 0, left, TO_EVEN);
  case CN_MATH_FLOOR: return cn_x86_apply_with(selector, CN_X86_VROUND, shape, 0, left, DOWNWARD);
  case CN_MATH_CEIL: return cn_x86_apply_with(selector, CN_X86_VROUND, shape, 0, left, UPWARD);
  case CN_MATH_TRUNC: return cn_x86_apply_with(selector, CN_X86_VROUND, shape, 0, left, TOWARD_ZERO);
  case CN_ARITH_SITOFP: return integer_to_float(selector, operation);
  case CN_ARITH_BITCAST: return move_in(selector, shape, left);
  case CN_ARITH_EXTF:
    return shape.bits == 32 ? extend_half(selector, operation)
                            : apply_unary(selector, CN_X86_VCVT_FLOAT, operation);
  case CN_ARITH_TRUNCF:
    return shape.bits == 16 ? round_to_half(selector, operation)
                            : apply_unary(selector, CN_X86_VCVT_FLOAT, operation);
  default: return 0;
  }
}

cn_virtual cn_x86_compute(cn_selector *selector, const cn_operation *operation) {
  if (operation->shape.kind != CN_INTEGER_LANES) return compute_floats(selector, operation);
  if (operation->id == CN_ARITH_FPTOSI) return float_to_integer(selector, operation);
  if (operation->id == CN_ARITH_BITCAST)
    return cn_x86_first_lane(selector, operation->shape, operation->operands[0]);
  return cn_x86_compute_integers(selector, operation);
}
