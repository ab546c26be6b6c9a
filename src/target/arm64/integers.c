// Selects integer arithmetic, in general registers and in vectors.
#include "target/arm64/arm64.h"

static const cn_arm64_rule rules[] = {
    {CN_ARITH_ADDI, CN_ARM64_ADD, CN_ARM64_VADD},
    {CN_ARITH_SUBI, CN_ARM64_SUB, CN_ARM64_VSUB},
    {CN_ARITH_MULI, CN_ARM64_MUL, CN_ARM64_VMUL},
    {CN_ARITH_ANDI, CN_ARM64_AND, CN_ARM64_VAND},
    {CN_ARITH_ORI, CN_ARM64_ORR, CN_ARM64_VORR},
    {CN_ARITH_XORI, CN_ARM64_EOR, CN_ARM64_VEOR},
    {CN_ARITH_SHLI, CN_ARM64_LSL, CN_ARM64_VUSHL},
    {CN_MATH_CTLZ, CN_ARM64_CLZ, CN_ARM64_VCLZ},
    {CN_ARITH_SHRUI, CN_ARM64_LSR},
    {CN_ARITH_SHRSI, CN_ARM64_ASR},
    {CN_ARITH_DIVSI, CN_ARM64_SDIV},
    {CN_ARITH_DIVUI, CN_ARM64_UDIV},
    {CN_ARITH_MULSI_EXTENDED, CN_ARM64_SMULH},
    {CN_ARITH_MULUI_EXTENDED, CN_ARM64_UMULH},
    {CN_ARITH_MINSI, .vector = CN_ARM64_VSMIN},
    {CN_ARITH_MINUI, .vector = CN_ARM64_VUMIN},
    {CN_ARITH_MAXSI, .vector = CN_ARM64_VSMAX},
    {CN_ARITH_MAXUI, .vector = CN_ARM64_VUMAX},
    {CN_MATH_ABSI, .vector = CN_ARM64_VABS},
};

// Returns zero unless one instruction does it.
static cn_virtual add_constant(cn_selector *selector, cn_shape shape, cn_virtual value, int64_t constant) {
  if (!cn_fits_32_bits(constant)) return 0;
  bool is_negative = constant < 0;
  int64_t magnitude = is_negative ? -constant : constant;
  cn_arm64_opcode opcode = is_negative ? CN_ARM64_SUB_IMM : CN_ARM64_ADD_IMM;
  if (magnitude && magnitude % CN_ARM64_PAGE_BYTES == 0) {
    opcode = is_negative ? CN_ARM64_SUB_HIGH : CN_ARM64_ADD_HIGH;
    magnitude /= CN_ARM64_PAGE_BYTES;
  }
  return cn_arm64_fits(opcode, 8, magnitude)
             ? cn_arm64_apply_with(selector, opcode, shape, value, 0, magnitude)
             : 0;
}

// Only the extended form can read the stack pointer.
static cn_virtual add_scaled(cn_selector *selector, cn_virtual base, cn_virtual index, unsigned scale) {
  return cn_arm64_apply_with(selector,
                             base == CN_STACK_POINTER ? CN_ARM64_ADD_EXTENDED : CN_ARM64_ADD_SHIFTED, CN_WORD,
                             base, index, __builtin_ctz(scale));
}

cn_virtual cn_arm64_address_of(cn_selector *selector, cn_address address) {
  cn_virtual sum =
      address.index ? add_scaled(selector, address.base, address.index, address.scale) : address.base;
  if (!address.displacement) return sum;
  cn_virtual result = add_constant(selector, CN_WORD, sum, address.displacement);
  return result ? result
                : add_scaled(selector, sum, cn_literal(selector, CN_WORD, (uint64_t)address.displacement), 1);
}

// Rotates right by `rotation`, and keeps what was at or below bit `top`.
static cn_virtual move_bits(cn_selector *selector, cn_arm64_opcode opcode, cn_shape shape, cn_virtual value,
                            int rotation, int top) {
  cn_instruction instruction = cn_arm64_make(opcode, cn_lane_bytes(shape), value, 0);
  instruction.immediate = rotation;
  instruction.displacement = top;
  return cn_arm64_append(selector, instruction, shape);
}

static cn_virtual scalar_with_constant(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left,
                                       int64_t right) {
  int top = shape.bits - 1, count = (int)(right & top);
  switch (id) {
  case CN_ARITH_ADDI: return add_constant(selector, shape, left, right);
  case CN_ARITH_SUBI: return add_constant(selector, shape, left, (int64_t) - (uint64_t)right);
  case CN_ARITH_SHLI: return move_bits(selector, CN_ARM64_UBFM, shape, left, -count & top, top - count);
  case CN_ARITH_SHRUI: return move_bits(selector, CN_ARM64_UBFM, shape, left, count, top);
  case CN_ARITH_SHRSI: return move_bits(selector, CN_ARM64_SBFM, shape, left, count, top);
  case CN_ARITH_ANDI:
    if (right <= 0 || right & ((uint64_t)right + 1)) return 0;
    return move_bits(selector, CN_ARM64_UBFM, shape, left, 0, __builtin_popcountll((uint64_t)right) - 1);
  default: return 0;
  }
}

static cn_virtual vector_with_constant(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left,
                                       int64_t right) {
  if (id == CN_ARITH_XORI && right == -1) return cn_arm64_apply(selector, CN_ARM64_VNOT, shape, left, 0);
  if (id != CN_ARITH_SHLI && id != CN_ARITH_SHRUI && id != CN_ARITH_SHRSI) return 0;
  int64_t count = right & (shape.bits - 1);
  if (!count) return left;
  if (id != CN_ARITH_SHLI)
    return cn_arm64_apply_with(selector, id == CN_ARITH_SHRUI ? CN_ARM64_VUSHR : CN_ARM64_VSSHR, shape, left,
                               0, count);
  // This is how bf16 becomes f32.
  cn_virtual packed =
      shape.bits == 32 && count == 16 ? cn_arm64_operand_of(selector, left, CN_ARM64_VUXTL, 4) : 0;
  if (packed) return cn_arm64_apply(selector, CN_ARM64_VSHLL, shape, packed, 0);
  return cn_arm64_apply_with(selector, CN_ARM64_VSHL, shape, left, 0, count);
}

static cn_virtual compute_with_constant(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left,
                                        cn_virtual right) {
  int64_t constant;
  if (!cn_is_constant_operand(selector, &id, shape, right, &constant)) return 0;
  return shape.lanes == 1 ? scalar_with_constant(selector, id, shape, left, constant)
                          : vector_with_constant(selector, id, shape, left, constant);
}

// Counts in each byte, then adds neighbours until they fill a lane.
static cn_virtual count_ones(cn_selector *selector, cn_shape shape, cn_virtual value) {
  cn_shape pair = cn_with_lanes(shape, 2);
  if (shape.lanes == 1) value = cn_arm64_broadcast(selector, pair, value);
  value = cn_arm64_apply(selector, CN_ARM64_VCNT, pair, value, 0);
  for (int size = 2; size <= cn_lane_bytes(shape); size *= 2)
    value = cn_arm64_resize(selector, CN_ARM64_VUADDLP, size, value);
  return shape.lanes == 1 ? cn_arm64_first_lane(selector, pair, value) : value;
}

static cn_virtual remainder_of(cn_selector *selector, cn_arm64_opcode division,
                               const cn_operation *operation) {
  cn_shape shape = operation->shape;
  cn_virtual left = operation->operands[0], right = operation->operands[1];
  cn_virtual whole = cn_compute(selector, CN_ARITH_MULI, shape,
                                cn_arm64_apply(selector, division, shape, left, right), right);
  return cn_compute(selector, CN_ARITH_SUBI, shape, left, whole);
}

static cn_virtual compute_scalar(cn_selector *selector, const cn_operation *operation) {
  cn_virtual value = operation->operands[0];
  switch (operation->id) {
  case CN_ARITH_REMSI: return remainder_of(selector, CN_ARM64_SDIV, operation);
  case CN_ARITH_REMUI: return remainder_of(selector, CN_ARM64_UDIV, operation);
  case CN_ARITH_EXTSI:
    return move_bits(selector, CN_ARM64_SBFM, operation->shape, value, 0, operation->source.bits - 1);
  case CN_ARITH_EXTUI: return cn_arm64_apply(selector, CN_ARM64_MOV, operation->source, 0, value);
  case CN_ARITH_TRUNCI: return value;
  default: return 0;
  }
}

// For the products and counts of 64-bit lanes, which NEON lacks.
static cn_virtual compute_in_general_registers(cn_selector *selector, const cn_operation *operation) {
  cn_shape shape = operation->shape;
  cn_virtual results[2];
  for (int lane = 0; lane < 2; lane++) {
    cn_virtual left = cn_arm64_extract(selector, shape, operation->operands[0], lane),
               right = operation->operands[1];
    if (right) right = cn_arm64_extract(selector, shape, right, lane);
    results[lane] = cn_compute(selector, operation->id, CN_WORD, left, right);
  }
  return cn_arm64_insert(selector, shape, cn_arm64_broadcast(selector, shape, results[0]), 1, results[1]);
}

// `widening` multiplies the lower two lanes, and the opcode after it the upper two.
static cn_virtual multiply_high(cn_selector *selector, cn_arm64_opcode widening,
                                const cn_operation *operation) {
  if (operation->shape.bits == 64) return compute_in_general_registers(selector, operation);
  cn_virtual products[2];
  for (int i = 0; i < 2; i++)
    products[i] = cn_arm64_apply(selector, widening + i, cn_integers(64, 2), operation->operands[0],
                                 operation->operands[1]);
  return cn_arm64_apply(selector, CN_ARM64_VUZP2, operation->shape, products[0], products[1]);
}

// Lanes that a load has widened with zeros are widened again from what it read.
static cn_virtual extend_signed(cn_selector *selector, const cn_operation *operation) {
  int bits = operation->source.bits;
  cn_virtual value = operation->operands[0];
  if (bits == 32) return cn_arm64_resize(selector, CN_ARM64_VSXTL, 8, value);
  if (bits % 8 || !(value = cn_arm64_operand_of(selector, value, CN_ARM64_VUXTL, 4))) return 0;
  if (bits == 8) {
    if (!(value = cn_arm64_operand_of(selector, value, CN_ARM64_VUXTL, 2))) return 0;
    value = cn_arm64_resize(selector, CN_ARM64_VSXTL, 2, value);
  }
  return cn_arm64_resize(selector, CN_ARM64_VSXTL, 4, value);
}

static cn_virtual shift_right(cn_selector *selector, cn_arm64_opcode shift, const cn_operation *operation) {
  cn_virtual count = cn_arm64_apply(selector, CN_ARM64_VNEG, operation->shape, operation->operands[1], 0);
  return cn_arm64_apply(selector, shift, operation->shape, operation->operands[0], count);
}

static cn_virtual compute_vector(cn_selector *selector, const cn_operation *operation) {
  switch (operation->id) {
  case CN_ARITH_SHRUI: return shift_right(selector, CN_ARM64_VUSHL, operation);
  case CN_ARITH_SHRSI: return shift_right(selector, CN_ARM64_VSSHL, operation);
  case CN_ARITH_MULI:
  case CN_MATH_CTLZ: return compute_in_general_registers(selector, operation);
  case CN_ARITH_MULSI_EXTENDED: return multiply_high(selector, CN_ARM64_VSMULL, operation);
  case CN_ARITH_MULUI_EXTENDED: return multiply_high(selector, CN_ARM64_VUMULL, operation);
  case CN_ARITH_EXTSI: return extend_signed(selector, operation);
  case CN_ARITH_EXTUI: return cn_arm64_resize(selector, CN_ARM64_VUXTL, 8, operation->operands[0]);
  case CN_ARITH_TRUNCI: return cn_arm64_resize(selector, CN_ARM64_VXTN, 8, operation->operands[0]);
  default: return 0;
  }
}

cn_virtual cn_arm64_compute_integers(cn_selector *selector, const cn_operation *operation) {
  cn_op_id id = operation->id;
  cn_shape shape = operation->shape;
  const cn_virtual *operands = operation->operands;
  if (id == CN_MATH_CTPOP) return count_ones(selector, shape, operands[0]);
  cn_virtual result = compute_with_constant(selector, id, shape, operands[0], operands[1]);
  if (!result && (id == CN_ARITH_ADDI || id == CN_ARITH_MULI))
    result = compute_with_constant(selector, id, shape, operands[1], operands[0]);
  if (!result) result = cn_arm64_apply_rule(selector, operation, rules, CN_COUNT(rules));
  if (result) return result;
  return shape.lanes == 1 ? compute_scalar(selector, operation) : compute_vector(selector, operation);
}
