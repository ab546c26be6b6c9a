// What each scalar op gives, computed by C on the bits of its operands.
#ifndef BACKEND_SCALARS_H
#define BACKEND_SCALARS_H
#include "dialect/arith/ops.h"
#include "dialect/math/ops.h"
#include <math.h>
#include <stdlib.h>

__extension__ typedef __int128 wide;

typedef struct lane {
  uint64_t bits;
  bool is_undefined; // MLIR leaves the result open, so any is right.
} lane;
static const lane undefined = {0, true};

static lane integer_lane(cn_type type, wide value) {
  return (lane){(uint64_t)value & UINT64_MAX >> (64 - type->width)};
}
static lane float_lane(cn_type type, double value) { return (lane){cn_float_encode(type->format, value)}; }
static double as_float(cn_type type, lane value) { return cn_float_decode(type->format, value.bits); }
static wide as_signed(cn_type type, lane value) {
  return (int64_t)(value.bits << (64 - type->width)) >> (64 - type->width);
}

static lane divide(cn_op_id id, cn_type type, lane left, lane right) {
  bool is_unsigned = id == CN_ARITH_DIVUI || id == CN_ARITH_REMUI || id == CN_ARITH_CEILDIVUI;
  wide a = is_unsigned ? left.bits : as_signed(type, left),
       b = is_unsigned ? right.bits : as_signed(type, right);
  if (!b || (b == -1 && a == -((wide)1 << (type->width - 1)))) return undefined;
  if (id == CN_ARITH_REMSI || id == CN_ARITH_REMUI) return integer_lane(type, a % b);
  bool is_negative = (a < 0) != (b < 0);
  if (id == CN_ARITH_FLOORDIVSI) return integer_lane(type, a / b - (a % b && is_negative));
  bool rounds_up = id == CN_ARITH_CEILDIVSI || id == CN_ARITH_CEILDIVUI;
  return integer_lane(type, a / b + (rounds_up && a % b && !is_negative));
}

// `result` numbers the results of the ops that have two.
static lane compute_integer(cn_op_id id, size_t result, cn_type type, lane left, lane right) {
  wide a = left.bits, b = right.bits, signed_a = as_signed(type, left), signed_b = as_signed(type, right);
  unsigned shift = result ? type->width : 0;
  switch (id) {
  case CN_ARITH_ADDI:
  case CN_ARITH_ADDUI_EXTENDED: return integer_lane(type, (a + b) >> shift);
  case CN_ARITH_SUBI: return integer_lane(type, a - b);
  case CN_ARITH_MULI:
  case CN_ARITH_MULSI_EXTENDED: return integer_lane(type, signed_a * signed_b >> shift);
  case CN_ARITH_MULUI_EXTENDED:
    return integer_lane(type, (wide)(__extension__(unsigned __int128) a * b >> shift));
  case CN_ARITH_ANDI: return integer_lane(type, a & b);
  case CN_ARITH_ORI: return integer_lane(type, a | b);
  case CN_ARITH_XORI: return integer_lane(type, a ^ b);
  case CN_ARITH_SHLI: return b < type->width ? integer_lane(type, a << b) : undefined;
  case CN_ARITH_SHRUI: return b < type->width ? integer_lane(type, a >> b) : undefined;
  case CN_ARITH_SHRSI: return b < type->width ? integer_lane(type, signed_a >> b) : undefined;
  case CN_ARITH_MAXSI: return signed_a > signed_b ? left : right;
  case CN_ARITH_MINSI: return signed_a < signed_b ? left : right;
  case CN_ARITH_MAXUI: return a > b ? left : right;
  case CN_ARITH_MINUI: return a < b ? left : right;
  case CN_MATH_ABSI: return integer_lane(type, signed_a < 0 ? -signed_a : signed_a);
  case CN_MATH_CTLZ: return integer_lane(type, type->width - (a ? 64 - __builtin_clzll(left.bits) : 0));
  case CN_MATH_CTPOP: return integer_lane(type, __builtin_popcountll(left.bits));
  default: return divide(id, type, left, right);
  }
}

static double maximum(double a, double b) {
  if (isnan(a) || isnan(b)) return NAN;
  return a > b || (a == b && signbit(b)) ? a : b;
}

// Rounding a double again to f32 is exact for all of these but fma.
static lane compute_float(cn_op_id id, cn_type type, const lane *operands) {
  double a = as_float(type, operands[0]), b = as_float(type, operands[1]), c = as_float(type, operands[2]);
  uint64_t sign = 1ULL << (type->width - 1);
  if ((id == CN_ARITH_MAXNUMF || id == CN_ARITH_MINNUMF) && (isnan(a) || isnan(b)))
    return operands[isnan(a) != 0];
  switch (id) {
  case CN_ARITH_ADDF: return float_lane(type, a + b);
  case CN_ARITH_SUBF: return float_lane(type, a - b);
  case CN_ARITH_MULF: return float_lane(type, a * b);
  case CN_ARITH_DIVF: return float_lane(type, a / b);
  case CN_ARITH_REMF: return float_lane(type, fmod(a, b));
  case CN_ARITH_MAXIMUMF: return float_lane(type, maximum(a, b));
  case CN_ARITH_MINIMUMF: return float_lane(type, -maximum(-a, -b));
  case CN_ARITH_MAXNUMF: return a == 0 && b == 0 ? undefined : operands[b > a];
  case CN_ARITH_MINNUMF: return a == 0 && b == 0 ? undefined : operands[b < a];
  case CN_ARITH_NEGF: return (lane){operands[0].bits ^ sign};
  case CN_MATH_ABSF: return (lane){operands[0].bits & ~sign};
  case CN_MATH_COPYSIGN: return (lane){(operands[0].bits & ~sign) | (operands[1].bits & sign)};
  case CN_MATH_FMA:
    return float_lane(type, type->width == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c));
  case CN_MATH_SQRT: return float_lane(type, sqrt(a));
  case CN_MATH_FLOOR: return float_lane(type, floor(a));
  case CN_MATH_CEIL: return float_lane(type, ceil(a));
  case CN_MATH_TRUNC: return float_lane(type, trunc(a));
  case CN_MATH_ROUNDEVEN: return float_lane(type, nearbyint(a));
  default: abort();
  }
}

// Predicates are in the order of arith's enumerations.
static lane compare(int64_t predicate, cn_type type, lane left, lane right) {
  if (type->kind == CN_TYPE_FLOAT) {
    double a = as_float(type, left), b = as_float(type, right);
    if (isunordered(a, b)) return (lane){predicate >= CN_ARITH_CMPF_PREDICATE_UEQ};
    bool holds[] = {false,  a == b, a > b, a >= b, a<b, a <= b, a != b, true, a == b, a> b, a >= b, a < b,
                    a <= b, a != b, false, true};
    return (lane){holds[predicate]};
  }
  wide a = as_signed(type, left), b = as_signed(type, right);
  uint64_t x = left.bits, y = right.bits;
  bool holds[] = {a == b, a != b, a<b, a <= b, a> b, a >= b, x<y, x <= y, x> y, x >= y};
  return (lane){holds[predicate]};
}

static lane integer_to_float(cn_type to, wide value) {
  return float_lane(to, to->width == 32 ? (float)value : (double)value);
}

static lane float_to_integer(cn_type to, double value, bool is_signed) {
  double end = ldexp(1, (int)to->width - is_signed), whole = trunc(value);
  return whole < end && whole >= (is_signed ? -end : 0) ? integer_lane(to, (wide)whole) : undefined;
}

static lane compute(const cn_op *op, size_t result, const lane *operands) {
  cn_type from = cn_element_type(cn_operand(op, 0)->type), to = cn_element_type(cn_result(op, 0)->type);
  if (op->id == CN_ARITH_SELECT) return operands[0].is_undefined ? undefined : operands[2 - operands[0].bits];
  if (operands[0].is_undefined || operands[1].is_undefined || operands[2].is_undefined) return undefined;
  switch (op->id) {
  case CN_ARITH_CMPI:
  case CN_ARITH_CMPF: return compare(op->attrs[0]->integer, from, operands[0], operands[1]);
  case CN_ARITH_EXTSI:
  case CN_ARITH_INDEX_CAST: return integer_lane(to, as_signed(from, operands[0]));
  case CN_ARITH_EXTUI:
  case CN_ARITH_TRUNCI:
  case CN_ARITH_BITCAST:
  case CN_ARITH_INDEX_CASTUI: return integer_lane(to, operands[0].bits);
  case CN_ARITH_EXTF:
  case CN_ARITH_TRUNCF: return float_lane(to, as_float(from, operands[0]));
  case CN_ARITH_SITOFP: return integer_to_float(to, as_signed(from, operands[0]));
  case CN_ARITH_UITOFP: return integer_to_float(to, operands[0].bits);
  case CN_ARITH_FPTOSI:
  case CN_ARITH_FPTOUI: return float_to_integer(to, as_float(from, operands[0]), op->id == CN_ARITH_FPTOSI);
  default:
    return from->kind == CN_TYPE_FLOAT ? compute_float(op->id, from, operands)
                                       : compute_integer(op->id, result, from, operands[0], operands[1]);
  }
}
#endif
