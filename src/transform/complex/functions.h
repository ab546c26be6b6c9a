// The complex functions in real arithmetic, for parts of f32 or f64. None overflows or underflows on the way
// to a result that does not, and branch cuts follow the sign of zero as in C.
#ifndef CN_COMPLEX_FUNCTIONS_H
#define CN_COMPLEX_FUNCTIONS_H
#include "transform/complex/pair.h"
#include "transform/math/formula.h"

typedef cn_pair cn_complex_unary(const cn_formula *f, cn_pair z);
typedef cn_pair cn_complex_binary(const cn_formula *f, cn_pair a, cn_pair b);

// These two return a real number.
cn_complex_unary cn_pair_abs, cn_pair_angle;
cn_complex_unary cn_pair_sign, cn_pair_sqrt, cn_pair_rsqrt, cn_pair_log, cn_pair_log1p;
cn_complex_unary cn_pair_exp, cn_pair_expm1, cn_pair_sin, cn_pair_cos, cn_pair_tan, cn_pair_tanh;
cn_complex_binary cn_pair_divide, cn_pair_pow, cn_pair_atan2;

static inline cn_pair cn_pair_choose(const cn_formula *f, cn_value *condition, cn_pair yes, cn_pair no) {
  cn_value *real = choose(f, condition, yes.real, no.real);
  return (cn_pair){real, choose(f, condition, yes.imaginary, no.imaginary)};
}
#endif
