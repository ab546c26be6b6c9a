// stablehlo.sort. Nearly every comparator computes one number from each side in the same way and compares the
// two. That number is then computed once for each element, and sorted as a key.
#include "convert/stablehlo_to_linalg/sort.h"

// Bounds the search for mirror images, which follows every path through the comparator.
enum { MAX_MIRROR_STEPS = 256 };

static bool have_same_kind(cn_lowering *lowering, const cn_op *a, const cn_op *b) {
  if (a->id != b->id || a->region_count || a->results.count != 1) return false;
  for (size_t i = 0; i < a->def->attrs.count; i++)
    if (a->attrs[i] != b->attrs[i]) return false;
  return cn_written_signature(lowering, a) == cn_written_signature(lowering, b);
}

// Whether `second` is to the comparator's second element what `first` is to its first.
static bool are_mirrored(cn_lowering *lowering, const cn_block *comparator, const cn_value *first,
                         const cn_value *second, int *steps_left) {
  if (--*steps_left < 0) return false;
  if (first->block == comparator)
    return first->index % 2 == 0 && second->block == comparator && second->index == first->index + 1;
  if (cn_value_block(first) != comparator) return first == second;
  if (!second->op || !have_same_kind(lowering, first->op, second->op)) return false;
  for (size_t i = 0; i < first->op->operands.count; i++)
    if (!are_mirrored(lowering, comparator, cn_operand(first->op, i), cn_operand(second->op, i), steps_left))
      return false;
  return true;
}

// The comparison of two mirror images with which the comparator ends, or null.
static const cn_op *keyed_comparison(cn_lowering *lowering, const cn_block *comparator,
                                     bool *out_is_descending) {
  const cn_op *test = cn_defined_by(cn_operand(comparator->last, 0), CN_STABLEHLO_COMPARE);
  if (!test || test->block != comparator || cn_operand(test, 0)->type->element->kind == CN_TYPE_COMPLEX)
    return NULL;
  int64_t direction = cn_stablehlo_compare_comparison_direction(test);
  if (direction != CN_STABLEHLO_COMPARISON_DIRECTION_LT && direction != CN_STABLEHLO_COMPARISON_DIRECTION_GT)
    return NULL;
  for (size_t side = 0; side < 2; side++) {
    int steps_left = MAX_MIRROR_STEPS;
    *out_is_descending = (direction == CN_STABLEHLO_COMPARISON_DIRECTION_LT) == side;
    if (are_mirrored(lowering, comparator, cn_operand(test, side), cn_operand(test, 1 - side), &steps_left))
      return test;
  }
  return NULL;
}

static cn_sort_key compute_keys(cn_lowering *lowering, const cn_op *op, const cn_op *test,
                                bool is_descending) {
  size_t count = op->operands.count;
  cn_i64s shape = cn_shape(cn_operand(op, 0));
  cn_attr identity = cn_identity_map(lowering->context, shape.count);
  cn_type type = cn_tensor_type(shape, cn_register_integer(cn_operand(test, 0)->type->element));
  cn_structured_body body =
      cn_generic_begin(lowering, type, op->operands, cn_repeat_map(lowering, identity, count));
  cn_builder *builder = &body.builder;
  cn_value **arguments = CN_NEW(lowering->arena, cn_value *, 2 * count);
  for (size_t i = 0; i < 2 * count; i++) arguments[i] = body.inputs.items[i / 2];
  cn_value *number =
      cn_inline_scalar_operands(lowering, builder, test, (cn_values){arguments, 2 * count}).items[0];
  // Short of the total order the two zeros are equal, and NaNs have no place that they must take.
  if (number->type->kind == CN_TYPE_FLOAT &&
      cn_stablehlo_compare_compare_type(test) != CN_STABLEHLO_COMPARISON_TYPE_TOTALORDER) {
    cn_value *zero = cn_build_float(builder, number->type, 0);
    number = cn_emit_choice(builder, cn_arith_cmpf_build(builder, number, zero, CN_ARITH_CMPF_PREDICATE_OEQ),
                            zero, number);
  }
  cn_sort_key key =
      cn_scalar_sort_key(builder, number, cn_operand_is_unsigned(lowering, test, 0), is_descending);
  return (cn_sort_key){cn_generic_end(&body, key.value), key.bits};
}

cn_values cn_lower_sort(cn_lowering *lowering, const cn_op *op) {
  size_t dimension = (size_t)cn_sort_dimension(op);
  int64_t length = cn_shape(cn_operand(op, 0)).items[dimension];
  if (length == 1) return op->operands;
  bool is_descending = false;
  const cn_op *test = keyed_comparison(lowering, cn_op_body(op, 0), &is_descending);
  if (!test || length > INT32_MAX) return cn_merge_sort(lowering, op->operands, dimension, cn_op_body(op, 0));

  cn_value *positions =
      cn_sorted_positions(lowering, compute_keys(lowering, op, test, is_descending), dimension);
  cn_value **sorted = cn_copy_values(lowering, op->operands);
  for (size_t i = 0; i < op->operands.count; i++)
    sorted[i] = cn_permuted(lowering, sorted[i], positions, dimension);
  return (cn_values){sorted, op->operands.count};
}
