#include "dialect/math/build.h"
#include "dialect/arith/ops.h"

cn_value *cn_build_optional_fma(cn_builder *builder, cn_value *x, cn_value *y, cn_value *z) {
  cn_value *sum = cn_math_fma_build(builder, x, y, z);
  cn_math_fma_set_fastmath(
      sum->op, cn_enum_attr(builder->context, &cn_arith_fastmath_def, CN_ARITH_FASTMATH_CONTRACT));
  return sum;
}

cn_value *cn_build_contraction(cn_builder *builder, const cn_op *sum, size_t side, const cn_op *product,
                               cn_value *other) {
  cn_value *factor = cn_operand(product, 0);
  if (sum->id == CN_ARITH_SUBF && side == 0) other = cn_arith_negf_build(builder, other);
  if (sum->id == CN_ARITH_SUBF && side == 1) factor = cn_arith_negf_build(builder, factor);
  return cn_build_optional_fma(builder, factor, cn_operand(product, 1), other);
}
