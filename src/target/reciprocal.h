// Integer division by a constant as a multiplication by its rounded reciprocal, after Granlund and
// Montgomery.
#ifndef CN_TARGET_RECIPROCAL_H
#define CN_TARGET_RECIPROCAL_H
#include "ir/op_def.h"

// An operand is the constant of its step, the dividend (0), or the result of step n (counted from 1).
enum { CN_STEP_CONSTANT = -1, CN_DIVIDEND, CN_MOST_DIVISION_STEPS = 7 };

typedef struct cn_division_step {
  cn_op_id id; // Of arith. An extended product stands for its high half.
  int left, right;
  uint64_t constant;
} cn_division_step;

// Its result is that of the last step, or with none the dividend.
typedef struct cn_division {
  cn_division_step steps[CN_MOST_DIVISION_STEPS];
  int count;
} cn_division;

// `id` is arith.divsi, divui, remsi or remui. `divisor` is not zero, and is sign-extended from `bits`.
cn_division cn_plan_division(cn_op_id id, int bits, int64_t divisor);
#endif
