// Shorthand for math ops.
#ifndef CN_MATH_BUILD_H
#define CN_MATH_BUILD_H
#include "dialect/math/ops.h"

// A math.fma with the flag `contract`: nothing relies on its single rounding, so a device may do without.
cn_value *cn_build_optional_fma(cn_builder *builder, cn_value *x, cn_value *y, cn_value *z);
// The one that stands for `sum`, an arith.addf or arith.subf, when its operand on `side` is what the
// arith.mulf `product` computes, and its other operand is `other`.
cn_value *cn_build_contraction(cn_builder *builder, const cn_op *sum, size_t side, const cn_op *product,
                               cn_value *other);
#endif
