#include "convert/llvm/libdevice.h"
#include "dialect/arith/build.h"
#include "dialect/math/ops.h"
#include "ir/fields.h"

// The names are for 32 and for 64 bits, after `__nv_`.
static const struct {
  cn_op_id id;
  const char *names[2];
} functions[] = {
#define NAMED(op, name)                                                                                      \
  {                                                                                                          \
    op, { name "f", name }                                                                                   \
  }
    NAMED(CN_ARITH_REMF, "fmod"),
    NAMED(CN_ARITH_MAXNUMF, "fmax"),
    NAMED(CN_ARITH_MINNUMF, "fmin"),
    NAMED(CN_MATH_ABSF, "fabs"),
    NAMED(CN_MATH_ACOS, "acos"),
    NAMED(CN_MATH_ACOSH, "acosh"),
    NAMED(CN_MATH_ASIN, "asin"),
    NAMED(CN_MATH_ASINH, "asinh"),
    NAMED(CN_MATH_ATAN, "atan"),
    NAMED(CN_MATH_ATAN2, "atan2"),
    NAMED(CN_MATH_ATANH, "atanh"),
    NAMED(CN_MATH_CBRT, "cbrt"),
    NAMED(CN_MATH_CEIL, "ceil"),
    NAMED(CN_MATH_COPYSIGN, "copysign"),
    NAMED(CN_MATH_COS, "cos"),
    NAMED(CN_MATH_COSH, "cosh"),
    NAMED(CN_MATH_ERF, "erf"),
    NAMED(CN_MATH_ERFC, "erfc"),
    NAMED(CN_MATH_EXP, "exp"),
    NAMED(CN_MATH_EXP2, "exp2"),
    NAMED(CN_MATH_EXPM1, "expm1"),
    NAMED(CN_MATH_FLOOR, "floor"),
    NAMED(CN_MATH_FMA, "fma"),
    NAMED(CN_MATH_FPOWI, "powi"),
    NAMED(CN_MATH_LOG, "log"),
    NAMED(CN_MATH_LOG10, "log10"),
    NAMED(CN_MATH_LOG1P, "log1p"),
    NAMED(CN_MATH_LOG2, "log2"),
    NAMED(CN_MATH_POWF, "pow"),
    NAMED(CN_MATH_ROUND, "round"),
    NAMED(CN_MATH_ROUNDEVEN, "rint"),
    NAMED(CN_MATH_RSQRT, "rsqrt"),
    NAMED(CN_MATH_SIN, "sin"),
    NAMED(CN_MATH_SINH, "sinh"),
    NAMED(CN_MATH_SQRT, "sqrt"),
    NAMED(CN_MATH_TAN, "tan"),
    NAMED(CN_MATH_TANH, "tanh"),
    {CN_MATH_ABSI, {"abs", "llabs"}},
    {CN_MATH_ISNAN, {"isnanf", "isnand"}},
    {CN_MATH_ISINF, {"isinff", "isinfd"}},
    {CN_MATH_ISFINITE, {"finitef", "isfinited"}}};

// These give an i32.
static bool is_test(cn_op_id id) {
  return id == CN_MATH_ISNAN || id == CN_MATH_ISINF || id == CN_MATH_ISFINITE;
}

// ---- From ops to calls

static cn_value *call_on_scalars(cn_converter *converter, cn_op_id id, cn_values operands) {
  cn_builder *builder = &converter->builder;
  cn_type type = operands.items[0]->type, wide = type->width == 16 ? builder->context->f32 : type;
  cn_value **arguments = CN_NEW(converter->arena, cn_value *, operands.count);
  for (size_t i = 0; i < operands.count; i++)
    arguments[i] = operands.items[i]->type == type && type != wide
                       ? cn_llvm_fpext_build(builder, wide, operands.items[i])
                       : operands.items[i];
  size_t row = 0;
  while (functions[row].id != id) row++;
  const char *name =
      cn_text_format(converter->arena, "__nv_%s", functions[row].names[wide->width == 64]).data;
  cn_op *here = builder->block->region->op;
  cn_op *function = cn_op_ancestor_in(here, cn_op_body(cn_nearest_symbol_table(here), 0));

  cn_value *result =
      cn_llvm_call_c_declared_before(converter, function, name, is_test(id) ? builder->context->i32 : wide,
                                     (cn_values){arguments, operands.count});
  if (is_test(id))
    return cn_llvm_icmp_build(builder, result, cn_llvm_build_integer(builder, result->type, 0),
                              CN_ARITH_CMPI_PREDICATE_NE);
  return type == wide ? result : cn_llvm_fptrunc_build(builder, type, result);
}

static bool has_function(const cn_op *op) {
  cn_type type = cn_operand(op, 0)->type, element = cn_element_type(type);
  if (type->shape.count > 1 || !cn_llvm_has_type(type) || element->width > 64) return false;
  if (op->id == CN_MATH_FPOWI) return cn_element_type(cn_operand(op, 1)->type)->width == 32;
  return op->id != CN_MATH_ABSI || element->width == 32;
}

static bool lower_to_call(cn_converter *converter, cn_op *op, cn_values operands) {
  if (!has_function(op)) return false;
  cn_builder *builder = &converter->builder;
  cn_type type = cn_llvm_result_type(converter, op);
  if (type->kind != CN_TYPE_VECTOR)
    return cn_convert_to_value(converter, op, call_on_scalars(converter, op->id, operands));
  cn_value *result = cn_llvm_poison_build(builder, type),
           **lanes = CN_NEW(converter->arena, cn_value *, operands.count);
  for (int64_t lane = 0; lane < cn_element_count(type); lane++) {
    cn_value *position = cn_llvm_build_integer(builder, cn_llvm_state(converter)->index, lane);
    for (size_t i = 0; i < operands.count; i++)
      lanes[i] = cn_llvm_extractelement_build(builder, operands.items[i], position);
    result = cn_llvm_insertelement_build(
        builder, result, call_on_scalars(converter, op->id, (cn_values){lanes, operands.count}), position);
  }
  return cn_convert_to_value(converter, op, result);
}

cn_conversion_patterns cn_math_to_libdevice(cn_arena *arena) {
  cn_conversion_pattern *patterns = CN_NEW(arena, cn_conversion_pattern, CN_COUNT(functions));
  for (size_t i = 0; i < CN_COUNT(functions); i++)
    patterns[i] = (cn_conversion_pattern){functions[i].id, lower_to_call, .benefit = 1};
  return (cn_conversion_patterns){patterns, CN_COUNT(functions)};
}

// ---- From calls to ops

static void drop_prefix(cairn_text *name, const char *prefix) {
  size_t size = strlen(prefix);
  if (name->size > size && !memcmp(name->data, prefix, size))
    *name = (cairn_text){name->data + size, name->size - size};
}

static bool fits(cn_op_id id, bool is_wide, cn_values arguments, cn_type result) {
  const cn_context *context = result->context;
  cn_type type = id == CN_MATH_ABSI ? (is_wide ? context->i64 : context->i32)
                 : is_wide          ? context->f64
                                    : context->f32;
  for (size_t i = 0; i < arguments.count; i++)
    if (arguments.items[i]->type != (i && id == CN_MATH_FPOWI ? context->i32 : type)) return false;
  return arguments.count == cn_op_def_of(context, id)->operands.count &&
         result == (is_test(id) ? context->i32 : type);
}

cn_value *cn_build_libdevice_function(cn_builder *builder, cairn_text name, cn_values arguments,
                                      cn_type result) {
  const char *start = name.data;
  drop_prefix(&name, "__nv_");
  if (name.data == start) return NULL;
  drop_prefix(&name, "fast_");
  for (size_t i = 0; i < 2 * CN_COUNT(functions); i++) {
    cn_op_id id = functions[i / 2].id;
    if (!cn_text_is(name, functions[i / 2].names[i % 2]) || !fits(id, i % 2, arguments, result)) continue;
    cn_value *value = cn_build_op(builder, id, arguments);
    return is_test(id) ? cn_arith_extui_build(builder, result, value) : value;
  }
  return NULL;
}
