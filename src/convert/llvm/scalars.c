// From arith, math, index, ub and complex to llvm. A vector of several dimensions is an array, taken row by
// row.
#include "convert/arith_expand.h"
#include "convert/llvm/lowering.h"
#include "dialect/arith/build.h"
#include "dialect/complex/ops.h"
#include "dialect/index/ops.h"
#include "dialect/math/ops.h"
#include "dialect/ub/ops.h"
#include "ir/fields.h"

// Gives `result`'s op those of the attributes of `op` that it has too.
static cn_value *with_attrs_of(const cn_op *op, cn_value *result) {
  cn_op *made = result->op;
  cn_context *context = result->type->context;
  for (size_t i = 0; i < op->def->attrs.count; i++) {
    cn_attr attr = op->attrs[i];
    const char *name = op->def->attrs.items[i].name;
    if (!attr) continue;
    if (attr->def == &cn_arith_fastmath_def) {
      name = "fastmathFlags"; // It has the first of arith's flags last.
      attr = cn_enum_attr(context, &cn_llvm_fastmath_def,
                          attr->integer >> 1 | (attr->integer & 1 ? CN_LLVM_FASTMATH_REASSOC : 0));
    } else if (attr->def == &cn_arith_overflow_def) {
      attr = cn_integer_attr(context->i32, attr->integer);
    } else if (attr->def == &cn_index_cmp_predicate_def) {
      name = "predicate";
      attr = cn_integer_attr(context->i64, attr->integer);
    }
    int field = cn_field_position(made->def->attrs, cn_text(name));
    if (field >= 0) made->attrs[field] = attr;
  }
  return result;
}

static cn_value *build(cn_converter *converter, const cn_op *op, cn_op_id id, cn_type type,
                       cn_values operands) {
  cn_op_state state = {
      .def = cn_op_def_of(type->context, id), .operands = operands, .result_types = CN_TYPES(type)};
  cn_op *made = cn_build(&converter->builder, state);
  if (id == CN_LLVM_INTR_ABS || id == CN_LLVM_INTR_CTLZ || id == CN_LLVM_INTR_CTTZ)
    made->attrs[0] = cn_bool_attr(type->context, false);
  return with_attrs_of(op, cn_result(made, 0));
}

// Builds one row: a scalar, or a vector of one dimension.
typedef cn_value *row_builder(cn_converter *converter, const cn_op *op, cn_type type, cn_values operands);

static cn_value *fill_rows(cn_converter *converter, const cn_op *op, cn_values operands,
                           row_builder *build_row, cn_value *whole, cn_type type, cn_i64s position) {
  cn_builder *builder = &converter->builder;
  if (cn_is_dialect_type(type, &cn_llvm_array_def)) {
    for (int64_t i = 0; cn_llvm_member_type(type, i); i++)
      whole = fill_rows(converter, op, operands, build_row, whole, cn_llvm_member_type(type, i),
                        cn_i64s_join(converter->arena, position, CN_I64S(i)));
    return whole;
  }
  cn_value **rows = CN_NEW(converter->arena, cn_value *, operands.count);
  for (size_t i = 0; i < operands.count; i++)
    rows[i] = cn_type_is_shaped(cn_operand(op, i)->type)
                  ? cn_llvm_extractvalue_build(builder, operands.items[i], position)
                  : operands.items[i];
  return cn_llvm_insertvalue_build(
      builder, whole, build_row(converter, op, type, (cn_values){rows, operands.count}), position);
}

// LLVM has no arithmetic on the narrowest floats, which are carried as integers.
static bool is_carried_float(cn_type type) {
  return cn_element_type(type)->kind == CN_TYPE_FLOAT && !cn_llvm_has_type(cn_element_type(type));
}

static bool by_rows(cn_converter *converter, cn_op *op, cn_values operands, row_builder *build_row) {
  cn_type type = cn_llvm_result_type(converter, op);
  bool only_moves = op->id == CN_ARITH_BITCAST || op->id == CN_ARITH_SELECT;
  if (!type || (!only_moves &&
                (is_carried_float(cn_result(op, 0)->type) || is_carried_float(cn_operand(op, 0)->type))))
    return false;
  if (cn_result(op, 0)->type->shape.count <= 1 || cn_result(op, 0)->type->kind != CN_TYPE_VECTOR)
    return cn_convert_to_value(converter, op, build_row(converter, op, type, operands));
  cn_value *poison = cn_llvm_poison_build(&converter->builder, type);
  return cn_convert_to_value(converter, op,
                             fill_rows(converter, op, operands, build_row, poison, type, CN_NO_I64S));
}

static cn_value *build_same(cn_converter *converter, const cn_op *op, cn_type type, cn_values operands) {
  cn_value *result = build(converter, op, converter->pattern->makes[0], type, operands);
  result->op->discardable = op->discardable;
  return result;
}

static bool lower_same(cn_converter *converter, cn_op *op, cn_values operands) {
  return by_rows(converter, op, operands, build_same);
}

static cn_value *build_resize(cn_converter *converter, const cn_op *op, cn_type type, cn_values operands) {
  bool widens = cn_element_type(type)->width > cn_element_type(operands.items[0]->type)->width;
  return build(converter, op, widens ? converter->pattern->makes[0] : CN_LLVM_TRUNC, type, operands);
}

static bool lower_index_cast(cn_converter *converter, cn_op *op, cn_values operands) {
  if (cn_llvm_result_type(converter, op) == operands.items[0]->type)
    return cn_convert_to(converter, op, operands);
  return by_rows(converter, op, operands, build_resize);
}

static bool lower_constant(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_type type = cn_llvm_result_type(converter, op);
  if (!type) return false;
  cn_value *constant = op->id == CN_INDEX_CONSTANT
                           ? cn_llvm_build_integer(&converter->builder, type, op->attrs[0]->integer)
                           : cn_llvm_constant_build(&converter->builder, type, op->attrs[0]);
  constant->op->discardable = op->discardable;
  return cn_convert_to_value(converter, op, constant);
}

#define SAME(dialect, from, to)                                                                              \
  {                                                                                                          \
    CN_##dialect##_##from, lower_same, { CN_LLVM_##to }                                                      \
  }

// ---- arith

static bool lower_carry(cn_converter *converter, cn_op *op, cn_values operands) {
  if (cn_operand(op, 0)->type->shape.count > 1) return false;
  cn_value *pair =
      cn_llvm_intr_uadd_with_overflow_build(&converter->builder, operands.items[0], operands.items[1]);
  cn_value *sum = cn_llvm_member(converter, pair, 0);
  return cn_convert_to(converter, op, CN_VALUES(sum, cn_llvm_member(converter, pair, 1)));
}

static bool lower_wide_product(cn_converter *converter, cn_op *op, cn_values operands) {
  if (cn_operand(op, 0)->type->shape.count > 1) return false;
  cn_builder *builder = &converter->builder;
  cn_type type = operands.items[0]->type;
  uint32_t width = cn_element_type(type)->width;
  cn_type wide = cn_type_with_element(type, cn_integer_type(type->context, 2 * width, CN_SIGNLESS));
  cn_value *left = cn_build_cast(builder, converter->pattern->makes[0], wide, operands.items[0]);
  cn_value *product = cn_llvm_mul_build(
      builder, left, cn_build_cast(builder, converter->pattern->makes[0], wide, operands.items[1]));
  cn_value *low = cn_llvm_trunc_build(builder, type, product);
  cn_value *high = cn_llvm_lshr_build(builder, product, cn_llvm_build_integer(builder, wide, width));
  return cn_convert_to(converter, op, CN_VALUES(low, cn_llvm_trunc_build(builder, type, high)));
}

static const cn_conversion_pattern arith_patterns[] = {
    {CN_ARITH_CONSTANT, lower_constant},
    SAME(ARITH, ADDI, ADD),
    SAME(ARITH, SUBI, SUB),
    SAME(ARITH, MULI, MUL),
    SAME(ARITH, SHLI, SHL),
    SAME(ARITH, SHRSI, ASHR),
    SAME(ARITH, SHRUI, LSHR),
    SAME(ARITH, DIVSI, SDIV),
    SAME(ARITH, DIVUI, UDIV),
    SAME(ARITH, REMSI, SREM),
    SAME(ARITH, REMUI, UREM),
    SAME(ARITH, ANDI, AND),
    SAME(ARITH, ORI, OR),
    SAME(ARITH, XORI, XOR),
    SAME(ARITH, MAXSI, INTR_SMAX),
    SAME(ARITH, MAXUI, INTR_UMAX),
    SAME(ARITH, MINSI, INTR_SMIN),
    SAME(ARITH, MINUI, INTR_UMIN),
    SAME(ARITH, ADDF, FADD),
    SAME(ARITH, SUBF, FSUB),
    SAME(ARITH, MULF, FMUL),
    SAME(ARITH, DIVF, FDIV),
    SAME(ARITH, REMF, FREM),
    SAME(ARITH, NEGF, FNEG),
    SAME(ARITH, MAXIMUMF, INTR_MAXIMUM),
    SAME(ARITH, MINIMUMF, INTR_MINIMUM),
    SAME(ARITH, MAXNUMF, INTR_MAXNUM),
    SAME(ARITH, MINNUMF, INTR_MINNUM),
    SAME(ARITH, EXTSI, SEXT),
    SAME(ARITH, EXTUI, ZEXT),
    SAME(ARITH, TRUNCI, TRUNC),
    SAME(ARITH, EXTF, FPEXT),
    SAME(ARITH, TRUNCF, FPTRUNC),
    SAME(ARITH, SITOFP, SITOFP),
    SAME(ARITH, UITOFP, UITOFP),
    SAME(ARITH, FPTOSI, FPTOSI),
    SAME(ARITH, FPTOUI, FPTOUI),
    SAME(ARITH, BITCAST, BITCAST),
    SAME(ARITH, CMPI, ICMP),
    SAME(ARITH, CMPF, FCMP),
    SAME(ARITH, SELECT, SELECT),
    {CN_ARITH_INDEX_CAST, lower_index_cast, {CN_LLVM_SEXT}},
    {CN_ARITH_INDEX_CASTUI, lower_index_cast, {CN_LLVM_ZEXT}},
    {CN_ARITH_ADDUI_EXTENDED, lower_carry},
    {CN_ARITH_MULSI_EXTENDED, lower_wide_product, {CN_LLVM_SEXT}},
    {CN_ARITH_MULUI_EXTENDED, lower_wide_product, {CN_LLVM_ZEXT}},
    {CN_ARITH_CEILDIVSI, cn_expand_rounded_quotient, {CN_ARITH_DIVSI}},
    {CN_ARITH_FLOORDIVSI, cn_expand_rounded_quotient, {CN_ARITH_DIVSI}},
    {CN_ARITH_CEILDIVUI, cn_expand_rounded_quotient, {CN_ARITH_DIVUI}}};
const cn_conversion_patterns cn_arith_to_llvm = {arith_patterns, CN_COUNT(arith_patterns)};

// ---- math

static cn_value *build_formula(cn_converter *converter, const cn_op *op, cn_type type, cn_values operands) {
  cn_attr scalar = cn_float_attr(cn_element_type(type), 1);
  cn_value *one = cn_llvm_constant_build(&converter->builder, type,
                                         cn_type_is_shaped(type) ? cn_splat_attr(type, scalar) : scalar);
  if (op->id == CN_MATH_LOG1P)
    return build(converter, op, CN_LLVM_INTR_LOG, type,
                 CN_VALUES(build(converter, op, CN_LLVM_FADD, type, CN_VALUES(one, operands.items[0]))));
  if (op->id == CN_MATH_EXPM1)
    return build(converter, op, CN_LLVM_FSUB, type,
                 CN_VALUES(build(converter, op, CN_LLVM_INTR_EXP, type, operands), one));
  return build(converter, op, CN_LLVM_FDIV, type,
               CN_VALUES(one, build(converter, op, CN_LLVM_INTR_SQRT, type, operands)));
}

static bool lower_formula(cn_converter *converter, cn_op *op, cn_values operands) {
  return by_rows(converter, op, operands, build_formula);
}

static cn_value *build_class_test(cn_converter *converter, const cn_op *op, cn_type type,
                                  cn_values operands) {
  (void)type;
  return cn_llvm_intr_is_fpclass_build(&converter->builder, operands.items[0],
                                       op->id == CN_MATH_ISNAN ? CN_LLVM_NAN_CLASSES
                                                               : CN_LLVM_FINITE_CLASSES);
}

static bool lower_class_test(cn_converter *converter, cn_op *op, cn_values operands) {
  return by_rows(converter, op, operands, build_class_test);
}

#define INTRINSIC(name) SAME(MATH, name, INTR_##name)
static const cn_conversion_pattern math_patterns[] = {INTRINSIC(SQRT),
                                                      INTRINSIC(CEIL),
                                                      INTRINSIC(FLOOR),
                                                      INTRINSIC(TRUNC),
                                                      INTRINSIC(ROUND),
                                                      INTRINSIC(ROUNDEVEN),
                                                      INTRINSIC(EXP),
                                                      INTRINSIC(EXP2),
                                                      INTRINSIC(LOG),
                                                      INTRINSIC(LOG2),
                                                      INTRINSIC(LOG10),
                                                      INTRINSIC(SIN),
                                                      INTRINSIC(COS),
                                                      INTRINSIC(TAN),
                                                      INTRINSIC(ASIN),
                                                      INTRINSIC(ACOS),
                                                      INTRINSIC(ATAN),
                                                      INTRINSIC(SINH),
                                                      INTRINSIC(COSH),
                                                      INTRINSIC(TANH),
                                                      INTRINSIC(ATAN2),
                                                      INTRINSIC(COPYSIGN),
                                                      INTRINSIC(FMA),
                                                      INTRINSIC(CTLZ),
                                                      INTRINSIC(CTTZ),
                                                      INTRINSIC(CTPOP),
                                                      SAME(MATH, ABSF, INTR_FABS),
                                                      SAME(MATH, ABSI, INTR_ABS),
                                                      SAME(MATH, POWF, INTR_POW),
                                                      SAME(MATH, FPOWI, INTR_POWI),
                                                      {CN_MATH_LOG1P, lower_formula},
                                                      {CN_MATH_EXPM1, lower_formula},
                                                      {CN_MATH_RSQRT, lower_formula},
                                                      {CN_MATH_ISNAN, lower_class_test},
                                                      {CN_MATH_ISFINITE, lower_class_test}};
const cn_conversion_patterns cn_math_to_llvm = {math_patterns, CN_COUNT(math_patterns)};

// ---- index

static cn_value *compare(cn_builder *builder, int64_t predicate, cn_value *left, cn_value *right) {
  return cn_llvm_icmp_build(builder, left, right, predicate);
}

// Where n and m have one sign and n is not zero, (n - sign(m)) / m + 1; else -(-n / m).
static cn_value *build_signed_ceiling(cn_builder *builder, cn_value *n, cn_value *m) {
  cn_value *zero = cn_llvm_build_integer(builder, n->type, 0),
           *one = cn_llvm_build_integer(builder, n->type, 1);
  cn_value *minus_one = cn_llvm_build_integer(builder, n->type, -1),
           *m_positive = compare(builder, CN_ARITH_CMPI_PREDICATE_SGT, m, zero);
  cn_value *nearer = cn_llvm_add_build(builder, n, cn_llvm_select_build(builder, m_positive, minus_one, one));
  cn_value *up = cn_llvm_add_build(builder, cn_llvm_sdiv_build(builder, nearer, m), one);
  cn_value *down =
      cn_llvm_sub_build(builder, zero, cn_llvm_sdiv_build(builder, cn_llvm_sub_build(builder, zero, n), m));
  cn_value *agree = compare(builder, CN_ARITH_CMPI_PREDICATE_EQ,
                            compare(builder, CN_ARITH_CMPI_PREDICATE_SGT, n, zero), m_positive);
  return cn_llvm_select_build(
      builder, cn_llvm_and_build(builder, agree, compare(builder, CN_ARITH_CMPI_PREDICATE_NE, n, zero)), up,
      down);
}

// Where n and m differ in sign and n is not zero, -1 - (-sign(m) - n) / m; else n / m.
static cn_value *build_signed_floor(cn_builder *builder, cn_value *n, cn_value *m) {
  cn_value *zero = cn_llvm_build_integer(builder, n->type, 0),
           *one = cn_llvm_build_integer(builder, n->type, 1);
  cn_value *minus_one = cn_llvm_build_integer(builder, n->type, -1),
           *m_negative = compare(builder, CN_ARITH_CMPI_PREDICATE_SLT, m, zero);
  cn_value *flipped =
      cn_llvm_sub_build(builder, cn_llvm_select_build(builder, m_negative, one, minus_one), n);
  cn_value *down = cn_llvm_sub_build(builder, minus_one, cn_llvm_sdiv_build(builder, flipped, m));
  cn_value *plain = cn_llvm_sdiv_build(builder, n, m);
  cn_value *differ = compare(builder, CN_ARITH_CMPI_PREDICATE_NE,
                             compare(builder, CN_ARITH_CMPI_PREDICATE_SLT, n, zero), m_negative);
  return cn_llvm_select_build(
      builder, cn_llvm_and_build(builder, differ, compare(builder, CN_ARITH_CMPI_PREDICATE_NE, n, zero)),
      down, plain);
}

static cn_value *build_unsigned_ceiling(cn_builder *builder, cn_value *n, cn_value *m) {
  cn_value *zero = cn_llvm_build_integer(builder, n->type, 0),
           *one = cn_llvm_build_integer(builder, n->type, 1);
  cn_value *up =
      cn_llvm_add_build(builder, cn_llvm_udiv_build(builder, cn_llvm_sub_build(builder, n, one), m), one);
  return cn_llvm_select_build(builder, compare(builder, CN_ARITH_CMPI_PREDICATE_EQ, n, zero), zero, up);
}

static bool lower_rounded_quotient(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_value *quotient = (op->id == CN_INDEX_CEILDIVS    ? build_signed_ceiling
                        : op->id == CN_INDEX_FLOORDIVS ? build_signed_floor
                                                       : build_unsigned_ceiling)(
      &converter->builder, operands.items[0], operands.items[1]);
  return cn_convert_to_value(converter, op, quotient);
}

static bool lower_sizeof(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_type index = cn_llvm_state(converter)->index;
  return cn_convert_to_value(converter, op, cn_llvm_build_integer(&converter->builder, index, index->width));
}

static const cn_conversion_pattern index_patterns[] = {SAME(INDEX, ADD, ADD),
                                                       SAME(INDEX, SUB, SUB),
                                                       SAME(INDEX, MUL, MUL),
                                                       SAME(INDEX, DIVS, SDIV),
                                                       SAME(INDEX, DIVU, UDIV),
                                                       SAME(INDEX, REMS, SREM),
                                                       SAME(INDEX, REMU, UREM),
                                                       SAME(INDEX, MAXS, INTR_SMAX),
                                                       SAME(INDEX, MAXU, INTR_UMAX),
                                                       SAME(INDEX, MINS, INTR_SMIN),
                                                       SAME(INDEX, MINU, INTR_UMIN),
                                                       SAME(INDEX, SHL, SHL),
                                                       SAME(INDEX, SHRS, ASHR),
                                                       SAME(INDEX, SHRU, LSHR),
                                                       SAME(INDEX, AND, AND),
                                                       SAME(INDEX, OR, OR),
                                                       SAME(INDEX, XOR, XOR),
                                                       SAME(INDEX, CMP, ICMP),
                                                       {CN_INDEX_CEILDIVS, lower_rounded_quotient},
                                                       {CN_INDEX_CEILDIVU, lower_rounded_quotient},
                                                       {CN_INDEX_FLOORDIVS, lower_rounded_quotient},
                                                       {CN_INDEX_CASTS, lower_index_cast, {CN_LLVM_SEXT}},
                                                       {CN_INDEX_CASTU, lower_index_cast, {CN_LLVM_ZEXT}},
                                                       {CN_INDEX_SIZEOF, lower_sizeof},
                                                       {CN_INDEX_CONSTANT, lower_constant},
                                                       {CN_INDEX_BOOL_CONSTANT, lower_constant}};
const cn_conversion_patterns cn_index_to_llvm = {index_patterns, CN_COUNT(index_patterns)};

// ---- ub

static bool lower_poison(cn_converter *converter, cn_op *op, cn_values operands) {
  (void)operands;
  cn_type type = cn_llvm_result_type(converter, op);
  return type && cn_convert_to_value(converter, op, cn_llvm_poison_build(&converter->builder, type));
}

static bool lower_unreachable(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_llvm_unreachable_build(&converter->builder);
  return cn_convert_to(converter, op, operands);
}

static const cn_conversion_pattern ub_patterns[] = {{CN_UB_POISON, lower_poison},
                                                    {CN_UB_UNREACHABLE, lower_unreachable}};
const cn_conversion_patterns cn_ub_to_llvm = {ub_patterns, CN_COUNT(ub_patterns)};

// ---- complex

static bool lower_create(cn_converter *converter, cn_op *op, cn_values operands) {
  return cn_convert_to_value(
      converter, op, cn_llvm_aggregate(&converter->builder, cn_llvm_result_type(converter, op), operands));
}

static bool lower_part(cn_converter *converter, cn_op *op, cn_values operands) {
  return cn_convert_to_value(converter, op,
                             cn_llvm_member(converter, operands.items[0], op->id == CN_COMPLEX_IM));
}

static cn_value *combine(cn_converter *converter, const cn_op *op, cn_op_id id, cn_value *a, cn_value *b) {
  return build(converter, op, id, a->type, CN_VALUES(a, b));
}

// a * b plus or minus c * d.
static cn_value *cross(cn_converter *converter, const cn_op *op, cn_op_id id, cn_value *a, cn_value *b,
                       cn_value *c, cn_value *d) {
  cn_value *first = combine(converter, op, CN_LLVM_FMUL, a, b);
  return combine(converter, op, id, first, combine(converter, op, CN_LLVM_FMUL, c, d));
}

static bool lower_magnitude(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_value *real = cn_llvm_member(converter, operands.items[0], 0),
           *imaginary = cn_llvm_member(converter, operands.items[0], 1);
  cn_value *square = cross(converter, op, CN_LLVM_FADD, real, real, imaginary, imaginary);
  return cn_convert_to_value(converter, op, cn_llvm_intr_sqrt_build(&converter->builder, square));
}

// (a + bi) op (c + di), by the schoolbook formulas.
static bool lower_complex_binary(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_value *a = cn_llvm_member(converter, operands.items[0], 0),
           *b = cn_llvm_member(converter, operands.items[0], 1);
  cn_value *c = cn_llvm_member(converter, operands.items[1], 0),
           *d = cn_llvm_member(converter, operands.items[1], 1);
  cn_value *result = cn_llvm_poison_build(builder, operands.items[0]->type), *real, *imaginary;
  if (op->id == CN_COMPLEX_MUL) {
    real = cross(converter, op, CN_LLVM_FSUB, c, a, d, b);
    imaginary = cross(converter, op, CN_LLVM_FADD, b, c, a, d);
  } else if (op->id == CN_COMPLEX_DIV) {
    cn_value *norm = cross(converter, op, CN_LLVM_FADD, c, c, d, d);
    real = cross(converter, op, CN_LLVM_FADD, a, c, b, d);
    imaginary = cross(converter, op, CN_LLVM_FSUB, b, c, a, d);
    real = combine(converter, op, CN_LLVM_FDIV, real, norm);
    imaginary = combine(converter, op, CN_LLVM_FDIV, imaginary, norm);
  } else {
    real = combine(converter, op, converter->pattern->makes[0], a, c);
    imaginary = combine(converter, op, converter->pattern->makes[0], b, d);
  }
  result = cn_llvm_insertvalue_build(builder, result, real, CN_I64S(0));
  return cn_convert_to_value(converter, op,
                             cn_llvm_insertvalue_build(builder, result, imaginary, CN_I64S(1)));
}

static const cn_conversion_pattern complex_patterns[] = {
    {CN_COMPLEX_CONSTANT, lower_constant},
    {CN_COMPLEX_CREATE, lower_create},
    {CN_COMPLEX_RE, lower_part},
    {CN_COMPLEX_IM, lower_part},
    {CN_COMPLEX_ABS, lower_magnitude},
    {CN_COMPLEX_ADD, lower_complex_binary, {CN_LLVM_FADD}},
    {CN_COMPLEX_SUB, lower_complex_binary, {CN_LLVM_FSUB}},
    {CN_COMPLEX_MUL, lower_complex_binary},
    {CN_COMPLEX_DIV, lower_complex_binary}};
const cn_conversion_patterns cn_complex_to_llvm = {complex_patterns, CN_COUNT(complex_patterns)};

cn_op_id cn_llvm_twin(cn_op_id id) {
  const cn_conversion_patterns tables[] = {cn_arith_to_llvm, cn_math_to_llvm};
  for (size_t i = 0; i < CN_COUNT(tables); i++)
    for (size_t j = 0; j < tables[i].count; j++)
      if (tables[i].items[j].apply == lower_same && tables[i].items[j].makes[0] == id)
        return tables[i].items[j].root;
  return 0;
}
