#include "dialect/arith/build.h"
#include "dialect/complex/ops.h"
#include "ir/fields.h"
#include <math.h>

cn_value *cn_build_splat(cn_builder *builder, cn_type type, cn_attr scalar) {
  return cn_arith_constant_build(builder, cn_type_is_shaped(type) ? cn_splat_attr(type, scalar) : scalar);
}

cn_value *cn_build_index(cn_builder *builder, int64_t value) {
  return cn_build_integer(builder, builder->context->index, value);
}

cn_value *cn_build_bool(cn_builder *builder, bool value) {
  return cn_build_integer(builder, builder->context->i1, value);
}

cn_value *cn_build_integer(cn_builder *builder, cn_type type, int64_t value) {
  return cn_build_splat(builder, type, cn_integer_attr(cn_element_type(type), value));
}

cn_value *cn_build_float(cn_builder *builder, cn_type type, double value) {
  return cn_build_splat(builder, type, cn_float_attr(cn_element_type(type), value));
}

cn_value *cn_build_bits(cn_builder *builder, cn_type type, uint64_t bits) {
  return cn_build_splat(builder, type, cn_bits_attr(cn_element_type(type), bits));
}

cn_value *cn_build_zero(cn_builder *builder, cn_type type) {
  if (type->kind != CN_TYPE_COMPLEX) return cn_build_bits(builder, type, 0);
  cn_attr zero = cn_bits_attr(type->element, 0);
  return cn_complex_constant_build(builder, type, cn_array_attr(builder->context, CN_ATTRS(zero, zero)));
}

cn_attr cn_splat_scalar(const cn_value *value) {
  cn_attr attr = cn_constant_attr(value);
  if (!attr) return NULL;
  if (attr->kind == CN_ATTR_FLOAT) return attr->type->width <= 64 ? attr : NULL;
  if (attr->kind == CN_ATTR_INTEGER) return attr;
  if (!cn_attr_is_splat(attr)) return NULL;
  cn_type element = attr->type->element;
  return element->width && element->width <= 64 ? cn_dense_element(attr, 0) : NULL;
}

cn_value *cn_build_op(cn_builder *builder, cn_op_id id, cn_values operands) {
  return cn_result(cn_build_inferred(builder, (cn_op_state){.def = cn_op_def_of(builder->context, id),
                                                            .operands = operands}),
                   0);
}

cn_value *cn_build_cast(cn_builder *builder, cn_op_id id, cn_type type, cn_value *operand) {
  cn_op_state state = {.def = cn_op_def_of(builder->context, id),
                       .operands = CN_VALUES(operand),
                       .result_types = CN_TYPES(type)};
  return cn_result(cn_build(builder, state), 0);
}

cn_value *cn_build_identity(cn_builder *builder, cn_op_id id, cn_type type) {
  uint64_t ones = cn_low_bits(cn_element_type(type)->width);
  switch (id) {
  case CN_ARITH_MULF: return cn_build_float(builder, type, 1);
  case CN_ARITH_MAXIMUMF: return cn_build_float(builder, type, -INFINITY);
  case CN_ARITH_MINIMUMF: return cn_build_float(builder, type, INFINITY);
  case CN_ARITH_MAXNUMF: return cn_build_float(builder, type, -NAN);
  case CN_ARITH_MINNUMF: return cn_build_float(builder, type, NAN);
  case CN_ARITH_MULI: return cn_build_bits(builder, type, 1);
  case CN_ARITH_ANDI:
  case CN_ARITH_MINUI: return cn_build_bits(builder, type, ones);
  case CN_ARITH_MAXSI: return cn_build_bits(builder, type, ones / 2 + 1);
  case CN_ARITH_MINSI: return cn_build_bits(builder, type, ones / 2);
  default: return cn_build_bits(builder, type, 0);
  }
}
