// The parts of the formula notation that take more than one op.
#include "transform/math/formula.h"

cn_formula cn_formula_make(cn_builder *builder, cn_type real) {
  cn_type element = cn_element_type(real);
  cn_type bits = element->width == 32 ? builder->context->i32 : builder->context->i64;
  return (cn_formula){builder, real, cn_type_with_element(real, bits), cn_float_layout_of(element->format)};
}

bool cn_is_scalar_arithmetic(const cn_op *op) {
  if (!cn_op_has_trait(op, CN_ELEMENTWISE) || !op->results.count) return false;
  cn_type type = cn_result(op, 0)->type;
  return type->kind == CN_TYPE_VECTOR || !cn_type_is_shaped(type);
}

cn_double_word cn_exact_sum(const cn_formula *f, cn_value *a, cn_value *b) {
  cn_value *sum = add(f, a, b);
  cn_value *b_kept = subtract(f, sum, a);
  cn_value *a_lost = subtract(f, a, subtract(f, sum, b_kept));
  return (cn_double_word){sum, add(f, a_lost, subtract(f, b, b_kept))};
}

cn_double_word cn_exact_ordered_sum(const cn_formula *f, cn_value *larger, cn_value *smaller) {
  cn_value *sum = add(f, larger, smaller);
  return (cn_double_word){sum, subtract(f, smaller, subtract(f, sum, larger))};
}

cn_double_word cn_exact_product(const cn_formula *f, cn_value *a, cn_value *b) {
  cn_value *product = multiply(f, a, b);
  return (cn_double_word){product, fused(f, a, b, negate(f, product))};
}
