// The type rules of arith.
#include "dialect/arith/ops.h"
#include "dialect/checks.h"

cairn_status *cn_arith_infer_constant(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_attr value = cn_arith_constant_value(op);
  if (value->kind != CN_ATTR_INTEGER && value->kind != CN_ATTR_FLOAT && value->kind != CN_ATTR_DENSE &&
      value->kind != CN_ATTR_RESOURCE)
    return cn_op_error(op, "value must be an integer, a float or dense elements");
  out_types[0] = value->type;
  return NULL;
}

cairn_status *cn_arith_infer_select(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_arith_select_true_value(op)->type;
  return NULL;
}

cairn_status *cn_arith_verify_constant(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_arith_constant_value(op)->type;
  if (type->signedness != CN_SIGNLESS) return cn_op_error(op, "needs a signless integer type");
  return cn_check_types(op, "result", op->results, "value", CN_TYPES(type));
}

cairn_status *cn_arith_verify_select(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_verify_equal_operands(arena, op));
  cn_type condition = cn_arith_select_condition(op)->type, type = cn_arith_select_true_value(op)->type;
  if (cn_type_is_shaped(condition) && condition != cn_type_with_element(type, condition->element))
    return cn_op_error(op, "condition must be an i1, or have the shape of %s", cn_type_text(type));
  return cn_check_types(op, "result", op->results, "operand", CN_TYPES(type));
}

cairn_status *cn_arith_verify_carry(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_verify_equal_operands(arena, op));
  return cn_check_types(op, "sum", cn_values_slice(op->results, 0, 1), "operand",
                        CN_TYPES(cn_operand(op, 0)->type));
}

static cairn_status *check_cast(const cn_op *op, bool is_right, const char *rule) {
  if (is_right) return NULL;
  return cn_op_error(op, "operand type '%s' and result type '%s' are cast incompatible: %s",
                     cn_type_text(cn_operand(op, 0)->type), cn_type_text(cn_result(op, 0)->type), rule);
}

static cn_type cast_from(const cn_op *op) { return cn_element_type(cn_operand(op, 0)->type); }
static cn_type cast_to(const cn_op *op) { return cn_element_type(cn_result(op, 0)->type); }

cairn_status *cn_arith_verify_extension(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_cast(op, cast_to(op)->width > cast_from(op)->width, "the result must be wider");
}

cairn_status *cn_arith_verify_truncation(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (op->id == CN_ARITH_TRUNCF && cn_arith_truncf_roundingmode(op))
    return cn_op_unsupported(op, "can round only to nearest, ties to even");
  return check_cast(op, cast_to(op)->width < cast_from(op)->width, "the result must be narrower");
}

cairn_status *cn_arith_verify_index_cast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_cast(op, cast_to(op)->kind != cast_from(op)->kind, "just one side must be index");
}
