// Gives each function marked rt.entrypoint the runtime's calling convention: it takes an execution context,
// sets outputs instead of returning them, reports failed asserts and custom calls, and can be cancelled.
#include "analysis/symbol_uses.h"
#include "dialect/arith/build.h"
#include "dialect/cf/ops.h"
#include "dialect/func/build.h"
#include "dialect/rt/ops.h"
#include "dialect/scf/build.h"
#include "ir/pass.h"
#include "runtime/services.h"
#include "transform/rt/services.h"

// Rough costs, in scalar ops. A loop that may cost more than LONG_LOOP, about a millisecond, asks on each
// turn whether the call was cancelled, which is one load and one branch.
enum { LONG_LOOP = 1 << 22, CALL_COST = 1 << 18 };

typedef struct converter {
  cn_arena *arena;
  cn_symbol_table symbols;
  cn_map converted_callees;
  cn_op *function;
  cn_value *context;
  cn_op_list checks; // The asserts in the function's own blocks.
  bool is_entry, polls;
  bool is_whole_program; // The other functions have been converted.
} converter;

static cn_type rt_type(cn_context *context, const cn_attr_def *def) {
  return cn_dialect_type(cn_dialect_attr(context, def, CN_NO_ATTRS));
}

// The context must come first, and a block only grows at its end, so the ops move to a new one.
static void add_context_argument(converter *state) {
  cn_op *function = state->function;
  cn_context *context = cn_op_context(function);
  cn_block *old_entry = cn_op_body(function, 0);
  cn_block *entry =
      cn_block_create(&function->regions[0], CN_TYPES(rt_type(context, &cn_rt_execution_context_def)));
  cn_block_insert(entry, &function->regions[0], old_entry);
  for (size_t i = 0; i < old_entry->arguments.count; i++)
    cn_replace_uses(cn_argument(old_entry, i), cn_block_add_argument(entry, cn_argument(old_entry, i)->type));
  while (old_entry->first) cn_op_insert(old_entry->first, entry, NULL);
  cn_block_erase(old_entry);
  state->context = cn_argument(entry, 0);

  cn_attr old_attrs = cn_func_func_arg_attrs(function);
  cn_function_update_type(function, CN_NO_TYPES);
  if (!old_attrs) return;
  cn_attr *attrs = CN_NEW(state->arena, cn_attr, entry->arguments.count);
  attrs[0] = cn_dictionary_attr(context, CN_NO_ATTRS);
  for (size_t i = 1; i < entry->arguments.count; i++) attrs[i] = old_attrs->children.items[i - 1];
  cn_func_func_set_arg_attrs(function, cn_array_attr(context, (cn_attrs){attrs, entry->arguments.count}));
}

static void convert_return(const converter *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  for (size_t i = 0; i < op->operands.count; i++)
    cn_rt_set_output_build(&builder, state->context, cn_operand(op, i), (int64_t)i);
  cn_op_set_operands(op, CN_NO_VALUES);
}

// Inside a region no block can end early, so the failure leaves through rt.exit.
static void convert_nested_assert(const converter *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *has_failed = cn_arith_xori_build(&builder, cn_cf_assert_arg(op), cn_build_bool(&builder, true));
  cn_builder failure = cn_when(&builder, has_failed);
  cn_rt_set_error_build(&failure, state->context, cn_cf_assert_msg(op));
  cn_rt_exit_build(&failure);
  cn_op_erase(op);
}

static void convert_assert(converter *state, cn_op *op) {
  if (state->is_entry && cn_op_parent(op) == state->function)
    CN_PUSH(state->arena, &state->checks, op);
  else
    convert_nested_assert(state, op);
}

// Ends blocks at the asserts. The last one goes first, so that no op moves twice.
static void split_at_checks(converter *state) {
  cn_region *region = &state->function->regions[0];
  cn_block *next_failure = NULL;
  while (state->checks.count) {
    cn_op *check = state->checks.items[--state->checks.count];
    cn_block *rest = cn_block_create(region, CN_NO_TYPES), *failure = cn_block_create(region, CN_NO_TYPES);
    cn_block_insert(failure, region, next_failure);
    if (check->block->next != rest) cn_block_insert(rest, region, check->block->next);
    next_failure = failure;
    while (check->next) cn_op_insert(check->next, rest, NULL);
    cn_builder builder = cn_builder_before(check);
    cn_cf_cond_br_build(&builder, cn_cf_assert_arg(check), CN_NO_VALUES, CN_NO_VALUES, rest, failure);
    builder = cn_builder_at_end(&builder, failure);
    cn_rt_set_error_build(&builder, state->context, cn_cf_assert_msg(check));
    cn_func_return_build(&builder, CN_NO_VALUES);
    cn_op_erase(check);
  }
}

// The declaration's attributes, then the call's own. Of rt's, only the signature concerns the runtime.
static cn_attr merge_attrs(const cn_op *callee, const cn_op *call) {
  cn_attr merged = call->discardable;
  cn_attrs entries = callee->discardable ? callee->discardable->children : CN_NO_ATTRS;
  for (size_t i = 0; i < entries.count; i += 2) {
    const char *name = entries.items[i]->data.data;
    bool is_kept = strncmp(name, "rt.", strlen("rt.")) != 0 || strcmp(name, "rt.signature") == 0;
    if (is_kept && !cn_dictionary_get(merged, name))
      merged = cn_dictionary_with(cn_op_context(call), merged, name, entries.items[i + 1]);
  }
  return merged;
}

static cairn_status *convert_call(converter *state, cn_op *call) {
  cn_op *callee = cn_symbol_find(&state->symbols, cn_func_call_callee(call));
  if (!callee->discardable) return NULL;
  cn_attr direct_target = cn_dictionary_get(callee->discardable, "rt.direct_custom_call");
  cn_attr target = direct_target ? direct_target : cn_dictionary_get(callee->discardable, "rt.custom_call");
  if (!target) return NULL;
  if (target->kind != CN_ATTR_STRING) return cn_op_error(callee, "must name its custom call with a string");

  cn_context *context = cn_op_context(call);
  CN_LIST(cn_type) types = {0};
  CN_PUSH(state->arena, &types, rt_type(context, &cn_rt_status_def));
  for (size_t i = 0; i < call->results.count; i++) CN_PUSH(state->arena, &types, cn_result(call, i)->type);
  cn_builder builder = cn_builder_before(call);
  cn_op *custom =
      cn_rt_custom_call_build(&builder, CN_SPAN(cn_types, types), state->context, call->operands, target);
  custom->discardable = merge_attrs(callee, call);
  if (direct_target) cn_rt_custom_call_set_direct(custom, cn_unit_attr(context));
  for (size_t i = 0; i < call->results.count; i++)
    cn_replace_uses(cn_result(call, i), cn_result(custom, i + 1));

  cairn_text message = cn_text_format(state->arena, "custom call '%.*s' failed", CN_SHOW(target->data));
  cn_value *is_ok = cn_rt_is_ok_build(&builder, cn_result(custom, 0));
  convert_assert(state, cn_cf_assert_build(&builder, is_ok, cn_string_attr(context, message)));
  cn_map_put(state->arena, &state->converted_callees, callee, callee);
  cn_op_erase(call);
  return NULL;
}

// At most LONG_LOOP, which also stands for an unknown number.
static int64_t turns_of(const cn_op *loop) {
  int64_t turns = cn_constant_trip_count(loop);
  return turns < 0 ? LONG_LOOP : cn_min(turns, LONG_LOOP);
}

// The runtime reports the cancellation itself.
static void poll_in(cn_block *body) {
  cn_builder builder = cn_builder_before(body->first);
  cn_builder cancelled = cn_when(&builder, cn_rt_is_cancelled_build(&builder));
  cn_rt_exit_build(&cancelled);
}

static cairn_status *convert_inside(converter *state, const cn_op *parent, int64_t *total_cost);

// A task that the entry point starts itself may hold one of the program's loops, unlike a kernel's.
static cairn_status *poll_in_task(const converter *state, const cn_op *parallel) {
  converter task = *state;
  task.function = cn_symbol_find(&state->symbols, cn_rt_parallel_body(parallel));
  task.is_entry = false;
  return task.function ? convert_inside(&task, task.function, &(int64_t){0}) : NULL;
}

// Converts what is inside `parent`, and adds its cost to `total_cost`.
static cairn_status *convert_inside(converter *state, const cn_op *parent, int64_t *total_cost) {
  int64_t cost = 0;
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        cost += op->id == CN_FUNC_CALL || op->id == CN_RT_PARALLEL ? CALL_COST : 1;
        if (op->id == CN_FUNC_CALL) CN_TRY(convert_call(state, op));
        if (op->id == CN_RT_PARALLEL && state->is_entry && state->is_whole_program)
          CN_TRY(poll_in_task(state, op));
        if (op->id == CN_CF_ASSERT) convert_assert(state, op);
        if (op->id == CN_FUNC_RETURN && state->is_entry) convert_return(state, op);
        if (op->region_count && !cn_op_has_trait(op, CN_ISOLATED)) CN_TRY(convert_inside(state, op, &cost));
      }
    }
  }
  cost = cn_min(cost, LONG_LOOP);
  if (parent->id == CN_SCF_FOR || parent->id == CN_SCF_WHILE) {
    cost *= turns_of(parent);
    if (cost >= LONG_LOOP && state->polls) poll_in(cn_op_body(parent, parent->region_count - 1));
  }
  *total_cost += cost;
  return NULL;
}

static cairn_status *convert_function(converter *state, cn_op *function) {
  if (!cn_op_body(function, 0)) return cn_op_error(function, "is marked rt.entrypoint but has no body");
  state->function = function;
  state->is_entry = state->polls = true;
  cn_op_set_attr(function, "rt.entrypoint", NULL);
  add_context_argument(state);
  int64_t cost = 0;
  CN_TRY(convert_inside(state, function, &cost));
  split_at_checks(state);
  return NULL;
}

static bool is_marked(const cn_op *op) {
  return op->id == CN_FUNC_FUNC && cn_dictionary_get(op->discardable, "rt.entrypoint");
}

static cn_op *callee_of(const converter *state, const cn_op *op) {
  if (op->id != CN_FUNC_CALL && op->id != CN_RT_PARALLEL) return NULL;
  return cn_symbol_find(&state->symbols,
                        op->id == CN_FUNC_CALL ? cn_func_call_callee(op) : cn_rt_parallel_body(op));
}

static cn_op *function_around(cn_op *op) {
  while (op && op->id != CN_FUNC_FUNC) op = cn_op_parent(op);
  return op;
}

// Any other function that fails just leaves, so whatever called it must ask the runtime whether to go on.
static cairn_status *convert_fallible_functions(converter *state, cn_op_list ops) {
  cn_map calls_of = {0}, is_fallible = {0};
  cn_op_list causes = {0}, functions = {0};
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i], *callee = callee_of(state, op);
    if (op->id == CN_CF_ASSERT || (callee && !cn_op_body(callee, 0))) CN_PUSH(state->arena, &causes, op);
    if (!callee) continue;
    if (!cn_map_get(&calls_of, callee))
      cn_map_put(state->arena, &calls_of, callee, CN_NEW(state->arena, cn_op_list, 1));
    cn_op_list *calls = cn_map_get(&calls_of, callee);
    CN_PUSH(state->arena, calls, op);
  }
  cn_services services = {state->symbols};
  while (causes.count) {
    cn_op *function = function_around(causes.items[--causes.count]);
    if (!function || is_marked(function) || cn_map_get(&is_fallible, function)) continue;
    cn_map_put(state->arena, &is_fallible, function, function);
    CN_PUSH(state->arena, &functions, function);
    const cn_op_list *calls = cn_map_get(&calls_of, function);
    for (size_t i = 0; calls && i < calls->count; i++) {
      cn_builder builder = cn_builder_after(calls->items[i]);
      CN_PUSH(state->arena, &causes,
              cn_build_service_call(&services, &builder, CN_CHECK_CALL, CN_NO_VALUES, CN_NO_TYPES));
    }
  }
  state->symbols = services.symbols;
  for (size_t i = 0; i < functions.count; i++) {
    state->function = functions.items[i];
    cn_builder builder = cn_builder_before(cn_op_body(state->function, 0)->first);
    state->context = cn_rt_context_build(&builder, rt_type(builder.context, &cn_rt_execution_context_def));
    CN_TRY(convert_inside(state, state->function, &(int64_t){0}));
  }
  return NULL;
}

static void mark_public_functions(cn_op *root) {
  CN_EACH_OP(op, cn_op_body(root, 0))
    if (op->id == CN_FUNC_FUNC && cn_symbol_is_public(op))
      cn_op_set_attr(op, "rt.entrypoint", cn_unit_attr(cn_op_context(root)));
}

// An entry point's type changes, so no call of it could be kept right.
static cairn_status *check_not_called(const converter *state, cn_op_list ops) {
  for (size_t i = 0; i < ops.count; i++) {
    const cn_op *op = ops.items[i];
    const cn_op *callee =
        op->id == CN_FUNC_CALL ? cn_symbol_find(&state->symbols, cn_func_call_callee(op)) : NULL;
    if (callee && is_marked(callee)) return cn_op_unsupported(op, "calls an entry point");
  }
  return NULL;
}

static void erase_spent_declarations(converter *state, cn_op *root) {
  cn_symbol_search search = {.arena = state->arena};
  cn_search_tree_for_symbols(&search, root);
  for (size_t i = 0; i < search.references.count; i++) {
    cn_op *symbol = cn_symbol_find(&state->symbols, search.references.items[i]->children.items[0]);
    if (symbol) cn_map_put(state->arena, &state->converted_callees, symbol, NULL);
  }
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (cn_map_get(&state->converted_callees, op) && !cn_symbol_is_public(op)) cn_op_erase(op);
  }
}

static cairn_status *convert_to_entrypoint(const cn_pass_run *run, cn_op *root) {
  if (cn_pass_flag(run, "mark-public")) mark_public_functions(root);
  converter state = {.arena = run->scratch, .symbols = cn_symbol_table_make(run->scratch, root)};
  cn_op_list ops = {0};
  cn_collect_ops(state.arena, root, &ops);
  CN_TRY(check_not_called(&state, ops));
  state.is_whole_program = cn_pass_flag(run, "mark-public");
  if (state.is_whole_program) CN_TRY(convert_fallible_functions(&state, ops));
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (is_marked(op)) CN_TRY(convert_function(&state, op));
    if (cn_op_has_trait(op, CN_SYMBOL_TABLE)) CN_TRY(convert_to_entrypoint(run, op));
  }
  if (state.converted_callees.table.count) erase_spent_declarations(&state, root);
  return NULL;
}

const cn_pass cn_rt_convert_to_entrypoint_pass = {
    .name = "rt-convert-to-entrypoint",
    .doc = "Makes functions marked rt.entrypoint take a context, "
           "set outputs, report errors and heed cancellation. mark-public marks the public ones first, and "
           "lets the others fail too.",
    .options = "mark-public",
    .needs_module = true,
    .run = convert_to_entrypoint};
