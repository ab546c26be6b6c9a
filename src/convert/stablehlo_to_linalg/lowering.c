// The tensors and structured ops from which the lowerings are built.
#include "convert/stablehlo_to_linalg/lowering.h"
#include "dialect/complex/ops.h"

cn_type cn_written_signature(const cn_lowering *lowering, const cn_op *op) {
  cn_type signature = cn_map_get(&lowering->signatures, op);
  if (signature) return signature;
  return cn_function_type(lowering->context, cn_types_of(lowering->arena, op->operands),
                          cn_types_of(lowering->arena, op->results));
}

static bool is_unsigned(cn_type type) {
  cn_type element = cn_element_type(type);
  return element->signedness == CN_UNSIGNED || element == type->context->i1;
}

bool cn_operand_is_unsigned(const cn_lowering *lowering, const cn_op *op, size_t position) {
  cn_type signature = cn_map_get(&lowering->signatures, op);
  return is_unsigned(signature ? signature->inputs.items[position] : cn_operand(op, position)->type);
}

bool cn_result_is_unsigned(const cn_lowering *lowering, const cn_op *op, size_t position) {
  cn_type signature = cn_map_get(&lowering->signatures, op);
  return is_unsigned(signature ? signature->results.items[position] : cn_result(op, position)->type);
}

cn_value **cn_copy_values(cn_lowering *lowering, cn_values values) {
  return cn_arena_copy(lowering->arena, values.items, values.count, sizeof(cn_value *));
}

cn_values cn_keep(cn_lowering *lowering, cn_values values) {
  return (cn_values){cn_copy_values(lowering, values), values.count};
}

int64_t *cn_copy_i64s(cn_lowering *lowering, cn_i64s items) {
  return cn_arena_copy(lowering->arena, items.items, items.count, sizeof(int64_t));
}

cn_attrs cn_repeat_map(cn_lowering *lowering, cn_attr map, size_t count) {
  cn_attr *maps = CN_NEW(lowering->arena, cn_attr, count);
  for (size_t i = 0; i < count; i++) maps[i] = map;
  return (cn_attrs){maps, count};
}

cn_value *cn_constant(cn_lowering *lowering, cn_attr elements, cn_type type) {
  elements = cn_dense_contents(elements);
  if (elements->type != type) elements = cn_dense_with_type(elements, type);
  return cn_arith_constant_build(&lowering->builder, elements);
}

cn_value *cn_empty(cn_lowering *lowering, cn_type type) {
  lowering->is_too_large |= cn_type_bytes(type) > CN_MAX_TENSOR_BYTES;
  return cn_build_empty(&lowering->builder, type);
}

cn_values cn_empties(cn_lowering *lowering, cn_types types) {
  cn_value **empties = CN_NEW(lowering->arena, cn_value *, types.count);
  for (size_t i = 0; i < types.count; i++) empties[i] = cn_empty(lowering, types.items[i]);
  return (cn_values){empties, types.count};
}

cn_value *cn_filled(cn_lowering *lowering, cn_i64s shape, cn_value *scalar) {
  cn_value *empty = cn_empty(lowering, cn_tensor_type(shape, scalar->type));
  return cn_is_empty(empty) ? empty : cn_build_fill(&lowering->builder, scalar, empty);
}

cn_value *cn_zeros(cn_lowering *lowering, cn_type type) {
  return cn_filled(lowering, type->shape, cn_emit_number(&lowering->builder, type->element, 0));
}

cn_value *cn_reshaped(cn_lowering *lowering, cn_value *tensor, cn_i64s shape) {
  return cn_build_reshape(&lowering->builder, tensor, shape);
}

cn_value *cn_splat_element(cn_builder *builder, const cn_value *tensor) {
  cn_attr constant = cn_constant_attr(tensor);
  if (constant) constant = cn_dense_contents(constant);
  if (!constant || !cn_attr_is_splat(constant)) return NULL;
  cn_type type = tensor->type->element;
  // Inside a region, the attribute may still be unsigned where the value no longer is.
  if (type->kind != CN_TYPE_COMPLEX)
    return cn_arith_constant_build(builder,
                                   cn_bits_attr(type, (uint64_t)cn_dense_element(constant, 0)->integer));
  cn_attr parts = cn_dense_attr(cn_tensor_type(CN_I64S(2), type->element), constant->data);
  cn_value *real = cn_arith_constant_build(builder, cn_dense_element(parts, 0));
  return cn_complex_create_build(builder, real, cn_arith_constant_build(builder, cn_dense_element(parts, 1)));
}

cn_value *cn_only_element(cn_lowering *lowering, cn_builder *builder, cn_value *tensor) {
  cn_value *splat = cn_splat_element(builder, tensor);
  if (splat) return splat;
  if (cn_defined_by(tensor, CN_TENSOR_FROM_ELEMENTS)) return cn_operand(tensor->op, 0);
  cn_value **zeros = CN_NEW(lowering->arena, cn_value *, cn_shape(tensor).count);
  for (size_t i = 0; i < cn_shape(tensor).count; i++) zeros[i] = cn_build_index(builder, 0);
  return cn_read(builder, tensor, zeros);
}

cn_structured_body cn_reduction_begin(cn_lowering *lowering, cn_i64s extents, cn_values inputs, cn_attrs maps,
                                      cn_values outputs) {
  size_t rank = cn_shape(outputs.items[0]).count;
  cn_attr output_map =
      cn_projection_map(lowering->context, extents.count, cn_i64s_sequence(lowering->arena, rank));
  cn_attr *all_maps = CN_NEW(lowering->arena, cn_attr, maps.count + outputs.count);
  for (size_t i = 0; i < maps.count + outputs.count; i++)
    all_maps[i] = i < maps.count ? maps.items[i] : output_map;
  cn_structured generic = {.extents = extents, .inputs = inputs, .outputs = outputs, .maps = all_maps};
  for (size_t loop = rank; loop < extents.count; loop++) generic.sequential |= 1ULL << loop;
  return cn_structured_build(&lowering->builder, &generic);
}

cn_structured_body cn_generic_begin(cn_lowering *lowering, cn_type type, cn_values inputs, cn_attrs maps) {
  return cn_reduction_begin(lowering, type->shape, inputs, maps, CN_VALUES(cn_empty(lowering, type)));
}

cn_structured_body cn_sweep_begin(cn_lowering *lowering, cn_i64s extents, cn_values inputs, cn_attrs maps,
                                  cn_values outputs) {
  cn_structured sweep = {
      .is_sweep = true, .extents = extents, .inputs = inputs, .outputs = outputs, .maps = maps.items};
  return cn_structured_build(&lowering->builder, &sweep);
}

cn_values cn_structured_end(cn_structured_body *body, cn_values yielded) {
  cn_linalg_yield_build(&body->builder, yielded);
  return body->op->results;
}

cn_value *cn_generic_end(cn_structured_body *body, cn_value *element) {
  return cn_structured_end(body, CN_VALUES(element)).items[0];
}

cn_value **cn_loop_indices(cn_lowering *lowering, cn_structured_body *body, cn_i64s extents) {
  cn_value **indices = CN_NEW(lowering->arena, cn_value *, extents.count);
  for (size_t i = 0; i < extents.count; i++)
    indices[i] = extents.items[i] == 1 ? cn_build_index(&body->builder, 0)
                                       : cn_linalg_index_build(&body->builder, (int64_t)i);
  return indices;
}

cn_lines cn_lines_begin(cn_lowering *lowering, cn_i64s shape, size_t dimension, cn_values outputs) {
  CN_LIST(int64_t) others = {0};
  for (size_t i = 0; i < shape.count; i++)
    if (i != dimension) CN_PUSH(lowering->arena, &others, shape.items[i]);
  cn_i64s extents = CN_SPAN(cn_i64s, others);
  cn_lines lines = {.body = cn_sweep_begin(lowering, extents, CN_NO_VALUES, CN_NO_ATTRS, outputs),
                    .indices = CN_NEW(lowering->arena, cn_value *, shape.count)};
  cn_value **loops = cn_loop_indices(lowering, &lines.body, extents);
  for (size_t i = 0; i < extents.count; i++) lines.indices[i < dimension ? i : i + 1] = loops[i];
  return lines;
}

cn_value *cn_read(cn_builder *builder, cn_value *tensor, cn_value *const *indices) {
  return cn_tensor_extract_build(builder, tensor, (cn_values){indices, cn_shape(tensor).count});
}

cn_value *cn_write(cn_builder *builder, cn_value *element, cn_value *tensor, cn_value *const *indices) {
  return cn_tensor_insert_build(builder, element, tensor, (cn_values){indices, cn_shape(tensor).count});
}
