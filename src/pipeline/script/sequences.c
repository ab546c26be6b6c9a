// The steps that run other steps.
#include "ir/module.h"
#include "pipeline/script/script.h"

static cn_items *lists_of(cn_script *script, cn_values handles) {
  cn_items *lists = CN_NEW(script->scratch, cn_items, handles.count + 1);
  for (size_t i = 0; i < handles.count; i++) lists[i] = cn_items_of(script, handles.items[i]);
  return lists;
}

static void give_all(cn_script *script, cn_values results, const cn_items *lists) {
  for (size_t i = 0; i < results.count; i++) cn_add_items(script, results.items[i], lists[i]);
}

static cairn_status *call(cn_script *script, const cn_op *step, cn_attr name, const cn_items *arguments,
                          bool suppresses, cn_items **out_yielded) {
  const cn_block *body = cn_op_body(cn_find_sequence(&script->symbols, name), 0);
  if (!body)
    return cn_op_error(step, "runs the unresolved external named sequence @%s",
                       cn_symbol_leaf(name)->data.data);
  for (size_t i = 0; i < script->handles.count; i++)
    if (cn_value_block(script->handles.items[i]->name) == body)
      return cn_op_error(step, "runs @%s from within itself: recursion not allowed",
                         cn_symbol_leaf(name)->data.data);
  return cn_run_steps(script, body, arguments, suppresses, out_yielded);
}

static cairn_status *run_include(cn_script *script, cn_op *step) {
  cn_items *yielded;
  CN_TRY(call(script, step, cn_transform_include_target(step), lists_of(script, step->operands),
              cn_transform_include_failure_propagation_mode(step) == CN_TRANSFORM_FAILURES_SUPPRESS,
              &yielded));
  give_all(script, step->results, yielded);
  return NULL;
}

static cairn_status *run_sequence(cn_script *script, cn_op *step) {
  const cn_block *body = cn_op_body(step, 0);
  cn_items *arguments = lists_of(script, step->operands), *yielded;
  if (!step->operands.count) {
    if (body->arguments.count != 1)
      return cn_op_error(step, "expects operands to be provided for a nested op");
    CN_PUSH(script->scratch, arguments, (cn_item){.op = script->root});
  }
  CN_TRY(cn_run_steps(script, body, arguments,
                      cn_transform_sequence_failure_propagation_mode(step) == CN_TRANSFORM_FAILURES_SUPPRESS,
                      &yielded));
  give_all(script, step->results, yielded);
  return NULL;
}

static cairn_status *run_foreach(cn_script *script, cn_op *step) {
  size_t count = step->operands.count;
  cn_items *lists = lists_of(script, step->operands), *turn = CN_NEW(script->scratch, cn_items, count);
  size_t turns = lists[0].count;
  for (size_t i = 1; i < count; i++) {
    if (lists[i].count != turns && !cn_transform_foreach_with_zip_shortest(step))
      return cn_mismatch(script, step,
                         "prior targets' payload size (%zu) differs from payload size (%zu) of target #%zu",
                         turns, lists[i].count, i);
    if (lists[i].count < turns) turns = lists[i].count;
  }
  for (size_t position = 0; position < turns; position++) {
    for (size_t i = 0; i < count; i++) turn[i] = (cn_items){lists[i].items + position, 1};
    cn_items *yielded;
    CN_TRY(cn_run_steps(script, cn_op_body(step, 0), turn, false, &yielded));
    give_all(script, step->results, yielded);
  }
  return NULL;
}

static cairn_status *run_alternatives(cn_script *script, cn_op *step) {
  cn_items originals = cn_items_of(script, cn_transform_alternatives_scope(step));
  if (!step->operands.count) CN_PUSH(script->scratch, &originals, (cn_item){.op = script->root});
  for (size_t i = 0; i < originals.count; i++) {
    const cn_op *original = originals.items[i].op;
    CN_TRY(cn_check_outside_script(step, original));
    if (!cn_op_has_trait(original, CN_ISOLATED) || !original->block)
      return cn_op_error(step, "needs a scope that is isolated from above, inside the payload");
  }
  // Copies stand in a module of their own, so that they count as alive.
  cn_block *stage = cn_op_body(cn_module_create(step->location), 0);
  for (size_t region = 0; region < step->region_count; region++) {
    cn_builder builder = {.context = script->context, .block = stage};
    cn_items copies = {0}, *yielded;
    for (size_t i = 0; i < originals.count; i++)
      CN_PUSH(script->scratch, &copies,
              (cn_item){
                  .op = cn_clone(&builder, originals.items[i].op, &(cn_mapping){.arena = script->scratch})});
    cairn_status *status = cn_run_steps(script, cn_op_body(step, region), &copies, false, &yielded);
    if (cn_pass_over(script, status)) {
      CN_EACH_OP(copy, stage) cn_op_erase(copy);
      continue;
    }
    CN_TRY(status);
    for (size_t i = 0; i < copies.count; i++) {
      cn_op_insert(copies.items[i].op, originals.items[i].op->block, originals.items[i].op);
      cn_op_replace(originals.items[i].op, copies.items[i].op->results);
    }
    give_all(script, step->results, yielded);
    return NULL;
  }
  return cn_mismatch(script, step, "all alternatives failed");
}

// Sets `out_yielded` to null if the matcher does not apply to `op`. `arguments` has a free first place.
static cairn_status *match(cn_script *script, const cn_op *step, cn_attr matcher, cn_op *op,
                           cn_items *arguments, cn_items **out_yielded) {
  cn_item subject = {.op = op};
  arguments[0] = (cn_items){&subject, 1};
  cairn_status *status = call(script, step, matcher, arguments, false, out_yielded);
  arguments[0] = (cn_items){0};
  if (!cn_pass_over(script, status)) return status;
  *out_yielded = NULL;
  return NULL;
}

static cairn_status *collect_under(cn_script *script, const cn_op *step, cn_op *root) {
  cn_op_list ops = cn_ops_under(script, root);
  for (size_t i = 0; i < ops.count; i++) {
    cn_items subject, *yielded;
    CN_TRY(
        match(script, step, cn_transform_collect_matching_matcher(step), ops.items[i], &subject, &yielded));
    if (yielded) give_all(script, step->results, yielded);
  }
  return NULL;
}

static cairn_status *match_and_act(cn_script *script, const cn_op *step, cn_op *op, cn_items *arguments) {
  cn_attrs matchers = cn_transform_foreach_match_matchers(step)->children;
  cn_values outputs = cn_transform_foreach_match_forwarded_outputs(step);
  for (size_t i = 0; i < matchers.count; i++) {
    cn_items *matched, *yielded;
    CN_TRY(match(script, step, matchers.items[i], op, arguments, &matched));
    if (!matched) continue;
    CN_TRY(call(script, step, cn_transform_foreach_match_actions(step)->children.items[i], matched, false,
                &yielded));
    for (size_t j = 0; j < outputs.count && !cn_transform_foreach_match_flatten_results(step); j++)
      if (yielded[j].count != 1)
        return cn_op_error(step,
                           "has an action that yields %zu items for one result, without flatten_results",
                           yielded[j].count);
    give_all(script, outputs, yielded);
    break;
  }
  return NULL;
}

static cairn_status *act_under(cn_script *script, const cn_op *step, cn_op *root) {
  cn_give_op(script, step, 0, root);
  cn_items *arguments = lists_of(script, step->operands);
  cn_op_list ops = cn_ops_under(script, root);
  if (!cn_transform_foreach_match_restrict_root(step)) ops.count--;
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->block || ops.items[i] == root)
      CN_TRY(match_and_act(script, step, ops.items[i], arguments));
  return NULL;
}

const cn_step cn_sequence_steps[] = {
    {CN_TRANSFORM_INCLUDE, .run = run_include},
    {CN_TRANSFORM_SEQUENCE, .run = run_sequence},
    {CN_TRANSFORM_FOREACH, .run = run_foreach},
    {CN_TRANSFORM_ALTERNATIVES, .run = run_alternatives},
    {CN_TRANSFORM_COLLECT_MATCHING, .each = collect_under},
    {CN_TRANSFORM_FOREACH_MATCH, .each = act_under},
    {0},
};
