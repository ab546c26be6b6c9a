// The ops that pass buffers along: selects, loops, branches, blocks, functions and calls. Where two buffers
// meet and their layouts differ, both are seen with a dynamic one.
#include "dialect/arith/ops.h"
#include "dialect/casts.h"
#include "dialect/cf/ops.h"
#include "dialect/func/build.h"
#include "dialect/scf/forall.h"
#include "dialect/tensor/ops.h"
#include "transform/bufferize/graph.h"
#include "transform/bufferize/rewriter.h"

typedef struct operand_place {
  cn_op *op;
  size_t position;
} operand_place;
typedef CN_LIST(operand_place) place_list;

static cn_type type_at(operand_place place) { return cn_operand(place.op, place.position)->type; }

static cairn_status *coerce_all(const cn_bufferizer *state, place_list places, cn_type type) {
  for (size_t i = 0; i < places.count; i++) {
    if (type_at(places.items[i])->memory_space != type->memory_space)
      return cn_op_error(places.items[i].op, "passes on buffers of different memory spaces");
    CN_TRY(cn_coerce_operand(state, places.items[i].op, places.items[i].position, type));
  }
  return NULL;
}

static cn_type common_type(cn_arena *arena, place_list places) {
  cn_type type = type_at(places.items[0]);
  for (size_t i = 1; i < places.count; i++)
    if (type_at(places.items[i]) != type) return cn_with_dynamic_layout(arena, type);
  return type;
}

static cairn_status *merge_into(cn_bufferizer *state, place_list places, cn_value *tensor, bool is_open) {
  cn_type type = places.count ? common_type(state->arena, places)
                              : cn_buffer_type(state, tensor->type, CN_DYNAMIC_LAYOUT);
  if (is_open) type = cn_with_dynamic_layout(state->arena, type);
  cn_retype(state, tensor, type);
  cn_value *only = places.count && state->options->keeps_single_owners
                       ? cn_operand(places.items[0].op, places.items[0].position)
                       : NULL;
  for (size_t i = 1; only && i < places.count; i++)
    if (cn_operand(places.items[i].op, places.items[i].position) != only) only = NULL;
  if (only && places.count > 1) cn_replace_uses(tensor, only);
  return coerce_all(state, places, type);
}

cairn_status *cn_rewrite_select(cn_bufferizer *state, cn_op *op) {
  if (cn_is_tensor(cn_operand(op, 0)))
    return cn_op_unsupported(op, "is bufferized only with a scalar condition");
  CN_TRY(cn_rewrite_operands(state, op));
  return merge_into(state, (place_list){(operand_place[]){{op, 1}, {op, 2}}, 2}, cn_result(op, 0), false);
}

// MLIR types a result at the end of the first branch, and gives what later ones will allocate the layout of
// unknown tensors. Doing the same keeps the signatures that the two tools infer alike.
static bool is_typed_too_early(const cn_bufferizer *state, const cn_op *op, size_t result) {
  if (state->options->keeps_single_owners || state->options->unknown_layout == CN_IDENTITY_LAYOUT)
    return false;
  for (size_t i = 1; i < op->region_count; i++) {
    const cn_value *root = cn_operand(cn_op_body(op, i)->last, result);
    while (cn_destination_of(root)) root = cn_destination_of(root);
    cn_op_id id = root->op ? root->op->id : CN_UNREGISTERED_OP;
    if (id == CN_TENSOR_EMPTY || id == CN_TENSOR_SPLAT || id == CN_TENSOR_GENERATE ||
        id == CN_TENSOR_FROM_ELEMENTS || id == CN_ARITH_CONSTANT)
      return true;
  }
  return false;
}

cairn_status *cn_rewrite_branches(cn_bufferizer *state, cn_op *op) {
  bool *is_open = CN_NEW(state->arena, bool, op->results.count);
  for (size_t i = 0; i < op->results.count; i++) is_open[i] = is_typed_too_early(state, op, i);
  CN_TRY(cn_rewrite_inside(state, op));
  for (size_t i = 0; i < op->results.count; i++) {
    if (!cn_is_tensor(cn_result(op, i))) continue;
    place_list places = {0};
    for (size_t region = 0; region < op->region_count; region++) {
      CN_EACH_BLOCK(block, &op->regions[region]) {
        if (block->last->id == CN_SCF_YIELD)
          CN_PUSH(state->arena, &places, ((operand_place){block->last, i}));
      }
    }
    CN_TRY(merge_into(state, places, cn_result(op, i), is_open[i]));
  }
  return NULL;
}

static cn_type carried_type(const cn_bufferizer *state, const cn_value *argument, cn_type initial) {
  const cn_carried_layout *known = cn_map_get(&state->layouts, argument);
  cn_carried_layout layout = known ? *known : CN_STAYS_ROW_MAJOR;
  bool is_kept = layout == CN_KEEPS_MEMREF || (layout == CN_STAYS_ROW_MAJOR && !initial->layout);
  return is_kept ? initial : cn_with_dynamic_layout(state->arena, initial);
}

// Gives each tensor among `values` the type of the one that is as far from the end of `models`.
static void retype_like(cn_bufferizer *state, cn_values values, cn_values models) {
  for (size_t i = values.count, j = models.count; i-- && j--;)
    if (cn_is_tensor(values.items[i])) cn_retype(state, values.items[i], models.items[j]->type);
}

// Has the users of the states that never change their memrefs use those directly. `values` stand for the
// states.
static void bypass_kept_states(const cn_bufferizer *state, const cn_op *loop, cn_values states,
                               cn_values values) {
  for (size_t i = 0; state->options->keeps_single_owners && i < states.count; i++) {
    const cn_carried_layout *layout = cn_map_get(&state->layouts, states.items[i]);
    if (layout && *layout == CN_KEEPS_MEMREF)
      cn_replace_uses(values.items[i], cn_operand(loop, loop->operands.count - states.count + i));
  }
}

cairn_status *cn_rewrite_loop(cn_bufferizer *state, cn_op *op) {
  cn_block *entry = cn_op_body(op, 0), *body = cn_op_body(op, op->region_count - 1);
  size_t count = body->last->operands.count, first = op->operands.count - count;
  cn_values states = cn_values_slice(entry->arguments, entry->arguments.count - count, count);
  CN_TRY(cn_rewrite_operands(state, op));
  for (size_t i = 0; i < count; i++)
    if (cn_is_tensor(states.items[i]))
      CN_TRY(cn_coerce_operand(state, op, first + i,
                               carried_type(state, states.items[i], cn_operand(op, first + i)->type)));
  retype_like(state, states, op->operands);
  bypass_kept_states(state, op, states, states);
  if (body != entry) {
    CN_TRY(cn_rewrite_blocks(state, entry->region));
    retype_like(state, body->arguments, entry->last->operands);
    bypass_kept_states(state, op, states, body->arguments);
  }
  CN_TRY(cn_rewrite_blocks(state, body->region));
  for (size_t i = 0; i < count; i++)
    CN_TRY(coerce_all(state, (place_list){&(operand_place){body->last, i}, 1}, states.items[i]->type));
  for (size_t i = 0, skipped = body->arguments.count - op->results.count; i < op->results.count; i++)
    if (cn_is_tensor(cn_result(op, i)))
      cn_retype(state, cn_result(op, i), cn_argument(body, skipped + i)->type);
  bypass_kept_states(state, op, states, op->results);
  return NULL;
}

cairn_status *cn_rewrite_forall(cn_bufferizer *state, cn_op *op) {
  CN_TRY(cn_rewrite_operands(state, op));
  cn_values outputs = cn_scf_forall_outputs(op);
  cn_replace_last_arguments(state, cn_op_body(op, 0), outputs);
  CN_TRY(cn_rewrite_inside(state, op));
  cn_builder builder = cn_builder_before(op);
  cn_forall_with_outputs(&builder, op, CN_NO_VALUES);
  return cn_replace_with_buffers(state, op, outputs);
}

// Maps each block to the branches to it, with the position of the operand for its first argument.
static void find_edges(cn_arena *arena, const cn_region *region, cn_map *entries) {
  CN_EACH_BLOCK(block, region) cn_map_put(arena, entries, block, CN_NEW(arena, place_list, 1));
  CN_EACH_BLOCK(block, region) {
    cn_op *branch = block->last;
    for (size_t i = branch->successor_count, end = branch->operands.count; i--;) {
      place_list *edges = cn_map_get(entries, branch->successors[i]);
      end -= branch->successors[i]->arguments.count;
      CN_PUSH(arena, edges, ((operand_place){branch, end}));
    }
  }
}

// Arguments get their types from the branches that have been rewritten, and a dynamic layout if any has not.
static void retype_block(cn_bufferizer *state, cn_block *block, const place_list *edges) {
  for (size_t i = block->arguments.count; i--;) {
    cn_value *argument = cn_argument(block, i);
    if (!cn_is_tensor(argument)) continue;
    place_list known = {0};
    for (size_t j = 0; j < edges->count; j++) {
      operand_place place = {edges->items[j].op, edges->items[j].position + i};
      if (type_at(place)->kind == CN_TYPE_MEMREF) CN_PUSH(state->arena, &known, place);
    }
    cn_type type = known.count ? common_type(state->arena, known)
                               : cn_buffer_type(state, argument->type, CN_DYNAMIC_LAYOUT);
    cn_retype(state, argument,
              known.count == edges->count ? type : cn_with_dynamic_layout(state->arena, type));
  }
}

static cairn_status *rewrite_block(cn_bufferizer *state, const cn_block *block) {
  CN_EACH_OP(op, block) CN_TRY(cn_rewrite_on_buffers(state, op));
  return NULL;
}

cairn_status *cn_rewrite_blocks(cn_bufferizer *state, cn_region *region) {
  if (region->first == region->last) return region->first ? rewrite_block(state, region->first) : NULL;
  bool converts_arguments = cn_behaviour_of(state->options, region->op) != NULL;
  cn_map entries = {0};
  find_edges(state->arena, region, &entries);
  cn_block_list blocks = cn_blocks_in_flow_order(state->arena, region);
  for (size_t i = 0; i < blocks.count; i++) {
    if (i && converts_arguments) retype_block(state, blocks.items[i], cn_map_get(&entries, blocks.items[i]));
    CN_TRY(rewrite_block(state, blocks.items[i]));
  }
  CN_EACH_BLOCK(block, region) {
    place_list edges = *(place_list *)cn_map_get(&entries, block);
    for (size_t i = 0; i < edges.count * block->arguments.count; i++) {
      operand_place edge = edges.items[i / block->arguments.count];
      const cn_value *argument = cn_argument(block, i % block->arguments.count);
      if (cn_is_tensor(argument) != cn_is_tensor(cn_operand(edge.op, edge.position + argument->index)))
        return cn_op_unsupported(edge.op,
                                 "passes tensors between blocks, which needs bufferize-function-boundaries");
      CN_TRY(cn_coerce_operand(state, edge.op, edge.position + argument->index, argument->type));
    }
  }
  return NULL;
}

static cn_types boundary_types(const cn_bufferizer *state, cn_types types, cn_attr attrs) {
  cn_type *converted = cn_arena_copy(state->arena, types.items, types.count, sizeof(cn_type));
  for (size_t i = 0; i < types.count; i++) {
    if (converted[i]->kind != CN_TYPE_TENSOR) continue;
    converted[i] = cn_buffer_type(state, converted[i], state->options->function_layout);
    cn_attr layout =
        attrs ? cn_dictionary_get(attrs->children.items[i], "bufferization.buffer_layout") : NULL;
    if (layout && !converted[i]->unranked)
      converted[i] = cn_memref_with_layout(converted[i], converted[i]->shape, layout);
  }
  return (cn_types){converted, types.count};
}

static void drop_argument_hints(cn_arena *arena, cn_op *function) {
  cn_context *context = cn_op_context(function);
  cn_attrs old = cn_func_func_arg_attrs(function)->children;
  cn_attr *attrs = CN_NEW(arena, cn_attr, old.count);
  bool has_any = false;
  for (size_t i = 0; i < old.count; i++) {
    cn_attr rest = cn_dictionary_with(context, old.items[i], "bufferization.buffer_layout", NULL);
    rest = cn_dictionary_with(context, rest, "bufferization.writable", NULL);
    has_any |= rest != NULL;
    attrs[i] = rest ? rest : cn_dictionary_attr(context, CN_NO_ATTRS);
  }
  cn_func_func_set_arg_attrs(function, has_any ? cn_array_attr(context, (cn_attrs){attrs, old.count}) : NULL);
}

void cn_convert_signature(cn_bufferizer *state, cn_op *function) {
  if (!cn_is_op_allowed(state->options, function)) return;
  cn_attr attrs = cn_func_func_arg_attrs(function);
  cn_function_set_type(function, boundary_types(state, cn_function_inputs(function), attrs),
                       boundary_types(state, cn_function_results(function), NULL));
  if (attrs) drop_argument_hints(state->arena, function);
}

cairn_status *cn_rewrite_function(cn_bufferizer *state, cn_op *op) {
  cn_values arguments = cn_op_body(op, 0)->arguments;
  for (size_t i = arguments.count; i--;)
    if (cn_is_tensor(arguments.items[i]))
      cn_retype(state, arguments.items[i], cn_function_inputs(op).items[i]);
  return cn_rewrite_inside(state, op);
}

static cairn_status *coerce_operands(cn_bufferizer *state, cn_op *op, cn_types types) {
  CN_TRY(cn_rewrite_operands(state, op));
  for (size_t i = 0; i < types.count; i++) CN_TRY(cn_coerce_operand(state, op, i, types.items[i]));
  return NULL;
}

cairn_status *cn_rewrite_return(cn_bufferizer *state, cn_op *op) {
  return coerce_operands(state, op, cn_function_results(cn_op_parent(op)));
}

cairn_status *cn_rewrite_call(cn_bufferizer *state, cn_op *op) {
  const cn_op *callee = cn_symbol_find(cn_symbols_around(state, op), cn_func_call_callee(op));
  for (size_t i = op->results.count; i--;)
    if (cn_is_tensor(cn_result(op, i)))
      cn_retype(state, cn_result(op, i), cn_function_results(callee).items[i]);
  return coerce_operands(state, op, cn_function_inputs(callee));
}

static cn_value *uncast(cn_value *memref) {
  return cn_defined_by(memref, CN_MEMREF_CAST) ? cn_operand(memref->op, 0) : memref;
}

void cn_infer_result_layouts(cn_bufferizer *state, cn_op *function) {
  cn_op_list returns = {0};
  CN_EACH_BLOCK(block, &function->regions[0]) {
    if (block->last->id == CN_FUNC_RETURN) CN_PUSH(state->arena, &returns, block->last);
  }
  if (!returns.count) return;
  for (size_t i = 0; i < returns.items[0]->operands.count; i++) {
    bool all_agree = true;
    for (size_t j = 1; j < returns.count; j++)
      all_agree &=
          uncast(cn_operand(returns.items[j], i))->type == uncast(cn_operand(returns.items[0], i))->type;
    for (size_t j = 0; all_agree && j < returns.count; j++)
      cn_op_set_operand(returns.items[j], i, uncast(cn_operand(returns.items[j], i)));
  }
  cn_function_update_type(function, cn_types_of(state->arena, returns.items[0]->operands));
}
