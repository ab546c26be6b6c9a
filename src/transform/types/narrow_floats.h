// Conversions of the floats that are narrower than f32, built from ops that back ends have.
#ifndef CN_NARROW_FLOATS_H
#define CN_NARROW_FLOATS_H
#include "ir/builder.h"

// Exact. The result is f32, or a vector of it.
cn_value *cn_widen_float(cn_builder *builder, cn_value *narrow);

typedef struct cn_rounded {
  cn_value *narrow;
  cn_value *wide; // The same number as f32, if that falls out of the rounding. Otherwise null.
} cn_rounded;

// What is known of an f32 that is about to be rounded.
typedef enum cn_rounding_input {
  CN_ROUND_ANY,
  CN_ROUND_ARITHMETIC, // Computed from numbers of the narrow type, so a NaN has none but their payloads.
  CN_ROUND_EXACT,      // Already a number of the narrow type.
} cn_rounding_input;

// From f32 to `type`, as cn_float_encode does it.
cn_rounded cn_round_float(cn_builder *builder, cn_type type, cn_value *wide, cn_rounding_input input);
// The same without arith.truncf, even for f16.
cn_value *cn_round_float_by_bits(cn_builder *builder, cn_type type, cn_value *wide);

// These two give an f32 that rounds to any narrower float just as the operand itself would. They round to
// odd: an inexact result gets a last bit of one, so it can never be mistaken for a tie.
cn_value *cn_double_to_odd_single(cn_builder *builder, cn_value *value);
cn_value *cn_integer_to_odd_single(cn_builder *builder, cn_value *value, bool is_signed);
#endif
