// plan-alloc-tensors: says, while values are still tensors, whose memory each result of a public function
// has.
//
// A result that is built up from a tensor.empty is built in its destination instead. That is allowed,
// as an empty tensor's elements may be anything, but it takes each op on the way to work in place. Any other
// result is copied.
#include "dialect/bufferization/ops.h"
#include "dialect/func/build.h"
#include "dialect/linalg/build.h"
#include "dialect/scf/ops.h"
#include "dialect/tensor/build.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

#define RESULT_SLOT "plan.result_slot"

static bool needs_memory(cn_type type) { return type->kind == CN_TYPE_TENSOR && !type->unranked; }

// Whether a destination for the result of `reshape` can be turned into one for its source.
static bool is_reversible(const cn_op *reshape) {
  cn_type source = cn_operand(reshape, 0)->type, result = cn_result(reshape, 0)->type;
  if (source->layout != result->layout) return false;
  return reshape->id == CN_TENSOR_EXPAND_SHAPE || (cn_type_is_static(source) && cn_type_is_static(result));
}

static cn_value *used_value(const cn_use *use) { return cn_operand(use->user, cn_use_position(use)); }

static cn_use *first_in_chain(cn_use *use);

static cn_use *yielded_for(const cn_value *loop_result) {
  return &cn_op_body(loop_result->op, 0)->last->uses[loop_result->index];
}

// Otherwise a turn yields other memory than it was given, perhaps of other sizes.
static bool is_updated_by_loop(const cn_value *result) {
  return used_value(first_in_chain(yielded_for(result))) ==
         cn_argument(cn_op_body(result->op, 0), 1 + result->index);
}

// The operand whose memory a result would take, or null.
static cn_use *memory_source(const cn_value *value) {
  cn_op *op = value->op;
  if (!op) return NULL;
  if (cn_is_structured(op) || op->id == CN_LINALG_FILL || (op->id == CN_SCF_FOR && is_updated_by_loop(value)))
    return &op->uses[op->operands.count - op->results.count + value->index];
  if (op->id == CN_TENSOR_INSERT || op->id == CN_TENSOR_INSERT_SLICE) return &op->uses[1];
  return (cn_is_reshape(op) || op->id == CN_TENSOR_RESHAPE) && is_reversible(op) ? op->uses : NULL;
}

static cn_use *first_in_chain(cn_use *use) {
  for (cn_use *earlier; (earlier = memory_source(used_value(use)));) use = earlier;
  return use;
}

static bool is_last_to_need_elements(const cn_use *use) {
  CN_EACH_USE(other, used_value(use)) {
    if (other == use || other->user->id == CN_TENSOR_DIM) continue;
    const cn_op *reader = cn_op_ancestor_in(other->user, use->user->block);
    if (!reader || reader == use->user || !cn_op_is_before(reader, use->user)) return false;
  }
  return true;
}

// Bufferization gives new memory to an op that would overwrite what is still needed, and the chain would then
// end outside the destination.
static bool stays_in_place(const cn_use *use) {
  for (const cn_use *earlier; (earlier = memory_source(used_value(use))); use = earlier) {
    if (earlier->user->id == CN_SCF_FOR && !stays_in_place(yielded_for(used_value(use)))) return false;
    if (!cn_defined_by(used_value(earlier), CN_TENSOR_EMPTY) && !is_last_to_need_elements(earlier))
      return false;
  }
  return true;
}

static void set_use(const cn_use *use, cn_value *value) {
  cn_op_set_operand(use->user, cn_use_position(use), value);
}

// Undoes, on the destination, the reshapes that lie between the chain's start and `use`.
static cn_value *destination_at_start(cn_builder *builder, const cn_use *use, cn_value *destination) {
  while ((use = memory_source(used_value(use)))) {
    cn_type type = used_value(use)->type;
    if (use->user->id == CN_TENSOR_EXPAND_SHAPE)
      destination =
          cn_tensor_collapse_shape_build(builder, type, destination, cn_op_attr(use->user, "reassociation"));
    else if (type != destination->type)
      destination = cn_build_reshape(builder, destination, type->shape);
  }
  return destination;
}

static void return_in(cn_use *returned, cn_value *destination) {
  const cn_block *entry = destination->block;
  cn_use *first = first_in_chain(returned);
  // With several blocks, the chain may also run on the way to a result of other sizes.
  if (!entry->next && cn_defined_by(used_value(first), CN_TENSOR_EMPTY) && stays_in_place(returned)) {
    cn_builder builder = cn_builder_before(entry->first);
    cn_op *empty = used_value(first)->op;
    set_use(first, destination_at_start(&builder, returned, destination));
    if (cn_op_is_unused(empty)) cn_op_erase(empty);
    return;
  }
  cn_builder builder = cn_builder_before(returned->user);
  cn_op *copy =
      cn_build_named(&builder, CN_LINALG_COPY, CN_VALUES(used_value(returned)), CN_VALUES(destination), NULL);
  set_use(returned, cn_result(copy, 0));
}

static void add_destinations(cn_arena *arena, cn_op *function) {
  cn_context *context = cn_op_context(function);
  cn_block *entry = cn_op_body(function, 0);
  cn_types results = cn_function_results(function);
  CN_LIST(cn_attr) attrs = {0}, result_attrs = {0};
  for (size_t i = 0; i < entry->arguments.count; i++) CN_PUSH(arena, &attrs, cn_argument_attrs(function, i));
  for (size_t i = 0; i < results.count; i++) {
    CN_PUSH(arena, &result_attrs, cn_result_attrs(function, i));
    if (!needs_memory(results.items[i])) continue;
    cn_value *destination = cn_block_add_argument(entry, results.items[i]);
    CN_PUSH(arena, &attrs,
            cn_dictionary_with(context, cn_result_attrs(function, i), RESULT_SLOT,
                               cn_integer_attr(context->i32, (int64_t)i)));
    CN_EACH_BLOCK(block, &function->regions[0])
      if (block->last->id == CN_FUNC_RETURN) return_in(&block->last->uses[i], destination);
  }
  cn_function_update_type(function, results);
  cn_function_set_attrs(function, CN_SPAN(cn_attrs, attrs), CN_SPAN(cn_attrs, result_attrs));
}

static bool has_new_memory(const cn_value *value) {
  const cn_op *op = value->op;
  return op && (op->id == CN_TENSOR_EMPTY || op->id == CN_BUFFERIZATION_ALLOC_TENSOR ||
                op->id == CN_TENSOR_FROM_ELEMENTS || op->id == CN_TENSOR_GENERATE ||
                op->id == CN_TENSOR_SPLAT || op->id == CN_TENSOR_CONCAT);
}

// The caller will own and free each result, so none may be an argument, a constant or another result.
static void return_allocations(cn_arena *arena, cn_op *terminator) {
  cn_map taken = {0};
  cn_builder builder = cn_builder_before(terminator);
  for (size_t i = 0; i < terminator->operands.count; i++) {
    cn_value *value = cn_operand(terminator, i);
    if (!needs_memory(value->type)) continue;
    const cn_use *first = first_in_chain(&terminator->uses[i]);
    const void *memory = first->user == terminator ? (const void *)value : first;
    if (has_new_memory(used_value(first)) && !cn_map_get(&taken, memory))
      cn_map_put(arena, &taken, memory, memory);
    else
      cn_op_set_operand(
          terminator, i,
          cn_bufferization_alloc_tensor_build(&builder, value->type, CN_NO_VALUES, value, NULL));
  }
}

// Whether it is public, and has results to which no argument belongs yet.
static bool lacks_destinations(const cn_op *op) {
  if (op->id != CN_FUNC_FUNC || !cn_op_body(op, 0) || !cn_symbol_is_public(op)) return false;
  cn_attr attrs = cn_func_func_arg_attrs(op);
  for (size_t i = 0; attrs && i < attrs->children.count; i++)
    if (cn_dictionary_get(attrs->children.items[i], RESULT_SLOT)) return false;
  cn_types results = cn_function_results(op);
  for (size_t i = 0; i < results.count; i++)
    if (needs_memory(results.items[i])) return true;
  return false;
}

static cairn_status *pass_destinations(cn_arena *arena, cn_op *call) {
  cn_builder builder = cn_builder_before(call);
  cn_value_list destinations = {0};
  for (size_t i = 0; i < call->results.count; i++) {
    cn_type type = cn_result(call, i)->type;
    if (!needs_memory(type)) continue;
    if (!cn_type_is_static(type))
      return cn_op_unsupported(
          call, "cannot give a public function a destination of unknown size for result %zu", i);
    CN_PUSH(arena, &destinations, cn_build_empty(&builder, type));
  }
  cn_op_set_operands(call, cn_values_join(arena, call->operands, CN_SPAN(cn_values, destinations)));
  return NULL;
}

static cairn_status *update_calls(cn_arena *arena, cn_op *module) {
  cn_symbol_table symbols = cn_symbol_table_make(arena, module);
  cn_op_list ops = {0};
  cn_collect_ops(arena, module, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id == CN_FUNC_CALL && cn_nearest_symbol_table(op) == module &&
        lacks_destinations(cn_symbol_find(&symbols, cn_func_call_callee(op))))
      CN_TRY(pass_destinations(arena, op));
  }
  return NULL;
}

static cairn_status *alloc_tensors(const cn_pass_run *run, cn_op *root) {
  bool returns_allocations = cn_pass_flag(run, "force-entrypoints-return-allocs");
  if (!returns_allocations) CN_TRY(update_calls(run->scratch, root));
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (cn_op_has_trait(op, CN_SYMBOL_TABLE)) CN_TRY(alloc_tensors(run, op));
    if (!lacks_destinations(op)) continue;
    if (!returns_allocations) {
      add_destinations(run->scratch, op);
      continue;
    }
    CN_EACH_BLOCK(block, &op->regions[0])
      if (block->last->id == CN_FUNC_RETURN) return_allocations(run->scratch, block->last);
  }
  return NULL;
}

const cn_pass cn_plan_alloc_tensors_pass = {.name = "plan-alloc-tensors",
                                            .doc = "Gives public functions a destination argument for each "
                                                   "tensor result. With force-entrypoints-return-allocs, "
                                                   "makes each such result an allocation of its own instead.",
                                            .options = "force-entrypoints-return-allocs",
                                            .needs_module = true,
                                            .run = alloc_tensors};
