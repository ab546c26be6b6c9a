// The walk, and the border between the tensors that have been rewritten and those that have not.
#include "dialect/bufferization/ops.h"
#include "ir/text/printer.h"
#include "transform/bufferize/rewriter.h"

cn_type cn_with_dynamic_layout(cn_arena *arena, cn_type memref) {
  if (memref->unranked) return memref;
  cn_i64s strides = cn_i64s_repeat(arena, CN_DYNAMIC, memref->shape.count);
  return cn_memref_with_layout(memref, memref->shape, cn_strided_attr(memref->context, CN_DYNAMIC, strides));
}

cn_type cn_buffer_type(const cn_bufferizer *state, cn_type tensor, cn_layout_rule layout) {
  struct cn_type_storage form = *tensor;
  form.kind = CN_TYPE_MEMREF;
  form.layout = NULL;
  if (state->options->encoding_is_memory_space) form.memory_space = cn_memory_space(tensor->layout);
  cn_type type = cn_type_get(tensor->context, &form);
  return layout == CN_IDENTITY_LAYOUT ? type : cn_with_dynamic_layout(state->arena, type);
}

static cn_builder builder_after_definition(cn_value *value) {
  if (value->op) return cn_builder_after(value->op);
  return (cn_builder){value->type->context, value->block, value->block->first, cn_argument_location(value)};
}

cn_value *cn_buffer_of(cn_bufferizer *state, cn_value *tensor) {
  if (!cn_is_tensor(tensor)) return tensor;
  if (cn_defined_by(tensor, CN_BUFFERIZATION_TO_TENSOR)) return cn_operand(tensor->op, 0);
  cn_builder builder = builder_after_definition(tensor);
  return cn_bufferization_to_buffer_build(
      &builder, cn_buffer_type(state, tensor->type, state->options->unknown_layout), tensor);
}

cn_value *cn_late_buffer_of(cn_bufferizer *state, cn_value *tensor) {
  cn_value *memref = cn_buffer_of(state, tensor);
  if (cn_defined_by(memref, CN_BUFFERIZATION_TO_BUFFER) && cn_operand(memref->op, 0) == tensor)
    CN_PUSH(state->arena, &state->late_reads, memref->op);
  return memref;
}

void cn_settle_borders(cn_bufferizer *state) {
  for (size_t i = 0; i < state->late_reads.count; i++) {
    cn_op *read = state->late_reads.items[i];
    if (cn_op_is_unused(read)) continue;
    cn_value *tensor = cn_operand(read, 0);
    cn_op *first = tensor->op ? tensor->op->next : tensor->block->first;
    if (first != read) cn_op_insert(read, first->block, first);
  }
  for (size_t i = 0; i < state->borders.count; i++)
    if (cn_op_is_unused(state->borders.items[i])) cn_op_erase(state->borders.items[i]);
}

static cn_value *build_border(cn_bufferizer *state, cn_builder *builder, cn_type tensor, cn_value *memref) {
  cn_value *border = cn_bufferization_to_tensor_build(builder, tensor, memref);
  CN_PUSH(state->arena, &state->borders, border->op);
  return border;
}

cairn_status *cn_replace_with_buffers(cn_bufferizer *state, cn_op *op, cn_values values) {
  cn_builder builder = cn_builder_before(op);
  for (size_t i = values.count; i--;) { // MLIR puts the last result's border first.
    cn_value *result = cn_result(op, i), *value = values.items[i];
    if (!result->uses) continue;
    cn_replace_uses(result,
                    cn_is_tensor(result) ? build_border(state, &builder, result->type, value) : value);
  }
  cn_op_erase(op);
  return NULL;
}

void cn_retype(cn_bufferizer *state, cn_value *tensor, cn_type memref) {
  cn_type old_type = tensor->type;
  tensor->type = memref;
  if (state->options->out_made) cn_map_put(state->arena, state->options->out_made, tensor, tensor);
  if (!tensor->uses) return;
  cn_builder builder = builder_after_definition(tensor);
  cn_value *border = build_border(state, &builder, old_type, tensor);
  cn_replace_uses(tensor, border);
  cn_op_set_operand(border->op, 0, tensor);
}

void cn_replace_last_arguments(cn_bufferizer *state, cn_block *block, cn_values memrefs) {
  for (size_t i = memrefs.count; i--;) {
    cn_value *argument = cn_argument(block, block->arguments.count - 1);
    cn_builder builder = builder_after_definition(argument);
    cn_replace_uses(argument, build_border(state, &builder, argument->type, memrefs.items[i]));
    cn_block_erase_argument(block, argument->index);
  }
}

static cn_value *finish_allocation(const cn_bufferizer *state, cn_value *memref) {
  if (state->options->alignment)
    cn_memref_alloc_set_alignment(memref->op,
                                  cn_integer_attr(memref->type->context->i64, state->options->alignment));
  if (state->options->out_made) cn_map_put(state->arena, state->options->out_made, memref, memref);
  return memref;
}

cn_value *cn_allocate_buffer(const cn_bufferizer *state, cn_builder *builder, cn_type like, cn_values sizes) {
  return finish_allocation(
      state,
      cn_memref_alloc_build(builder, cn_memref_with_layout(like, like->shape, NULL), sizes, CN_NO_VALUES));
}

static cn_value *copy_as(const cn_bufferizer *state, cn_builder *builder, cn_value *memref, cn_type like) {
  return finish_allocation(state,
                           cn_build_copied(builder, cn_memref_with_layout(like, like->shape, NULL), memref));
}

cn_value *cn_copy_buffer(const cn_bufferizer *state, cn_builder *builder, cn_value *memref) {
  return copy_as(state, builder, memref, memref->type);
}

cairn_status *cn_coerce_operand(const cn_bufferizer *state, cn_op *op, size_t position, cn_type type) {
  cn_value *memref = cn_operand(op, position);
  if (memref->type == type) return NULL;
  cn_builder builder = cn_builder_before(op);
  if (!type->unranked && !cn_memref_cast_surely_holds(state->arena, memref->type, type))
    memref = copy_as(state, &builder, memref, type);
  if (memref->type != type && !cn_memref_cast_surely_holds(state->arena, memref->type, type))
    return cn_op_unsupported(op, "needs operand #%zu as %s, which no new buffer can be", position,
                             cn_type_text(type));
  cn_op_set_operand(op, position, cn_build_memref_cast(&builder, type, memref));
  return NULL;
}

cairn_status *cn_rewrite_operands(cn_bufferizer *state, cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++)
    cn_op_set_operand(op, i, cn_buffer_of(state, cn_operand(op, i)));
  return NULL;
}

cairn_status *cn_rewrite_to_tensor(cn_bufferizer *state, cn_op *op) {
  CN_PUSH(state->arena, &state->borders, op);
  return NULL;
}

cairn_status *cn_rewrite_to_buffer(cn_bufferizer *state, cn_op *op) {
  if (!cn_defined_by(cn_operand(op, 0), CN_BUFFERIZATION_TO_TENSOR)) return NULL;
  CN_TRY(cn_rewrite_operands(state, op));
  CN_TRY(cn_coerce_operand(state, op, 0, cn_result(op, 0)->type));
  return cn_replace_with_buffers(state, op, op->operands);
}

cairn_status *cn_rewrite_dealloc_tensor(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_memref_dealloc_build(&builder, cn_buffer_of(state, cn_operand(op, 0)));
  return cn_replace_with_buffers(state, op, CN_NO_VALUES);
}

cairn_status *cn_rewrite_inside(cn_bufferizer *state, cn_op *op) {
  for (size_t i = 0; i < op->region_count; i++) CN_TRY(cn_rewrite_blocks(state, &op->regions[i]));
  return NULL;
}

cairn_status *cn_rewrite_on_buffers(cn_bufferizer *state, cn_op *op) {
  const cn_bufferize_options *options = state->options;
  bool has_tensors = cn_any_tensor(op->operands) || cn_any_tensor(op->results);
  for (size_t i = 0; !has_tensors && i < op->region_count; i++)
    has_tensors = cn_op_body(op, i) && cn_any_tensor(cn_op_body(op, i)->arguments);
  const cn_behaviour *behaviour = has_tensors ? cn_behaviour_of(options, op) : NULL;
  if (behaviour) return behaviour->rewrite(state, op);
  if (has_tensors && !options->allows_unknown_ops && cn_is_op_allowed(options, op) &&
      !(cn_op_is_unused(op) && cn_op_has_trait(op, CN_PURE)))
    return cn_op_unsupported(op, "was not bufferized");
  return cn_rewrite_inside(state, op);
}
