// Folds of tensor: elements that can be told without the tensor, and tensors of known elements.
#include "dialect/arith/build.h"
#include "dialect/casts.h"
#include "dialect/linalg/ops.h"
#include "dialect/tensor/build.h"

// The row-major position that an extract reads, or -1 if that is unknown or out of range.
static int64_t read_position(const cn_op *extract) {
  cn_type type = cn_tensor_extract_tensor(extract)->type;
  cn_values indices = cn_tensor_extract_indices(extract);
  if (!cn_type_is_static(type) || cn_element_count(type) == INT64_MAX) return -1;
  int64_t position = 0;
  for (size_t i = 0; i < indices.count; i++) {
    int64_t index = 0;
    if (!cn_constant_integer(indices.items[i], &index) || index < 0 || index >= type->shape.items[i])
      return -1;
    position = position * type->shape.items[i] + index;
  }
  return position;
}

static bool reads_what_was_inserted(const cn_op *extract, const cn_op *insert) {
  cn_values read = cn_tensor_extract_indices(extract), written = cn_tensor_insert_indices(insert);
  for (size_t i = 0; i < read.count; i++)
    if (read.items[i] != written.items[i]) return false;
  return true;
}

// Whether arith.constant can make one of these from 64 bits.
static bool is_plain_number(cn_type type) {
  return type->width && type->width <= 64 && type->signedness == CN_SIGNLESS;
}

cn_value *cn_tensor_fold_extract(cn_builder *builder, cn_op *op) {
  cn_value *tensor = cn_tensor_extract_tensor(op);
  if (cn_defined_by(tensor, CN_TENSOR_INSERT))
    return reads_what_was_inserted(op, tensor->op) ? cn_tensor_insert_scalar(tensor->op) : NULL;
  // Reshapes keep every element's row-major position.
  cn_value *source = cn_reshape_source(tensor);
  if (cn_defined_by(source, CN_LINALG_FILL)) return cn_operand(source->op, 0);
  if (cn_defined_by(source, CN_TENSOR_FROM_ELEMENTS)) {
    int64_t position = source->op->operands.count == 1 ? 0 : read_position(op);
    return position < 0 ? NULL : cn_operand(source->op, (size_t)position);
  }
  cn_attr elements = cn_constant_attr(source);
  if (!elements || elements->kind != CN_ATTR_DENSE || !is_plain_number(source->type->element)) return NULL;
  int64_t position = cn_attr_is_splat(elements) ? 0 : read_position(op);
  return position < 0 ? NULL : cn_arith_constant_build(builder, cn_dense_element(elements, position));
}

cn_value *cn_tensor_fold_from_elements(cn_builder *builder, cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  if (!is_plain_number(type->element)) return NULL;
  for (size_t i = 0; i < op->operands.count; i++)
    if (!cn_constant_attr(cn_operand(op, i))) return NULL;
  cn_buffer data = {.arena = builder->context->arena};
  for (size_t i = 0; i < op->operands.count; i++)
    cn_buffer_append(&data, cn_splat_attr(type, cn_constant_attr(cn_operand(op, i)))->data);
  return cn_arith_constant_build(builder, cn_dense_attr(type, cn_buffer_text(&data)));
}

cn_value *cn_tensor_fold_insert(cn_builder *builder, cn_op *op) {
  (void)builder;
  cn_attr scalar = cn_constant_attr(cn_tensor_insert_scalar(op));
  return scalar && scalar == cn_splat_scalar(cn_tensor_insert_dest(op)) ? cn_tensor_insert_dest(op) : NULL;
}

cn_value *cn_tensor_fold_splat(cn_builder *builder, cn_op *op) {
  cn_attr scalar = cn_constant_attr(cn_operand(op, 0));
  cn_type type = cn_result(op, 0)->type;
  if (!scalar || !is_plain_number(type->element) || !cn_type_is_static(type)) return NULL;
  return cn_arith_constant_build(builder, cn_splat_attr(type, scalar));
}

cn_value *cn_tensor_fold_gather(cn_builder *builder, cn_op *op) {
  return cn_fold_splat_source(builder, cn_operand(op, 0), cn_result(op, 0)->type);
}

static bool is_size_of(const cn_value *size, const cn_value *tensor, size_t dimension) {
  int64_t known = 0;
  if (cn_constant_integer(size, &known)) return known == tensor->type->shape.items[dimension];
  return cn_defined_by(size, CN_TENSOR_DIM) && cn_operand(size->op, 0) == tensor &&
         cn_constant_integer(cn_operand(size->op, 1), &known) && known == (int64_t)dimension;
}

cn_value *cn_tensor_fold_reshape(cn_builder *builder, cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  cn_value *splat = cn_fold_splat_source(builder, source, type);
  if (splat || source->type != type || type->unranked) return splat;
  const cn_op *sizes = cn_defined_by(cn_operand(op, 1), CN_TENSOR_FROM_ELEMENTS);
  for (size_t i = 0; type->shape.count > 1 && i < type->shape.count; i++)
    if (!sizes || !is_size_of(cn_operand(sizes, i), source, i)) return NULL;
  return source;
}

cn_value *cn_tensor_fold_concat(cn_builder *builder, cn_op *op) {
  (void)builder;
  return op->operands.count == 1 && cn_operand(op, 0)->type == cn_result(op, 0)->type ? cn_operand(op, 0)
                                                                                      : NULL;
}
