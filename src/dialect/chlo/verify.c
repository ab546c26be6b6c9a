// Types of the CHLO ops that are not plainly elementwise.
#include "dialect/chlo/broadcast.h"
#include "dialect/chlo/ops.h"
#include "dialect/stablehlo/types.h"

cn_i64s cn_chlo_broadcast_dimensions(cn_arena *arena, const cn_op *op, size_t operand, size_t rank) {
  size_t own_rank = cn_operand_type(op, operand)->shape.count;
  cn_attr given =
      op->id == CN_CHLO_BROADCAST_SELECT ? NULL : cn_chlo_broadcast_add_broadcast_dimensions_attr(op);
  if (given && own_rank && own_rank < rank) return cn_attr_i64s(given);
  return (cn_i64s){cn_i64s_sequence(arena, rank).items + (rank - own_rank), own_rank};
}

static cairn_status *broadcast_shape(cn_arena *arena, const cn_op *op, size_t rank, cn_i64s *out_shape) {
  int64_t *sizes = CN_NEW(arena, int64_t, rank);
  for (size_t i = 0; i < rank; i++) sizes[i] = 1;
  *out_shape = (cn_i64s){sizes, rank};
  for (size_t operand = 0; operand < op->operands.count; operand++) {
    cn_i64s shape = cn_operand_type(op, operand)->shape;
    cn_i64s places = cn_chlo_broadcast_dimensions(arena, op, operand, rank);
    CN_TRY(cn_check_count(op, "broadcast_dimensions", places.count, shape.count));
    CN_TRY(cn_check_dimensions(op, "broadcast_dimensions", places, rank));
    for (size_t i = 0; i < shape.count; i++) {
      int64_t *size = &sizes[places.items[i]];
      if (shape.items[i] == 1) continue;
      if (*size != 1 && !cn_may_be_equal(*size, shape.items[i]))
        return cn_op_error(op, "cannot broadcast sizes %" PRId64 " and %" PRId64 " together", *size,
                           shape.items[i]);
      *size = *size == 1 ? shape.items[i] : cn_max(*size, shape.items[i]);
    }
  }
  return NULL;
}

cairn_status *cn_chlo_infer_broadcasting(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type left = cn_operand_type(op, op->operands.count - 2),
          right = cn_operand_type(op, op->operands.count - 1);
  if (!cn_elements_compatible(left, right))
    return cn_op_error(op, "operands differ in element type: %s and %s", cn_type_text(left),
                       cn_type_text(right));
  cn_type element = op->id == CN_CHLO_BROADCAST_COMPARE ? cn_op_context(op)->i1 : left->element;
  if (op->id == CN_CHLO_BROADCAST_COMPLEX) element = cn_complex_type(element);
  size_t rank = 0;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type operand = cn_operand_type(op, i);
    *out_types = cn_type_with_element(operand, element);
    if (operand->unranked) return NULL;
    if (operand->shape.count > rank) rank = operand->shape.count;
  }
  cn_i64s shape;
  CN_TRY(broadcast_shape(arena, op, rank, &shape));
  *out_types = cn_tensor_type(shape, element);
  return NULL;
}

cairn_status *cn_chlo_infer_constant_like(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_attr value = cn_chlo_constant_like_value(op);
  if (!value->type || cn_type_is_shaped(value->type) || value->kind == CN_ATTR_TYPE ||
      value->kind == CN_ATTR_STRING)
    return cn_op_error(op, "the value must be a number");
  *out_types = cn_type_with_element(cn_operand_type(op, 0), value->type);
  return NULL;
}

cairn_status *cn_chlo_infer_top_k(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type operand = cn_operand_type(op, 0);
  size_t rank = operand->shape.count;
  int64_t count = cn_chlo_top_k_k(op);
  out_types[0] = operand;
  if (!operand->unranked) {
    int64_t *sizes = cn_arena_copy(arena, operand->shape.items, rank, sizeof *sizes);
    if (!rank || count < 0 || (sizes[rank - 1] != CN_DYNAMIC && sizes[rank - 1] < count))
      return cn_op_error(op, "cannot take %" PRId64 " elements along the last dimension of %s", count,
                         cn_type_text(operand));
    sizes[rank - 1] = count;
    out_types[0] = cn_tensor_type((cn_i64s){sizes, rank}, operand->element);
  }
  out_types[1] = cn_type_with_element(out_types[0], cn_op_context(op)->i32);
  return NULL;
}

// Group sizes are given once, or for each index of the dimensions that come before the ragged one in its
// role.
static cairn_status *check_group_sizes(cn_arena *arena, const cn_op *op, cn_i64s batch, cn_i64s role,
                                       int64_t ragged) {
  cn_type sizes = cn_chlo_ragged_dot_group_sizes(op)->type;
  if (sizes->shape.count == 1) return NULL;
  cn_i64s outer = cn_i64s_join(arena, batch, (cn_i64s){role.items, (size_t)cn_i64s_find(role, ragged)});
  cn_i64s shape =
      cn_i64s_join(arena, cn_i64s_gather(arena, cn_operand_type(op, 0)->shape, outer), CN_I64S(CN_DYNAMIC));
  return cn_check_compatible(op, "group_sizes", sizes, cn_tensor_type(shape, sizes->element));
}

cairn_status *cn_chlo_verify_ragged_dot(cn_arena *arena, const cn_op *op) {
  cn_attr numbers = cn_chlo_ragged_dot_ragged_dot_dimension_numbers(op);
  cn_i64s lhs = cn_operand_type(op, 0)->shape, rhs = cn_operand_type(op, 1)->shape;
  cn_i64s ragged = cn_chlo_ragged_dot_get_lhs_ragged_dimensions(numbers);
  cn_i64s group = cn_chlo_ragged_dot_get_rhs_group_dimensions(numbers);
  cn_dot_dimensions dot = cn_dot_dimensions_of(arena, op);
  CN_TRY(cn_check_precisions(op, cn_chlo_ragged_dot_precision_config(op), &cn_chlo_precision_def));
  CN_TRY(cn_check_dot_dimensions(op, &dot));
  CN_TRY(cn_check_count(op, "ragged dimensions", ragged.count, 1));
  CN_TRY(cn_check_dimensions(op, "lhs_ragged_dimensions", ragged, lhs.count));
  cn_i64s paired = cn_i64s_join(arena, dot.rhs_batch, dot.rhs_contracting);
  CN_TRY(cn_check_disjoint_dimensions(op, "rhs's side of the product", paired, group, rhs.count));

  cn_i64s rows = cn_other_dimensions(arena, lhs.count, dot.lhs_batch, dot.lhs_contracting);
  bool in_rows = cn_i64s_contains(rows, ragged.items[0]),
       in_sum = cn_i64s_contains(dot.lhs_contracting, ragged.items[0]);
  CN_TRY(cn_check_count(op, "group dimensions", group.count, in_rows));
  if (in_rows || in_sum)
    CN_TRY(
        check_group_sizes(arena, op, dot.lhs_batch, in_rows ? rows : dot.lhs_contracting, ragged.items[0]));
  else
    CN_TRY(check_group_sizes(arena, op, CN_NO_I64S, dot.lhs_batch, ragged.items[0]));
  cn_i64s sizes = cn_chlo_ragged_dot_group_sizes(op)->type->shape;
  int64_t group_count = sizes.items[sizes.count - 1];
  if (in_rows && !cn_may_be_equal(rhs.items[group.items[0]], group_count))
    return cn_op_error(op, "the group dimension of rhs must have size %" PRId64, group_count);

  cn_i64s shape =
      cn_i64s_join(arena, cn_i64s_gather(arena, lhs, cn_i64s_join(arena, dot.lhs_batch, rows)),
                   cn_i64s_gather(arena, rhs, cn_other_dimensions(arena, rhs.count, paired, group)));
  return cn_check_result_shape(op, in_sum ? cn_i64s_join(arena, CN_I64S(group_count), shape) : shape);
}

// Checks the slices that the body takes, and gives the length of the scan, which may be dynamic.
static cairn_status *check_scan_inputs(cn_arena *arena, const cn_op *op, int64_t *out_length) {
  cn_values inputs = cn_chlo_scan_inputs(op);
  int64_t dimension = cn_chlo_scan_dimension(op);
  bool is_given = cn_chlo_scan_scan_dim_size_attr(op);
  *out_length = is_given ? cn_chlo_scan_scan_dim_size(op) : CN_DYNAMIC;
  if (is_given ? *out_length < 0 : !inputs.count)
    return cn_op_error(op, "needs an input, or a scan_dim_size");
  for (size_t i = 0; i < inputs.count; i++) {
    cn_type input = inputs.items[i]->type;
    CN_TRY(cn_check_dimension(op, "dimension", dimension, input->shape.count));
    if (!cn_may_be_equal(*out_length, input->shape.items[dimension]))
      return cn_op_error(op, "input %zu must have length %" PRId64, i, *out_length);
    *out_length = cn_max(*out_length, input->shape.items[dimension]);
    cn_i64s others = cn_other_dimensions(arena, input->shape.count, CN_I64S(dimension), CN_NO_I64S);
    CN_TRY(cn_check_compatible(op, "the body's argument", cn_argument(cn_op_body(op, 0), i)->type,
                               cn_tensor_type(cn_i64s_gather(arena, input->shape, others), input->element)));
  }
  return NULL;
}

cairn_status *cn_chlo_infer_scan(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_values arguments = cn_op_body(op, 0)->arguments, returned = cn_returned_values(op, 0),
            inits = cn_chlo_scan_inits(op);
  CN_TRY(cn_check_count(op, "the body's arguments", arguments.count, op->operands.count));
  CN_TRY(cn_check_count(op, "results", op->results.count, returned.count));
  if (returned.count < inits.count) return cn_op_error(op, "the body must give each carried value");
  size_t output_count = returned.count - inits.count;
  int64_t length = 0, dimension = cn_chlo_scan_dimension(op);
  CN_TRY(check_scan_inputs(arena, op, &length));
  CN_TRY(cn_check_all_compatible(op, "the body's carried arguments",
                                 cn_values_slice(arguments, arguments.count - inits.count, inits.count),
                                 inits));
  CN_TRY(cn_check_all_compatible(op, "the body's carried results",
                                 cn_values_slice(returned, output_count, inits.count), inits));
  for (size_t i = 0; i < inits.count; i++) out_types[output_count + i] = inits.items[i]->type;
  for (size_t i = 0; i < output_count; i++) {
    cn_type slice = returned.items[i]->type;
    if (slice->kind != CN_TYPE_TENSOR) return cn_op_error(op, "the body must give tensors");
    CN_TRY(cn_check_dimension(op, "dimension", dimension, slice->shape.count + 1));
    int64_t *sizes = CN_NEW(arena, int64_t, slice->shape.count + 1);
    for (int64_t j = 0; j <= (int64_t)slice->shape.count; j++)
      sizes[j] = j == dimension ? length : slice->shape.items[j - (j > dimension)];
    out_types[i] = cn_tensor_type((cn_i64s){sizes, slice->shape.count + 1}, slice->element);
  }
  return NULL;
}
