// What the emitc dialect checks. The rest is the C compiler's to check.
#include "dialect/checks.h"
#include "dialect/emitc/types.h"

cairn_status *cn_emitc_verify_global(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_emitc_global_type(op);
  cn_attr value = cn_emitc_global_initial_value(op);
  if (!cn_is_dialect_type(type, &cn_emitc_array_def)) return cn_op_error(op, "must be an !emitc.array");
  if (!value || value->type == cn_emitc_contents_type(type)) return NULL;
  return cn_op_error(op, "has an initial value of type %s, which does not fit %s", cn_type_text(value->type),
                     cn_type_text(type));
}

cairn_status *cn_emitc_verify_get_global(const cn_symbol_table *symbols, const cn_op *op) {
  const cn_op *global = cn_symbol_find(symbols, cn_emitc_get_global_name(op));
  if (global && global->id == CN_EMITC_GLOBAL && cn_emitc_global_type(global) == cn_result(op, 0)->type)
    return NULL;
  return cn_op_error(op, "names no emitc.global of type %s", cn_type_text(cn_result(op, 0)->type));
}

cairn_status *cn_emitc_verify_conditional(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_result(op, 0)->type;
  if (cn_operand(op, 1)->type == type && cn_operand(op, 2)->type == type) return NULL;
  return cn_op_error(op, "must choose between two values of its result's type");
}

cairn_status *cn_emitc_infer_load(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_type place = cn_operand(op, 0)->type;
  if (!cn_is_dialect_type(place, &cn_emitc_lvalue_def))
    return cn_op_error(op, "needs an !emitc.lvalue, not %s", cn_type_text(place));
  *out_types = cn_emitc_inner_type(place);
  return NULL;
}

cairn_status *cn_emitc_verify_assign(cn_arena *arena, const cn_op *op) {
  cn_type held = NULL, given = cn_emitc_assign_value(op)->type;
  CN_TRY(cn_emitc_infer_load(arena, op, &held));
  return held == given
             ? NULL
             : cn_op_error(op, "cannot put %s in a place for %s", cn_type_text(given), cn_type_text(held));
}

static cairn_status *check_body(const cn_op *op, const cn_block *body, cn_type counter) {
  if (!body || !body->last || body->last->id != CN_EMITC_YIELD)
    return cn_op_error(op, "needs a body that ends in emitc.yield");
  if (body->arguments.count == (counter != NULL) && (!counter || cn_argument(body, 0)->type == counter))
    return NULL;
  return cn_op_error(op, "has a body with the wrong arguments");
}

cairn_status *cn_emitc_verify_for(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return check_body(op, cn_op_body(op, 0), cn_operand(op, 0)->type);
}

cairn_status *cn_emitc_verify_if(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_body(op, cn_op_body(op, 0), NULL));
  return cn_op_body(op, 1) ? check_body(op, cn_op_body(op, 1), NULL) : NULL;
}
