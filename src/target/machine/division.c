// Integer division. A constant divisor becomes a multiplication. Any other is first made safe, so that no
// division traps.
#include "dialect/arith/signedness.h"
#include "target/machine/selector.h"
#include "target/reciprocal.h"

typedef struct division {
  cn_selector *selector;
  cn_shape shape;
  bool is_signed;
  cn_virtual dividend, divisor;
} division;

static cn_virtual apply(const division *self, cn_op_id id, cn_virtual left, cn_virtual right) {
  return cn_compute(self->selector, id, self->shape, left, right);
}

static cn_virtual apply_with(const division *self, cn_op_id id, cn_virtual left, uint64_t right) {
  return cn_compute_with(self->selector, id, self->shape, left, right);
}

static cn_virtual compare_with(const division *self, int predicate, cn_virtual left, uint64_t right) {
  return cn_compare(self->selector, predicate, self->shape, left,
                    cn_literal(self->selector, self->shape, right));
}

static cn_virtual divide_by(const division *self, cn_op_id id, int64_t divisor) {
  cn_division plan = cn_plan_division(id, self->shape.bits, divisor);
  cn_virtual operands[2 + CN_MOST_DIVISION_STEPS] = {0, self->dividend},
                          *results = operands - CN_STEP_CONSTANT;
  for (int i = 0; i < plan.count; i++) {
    cn_division_step step = plan.steps[i];
    if (step.left == CN_STEP_CONSTANT || step.right == CN_STEP_CONSTANT)
      results[CN_STEP_CONSTANT] = cn_literal(self->selector, self->shape, step.constant);
    results[i + 1] = apply(self, step.id, results[step.left], results[step.right]);
  }
  return results[plan.count];
}

// One stands in for a divisor of zero, and for one that would overflow.
static cn_virtual safe_divisor(const division *self) {
  cn_virtual one = cn_literal(self->selector, self->shape, 1), divisor = self->divisor;
  if (self->is_signed) {
    cn_virtual above_least = apply_with(self, CN_ARITH_XORI, self->dividend, 1ULL << (self->shape.bits - 1));
    cn_virtual distance = apply(self, CN_ARITH_ORI, above_least, apply_with(self, CN_ARITH_ADDI, divisor, 1));
    divisor = cn_select(self->selector, self->shape,
                        compare_with(self, CN_ARITH_CMPI_PREDICATE_EQ, distance, 0), one, divisor);
  }
  return cn_select(self->selector, self->shape, compare_with(self, CN_ARITH_CMPI_PREDICATE_EQ, divisor, 0),
                   one, divisor);
}

static cn_virtual remainder_from(const division *self, cn_virtual quotient) {
  return apply(self, CN_ARITH_SUBI, self->dividend, apply(self, CN_ARITH_MULI, quotient, self->divisor));
}

static cn_virtual divide(const division *self, cn_op_id id) {
  int64_t constant;
  if (cn_is_constant(self->selector, self->shape, self->divisor, &constant) && constant)
    return divide_by(self, id, constant);
  cn_operation operation = {id, self->shape, self->shape, {self->dividend, self->divisor}};
  if (self->shape.lanes > 1) return cn_perform_by_lanes(self->selector, &operation);
  operation.operands[1] = safe_divisor(self);
  return self->selector->machine->compute(self->selector, &operation);
}

// Moves an inexact quotient by `step` if it was rounded the other way, as the remainder's sign tells.
static cn_virtual divide_rounding(const division *self, int step) {
  cn_virtual quotient = divide(self, self->is_signed ? CN_ARITH_DIVSI : CN_ARITH_DIVUI);
  cn_virtual remainder = remainder_from(self, quotient);
  cn_virtual moved = apply_with(self, CN_ARITH_ADDI, quotient, (uint64_t)step);
  if (self->is_signed) {
    cn_virtual signs = apply(self, CN_ARITH_XORI, remainder, self->divisor);
    int predicate = step < 0 ? CN_ARITH_CMPI_PREDICATE_SLT : CN_ARITH_CMPI_PREDICATE_SGE;
    moved = cn_select(self->selector, self->shape, compare_with(self, predicate, signs, 0), moved, quotient);
  }
  return cn_select(self->selector, self->shape, compare_with(self, CN_ARITH_CMPI_PREDICATE_EQ, remainder, 0),
                   quotient, moved);
}

cn_virtual cn_expand_division(cn_selector *selector, const cn_operation *operation) {
  cn_op_id id = operation->id;
  division self = {selector, operation->shape, cn_reads_signed(id), operation->operands[0],
                   operation->operands[1]};
  switch (id) {
  case CN_ARITH_DIVSI:
  case CN_ARITH_DIVUI:
  case CN_ARITH_REMSI:
  case CN_ARITH_REMUI: return divide(&self, id);
  case CN_ARITH_CEILDIVSI:
  case CN_ARITH_CEILDIVUI: return divide_rounding(&self, 1);
  case CN_ARITH_FLOORDIVSI: return divide_rounding(&self, -1);
  default: return 0;
  }
}
