// Reading the operands of a fold. A scalar and a splat of it read alike.
#ifndef CN_ARITH_CONSTANTS_H
#define CN_ARITH_CONSTANTS_H
#include "dialect/arith/build.h"

// An integer of at most 64 bits, read both ways. All zeros is a value that is not known.
typedef struct cn_known_integer {
  bool is_known;
  int64_t as_signed;
  uint64_t as_unsigned;
} cn_known_integer;

static inline cn_known_integer cn_read_integer(const cn_value *value) {
  cn_attr attr = cn_splat_scalar(value);
  if (!attr || !attr->type->width || attr->type->width > 64) return (cn_known_integer){0};
  uint32_t width = attr->type->width;
  return (cn_known_integer){true, width == 1 ? -attr->integer : attr->integer,
                            (uint64_t)attr->integer & cn_low_bits(width)};
}

// Computes one of arith's binary ops. False where it is undefined.
bool cn_evaluate_integers(cn_op_id id, cn_known_integer left, cn_known_integer right, uint32_t width,
                          uint64_t *out_bits);
bool cn_compare_integers(int64_t predicate, cn_known_integer a, cn_known_integer b);

static inline bool cn_read_float(const cn_value *value, double *out_number) {
  cn_attr attr = cn_splat_scalar(value);
  if (attr) *out_number = cn_attr_double(attr);
  return attr != NULL;
}

// Constants for the op's result, or null if its shape is dynamic. Nor is a NaN ever folded: its sign and
// payload are the machine's to choose.
static inline cn_value *cn_integer_result(cn_builder *builder, const cn_op *op, uint64_t bits) {
  cn_type type = cn_result(op, 0)->type;
  return cn_type_is_static(type) && cn_element_type(type)->width <= 64 ? cn_build_bits(builder, type, bits)
                                                                       : NULL;
}
static inline cn_value *cn_float_result(cn_builder *builder, const cn_op *op, double number) {
  cn_type type = cn_result(op, 0)->type;
  if (cn_element_type(type)->width > 64) return NULL;
  return cn_type_is_static(type) && !__builtin_isnan(number) ? cn_build_float(builder, type, number) : NULL;
}
#endif
