// Converts constants and elementwise ops, into C that has no undefined behaviour whatever the values are.
#include "convert/host_to_emitc/c_text.h"
#include "convert/host_to_emitc/converter.h"
#include "dialect/arith/signedness.h"
#include "dialect/rt/ops.h"
#include <math.h>

static cn_value *as_signed(cn_c_converter *self, cn_value *value) {
  return cn_c_reinterpret(self, value, cn_c_with_kind(cn_c_form_in(self, value), 'i'));
}

static bool is_condition(cn_c_form form) { return form.kind == 'b' || form.kind == 'i'; }

// To 32 bits at least, and still unsigned.
static cn_value *widen(cn_c_converter *self, cn_value *value, int width, bool is_signed) {
  cn_c_form form = cn_c_form_in(self, value), wide = {'u', 32, form.lanes};
  if (is_condition(form)) value = cn_c_convert(self, value, wide);
  if (width >= 32 || (is_signed ? form.kind == 'i' : form.kind != 'i')) return value;
  if (!is_signed) return cn_c_binary_with(self, &cn_emitc_bitwise_and_op_def, value, 1);
  value = as_signed(self, cn_c_binary_with(self, &cn_emitc_bitwise_left_shift_op_def, value, 32 - width));
  return cn_c_reinterpret(
      self, cn_c_binary_with(self, &cn_emitc_bitwise_right_shift_op_def, value, 32 - width), wide);
}

static cn_value *narrow(cn_c_converter *self, cn_value *value, int width) {
  if (width >= 32) return value;
  value = cn_c_binary_with(self, &cn_emitc_bitwise_and_op_def, value, cn_low_bits(width));
  if (width > 1) return value;
  return cn_c_compare(self, CN_EMITC_PREDICATE_NE, value,
                      cn_c_constant(self, cn_c_with_lanes(cn_c_form_in(self, value), 1), 0));
}

cn_value *cn_c_resize(cn_c_converter *self, cn_value *value, int width, cn_type to, bool is_signed) {
  int new_width = (int)cn_element_type(to)->width;
  cn_c_form form = cn_c_form_of(self, to);
  if (is_condition(form)) form = (cn_c_form){'u', 32, form.lanes};
  is_signed &= width < new_width;
  value = widen(self, value, width, is_signed);
  value = cn_c_convert(self, is_signed && form.bits == 64 ? as_signed(self, value) : value, form);
  return is_signed || new_width <= width ? narrow(self, value, new_width) : value;
}

// The number in every lane, if that is known.
static bool is_constant(const cn_value *value, uint64_t *out_bits) {
  const cn_op *op = value->op;
  if (op && op->id == CN_EMITC_CALL_OPAQUE && strstr(cn_emitc_call_opaque_callee(op)->data.data, "cn_splat_"))
    op = cn_operand(op, 0)->op;
  if (!op || op->id != CN_EMITC_CONSTANT) return false;
  *out_bits = (uint64_t)cn_emitc_constant_value(op)->integer;
  return true;
}

// A count that is too large gives a result that nothing uses, but C must not see one.
static cn_value *shift(cn_c_converter *self, const cn_op_def *def, cn_value *value, cn_value *count) {
  uint64_t bits, most = cn_c_form_in(self, count).bits - 1U;
  if (is_constant(count, &bits)) return cn_c_binary_with(self, def, value, bits & most);
  count = cn_c_binary_with(self, &cn_emitc_bitwise_and_op_def, count, most);
  return cn_c_binary(self, def, value, cn_c_cast(self, count, value->type));
}

static cn_value *divide(cn_c_converter *self, cn_op_id id, const char *helper, cn_values operands) {
  cn_value *dividend = operands.items[0];
  uint64_t divisor;
  if (!is_constant(operands.items[1], &divisor) || !divisor || divisor > INT32_MAX)
    return cn_c_apply_helper(self, helper, operands);
  const cn_op_def *def =
      id == CN_ARITH_DIVSI || id == CN_ARITH_DIVUI ? &cn_emitc_div_op_def : &cn_emitc_rem_op_def;
  return cn_c_cast(
      self, cn_c_binary_with(self, def, cn_reads_signed(id) ? as_signed(self, dividend) : dividend, divisor),
      dividend->type);
}

static cn_value *choose(cn_c_converter *self, int predicate, bool is_signed, cn_value *left,
                        cn_value *right) {
  cn_value *condition = is_signed
                            ? cn_c_compare(self, predicate, as_signed(self, left), as_signed(self, right))
                            : cn_c_compare(self, predicate, left, right);
  return cn_c_select(self, condition, left, right);
}

// Against a constant, one comparison deals with NaN. Adding zero then turns -0 into the +0 that it tied with.
static cn_value *extreme(cn_c_converter *self, bool is_maximum, cn_value *left, cn_value *right) {
  uint64_t bits, negative_zero = 1ULL << (cn_c_form_in(self, left).bits - 1);
  if (!is_constant(right, &bits) || bits == negative_zero)
    return cn_c_apply_helper(self, is_maximum ? "maximum" : "minimum", CN_VALUES(left, right));
  cn_value *loses =
      cn_c_compare(self, is_maximum ? CN_EMITC_PREDICATE_LT : CN_EMITC_PREDICATE_GT, left, right);
  cn_value *result = cn_c_select(self, loses, right, left);
  return is_maximum && !bits ? cn_c_binary(self, &cn_emitc_add_op_def, result, right) : result;
}

static cn_value *multiply_high(cn_c_converter *self, bool is_signed, int width, cn_values operands) {
  if (width == 64)
    return cn_c_apply_helper(self, is_signed ? "multiply_high_signed" : "multiply_high", operands);
  cn_c_form form = cn_c_form_in(self, operands.items[0]);
  cn_value *factors[2];
  for (int i = 0; i < 2; i++)
    factors[i] = cn_c_convert(self, is_signed ? as_signed(self, operands.items[i]) : operands.items[i],
                              cn_c_with_bits(form, 64));
  cn_value *product = cn_c_binary(self, &cn_emitc_mul_op_def, factors[0], factors[1]);
  return cn_c_convert(self, cn_c_binary_with(self, &cn_emitc_bitwise_right_shift_op_def, product, width),
                      form);
}

static const struct {
  cn_op_id id;
  const cn_op_def *infix;
  const char *helper;
} plain_ops[] = {
    {CN_ARITH_ADDI, &cn_emitc_add_op_def},
    {CN_ARITH_ADDF, &cn_emitc_add_op_def},
    {CN_ARITH_SUBI, &cn_emitc_sub_op_def},
    {CN_ARITH_SUBF, &cn_emitc_sub_op_def},
    {CN_ARITH_MULI, &cn_emitc_mul_op_def},
    {CN_ARITH_MULF, &cn_emitc_mul_op_def},
    {CN_ARITH_DIVF, &cn_emitc_div_op_def},
    {CN_ARITH_ANDI, &cn_emitc_bitwise_and_op_def},
    {CN_ARITH_ORI, &cn_emitc_bitwise_or_op_def},
    {CN_ARITH_XORI, &cn_emitc_bitwise_xor_op_def},
    {CN_ARITH_CEILDIVUI, .helper = "divide_up"},
    {CN_ARITH_CEILDIVSI, .helper = "divide_up_signed"},
    {CN_ARITH_FLOORDIVSI, .helper = "divide_down_signed"},
    {CN_ARITH_MINNUMF, .helper = "least_number"},
    {CN_ARITH_MAXNUMF, .helper = "greatest_number"},
    {CN_MATH_FMA, .helper = "fma"},
    {CN_MATH_SQRT, .helper = "sqrt"},
    {CN_MATH_ABSF, .helper = "abs"},
    {CN_MATH_COPYSIGN, .helper = "copy_sign"},
    {CN_MATH_FLOOR, .helper = "floor"},
    {CN_MATH_CEIL, .helper = "ceil"},
    {CN_MATH_TRUNC, .helper = "trunc"},
    {CN_MATH_ROUNDEVEN, .helper = "round_to_even"},
    {CN_MATH_CTPOP, .helper = "count_ones"},
};

// On operands that have been widened.
static cn_value *compute_wide(cn_c_converter *self, cn_op_id id, int width, cn_values operands) {
  cn_value *left = operands.items[0], *right = operands.items[operands.count - 1];
  for (size_t i = 0; i < CN_COUNT(plain_ops); i++)
    if (plain_ops[i].id == id)
      return plain_ops[i].infix ? cn_c_binary(self, plain_ops[i].infix, left, right)
                                : cn_c_apply_helper(self, plain_ops[i].helper, operands);
  switch (id) {
  case CN_ARITH_NEGF: return cn_emitc_unary_minus_build(&self->builder, left->type, left);
  case CN_ARITH_REMF: return cn_c_apply_library(self, width == 64 ? "fmod" : "fmodf", operands);
  case CN_ARITH_MINIMUMF:
  case CN_ARITH_MAXIMUMF: return extreme(self, id == CN_ARITH_MAXIMUMF, left, right);
  case CN_ARITH_SHLI: return shift(self, &cn_emitc_bitwise_left_shift_op_def, left, right);
  case CN_ARITH_SHRUI: return shift(self, &cn_emitc_bitwise_right_shift_op_def, left, right);
  case CN_ARITH_SHRSI:
    return cn_c_cast(self, shift(self, &cn_emitc_bitwise_right_shift_op_def, as_signed(self, left), right),
                     left->type);
  case CN_ARITH_DIVUI: return divide(self, id, "divide", operands);
  case CN_ARITH_DIVSI: return divide(self, id, "divide_signed", operands);
  case CN_ARITH_REMUI: return divide(self, id, "remainder", operands);
  case CN_ARITH_REMSI: return divide(self, id, "remainder_signed", operands);
  case CN_ARITH_MINSI:
  case CN_ARITH_MINUI: return choose(self, CN_EMITC_PREDICATE_LT, cn_reads_signed(id), left, right);
  case CN_ARITH_MAXSI:
  case CN_ARITH_MAXUI: return choose(self, CN_EMITC_PREDICATE_GT, cn_reads_signed(id), left, right);
  case CN_MATH_ABSI:
    right = cn_c_binary(self, &cn_emitc_sub_op_def, cn_c_constant(self, cn_c_form_in(self, left), 0), left);
    return choose(self, CN_EMITC_PREDICATE_GT, true, left, right);
  case CN_MATH_CTLZ:
    left = cn_c_apply_helper(self, "count_leading_zeros", operands);
    return width < 32 ? cn_c_binary_with(self, &cn_emitc_sub_op_def, left, 32 - width) : left;
  case CN_ARITH_MULSI_EXTENDED:
  case CN_ARITH_MULUI_EXTENDED: return multiply_high(self, cn_reads_signed(id), width, operands);
  default: return NULL;
  }
}

static cn_value *combine_conditions(cn_c_converter *self, cn_op_id id, cn_value *left, cn_value *right) {
  uint64_t bits;
  if (id == CN_ARITH_XORI && is_constant(right, &bits) && bits) return cn_c_not(self, left);
  cn_c_form form = cn_c_form_in(self, left);
  if (form.lanes > 1) return compute_wide(self, id, 1, CN_VALUES(left, cn_c_convert(self, right, form)));
  if (id == CN_ARITH_XORI) return cn_c_compare(self, CN_EMITC_PREDICATE_NE, left, right);
  return cn_c_binary(self, id == CN_ARITH_ANDI ? &cn_emitc_logical_and_op_def : &cn_emitc_logical_or_op_def,
                     left, right);
}

cn_value *cn_c_compute(cn_c_converter *self, cn_op_id id, int width, cn_values operands) {
  bool is_bitwise = id == CN_ARITH_ANDI || id == CN_ARITH_ORI || id == CN_ARITH_XORI;
  if (width == 1 && is_bitwise) return combine_conditions(self, id, operands.items[0], operands.items[1]);
  if (width >= 32 || is_bitwise) return compute_wide(self, id, width, operands);
  cn_value **wide = CN_NEW(self->arena, cn_value *, operands.count);
  for (size_t i = 0; i < operands.count; i++)
    wide[i] = widen(self, operands.items[i], width, cn_reads_signed(id));
  cn_value *result = compute_wide(self, id, width, (cn_values){wide, operands.count});
  return result ? narrow(self, result, width) : NULL;
}

static cn_value *compare_integers(cn_c_converter *self, int64_t predicate, int width, cn_value *left,
                                  cn_value *right) {
  bool is_signed = cn_is_signed_predicate(predicate);
  left = widen(self, left, width, is_signed);
  right = widen(self, right, width, is_signed);
  if (predicate >= CN_ARITH_CMPI_PREDICATE_ULT)
    predicate -= CN_ARITH_CMPI_PREDICATE_ULT - CN_ARITH_CMPI_PREDICATE_SLT;
  // The first six of arith's predicates are in the order of emitc's.
  return cn_c_compare(self, (int)predicate, is_signed ? as_signed(self, left) : left,
                      is_signed ? as_signed(self, right) : right);
}

static cn_value *compare_floats(cn_c_converter *self, int64_t predicate, cn_value *left, cn_value *right) {
  switch (predicate) {
  case CN_ARITH_CMPF_PREDICATE_FALSE: return cn_c_constant(self, cn_c_mask_of(cn_c_form_in(self, left)), 0);
  case CN_ARITH_CMPF_PREDICATE_OEQ: return cn_c_compare(self, CN_EMITC_PREDICATE_EQ, left, right);
  case CN_ARITH_CMPF_PREDICATE_OGT: return cn_c_compare(self, CN_EMITC_PREDICATE_GT, left, right);
  case CN_ARITH_CMPF_PREDICATE_OGE: return cn_c_compare(self, CN_EMITC_PREDICATE_GE, left, right);
  case CN_ARITH_CMPF_PREDICATE_OLT: return cn_c_compare(self, CN_EMITC_PREDICATE_LT, left, right);
  case CN_ARITH_CMPF_PREDICATE_OLE: return cn_c_compare(self, CN_EMITC_PREDICATE_LE, left, right);
  case CN_ARITH_CMPF_PREDICATE_UNE: return cn_c_compare(self, CN_EMITC_PREDICATE_NE, left, right);
  case CN_ARITH_CMPF_PREDICATE_ONE: {
    cn_value *is_less = cn_c_compare(self, CN_EMITC_PREDICATE_LT, left, right);
    return combine_conditions(self, CN_ARITH_ORI, is_less,
                              cn_c_compare(self, CN_EMITC_PREDICATE_GT, left, right));
  }
  case CN_ARITH_CMPF_PREDICATE_UNO: {
    cn_value *is_nan = cn_c_compare(self, CN_EMITC_PREDICATE_NE, left, left);
    return left == right ? is_nan
                         : combine_conditions(self, CN_ARITH_ORI, is_nan,
                                              cn_c_compare(self, CN_EMITC_PREDICATE_NE, right, right));
  }
  case CN_ARITH_CMPF_PREDICATE_ORD:
    return cn_c_not(self, compare_floats(self, CN_ARITH_CMPF_PREDICATE_UNO, left, right));
  case CN_ARITH_CMPF_PREDICATE_UEQ:
    return cn_c_not(self, compare_floats(self, CN_ARITH_CMPF_PREDICATE_ONE, left, right));
  case CN_ARITH_CMPF_PREDICATE_UGT:
    return cn_c_not(self, cn_c_compare(self, CN_EMITC_PREDICATE_LE, left, right));
  case CN_ARITH_CMPF_PREDICATE_UGE:
    return cn_c_not(self, cn_c_compare(self, CN_EMITC_PREDICATE_LT, left, right));
  case CN_ARITH_CMPF_PREDICATE_ULT:
    return cn_c_not(self, cn_c_compare(self, CN_EMITC_PREDICATE_GE, left, right));
  case CN_ARITH_CMPF_PREDICATE_ULE:
    return cn_c_not(self, cn_c_compare(self, CN_EMITC_PREDICATE_GT, left, right));
  default: return cn_c_constant(self, cn_c_mask_of(cn_c_form_in(self, left)), UINT64_MAX);
  }
}

// A value out of range is first replaced by the least integer.
static cn_value *float_to_integer(cn_c_converter *self, cn_value *value, cn_type to, bool is_signed) {
  cn_c_form from = cn_c_form_in(self, value);
  int width = (int)cn_element_type(to)->width, bits = (int)cn_max(width, 32);
  is_signed |= width < 32;
  cn_float_format format = from.bits == 64 ? CN_F64 : CN_F32;
  double end = ldexp(1, bits - is_signed);
  cn_value *least = cn_c_constant(self, from, cn_float_encode(format, is_signed ? -end : 0));
  value = choose(self, CN_EMITC_PREDICATE_GT, false, value, least);
  value = cn_c_select(self,
                      cn_c_compare(self, CN_EMITC_PREDICATE_LT, value,
                                   cn_c_constant(self, from, cn_float_encode(format, end))),
                      value, least);
  cn_c_form form = {is_signed ? 'i' : 'u', (uint8_t)bits, from.lanes};
  return narrow(self, cn_c_convert(self, cn_c_convert(self, value, form), cn_c_with_kind(form, 'u')), width);
}

static cn_value *change_precision(cn_c_converter *self, cn_value *value, cn_type from, cn_type to) {
  cn_c_form form = cn_c_form_of(self, to), single = {'f', 32, form.lanes};
  cn_type old_element = cn_element_type(from), new_element = cn_element_type(to);
  if (old_element->width >= 32 && new_element->width >= 32) return cn_c_convert(self, value, form);
  bool extends = old_element->format == CN_F16 && new_element->format == CN_F32;
  if (!extends && (old_element->format != CN_F32 || new_element->format != CN_F16)) return NULL;
  return cn_c_apply(self, cn_c_helper(self, extends ? "from_half" : "to_half", single), cn_c_type(self, form),
                    CN_VALUES(value));
}

static cn_value *vector_constant(cn_c_converter *self, cn_attr value) {
  if (value->kind != CN_ATTR_DENSE) return NULL;
  cn_c_form form = cn_c_form_of(self, value->type);
  uint64_t *lanes = CN_NEW(self->arena, uint64_t, form.lanes);
  for (int i = 0; i < form.lanes; i++) {
    lanes[i] = (uint64_t)cn_dense_element(value, i)->integer & cn_low_bits(value->type->element->width);
    if (form.kind == 'i') lanes[i] = -lanes[i];
  }
  return cn_attr_is_splat(value) ? cn_c_constant(self, form, lanes[0])
                                 : cn_c_constant_lanes(self, form, lanes);
}

static bool is_narrow_float(cn_type type) {
  return cn_element_type(type)->kind == CN_TYPE_FLOAT && cn_element_type(type)->width < 32;
}

static cn_value *convert_operation(cn_c_converter *self, const cn_op *op, cn_values operands) {
  cn_type from = cn_operand(op, 0)->type, to = cn_result(op, 0)->type;
  cn_value *value = operands.items[0];
  int width = (int)cn_element_type(from)->width;
  if (op->id == CN_ARITH_SELECT) return cn_c_select(self, value, operands.items[1], operands.items[2]);
  if (to->kind == CN_TYPE_MEMREF || from->kind == CN_TYPE_MEMREF) return NULL;
  if (op->id == CN_ARITH_BITCAST)
    return from == to ? value : cn_c_reinterpret(self, value, cn_c_form_of(self, to));
  if (op->id == CN_ARITH_EXTF || op->id == CN_ARITH_TRUNCF) return change_precision(self, value, from, to);
  if (is_narrow_float(from) || is_narrow_float(to)) return NULL;
  switch (op->id) {
  case CN_ARITH_CMPI:
    return compare_integers(self, cn_arith_cmpi_predicate(op), width, value, operands.items[1]);
  case CN_ARITH_CMPF: return compare_floats(self, cn_arith_cmpf_predicate(op), value, operands.items[1]);
  case CN_ARITH_EXTSI:
  case CN_ARITH_INDEX_CAST: return cn_c_resize(self, value, width, to, true);
  case CN_ARITH_EXTUI:
  case CN_ARITH_TRUNCI:
  case CN_ARITH_INDEX_CASTUI: return cn_c_resize(self, value, width, to, false);
  case CN_ARITH_SITOFP:
  case CN_ARITH_UITOFP:
    value = widen(self, value, width, op->id == CN_ARITH_SITOFP);
    return cn_c_convert(self, op->id == CN_ARITH_SITOFP || width < 32 ? as_signed(self, value) : value,
                        cn_c_form_of(self, to));
  case CN_ARITH_FPTOSI:
  case CN_ARITH_FPTOUI: return float_to_integer(self, value, to, op->id == CN_ARITH_FPTOSI);
  case CN_RT_LIBRARY_CALL: {
    cairn_text name = cn_rt_library_call_callee(op)->data;
    return cn_is_c_identifier(name) && operands.count <= 3 ? cn_c_apply_library(self, name.data, operands)
                                                           : NULL;
  }
  default: return cn_c_compute(self, op->id, width, operands);
  }
}

static void convert_extended(cn_c_converter *self, const cn_op *op, cn_values operands) {
  int width = (int)cn_element_type(cn_operand(op, 0)->type)->width;
  bool is_sum = op->id == CN_ARITH_ADDUI_EXTENDED;
  cn_value *low = cn_c_compute(self, is_sum ? CN_ARITH_ADDI : CN_ARITH_MULI, width, operands);
  cn_c_bind(self, op, 0, low);
  cn_c_bind(self, op, 1,
            is_sum ? compare_integers(self, CN_ARITH_CMPI_PREDICATE_ULT, width, low, operands.items[0])
                   : cn_c_compute(self, op->id, width, operands));
}

cairn_status *cn_c_convert_elementwise(cn_c_converter *self, cn_op *op) {
  bool is_constant_op = op->id == CN_ARITH_CONSTANT;
  if (!op->results.count || (!op->operands.count && !is_constant_op)) return cn_c_unsupported(op);
  if (is_constant_op && !cn_type_is_shaped(cn_result(op, 0)->type)) return NULL;
  cn_value **items = CN_NEW(self->arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) items[i] = cn_c_operand(self, op, i);
  cn_values operands = {items, op->operands.count};
  if (op->id == CN_ARITH_ADDUI_EXTENDED || op->id == CN_ARITH_MULSI_EXTENDED ||
      op->id == CN_ARITH_MULUI_EXTENDED) {
    convert_extended(self, op, operands);
    return NULL;
  }
  cn_value *result =
      is_constant_op ? vector_constant(self, op->attrs[0]) : convert_operation(self, op, operands);
  if (!result) return cn_c_unsupported(op);
  cn_c_bind(self, op, 0, result);
  return NULL;
}
