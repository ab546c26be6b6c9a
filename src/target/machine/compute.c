// Arithmetic, conversions, comparisons and selections on any shape. Narrow lanes and masks are reduced here
// to the 32- and 64-bit lanes that targets compute on.
#include "dialect/arith/signedness.h"
#include "dialect/rt/ops.h"
#include "target/machine/selector.h"

static bool is_bitwise(cn_op_id id) {
  return id == CN_ARITH_ANDI || id == CN_ARITH_ORI || id == CN_ARITH_XORI;
}

static cn_virtual call_library(cn_selector *selector, const cn_operation *operation) {
  uint32_t count = 0;
  while (count < CN_COUNT(operation->operands) && operation->operands[count]) count++;
  return cn_call_function(selector, operation->function, operation->shape, operation->operands, count);
}

static cn_virtual perform_held(cn_selector *selector, const cn_operation *operation) {
  if (operation->id == CN_RT_LIBRARY_CALL && operation->shape.lanes == 1)
    return call_library(selector, operation);
  cn_virtual result = cn_expand_division(selector, operation);
  if (!result) result = selector->machine->compute(selector, operation);
  if (!result) result = cn_expand(selector, operation);
  return result ? result : cn_perform_by_lanes(selector, operation);
}

// The integer lanes that hold a mask which is a vector.
static cn_shape mask_lanes(const cn_selector *selector, int lanes, cn_virtual mask) {
  return cn_integers(8 * cn_info(selector->function, mask)->lane_bytes, lanes);
}

static cn_virtual perform_bitwise(cn_selector *selector, cn_operation operation) {
  if (!cn_is_mask(operation.shape)) {
    operation.shape = cn_held(operation.shape);
  } else if (!cn_has_mask_bank(selector)) {
    bool is_literal = cn_info(selector->function, operation.operands[0])->origin == CN_LITERAL;
    operation.shape = mask_lanes(selector, operation.shape.lanes, operation.operands[is_literal]);
    operation.operands[!is_literal] = cn_mask_for(selector, operation.shape, operation.operands[!is_literal]);
  }
  operation.source = operation.shape;
  return perform_held(selector, &operation);
}

static cn_virtual perform_widened(cn_selector *selector, cn_operation operation) {
  cn_shape narrow = operation.shape, wide = cn_held(narrow);
  cn_op_id extension = cn_reads_signed(operation.id) ? CN_ARITH_EXTSI : CN_ARITH_EXTUI;
  for (int i = 0; i < 2 && operation.operands[i]; i++)
    operation.operands[i] = cn_convert(selector, extension, wide, narrow, operation.operands[i]);
  bool is_high_half = operation.id == CN_ARITH_MULSI_EXTENDED || operation.id == CN_ARITH_MULUI_EXTENDED;
  cn_virtual result = cn_compute(selector, is_high_half ? CN_ARITH_MULI : operation.id, wide,
                                 operation.operands[0], operation.operands[1]);
  if (is_high_half) result = cn_compute_with(selector, CN_ARITH_SHRUI, wide, result, narrow.bits);
  if (operation.id == CN_MATH_CTLZ)
    result = cn_compute_with(selector, CN_ARITH_SUBI, wide, result, 32 - narrow.bits);
  return cn_convert(selector, CN_ARITH_EXTUI, narrow, wide, result);
}

cn_virtual cn_perform(cn_selector *selector, const cn_operation *operation) {
  if (operation->shape.bits >= 32 || operation->shape.kind != CN_INTEGER_LANES)
    return perform_held(selector, operation);
  return is_bitwise(operation->id) ? perform_bitwise(selector, *operation)
                                   : perform_widened(selector, *operation);
}

cn_virtual cn_compute(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left, cn_virtual right) {
  return cn_perform(selector, &(cn_operation){id, shape, shape, {left, right}});
}

cn_virtual cn_compute_with(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual left,
                           uint64_t right) {
  return cn_compute(selector, id, shape, left, cn_literal(selector, shape, right));
}

static cn_virtual convert_held(cn_selector *selector, cn_op_id id, cn_shape to, cn_shape from,
                               cn_virtual value) {
  return perform_held(selector, &(cn_operation){id, to, from, {value}});
}

static cn_virtual extend_sign_to_32(cn_selector *selector, cn_shape from, cn_virtual value) {
  cn_shape wide = cn_held(from);
  cn_virtual result =
      selector->machine->compute(selector, &(cn_operation){CN_ARITH_EXTSI, wide, from, {value}});
  if (result) return result;
  value = cn_compute_with(selector, CN_ARITH_SHLI, wide, value, 32 - from.bits);
  return cn_compute_with(selector, CN_ARITH_SHRSI, wide, value, 32 - from.bits);
}

static cn_virtual resize(cn_selector *selector, cn_op_id extension, cn_shape to, cn_shape from,
                         cn_virtual value) {
  bool is_signed = extension == CN_ARITH_EXTSI;
  if (to.bits == from.bits) return value;
  if (cn_is_mask(from))
    return cn_select(selector, to, value, cn_literal(selector, to, is_signed ? UINT64_MAX : 1),
                     cn_literal(selector, to, 0));
  cn_shape held = cn_held(from);
  if (cn_is_mask(to))
    return cn_compare(selector, CN_ARITH_CMPI_PREDICATE_NE, held,
                      cn_compute_with(selector, CN_ARITH_ANDI, held, value, 1),
                      cn_literal(selector, held, 0));
  if (is_signed && from.bits < 32 && from.bits < to.bits) value = extend_sign_to_32(selector, from, value);
  if (cn_lane_bytes(to) != cn_lane_bytes(from))
    value = convert_held(selector, to.bits == 64 ? extension : CN_ARITH_TRUNCI, cn_held(to), held, value);
  if (to.bits < 32 && (is_signed || to.bits < from.bits))
    value = cn_compute_with(selector, CN_ARITH_ANDI, cn_held(to), value, cn_low_bits(to.bits));
  return value;
}

cn_virtual cn_convert(cn_selector *selector, cn_op_id id, cn_shape to, cn_shape from, cn_virtual value) {
  switch (id) {
  case CN_ARITH_EXTSI:
  case CN_ARITH_EXTUI: return resize(selector, id, to, from, value);
  case CN_ARITH_BITCAST:
    if (to.lanes > 1 || to.bits < 32 || to.kind == from.kind) return value;
    break;
  case CN_ARITH_SITOFP:
  case CN_ARITH_UITOFP:
    if (from.bits >= 32) break;
    value =
        resize(selector, id == CN_ARITH_SITOFP ? CN_ARITH_EXTSI : CN_ARITH_EXTUI, cn_held(from), from, value);
    return convert_held(selector, CN_ARITH_SITOFP, to, cn_held(from), value);
  case CN_ARITH_FPTOSI:
  case CN_ARITH_FPTOUI:
    if (to.bits >= 32) break;
    value = convert_held(selector, CN_ARITH_FPTOSI, cn_held(to), from, value);
    return resize(selector, CN_ARITH_EXTUI, to, cn_held(to), value);
  default: break;
  }
  return convert_held(selector, id, to, from, value);
}

cn_virtual cn_compare(cn_selector *selector, int predicate, cn_shape shape, cn_virtual left,
                      cn_virtual right) {
  if (shape.kind == CN_FLOAT_LANES &&
      (predicate == CN_ARITH_CMPF_PREDICATE_FALSE || predicate == CN_ARITH_CMPF_PREDICATE_TRUE))
    return cn_literal(selector, cn_integers(1, shape.lanes), predicate == CN_ARITH_CMPF_PREDICATE_TRUE);
  if (shape.bits < 32) {
    cn_op_id extension = cn_is_signed_predicate(predicate) ? CN_ARITH_EXTSI : CN_ARITH_EXTUI;
    left = resize(selector, extension, cn_held(shape), shape, left);
    right = resize(selector, extension, cn_held(shape), shape, right);
  }
  cn_comparison comparison = {cn_held(shape), predicate, left, right};
  cn_virtual result = selector->machine->compare(selector, comparison);
  CN_PUSH(selector->function->arena, &selector->comparisons, comparison);
  cn_info(selector->function, result)->comparison = (uint32_t)selector->comparisons.count;
  return result;
}

const cn_comparison *cn_comparison_of(const cn_selector *selector, cn_virtual condition) {
  uint32_t number = cn_info(selector->function, condition)->comparison;
  return number ? &selector->comparisons.items[number - 1] : NULL;
}

cn_comparison cn_nonzero(cn_selector *selector, cn_virtual condition) {
  cn_shape word = cn_integers(32, 1);
  return (cn_comparison){word, CN_ARITH_CMPI_PREDICATE_NE, condition, cn_literal(selector, word, 0)};
}

// A loop keeps one register for a condition from outside, rather than two for its operands.
cn_comparison cn_comparison_to_test(cn_selector *selector, cn_virtual condition) {
  const cn_comparison *made_by = cn_comparison_of(selector, condition);
  return made_by && !cn_is_invariant(selector, condition) ? *made_by : cn_nonzero(selector, condition);
}

cn_virtual cn_select(cn_selector *selector, cn_shape shape, cn_virtual condition, cn_virtual if_true,
                     cn_virtual if_false) {
  if (!cn_is_mask(shape))
    return selector->machine->select(selector, cn_held(shape), condition, if_true, if_false);
  cn_virtual difference = cn_compute(selector, CN_ARITH_XORI, shape, if_true, if_false);
  return cn_compute(selector, CN_ARITH_XORI, shape, if_false,
                    cn_compute(selector, CN_ARITH_ANDI, shape, difference, condition));
}

cn_virtual cn_mask_for(cn_selector *selector, cn_shape shape, cn_virtual mask) {
  cn_shape from = mask_lanes(selector, shape.lanes, mask),
           to = cn_integers(8 * cn_lane_bytes(shape), shape.lanes);
  if (cn_has_mask_bank(selector) || from.bits == to.bits) return mask;
  int64_t bits;
  if (cn_is_constant(selector, from, mask, &bits)) return cn_literal(selector, to, (uint64_t)bits);
  return resize(selector, CN_ARITH_EXTSI, to, from, mask);
}
