#include "dialect/affine/digits.h"
#include "dialect/arith/build.h"
#include "ir/affine.h"
#include "ir/rewrite.h"

static cn_op *build_delinearize(cn_builder *builder, cn_value *index, cn_mixed_indices basis,
                                size_t digit_count) {
  cn_arena *arena = builder->context->arena;
  cn_type *types = CN_NEW(arena, cn_type, digit_count);
  for (size_t i = 0; i < digit_count; i++) types[i] = index->type;
  return cn_affine_delinearize_index_build(builder, (cn_types){types, digit_count}, index,
                                           cn_mixed_operands(arena, basis), cn_mixed_integers(arena, basis));
}

static cn_value *build_linearize(cn_builder *builder, cn_values digits, cn_mixed_indices basis,
                                 bool is_disjoint) {
  cn_arena *arena = builder->context->arena;
  cn_value *index = cn_affine_linearize_index_build(builder, digits, cn_mixed_operands(arena, basis),
                                                    cn_mixed_integers(arena, basis));
  if (is_disjoint) cn_affine_linearize_index_set_disjoint(index->op, cn_unit_attr(builder->context));
  return index;
}

// The digits that stay once those that must be zero are gone, and their bounds.
typedef struct kept_digits {
  bool *keep;
  size_t count;
  cn_mixed_list basis;
  bool has_changed;
} kept_digits;

static kept_digits drop_unit_digits(cn_arena *arena, const cn_op *op) {
  cn_values digits = cn_affine_digits(op);
  cn_mixed_indices basis = cn_affine_basis(arena, op);
  kept_digits kept = {CN_NEW(arena, bool, digits.count), .has_changed = cn_mixed_fold(arena, &basis, 1)};
  size_t unbounded = digits.count - basis.count;
  bool is_within_bounds = op->id == CN_AFFINE_DELINEARIZE_INDEX || cn_affine_linearize_index_disjoint(op);
  for (size_t i = 0; i < digits.count; i++) {
    kept.keep[i] = i < unbounded || !cn_mixed_is(basis.items[i - unbounded], 1) ||
                   !(is_within_bounds || cn_mixed_is(cn_mixed_of(digits.items[i]), 0));
    kept.count += kept.keep[i];
    kept.has_changed |= !kept.keep[i];
    if (kept.keep[i] && i >= unbounded) CN_PUSH(arena, &kept.basis, basis.items[i - unbounded]);
  }
  return kept;
}

static bool fold_constant_digits(cn_rewriter *rewriter, cn_op *op) {
  cn_mixed_indices basis = cn_affine_inner_basis(cn_scratch(rewriter), op);
  int64_t rest;
  if (!cn_constant_integer(cn_operand(op, 0), &rest) || op->operands.count > 1) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value **digits = CN_NEW(cn_scratch(rewriter), cn_value *, op->results.count);
  for (size_t i = basis.count; i > 0; i--) {
    int64_t digit = 0;
    cn_affine_evaluate(CN_AFFINE_MODULO, rest, basis.items[i - 1].constant, &digit);
    cn_affine_evaluate(CN_AFFINE_FLOOR_DIVIDE, rest, basis.items[i - 1].constant, &rest);
    digits[i] = cn_build_index(builder, digit);
  }
  digits[0] = cn_build_index(builder, rest);
  cn_replace_op_with(rewriter, op, (cn_values){digits, op->results.count});
  return true;
}

// Whether the two ops have the same digits with the same bounds.
static bool are_inverse(cn_arena *arena, const cn_op *split, const cn_op *join) {
  return split && join &&
         cn_mixed_all_equal(cn_affine_inner_basis(arena, split), cn_affine_inner_basis(arena, join));
}

bool cn_affine_canonicalize_delinearize(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *join = cn_defined_by(cn_operand(op, 0), CN_AFFINE_LINEARIZE_INDEX);
  if (op->results.count == 1 || (are_inverse(arena, op, join) && cn_affine_linearize_index_disjoint(join))) {
    cn_replace_op_with(rewriter, op,
                       op->results.count == 1 ? cn_values_slice(op->operands, 0, 1) : cn_affine_digits(join));
    return true;
  }
  if (fold_constant_digits(rewriter, op)) return true;
  kept_digits kept = drop_unit_digits(arena, op);
  if (!kept.has_changed) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  const cn_op *split = kept.count ? build_delinearize(builder, cn_operand(op, 0),
                                                      CN_SPAN(cn_mixed_indices, kept.basis), kept.count)
                                  : NULL;
  cn_value **digits = CN_NEW(arena, cn_value *, op->results.count);
  for (size_t i = 0, next = 0; i < op->results.count; i++)
    digits[i] = split && kept.keep[i] ? cn_result(split, next++) : cn_build_index(builder, 0);
  cn_replace_op_with(rewriter, op, (cn_values){digits, op->results.count});
  return true;
}

static cn_value *fold_linearize(cn_arena *arena, cn_builder *builder, const cn_op *op) {
  cn_values digits = cn_affine_digits(op);
  if (digits.count == 1) return digits.items[0];
  const cn_op *split = cn_defined_by(digits.items[0], CN_AFFINE_DELINEARIZE_INDEX);
  bool is_undone = are_inverse(arena, split, op);
  for (size_t i = 0; is_undone && i < digits.count; i++) is_undone = digits.items[i] == cn_result(split, i);
  if (is_undone) return cn_operand(split, 0);
  cn_mixed_indices basis = cn_affine_inner_basis(arena, op);
  int64_t sum = 0, digit, bound = 0;
  for (size_t i = 0; i < digits.count; i++) {
    if (!cn_constant_integer(digits.items[i], &digit) || (i && !cn_mixed_known(basis.items[i - 1], &bound)))
      return NULL;
    sum = cn_wrapping_multiply_add(sum, bound, digit);
  }
  return cn_build_index(builder, sum);
}

static cn_value *shorten_linearize(cn_arena *arena, cn_builder *builder, const cn_op *op) {
  cn_values digits = cn_affine_digits(op);
  bool is_disjoint = cn_affine_linearize_index_disjoint(op);
  kept_digits kept = drop_unit_digits(arena, op);
  cn_mixed_indices basis = CN_SPAN(cn_mixed_indices, kept.basis);
  if (!kept.has_changed) {
    if (!cn_mixed_is(cn_mixed_of(digits.items[0]), 0)) return NULL;
    return build_linearize(builder, cn_values_slice(digits, 1, digits.count - 1),
                           cn_affine_inner_basis(arena, op), is_disjoint);
  }
  cn_value_list rest = {0};
  for (size_t i = 0; i < digits.count; i++)
    if (kept.keep[i]) CN_PUSH(arena, &rest, digits.items[i]);
  return rest.count ? build_linearize(builder, CN_SPAN(cn_values, rest), basis, is_disjoint)
                    : cn_build_index(builder, 0);
}

bool cn_affine_canonicalize_linearize(cn_rewriter *rewriter, cn_op *op) {
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value *simpler = fold_linearize(cn_scratch(rewriter), builder, op);
  if (!simpler) simpler = shorten_linearize(cn_scratch(rewriter), builder, op);
  if (simpler) cn_replace_op(rewriter, op, simpler);
  return simpler != NULL;
}
