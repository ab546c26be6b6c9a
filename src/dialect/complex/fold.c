// Folds of complex: taking apart what was just put together, and the reverse.
#include "dialect/arith/ops.h"
#include "dialect/complex/ops.h"

cn_value *cn_complex_fold_part(cn_builder *builder, cn_op *op) {
  if (op->id != CN_COMPLEX_RE && op->id != CN_COMPLEX_IM) return NULL;
  size_t part = op->id == CN_COMPLEX_IM;
  const cn_value *number = cn_operand(op, 0);
  if (cn_defined_by(number, CN_COMPLEX_CREATE)) return cn_operand(number->op, part);
  if (!cn_defined_by(number, CN_COMPLEX_CONSTANT)) return NULL;
  return cn_arith_constant_build(builder, cn_complex_constant_value(number->op)->children.items[part]);
}

cn_value *cn_complex_fold_create(cn_builder *builder, cn_op *op) {
  (void)builder;
  const cn_op *real = cn_defined_by(cn_complex_create_real(op), CN_COMPLEX_RE);
  const cn_op *imaginary = cn_defined_by(cn_complex_create_imaginary(op), CN_COMPLEX_IM);
  return real && imaginary && cn_operand(real, 0) == cn_operand(imaginary, 0) ? cn_operand(real, 0) : NULL;
}
