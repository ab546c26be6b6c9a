// The rules of affine.
#include "dialect/affine/digits.h"
#include "dialect/affine/loops.h"
#include "dialect/checks.h"
#include "ir/fields.h"

static cairn_status *check_operand_count(const cn_op *op, cn_applied_map applied) {
  if (applied.operands.count == cn_affine_input_count(applied.map)) return NULL;
  return cn_op_error(op, "has %zu operands for %s, which takes %zu", applied.operands.count,
                     cn_attr_text(applied.map), cn_affine_input_count(applied.map));
}

cairn_status *cn_affine_verify_map_op(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_applied_map applied = cn_applied_map_of(op);
  CN_TRY(check_operand_count(op, applied));
  if (op->id != CN_AFFINE_APPLY)
    return applied.map->children.count ? NULL : cn_op_error(op, "needs a map with at least one result");
  if (applied.map->children.count != 1) return cn_op_error(op, "needs a map with one result");
  for (size_t i = cn_affine_map_dimension_count(applied.map); i < op->operands.count; i++)
    if (!cn_is_affine_symbol(cn_operand(op, i)) && cn_is_affine_dimension(cn_operand(op, i)))
      return cn_op_error(op, "operand #%zu varies with a loop, so it cannot be a symbol", i);
  return NULL;
}

cairn_status *cn_affine_verify_basis(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_i64s basis = cn_attr_i64s(op->attrs[0]);
  size_t digit_count = cn_affine_digits(op).count;
  if (!digit_count || (digit_count != basis.count && digit_count != basis.count + 1))
    return cn_op_error(op, "needs an index for each basis element, and at most one more");
  for (size_t i = 0; i < basis.count && op->id == CN_AFFINE_DELINEARIZE_INDEX; i++)
    if (basis.items[i] <= 0 && basis.items[i] != CN_DYNAMIC)
      return cn_op_error(op, "no basis element may be statically non-positive");
  return cn_check_dynamic(op, "basis", basis, cn_operand_group(op, 1));
}

static cairn_status *check_operands(const cn_op *op, cn_applied_map applied) {
  CN_TRY(check_operand_count(op, applied));
  for (size_t i = 0; i < applied.operands.count; i++) {
    bool is_dimension = i < cn_affine_map_dimension_count(applied.map);
    if (!(is_dimension ? cn_is_affine_dimension : cn_is_affine_symbol)(applied.operands.items[i]))
      return cn_op_error(op, "operand cannot be used as a %s", is_dimension ? "dimension id" : "symbol");
  }
  return NULL;
}

cairn_status *cn_affine_verify_access(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type memref = cn_affine_memref(op)->type;
  cn_applied_map subscripts = cn_affine_subscripts(op);
  if (subscripts.map->children.count != memref->shape.count)
    return cn_op_error(op, "affine map num results must equal memref rank");
  CN_TRY(check_operands(op, subscripts));
  if (op->id == CN_AFFINE_PREFETCH) return NULL;
  cn_type accessed = (cn_is_affine_store(op) ? cn_operand(op, 0) : cn_result(op, 0))->type;
  bool is_vector = op->id == CN_AFFINE_VECTOR_LOAD || op->id == CN_AFFINE_VECTOR_STORE;
  return cn_check_element(op, memref, is_vector ? accessed->element : accessed);
}

cairn_status *cn_affine_verify_for(cn_arena *arena, const cn_op *op) {
  if (cn_affine_for_step(op) <= 0) return cn_op_error(op, "needs a positive step");
  for (size_t side = 0; side < 2; side++) {
    CN_TRY(check_operands(op, cn_affine_bounds(op, side)));
    if (!op->attrs[side]->children.count)
      return cn_op_error(op, "expected %s bound map to have at least one result", side ? "upper" : "lower");
  }
  CN_TRY(cn_check_types(op, "initial value", cn_affine_for_inits(op), "result",
                        cn_types_of(arena, op->results)));
  cn_value counter = {.type = cn_op_context(op)->index};
  cn_types arguments = cn_types_of(arena, cn_values_join(arena, CN_VALUES(&counter), op->results));
  return cn_check_body(op, 0, arguments, &cn_affine_yield_op_def);
}

static cairn_status *check_groups(const cn_op *op, cn_attr groups, cn_attr map, size_t count) {
  bool fits = groups->kind == CN_ATTR_DENSE && groups->type->element == groups->context->i32 &&
              cn_element_count(groups->type) == (int64_t)count;
  int64_t total = 0;
  for (int64_t i = 0; fits && i < (int64_t)count; i++) {
    fits = cn_dense_integer(groups, i) > 0;
    total += cn_dense_integer(groups, i);
  }
  if (fits && total == (int64_t)map->children.count) return NULL;
  return cn_op_error(op, "needs one or more lower and upper bounds for each of its %zu counters", count);
}

static cairn_status *check_reductions(const cn_op *op) {
  cn_attrs kinds = cn_affine_parallel_reductions(op)->children;
  if (kinds.count != op->results.count)
    return cn_op_error(op, "a reduction must be specified for each output");
  for (size_t i = 0; i < kinds.count; i++) {
    const cn_affine_reduction *reduction =
        kinds.items[i]->kind == CN_ATTR_INTEGER ? cn_affine_reduction_of(kinds.items[i]->integer) : NULL;
    if (!reduction) return cn_op_error(op, "invalid reduction attribute");
    bool takes_floats =
        cn_op_def_of(cn_op_context(op), reduction->id)->operands.items[0].constraint & CN_OF_FLOAT;
    if (cn_result(op, i)->type->kind != (takes_floats ? CN_TYPE_FLOAT : CN_TYPE_INTEGER))
      return cn_op_error(op, "result type cannot match reduction attribute");
  }
  return NULL;
}

cairn_status *cn_affine_verify_parallel(cn_arena *arena, const cn_op *op) {
  cn_attrs steps = cn_affine_parallel_steps(op)->children;
  cn_type *counters = CN_NEW(arena, cn_type, steps.count);
  for (size_t i = 0; i < steps.count; i++) {
    counters[i] = cn_op_context(op)->index;
    if (steps.items[i]->kind != CN_ATTR_INTEGER || steps.items[i]->integer <= 0)
      return cn_op_error(op, "needs positive steps");
  }
  CN_TRY(cn_check_body(op, 0, (cn_types){counters, steps.count}, &cn_affine_yield_op_def));
  cn_attr lower = cn_affine_parallel_lower_bounds_map(op), upper = cn_affine_parallel_upper_bounds_map(op);
  CN_TRY(check_groups(op, cn_affine_parallel_lower_bounds_groups(op), lower, steps.count));
  CN_TRY(check_groups(op, cn_affine_parallel_upper_bounds_groups(op), upper, steps.count));
  if (op->operands.count != cn_affine_input_count(lower) + cn_affine_input_count(upper))
    return cn_op_error(op, "needs an operand for each dimension and symbol of its bounds");
  for (size_t side = 0; side < 2; side++) CN_TRY(check_operands(op, cn_affine_bounds(op, side)));
  return check_reductions(op);
}

cairn_status *cn_affine_verify_if(cn_arena *arena, const cn_op *op) {
  (void)arena;
  if (cn_affine_if_condition(op)->kind != CN_ATTR_AFFINE_SET)
    return cn_op_error(op, "needs an affine set as its condition");
  if (op->results.count && !cn_op_body(op, 1)) return cn_op_error(op, "has results, so it needs an else");
  CN_TRY(cn_check_body(op, 0, CN_NO_TYPES, &cn_affine_yield_op_def));
  if (cn_op_body(op, 1)) CN_TRY(cn_check_body(op, 1, CN_NO_TYPES, &cn_affine_yield_op_def));
  return check_operands(op, cn_applied_map_of(op));
}

cairn_status *cn_affine_verify_yield(cn_arena *arena, const cn_op *op) {
  const cn_op *parent = cn_op_parent(op);
  if (!parent || parent->def->dialect != &cn_affine_dialect)
    return cn_op_error(op, "only terminates affine.if/for/parallel regions");
  return cn_check_types(op, "operand", op->operands, "result", cn_types_of(arena, parent->results));
}
