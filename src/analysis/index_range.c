// Decides whether vectors of indices can have 32-bit lanes, and so twice as many.
#include "analysis/range.h"
#include "analysis/variance.h"
#include "dialect/arith/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include "support/limits.h"
#include <math.h>

bool cn_index_range(const cn_nest *nest, const cn_value *index, int64_t *out_lowest, int64_t *out_highest) {
  int64_t extents[CN_MAX_LOOPS];
  for (size_t dimension = 0; dimension < CN_MAX_LOOPS; dimension++) extents[dimension] = 1;
  for (size_t loop = 0; loop < nest->loop_count; loop++)
    extents[nest->loops[loop].dimension] = nest->loops[loop].extent;
  return cn_small_range((cn_i64s){extents, CN_MAX_LOOPS}, index, out_lowest, out_highest);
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
    int64_t lowest, highest;
    if (!cn_index_range(variance->nest, cn_operand(op, i), &lowest, &highest) || (double)lowest < least)
      return false;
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
