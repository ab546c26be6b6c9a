#include "transform/simplify/effects.h"
#include "dialect/arith/ops.h"

static bool holds_for_any(const cn_op *op, bool (*test)(const cn_op *op)) {
  if (test(op)) return true;
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block)
        if (holds_for_any(inner, test)) return true;
    }
  return false;
}

static bool has_own_effects(const cn_op *op) {
  if (cn_op_has_trait(op, CN_PURE | CN_TERMINATOR)) return false;
  return !cn_op_has_trait(op, CN_RECURSIVE_EFFECTS | CN_READS_ONLY) ||
         cn_values_include(op->operands, CN_TYPE_MEMREF);
}

bool cn_has_effects(const cn_op *op) { return holds_for_any(op, has_own_effects); }

static bool is_risky_division(const cn_op *op) {
  switch (op->id) {
  case CN_ARITH_DIVSI:
  case CN_ARITH_DIVUI:
  case CN_ARITH_REMSI:
  case CN_ARITH_REMUI:
  case CN_ARITH_CEILDIVSI:
  case CN_ARITH_CEILDIVUI:
  case CN_ARITH_FLOORDIVSI: {
    int64_t divisor;
    return !cn_constant_integer(cn_operand(op, 1), &divisor) || !divisor || divisor == -1;
  }
  default: return false;
  }
}

bool cn_may_divide_badly(const cn_op *op) { return holds_for_any(op, is_risky_division); }
