// Bounds on index values, by which a vector of indices gets 32-bit lanes and so twice as many.
#include "analysis/variance.h"
#include "dialect/arith/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include <math.h>

enum { DEEPEST_EXPRESSION = 10 };

// In doubles, which are exact as far as it matters and do not overflow.
typedef struct range {
  double low, high;
} range;
static const range unbounded = {-0x1p63, 0x1p63};

static range range_of(const cn_nest *nest, const cn_value *value, int depth);

static range range_of_counter(const cn_nest *nest, const cn_value *value, int depth) {
  const cn_op *loop = value->block->region->op;
  if (loop->id != CN_SCF_FOR || value->index != 0) return unbounded;
  return (range){range_of(nest, cn_operand(loop, 0), depth).low,
                 range_of(nest, cn_operand(loop, 1), depth).high};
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

static range range_of(const cn_nest *nest, const cn_value *value, int depth) {
  const cn_op *op = value->op;
  int64_t constant;
  if (cn_constant_integer(value, &constant)) return (range){(double)constant, (double)constant};
  if (depth++ == DEEPEST_EXPRESSION) return unbounded;
  if (!op) return range_of_counter(nest, value, depth);
  if (op->id == CN_LINALG_INDEX) {
    int64_t loop = cn_nest_find_loop(nest, cn_linalg_index_dim(op));
    return (range){0, loop < 0 ? 0 : (double)nest->loops[loop].extent};
  }
  if (op->id == CN_ARITH_INDEX_CAST || op->id == CN_ARITH_INDEX_CASTUI) {
    double half = ldexp(1, (int)cn_operand(op, 0)->type->width - 1);
    return op->id == CN_ARITH_INDEX_CAST ? (range){-half, half - 1} : (range){0, 2 * half};
  }
  size_t count = op->operands.count;
  if (op->def->dialect != &cn_arith_dialect || count < 2) return unbounded;
  range result = range_of_binary(op->id, range_of(nest, cn_operand(op, count - 2), depth),
                                 range_of(nest, cn_operand(op, count - 1), depth));
  return result.low < unbounded.low || result.high > unbounded.high ? unbounded : result;
}

bool cn_index_range(const cn_nest *nest, const cn_value *index, int64_t *out_lowest, int64_t *out_highest) {
  range bounds = range_of(nest, index, 0);
  if (bounds.low < INT32_MIN || bounds.high > INT32_MAX) return false;
  *out_lowest = (int64_t)bounds.low;
  *out_highest = (int64_t)bounds.high;
  return true;
}

// The least value that the op's index operands may have if it is to work in 32 bits. NaN allows any value at
// all: the low bits of the result come from the low bits of the operands, or make an address inside a buffer.
static double least_operand(const cn_op *op) {
  switch (op->id) {
  case CN_ARITH_ADDI:
  case CN_ARITH_SUBI:
  case CN_ARITH_MULI:
  case CN_ARITH_ANDI:
  case CN_ARITH_ORI:
  case CN_ARITH_XORI:
  case CN_ARITH_SELECT:
  case CN_MEMREF_LOAD:
  case CN_MEMREF_PREFETCH:
  case CN_SCF_FOR:
  case CN_SCF_WHILE:
  case CN_SCF_CONDITION:
  case CN_SCF_YIELD: return NAN;
  case CN_MEMREF_STORE: return cn_operand(op, 0)->type->kind == CN_TYPE_INDEX ? INFINITY : NAN;
  case CN_ARITH_INDEX_CAST:
  case CN_ARITH_INDEX_CASTUI: return cn_result(op, 0)->type->width <= 32 ? NAN : 0;
  case CN_ARITH_CMPI:
  case CN_ARITH_MINSI:
  case CN_ARITH_MAXSI: return INT32_MIN;
  case CN_ARITH_DIVSI:
  case CN_ARITH_REMSI: return INT32_MIN + 1;
  case CN_ARITH_DIVUI:
  case CN_ARITH_REMUI: return 0;
  default: return INFINITY;
  }
}

static bool op_fits(const cn_variance *variance, const cn_op *op, size_t loop) {
  double least = least_operand(op);
  bool varies = false;
  for (size_t i = 0; i < op->operands.count; i++)
    varies |= cn_loop_is_in(cn_varies_with(variance, cn_operand(op, i)), loop);
  for (size_t i = 0; varies && !isnan(least) && i < op->operands.count; i++) {
    if (cn_operand(op, i)->type->kind != CN_TYPE_INDEX) continue;
    range bounds = range_of(variance->nest, cn_operand(op, i), 0);
    if (bounds.low < least || bounds.high > INT32_MAX) return false;
  }
  return true;
}

static bool is_small_buffer(const cn_value *base) {
  return cn_element_count(base->type) <= INT32_MAX && base->type->element->kind != CN_TYPE_INDEX;
}

bool cn_indices_fit_32_bits(const cn_variance *variance, size_t loop) {
  const cn_nest *nest = variance->nest;
  for (size_t i = 0; i < nest->operand_count; i++)
    if (nest->operands[i].strides[loop] != 1 ? !is_small_buffer(nest->operands[i].base)
                                             : nest->operands[i].argument->type->kind == CN_TYPE_INDEX)
      return false;
  for (size_t i = 0; i < variance->accesses.count; i++)
    if (!is_small_buffer(variance->accesses.items[i].place.base)) return false;
  for (size_t i = 0; i < variance->ops.count; i++)
    if (!op_fits(variance, variance->ops.items[i], loop)) return false;
  return true;
}
