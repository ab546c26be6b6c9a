// plan-buffer-results-to-out-params: has callers allocate the memrefs that a function returned.
//
// Callees go before their callers, so that an allocation can move up a whole chain of calls with no copy.
#include "analysis/buffer_families.h"
#include "analysis/symbol_uses.h"
#include "dialect/func/build.h"
#include "dialect/memref/build.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include <stdlib.h>

typedef enum fate {
  STAYS,
  IS_ARGUMENT, // The caller has it already.
  HOISTED,     // The caller makes it as the function did.
  COPIED,      // The caller allocates another.
} fate;

typedef struct result_plan {
  fate fate;
  cn_value *value;   // What the only return gives, if there is only one.
  cn_op_list recipe; // For HOISTED: the ops that make it from the arguments, in order.
} result_plan;

typedef struct function_info {
  cn_op *op;
  cn_op_list calls, returns;
  size_t waiting_calls; // Its own, whose callees are not done.
  bool is_pinned;       // Its type may not change.
  result_plan *results;
} function_info;

static bool may_run_in_caller(const cn_op *op) {
  if (op->id == CN_MEMREF_ALLOC || cn_op_has_trait(op, CN_PURE | CN_TERMINATOR)) return true;
  return op->region_count && cn_op_has_trait(op, CN_RECURSIVE_EFFECTS) && cn_op_is_removable(op);
}

static int compare_places(const void *left, const void *right) {
  return cn_op_is_before(*(cn_op *const *)left, *(cn_op *const *)right) ? -1 : 1;
}

// Appends the op that defines `value`, unless it is known or inside another. False if a caller could not run
// it.
static bool add_ingredient(cn_arena *arena, const cn_block *entry, cn_value *value, cn_map *known,
                           cn_op_list *recipe) {
  if (cn_value_block(value)->region != entry->region) return true;
  if (cn_value_block(value) != entry) return false;
  if (!value->op || cn_map_get(known, value->op)) return true;
  cn_map_put(arena, known, value->op, value->op);
  CN_PUSH(arena, recipe, value->op);
  return true;
}

// Looks through the cast of an allocation.
static cn_value *cast_source(cn_value *value) {
  return cn_defined_by(value, CN_MEMREF_CAST) && cn_defined_by(cn_operand(value->op, 0), CN_MEMREF_ALLOC)
             ? cn_operand(value->op, 0)
             : value;
}

// The function will see the memory only through its new argument, so it may have no other view of it.
static bool has_other_view(const cn_block *entry, const result_plan *plan, const cn_map *known) {
  for (size_t i = 0; i < plan->recipe.count; i++) {
    cn_values results = plan->recipe.items[i]->results;
    for (size_t j = 0; j < results.count; j++) {
      cn_value *value = results.items[j];
      if (value->type->kind != CN_TYPE_MEMREF || value == plan->value || value == cast_source(plan->value))
        continue;
      CN_EACH_USE(use, value) {
        const cn_op *user = cn_op_ancestor_in(use->user, entry);
        if (!user || !cn_map_get(known, user)) return true;
      }
    }
  }
  return false;
}

static bool find_recipe(cn_arena *arena, const cn_block *entry, result_plan *plan) {
  cn_map known = {0};
  if (!add_ingredient(arena, entry, plan->value, &known, &plan->recipe)) return false;
  for (size_t i = 0; i < plan->recipe.count; i++) {
    cn_op_list ops = {0};
    CN_PUSH(arena, &ops, plan->recipe.items[i]);
    cn_collect_ops(arena, ops.items[0], &ops);
    for (size_t j = 0; j < ops.count; j++) {
      if (!may_run_in_caller(ops.items[j])) return false;
      for (size_t k = 0; k < ops.items[j]->operands.count; k++)
        if (!add_ingredient(arena, entry, cn_operand(ops.items[j], k), &known, &plan->recipe)) return false;
    }
  }
  qsort(plan->recipe.items, plan->recipe.count, sizeof(cn_op *), compare_places);
  return !has_other_view(entry, plan, &known);
}

// Marks the results that some return gives together with another of the same family.
static bool *find_aliasing_results(cn_buffer_families *families, const function_info *function) {
  bool *is_aliasing = CN_NEW(families->arena, bool, cn_function_results(function->op).count);
  for (size_t i = 0; i < function->returns.count; i++) {
    cn_values values = function->returns.items[i]->operands;
    cn_map first_of = {0};
    for (size_t j = 0; j < values.count; j++) {
      if (values.items[j]->type->kind != CN_TYPE_MEMREF) continue;
      const void *family = cn_buffer_family(families, values.items[j]);
      bool *first = cn_map_get(&first_of, family);
      if (first) *first = is_aliasing[j] = true;
      cn_map_put(families->arena, &first_of, family, &is_aliasing[j]);
    }
  }
  return is_aliasing;
}

static fate choose_fate(cn_buffer_families *families, cn_type type, bool is_aliasing, result_plan *plan) {
  const cn_block *entry = cn_op_body(families->function, 0);
  if (type->kind != CN_TYPE_MEMREF) return STAYS;
  // Callers outside the module could not be told which argument it is.
  if (plan->value && plan->value->block == entry && !cn_symbol_is_public(families->function))
    return IS_ARGUMENT;
  if (is_aliasing) return STAYS;
  bool is_own = plan->value && cn_buffer_family(families, plan->value) != families->function;
  if (is_own && find_recipe(families->arena, entry, plan)) return HOISTED;
  return cn_type_is_static(type) && !type->layout ? COPIED : STAYS;
}

// Returns whether any result goes.
static bool plan_results(cn_arena *arena, function_info *function) {
  cn_types types = cn_function_results(function->op);
  cn_buffer_families families = cn_find_buffer_families(arena, function->op);
  const bool *is_aliasing = find_aliasing_results(&families, function);
  function->results = CN_NEW(arena, result_plan, types.count);
  bool changes = false;
  for (size_t i = 0; i < types.count; i++) {
    result_plan *plan = &function->results[i];
    if (function->returns.count == 1) plan->value = cn_operand(function->returns.items[0], i);
    plan->fate = choose_fate(&families, types.items[i], is_aliasing[i], plan);
    changes |= plan->fate != STAYS;
  }
  return changes;
}

static cn_value *build_in_caller(cn_builder *builder, const result_plan *plan, cn_type type,
                                 cn_mapping *mapping) {
  if (plan->fate == COPIED) return cn_memref_alloc_build(builder, type, CN_NO_VALUES, CN_NO_VALUES);
  for (size_t i = 0; plan->fate == HOISTED && i < plan->recipe.count; i++) {
    cn_value *first = cn_result(plan->recipe.items[i], 0);
    if (cn_mapped(mapping, first) == first) cn_clone(builder, first->op, mapping);
  }
  return cn_mapped(mapping, plan->value);
}

static void rewrite_call(cn_arena *arena, const function_info *callee, cn_op *call) {
  cn_builder builder = cn_builder_before(call);
  cn_mapping mapping = {.arena = arena};
  cn_map_values(&mapping, cn_op_body(callee->op, 0)->arguments, call->operands);
  cn_value_list added = {0}, kept = {0};
  cn_value **replacements = CN_NEW(arena, cn_value *, call->results.count);
  for (size_t i = 0; i < call->results.count; i++) {
    const result_plan *plan = &callee->results[i];
    if (plan->fate == STAYS)
      CN_PUSH(arena, &kept, cn_result(call, i));
    else
      replacements[i] = build_in_caller(&builder, plan, cn_result(call, i)->type, &mapping);
    if (plan->fate == HOISTED || plan->fate == COPIED) CN_PUSH(arena, &added, replacements[i]);
  }
  cn_op *new_call = cn_func_call_build(&builder, cn_types_of(arena, CN_SPAN(cn_values, kept)),
                                       cn_values_join(arena, call->operands, CN_SPAN(cn_values, added)),
                                       cn_func_call_callee(call));
  new_call->discardable = call->discardable;
  for (size_t i = 0; i < kept.count; i++) replacements[kept.items[i]->index] = cn_result(new_call, i);
  cn_op_replace(call, (cn_values){replacements, call->results.count});
}

static void use_argument(const result_plan *plan, cn_value *argument) {
  cn_value *source = cast_source(plan->value);
  cn_builder builder = cn_builder_before(argument->block->first);
  cn_replace_uses(plan->value, argument);
  if (source != plan->value) cn_replace_uses(source, cn_build_memref_cast(&builder, source->type, argument));
}

static void rewrite_return(cn_arena *arena, const function_info *function, cn_op *terminator,
                           cn_value *const *added) {
  cn_builder builder = cn_builder_before(terminator);
  cn_value_list kept = {0};
  for (size_t i = 0; i < terminator->operands.count; i++) {
    if (function->results[i].fate == STAYS) CN_PUSH(arena, &kept, cn_operand(terminator, i));
    if (function->results[i].fate == COPIED)
      cn_memref_copy_build(&builder, cn_operand(terminator, i), added[i]);
  }
  cn_op_set_operands(terminator, CN_SPAN(cn_values, kept));
}

// A result's attributes go with it to its argument.
static void rewrite_function(cn_arena *arena, const function_info *function) {
  cn_op *op = function->op;
  cn_block *entry = cn_op_body(op, 0);
  cn_types types = cn_function_results(op);
  CN_LIST(cn_attr) argument_attrs = {0}, result_attrs = {0};
  for (size_t i = 0; i < entry->arguments.count; i++)
    CN_PUSH(arena, &argument_attrs, cn_argument_attrs(op, i));
  CN_LIST(cn_type) kept = {0};
  cn_value **added = CN_NEW(arena, cn_value *, types.count);
  for (size_t i = 0; i < types.count; i++) {
    const result_plan *plan = &function->results[i];
    if (plan->fate == IS_ARGUMENT) continue;
    CN_PUSH(arena, plan->fate == STAYS ? &result_attrs : &argument_attrs, cn_result_attrs(op, i));
    if (plan->fate == STAYS)
      CN_PUSH(arena, &kept, types.items[i]);
    else
      added[i] = cn_block_add_argument(entry, types.items[i]);
    if (plan->fate == HOISTED) use_argument(plan, added[i]);
  }
  for (size_t i = 0; i < function->returns.count; i++)
    rewrite_return(arena, function, function->returns.items[i], added);
  cn_function_update_type(op, CN_SPAN(cn_types, kept));
  cn_function_set_attrs(op, CN_SPAN(cn_attrs, argument_attrs), CN_SPAN(cn_attrs, result_attrs));
  cn_erase_dead_ops_inside(op);
}

static void convert_function(cn_arena *arena, function_info *function) {
  if (function->is_pinned || !plan_results(arena, function)) return;
  for (size_t i = 0; i < function->calls.count; i++) rewrite_call(arena, function, function->calls.items[i]);
  rewrite_function(arena, function);
}

typedef struct call_graph {
  cn_symbol_table symbols;
  cn_map infos; // By function.
  CN_LIST(function_info *) functions;
} call_graph;

static function_info *find_function(const call_graph *graph, cn_attr name) {
  const cn_op *symbol = cn_symbol_find(&graph->symbols, name);
  return symbol ? cn_map_get(&graph->infos, symbol) : NULL;
}

static function_info *function_around(const call_graph *graph, const cn_op *op) {
  return cn_map_get(&graph->infos, cn_op_ancestor_in(op, cn_op_body(graph->symbols.owner, 0)));
}

// A function that anything but a call names keeps its type.
static void note_uses(call_graph *graph) {
  cn_arena *arena = graph->symbols.arena;
  cn_op_list ops = {0};
  cn_collect_ops(arena, graph->symbols.owner, &ops);
  cn_symbol_search others = {.arena = arena};
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id != CN_FUNC_CALL) cn_search_op_for_symbols(&others, op);
    function_info *around = function_around(graph, op);
    if (op->id == CN_FUNC_RETURN && around && cn_op_parent(op) == around->op)
      CN_PUSH(arena, &around->returns, op);
    if (op->id != CN_FUNC_CALL || cn_nearest_symbol_table(op) != graph->symbols.owner) continue;
    function_info *callee = find_function(graph, cn_func_call_callee(op));
    if (callee) CN_PUSH(arena, &callee->calls, op);
    if (callee && around) around->waiting_calls++;
  }
  for (size_t i = 0; i < others.references.count; i++) {
    function_info *named = find_function(graph, others.references.items[i]->children.items[0]);
    if (named) named->is_pinned = true;
  }
}

// Those that are part of a recursion, or call one, come last.
static function_info **order_callees_first(const call_graph *graph) {
  function_info **order = CN_NEW(graph->symbols.arena, function_info *, graph->functions.count);
  size_t count = 0;
  for (size_t i = 0; i < graph->functions.count; i++)
    if (!graph->functions.items[i]->waiting_calls) order[count++] = graph->functions.items[i];
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < order[i]->calls.count; j++) {
      function_info *caller = function_around(graph, order[i]->calls.items[j]);
      if (caller && !--caller->waiting_calls) order[count++] = caller;
    }
  }
  for (size_t i = 0; i < graph->functions.count; i++)
    if (graph->functions.items[i]->waiting_calls) order[count++] = graph->functions.items[i];
  return order;
}

static cairn_status *results_to_out_params(const cn_pass_run *run, cn_op *root) {
  cn_arena *arena = run->scratch;
  call_graph graph = {cn_symbol_table_make(arena, root)};
  bool spares_public = cn_pass_flag(run, "ignore-public-functions");
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (cn_op_has_trait(op, CN_SYMBOL_TABLE)) CN_TRY(results_to_out_params(run, op));
    if (op->id != CN_FUNC_FUNC || !cn_op_body(op, 0)) continue;
    function_info *function = CN_NEW(arena, function_info, 1);
    *function = (function_info){op, .is_pinned = spares_public && cn_symbol_is_public(op)};
    cn_map_put(arena, &graph.infos, op, function);
    CN_PUSH(arena, &graph.functions, function);
  }
  note_uses(&graph);
  function_info **order = order_callees_first(&graph);
  for (size_t i = 0; i < graph.functions.count; i++) convert_function(arena, order[i]);
  return NULL;
}

const cn_pass cn_plan_buffer_results_to_out_params_pass = {
    .name = "plan-buffer-results-to-out-params",
    .doc = "Turns memref results into arguments that callers allocate, unless they may alias each other or "
           "have sizes "
           "that a caller cannot compute. ignore-public-functions spares those.",
    .options = "ignore-public-functions",
    .needs_module = true,
    .run = results_to_out_params};
