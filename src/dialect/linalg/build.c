#include "dialect/linalg/build.h"
#include "dialect/tensor/build.h"

cn_value *cn_build_fill(cn_builder *builder, cn_value *scalar, cn_value *destination) {
  bool is_tensor = destination->type->kind == CN_TYPE_TENSOR;
  cn_op *fill = cn_linalg_fill_build(builder, (cn_types){&destination->type, is_tensor}, CN_VALUES(scalar),
                                     CN_VALUES(destination));
  return is_tensor ? cn_result(fill, 0) : destination;
}

cn_value *cn_build_filled(cn_builder *builder, cn_value *scalar, cn_i64s shape) {
  return cn_build_fill(builder, scalar, cn_build_empty(builder, cn_tensor_type(shape, scalar->type)));
}

cn_structured_body cn_elementwise_begin(cn_builder *builder, cn_values inputs, cn_values outputs) {
  cn_context *context = builder->context;
  cn_i64s shape = outputs.items[0]->type->shape;
  cn_attr identity = cn_identity_map(context, shape.count);
  cn_attr *maps = CN_NEW(context->arena, cn_attr, inputs.count + outputs.count);
  for (size_t i = 0; i < inputs.count + outputs.count; i++) {
    bool is_scalar = i < inputs.count && inputs.items[i]->type->shape.count < shape.count;
    maps[i] = is_scalar ? cn_projection_map(context, shape.count, CN_NO_I64S) : identity;
  }
  return cn_structured_build(
      builder, &(cn_structured){.extents = shape, .inputs = inputs, .outputs = outputs, .maps = maps});
}

cn_op *cn_build_generalized(cn_builder *builder, const cn_op *op) {
  cn_arena *arena = builder->context->arena;
  cn_structured structured = cn_structured_read(arena, op);
  cn_structured_body generic = cn_structured_build(builder, &structured);
  cn_values results = generic.inputs;
  if (op->region_count)
    results =
        cn_clone_body(&generic.builder, cn_op_body(op, 0),
                      cn_values_join(arena, generic.inputs, generic.outputs), &(cn_mapping){.arena = arena});
  cn_linalg_yield_build(&generic.builder, results);
  return generic.op;
}

cn_op *cn_generalize(cn_op *op) {
  if (!cn_is_named(op) && op->id != CN_LINALG_FILL) return op;
  cn_builder builder = cn_builder_before(op);
  cn_op *generic = cn_build_generalized(&builder, op);
  for (size_t i = 0; i < op->results.count; i++) cn_replace_uses(cn_result(op, i), cn_result(generic, i));
  cn_op_erase(op);
  return generic;
}

cn_op *cn_generalize_fill(cn_op *fill) {
  cn_builder builder = cn_builder_before(fill);
  cn_structured_body generic = cn_elementwise_begin(&builder, CN_NO_VALUES, CN_VALUES(cn_operand(fill, 1)));
  cn_linalg_yield_build(&generic.builder, CN_VALUES(cn_operand(fill, 0)));
  if (fill->results.count) cn_replace_uses(cn_result(fill, 0), cn_result(generic.op, 0));
  cn_op_erase(fill);
  return generic.op;
}
