// The steps that the math functions share.
#include "transform/math/functions.h"
#include "dialect/rt/ops.h"
#include <math.h>

cn_value *cn_call_library(const cn_formula *f, const char *name, cn_values arguments) {
  cn_context *context = f->builder->context;
  cairn_text callee = is_single(f) ? cn_text_format(context->arena, "%sf", name) : cn_text(name);
  return cn_rt_library_call_build(f->builder, arguments, cn_string_attr(context, callee));
}

// Horner's rule takes the fewest ops. Independent lanes and iterations hide its latency.
cn_value *cn_horner(const cn_formula *f, const double *coefficients, int count, cn_value *x) {
  cn_value *sum = number(f, coefficients[count - 1]);
  for (int i = count - 2; i >= 0; i--) sum = fused(f, sum, x, number(f, coefficients[i]));
  return sum;
}

cn_value *cn_evaluate(const cn_formula *f, const cn_polynomial *polynomial, cn_value *x) {
  const cn_coefficients *coefficients = is_single(f) ? &polynomial->f32 : &polynomial->f64;
  return cn_horner(f, coefficients->items, coefficients->count, x);
}

// Numbers near 1.5 * 2^mantissa_bits are one apart, so adding that rounds, and leaves the result in the low
// bits.
cn_quotient cn_nearest_quotient(const cn_formula *f, cn_value *x, double factor, int bias) {
  cn_value *scale = number(f, factor);
  cn_value *shifter = number(f, ldexp(1.5, f->layout->mantissa_bits) + bias);
  cn_value *shifted = fused(f, x, scale, shifter);
  cn_value *value = subtract(f, shifted, shifter);
  return (cn_quotient){value, bits_of(f, shifted)};
}

cn_unpacked cn_unpack(const cn_formula *f, cn_value *x) {
  int digits = f->layout->mantissa_bits;
  cn_value *bits = masked(f, bits_of(f, x), (int64_t)cn_low_bits(f->layout->width - 1));
  cn_value *field = shift_right(f, bits, digits),
           *exponent = cn_arith_maxui_build(f->builder, field, integer(f, 1));
  return (cn_unpacked){cn_arith_subi_build(f->builder, bits, shift_left(f, offset(f, exponent, -1), digits)),
                       exponent};
}
