// The floating-point formats, described by their fields so that one routine converts them all.
#ifndef CN_FLOAT_FORMAT_H
#define CN_FLOAT_FORMAT_H
#include <stdbool.h>
#include <stdint.h>

typedef enum cn_float_format {
  CN_F64,
  CN_F32,
  CN_F16,
  CN_BF16,
  CN_TF32,
  CN_F8E5M2,
  CN_F8E4M3,
  CN_F8E3M4,
  CN_F8E4M3FN,
  CN_F8E5M2FNUZ,
  CN_F8E4M3FNUZ,
  CN_F8E4M3B11FNUZ,
  CN_F8E8M0FNU,
  CN_F6E2M3FN,
  CN_F6E3M2FN,
  CN_F4E2M1FN,
  CN_F80,
  CN_F128,
  CN_FLOAT_FORMAT_COUNT
} cn_float_format;

typedef enum cn_float_specials {
  CN_SPECIALS_IEEE,              // The top exponent holds infinities and NaNs.
  CN_SPECIALS_NAN_ALL_ONES,      // No infinity; all ones, with either sign, is NaN.
  CN_SPECIALS_NAN_NEGATIVE_ZERO, // No infinity; the pattern of negative zero is NaN.
  CN_SPECIALS_NONE,              // Every pattern is finite.
} cn_float_specials;

typedef struct cn_float_layout {
  const char *name; // As MLIR spells it.
  int width, exponent_bits, mantissa_bits, bias;
  cn_float_specials specials;
  bool is_scale; // A bare power of two: no sign, no zero and no subnormals.
} cn_float_layout;

const cn_float_layout *cn_float_layout_of(cn_float_format format);
// These three take formats of up to 64 bits.
// The bits of the largest finite number.
uint64_t cn_float_largest(cn_float_format format);
double cn_float_decode(cn_float_format format, uint64_t bits);
// Rounds to nearest, ties to even. Overflow gives infinity, failing that NaN, failing that the largest value.
uint64_t cn_float_encode(cn_float_format format, double value);

// f80 and f128, which Cairn keeps but never computes in. Each holds every double exactly.
typedef struct cn_wide_float {
  uint64_t low, high;
} cn_wide_float;
cn_wide_float cn_wide_float_encode(cn_float_format format, double value);
// Exact if a double holds the number, and otherwise close.
double cn_wide_float_decode(cn_float_format format, cn_wide_float bits);
#endif
