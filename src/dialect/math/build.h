// Shorthand for math ops.
#ifndef CN_MATH_BUILD_H
#define CN_MATH_BUILD_H
#include "dialect/math/ops.h"

// The math.fma that stands for `sum`, an arith.addf or arith.subf, when its operand on `side` is what the
// arith.mulf `product` computes, and its other operand is `other`.
cn_value *cn_build_contraction(cn_builder *builder, const cn_op *sum, size_t side, const cn_op *product,
                               cn_value *other);
#endif
