// What Vulkan lacks or leaves loose, in terms of what it has.
#include "convert/arith_expand.h"
#include "convert/to_spirv/scalars.h"
#include "transform/math/formula.h"

// For floats of any width, and for integers.
static cn_formula formula_for(cn_builder *builder, cn_type type) {
  cn_type element = cn_element_type(type);
  cn_type bits = element->kind == CN_TYPE_FLOAT
                     ? cn_integer_type(builder->context, element->width, CN_SIGNLESS)
                     : element;
  return (cn_formula){builder, type, cn_type_with_element(type, bits), cn_float_layout_of(element->format)};
}

static int64_t magnitude_mask(const cn_formula *f) { return (int64_t)cn_low_bits(f->layout->width - 1); }

static cn_value *copy_sign(const cn_formula *f, cn_value *magnitude, cn_value *sign) {
  cn_value *size = masked(f, bits_of(f, magnitude), magnitude_mask(f));
  return from_bits(f, either(f, size, masked(f, bits_of(f, sign), ~magnitude_mask(f))));
}

static cn_value *beats(const cn_formula *f, bool is_greater, cn_value *a, cn_value *b) {
  return is_greater ? less(f, b, a) : less(f, a, b);
}

// A bound that is no NaN needs one comparison. A tie matters only between zeros, and its winner is known.
static cn_value *extreme_with_constant(const cn_formula *f, bool is_greater, cn_value *a, cn_value *bound) {
  bool wins_ties = !signbit(cn_attr_double(cn_splat_scalar(bound))) == is_greater;
  int64_t predicate = is_greater ? (wins_ties ? CN_ARITH_CMPF_PREDICATE_OGE : CN_ARITH_CMPF_PREDICATE_OGT)
                                 : (wins_ties ? CN_ARITH_CMPF_PREDICATE_OLE : CN_ARITH_CMPF_PREDICATE_OLT);
  return choose(f, cn_arith_cmpf_build(f->builder, bound, a, predicate), bound, a);
}

static bool is_known_number(const cn_value *value) {
  cn_attr constant = cn_splat_scalar(value);
  return constant && !isnan(cn_attr_double(constant));
}

// Equal numbers have equal bits but for the sign of a zero.
static cn_value *extreme(const cn_formula *f, bool is_greater, cn_value *a, cn_value *b) {
  if (is_known_number(b)) return extreme_with_constant(f, is_greater, a, b);
  if (is_known_number(a)) return extreme_with_constant(f, is_greater, b, a);
  cn_value *a_bits = bits_of(f, a), *b_bits = bits_of(f, b);
  cn_value *tie = is_greater ? both(f, a_bits, b_bits) : either(f, a_bits, b_bits);
  cn_value *a_is_nan = is_nan(f, a);
  cn_value *winner = choose(f, either(f, a_is_nan, beats(f, is_greater, a, b)), a_bits, b_bits);
  return from_bits(f, choose(f, equal(f, a, b), tie, winner));
}

static cn_value *extreme_number(const cn_formula *f, bool is_greater, cn_value *a, cn_value *b) {
  cn_value *b_is_nan = is_nan(f, b);
  return choose(f, either(f, b_is_nan, beats(f, is_greater, a, b)), a, b);
}

// Vulkan counts the bits of 32-bit words only.
static cn_value *count_by_halves(const cn_formula *f, cn_op_id id, cn_value *value) {
  cn_builder *builder = f->builder;
  cn_formula half = formula_for(builder, cn_type_with_element(value->type, builder->context->i32));
  cn_op_id cast = cn_element_type(value->type)->kind == CN_TYPE_INDEX ? CN_ARITH_INDEX_CASTUI : 0;
  cn_value *high =
      cn_build_cast(builder, cast ? cast : CN_ARITH_TRUNCI, half.integer, shift_right(f, value, 32));
  cn_value *low = cn_build_cast(builder, cast ? cast : CN_ARITH_TRUNCI, half.integer, value);
  cn_value *in_high = cn_build_op(builder, id, CN_VALUES(high));
  cn_value *count = cn_arith_addi_build(builder, in_high, cn_build_op(builder, id, CN_VALUES(low)));
  if (id == CN_MATH_CTLZ) count = choose(&half, bits_equal(&half, high, 0), count, in_high);
  return cn_build_cast(builder, cast ? cast : CN_ARITH_EXTUI, value->type, count);
}

// Returns the first result, or null.
static cn_value *expand(cn_builder *builder, const cn_op *op) {
  cn_value *a = cn_operand(op, 0), *b = cn_operand(op, op->operands.count - 1);
  cn_formula f = formula_for(builder, a->type);
  switch (op->id) {
  case CN_ARITH_CEILDIVSI:
  case CN_ARITH_CEILDIVUI:
  case CN_ARITH_FLOORDIVSI: return cn_build_rounded_quotient(builder, op);
  // Vulkan leaves OpSRem undefined for negative operands.
  case CN_ARITH_REMSI:
    return cn_arith_subi_build(builder, a,
                               cn_arith_muli_build(builder, cn_arith_divsi_build(builder, a, b), b));
  case CN_ARITH_ADDUI_EXTENDED: {
    cn_value *sum = cn_arith_addi_build(builder, a, b);
    cn_replace_uses(cn_result(op, 1), cn_arith_cmpi_build(builder, sum, a, CN_ARITH_CMPI_PREDICATE_ULT));
    return sum;
  }
  case CN_ARITH_MAXIMUMF:
  case CN_ARITH_MINIMUMF: return extreme(&f, op->id == CN_ARITH_MAXIMUMF, a, b);
  case CN_ARITH_MAXNUMF:
  case CN_ARITH_MINNUMF: return extreme_number(&f, op->id == CN_ARITH_MAXNUMF, a, b);
  case CN_MATH_COPYSIGN: return copy_sign(&f, a, b);
  case CN_MATH_TRUNC: return copy_sign(&f, cn_math_floor_build(builder, absolute(&f, a)), a);
  case CN_MATH_CTLZ:
  case CN_MATH_CTPOP: return cn_element_type(a->type)->width == 64 ? count_by_halves(&f, op->id, a) : NULL;
  default: return NULL;
  }
}

bool cn_expand_for_spirv(cn_op *op) {
  if (!op->operands.count || !cn_is_scalar_arithmetic(op) ||
      cn_element_type(cn_operand(op, 0)->type)->width > 64)
    return false;
  cn_builder builder = cn_builder_before(op);
  cn_value *result = expand(&builder, op);
  if (!result) return false;
  cn_replace_uses(cn_result(op, 0), result);
  cn_op_erase(op);
  return true;
}

// ---- A fused multiply-add

// Two numbers of half the digits each, whose products are exact. An f32 has an even number of digits, and so
// needs no rounding, which could overflow.
static cn_double_word split(const cn_formula *f, cn_value *a) {
  int dropped = f->layout->mantissa_bits / 2 + 1;
  cn_value *bits = bits_of(f, a);
  if (!is_single(f)) bits = offset(f, bits, 1LL << (dropped - 1));
  cn_value *high = from_bits(f, masked(f, bits, -(1LL << dropped)));
  return (cn_double_word){high, subtract(f, a, high)};
}

// Dekker's product.
static cn_double_word exact_product(const cn_formula *f, cn_value *a, cn_value *b) {
  cn_double_word x = split(f, a), y = split(f, b);
  cn_value *product = multiply(f, a, b);
  cn_value *error = subtract(f, multiply(f, x.high, y.high), product);
  error = add(f, error, multiply(f, x.high, y.low));
  error = add(f, error, multiply(f, x.low, y.high));
  return (cn_double_word){product, add(f, error, multiply(f, x.low, y.low))};
}

// An inexact sum gets a last bit of one, so that the next rounding cannot mistake it for a tie.
static cn_value *sum_rounded_to_odd(const cn_formula *f, cn_value *a, cn_value *b) {
  cn_double_word sum = cn_exact_sum(f, a, b);
  cn_value *bits = bits_of(f, sum.high);
  cn_value *has_grown =
      shift_right(f, cn_arith_xori_build(f->builder, bits, bits_of(f, sum.low)), f->layout->width - 1);
  cn_value *toward_zero = cn_arith_subi_build(f->builder, bits, has_grown);
  cn_value *odd = either(f, toward_zero, integer(f, 1));
  return from_bits(f, choose(f, above(f, absolute(f, sum.low), 0), odd, bits));
}

// The method of Boldo and Melquiond. Infinities and the sign of a zero come from the plain sum.
cn_value *cn_build_unfused_fma(cn_builder *builder, cn_value *x, cn_value *y, cn_value *z) {
  cn_formula f = cn_formula_make(builder, x->type);
  cn_double_word product = exact_product(&f, x, y);
  cn_double_word sum = cn_exact_sum(&f, z, product.high);
  cn_value *rest = sum_rounded_to_odd(&f, sum.low, product.low);
  cn_value *counts = above(&f, absolute(&f, rest), 0);
  return choose(&f, counts, add(&f, sum.high, rest), sum.high);
}
