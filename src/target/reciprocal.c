#include "target/reciprocal.h"
#include "dialect/arith/signedness.h"

__extension__ typedef unsigned __int128 wide;

static int add_step(cn_division *self, cn_division_step step) {
  self->steps[self->count++] = step;
  return self->count;
}

static int apply(cn_division *self, cn_op_id id, int left, int right) {
  return add_step(self, (cn_division_step){id, left, right});
}

static int apply_with(cn_division *self, cn_op_id id, int left, uint64_t right) {
  return add_step(self, (cn_division_step){id, left, CN_STEP_CONSTANT, right});
}

static bool is_power_of_two(uint64_t value) { return !(value & (value - 1)); }
// Of a value above one.
static int ceiling_log2(uint64_t value) { return 64 - __builtin_clzll(value - 1); }

static int divide_unsigned(cn_division *self, int bits, uint64_t divisor) {
  int log = ceiling_log2(divisor);
  if (is_power_of_two(divisor)) return apply_with(self, CN_ARITH_SHRUI, CN_DIVIDEND, log);
  wide scale = (wide)1 << (bits + log - 1), factor = scale / divisor + 1;
  if (factor * divisor - scale <= (wide)1 << (log - 1))
    return apply_with(self, CN_ARITH_SHRUI,
                      apply_with(self, CN_ARITH_MULUI_EXTENDED, CN_DIVIDEND, (uint64_t)factor), log - 1);
  // The factor needs one bit more than a lane has. Adding the dividend supplies it.
  factor = ((((wide)1 << log) - divisor) << bits) / divisor + 1;
  int high = apply_with(self, CN_ARITH_MULUI_EXTENDED, CN_DIVIDEND, (uint64_t)factor);
  int half = apply_with(self, CN_ARITH_SHRUI, apply(self, CN_ARITH_SUBI, CN_DIVIDEND, high), 1);
  return apply_with(self, CN_ARITH_SHRUI, apply(self, CN_ARITH_ADDI, high, half), log - 1);
}

static int divide_signed(cn_division *self, int bits, uint64_t divisor) {
  int log = ceiling_log2(divisor), sign = apply_with(self, CN_ARITH_SHRSI, CN_DIVIDEND, bits - 1);
  if (is_power_of_two(divisor)) {
    int bias = apply_with(self, CN_ARITH_SHRUI, sign, bits - log);
    return apply_with(self, CN_ARITH_SHRSI, apply(self, CN_ARITH_ADDI, CN_DIVIDEND, bias), log);
  }
  uint64_t factor = (uint64_t)(((wide)1 << (bits + log - 1)) / divisor + 1);
  int high = apply_with(self, CN_ARITH_MULSI_EXTENDED, CN_DIVIDEND, factor);
  high = apply_with(self, CN_ARITH_SHRSI, apply(self, CN_ARITH_ADDI, high, CN_DIVIDEND), log - 1);
  return apply(self, CN_ARITH_SUBI, high, sign);
}

cn_division cn_plan_division(cn_op_id id, int bits, int64_t divisor) {
  cn_division self = {0};
  bool is_signed = cn_reads_signed(id), is_negative = is_signed && divisor < 0;
  uint64_t magnitude = (is_negative ? -(uint64_t)divisor : (uint64_t)divisor) & cn_low_bits(bits);
  if (id == CN_ARITH_REMUI && is_power_of_two(magnitude)) {
    apply_with(&self, CN_ARITH_ANDI, CN_DIVIDEND, magnitude - 1);
    return self;
  }
  int quotient =
      magnitude == 1 ? CN_DIVIDEND : (is_signed ? divide_signed : divide_unsigned)(&self, bits, magnitude);
  if (id == CN_ARITH_REMSI || id == CN_ARITH_REMUI)
    apply(&self, CN_ARITH_SUBI, CN_DIVIDEND, apply_with(&self, CN_ARITH_MULI, quotient, magnitude));
  else if (is_negative)
    apply(&self, CN_ARITH_SUBI, CN_STEP_CONSTANT, quotient);
  return self;
}
