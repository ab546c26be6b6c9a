// The rules of transform that one op can be held to. verify_calls.c has those that involve named sequences.
#include "dialect/checks.h"
#include "dialect/func/ops.h"
#include "dialect/transform/handle.h"

static cairn_status *check_kinds(const cn_op *op, const char *side, cn_fields fields,
                                 cn_values (*group_of)(const cn_op *op, size_t field)) {
  static const char *const words[] = {
      [CN_OP_HANDLE] = "op", [CN_VALUE_HANDLE] = "value", [CN_PARAMETER] = "parameter"};
  for (size_t field = 0, position = 0; field < fields.count; field++) {
    cn_values group = group_of(op, field);
    const char *kinds = fields.items[field].detail;
    for (size_t i = 0; i < group.count; i++, position++) {
      cn_handle_kind kind = cn_handle_kind_of(group.items[i]->type);
      if (!kind || !strstr(kinds, words[kind]))
        return cn_op_error(op, "%s #%zu must be a handle to a %s list, not %s", side, position, kinds,
                           cn_type_text(group.items[i]->type));
    }
  }
  return NULL;
}

cairn_status *cn_transform_verify_handles(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(check_kinds(op, "operand", op->def->operands, cn_operand_group));
  return check_kinds(op, "result", op->def->results, cn_result_group);
}

static cairn_status *check_steps(const cn_op *op, const cn_block *body, cn_types results) {
  if (!body) return cn_op_error(op, "needs a block");
  for (size_t i = 0; i < body->arguments.count; i++)
    if (!cn_handle_kind_of(cn_argument(body, i)->type))
      return cn_op_error(op, "expects block argument #%zu to be a handle or a parameter", i);
  CN_EACH_OP(step, body)
    if (step->def->dialect != &cn_transform_dialect)
      return cn_op_error(op, "expected children ops to be transform ops, but holds '%s'", step->def->name);
  const cn_op *end = body->last;
  if (end->id != CN_TRANSFORM_YIELD) return cn_op_error(op, "expected 'transform.yield' as terminator");
  return cn_check_types(op->id == CN_TRANSFORM_NAMED_SEQUENCE ? end : op, "yielded handle", end->operands,
                        "result", results);
}

static bool stands_in_script(const cn_op *op) {
  while ((op = cn_op_parent(op)))
    if (op->def->dialect == &cn_transform_dialect) return true;
  return false;
}

cairn_status *cn_transform_verify_sequence(cn_arena *arena, const cn_op *op) {
  for (size_t i = 0; i < op->region_count; i++) {
    const cn_block *body = cn_op_body(op, i);
    CN_TRY(check_steps(op, body, cn_types_of(arena, op->results)));
    if (op->operands.count || op->id == CN_TRANSFORM_FOREACH)
      CN_TRY(
          cn_check_types(op, "operand", op->operands, "block argument", cn_types_of(arena, body->arguments)));
    else if (!body->arguments.count || cn_handle_kind_of(cn_argument(body, 0)->type) != CN_OP_HANDLE)
      return cn_op_error(op, "expects the first block argument to be a handle to ops");
  }
  return NULL;
}

cairn_status *cn_transform_verify_named_sequence(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_func_verify_func(arena, op));
  if (stands_in_script(op)) return cn_op_error(op, "cannot be defined inside another transform op");
  if (cn_op_parent(op) && !cn_op_attr(cn_op_parent(op), CN_WITH_NAMED_SEQUENCE))
    return cn_op_error(op,
                       "expects the parent symbol table to have the '" CN_WITH_NAMED_SEQUENCE "' attribute");
  const cn_block *body = cn_op_body(op, 0);
  return body ? check_steps(op, body, cn_transform_named_sequence_function_type(op)->results) : NULL;
}

cairn_status *cn_transform_verify_positions(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_i64s positions = cn_transform_get_operand_raw_position_list(op);
  bool is_all = cn_transform_get_operand_is_all(op);
  if (is_all ? positions.count || cn_transform_get_operand_is_inverted(op) : !positions.count)
    return cn_op_error(op, "needs either 'all' or a list of positions");
  for (size_t i = 1; i < positions.count; i++)
    if (positions.items[i - 1] == positions.items[i])
      return cn_op_error(op, "expected the listed values to be unique");
  return NULL;
}

cairn_status *cn_transform_verify_split_handle(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (cn_transform_split_handle_overflow_result_attr(op) &&
      (uint64_t)cn_transform_split_handle_overflow_result(op) >= op->results.count)
    return cn_op_error(op, "overflow_result is not a valid result index");
  for (size_t i = 0; i < op->results.count; i++)
    if (cn_handle_kind_of(cn_result(op, i)->type) != cn_handle_kind_of(cn_operand(op, 0)->type))
      return cn_op_error(op, "expects results of the same kind as the operand");
  return NULL;
}

cairn_status *cn_transform_verify_replicate(cn_arena *arena, const cn_op *op) {
  return cn_check_types(op, "result", op->results, "handle",
                        cn_types_of(arena, cn_transform_replicate_handles(op)));
}

cairn_status *cn_transform_verify_descriptors(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const char *prefix =
      op->id == CN_TRANSFORM_APPLY_PATTERNS ? "transform.apply_patterns." : "transform.type_conversion.";
  CN_EACH_BLOCK(block, &op->regions[0]) {
    CN_EACH_OP(inner, block)
      if (inner->id == CN_UNREGISTERED_OP || strncmp(inner->def->name, prefix, strlen(prefix)) != 0)
        return cn_op_error(op, "expected children ops named %s*, but holds '%s'", prefix, inner->def->name);
  }
  return NULL;
}

cairn_status *cn_transform_verify_cast_and_call(cn_arena *arena, const cn_op *op) {
  if (!cn_transform_func_cast_and_call_function(op) == !cn_transform_func_cast_and_call_function_name(op))
    return cn_op_error(op, "expected either a function handle or a function name");
  return cn_transform_verify_descriptors(arena, op);
}
