// Operations that a target may lack, in terms of others.
#include "dialect/rt/ops.h"
#include "target/machine/select.h"

static uint64_t sign_bit(cn_shape shape) { return 1ULL << (shape.bits - 1); }

static cn_virtual float_constant(cn_selector *selector, cn_shape shape, double value) {
  return cn_literal(selector, shape, cn_float_encode(shape.bits == 64 ? CN_F64 : CN_F32, value));
}

static cn_virtual choose(cn_selector *selector, int predicate, const cn_operation *operation) {
  cn_virtual left = operation->operands[0], right = operation->operands[1];
  return cn_select(selector, operation->shape, cn_compare(selector, predicate, operation->shape, left, right),
                   left, right);
}

// An ordered comparison picks the right operand when either is NaN, so only a NaN there needs care.
static cn_virtual choose_number(cn_selector *selector, int predicate, const cn_operation *operation) {
  cn_virtual right = operation->operands[1];
  cn_virtual is_nan = cn_compare(selector, CN_ARITH_CMPF_PREDICATE_UNO, operation->shape, right, right);
  return cn_select(selector, operation->shape, is_nan, operation->operands[0],
                   choose(selector, predicate, operation));
}

static cn_virtual copy_sign(cn_selector *selector, cn_shape shape, cn_virtual magnitude, cn_virtual sign) {
  magnitude = cn_compute(selector, CN_MATH_ABSF, shape, magnitude, 0);
  return cn_compute(selector, CN_ARITH_ORI, shape, magnitude,
                    cn_compute_with(selector, CN_ARITH_ANDI, shape, sign, sign_bit(shape)));
}

// Shifts with zeros, then extends the sign from where it has landed.
static cn_virtual shift_signed(cn_selector *selector, cn_shape shape, cn_virtual value, cn_virtual count) {
  cn_virtual sign =
      cn_compute(selector, CN_ARITH_SHRUI, shape, cn_literal(selector, shape, sign_bit(shape)), count);
  value = cn_compute(selector, CN_ARITH_SHRUI, shape, value, count);
  return cn_compute(selector, CN_ARITH_SUBI, shape, cn_compute(selector, CN_ARITH_XORI, shape, value, sign),
                    sign);
}

static cn_virtual multiply_high_32(cn_selector *selector, const cn_operation *operation) {
  cn_op_id extension = operation->id == CN_ARITH_MULSI_EXTENDED ? CN_ARITH_EXTSI : CN_ARITH_EXTUI;
  cn_virtual left = cn_convert(selector, extension, CN_WORD, operation->shape, operation->operands[0]);
  cn_virtual right = cn_convert(selector, extension, CN_WORD, operation->shape, operation->operands[1]);
  return cn_compute_with(selector, CN_ARITH_SHRUI, CN_WORD,
                         cn_compute(selector, CN_ARITH_MULI, CN_WORD, left, right), 32);
}

// A value with its top bit set is halved first. Keeping its lowest bit makes it round as the whole would.
static cn_virtual unsigned_to_float(cn_selector *selector, cn_shape to, cn_shape from, cn_virtual value) {
  if (from.bits == 32 && from.lanes == 1)
    return cn_convert(selector, CN_ARITH_SITOFP, to, CN_WORD,
                      cn_convert(selector, CN_ARITH_EXTUI, CN_WORD, from, value));
  if (from.bits < to.bits) {
    value = cn_compute_with(selector, CN_ARITH_XORI, from, value, sign_bit(from));
    value = cn_convert(selector, CN_ARITH_SITOFP, to, from, value);
    return cn_compute(selector, CN_ARITH_ADDF, to, value,
                      float_constant(selector, to, (double)sign_bit(from)));
  }
  cn_virtual half = cn_compute_with(selector, CN_ARITH_SHRUI, from, value, 1);
  half = cn_compute(selector, CN_ARITH_ORI, from, half,
                    cn_compute_with(selector, CN_ARITH_ANDI, from, value, 1));
  cn_virtual is_large =
      cn_compare(selector, CN_ARITH_CMPI_PREDICATE_SLT, from, value, cn_literal(selector, from, 0));
  value = cn_convert(selector, CN_ARITH_SITOFP, to, from, cn_select(selector, from, is_large, half, value));
  return cn_select(selector, to, is_large, cn_compute(selector, CN_ARITH_ADDF, to, value, value), value);
}

static cn_virtual float_to_unsigned(cn_selector *selector, cn_shape to, cn_shape from, cn_virtual value) {
  cn_virtual top = float_constant(selector, from, (double)sign_bit(to));
  cn_virtual is_large = cn_compare(selector, CN_ARITH_CMPF_PREDICATE_OGE, from, value, top);
  value = cn_select(selector, from, is_large, cn_compute(selector, CN_ARITH_SUBF, from, value, top), value);
  value = cn_convert(selector, CN_ARITH_FPTOSI, to, from, value);
  return cn_select(selector, to, is_large, cn_compute_with(selector, CN_ARITH_XORI, to, value, sign_bit(to)),
                   value);
}

static cn_virtual float_remainder(cn_selector *selector, cn_operation operation) {
  operation.id = CN_RT_LIBRARY_CALL;
  operation.function = cn_library_function(selector, cn_text(operation.shape.bits == 64 ? "fmod" : "fmodf"));
  return cn_perform(selector, &operation);
}

// Adds up neighbouring fields of 1, 2, 4 and more bits.
static cn_virtual count_ones(cn_selector *selector, cn_shape shape, cn_virtual value) {
  static const uint64_t even_fields[] = {0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F};
  for (int width = 1, step = 0; width < shape.bits; width *= 2, step++) {
    cn_virtual odd = cn_compute_with(selector, CN_ARITH_SHRUI, shape, value, (uint64_t)width);
    if (step < (int)CN_COUNT(even_fields)) {
      odd = cn_compute_with(selector, CN_ARITH_ANDI, shape, odd, even_fields[step]);
      value = cn_compute_with(selector, CN_ARITH_ANDI, shape, value, even_fields[step]);
    }
    value = cn_compute(selector, CN_ARITH_ADDI, shape, value, odd);
  }
  return cn_compute_with(selector, CN_ARITH_ANDI, shape, value, 0xFF);
}

// Reads the exponent of the value as a float. Clearing each bit below a set one keeps it from rounding up.
static cn_virtual count_leading_zeros_32(cn_selector *selector, cn_shape shape, cn_virtual value) {
  enum { MANTISSA_BITS = 23, EXPONENT_OF_TOP_BIT = 127 + 31 };
  cn_virtual below = cn_compute_with(selector, CN_ARITH_SHRUI, shape, value, 1);
  value = cn_compute(selector, CN_ARITH_XORI, shape, value,
                     cn_compute(selector, CN_ARITH_ANDI, shape, value, below));
  value = cn_convert(selector, CN_ARITH_SITOFP, (cn_shape){CN_FLOAT_LANES, 32, shape.lanes}, shape, value);
  value = cn_compute_with(selector, CN_ARITH_SHRUI, shape, value, MANTISSA_BITS);
  value = cn_compute(selector, CN_ARITH_SUBI, shape, cn_literal(selector, shape, EXPONENT_OF_TOP_BIT), value);
  return cn_compute_with(selector, CN_ARITH_MINSI, shape,
                         cn_compute_with(selector, CN_ARITH_MAXSI, shape, value, 0), 32);
}

static cn_virtual multiply_pairs(cn_selector *selector, const cn_operation *operation) {
  cn_shape shape = operation->shape;
  cn_virtual low[2], high[2];
  for (int i = 0; i < 2; i++) {
    high[i] = cn_compute_with(selector, CN_ARITH_SHRSI, shape, operation->operands[i], 16);
    low[i] = cn_compute_with(selector, CN_ARITH_SHLI, shape, operation->operands[i], 16);
    low[i] = cn_compute_with(selector, CN_ARITH_SHRSI, shape, low[i], 16);
  }
  cn_virtual first = cn_compute(selector, CN_ARITH_MULI, shape, low[0], low[1]);
  return cn_compute(selector, CN_ARITH_ADDI, shape, first,
                    cn_compute(selector, CN_ARITH_MULI, shape, high[0], high[1]));
}

cn_virtual cn_expand(cn_selector *selector, const cn_operation *operation) {
  cn_shape shape = operation->shape;
  cn_virtual left = operation->operands[0], right = operation->operands[1];
  switch (operation->id) {
  case CN_ARITH_NEGF: return cn_compute_with(selector, CN_ARITH_XORI, shape, left, sign_bit(shape));
  case CN_MATH_ABSF: return cn_compute_with(selector, CN_ARITH_ANDI, shape, left, sign_bit(shape) - 1);
  case CN_MATH_COPYSIGN: return copy_sign(selector, shape, left, right);
  case CN_ARITH_MAXNUMF: return choose_number(selector, CN_ARITH_CMPF_PREDICATE_OGT, operation);
  case CN_ARITH_MINNUMF: return choose_number(selector, CN_ARITH_CMPF_PREDICATE_OLT, operation);
  case CN_ARITH_REMF: return float_remainder(selector, *operation);
  case CN_ARITH_MAXSI: return choose(selector, CN_ARITH_CMPI_PREDICATE_SGT, operation);
  case CN_ARITH_MINSI: return choose(selector, CN_ARITH_CMPI_PREDICATE_SLT, operation);
  case CN_ARITH_MAXUI: return choose(selector, CN_ARITH_CMPI_PREDICATE_UGT, operation);
  case CN_ARITH_MINUI: return choose(selector, CN_ARITH_CMPI_PREDICATE_ULT, operation);
  case CN_MATH_ABSI:
    return cn_compute(selector, CN_ARITH_MAXSI, shape, left,
                      cn_compute(selector, CN_ARITH_SUBI, shape, cn_literal(selector, shape, 0), left));
  case CN_MATH_CTPOP: return count_ones(selector, shape, left);
  case CN_MATH_CTLZ:
    return shape.bits == 32 && shape.lanes > 1 ? count_leading_zeros_32(selector, shape, left) : 0;
  case CN_ARITH_SHRSI: return shift_signed(selector, shape, left, right);
  case CN_ARITH_MULSI_EXTENDED:
  case CN_ARITH_MULUI_EXTENDED: return multiply_high_32(selector, operation);
  case CN_RT_MULTIPLY_PAIRS: return multiply_pairs(selector, operation);
  case CN_ARITH_UITOFP: return unsigned_to_float(selector, shape, operation->source, left);
  case CN_ARITH_FPTOUI: return float_to_unsigned(selector, shape, operation->source, left);
  default: return 0;
  }
}
