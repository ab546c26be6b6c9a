// The polynomials inside the math functions. tools/fit_polynomials.py fits them and knows their intervals.
#ifndef CN_POLYNOMIALS_H
#define CN_POLYNOMIALS_H

enum { CN_MAX_TERMS = 26 };

typedef struct cn_coefficients {
  int count;
  double items[CN_MAX_TERMS]; // From the constant term up.
} cn_coefficients;

typedef struct cn_polynomial {
  cn_coefficients f32, f64;
} cn_polynomial;

extern const cn_polynomial cn_exp_polynomial;   // exp(x) = 1 + x P(x)
extern const cn_polynomial cn_expm1_polynomial; // exp(x) = 1 + x + x^2 P(x)
extern const cn_polynomial cn_tanh_polynomial;  // tanh(x) = x + x^3 P(x^2)
extern const cn_polynomial cn_log_polynomial;   // 2 atanh(x) = 2 x + x^3 P(x^2)
extern const cn_polynomial cn_pow_polynomial;   // 2 atanh(x) = 2 x + 2/3 x^3 + x^5 P(x^2)
extern const cn_polynomial cn_sin_polynomial;   // sin(x) = x + x^3 P(x^2)
extern const cn_polynomial cn_cos_polynomial;   // cos(x) = 1 + x^2 P(x^2)
extern const cn_polynomial cn_tan_polynomial;   // tan(x) = x + x^3 P(x^2)
extern const cn_polynomial cn_atan_polynomial;  // atan(x) = x + x^3 P(x^2)
extern const cn_polynomial cn_erf_polynomial;   // erfc(x) = exp(-x - x P(x))
extern const cn_polynomial cn_erfc_polynomial;  // erfc(x) = exp(-x^2) / (1 + x P((x - 2) / (x + 2)))
#endif
