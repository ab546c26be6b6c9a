// The ops that work on the buffers of their operands.
#include "dialect/builtin/ops.h"
#include "dialect/func/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/linalg_ext/ops.h"
#include "dialect/plan/placement.h"
#include "dialect/tensor/ops.h"
#include "dialect/vector/build.h"
#include "transform/bufferize/rewriter.h"

static cn_value *operand_buffer(cn_bufferizer *state, const cn_op *op, size_t position) {
  return cn_buffer_of(state, cn_operand(op, position));
}

// A row-major buffer with the shape of the op's result and the memory space of `source`.
static cn_type plain_result_type(const cn_op *op, const cn_value *source) {
  struct cn_type_storage form = *cn_result(op, 0)->type;
  form.kind = CN_TYPE_MEMREF;
  form.layout = NULL;
  form.memory_space = source->type->memory_space;
  return cn_type_get(source->type->context, &form);
}

cairn_status *cn_rewrite_cast(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *source = operand_buffer(state, op, 0);
  cn_type type = plain_result_type(op, source);
  if (source->type->unranked)
    type = cn_with_dynamic_layout(state->arena, type);
  else if (!type->unranked)
    type = cn_memref_with_layout(type, type->shape, source->type->layout);
  return cn_replace_with_buffers(state, op, CN_VALUES(cn_build_memref_cast(&builder, type, source)));
}

cairn_status *cn_rewrite_bitcast(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *source = operand_buffer(state, op, 0);
  cn_type type = plain_result_type(op, source);
  if (!type->unranked) type = cn_memref_with_layout(type, type->shape, source->type->layout);
  cn_op *cast = cn_builtin_unrealized_conversion_cast_build(&builder, CN_TYPES(type), CN_VALUES(source));
  return cn_replace_with_buffers(state, op, cast->results);
}

cairn_status *cn_rewrite_collapse_shape(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *source = operand_buffer(state, op, 0);
  cn_attr groups = cn_tensor_collapse_shape_reassociation(op);
  cn_type type = cn_collapsed_memref_type(state->arena, source->type, groups, true);
  if (!type) {
    source = cn_copy_buffer(state, &builder, operand_buffer(state, op, 0));
    type = plain_result_type(op, source);
  }
  return cn_replace_with_buffers(state, op,
                                 CN_VALUES(cn_memref_collapse_shape_build(&builder, type, source, groups)));
}

cairn_status *cn_rewrite_expand_shape(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *source = operand_buffer(state, op, 0);
  if (!cn_memref_is_strided(source->type)) source = cn_copy_buffer(state, &builder, source);
  cn_attr groups = cn_tensor_expand_shape_reassociation(op);
  cn_type type = cn_expanded_memref_type(state->arena, source->type, groups, cn_result(op, 0)->type->shape);
  cn_value *view =
      cn_memref_expand_shape_build(&builder, type, source, cn_tensor_expand_shape_output_shape(op), groups,
                                   cn_tensor_expand_shape_static_output_shape(op));
  return cn_replace_with_buffers(state, op, CN_VALUES(view));
}

cairn_status *cn_rewrite_reshape(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *source = operand_buffer(state, op, 0), *shape = operand_buffer(state, op, 1);
  if (source->type->layout)
    source = cn_copy_buffer(state, &builder, cn_late_buffer_of(state, cn_operand(op, 0)));
  cn_value *view = cn_memref_reshape_build(&builder, plain_result_type(op, source), source, shape);
  return cn_replace_with_buffers(state, op, CN_VALUES(view));
}

static cairn_status *build_part(cn_bufferizer *state, cn_builder *builder, const cn_op *op, cn_value *whole,
                                cn_type part, cn_value **out_view) {
  if (!cn_memref_is_strided(whole->type)) return cn_op_unsupported(op, "slices a buffer that has no strides");
  cn_i64s kept = {0};
  cn_match_reduced_shape(state->arena, cn_tensor_extract_slice_static_sizes(op), part->shape, &kept);
  *out_view = cn_build_reduced_subview(builder, whole, cn_slice_of(state->arena, op), kept);
  return NULL;
}

cairn_status *cn_rewrite_extract_slice(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *view = NULL;
  CN_TRY(build_part(state, &builder, op, operand_buffer(state, op, 0), cn_result(op, 0)->type, &view));
  return cn_replace_with_buffers(state, op, CN_VALUES(view));
}

// If the source already lies in the slice, the copy is onto itself, and cse and canonicalize remove it.
cairn_status *cn_rewrite_insert_slice(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op->results.count ? op : cn_op_parent(op));
  cn_value *dest = operand_buffer(state, op, CN_INSERTION_DEST), *view = NULL;
  CN_TRY(build_part(state, &builder, op, dest, cn_operand(op, CN_INSERTED_SOURCE)->type, &view));
  cn_memref_copy_build(&builder, operand_buffer(state, op, CN_INSERTED_SOURCE), view);
  return cn_replace_with_buffers(state, op, (cn_values){&dest, op->results.count});
}

cairn_status *cn_rewrite_materialize(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *dest = operand_buffer(state, op, CN_INSERTION_DEST);
  cn_memref_copy_build(&builder, operand_buffer(state, op, CN_INSERTED_SOURCE), dest);
  return cn_replace_with_buffers(state, op, (cn_values){&dest, op->results.count});
}

cairn_status *cn_rewrite_extract(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *element =
      cn_memref_load_build(&builder, operand_buffer(state, op, 0), cn_tensor_extract_indices(op));
  return cn_replace_with_buffers(state, op, CN_VALUES(element));
}

cairn_status *cn_rewrite_insert(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *dest = operand_buffer(state, op, CN_INSERTION_DEST);
  cn_memref_store_build(&builder, cn_tensor_insert_scalar(op), dest, cn_tensor_insert_indices(op));
  return cn_replace_with_buffers(state, op, CN_VALUES(dest));
}

// Also vector.gather. The base is the first operand that is no vector.
cairn_status *cn_rewrite_transfer(cn_bufferizer *state, cn_op *op) {
  bool writes = !cn_is_tensor(cn_operand(op, 0));
  cn_value *base = operand_buffer(state, op, writes);
  cn_op_set_operand(op, writes, base);
  if (!writes) return NULL;
  cn_builder builder = cn_builder_before(op);
  cn_op_state on_buffer = cn_op_state_of(state->arena, op);
  on_buffer.result_types = CN_NO_TYPES;
  cn_build(&builder, on_buffer);
  return cn_replace_with_buffers(state, op, CN_VALUES(base));
}

// The write, and any copy that it needs, are rewritten ahead of the mask, which then takes in the write
// alone.
cairn_status *cn_rewrite_masked_write(cn_bufferizer *state, cn_op *op) {
  cn_block *body = cn_op_body(op, 0);
  cn_value *mask = cn_operand(op, 0);
  while (body->first != body->last) {
    cn_op *inner = body->first;
    cn_op_insert(inner, op->block, op);
    CN_TRY(cn_rewrite_on_buffers(state, inner));
  }
  cn_op *write = op->previous;
  while (write && write->id != CN_VECTOR_TRANSFER_WRITE) write = write->previous;
  if (write) cn_mask_op(write, mask);
  cn_op_replace(op, body->last->operands);
  return NULL;
}

cairn_status *cn_rewrite_size_query(cn_bufferizer *state, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value *source = operand_buffer(state, op, 0);
  cn_value *answer = op->id == CN_TENSOR_RANK
                         ? cn_memref_rank_build(&builder, source)
                         : cn_memref_dim_build(&builder, source, cn_tensor_dim_index(op));
  return cn_replace_with_buffers(state, op, CN_VALUES(answer));
}

// Makes memrefs of the operands of an op with `ins` and `outs`, and returns those that its results become.
static cn_values convert_ins_and_outs(cn_bufferizer *state, cn_op *op) {
  cn_value_list results = {0};
  size_t input_count = cn_operand_group(op, 0).count;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *memref = operand_buffer(state, op, i);
    if (i >= input_count && cn_is_tensor(cn_operand(op, i))) CN_PUSH(state->arena, &results, memref);
    cn_op_set_operand(op, i, memref);
  }
  return CN_SPAN(cn_values, results);
}

// On memrefs a sweep has no outputs: its body works on their buffers directly.
static cairn_status *rewrite_sweep_body(cn_bufferizer *state, cn_op *op, cn_values homes) {
  cn_block *body = cn_op_body(op, 0);
  cn_replace_last_arguments(state, body, homes);
  CN_TRY(cn_rewrite_inside(state, op));
  cn_builder builder = cn_builder_before(body->last);
  for (size_t i = 0; i < homes.count; i++)
    if (cn_operand(body->last, i) != homes.items[i])
      cn_memref_copy_build(&builder, cn_operand(body->last, i), homes.items[i]);
  cn_op_set_operands(body->last, CN_NO_VALUES);
  return NULL;
}

// Such a copy may go between the host and a device, where no loop could do it.
static bool is_transfer(const cn_op *op) {
  if (op->id != CN_LINALG_COPY || !op->results.count || !cn_is_tensor(cn_operand(op, 0))) return false;
  cn_type type = cn_result(op, 0)->type;
  return cn_space_of(type) != CN_NO_SPACE && cn_operand(op, 0)->type->element == type->element;
}

cairn_status *cn_rewrite_structured(cn_bufferizer *state, cn_op *op) {
  if (is_transfer(op)) return cn_rewrite_materialize(state, op);
  bool is_sweep = op->id == CN_LINALG_EXT_SWEEP;
  if (!is_sweep) CN_TRY(cn_rewrite_inside(state, op));
  cn_values results = convert_ins_and_outs(state, op);
  cn_op_state form = cn_op_state_of(state->arena, op);
  form.result_types = CN_NO_TYPES;
  uint32_t inputs_alone[] = {(uint32_t)cn_operand_group(op, 0).count, 0};
  if (is_sweep) {
    CN_TRY(rewrite_sweep_body(state, op, results));
    form.operands = cn_operand_group(op, 0);
    form.group_sizes = inputs_alone;
  }
  cn_builder builder = cn_builder_before(op);
  cn_op *converted = cn_build(&builder, form);
  for (size_t i = 0; i < op->region_count; i++) cn_region_take(&converted->regions[i], &op->regions[i]);
  return cn_replace_with_buffers(state, op, results);
}

cairn_status *cn_rewrite_dispatch(cn_bufferizer *state, cn_op *op) {
  if (!state->options->keeps_single_owners)
    return cn_op_unsupported(op, "is bufferized only by plan-bufferize");
  const cn_op *kernel = cn_symbol_find(cn_symbols_around(state, op), cn_plan_dispatch_kernel(op));
  if (!cn_op_attr(kernel, "plan.kernel"))
    return cn_op_error(op, "runs a function that is not marked plan.kernel");
  cn_values results = convert_ins_and_outs(state, op);
  cn_builder builder = cn_builder_before(op);
  cn_value **arguments = CN_NEW(state->arena, cn_value *, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    bool is_dense = type->kind == CN_TYPE_MEMREF && type->layout && cn_memref_is_dense(state->arena, type);
    if (!is_dense)
      CN_TRY(cn_coerce_operand(state, op, i, cn_func_func_function_type(kernel)->inputs.items[i]));
    arguments[i] = is_dense ? cn_build_without_layout(&builder, cn_operand(op, i)) : cn_operand(op, i);
  }
  cn_func_call_build(&builder, CN_NO_TYPES, (cn_values){arguments, op->operands.count},
                     cn_plan_dispatch_kernel(op));
  return cn_replace_with_buffers(
      state, op, cn_values_slice(op->operands, op->operands.count - results.count, results.count));
}
