// Selects comparisons and what depends on them.
//
// A scalar condition is 0 or 1 in a general register, but a branch or a selection repeats its comparison and
// reads the flags. A mask is a vector whose lanes are 0 or -1.
#include "target/arm64/arm64.h"

// Condition codes. The lowest bit negates.
enum { EQ, NE, HS, LO, MI, PL, VS, VC, HI, LS, GE, LT, GT, LE, NO_CONDITION };

// A vector comparison is `vector` on the operands, joined with `or_swapped` on the two the other way round.
typedef struct predicate_codes {
  uint8_t scalar;
  uint8_t vector, or_swapped;
  bool negates;
} predicate_codes;

static const predicate_codes integer_predicates[] = {
    [CN_ARITH_CMPI_PREDICATE_EQ] = {EQ, CN_ARM64_VCMEQ},
    [CN_ARITH_CMPI_PREDICATE_NE] = {NE, CN_ARM64_VCMEQ, 0, true},
    [CN_ARITH_CMPI_PREDICATE_SLT] = {LT, 0, CN_ARM64_VCMGT},
    [CN_ARITH_CMPI_PREDICATE_SLE] = {LE, 0, CN_ARM64_VCMGE},
    [CN_ARITH_CMPI_PREDICATE_SGT] = {GT, CN_ARM64_VCMGT},
    [CN_ARITH_CMPI_PREDICATE_SGE] = {GE, CN_ARM64_VCMGE},
    [CN_ARITH_CMPI_PREDICATE_ULT] = {LO, 0, CN_ARM64_VCMHI},
    [CN_ARITH_CMPI_PREDICATE_ULE] = {LS, 0, CN_ARM64_VCMHS},
    [CN_ARITH_CMPI_PREDICATE_UGT] = {HI, CN_ARM64_VCMHI},
    [CN_ARITH_CMPI_PREDICATE_UGE] = {HS, CN_ARM64_VCMHS},
};

static const predicate_codes float_predicates[] = {
    [CN_ARITH_CMPF_PREDICATE_OEQ] = {EQ, CN_ARM64_VFCMEQ},
    [CN_ARITH_CMPF_PREDICATE_OGT] = {GT, CN_ARM64_VFCMGT},
    [CN_ARITH_CMPF_PREDICATE_OGE] = {GE, CN_ARM64_VFCMGE},
    [CN_ARITH_CMPF_PREDICATE_OLT] = {MI, 0, CN_ARM64_VFCMGT},
    [CN_ARITH_CMPF_PREDICATE_OLE] = {LS, 0, CN_ARM64_VFCMGE},
    [CN_ARITH_CMPF_PREDICATE_ONE] = {NO_CONDITION, CN_ARM64_VFCMGT, CN_ARM64_VFCMGT},
    [CN_ARITH_CMPF_PREDICATE_ORD] = {VC, CN_ARM64_VFCMGE, CN_ARM64_VFCMGT},
    [CN_ARITH_CMPF_PREDICATE_UEQ] = {NO_CONDITION, CN_ARM64_VFCMGT, CN_ARM64_VFCMGT, true},
    [CN_ARITH_CMPF_PREDICATE_UGT] = {HI, 0, CN_ARM64_VFCMGE, true},
    [CN_ARITH_CMPF_PREDICATE_UGE] = {PL, 0, CN_ARM64_VFCMGT, true},
    [CN_ARITH_CMPF_PREDICATE_ULT] = {LT, CN_ARM64_VFCMGE, 0, true},
    [CN_ARITH_CMPF_PREDICATE_ULE] = {LE, CN_ARM64_VFCMGT, 0, true},
    [CN_ARITH_CMPF_PREDICATE_UNE] = {NE, CN_ARM64_VFCMEQ, 0, true},
    [CN_ARITH_CMPF_PREDICATE_UNO] = {VS, CN_ARM64_VFCMGE, CN_ARM64_VFCMGT, true},
};

static predicate_codes codes_of(cn_comparison comparison) {
  bool is_float = comparison.shape.kind == CN_FLOAT_LANES;
  if (is_float && comparison.predicate == CN_ARITH_CMPF_PREDICATE_UNO && comparison.left == comparison.right)
    comparison.predicate = CN_ARITH_CMPF_PREDICATE_UNE;
  return (is_float ? float_predicates : integer_predicates)[comparison.predicate];
}

static int set_flags(cn_selector *selector, cn_comparison comparison) {
  cn_shape shape = comparison.shape;
  bool is_float = shape.kind == CN_FLOAT_LANES;
  cn_instruction instruction = cn_arm64_make(is_float ? CN_ARM64_FCMP : CN_ARM64_CMP, cn_lane_bytes(shape),
                                             comparison.left, comparison.right);
  int64_t constant;
  if (!is_float && cn_is_constant(selector, shape, comparison.right, &constant) &&
      cn_arm64_fits(CN_ARM64_CMP_IMM, instruction.size, constant)) {
    instruction = cn_arm64_make(CN_ARM64_CMP_IMM, instruction.size, comparison.left, 0);
    instruction.immediate = (int32_t)constant;
  }
  instruction.flags = CN_SETS_CONDITION;
  cn_append(selector, &instruction);
  return codes_of(comparison).scalar;
}

int cn_arm64_test(cn_selector *selector, cn_virtual condition, bool expected) {
  cn_comparison comparison = cn_comparison_to_test(selector, condition);
  if (codes_of(comparison).scalar == NO_CONDITION) comparison = cn_nonzero(selector, condition);
  return set_flags(selector, comparison) ^ !expected;
}

static cn_virtual compare_lanes(cn_selector *selector, cn_comparison comparison) {
  predicate_codes codes = codes_of(comparison);
  cn_shape shape = cn_integers(comparison.shape.bits, 2);
  cn_virtual mask = cn_arm64_apply(selector, codes.vector, shape, comparison.left, comparison.right);
  cn_virtual swapped = cn_arm64_apply(selector, codes.or_swapped, shape, comparison.right, comparison.left);
  if (swapped) mask = mask ? cn_arm64_apply(selector, CN_ARM64_VORR, shape, mask, swapped) : swapped;
  return codes.negates ? cn_arm64_apply(selector, CN_ARM64_VNOT, shape, mask, 0) : mask;
}

cn_virtual cn_arm64_compare(cn_selector *selector, cn_comparison comparison) {
  cn_shape word = cn_integers(32, 1);
  if (comparison.shape.lanes > 1) return compare_lanes(selector, comparison);
  if (codes_of(comparison).scalar != NO_CONDITION)
    return cn_arm64_apply_with(selector, CN_ARM64_CSINC_ZERO, word, 0, 0,
                               set_flags(selector, comparison) ^ 1);
  return cn_compute_with(selector, CN_ARITH_ANDI, word,
                         cn_arm64_first_lane(selector, word, compare_lanes(selector, comparison)), 1);
}

cn_virtual cn_arm64_mask_bits(cn_selector *selector, int lanes, cn_virtual mask) {
  static const uint64_t weights[] = {1, 2, 4, 8};
  cn_shape shape = cn_integers(32, lanes);
  mask = cn_mask_for(selector, shape, mask);
  mask = cn_arm64_apply(selector, CN_ARM64_VAND, shape, mask, cn_literal_lanes(selector, shape, weights));
  return cn_arm64_first_lane(selector, shape, cn_arm64_apply(selector, CN_ARM64_VADDV, shape, mask, 0));
}

// The result may replace any operand: the emitter picks among bit, bif and bsl.
static cn_virtual blend(cn_selector *selector, cn_shape shape, cn_virtual mask, cn_virtual if_true,
                        cn_virtual if_false) {
  cn_virtual opposite = cn_arm64_operand_of(selector, mask, CN_ARM64_VNOT, cn_lane_bytes(shape));
  if (opposite) return blend(selector, shape, opposite, if_false, if_true);
  if (cn_is_zero(selector, if_false)) return cn_arm64_apply(selector, CN_ARM64_VAND, shape, if_true, mask);
  if (cn_is_zero(selector, if_true)) return cn_arm64_apply(selector, CN_ARM64_VBIC, shape, if_false, mask);
  cn_instruction instruction = cn_arm64_make(CN_ARM64_VBIT, cn_lane_bytes(shape), if_true, mask);
  instruction.operands[CN_INITIAL] = if_false;
  instruction.tied = 1 << CN_INITIAL | 1 << CN_FIRST | 1 << CN_SECOND;
  return cn_arm64_append(selector, instruction, shape);
}

cn_virtual cn_arm64_select(cn_selector *selector, cn_shape shape, cn_virtual condition, cn_virtual if_true,
                           cn_virtual if_false) {
  if (shape.lanes > 1)
    return blend(selector, shape, cn_mask_for(selector, shape, condition), if_true, if_false);
  return cn_arm64_apply_with(selector, shape.kind == CN_FLOAT_LANES ? CN_ARM64_FCSEL : CN_ARM64_CSEL, shape,
                             if_true, if_false, cn_arm64_test(selector, condition, true));
}
