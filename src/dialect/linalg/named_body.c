// The scalar bodies of the named ops. A null value stands for types that do not suit, and passes through.
#include "dialect/arith/build.h"
#include "dialect/complex/ops.h"
#include "dialect/linalg/named.h"
#include "dialect/math/ops.h"

#define FUNCTION(name) CN_LINALG_ELEMENTWISE_KIND_##name

static const struct {
  cn_op_id floats, integers, booleans, complexes;
} functions[] = {
    [FUNCTION(EXP)] = {CN_MATH_EXP},
    [FUNCTION(LOG)] = {CN_MATH_LOG},
    [FUNCTION(ABS)] = {CN_MATH_ABSF},
    [FUNCTION(CEIL)] = {CN_MATH_CEIL},
    [FUNCTION(FLOOR)] = {CN_MATH_FLOOR},
    [FUNCTION(NEGF)] = {CN_ARITH_NEGF},
    [FUNCTION(RECIPROCAL)] = {CN_ARITH_DIVF},
    [FUNCTION(ROUND)] = {CN_MATH_ROUND},
    [FUNCTION(SQRT)] = {CN_MATH_SQRT},
    [FUNCTION(RSQRT)] = {CN_MATH_RSQRT},
    [FUNCTION(SQUARE)] = {CN_ARITH_MULF},
    [FUNCTION(TANH)] = {CN_MATH_TANH},
    [FUNCTION(ERF)] = {CN_MATH_ERF},
    [FUNCTION(ADD)] = {CN_ARITH_ADDF, CN_ARITH_ADDI, CN_ARITH_ORI, CN_COMPLEX_ADD},
    [FUNCTION(SUB)] = {CN_ARITH_SUBF, CN_ARITH_SUBI, 0, CN_COMPLEX_SUB},
    [FUNCTION(MUL)] = {CN_ARITH_MULF, CN_ARITH_MULI, CN_ARITH_ANDI, CN_COMPLEX_MUL},
    [FUNCTION(DIV)] = {CN_ARITH_DIVF, CN_ARITH_DIVSI, 0, CN_COMPLEX_DIV},
    [FUNCTION(DIV_UNSIGNED)] = {0, CN_ARITH_DIVUI},
    [FUNCTION(MAX_SIGNED)] = {CN_ARITH_MAXIMUMF, CN_ARITH_MAXSI, CN_ARITH_MAXSI},
    [FUNCTION(MIN_SIGNED)] = {CN_ARITH_MINIMUMF, CN_ARITH_MINSI, CN_ARITH_MINSI},
    [FUNCTION(MAX_UNSIGNED)] = {0, CN_ARITH_MAXUI},
    [FUNCTION(MIN_UNSIGNED)] = {0, CN_ARITH_MINUI},
    [FUNCTION(POWF)] = {CN_MATH_POWF},
};

static size_t arity(int64_t function) {
  return function < FUNCTION(ADD) ? 1 : 2 + (function == FUNCTION(SELECT));
}

size_t cn_body_input_count(cn_named_body body) {
  switch (body.kind) {
  case CN_BODY_COPY: return 1;
  case CN_BODY_FUNCTION: return arity(body.function);
  case CN_BODY_RANDOM: return 3;
  case CN_BODY_QUANTIZED_PRODUCT: return 4;
  default: return 2;
  }
}

static cn_op_id op_for(int64_t function, cn_type type) {
  switch (type->kind) {
  case CN_TYPE_FLOAT: return functions[function].floats;
  case CN_TYPE_COMPLEX: return functions[function].complexes;
  case CN_TYPE_INDEX: return functions[function].integers;
  case CN_TYPE_INTEGER: return type->width == 1 ? functions[function].booleans : functions[function].integers;
  default: return 0;
  }
}

static cn_value *binary(cn_builder *builder, int64_t function, cn_value *left, cn_value *right) {
  cn_op_id id = left && right && left->type == right->type ? op_for(function, left->type) : 0;
  return id ? cn_build_op(builder, id, CN_VALUES(left, right)) : NULL;
}

static cn_value *apply(cn_builder *builder, int64_t function, cn_value *const *inputs) {
  cn_value *first = inputs[0];
  if (function == FUNCTION(SELECT)) return cn_arith_select_build(builder, first, inputs[1], inputs[2]);
  if (arity(function) == 2) return binary(builder, function, first, inputs[1]);
  if (first->type->kind != CN_TYPE_FLOAT) return NULL;
  if (function == FUNCTION(SQUARE)) return binary(builder, function, first, first);
  if (function == FUNCTION(RECIPROCAL))
    return binary(builder, function, cn_build_float(builder, first->type, 1), first);
  return cn_build_op(builder, functions[function].floats, CN_VALUES(first));
}

static cn_op_id real_conversion(cn_type from, cn_type to, bool is_unsigned) {
  bool from_float = from->kind == CN_TYPE_FLOAT, from_integer = from->kind == CN_TYPE_INTEGER;
  if (to->kind == CN_TYPE_FLOAT && from_integer) return is_unsigned ? CN_ARITH_UITOFP : CN_ARITH_SITOFP;
  if (to->kind == CN_TYPE_FLOAT && from_float)
    return to->width > from->width ? CN_ARITH_EXTF : CN_ARITH_TRUNCF;
  if (to->kind != CN_TYPE_INTEGER) return 0;
  if (from_float) return is_unsigned ? CN_ARITH_FPTOUI : CN_ARITH_FPTOSI;
  if (from->kind == CN_TYPE_INDEX) return CN_ARITH_INDEX_CAST;
  if (!from_integer) return 0;
  return to->width < from->width ? CN_ARITH_TRUNCI : is_unsigned ? CN_ARITH_EXTUI : CN_ARITH_EXTSI;
}

// Converts a number to another type, as named ops do with their inputs. Null if there is no such conversion.
static cn_value *build_conversion(cn_builder *builder, cn_value *value, cn_type type, bool is_unsigned) {
  if (!value || value->type == type) return value;
  if (type->kind != CN_TYPE_COMPLEX) {
    cn_op_id id = real_conversion(value->type, type, is_unsigned);
    return id ? cn_build_cast(builder, id, type, value) : NULL;
  }
  if (type->element->kind != CN_TYPE_FLOAT) return NULL;
  bool is_complex = value->type->kind == CN_TYPE_COMPLEX;
  cn_value *real = is_complex ? cn_build_op(builder, CN_COMPLEX_RE, CN_VALUES(value)) : value;
  cn_value *imaginary = is_complex ? cn_build_op(builder, CN_COMPLEX_IM, CN_VALUES(value)) : NULL;
  real = build_conversion(builder, real, type->element, is_unsigned);
  imaginary = is_complex ? build_conversion(builder, imaginary, type->element, is_unsigned)
                         : cn_build_zero(builder, type->element);
  return real && imaginary ? cn_build_op(builder, CN_COMPLEX_CREATE, CN_VALUES(real, imaginary)) : NULL;
}

static cn_value *factor(cn_builder *builder, cn_named_body body, size_t side, cn_type type) {
  cn_value *value = build_conversion(builder, cn_argument(builder->block, side), type, body.is_unsigned);
  if (body.kind != CN_BODY_QUANTIZED_PRODUCT) return value;
  cn_value *zero_point = build_conversion(builder, cn_argument(builder->block, 2 + side), type, false);
  return binary(builder, FUNCTION(SUB), value, zero_point);
}

static cn_value *wide_integer(cn_builder *builder, int64_t value, cn_type type) {
  return build_conversion(builder, cn_build_integer(builder, builder->context->i64, value), type, false);
}

// One step of the linear congruential generator that MLIR documents for linalg.fill_rng_2d.
static cn_value *scramble(cn_builder *builder, cn_value *position, cn_value *state) {
  cn_value *sum = binary(builder, FUNCTION(ADD), position, state);
  cn_value *product = binary(builder, FUNCTION(MUL), sum, wide_integer(builder, 1103515245, position->type));
  return binary(builder, FUNCTION(ADD), product, wide_integer(builder, 12345, position->type));
}

static cn_value *random_number(cn_builder *builder, cn_value *least, cn_value *greatest, cn_value *seed) {
  cn_type i32 = builder->context->i32, f64 = builder->context->f64;
  cn_value *offset = wide_integer(builder, INT32_MAX, f64);
  cn_value *column = build_conversion(builder, cn_linalg_index_build(builder, 1), i32, false);
  cn_value *row = build_conversion(builder, cn_linalg_index_build(builder, 0), i32, false);
  cn_value *bits = scramble(builder, column, scramble(builder, row, seed));
  cn_value *number = binary(builder, FUNCTION(ADD), offset, build_conversion(builder, bits, f64, false));
  cn_value *range = binary(builder, FUNCTION(SUB), greatest, least);
  cn_value *scale = binary(builder, FUNCTION(MUL), range, cn_build_float(builder, f64, 2.3283064e-10));
  return binary(builder, FUNCTION(ADD), binary(builder, FUNCTION(MUL), number, scale), least);
}

static cn_value *compute(cn_builder *builder, cn_named_body body) {
  cn_value *const *inputs = builder->block->arguments.items, *output = inputs[cn_body_input_count(body)];
  if (body.kind == CN_BODY_FUNCTION) return apply(builder, body.function, inputs);
  if (body.kind == CN_BODY_RANDOM)
    return build_conversion(builder, random_number(builder, inputs[0], inputs[1], inputs[2]), output->type,
                            false);
  cn_value *first = factor(builder, body, 0, output->type);
  if (body.kind == CN_BODY_COPY) return first;
  if (body.kind == CN_BODY_POOLING) return binary(builder, body.function, output, first);
  cn_value *product = binary(builder, FUNCTION(MUL), first, factor(builder, body, 1, output->type));
  return binary(builder, FUNCTION(ADD), output, product);
}

bool cn_build_named_body(cn_builder *builder, cn_named_body body) {
  cn_value *result = compute(builder, body);
  if (result) cn_linalg_yield_build(builder, CN_VALUES(result));
  return result;
}
