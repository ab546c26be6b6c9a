#include "analysis/range.h"
#include "dialect/arith/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/scf/ops.h"
#include <math.h>

enum { DEEPEST_EXPRESSION = 10 };

// In doubles, which are exact as far as it matters and do not overflow.
typedef struct range {
  double low, high;
} range;
static const range unbounded = {-0x1p63, 0x1p63};

static range range_of(cn_i64s extents, const cn_value *value, int depth);

static range range_of_counter(cn_i64s extents, const cn_value *value, int depth) {
  const cn_op *loop = value->block->region->op;
  if (loop->id != CN_SCF_FOR || value->index != 0) return unbounded;
  range lower = range_of(extents, cn_operand(loop, 0), depth),
        upper = range_of(extents, cn_operand(loop, 1), depth);
  return cn_scf_for_unsigned_cmp(loop) && upper.low < 0 ? unbounded : (range){lower.low, upper.high};
}

static range range_of_binary(cn_op_id id, range a, range b) {
  bool is_natural = a.low >= 0 && b.low >= 0;
  switch (id) {
  case CN_ARITH_ADDI: return (range){a.low + b.low, a.high + b.high};
  case CN_ARITH_SUBI: return (range){a.low - b.high, a.high - b.low};
  case CN_ARITH_MULI: return is_natural ? (range){a.low * b.low, a.high * b.high} : unbounded;
  case CN_ARITH_MINSI: return (range){fmin(a.low, b.low), fmin(a.high, b.high)};
  case CN_ARITH_MAXSI: return (range){fmax(a.low, b.low), fmax(a.high, b.high)};
  case CN_ARITH_SELECT: return (range){fmin(a.low, b.low), fmax(a.high, b.high)};
  case CN_ARITH_REMUI: return b.low > 0 ? (range){0, b.high - 1} : unbounded;
  case CN_ARITH_ANDI: return b.low >= 0 ? (range){0, b.high} : unbounded;
  case CN_ARITH_REMSI: return b.low >= 0 ? (range){a.low >= 0 ? 0 : -b.high, b.high} : unbounded;
  case CN_ARITH_DIVUI:
  case CN_ARITH_DIVSI:
  case CN_ARITH_SHRUI: return is_natural ? (range){0, a.high} : unbounded;
  default: return unbounded;
  }
}

static range range_of(cn_i64s extents, const cn_value *value, int depth) {
  const cn_op *op = value->op;
  int64_t constant;
  if (cn_constant_integer(value, &constant)) return (range){(double)constant, (double)constant};
  if (depth++ == DEEPEST_EXPRESSION) return unbounded;
  if (!op) return range_of_counter(extents, value, depth);
  if (op->id == CN_LINALG_INDEX) {
    int64_t extent = extents.items[cn_linalg_index_dim(op)];
    return extent == CN_DYNAMIC ? unbounded : (range){0, (double)extent - 1};
  }
  if (op->id == CN_ARITH_INDEX_CAST || op->id == CN_ARITH_EXTSI || op->id == CN_ARITH_INDEX_CASTUI ||
      op->id == CN_ARITH_EXTUI) {
    if (cn_operand(op, 0)->type->width == 64) return range_of(extents, cn_operand(op, 0), depth);
    double half = ldexp(1, (int)cn_operand(op, 0)->type->width - 1);
    return op->id == CN_ARITH_INDEX_CAST || op->id == CN_ARITH_EXTSI ? (range){-half, half - 1}
                                                                     : (range){0, 2 * half - 1};
  }
  size_t count = op->operands.count;
  if (op->def->dialect != &cn_arith_dialect || count < 2) return unbounded;
  bool may_wrap = op->id == CN_ARITH_ADDI || op->id == CN_ARITH_SUBI || op->id == CN_ARITH_MULI;
  range result = range_of_binary(op->id, range_of(extents, cn_operand(op, count - 2), depth),
                                 range_of(extents, cn_operand(op, count - 1), depth));
  return may_wrap && (result.low < -0x1p52 || result.high > 0x1p52) ? unbounded : result;
}

bool cn_small_range(cn_i64s extents, const cn_value *value, int64_t *out_lowest, int64_t *out_highest) {
  range bounds = range_of(extents, value, 0);
  if (bounds.low < INT32_MIN || bounds.high > INT32_MAX) return false;
  *out_lowest = (int64_t)bounds.low;
  *out_highest = (int64_t)bounds.high;
  return true;
}
