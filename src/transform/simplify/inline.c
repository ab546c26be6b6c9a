// Inlines every call that can be inlined, in time proportional to the result.
//
// Callers are expanded before their callees, so no op is handled twice, and the last call of a private
// function takes its body instead of a copy. Kernels, declarations and one function of each recursive cycle
// stay as they are. So does a function of several blocks, unless all its calls stand directly in functions.
#include "analysis/symbol_uses.h"
#include "dialect/func/ops.h"
#include "dialect/scf/ops.h"
#include "ir/builder.h"
#include "ir/location.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "support/limits.h"
#include "transform/simplify/blocks.h"

typedef struct function function;

typedef struct call_site {
  function *callee;
  int64_t depth; // Of regions, inside the caller.
} call_site;

struct function {
  cn_op *op;
  CN_LIST(call_site) sites;
  size_t sites_visited;
  enum { UNSEEN, OPEN, FINISHED } progress;
  int64_t call_count;  // Calls of it that exist now.
  int64_t size, depth; // Ops and nesting of regions; once finished, with its callees inlined.
  bool is_inlinable;
  bool has_nested_call;
  bool is_kept; // Public, or named by something other than a call.
};

typedef CN_LIST(function *) function_list;

typedef struct inliner {
  cn_arena *arena;
  cn_map functions; // By name.
  cn_symbol_search other_uses;
  bool is_for_compiler; // It ignores no_inline, and builds no branches.
  cn_op_list calls;     // Still to be inlined.
} inliner;

static function *callee_of(const inliner *state, const cn_op *op) {
  if (op->id != CN_FUNC_CALL || (!state->is_for_compiler && cn_func_call_no_inline(op))) return NULL;
  return cn_map_get(&state->functions, cn_symbol_leaf(cn_func_call_callee(op)));
}

static void survey(inliner *state, function *caller, const cn_op *op, int64_t depth) {
  caller->size++;
  caller->depth = cn_max(caller->depth, depth);
  function *callee = callee_of(state, op);
  if (callee) {
    callee->call_count++;
    callee->has_nested_call |= cn_op_parent(op)->id != CN_FUNC_FUNC;
    CN_PUSH(state->arena, &caller->sites, ((call_site){callee, depth}));
  } else {
    cn_search_op_for_symbols(&state->other_uses, op);
  }
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) survey(state, caller, inner, depth + 1);
    }
  }
}

static void add_sizes_of_callees(function *caller) {
  for (size_t i = 0; i < caller->sites.count; i++) {
    call_site site = caller->sites.items[i];
    if (!site.callee->is_inlinable) continue;
    caller->size = cn_min(caller->size + site.callee->size, CN_MAX_INLINED_OPS + 1);
    caller->depth = cn_max(caller->depth, site.depth + site.callee->depth - 1);
  }
}

// Appends `start` and all that it leads to, callees first. Call chains may be long, so this keeps its own
// stack.
static void sort_callees_first(inliner *state, function *start, function_list *order) {
  if (start->progress != UNSEEN) return;
  function_list stack = {0};
  start->progress = OPEN;
  CN_PUSH(state->arena, &stack, start);
  while (stack.count) {
    function *caller = stack.items[stack.count - 1];
    if (caller->sites_visited == caller->sites.count) {
      add_sizes_of_callees(caller);
      caller->progress = FINISHED;
      CN_PUSH(state->arena, order, caller);
      stack.count--;
      continue;
    }
    function *callee = caller->sites.items[caller->sites_visited++].callee;
    if (callee->progress == OPEN) callee->is_inlinable = false;
    if (callee->progress != UNSEEN) continue;
    callee->progress = OPEN;
    CN_PUSH(state->arena, &stack, callee);
  }
}

// Queues the calls in `op`, or `op` itself, and adds `new_calls` for each to its callee's count.
// `call` is the one that brought `op` here, or null.
static void queue_calls(inliner *state, cn_op *op, int64_t new_calls, const cn_op *call) {
  if (call && state->is_for_compiler) op->location = cn_inlined_location(op->location, call->location);
  function *callee = callee_of(state, op);
  if (callee) callee->call_count += new_calls;
  if (callee && callee->is_inlinable) CN_PUSH(state->arena, &state->calls, op);
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) queue_calls(state, inner, new_calls, call);
    }
  }
}

// Both of these put the body before the call and return the values that it returns.
static cn_values move_body(inliner *state, cn_block *body, cn_op *call) {
  for (size_t i = 0; i < call->operands.count; i++)
    cn_replace_uses(cn_argument(body, i), cn_operand(call, i));
  while (body->first != body->last) {
    queue_calls(state, body->first, 0, call);
    cn_op_insert(body->first, call->block, call);
  }
  return body->last->operands;
}

static cn_values copy_body(inliner *state, const cn_block *body, cn_op *call) {
  cn_op *previous = call->previous;
  cn_builder builder = cn_builder_before(call);
  cn_mapping mapping = {.arena = state->arena};
  cn_values results = cn_clone_body(&builder, body, call->operands, &mapping);
  for (cn_op *op = previous ? previous->next : call->block->first; op != call; op = op->next)
    queue_calls(state, op, 1, call);
  return results;
}

static void inline_call(inliner *state, cn_op *call) {
  function *callee = callee_of(state, call);
  cn_block *body = cn_op_body(callee->op, 0);
  bool is_last_use = --callee->call_count == 0 && !callee->is_kept;
  cn_values results = is_last_use ? move_body(state, body, call) : copy_body(state, body, call);
  for (size_t i = 0; i < results.count; i++) cn_replace_uses(cn_result(call, i), results.items[i]);
  cn_op_erase(call);
  if (is_last_use) cn_op_erase(callee->op);
}

static cairn_status *expand(inliner *state, function *caller, int64_t *total_size) {
  if (!caller->op->block) return NULL;
  if (!caller->is_kept && !caller->call_count && caller->is_inlinable) {
    for (size_t i = 0; i < caller->sites.count; i++) caller->sites.items[i].callee->call_count--;
    cn_op_erase(caller->op);
    return NULL;
  }
  if (!caller->sites.count) return NULL;
  *total_size += caller->size;
  if (*total_size > CN_MAX_INLINED_OPS)
    return cn_op_unsupported(caller->op, "would have more than %d ops with its calls inlined",
                             CN_MAX_INLINED_OPS);
  if (caller->depth > CN_MAX_NESTING)
    return cn_op_unsupported(caller->op, "would nest more than %d regions with its calls inlined",
                             CN_MAX_NESTING);
  queue_calls(state, caller->op, 0, NULL);
  while (state->calls.count) inline_call(state, state->calls.items[--state->calls.count]);
  return NULL;
}

// Canonicalization later puts the region's blocks among those of each caller.
static void wrap_in_one_block(cn_arena *arena, cn_op *op) {
  cn_region *body = cn_func_func_body(op);
  cn_block *old_entry = body->first;
  cn_builder builder = {cn_op_context(op), .location = op->location};
  cn_op *wrapper = cn_scf_execute_region_build(&builder, cn_func_func_function_type(op)->results);
  cn_region_take(&wrapper->regions[0], body);
  builder.block = cn_block_create(body, cn_types_of(arena, old_entry->arguments));
  cn_op_insert(wrapper, builder.block, NULL);
  cn_func_return_build(&builder, wrapper->results);
  for (size_t i = old_entry->arguments.count; i--;) {
    cn_replace_uses(cn_argument(old_entry, i), cn_argument(builder.block, i));
    cn_block_erase_argument(old_entry, i);
  }
  CN_EACH_BLOCK(block, &wrapper->regions[0]) {
    cn_op *end = block->last;
    if (end->id != CN_FUNC_RETURN) continue;
    builder = cn_builder_before(end);
    cn_scf_yield_build(&builder, end->operands);
    cn_op_erase(end);
  }
}

static void decide_inlinable(inliner *state, function *callee) {
  cn_op *op = callee->op;
  if (!cn_op_body(op, 0) || cn_op_attr(op, "plan.kernel") ||
      (!state->is_for_compiler && cn_func_func_no_inline(op)))
    return;
  if (cn_op_body(op, 0)->next && !state->is_for_compiler && !callee->has_nested_call && callee->call_count)
    wrap_in_one_block(state->arena, op);
  callee->is_inlinable = !cn_op_body(op, 0)->next && cn_op_body(op, 0)->last->id == CN_FUNC_RETURN;
}

static cairn_status *inline_in_table(cn_arena *arena, cn_op *owner, bool is_for_compiler) {
  inliner state = {.arena = arena, .other_uses = {.arena = arena}, .is_for_compiler = is_for_compiler};
  function_list functions = {0}, order = {0};
  CN_EACH_OP(op, cn_op_body(owner, 0)) {
    if (op->id == CN_FUNC_FUNC) {
      CN_PUSH(arena, &functions,
              cn_arena_copy(arena, &(function){op, .is_kept = cn_symbol_is_public(op)}, 1, sizeof(function)));
      cn_map_put(arena, &state.functions, cn_symbol_name(op), functions.items[functions.count - 1]);
    } else if (cn_op_has_trait(op, CN_SYMBOL_TABLE) && cn_op_body(op, 0)) {
      CN_TRY(inline_in_table(arena, op, is_for_compiler));
    }
  }
  function outside = {0};
  CN_EACH_OP(op, cn_op_body(owner, 0)) {
    if (op->id == CN_FUNC_FUNC)
      survey(&state, cn_map_get(&state.functions, cn_symbol_name(op)), op, 0);
    else if (!cn_op_has_trait(op, CN_SYMBOL_TABLE))
      survey(&state, &outside, op, 0);
  }
  for (size_t i = 0; i < state.other_uses.references.count; i++) {
    function *named = cn_map_get(&state.functions, cn_symbol_leaf(state.other_uses.references.items[i]));
    if (named) named->is_kept = true;
  }
  for (size_t i = 0; i < functions.count; i++) decide_inlinable(&state, functions.items[i]);
  for (size_t i = 0; i < functions.count; i++) sort_callees_first(&state, functions.items[i], &order);
  int64_t total_size = 0;
  for (size_t i = order.count; i--;) CN_TRY(expand(&state, order.items[i], &total_size));
  return NULL;
}

static cairn_status *inline_calls(const cn_pass_run *run, cn_op *root) {
  cairn_text pipeline = cn_text("canonicalize");
  cn_pass_option(run, "default-pipeline", &pipeline);
  bool simplifies = cn_text_is(pipeline, "canonicalize");
  if (!simplifies && pipeline.size && !cn_text_is(pipeline, "''"))
    return cn_error(CAIRN_INVALID_ARGUMENT, "default-pipeline must be canonicalize or empty");
  if (simplifies) cn_canonicalize(run->scratch, root, CN_CANONICALIZE_ROUNDS, true);
  if (cn_op_body(root, 0)) CN_TRY(inline_in_table(run->scratch, root, cn_pass_flag(run, "for-compiler")));
  if (simplifies) cn_canonicalize(run->scratch, root, CN_CANONICALIZE_ROUNDS, true);
  return NULL;
}

const cn_pass cn_inline_pass = {
    .name = "inline",
    .doc = "Replaces calls by their callees' bodies, erases spent private functions, and canonicalizes.",
    .options = "default-pipeline for-compiler",
    .needs_module = true,
    .run = inline_calls};
