// Takes a module through the steps: whole, or each function after those that it calls.
#include "dialect/func/build.h"
#include "transform/bufferize/graph.h"
#include "transform/bufferize/rewriter.h"

static void collect_ops_of(cn_arena *arena, const cn_op *parent, cn_op_id id, cn_op_list *found) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, parent, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == id) CN_PUSH(arena, found, ops.items[i]);
}

static unsigned declared_effects(const cn_op *function, size_t position, unsigned otherwise) {
  cn_attr attrs = cn_func_func_arg_attrs(function);
  cn_attr access = attrs ? cn_dictionary_get(attrs->children.items[position], "bufferization.access") : NULL;
  if (!access || access->kind != CN_ATTR_STRING) return otherwise;
  unsigned effects = cn_text_is(access->data, "read-write") ? CN_READS | CN_WRITES : 0;
  return cn_text_is(access->data, "read")    ? CN_READS
         : cn_text_is(access->data, "write") ? CN_WRITES
                                             : effects;
}

static void summarize_declaration(cn_bufferizer *state, const cn_op *function, cn_argument_summary *summary) {
  cn_types results = cn_function_results(function);
  for (size_t i = 0; i < cn_function_inputs(function).count; i++) {
    summary[i].effects = declared_effects(function, i, CN_READS | CN_WRITES) | CN_PARTLY;
    for (size_t j = 0; j < results.count; j++)
      if (results.items[j]->kind == CN_TYPE_TENSOR) CN_PUSH(state->arena, &summary[i].aliases, j);
  }
}

// Notes on the function's first return that a result is the same buffer as an argument.
static void annotate_equivalence(cn_arena *arena, const cn_op *function, size_t result, size_t argument) {
  const cn_block *block = cn_op_body(function, 0);
  while (block->last->id != CN_FUNC_RETURN) block = block->next;
  cn_context *context = cn_op_context(function);
  size_t count = block->last->operands.count;
  cn_attr old = cn_op_attr(block->last, "__equivalent_func_args__"), *all = CN_NEW(arena, cn_attr, count);
  bool is_usable = old && old->kind == CN_ATTR_ARRAY && old->children.count == count;
  for (size_t i = 0; i < count; i++)
    all[i] = is_usable ? old->children.items[i] : cn_integer_attr(context->i64, -1);
  all[result] = cn_integer_attr(context->i64, (int64_t)argument);
  cn_op_set_attr(block->last, "__equivalent_func_args__", cn_array_attr(context, (cn_attrs){all, count}));
}

static void annotate_access(cn_arena *arena, cn_op *function, const cn_argument_summary *summary) {
  static const char *const words[2][2] = {{"none", "write"}, {"read", "read-write"}};
  cn_context *context = cn_op_context(function);
  cn_types inputs = cn_function_inputs(function);
  cn_attr old = cn_func_func_arg_attrs(function), *all = CN_NEW(arena, cn_attr, inputs.count);
  bool has_tensor = false;
  for (size_t i = 0; i < inputs.count; i++) {
    all[i] = old ? old->children.items[i] : cn_dictionary_attr(context, CN_NO_ATTRS);
    if (inputs.items[i]->kind != CN_TYPE_TENSOR) continue;
    const char *word = words[(summary[i].effects & CN_READS) != 0][(summary[i].effects & CN_WRITES) != 0];
    all[i] =
        cn_dictionary_with(context, all[i], "bufferization.access", cn_string_attr(context, cn_text(word)));
    has_tensor = true;
  }
  if (has_tensor) cn_func_func_set_arg_attrs(function, cn_array_attr(context, (cn_attrs){all, inputs.count}));
}

static void summarize_argument(cn_tensor_graph *graph, const cn_op *function, cn_tensor *argument,
                               cn_argument_summary *summary) {
  cn_tensor *leader = cn_alias_leader(argument);
  unsigned effects = (argument->is_read ? CN_READS : 0) | (leader->set.writes.count ? CN_WRITES : 0);
  bool is_same = true;
  for (size_t i = 0; i < cn_function_results(function).count; i++) {
    bool may_alias = false, is_equal = true;
    CN_EACH_BLOCK(block, &function->regions[0]) {
      if (block->last->id != CN_FUNC_RETURN || !cn_is_tensor(cn_operand(block->last, i))) continue;
      cn_tensor *returned = cn_tensor_of(graph, cn_operand(block->last, i));
      may_alias |= cn_alias_leader(returned) == leader;
      is_equal &= cn_are_same_memref(returned, argument);
    }
    if (may_alias) CN_PUSH(graph->state->arena, &summary->aliases, i);
    if (may_alias && is_equal && graph->state->options->only_annotates)
      annotate_equivalence(graph->state->arena, function, i, argument->value->index);
    is_same &= !may_alias || is_equal;
  }
  summary->effects = declared_effects(function, argument->value->index, effects) |
                     (is_same && summary->aliases.count == 1 ? 0 : CN_PARTLY);
}

static void summarize(cn_tensor_graph *graph, cn_op *function) {
  cn_bufferizer *state = graph->state;
  const cn_block *entry = cn_op_body(function, 0);
  cn_argument_summary *summary =
      CN_NEW(state->arena, cn_argument_summary, cn_function_inputs(function).count);
  if (!entry) summarize_declaration(state, function, summary);
  for (size_t i = 0; entry && i < entry->arguments.count; i++)
    if (cn_is_tensor(cn_argument(entry, i)))
      summarize_argument(graph, function, cn_tensor_of(graph, cn_argument(entry, i)), &summary[i]);
  cn_map_put(state->arena, &state->summaries, function, summary);
  if (state->options->only_annotates) annotate_access(state->arena, function, summary);
}

static cairn_status *decide_and_copy(cn_bufferizer *state, cn_op *root, bool is_summarized) {
  const cn_bufferize_options *options = state->options;
  cn_attr name = cn_symbol_name(root);
  bool is_analyzed =
      !options->copies_before_writes && !(name && cn_is_listed(options->unanalyzed_functions, name->data));
  cn_tensor_graph graph = cn_tensor_graph_build(state, root);
  CN_TRY(cn_decide_in_place(&graph, !is_analyzed));
  if (is_analyzed) CN_TRY(cn_settle_loops(&graph));
  if (is_analyzed && is_summarized) summarize(&graph, root);
  if (!options->only_annotates) return cn_insert_copies(&graph);
  cn_annotate_decisions(&graph);
  return NULL;
}

typedef struct function_node {
  cn_op *function;
  size_t waiting_calls;
  CN_LIST(struct function_node *) callers;
} function_node;

// Returns how many functions come first, each after its callees. The others lead to a recursion.
static size_t order_functions(cn_bufferizer *state, const cn_op *module, cn_op_list *order) {
  cn_arena *arena = state->arena;
  CN_LIST(function_node *) nodes = {0};
  cn_map by_name = {0};
  CN_EACH_OP(op, cn_op_body(module, 0)) {
    if (op->id != CN_FUNC_FUNC) continue;
    CN_PUSH(arena, &nodes, cn_arena_copy(arena, &(function_node){op}, 1, sizeof(function_node)));
    cn_map_put(arena, &by_name, cn_symbol_name(op), nodes.items[nodes.count - 1]);
  }
  for (size_t i = 0; i < nodes.count; i++) {
    cn_op_list calls = {0};
    if (!state->options->keeps_single_owners)
      collect_ops_of(arena, nodes.items[i]->function, CN_FUNC_CALL, &calls);
    for (size_t j = 0; j < calls.count; j++) {
      function_node *callee = cn_map_get(&by_name, cn_symbol_leaf(cn_func_call_callee(calls.items[j])));
      if (!callee || !(cn_any_tensor(calls.items[j]->operands) || cn_any_tensor(calls.items[j]->results)))
        continue;
      CN_PUSH(arena, &callee->callers, nodes.items[i]);
      nodes.items[i]->waiting_calls++;
    }
    if (!nodes.items[i]->waiting_calls) CN_PUSH(arena, order, nodes.items[i]->function);
  }
  size_t count = 0;
  for (; count < order->count; count++) {
    const function_node *callee = cn_map_get(&by_name, cn_symbol_name(order->items[count]));
    for (size_t i = 0; i < callee->callers.count; i++)
      if (!--callee->callers.items[i]->waiting_calls)
        CN_PUSH(arena, order, callee->callers.items[i]->function);
  }
  for (size_t i = 0; i < nodes.count; i++)
    if (nodes.items[i]->waiting_calls) CN_PUSH(arena, order, nodes.items[i]->function);
  return count;
}

static cairn_status *bufferize_functions(cn_bufferizer *state, cn_op *module) {
  const cn_bufferize_options *options = state->options;
  cn_op_list order = {0};
  size_t acyclic_count = order_functions(state, module, &order);
  for (size_t i = 0; i < order.count; i++)
    CN_TRY(decide_and_copy(state, order.items[i], i < acyclic_count && !options->keeps_single_owners));
  if (options->only_annotates) return NULL;
  for (size_t i = 0; i < order.count; i++) cn_convert_signature(state, order.items[i]);
  for (size_t i = 0; i < order.count; i++) {
    CN_TRY(cn_rewrite_on_buffers(state, order.items[i]));
    if (i < acyclic_count && options->function_layout == CN_INFERRED_LAYOUT)
      cn_infer_result_layouts(state, order.items[i]);
  }
  return NULL;
}

cairn_status *cn_bufferize(cn_arena *arena, cn_op *root, const cn_bufferize_options *options) {
  cn_bufferizer state = {.arena = arena, .options = options};
  if (!options->crosses_functions) {
    CN_TRY(decide_and_copy(&state, root, false));
    if (!options->only_annotates) CN_TRY(cn_rewrite_inside(&state, root));
  } else if (cn_op_has_trait(root, CN_SYMBOL_TABLE)) {
    CN_TRY(bufferize_functions(&state, root));
  } else {
    return cn_op_error(root, "is no module, so its functions cannot be bufferized");
  }
  cn_settle_borders(&state);
  return NULL;
}
