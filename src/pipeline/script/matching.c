// The steps that find ops and values in the payload, or test what was found.
#include "dialect/linalg/ops.h"
#include "dialect/tensor/ops.h"
#include "ir/text/printer.h"
#include "pipeline/script/script.h"
#include "transform/loops/hoist.h"
#include "transform/structured/tile.h"

static bool has_listed_name(const cn_op *op, cn_attr names) {
  for (size_t i = 0; i < names->children.count; i++)
    if (cn_text_is(names->children.items[i]->data, op->def->name)) return true;
  return false;
}

static bool is_of_family(const cn_op *op, int64_t interface) {
  if (interface == CN_TRANSFORM_INTERFACE_LOOP_LIKE_INTERFACE) return cn_is_loop(op);
  return cn_is_linalg(op) || (interface == CN_TRANSFORM_INTERFACE_TILING_INTERFACE &&
                              (op->id == CN_TENSOR_PAD || op->id == CN_LINALG_SOFTMAX));
}

static bool has_attrs(const cn_op *op, cn_attrs entries) {
  for (size_t i = 0; i < entries.count; i += 2)
    if (cn_op_attr(op, entries.items[i]->data.data) != entries.items[i + 1]) return false;
  return true;
}

// One type stands for all operands.
static bool has_operand_types(const cn_op *op, cn_attrs types) {
  if (types.count != 1 && types.count != op->operands.count) return false;
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_operand(op, i)->type != types.items[types.count == 1 ? 0 : i]->type) return false;
  return true;
}

static bool passes_tests(const cn_op *step, const cn_op *op) {
  cn_attr names = cn_transform_structured_match_ops(step),
          attrs = cn_transform_structured_match_op_attrs(step);
  cn_attr operand_types = cn_transform_structured_match_filter_operand_types(step);
  cn_attr interface = cn_transform_structured_match_interface_attr(step);
  cn_type result_type = cn_transform_structured_match_filter_result_type(step);
  return (!names || has_listed_name(op, names)) && (!interface || is_of_family(op, interface->integer)) &&
         (!attrs || has_attrs(op, attrs->children)) &&
         (!result_type || (op->results.count == 1 && cn_result(op, 0)->type == result_type)) &&
         (!operand_types || has_operand_types(op, operand_types->children));
}

static cairn_status *run_match(cn_script *script, cn_op *step) {
  cn_op *root;
  CN_TRY(cn_only_op(script, step, cn_operand(step, 0), &root));
  cn_op_list ops = cn_ops_under(script, root);
  for (size_t i = 0; i < ops.count; i++)
    if (passes_tests(step, ops.items[i])) cn_give_op(script, step, 0, ops.items[i]);
  return NULL;
}

static cairn_status *select_by_name(cn_script *script, const cn_op *step, cn_op *target) {
  if (cn_text_is(cn_transform_select_op_name(step)->data, target->def->name))
    cn_give_op(script, step, 0, target);
  return NULL;
}

static cn_op *next_parent(const cn_op *step, cn_op *op) {
  cn_attr name = cn_transform_get_parent_op_op_name(step);
  bool wants_isolated = cn_transform_get_parent_op_isolated_from_above(step);
  do op = cn_op_parent(op);
  while (op && ((wants_isolated && !cn_op_has_trait(op, CN_ISOLATED)) ||
                (name && !cn_text_is(name->data, op->def->name))));
  return op;
}

static cairn_status *run_get_parent(cn_script *script, cn_op *step) {
  cn_items targets = cn_items_of(script, cn_operand(step, 0));
  cn_map seen = {0};
  for (size_t i = 0; i < targets.count; i++) {
    cn_op *parent = targets.items[i].op;
    for (int64_t n = cn_max(cn_transform_get_parent_op_nth_parent(step), 1); n && parent; n--)
      parent = next_parent(step, parent);
    if (!parent && cn_transform_get_parent_op_allow_empty_results(step)) return NULL;
    if (!parent) return cn_mismatch(script, step, "could not find a parent op that matches all requirements");
    if (cn_transform_get_parent_op_deduplicate(step) && cn_map_get(&seen, parent)) continue;
    cn_map_put(script->scratch, &seen, parent, parent);
    cn_give_op(script, step, 0, parent);
  }
  return NULL;
}

static cairn_status *get_producer(cn_script *script, const cn_op *step, cn_op *target) {
  uint64_t position = (uint64_t)cn_transform_get_producer_of_operand_operand_number(step);
  cn_op *producer = position < target->operands.count ? cn_operand(target, position)->op : NULL;
  if (!producer)
    return cn_mismatch(script, step, "could not find a producer for operand number: %lld of '%s'",
                       (long long)position, target->def->name);
  cn_give_op(script, step, 0, producer);
  return NULL;
}

static cairn_status *run_get_consumers(cn_script *script, cn_op *step) {
  if (!cn_items_of(script, cn_operand(step, 0)).count) return NULL;
  cn_op *target;
  CN_TRY(cn_only_op(script, step, cn_operand(step, 0), &target));
  uint64_t position = (uint64_t)cn_transform_get_consumers_of_result_result_number(step);
  if (position >= target->results.count) return cn_op_error(step, "result number overflow");
  CN_EACH_USE(use, cn_result(target, position)) cn_give_op(script, step, 0, use->user);
  return NULL;
}

// transform.get_result has the fields of transform.get_operand.
static cairn_status *get_values(cn_script *script, const cn_op *step, cn_op *target) {
  cn_values values = step->id == CN_TRANSFORM_GET_OPERAND ? target->operands : target->results;
  cn_i64s written = cn_transform_get_operand_raw_position_list(step);
  CN_LIST(int64_t) positions = {0};
  for (size_t i = 0; i < written.count; i++) {
    int64_t position = written.items[i] + (written.items[i] < 0 ? (int64_t)values.count : 0);
    if ((uint64_t)position >= values.count || cn_i64s_contains(CN_SPAN(cn_i64s, positions), position))
      return cn_mismatch(script, step, "position %lld is repeated or out of range: '%s' has %zu",
                         (long long)written.items[i], target->def->name, values.count);
    CN_PUSH(script->scratch, &positions, position);
  }
  bool takes_others = cn_transform_get_operand_is_all(step) || cn_transform_get_operand_is_inverted(step);
  for (size_t i = 0; i < (takes_others ? values.count : positions.count); i++)
    if (!takes_others || !cn_i64s_contains(CN_SPAN(cn_i64s, positions), (int64_t)i))
      cn_add_item(script, cn_result(step, 0),
                  (cn_item){.value = values.items[takes_others ? (int64_t)i : positions.items[i]]});
  return NULL;
}

static cairn_status *run_get_defining_op(cn_script *script, cn_op *step) {
  cn_items values = cn_items_of(script, cn_operand(step, 0));
  for (size_t i = 0; i < values.count; i++) {
    if (!values.items[i].value->op)
      return cn_mismatch(script, step, "cannot get defining op of block argument");
    cn_give_op(script, step, 0, values.items[i].value->op);
  }
  return NULL;
}

static cairn_status *run_get_type(cn_script *script, cn_op *step) {
  cn_items values = cn_items_of(script, cn_operand(step, 0));
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i].value->type;
    if (cn_transform_get_type_elemental(step)) type = cn_element_type(type);
    cn_add_item(script, cn_result(step, 0), (cn_item){.attr = cn_type_attr(type)});
  }
  return NULL;
}

static cairn_status *run_match_name(cn_script *script, cn_op *step) {
  cn_op *op;
  CN_TRY(cn_only_op(script, step, cn_operand(step, 0), &op));
  if (has_listed_name(op, cn_transform_match_operation_name_op_names(step))) return NULL;
  return cn_mismatch(script, step, "wrong operation name: '%s'", op->def->name);
}

static cairn_status *run_match_empty(cn_script *script, cn_op *step) {
  return cn_items_of(script, cn_operand(step, 0)).count ? cn_mismatch(script, step, "operation is not empty")
                                                        : NULL;
}

static cairn_status *run_compare(cn_script *script, cn_op *step) {
  cn_items left = cn_items_of(script, cn_operand(step, 0)), right = cn_items_of(script, cn_operand(step, 1));
  if (left.count != right.count)
    return cn_mismatch(script, step, "parameters have different payload lengths (%zu vs %zu)", left.count,
                       right.count);
  int64_t predicate = cn_transform_match_param_cmpi_predicate(step);
  for (size_t i = 0; i < left.count; i++) {
    cn_attr a = left.items[i].attr, b = right.items[i].attr;
    if (a->kind != CN_ATTR_INTEGER || b->kind != CN_ATTR_INTEGER || a->type != b->type)
      return cn_op_error(step, "compares %s with %s, which are not integers of one type", cn_attr_text(a),
                         cn_attr_text(b));
    int64_t x = a->integer, y = b->integer;
    const bool outcomes[] = {x == y, x != y, x<y, x <= y, x> y, x >= y};
    if (!outcomes[predicate])
      return cn_mismatch(script, step, "expected parameter to be '%s' %lld, got %lld",
                         cn_transform_predicate_def.cases.items[predicate], (long long)y, (long long)x);
  }
  return NULL;
}

const cn_step cn_matching_steps[] = {
    {CN_TRANSFORM_STRUCTURED_MATCH, .run = run_match},
    {CN_TRANSFORM_SELECT, .each = select_by_name},
    {CN_TRANSFORM_GET_PARENT_OP, .run = run_get_parent},
    {CN_TRANSFORM_GET_PRODUCER_OF_OPERAND, .each = get_producer},
    {CN_TRANSFORM_GET_CONSUMERS_OF_RESULT, .run = run_get_consumers},
    {CN_TRANSFORM_GET_OPERAND, .each = get_values},
    {CN_TRANSFORM_GET_RESULT, .each = get_values},
    {CN_TRANSFORM_GET_DEFINING_OP, .run = run_get_defining_op},
    {CN_TRANSFORM_GET_TYPE, .run = run_get_type},
    {CN_TRANSFORM_MATCH_OPERATION_NAME, .run = run_match_name},
    {CN_TRANSFORM_MATCH_OPERATION_EMPTY, .run = run_match_empty},
    {CN_TRANSFORM_MATCH_PARAM_CMPI, .run = run_compare},
    {0},
};
