// The steps that make handles from other handles, and those that mark or show what a handle lists.
#include "ir/location.h"
#include "ir/text/printer.h"
#include "ir/verify.h"
#include "pipeline/script/script.h"

// A cast is a merge of one handle.
static cairn_status *run_merge(cn_script *script, cn_op *step) {
  bool deduplicates = step->id == CN_TRANSFORM_MERGE_HANDLES && cn_transform_merge_handles_deduplicate(step);
  cn_map seen = {0};
  for (size_t operand = 0; operand < step->operands.count; operand++) {
    cn_items items = cn_items_of(script, cn_operand(step, operand));
    for (size_t i = 0; i < items.count; i++) {
      if (cn_map_get(&seen, items.items[i].op)) continue;
      if (deduplicates) cn_map_put(script->scratch, &seen, items.items[i].op, step);
      cn_add_item(script, cn_result(step, 0), items.items[i]);
    }
  }
  return NULL;
}

static bool is_true_or_absent(cn_attr flag) { return !flag || flag->integer; }

static cairn_status *run_split(cn_script *script, cn_op *step) {
  cn_items items = cn_items_of(script, cn_operand(step, 0));
  size_t count = step->results.count;
  cn_attr overflow = cn_transform_split_handle_overflow_result_attr(step);
  bool may_lack =
      !is_true_or_absent(cn_transform_split_handle_fail_on_payload_too_small_attr(step)) ||
      (!items.count && is_true_or_absent(cn_transform_split_handle_pass_through_empty_handle_attr(step)));
  if ((items.count > count && !overflow) || (items.count < count && !may_lack))
    return cn_mismatch(script, step, "handle expected to contain %zu payloads but it contains %zu payloads",
                       count, items.count);
  for (size_t i = 0; i < items.count; i++)
    cn_add_item(script, cn_result(step, i < count ? i : (size_t)overflow->integer), items.items[i]);
  return NULL;
}

static cairn_status *replicate_once(cn_script *script, const cn_op *step, cn_op *pattern) {
  (void)pattern;
  for (size_t i = 0; i < step->results.count; i++)
    cn_add_items(script, cn_result(step, i), cn_items_of(script, cn_operand(step, i + 1)));
  return NULL;
}

static cairn_status *run_count(cn_script *script, cn_op *step) {
  int64_t count = (int64_t)cn_items_of(script, cn_operand(step, 0)).count;
  cn_add_item(script, cn_result(step, 0), (cn_item){.attr = cn_integer_attr(script->context->i64, count)});
  return NULL;
}

static cairn_status *run_constant(cn_script *script, cn_op *step) {
  cn_add_item(script, cn_result(step, 0), (cn_item){.attr = cn_transform_param_constant_value(step)});
  return NULL;
}

static cairn_status *run_annotate(cn_script *script, cn_op *step) {
  cn_items targets = cn_items_of(script, cn_operand(step, 0));
  cn_items values = cn_items_of(script, cn_transform_annotate_param(step));
  if (!cn_transform_annotate_param(step))
    CN_PUSH(script->scratch, &values, (cn_item){.attr = cn_unit_attr(script->context)});
  if (values.count != 1 && values.count != targets.count)
    return cn_mismatch(script, step, "parameter and target have different payload lengths (%zu vs %zu)",
                       values.count, targets.count);
  for (size_t i = 0; i < targets.count; i++) {
    cn_op *target = targets.items[i].op;
    cn_op_set_attr(target, cn_transform_annotate_name(step)->data.data,
                   values.items[values.count == 1 ? 0 : i].attr);
    // The name may be one of the op's own, which later steps rely on.
    if (target->id != CN_UNREGISTERED_OP) CN_TRY(cn_verify_fields(target));
  }
  return NULL;
}

static cairn_status *run_print(cn_script *script, cn_op *step) {
  cn_context_observer *observer = script->context->observer;
  if (!observer) return NULL;
  cn_items targets = cn_items_of(script, cn_transform_print_target(step));
  if (!step->operands.count) CN_PUSH(script->scratch, &targets, (cn_item){.op = script->root});
  cn_attr name = cn_transform_print_name(step);
  cn_buffer text = {.arena = script->scratch};
  cn_buffer_format(&text, "[[[ IR printer: %s%s%s]]]\n", name ? name->data.data : "", name ? " " : "",
                   step->operands.count ? "" : "top-level ");
  for (size_t i = 0; i < targets.count; i++)
    cn_write_op(&text, targets.items[i].op, (cn_print_options){.local_scope = true});
  observer->print(observer, cn_buffer_text(&text));
  return NULL;
}

static cairn_status *run_remark(cn_script *script, cn_op *step) {
  cn_items items = cn_items_of(script, cn_operand(step, 0));
  bool lists_ops = cn_handle_kind_of(cn_operand(step, 0)->type) == CN_OP_HANDLE;
  for (size_t i = 0; i < items.count; i++) {
    const cn_op *op = lists_ops ? items.items[i].op : items.items[i].value->op;
    cn_report(CN_SEVERITY_REMARK, op ? op->location : cn_argument_location(items.items[i].value), "%s",
              cn_transform_debug_emit_remark_at_message(step)->data.data);
  }
  return NULL;
}

static cairn_status *run_parameter_remark(cn_script *script, cn_op *step) {
  cn_attr message = cn_transform_debug_emit_param_as_remark_message(step);
  cn_buffer text = {.arena = script->scratch};
  if (message) cn_buffer_format(&text, "%s ", message->data.data);
  cn_items parameters = cn_items_of(script, cn_operand(step, 0));
  for (size_t i = 0; i < parameters.count; i++)
    cn_buffer_format(&text, "%s%s", i ? ", " : "", cn_attr_text(parameters.items[i].attr));
  const cn_value *anchor = cn_transform_debug_emit_param_as_remark_anchor(step);
  cn_items places = cn_items_of(script, anchor);
  if (!anchor) CN_PUSH(script->scratch, &places, (cn_item){.op = step});
  for (size_t i = 0; i < places.count; i++)
    cn_report(CN_SEVERITY_REMARK, places.items[i].op->location, "%s", cn_buffer_text(&text).data);
  return NULL;
}

static cairn_status *verify_target(cn_script *script, const cn_op *step, cn_op *target) {
  (void)script, (void)step;
  return cn_verify(target);
}

const cn_step cn_handle_steps[] = {
    {CN_TRANSFORM_CAST, .run = run_merge},
    {CN_TRANSFORM_MERGE_HANDLES, .run = run_merge},
    {CN_TRANSFORM_SPLIT_HANDLE, .run = run_split},
    {CN_TRANSFORM_REPLICATE, .each = replicate_once},
    {CN_TRANSFORM_NUM_ASSOCIATIONS, .run = run_count},
    {CN_TRANSFORM_PARAM_CONSTANT, .run = run_constant},
    {CN_TRANSFORM_ANNOTATE, .run = run_annotate},
    {CN_TRANSFORM_PRINT, .run = run_print},
    {CN_TRANSFORM_DEBUG_EMIT_REMARK_AT, .run = run_remark},
    {CN_TRANSFORM_DEBUG_EMIT_PARAM_AS_REMARK, .run = run_parameter_remark},
    {CN_TRANSFORM_VERIFY, .each = verify_target},
    {0},
};
