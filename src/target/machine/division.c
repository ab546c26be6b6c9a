// Integer division. A constant divisor becomes a multiplication by its rounded reciprocal, after Granlund and
// Montgomery. Any other divisor is first made safe, so that no division traps.
#include "dialect/arith/signedness.h"
#include "target/machine/selector.h"

__extension__ typedef unsigned __int128 wide;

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

static bool is_power_of_two(uint64_t value) { return !(value & (value - 1)); }
// Of a value above one.
static int ceiling_log2(uint64_t value) { return 64 - __builtin_clzll(value - 1); }

static cn_virtual divide_unsigned_by(const division *self, uint64_t divisor) {
  int bits = self->shape.bits, log = ceiling_log2(divisor);
  if (is_power_of_two(divisor)) return apply_with(self, CN_ARITH_SHRUI, self->dividend, log);
  wide scale = (wide)1 << (bits + log - 1), factor = scale / divisor + 1;
  if (factor * divisor - scale <= (wide)1 << (log - 1))
    return apply_with(self, CN_ARITH_SHRUI,
                      apply_with(self, CN_ARITH_MULUI_EXTENDED, self->dividend, (uint64_t)factor), log - 1);
  // The factor needs one bit more than a lane has. Adding the dividend supplies it.
  factor = ((((wide)1 << log) - divisor) << bits) / divisor + 1;
  cn_virtual high = apply_with(self, CN_ARITH_MULUI_EXTENDED, self->dividend, (uint64_t)factor);
  cn_virtual half = apply_with(self, CN_ARITH_SHRUI, apply(self, CN_ARITH_SUBI, self->dividend, high), 1);
  return apply_with(self, CN_ARITH_SHRUI, apply(self, CN_ARITH_ADDI, high, half), log - 1);
}

static cn_virtual divide_signed_by(const division *self, uint64_t divisor) {
  int bits = self->shape.bits, log = ceiling_log2(divisor);
  cn_virtual sign = apply_with(self, CN_ARITH_SHRSI, self->dividend, bits - 1);
  if (is_power_of_two(divisor)) {
    cn_virtual bias = apply_with(self, CN_ARITH_SHRUI, sign, bits - log);
    return apply_with(self, CN_ARITH_SHRSI, apply(self, CN_ARITH_ADDI, self->dividend, bias), log);
  }
  uint64_t factor = (uint64_t)(((wide)1 << (bits + log - 1)) / divisor + 1);
  cn_virtual high = apply_with(self, CN_ARITH_MULSI_EXTENDED, self->dividend, factor);
  high = apply_with(self, CN_ARITH_SHRSI, apply(self, CN_ARITH_ADDI, high, self->dividend), log - 1);
  return apply(self, CN_ARITH_SUBI, high, sign);
}

static cn_virtual divide_by(const division *self, int64_t divisor) {
  bool is_negative = self->is_signed && divisor < 0;
  uint64_t magnitude = (is_negative ? -(uint64_t)divisor : (uint64_t)divisor) & cn_low_bits(self->shape.bits);
  cn_virtual quotient = self->dividend;
  if (magnitude > 1)
    quotient = self->is_signed ? divide_signed_by(self, magnitude) : divide_unsigned_by(self, magnitude);
  return is_negative ? apply(self, CN_ARITH_SUBI, cn_literal(self->selector, self->shape, 0), quotient)
                     : quotient;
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
  bool is_remainder = id == CN_ARITH_REMSI || id == CN_ARITH_REMUI;
  int64_t constant;
  if (cn_is_constant(self->selector, self->shape, self->divisor, &constant) && constant) {
    if (id == CN_ARITH_REMUI && is_power_of_two((uint64_t)constant))
      return apply_with(self, CN_ARITH_ANDI, self->dividend, (uint64_t)constant - 1);
    cn_virtual quotient = divide_by(self, constant);
    return is_remainder ? remainder_from(self, quotient) : quotient;
  }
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
