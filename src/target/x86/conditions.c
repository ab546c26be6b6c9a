// Selects comparisons and what depends on them.
//
// A scalar condition is 0 or 1 in a general register, but a branch or a selection repeats its comparison and
// reads the flags. A mask is a k register under AVX-512, and otherwise a vector whose lanes are 0 or -1.
#include "target/x86/x86.h"

// Condition codes. The lowest bit negates.
enum {
  BELOW = 2,
  ABOVE_EQUAL,
  EQUAL,
  NOT_EQUAL,
  BELOW_EQUAL,
  ABOVE,
  PARITY = 10,
  NO_PARITY,
  LESS,
  GREATER_EQUAL,
  LESS_EQUAL,
  GREATER
};

typedef struct predicate_codes {
  uint8_t scalar; // A condition code, or zero if no single one serves.
  bool swaps;     // Whether the operands change places: for scalar floats, and for integers under AVX2.
  uint8_t vector; // The immediate of a vector comparison.
  bool negates;   // For integers under AVX2, which has only "equal" and "greater".
} predicate_codes;

static const predicate_codes integer_predicates[] = {
    [CN_ARITH_CMPI_PREDICATE_EQ] = {EQUAL, false, 0, false},
    [CN_ARITH_CMPI_PREDICATE_NE] = {NOT_EQUAL, false, 4, true},
    [CN_ARITH_CMPI_PREDICATE_SLT] = {LESS, true, 1, false},
    [CN_ARITH_CMPI_PREDICATE_SLE] = {LESS_EQUAL, false, 2, true},
    [CN_ARITH_CMPI_PREDICATE_SGT] = {GREATER, false, 6, false},
    [CN_ARITH_CMPI_PREDICATE_SGE] = {GREATER_EQUAL, true, 5, true},
    [CN_ARITH_CMPI_PREDICATE_ULT] = {BELOW, true, 1, false},
    [CN_ARITH_CMPI_PREDICATE_ULE] = {BELOW_EQUAL, false, 2, true},
    [CN_ARITH_CMPI_PREDICATE_UGT] = {ABOVE, false, 6, false},
    [CN_ARITH_CMPI_PREDICATE_UGE] = {ABOVE_EQUAL, true, 5, true},
};

// To the flags, unordered scalars look both below and equal.
static const predicate_codes float_predicates[] = {
    [CN_ARITH_CMPF_PREDICATE_OEQ] = {0, false, 0x00},
    [CN_ARITH_CMPF_PREDICATE_OGT] = {ABOVE, false, 0x1E},
    [CN_ARITH_CMPF_PREDICATE_OGE] = {ABOVE_EQUAL, false, 0x1D},
    [CN_ARITH_CMPF_PREDICATE_OLT] = {ABOVE, true, 0x11},
    [CN_ARITH_CMPF_PREDICATE_OLE] = {ABOVE_EQUAL, true, 0x12},
    [CN_ARITH_CMPF_PREDICATE_ONE] = {NOT_EQUAL, false, 0x0C},
    [CN_ARITH_CMPF_PREDICATE_ORD] = {NO_PARITY, false, 0x07},
    [CN_ARITH_CMPF_PREDICATE_UEQ] = {EQUAL, false, 0x08},
    [CN_ARITH_CMPF_PREDICATE_UGT] = {BELOW, true, 0x16},
    [CN_ARITH_CMPF_PREDICATE_UGE] = {BELOW_EQUAL, true, 0x15},
    [CN_ARITH_CMPF_PREDICATE_ULT] = {BELOW, false, 0x19},
    [CN_ARITH_CMPF_PREDICATE_ULE] = {BELOW_EQUAL, false, 0x1A},
    [CN_ARITH_CMPF_PREDICATE_UNE] = {0, false, 0x04},
    [CN_ARITH_CMPF_PREDICATE_UNO] = {PARITY, false, 0x03},
};

static predicate_codes codes_of(cn_comparison comparison) {
  return (comparison.shape.kind == CN_FLOAT_LANES ? float_predicates
                                                  : integer_predicates)[comparison.predicate];
}

static int set_flags(cn_selector *selector, cn_comparison comparison) {
  predicate_codes codes = codes_of(comparison);
  cn_shape shape = comparison.shape;
  cn_instruction instruction = cn_x86_make(CN_X86_CMP, shape, comparison.left, comparison.right);
  int64_t constant;
  if (shape.kind == CN_FLOAT_LANES) {
    instruction = cn_x86_make(CN_X86_VUCOMI, shape, codes.swaps ? comparison.right : comparison.left,
                              codes.swaps ? comparison.left : comparison.right);
  } else if (cn_is_constant(selector, shape, comparison.right, &constant) && cn_fits_32_bits(constant)) {
    instruction = cn_x86_make(CN_X86_CMP_IMM, shape, 0, comparison.left);
    instruction.immediate = (int32_t)constant;
  }
  instruction.flags = CN_SETS_CONDITION;
  cn_x86_append(selector, &instruction, (cn_shape){0});
  return codes.scalar;
}

int cn_x86_test(cn_selector *selector, cn_virtual condition, bool expected) {
  cn_comparison comparison = cn_comparison_to_test(selector, condition);
  if (!codes_of(comparison).scalar) comparison = cn_nonzero(selector, condition);
  return set_flags(selector, comparison) ^ !expected;
}

static cn_virtual compare_scalars(cn_selector *selector, cn_comparison comparison) {
  cn_shape word = cn_integers(32, 1);
  if (codes_of(comparison).scalar)
    return cn_x86_apply_with(selector, CN_X86_SETCC, word, 0, 0, set_flags(selector, comparison));
  cn_virtual bits = cn_x86_mask_bits(selector, 1, cn_x86_compare_floats(selector, comparison));
  return cn_compute_with(selector, CN_ARITH_ANDI, word, bits, 1);
}

static cn_virtual compare_to_mask(cn_selector *selector, cn_x86_opcode opcode, cn_comparison comparison) {
  cn_instruction instruction = cn_x86_make(opcode, comparison.shape, comparison.left, comparison.right);
  instruction.immediate = codes_of(comparison).vector;
  return cn_x86_append(selector, &instruction,
                       cn_has_avx512(selector) ? cn_integers(1, CN_MAX_LANES)
                                               : cn_x86_register_shape(comparison.shape));
}

cn_virtual cn_x86_compare_floats(cn_selector *selector, cn_comparison comparison) {
  return compare_to_mask(selector, cn_has_avx512(selector) ? CN_X86_VCMP_MASK : CN_X86_VCMP, comparison);
}

static cn_virtual flip_sign(cn_selector *selector, cn_shape shape, cn_virtual value) {
  uint64_t sign = 1ULL << (shape.bits - 1);
  int64_t bits;
  if (cn_is_constant(selector, shape, value, &bits))
    return cn_literal(selector, shape, (uint64_t)bits ^ sign);
  return cn_compute_with(selector, CN_ARITH_XORI, shape, value, sign);
}

cn_virtual cn_x86_compare(cn_selector *selector, cn_comparison comparison) {
  cn_shape shape = comparison.shape;
  if (shape.lanes == 1) return compare_scalars(selector, comparison);
  if (shape.kind == CN_FLOAT_LANES) return cn_x86_compare_floats(selector, comparison);
  bool is_unsigned = comparison.predicate >= CN_ARITH_CMPI_PREDICATE_ULT;
  if (cn_has_avx512(selector))
    return compare_to_mask(selector, is_unsigned ? CN_X86_VPCMPU_MASK : CN_X86_VPCMP_MASK, comparison);

  predicate_codes codes = codes_of(comparison);
  cn_virtual operands[] = {comparison.left, comparison.right};
  for (int i = 0; i < 2 && is_unsigned; i++) operands[i] = flip_sign(selector, shape, operands[i]);
  cn_x86_opcode opcode = shape.bits == 64 ? CN_X86_VPCMPGTQ : CN_X86_VPCMPGTD;
  if (comparison.predicate <= CN_ARITH_CMPI_PREDICATE_NE)
    opcode = shape.bits == 64 ? CN_X86_VPCMPEQQ : CN_X86_VPCMPEQD;
  cn_virtual mask = cn_x86_apply(selector, opcode, shape, operands[codes.swaps], operands[!codes.swaps]);
  return codes.negates ? cn_compute_with(selector, CN_ARITH_XORI, shape, mask, UINT64_MAX) : mask;
}

cn_virtual cn_x86_mask_bits(cn_selector *selector, int lanes, cn_virtual mask) {
  cn_shape shape = cn_integers(8 * cn_info(selector->function, mask)->lane_bytes, lanes);
  cn_instruction instruction = cn_has_avx512(selector) ? cn_x86_make(CN_X86_KMOV_OUT, CN_WORD, 0, mask)
                                                       : cn_x86_make(CN_X86_VMOVMSK, shape, 0, mask);
  return cn_x86_append(selector, &instruction, cn_integers(32, 1));
}

// a < b ? a : b is exactly vminps(a, b), and a > b ? a : b exactly vmaxps(a, b).
static cn_virtual select_extreme(cn_selector *selector, cn_comparison comparison, cn_virtual if_true,
                                 cn_virtual if_false) {
  int predicate = comparison.predicate;
  bool is_negated = predicate == CN_ARITH_CMPF_PREDICATE_UGE || predicate == CN_ARITH_CMPF_PREDICATE_ULE;
  bool is_less = predicate == CN_ARITH_CMPF_PREDICATE_OLT || predicate == CN_ARITH_CMPF_PREDICATE_UGE;
  if (!is_negated && !is_less && predicate != CN_ARITH_CMPF_PREDICATE_OGT) return 0;
  cn_virtual first = is_negated ? if_false : if_true, second = is_negated ? if_true : if_false;
  bool is_straight = first == comparison.left && second == comparison.right;
  if (!is_straight && (first != comparison.right || second != comparison.left)) return 0;
  return cn_x86_apply(selector, is_less == is_straight ? CN_X86_VMIN : CN_X86_VMAX, comparison.shape, first,
                      second);
}

static cn_virtual mask_from_scalar(cn_selector *selector, cn_shape shape, cn_virtual condition) {
  if (cn_has_avx512(selector)) {
    cn_instruction instruction = cn_x86_make(CN_X86_KMOV_IN, CN_WORD, 0, condition);
    return cn_x86_append(selector, &instruction, cn_integers(1, CN_MAX_LANES));
  }
  cn_shape integer = cn_integers(shape.bits, 1);
  cn_virtual ones = cn_convert(selector, CN_ARITH_EXTSI, integer, cn_integers(1, 1), condition);
  return cn_convert(selector, CN_ARITH_BITCAST, shape, integer, ones);
}

static cn_virtual blend(cn_selector *selector, cn_shape shape, cn_virtual mask, cn_virtual if_true,
                        cn_virtual if_false) {
  const cn_instruction *flip =
      cn_made_by(selector, mask, cn_has_avx512(selector) ? CN_X86_KXOR : CN_X86_VPXOR);
  int64_t bits;
  if (flip && cn_is_constant(selector, CN_WORD, flip->operands[CN_SECOND], &bits) && bits == -1)
    return blend(selector, shape, flip->operands[CN_FIRST], if_false, if_true);
  bool zeroes = cn_is_zero(selector, if_false), has_masks = cn_has_avx512(selector);
  if (!has_masks && zeroes) return cn_x86_apply(selector, CN_X86_VAND, shape, mask, if_true);
  if (!has_masks && cn_is_zero(selector, if_true))
    return cn_x86_apply(selector, CN_X86_VANDN, shape, mask, if_false);
  cn_instruction instruction =
      cn_x86_make(has_masks ? CN_X86_VBLENDM : CN_X86_VBLENDV, shape, if_false, if_true);
  if (zeroes) {
    instruction = cn_x86_make(CN_X86_VCOPY, shape, 0, if_true);
    instruction.variant = CN_X86_ZEROING;
  }
  instruction.operands[CN_MASK] = mask;
  return cn_x86_append(selector, &instruction, shape);
}

cn_virtual cn_x86_select(cn_selector *selector, cn_shape shape, cn_virtual condition, cn_virtual if_true,
                         cn_virtual if_false) {
  if (shape.lanes == 1 && shape.kind != CN_FLOAT_LANES)
    return cn_x86_apply_with(selector, CN_X86_CMOVCC, shape, if_false, if_true,
                             cn_x86_test(selector, condition, true));
  const cn_comparison *made_by = cn_comparison_of(selector, condition);
  bool is_alike = made_by && made_by->shape.kind == CN_FLOAT_LANES && made_by->shape.bits == shape.bits;
  cn_virtual extreme = is_alike ? select_extreme(selector, *made_by, if_true, if_false) : 0;
  if (extreme) return extreme;
  if (shape.lanes > 1)
    condition = cn_mask_for(selector, shape, condition);
  else
    condition =
        is_alike ? cn_x86_compare_floats(selector, *made_by) : mask_from_scalar(selector, shape, condition);
  return blend(selector, shape, condition, if_true, if_false);
}
