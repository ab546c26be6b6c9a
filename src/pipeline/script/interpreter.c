// Runs blocks of steps.
#include "ir/location.h"
#include "pipeline/script/script.h"
#include "support/limits.h"

cairn_status *cn_as_mismatch(cn_script *script, cairn_status *status) {
  if (status && status->code != CAIRN_OUT_OF_MEMORY) script->mismatch = status;
  return status;
}

cairn_status *cn_mismatch(cn_script *script, const cn_op *step, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cairn_status *status =
      cn_error_at(CAIRN_INVALID_ARGUMENT, cn_location_place(step->location), format, arguments);
  va_end(arguments);
  return cn_as_mismatch(script, status);
}

bool cn_pass_over(cn_script *script, cairn_status *status) {
  if (!status || status != script->mismatch) return false;
  script->mismatch = NULL;
  cairn_status_free(status);
  return true;
}

cn_op_list cn_ops_under(cn_script *script, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(script->scratch, root, &ops);
  CN_PUSH(script->scratch, &ops, root);
  return ops;
}

cairn_status *cn_check_outside_script(const cn_op *step, const cn_op *target) {
  if (!cn_op_is_within(step, target)) return NULL;
  return cn_op_error(step, "cannot apply transform to itself (or one of its ancestors)");
}

static const cn_step *find_step(cn_op_id id) {
  static const cn_step *const tables[] = {cn_sequence_steps,  cn_matching_steps, cn_handle_steps,
                                          cn_rewriting_steps, cn_call_steps,     cn_structured_steps,
                                          cn_loop_steps,      cn_vector_steps};
  for (size_t i = 0; i < CN_COUNT(tables); i++)
    for (const cn_step *step = tables[i]; step->id; step++)
      if (step->id == id) return step;
  return NULL;
}

static cairn_status *run_on_each(cn_script *script, const cn_step *kind, const cn_op *step) {
  cn_items targets = cn_items_of(script, cn_operand(step, 0));
  cairn_status *first_mismatch = NULL;
  for (size_t i = 0; i < targets.count; i++) {
    cn_op *target = targets.items[i].op;
    cairn_status *status =
        target->block || target == script->root
            ? kind->each(script, step, target)
            : cn_op_error(step, "has erased a target before coming to it, as it lay inside another");
    if (status && status != script->mismatch) {
      cairn_status_free(first_mismatch);
      return status;
    }
    if (first_mismatch)
      cn_pass_over(script, status);
    else
      first_mismatch = status;
  }
  return cn_as_mismatch(script, first_mismatch);
}

static cairn_status *check_outcome(cn_script *script, const cn_op *step) {
  if (script->lost && !cn_op_attr(step, "transform.silence_tracking_failures"))
    return cn_mismatch(
        script, step,
        "tracking listener failed to find replacement op during application of this transform op: "
        "a handle that is used later lists a '%s' that became something else",
        script->lost->def->name);
  for (size_t i = 0; i < step->results.count; i++)
    CN_TRY(cn_check_handle_type(script, step, cn_result(step, i)));
  return NULL;
}

static cairn_status *run_step(cn_script *script, cn_op *step) {
  const cn_step *kind = find_step(step->id);
  if (!kind) return cn_op_error(step, "is not a step that can be run");
  for (size_t i = 0; i < step->results.count; i++) cn_open_handle(script, cn_result(step, i));
  cn_arena_mark mark = cn_arena_here(script->scratch);
  script->step = step;
  cairn_status *status = cn_consume_operands(script, step);
  if (!status) status = kind->run ? kind->run(script, step) : run_on_each(script, kind, step);
  if (!status) status = check_outcome(script, step);
  script->lost = NULL;
  cn_arena_rewind(script->scratch, mark);
  return status;
}

static cairn_status *run_block(cn_script *script, const cn_block *block, const cn_items *arguments,
                               bool suppresses, cn_items *yielded) {
  for (size_t i = 0; i < block->arguments.count; i++) {
    cn_open_handle(script, cn_argument(block, i));
    cn_add_items(script, cn_argument(block, i), arguments[i]);
    CN_TRY(cn_check_handle_type(script, block->region->op, cn_argument(block, i)));
  }
  for (cn_op *step = block->first; step != block->last; step = step->next) {
    cairn_status *status = run_step(script, step);
    if (status && !(suppresses && cn_pass_over(script, status))) return status;
  }
  CN_TRY(cn_consume_operands(script, block->last));
  for (size_t i = 0; i < block->last->operands.count; i++)
    yielded[i] = cn_items_of(script, cn_operand(block->last, i));
  return NULL;
}

cairn_status *cn_run_steps(cn_script *script, const cn_block *block, const cn_items *arguments,
                           bool suppresses, cn_items **out_yielded) {
  const cn_op *owner = block->region->op, *step = script->step;
  *out_yielded = CN_NEW(script->scratch, cn_items, block->last->operands.count);
  if (script->depth == CN_MAX_NESTING)
    return cn_op_unsupported(owner, "runs more than %d levels deep", CN_MAX_NESTING);
  size_t handle_count = script->handles.count, first_visible = script->first_visible;
  for (size_t i = 0; i < handle_count; i++)
    if (!script->handles.items[i]->position) script->handles.items[i]->position = step;
  if (cn_op_has_trait(owner, CN_ISOLATED)) script->first_visible = handle_count;
  script->depth++;
  cairn_status *status = run_block(script, block, arguments, suppresses, *out_yielded);
  script->depth--;
  script->step = step;
  script->first_visible = first_visible;
  script->handles.count = handle_count;
  for (size_t i = 0; i < handle_count; i++)
    if (script->handles.items[i]->position == step) script->handles.items[i]->position = NULL;
  return status;
}

cairn_status *cn_run_script(const cn_pass_run *run, cn_op *entry, cn_op *root) {
  const cn_block *body = cn_op_body(entry, 0);
  if (!body) return cn_op_error(entry, "is an unresolved external named sequence");
  if (body->arguments.count != 1 || cn_handle_kind_of(cn_argument(body, 0)->type) != CN_OP_HANDLE)
    return cn_op_error(entry, "must take just one handle, to ops, to be an entry point");
  cn_context *context = run->context;
  cn_script script = {.tracker = {cn_follow_replacement},
                      .context = context,
                      .arena = context->arena,
                      .scratch = run->scratch,
                      .target = run->target,
                      .symbols = cn_symbol_table_make(context->arena, cn_nearest_symbol_table(entry)),
                      .root = root,
                      .checks_invalidation = !cn_pass_flag(run, "disable-expensive-checks")};
  cn_op_tracker *outer = context->op_tracker;
  context->op_tracker = &script.tracker;
  cn_items *yielded;
  cairn_status *status = cn_run_steps(&script, body, &(cn_items){&(cn_item){.op = root}, 1}, false, &yielded);
  context->op_tracker = outer;
  return status;
}
