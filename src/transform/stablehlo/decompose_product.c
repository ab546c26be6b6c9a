// The products that are a dot_general with some preparation: einsum, unary_einsum and chlo.ragged_dot.
#include "dialect/chlo/ops.h"
#include "support/limits.h"
#include "transform/stablehlo/decompose.h"
#include <ctype.h>

typedef CN_LIST(int64_t) integer_list;

// A tensor with a letter for each dimension.
typedef struct term {
  cn_value *value;
  cn_i64s letters;
} term;

// Reads "ab,bc->ac" into one list of distinct letters for each operand, and one for the result.
static bool read_einsum(cn_arena *arena, const cn_op *op, term *out_terms) {
  const char *next = op->attrs[0]->data.data;
  for (size_t i = 0; i <= op->operands.count; i++) {
    integer_list letters = {0};
    for (; isalpha((unsigned char)*next) && !cn_i64s_contains(CN_SPAN(cn_i64s, letters), *next); next++)
      CN_PUSH(arena, &letters, (unsigned char)*next);
    out_terms[i] =
        (term){i < op->operands.count ? cn_operand(op, i) : cn_result(op, 0), CN_SPAN(cn_i64s, letters)};
    if (letters.count != out_terms[i].value->type->shape.count) return false;
    if (i == op->operands.count) break;
    const char *separator = i + 1 < op->operands.count ? "," : "->";
    if (strncmp(next, separator, strlen(separator)) != 0) return false;
    next += strlen(separator);
  }
  return !*next;
}

// Each letter has one size, and each of the result's comes from an operand.
static bool are_consistent(const term *terms, size_t operand_count) {
  for (size_t i = 0; i <= operand_count; i++) {
    for (size_t dimension = 0; dimension < terms[i].letters.count; dimension++) {
      bool has_source = i < operand_count;
      for (size_t other = 0; other < i; other++) {
        int64_t place = cn_i64s_find(terms[other].letters, terms[i].letters.items[dimension]);
        if (place >= 0 &&
            terms[other].value->type->shape.items[place] != terms[i].value->type->shape.items[dimension])
          return false;
        has_source |= place >= 0;
      }
      if (!has_source) return false;
    }
  }
  return true;
}

static term sum_unwanted(const cn_decomposer *decomposer, term operand, cn_i64s wanted) {
  integer_list summed = {0}, kept = {0};
  for (size_t i = 0; i < operand.letters.count; i++) {
    if (cn_i64s_contains(wanted, operand.letters.items[i]))
      CN_PUSH(decomposer->arena, &kept, operand.letters.items[i]);
    else
      CN_PUSH(decomposer->arena, &summed, (int64_t)i);
  }
  if (!summed.count) return operand;
  return (term){cn_hlo_sum(decomposer->builder, decomposer->arena, operand.value, CN_SPAN(cn_i64s, summed)),
                CN_SPAN(cn_i64s, kept)};
}

static cn_value *product(const cn_decomposer *decomposer, cn_value *lhs, cn_value *rhs,
                         const cn_dot_dimensions *dot, cn_type element) {
  cn_i64s shape = cn_in_product_order(decomposer->arena, dot, lhs->type->shape, rhs->type->shape);
  return cn_stablehlo_dot_general_build(decomposer->builder, cn_tensor_type(shape, element), lhs, rhs,
                                        cn_dot_dimensions_attr(element->context, dot));
}

static term contract(const cn_decomposer *decomposer, term lhs, term rhs, term result) {
  cn_arena *arena = decomposer->arena;
  lhs = sum_unwanted(decomposer, lhs, cn_i64s_join(arena, rhs.letters, result.letters));
  rhs = sum_unwanted(decomposer, rhs, cn_i64s_join(arena, lhs.letters, result.letters));
  cn_dot_dimensions dot = {0};
  for (size_t i = 0; i < lhs.letters.count; i++) {
    int64_t place = cn_i64s_find(rhs.letters, lhs.letters.items[i]);
    if (place < 0) continue;
    bool is_batch = cn_i64s_contains(result.letters, lhs.letters.items[i]);
    cn_i64s *left = is_batch ? &dot.lhs_batch : &dot.lhs_contracting,
            *right = is_batch ? &dot.rhs_batch : &dot.rhs_contracting;
    *left = cn_i64s_join(arena, *left, CN_I64S((int64_t)i));
    *right = cn_i64s_join(arena, *right, CN_I64S(place));
  }
  return (term){product(decomposer, lhs.value, rhs.value, &dot, result.value->type->element),
                cn_in_product_order(arena, &dot, lhs.letters, rhs.letters)};
}

cn_values cn_decompose_einsum(const cn_decomposer *decomposer, const cn_op *op) {
  term terms[3] = {0};
  if (!read_einsum(decomposer->arena, op, terms) || !are_consistent(terms, op->operands.count))
    return CN_NO_VALUES;
  term result = terms[op->operands.count];
  term unordered = op->id == CN_STABLEHLO_EINSUM ? contract(decomposer, terms[0], terms[1], result)
                                                 : sum_unwanted(decomposer, terms[0], result.letters);
  int64_t *order = CN_NEW(decomposer->arena, int64_t, result.letters.count);
  for (size_t i = 0; i < result.letters.count; i++)
    order[i] = cn_i64s_find(unordered.letters, result.letters.items[i]);
  cn_value *ordered = cn_stablehlo_transpose_build(decomposer->builder, unordered.value,
                                                   (cn_i64s){order, result.letters.count});
  return cn_decomposed(decomposer,
                       CN_VALUES(cn_hlo_convert(decomposer->builder, ordered, result.value->type->element)));
}

// Where each group ends: the running sums of `sizes` along its last dimension.
static cn_value *group_ends(const cn_decomposer *decomposer, cn_value *sizes) {
  cn_builder *builder = decomposer->builder;
  cn_i64s shape = sizes->type->shape;
  int64_t last = (int64_t)shape.count - 1, count = shape.items[last];
  cn_type square = cn_tensor_type(CN_I64S(count, count), builder->context->i64);
  cn_value *row = cn_stablehlo_iota_build(builder, square, 0);
  cn_value *triangle = cn_stablehlo_compare_build(builder, row, cn_stablehlo_iota_build(builder, square, 1),
                                                  CN_STABLEHLO_COMPARISON_DIRECTION_LE);
  cn_dot_dimensions dot = {.lhs_contracting = CN_I64S(last), .rhs_contracting = CN_I64S(0)};
  return product(decomposer, sizes, cn_hlo_convert(builder, triangle, square->element), &dot,
                 square->element);
}

// A copy of lhs for each group, along a new last dimension, with zeros outside that group. The leading
// dimensions of the group sizes are the dimensions `outer` of lhs.
static cn_value *split_into_groups(const cn_decomposer *decomposer, const cn_op *op, int64_t ragged,
                                   cn_i64s outer) {
  cn_builder *builder = decomposer->builder;
  cn_arena *arena = decomposer->arena;
  cn_value *lhs = cn_operand(op, 0),
           *sizes = cn_hlo_convert(builder, cn_chlo_ragged_dot_group_sizes(op), builder->context->i64);
  size_t rank = lhs->type->shape.count, outer_count = sizes->type->shape.count - 1;
  cn_i64s shape = cn_i64s_join(arena, lhs->type->shape, CN_I64S(sizes->type->shape.items[outer_count]));
  cn_i64s places = cn_i64s_join(arena, (cn_i64s){outer.items, outer_count}, CN_I64S((int64_t)rank));
  cn_value *ends = group_ends(decomposer, sizes);
  cn_value *starts =
      cn_hlo_broadcast(builder, cn_stablehlo_subtract_build(builder, ends, sizes), shape, places);
  cn_value *position = cn_stablehlo_iota_build(builder, starts->type, ragged);
  cn_value *has_started =
      cn_stablehlo_compare_build(builder, position, starts, CN_STABLEHLO_COMPARISON_DIRECTION_GE);
  cn_value *has_not_ended =
      cn_stablehlo_compare_build(builder, position, cn_hlo_broadcast(builder, ends, shape, places),
                                 CN_STABLEHLO_COMPARISON_DIRECTION_LT);
  cn_value *is_inside = cn_stablehlo_and_build(builder, has_started, has_not_ended);
  cn_value *copies = cn_hlo_broadcast(builder, lhs, shape, cn_i64s_sequence(arena, rank));
  return cn_stablehlo_select_build(builder, is_inside, copies, cn_hlo_like(builder, copies, 0));
}

cn_values cn_decompose_ragged_dot(const cn_decomposer *decomposer, const cn_op *op) {
  cn_arena *arena = decomposer->arena;
  cn_attr numbers = cn_chlo_ragged_dot_ragged_dot_dimension_numbers(op);
  cn_dot_dimensions dot = cn_dot_dimensions_of(arena, op);
  cn_value *lhs = cn_operand(op, 0), *rhs = cn_operand(op, 1);
  cn_type element = cn_result_type(op, 0)->element;
  size_t rank = lhs->type->shape.count;
  int64_t ragged = cn_chlo_ragged_dot_get_lhs_ragged_dimensions(numbers).items[0];
  if (rank == CN_MAX_RANK) return CN_NO_VALUES;
  if (cn_i64s_contains(dot.lhs_batch, ragged))
    return cn_decomposed(decomposer, CN_VALUES(product(decomposer, lhs, rhs, &dot, element)));

  cn_i64s rows = cn_other_dimensions(arena, rank, dot.lhs_batch, dot.lhs_contracting);
  bool in_rows = cn_i64s_contains(rows, ragged);
  lhs = split_into_groups(decomposer, op, ragged,
                          cn_i64s_join(arena, dot.lhs_batch, in_rows ? rows : dot.lhs_contracting));
  if (in_rows) {
    dot.lhs_contracting = cn_i64s_join(arena, dot.lhs_contracting, CN_I64S((int64_t)rank));
    dot.rhs_contracting =
        cn_i64s_join(arena, dot.rhs_contracting, cn_chlo_ragged_dot_get_rhs_group_dimensions(numbers));
    return cn_decomposed(decomposer, CN_VALUES(product(decomposer, lhs, rhs, &dot, element)));
  }
  // The groups come out as the last of the rows, and belong in front.
  cn_value *sums = product(decomposer, lhs, rhs, &dot, element);
  cn_i64s groups = CN_I64S((int64_t)(dot.lhs_batch.count + rows.count));
  cn_i64s order =
      cn_i64s_join(arena, groups, cn_other_dimensions(arena, sums->type->shape.count, groups, CN_NO_I64S));
  return cn_decomposed(decomposer, CN_VALUES(cn_stablehlo_transpose_build(decomposer->builder, sums, order)));
}
