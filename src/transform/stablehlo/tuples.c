// stablehlo-flatten-tuples: a tuple becomes its leaves, in signatures, calls and custom calls.
//
// Those are the only places where one can enter or leave a function. Tuples are rebuilt beside them, so that
// every get_tuple_element ends up reading a stablehlo.tuple, and both go.
#include "dialect/func/build.h"
#include "dialect/stablehlo/types.h"
#include "ir/pass.h"

typedef CN_LIST(cn_type) type_list;

static void push_leaf_types(cn_arena *arena, cn_types types, type_list *leaves) {
  for (size_t i = 0; i < types.count; i++) {
    if (types.items[i]->kind == CN_TYPE_TUPLE)
      push_leaf_types(arena, types.items[i]->inputs, leaves);
    else
      CN_PUSH(arena, leaves, types.items[i]);
  }
}

static cn_types leaf_types(cn_arena *arena, cn_types types) {
  type_list leaves = {0};
  push_leaf_types(arena, types, &leaves);
  return CN_SPAN(cn_types, leaves);
}

static void push_leaves(cn_builder *builder, cn_arena *arena, cn_value *value, cn_value_list *leaves) {
  if (value->type->kind != CN_TYPE_TUPLE) {
    CN_PUSH(arena, leaves, value);
    return;
  }
  const cn_op *tuple = cn_defined_by(value, CN_STABLEHLO_TUPLE);
  for (size_t i = 0; i < value->type->inputs.count; i++)
    push_leaves(builder, arena,
                tuple ? cn_operand(tuple, i)
                      : cn_stablehlo_get_tuple_element_build(builder, value, (int64_t)i),
                leaves);
}

// Makes a value of `type` from the front of `leaves`, which it shortens.
static cn_value *assemble(cn_builder *builder, cn_arena *arena, cn_type type, cn_values *leaves) {
  if (type->kind != CN_TYPE_TUPLE) {
    cn_value *leaf = leaves->items[0];
    *leaves = cn_values_slice(*leaves, 1, leaves->count - 1);
    return leaf;
  }
  cn_value_list members = {0};
  for (size_t i = 0; i < type->inputs.count; i++)
    CN_PUSH(arena, &members, assemble(builder, arena, type->inputs.items[i], leaves));
  return cn_stablehlo_tuple_build(builder, CN_SPAN(cn_values, members));
}

static void replace_with_leaves(cn_builder *builder, cn_arena *arena, cn_values values, cn_values leaves) {
  for (size_t i = 0; i < values.count; i++)
    cn_replace_uses(values.items[i], assemble(builder, arena, values.items[i]->type, &leaves));
}

static void flatten_function(cn_arena *arena, cn_op *function) {
  cn_types inputs = leaf_types(arena, cn_function_inputs(function)),
           results = leaf_types(arena, cn_function_results(function));
  if (cn_function_type(cn_op_context(function), inputs, results) != cn_func_func_function_type(function))
    cn_function_set_type(function, inputs, results);
  cn_block *entry = cn_op_body(function, 0);
  if (!entry || !cn_values_include(entry->arguments, CN_TYPE_TUPLE)) return;
  size_t old_count = entry->arguments.count;
  for (size_t i = 0; i < inputs.count; i++) cn_block_add_argument(entry, inputs.items[i]);
  cn_builder builder = cn_builder_before(entry->first);
  replace_with_leaves(&builder, arena, cn_values_slice(entry->arguments, 0, old_count),
                      cn_values_slice(entry->arguments, old_count, inputs.count));
  while (old_count) cn_block_erase_argument(entry, --old_count);
}

static void flatten_boundary(cn_arena *arena, cn_op *op) {
  if (!cn_values_include(op->operands, CN_TYPE_TUPLE) && !cn_values_include(op->results, CN_TYPE_TUPLE))
    return;
  cn_builder builder = cn_builder_before(op);
  cn_value_list operands = {0};
  for (size_t i = 0; i < op->operands.count; i++) push_leaves(&builder, arena, cn_operand(op, i), &operands);
  cn_op_state state = cn_op_state_of(arena, op);
  state.operands = CN_SPAN(cn_values, operands);
  state.result_types = leaf_types(arena, state.result_types);
  cn_op *flat = cn_build(&builder, state);
  // Aliases are only a permission, and theirs name places in the tuples.
  if (op->id == CN_STABLEHLO_CUSTOM_CALL) cn_stablehlo_custom_call_set_output_operand_aliases(flat, NULL);
  replace_with_leaves(&builder, arena, op->results, flat->results);
  cn_op_erase(op);
}

static void read_through_tuple(cn_op *op) {
  const cn_op *tuple = cn_defined_by(cn_operand(op, 0), CN_STABLEHLO_TUPLE);
  if (tuple)
    cn_replace_uses(cn_result(op, 0), cn_operand(tuple, (size_t)cn_stablehlo_get_tuple_element_index(op)));
}

// Returns whether there is a tuple inside `parent`.
static bool flatten_regions(cn_arena *arena, cn_op *parent) {
  bool found = false;
  if (parent->id == CN_FUNC_FUNC) flatten_function(arena, parent);
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        found |= cn_values_include(op->results, CN_TYPE_TUPLE);
        if (op->region_count)
          found |= flatten_regions(arena, op);
        else if (op->id == CN_STABLEHLO_GET_TUPLE_ELEMENT)
          read_through_tuple(op);
        else if (op->id == CN_FUNC_CALL || op->id == CN_FUNC_RETURN || op->id == CN_STABLEHLO_CUSTOM_CALL)
          flatten_boundary(arena, op);
      }
    }
  }
  return found;
}

static cairn_status *run(const cn_pass_run *run, cn_op *root) {
  if (flatten_regions(run->scratch, root)) cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_stablehlo_flatten_tuples_pass = {
    .name = "stablehlo-flatten-tuples",
    .doc = "Replaces each tuple with its leaves, in signatures, calls and custom calls too.",
    .run = run};
