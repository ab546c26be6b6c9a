// Complex arithmetic on pairs of real values.
#ifndef CN_PAIR_H
#define CN_PAIR_H
#include "ir/builder.h"

// The two parts of a complex scalar, or of a complex tensor.
typedef struct cn_pair {
  cn_value *real, *imaginary;
} cn_pair;

cn_pair cn_pair_add(cn_builder *builder, cn_pair a, cn_pair b);
cn_pair cn_pair_subtract(cn_builder *builder, cn_pair a, cn_pair b);
cn_pair cn_pair_multiply(cn_builder *builder, cn_pair a, cn_pair b);
cn_pair cn_pair_times_real(cn_builder *builder, cn_pair a, cn_value *factor);

// Computes an op of the complex dialect, given its operands. A real operand or result has no imaginary part.
cn_pair cn_expand_complex_op(cn_builder *builder, const cn_op *op, const cn_pair *operands);
#endif
