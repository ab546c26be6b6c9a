// Selects integer arithmetic, in general registers and in vectors.
#include "dialect/rt/ops.h"
#include "target/x86/x86.h"

static cn_virtual add(cn_selector *selector, cn_shape shape, cn_address sum) {
  cn_instruction instruction = cn_x86_make(CN_X86_LEA, shape, 0, 0);
  cn_x86_set_address(&instruction, sum);
  return cn_x86_append(selector, &instruction, shape);
}

// The instructions that take one operand in rax, and leave two results in rax and rdx.
static cn_virtual double_width(cn_selector *selector, cn_x86_opcode opcode, const cn_operation *operation,
                               uint8_t result) {
  bool is_division = opcode == CN_X86_DIV || opcode == CN_X86_IDIV;
  cn_virtual operands[] = {operation->operands[0], operation->operands[1]};
  uint8_t registers[] = {CN_RAX, is_division ? CN_RCX : CN_RDX};
  cn_instruction instruction = cn_x86_make(opcode, operation->shape, 0, 0);
  instruction.result = cn_new_value(selector, operation->shape);
  cn_register_set clobbers =
      cn_register_bit(CN_RAX) | cn_register_bit(CN_RDX) | cn_register_bit(registers[1]);
  return cn_append_fixed(
      selector, instruction,
      (cn_transfer){operands, 2, .registers = registers, .clobbers = clobbers, .result_register = result});
}

static cn_virtual scalar_with_constant(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left,
                                       int64_t right) {
  int64_t count = right & (shape.bits - 1);
  if (!cn_fits_32_bits(right) || right == INT32_MIN) return 0;
  switch (id) {
  case CN_ARITH_ADDI: return add(selector, shape, (cn_address){left, .displacement = (int32_t)right});
  case CN_ARITH_SUBI: return add(selector, shape, (cn_address){left, .displacement = (int32_t)-right});
  case CN_ARITH_MULI: return cn_x86_apply_with(selector, CN_X86_IMUL_IMM, shape, 0, left, right);
  case CN_ARITH_ANDI: return cn_x86_apply_with(selector, CN_X86_AND_IMM, shape, 0, left, right);
  case CN_ARITH_ORI: return cn_x86_apply_with(selector, CN_X86_OR_IMM, shape, 0, left, right);
  case CN_ARITH_XORI: return cn_x86_apply_with(selector, CN_X86_XOR_IMM, shape, 0, left, right);
  case CN_ARITH_SHLI: return cn_x86_apply_with(selector, CN_X86_SHL_IMM, shape, 0, left, count);
  case CN_ARITH_SHRUI: return cn_x86_apply_with(selector, CN_X86_SHR_IMM, shape, 0, left, count);
  case CN_ARITH_SHRSI: return cn_x86_apply_with(selector, CN_X86_SAR_IMM, shape, 0, left, count);
  default: return 0;
  }
}

static cn_virtual compute_scalar(cn_selector *selector, const cn_operation *operation) {
  cn_shape shape = operation->shape;
  cn_virtual left = operation->operands[0], right = operation->operands[1];
  switch (operation->id) {
  case CN_ARITH_ADDI: return add(selector, shape, (cn_address){left, right, 1});
  case CN_ARITH_SUBI: return cn_x86_apply(selector, CN_X86_SUB, shape, left, right);
  case CN_ARITH_MULI: return cn_x86_apply(selector, CN_X86_IMUL, shape, left, right);
  case CN_ARITH_ANDI: return cn_x86_apply(selector, CN_X86_AND, shape, left, right);
  case CN_ARITH_ORI: return cn_x86_apply(selector, CN_X86_OR, shape, left, right);
  case CN_ARITH_XORI: return cn_x86_apply(selector, CN_X86_XOR, shape, left, right);
  // These three take their count first.
  case CN_ARITH_SHLI:
    return cn_x86_apply(selector, CN_X86_SHLX, shape, operation->operands[1], operation->operands[0]);
  case CN_ARITH_SHRUI:
    return cn_x86_apply(selector, CN_X86_SHRX, shape, operation->operands[1], operation->operands[0]);
  case CN_ARITH_SHRSI:
    return cn_x86_apply(selector, CN_X86_SARX, shape, operation->operands[1], operation->operands[0]);
  case CN_MATH_CTLZ: return cn_x86_apply(selector, CN_X86_LZCNT, shape, 0, left);
  case CN_MATH_CTPOP: return cn_x86_apply(selector, CN_X86_POPCNT, shape, 0, left);
  case CN_ARITH_DIVSI: return double_width(selector, CN_X86_IDIV, operation, CN_RAX);
  case CN_ARITH_DIVUI: return double_width(selector, CN_X86_DIV, operation, CN_RAX);
  case CN_ARITH_REMSI: return double_width(selector, CN_X86_IDIV, operation, CN_RDX);
  case CN_ARITH_REMUI: return double_width(selector, CN_X86_DIV, operation, CN_RDX);
  case CN_ARITH_MULSI_EXTENDED:
    return shape.bits == 64 ? double_width(selector, CN_X86_IMUL_WIDE, operation, CN_RDX) : 0;
  case CN_ARITH_MULUI_EXTENDED:
    return shape.bits == 64 ? double_width(selector, CN_X86_MUL_WIDE, operation, CN_RDX) : 0;
  case CN_ARITH_EXTSI: return shape.bits == 64 ? cn_x86_apply(selector, CN_X86_MOVSXD, shape, 0, left) : 0;
  case CN_ARITH_EXTUI: return cn_x86_apply(selector, CN_X86_MOV, operation->source, 0, left);
  case CN_ARITH_TRUNCI: return left;
  default: return 0;
  }
}

// Returns zero if the opcode needs AVX-512 and the machine lacks it.
static cn_virtual try_opcode(cn_selector *selector, cn_x86_opcode opcode, cn_shape shape, cn_virtual first,
                             cn_virtual second, int64_t immediate) {
  return cn_x86_has(selector, opcode, shape)
             ? cn_x86_apply_with(selector, opcode, shape, first, second, immediate)
             : 0;
}

static cn_virtual vector_with_constant(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left,
                                       int64_t right) {
  int64_t count = right & (shape.bits - 1);
  switch (id) {
  case CN_ARITH_SHLI: return try_opcode(selector, CN_X86_VPSLL_IMM, shape, 0, left, count);
  case CN_ARITH_SHRUI: return try_opcode(selector, CN_X86_VPSRL_IMM, shape, 0, left, count);
  case CN_ARITH_SHRSI: return try_opcode(selector, CN_X86_VPSRA_IMM, shape, 0, left, count);
  default: return 0;
  }
}

static cn_virtual upper_halves(cn_selector *selector, cn_shape pairs, cn_virtual value) {
  int64_t bits;
  if (cn_is_constant(selector, pairs, value, &bits)) return cn_literal(selector, pairs, (uint64_t)bits >> 32);
  return cn_compute_with(selector, CN_ARITH_SHRUI, pairs, value, 32);
}

// From three products of halves.
static cn_virtual multiply_64(cn_selector *selector, cn_shape shape, cn_virtual left, cn_virtual right) {
  cn_virtual cross =
      cn_x86_apply(selector, CN_X86_VPMULUDQ, shape, upper_halves(selector, shape, left), right);
  cn_virtual right_upper = upper_halves(selector, shape, right);
  if (!cn_is_zero(selector, right_upper))
    cross = cn_compute(selector, CN_ARITH_ADDI, shape, cross,
                       cn_x86_apply(selector, CN_X86_VPMULUDQ, shape, left, right_upper));
  cross = cn_compute_with(selector, CN_ARITH_SHLI, shape, cross, 32);
  return cn_compute(selector, CN_ARITH_ADDI, shape, cross,
                    cn_x86_apply(selector, CN_X86_VPMULUDQ, shape, left, right));
}

// Long multiplication of halves. The signed product follows from the unsigned one.
static cn_virtual multiply_high_64(cn_selector *selector, const cn_operation *operation) {
  cn_shape shape = operation->shape;
  const cn_virtual *factors = operation->operands;
  cn_virtual uppers[] = {upper_halves(selector, shape, factors[0]),
                         upper_halves(selector, shape, factors[1])};
  cn_virtual low = cn_x86_apply(selector, CN_X86_VPMULUDQ, shape, factors[0], factors[1]);
  cn_virtual high = cn_x86_apply(selector, CN_X86_VPMULUDQ, shape, uppers[0], uppers[1]);
  cn_virtual carried = upper_halves(selector, shape, low);
  for (int i = 0; i < 2; i++) {
    cn_virtual cross = cn_x86_apply(selector, CN_X86_VPMULUDQ, shape, uppers[i], factors[!i]);
    cross = cn_compute(selector, CN_ARITH_ADDI, shape, cross, carried);
    high = cn_compute(selector, CN_ARITH_ADDI, shape, high, upper_halves(selector, shape, cross));
    carried = cn_compute_with(selector, CN_ARITH_ANDI, shape, cross, UINT32_MAX);
  }
  for (int i = 0; i < 2 && operation->id == CN_ARITH_MULSI_EXTENDED; i++) {
    cn_virtual zero = cn_literal(selector, shape, 0);
    cn_virtual is_negative = cn_compare(selector, CN_ARITH_CMPI_PREDICATE_SLT, shape, factors[i], zero);
    high = cn_compute(selector, CN_ARITH_SUBI, shape, high,
                      cn_select(selector, shape, is_negative, factors[!i], zero));
  }
  return high;
}

// Multiplies the even lanes and the odd lanes to 64 bits, and gathers the upper halves.
static cn_virtual multiply_high(cn_selector *selector, cn_x86_opcode opcode, const cn_operation *operation) {
  cn_shape shape = operation->shape, pairs = cn_integers(64, cn_vector_bytes(shape) / 8);
  if (shape.bits == 64) return multiply_high_64(selector, operation);
  cn_virtual even = cn_x86_apply(selector, opcode, pairs, operation->operands[0], operation->operands[1]);
  cn_virtual left = upper_halves(selector, pairs, operation->operands[0]);
  cn_virtual odd =
      cn_x86_apply(selector, opcode, pairs, left, upper_halves(selector, pairs, operation->operands[1]));
  int picks[CN_MAX_LANES];
  for (int i = 0; i < CN_MAX_LANES; i++) picks[i] = i % 2 ? CN_MAX_LANES + i : i + 1;
  return cn_x86_shuffle(selector, shape, even, odd, picks);
}

static cn_virtual extend_signed(cn_selector *selector, const cn_operation *operation) {
  cn_shape from = operation->source;
  if (from.bits == 32)
    return cn_x86_apply(selector, CN_X86_VPMOVSXDQ, operation->shape, 0, operation->operands[0]);
  cn_virtual packed = from.bits % 8 ? 0 : cn_x86_known_packed(selector, from, operation->operands[0]);
  if (!packed) return 0;
  return cn_x86_apply(selector, from.bits == 8 ? CN_X86_VPMOVSXBD : CN_X86_VPMOVSXWD, operation->shape, 0,
                      packed);
}

static cn_virtual compute_vector(cn_selector *selector, const cn_operation *operation) {
  static const int even_lanes[] = {0, 2, 4, 6, 8, 10, 12, 14};
  cn_shape shape = operation->shape;
  cn_virtual left = operation->operands[0], right = operation->operands[1];
  switch (operation->id) {
  case CN_ARITH_ADDI: return try_opcode(selector, CN_X86_VPADD, shape, left, right, 0);
  case CN_ARITH_SUBI: return try_opcode(selector, CN_X86_VPSUB, shape, left, right, 0);
  case CN_ARITH_ANDI: return try_opcode(selector, CN_X86_VPAND, shape, left, right, 0);
  case CN_ARITH_ORI: return try_opcode(selector, CN_X86_VPOR, shape, left, right, 0);
  case CN_ARITH_XORI: return try_opcode(selector, CN_X86_VPXOR, shape, left, right, 0);
  case CN_ARITH_MINSI: return try_opcode(selector, CN_X86_VPMINS, shape, left, right, 0);
  case CN_ARITH_MINUI: return try_opcode(selector, CN_X86_VPMINU, shape, left, right, 0);
  case CN_ARITH_MAXSI: return try_opcode(selector, CN_X86_VPMAXS, shape, left, right, 0);
  case CN_ARITH_MAXUI: return try_opcode(selector, CN_X86_VPMAXU, shape, left, right, 0);
  case CN_ARITH_SHLI: return try_opcode(selector, CN_X86_VPSLLV, shape, left, right, 0);
  case CN_ARITH_SHRUI: return try_opcode(selector, CN_X86_VPSRLV, shape, left, right, 0);
  case CN_ARITH_SHRSI: return try_opcode(selector, CN_X86_VPSRAV, shape, left, right, 0);
  case CN_MATH_ABSI: return try_opcode(selector, CN_X86_VPABS, shape, 0, left, 0);
  case CN_MATH_CTLZ: return try_opcode(selector, CN_X86_VPLZCNT, shape, 0, left, 0);
  case CN_ARITH_MULI:
    if (!cn_x86_has(selector, CN_X86_VPMULL, shape)) return multiply_64(selector, shape, left, right);
    return cn_x86_apply(selector, CN_X86_VPMULL, shape, left, right);
  case CN_ARITH_MULSI_EXTENDED: return multiply_high(selector, CN_X86_VPMULDQ, operation);
  case CN_ARITH_MULUI_EXTENDED: return multiply_high(selector, CN_X86_VPMULUDQ, operation);
  case CN_RT_MULTIPLY_PAIRS: return cn_x86_apply(selector, CN_X86_VPMADDWD, shape, left, right);
  case CN_ARITH_EXTSI: return extend_signed(selector, operation);
  case CN_ARITH_EXTUI: return cn_x86_apply(selector, CN_X86_VPMOVZXDQ, shape, 0, left);
  case CN_ARITH_TRUNCI: return cn_x86_shuffle(selector, shape, left, left, even_lanes);
  default: return 0;
  }
}

// Random-number generators rotate by joining two shifts.
static cn_virtual rotate(cn_selector *selector, cn_shape shape, cn_virtual low, cn_virtual high) {
  bool is_scalar = shape.lanes == 1;
  const cn_instruction *down = cn_made_by(selector, low, is_scalar ? CN_X86_SHR_IMM : CN_X86_VPSRL_IMM);
  const cn_instruction *up = cn_made_by(selector, high, is_scalar ? CN_X86_SHL_IMM : CN_X86_VPSLL_IMM);
  if (!down || !up || down->operands[CN_SECOND] != up->operands[CN_SECOND] ||
      down->lane_bytes != cn_lane_bytes(shape) || up->lane_bytes != down->lane_bytes ||
      down->immediate + up->immediate != shape.bits)
    return 0;
  return try_opcode(selector, is_scalar ? CN_X86_RORX : CN_X86_VPROR_IMM, shape, 0, up->operands[CN_SECOND],
                    down->immediate);
}

// Whether `value` is a shift that has already cleared all that `mask` would.
static bool is_masked_already(const cn_selector *selector, cn_shape shape, cn_virtual value, int64_t mask) {
  const cn_instruction *down = cn_made_by(selector, value, CN_X86_VPSRL_IMM);
  return down && down->lane_bytes == cn_lane_bytes(shape) &&
         !(cn_low_bits(shape.bits - down->immediate) & ~(uint64_t)mask);
}

static cn_virtual compute_masks(cn_selector *selector, const cn_operation *operation) {
  cn_x86_opcode opcode = CN_X86_KXOR;
  if (operation->id != CN_ARITH_XORI) opcode = operation->id == CN_ARITH_ANDI ? CN_X86_KAND : CN_X86_KOR;
  cn_instruction instruction =
      cn_x86_make(opcode, operation->shape, operation->operands[0], operation->operands[1]);
  instruction.size = 32;
  return cn_x86_append(selector, &instruction, operation->shape);
}

static cn_virtual compute_with_constant(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left,
                                        cn_virtual right) {
  int64_t constant;
  if (!cn_is_constant_operand(selector, &id, shape, right, &constant)) return 0;
  if (id == CN_ARITH_ANDI && is_masked_already(selector, shape, left, constant)) return left;
  return shape.lanes == 1 ? scalar_with_constant(selector, id, shape, left, constant)
                          : vector_with_constant(selector, id, shape, left, constant);
}

cn_virtual cn_x86_compute_integers(cn_selector *selector, const cn_operation *operation) {
  cn_op_id id = operation->id;
  cn_shape shape = operation->shape;
  if (cn_is_mask(shape)) return compute_masks(selector, operation);
  cn_virtual result =
      compute_with_constant(selector, id, shape, operation->operands[0], operation->operands[1]);
  if (!result && (id == CN_ARITH_ADDI || id == CN_ARITH_MULI))
    result = compute_with_constant(selector, id, shape, operation->operands[1], operation->operands[0]);
  if (!result && id == CN_ARITH_ORI)
    result = rotate(selector, shape, operation->operands[0], operation->operands[1]);
  if (!result && id == CN_ARITH_ORI)
    result = rotate(selector, shape, operation->operands[1], operation->operands[0]);
  if (result) return result;
  return shape.lanes == 1 ? compute_scalar(selector, operation) : compute_vector(selector, operation);
}
