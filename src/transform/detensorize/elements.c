// Reading the elements of tensors as scalars, from wherever they are already at hand.
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/tensor/build.h"
#include "transform/detensorize/detensorize.h"

static bool holds_numbers(cn_type type) {
  if (type->kind != CN_TYPE_TENSOR || type->unranked) return false;
  cn_type element = type->element;
  bool is_integer =
      element->kind == CN_TYPE_INTEGER && element->signedness == CN_SIGNLESS && element->width <= 64;
  return is_integer || element->kind == CN_TYPE_FLOAT || element->kind == CN_TYPE_INDEX;
}

bool cn_is_small_tensor(cn_type type) {
  if (!holds_numbers(type) || !cn_type_is_static(type) || type->layout) return false;
  return cn_element_count(type) >= 1 && cn_element_count(type) <= CN_MAX_SCALARS;
}

// The one scalar of a fill, or of a from_elements that repeats it. Otherwise null.
static cn_value *repeated_scalar(const cn_value *tensor) {
  const cn_op *op = tensor->op;
  if (!op || !op->operands.count) return NULL;
  if (op->id == CN_LINALG_FILL)
    return cn_operand(op, 0)->type == tensor->type->element ? cn_operand(op, 0) : NULL;
  if (op->id != CN_TENSOR_FROM_ELEMENTS) return NULL;
  for (size_t i = 1; i < op->operands.count; i++)
    if (cn_operand(op, i) != cn_operand(op, 0)) return NULL;
  return cn_operand(op, 0);
}

bool cn_is_uniform_tensor(cn_value *tensor) {
  if (!holds_numbers(tensor->type)) return false;
  tensor = cn_reshape_source(tensor);
  return repeated_scalar(tensor) || cn_splat_scalar(tensor);
}

// Null if the element must be read from memory.
static cn_value *known_element(cn_builder *builder, const cn_value *tensor, int64_t position) {
  if (!tensor->op || !holds_numbers(tensor->type)) return NULL;
  if (tensor->op->id == CN_TENSOR_FROM_ELEMENTS) return cn_operand(tensor->op, (size_t)position);
  if (tensor->op->id == CN_TENSOR_EMPTY) return cn_build_zero(builder, tensor->type->element);
  cn_attr constant = cn_constant_attr(tensor);
  if (!constant) return repeated_scalar(tensor);
  return cn_arith_constant_build(builder, cn_dense_element(cn_dense_contents(constant), position));
}

static cn_value *build_extract(cn_arena *arena, cn_builder *builder, cn_value *tensor, int64_t position) {
  cn_i64s shape = tensor->type->shape;
  cn_value **indices = CN_NEW(arena, cn_value *, shape.count);
  for (size_t i = shape.count; i-- > 0; position /= shape.items[i])
    indices[i] = cn_build_index(builder, position % shape.items[i]);
  return cn_tensor_extract_build(builder, tensor, (cn_values){indices, shape.count});
}

cn_value *cn_element_at(cn_arena *arena, cn_builder *builder, cn_value *tensor, int64_t position) {
  tensor = cn_reshape_source(tensor);
  cn_value *element = known_element(builder, tensor, position);
  return element ? element : build_extract(arena, builder, tensor, position);
}

int64_t cn_constant_position(cn_type type, cn_values indices) {
  if (!cn_type_is_static(type)) return -1;
  int64_t position = 0;
  for (size_t i = 0; i < indices.count; i++) {
    int64_t size = type->shape.items[i];
    int64_t index = 0;
    // A dimension of one has no other valid index.
    if (size != 1 && (!cn_constant_integer(indices.items[i], &index) || index < 0 || index >= size))
      return -1;
    position = position * size + index;
  }
  return position;
}

cn_value *cn_fold_extract(cn_builder *builder, const cn_op *extract) {
  cn_value *tensor = cn_tensor_extract_tensor(extract);
  int64_t position = cn_is_uniform_tensor(tensor)
                         ? 0
                         : cn_constant_position(tensor->type, cn_tensor_extract_indices(extract));
  return position < 0 ? NULL : known_element(builder, cn_reshape_source(tensor), position);
}

void cn_fold_insert(cn_arena *arena, cn_op *insert) {
  cn_value *destination = cn_tensor_insert_dest(insert);
  // After an insert at an unknown place, the tensor is in memory to stay.
  if (!cn_is_small_tensor(destination->type) || cn_defined_by(destination, CN_TENSOR_INSERT)) return;
  int64_t position = cn_constant_position(destination->type, cn_tensor_insert_indices(insert));
  if (position < 0) return;
  cn_builder builder = cn_builder_before(insert);
  cn_value *elements[CN_MAX_SCALARS];
  int64_t count = cn_element_count(destination->type);
  for (int64_t i = 0; i < count; i++)
    elements[i] =
        i == position ? cn_tensor_insert_scalar(insert) : cn_element_at(arena, &builder, destination, i);
  cn_values all = {elements, (size_t)count};
  cn_replace_uses(cn_result(insert, 0), cn_tensor_from_elements_build(&builder, destination->type, all));
  cn_op_erase(insert);
}

static bool is_scalar_input(cn_value *input, bool is_for_gpu) {
  if (!cn_type_is_shaped(input->type) || cn_is_uniform_tensor(input)) return true;
  return cn_is_one_number(input->type) && (!is_for_gpu || cn_is_at_hand(input));
}

// A constant goes inside the body, where later passes see its value.
static void capture_input(cn_arena *arena, cn_op *op, size_t position) {
  cn_value *argument = cn_argument(cn_op_body(op, 0), position);
  if (!argument->uses) return;
  cn_builder outside = cn_builder_before(op);
  cn_value *scalar = cn_operand(op, position);
  if (cn_type_is_shaped(scalar->type)) scalar = cn_element_at(arena, &outside, scalar, 0);
  cn_attr constant = cn_splat_scalar(scalar);
  if (constant) {
    cn_builder inside = cn_builder_before(cn_op_body(op, 0)->first);
    scalar = cn_arith_constant_build(&inside, constant);
  }
  cn_replace_uses(argument, scalar);
}

// The op again, without the inputs that `is_dropped` marks. Their arguments are unused.
static cn_op *without_inputs(cn_arena *arena, cn_op *op, cn_structured structured, const bool *is_dropped) {
  cn_block *body = cn_op_body(op, 0);
  cn_value_list inputs = {0};
  cn_value_list arguments = {0};
  CN_LIST(cn_attr) maps = {0};
  for (size_t i = 0; i < cn_linalg_generic_indexing_maps(op)->children.count; i++) {
    if (is_dropped[i]) continue;
    CN_PUSH(arena, &maps, structured.maps[i]);
    if (i >= structured.inputs.count) continue;
    CN_PUSH(arena, &inputs, structured.inputs.items[i]);
    CN_PUSH(arena, &arguments, cn_argument(body, i));
  }
  size_t first_output = structured.inputs.count;
  structured.inputs = CN_SPAN(cn_values, inputs);
  structured.maps = maps.items;
  cn_builder builder = cn_builder_before(op);
  cn_structured_body rebuilt = cn_structured_build(&builder, &structured);
  for (size_t i = 0; i < arguments.count; i++) cn_replace_uses(arguments.items[i], rebuilt.inputs.items[i]);
  for (size_t i = 0; i < structured.outputs.count; i++)
    cn_replace_uses(cn_argument(body, first_output + i), rebuilt.outputs.items[i]);
  CN_EACH_OP(inner, body) cn_op_insert(inner, rebuilt.builder.block, NULL);
  for (size_t i = 0; i < op->results.count; i++) cn_replace_uses(cn_result(op, i), cn_result(rebuilt.op, i));
  rebuilt.op->discardable = op->discardable;
  cn_op_erase(op);
  return rebuilt.op;
}

cn_op *cn_capture_scalar_inputs(cn_arena *arena, cn_op *op, bool is_for_gpu) {
  cn_values inputs = cn_linalg_generic_inputs(op);
  bool *is_dropped = NULL;
  for (size_t i = 0; i < inputs.count; i++) {
    if (!is_scalar_input(inputs.items[i], is_for_gpu)) continue;
    capture_input(arena, op, i);
    if (!is_dropped) is_dropped = CN_NEW(arena, bool, op->operands.count);
    is_dropped[i] = true;
  }
  if (!is_dropped) return op;
  cn_structured structured = cn_structured_read(arena, op);
  // An input may be all that tells a loop's extent.
  if (cn_i64s_contains(structured.extents, CN_DYNAMIC)) return op;
  return without_inputs(arena, op, structured, is_dropped);
}
