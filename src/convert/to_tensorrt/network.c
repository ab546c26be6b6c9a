#include "convert/to_tensorrt/network.h"
#include "ir/affine.h"

cn_i64s cn_trt_with(const cn_network *network, cn_i64s list, int64_t position, int64_t item) {
  int64_t *items = cn_arena_copy(network->arena, list.items, list.count, sizeof *items);
  items[position] = item;
  return (cn_i64s){items, list.count};
}

cn_i64s cn_trt_inverse(const cn_network *network, cn_i64s order) {
  int64_t *items = CN_NEW(network->arena, int64_t, order.count);
  for (size_t i = 0; i < order.count; i++) items[order.items[i]] = (int64_t)i;
  return (cn_i64s){items, order.count};
}

static cn_i64s ones(const cn_network *network, size_t rank) {
  return cn_i64s_repeat(network->arena, 1, rank);
}

cn_value *cn_trt_number(const cn_network *network, const cn_value *model, double number) {
  cn_type element = model->type->element,
          type = cn_tensor_type(ones(network, cn_shape_of(model).count), element);
  cn_attr scalar =
      cn_holds_floats(model) ? cn_float_attr(element, number) : cn_integer_attr(element, (int64_t)number);
  return cn_tensorrt_constant_build(network->builder, cn_splat_attr(type, scalar));
}

cn_value *cn_trt_iota(const cn_network *network, size_t rank, int64_t axis, int64_t count) {
  cn_value *line = cn_tensorrt_linspace_build(network->builder,
                                              cn_tensor_type(CN_I64S(count), network->builder->context->i32));
  return cn_trt_reshape(network, line, cn_trt_with(network, ones(network, rank), axis, count));
}

// ---- Movement

cn_value *cn_trt_reshape(const cn_network *network, cn_value *x, cn_i64s shape) {
  if (cn_defined_by(x, CN_TENSORRT_RESHAPE) && !cn_i64s_equal(cn_shape_of(x), shape))
    x = cn_operand(x->op, 0);
  if (cn_i64s_equal(cn_shape_of(x), shape)) return x;
  cn_type type = cn_type_with_shape(x->type, shape);
  cn_attr constant = cn_constant_attr(x);
  if (constant && constant->kind == CN_ATTR_DENSE)
    return cn_tensorrt_constant_build(network->builder, cn_dense_with_type(constant, type));
  return cn_tensorrt_reshape_build(network->builder, type, x);
}

cn_value *cn_trt_broadcast(const cn_network *network, cn_value *x, cn_i64s shape) {
  if (!cn_shape_of(x).count) x = cn_trt_reshape(network, x, ones(network, shape.count));
  if (cn_may_all_be_equal(cn_shape_of(x), shape)) return x;
  return cn_tensorrt_broadcast_build(network->builder, cn_type_with_shape(x->type, shape),
                                     cn_beneath(x, CN_TENSORRT_BROADCAST));
}

static size_t count_long_axes(const cn_value *x) {
  size_t count = 0;
  for (size_t i = 0; i < cn_shape_of(x).count; i++) count += cn_shape_of(x).items[i] != 1;
  return count;
}

cn_value *cn_trt_transpose(const cn_network *network, cn_value *x, cn_i64s order) {
  if (cn_defined_by(x, CN_TENSORRT_TRANSPOSE)) {
    order = cn_i64s_gather(network->arena, cn_tensorrt_order(network->arena, x->op), order);
    x = cn_operand(x->op, 0);
  }
  if (cn_i64s_is_sequence(order)) return x;
  cn_i64s shape = cn_i64s_gather(network->arena, cn_shape_of(x), order);
  if (cn_type_is_static(x->type) && count_long_axes(x) < 2) return cn_trt_reshape(network, x, shape);
  return cn_tensorrt_transpose_build(network->builder, x,
                                     cn_projection_map(network->builder->context, order.count, order));
}

cn_value *cn_trt_slice(const cn_network *network, cn_value *x, int64_t axis, int64_t start, int64_t size,
                       int64_t stride) {
  cn_i64s shape = cn_shape_of(x);
  if (size == 1) stride = 1;
  if (size == shape.items[axis] && stride == 1) return x;
  return cn_tensorrt_slice_build(
      network->builder, x, cn_trt_with(network, cn_i64s_repeat(network->arena, 0, shape.count), axis, start),
      cn_trt_with(network, shape, axis, size),
      cn_trt_with(network, ones(network, shape.count), axis, stride));
}

cn_value *cn_trt_reverse(const cn_network *network, cn_value *x, int64_t axis) {
  int64_t size = cn_shape_of(x).items[axis];
  return cn_trt_slice(network, x, axis, size - 1, size, -1);
}

static bool are_small(cn_i64s list) {
  for (size_t i = 0; i < list.count; i++)
    if (list.items[i] < -INT32_MAX || list.items[i] > INT32_MAX) return false;
  return true;
}

bool cn_trt_can_pad(cn_i64s shape, cn_i64s low, cn_i64s high, cn_i64s steps) {
  if (!are_small(low) || !are_small(high) || !are_small(steps)) return false;
  for (size_t i = 0; i < shape.count; i++)
    if (cn_max(low.items[i], 0) + shape.items[i] * cn_max(steps.items[i], 1) + cn_max(high.items[i], 0) >
        INT32_MAX)
      return false;
  return true;
}

bool cn_trt_can_slide(cn_i64s shape, const cn_window *window) {
  return cn_trt_can_pad(shape, window->low, window->high, window->base_dilations) &&
         are_small(window->sizes) && are_small(window->strides) && are_small(window->window_dilations);
}

static cn_value *surround(const cn_network *network, cn_value *x, cn_value *fill, int64_t axis, int64_t low,
                          int64_t high) {
  if (low <= 0 && high <= 0) return x;
  cn_value *parts[3];
  size_t count = 0;
  if (low > 0)
    parts[count++] = cn_trt_broadcast(network, fill, cn_trt_with(network, cn_shape_of(x), axis, low));
  parts[count++] = x;
  if (high > 0)
    parts[count++] = cn_trt_broadcast(network, fill, cn_trt_with(network, cn_shape_of(x), axis, high));
  return cn_tensorrt_concatenation_build(network->builder, (cn_values){parts, count}, axis);
}

cn_value *cn_trt_pad(const cn_network *network, cn_value *x, cn_value *fill, int64_t axis, int64_t low,
                     int64_t high, int64_t interior) {
  cn_i64s shape = cn_shape_of(x);
  int64_t size = shape.items[axis], total = low + size + (size - 1) * interior + high;
  if (interior && size > 1) {
    int64_t rows = cn_i64s_product((cn_i64s){shape.items, (size_t)axis + 1});
    x = cn_trt_reshape(network, x, CN_I64S(rows, 1, cn_i64s_product(shape) / rows));
    x = surround(network, x, fill, 1, 0, interior);
    x = cn_trt_reshape(network, x, cn_trt_with(network, shape, axis, size * (interior + 1)));
    high -= interior;
  }
  return cn_trt_slice(network, surround(network, x, fill, axis, low, high), axis, cn_max(-low, 0), total, 1);
}

// ---- Elements

// The smallest tensor that broadcasts to `x`, with this rank.
static cn_value *unbroadcast(const cn_network *network, cn_value *x, size_t rank) {
  cn_attr constant = cn_constant_attr(x);
  if (constant && cn_attr_is_splat(constant)) {
    cn_type type = cn_type_with_shape(x->type, ones(network, rank));
    return type == x->type
               ? x
               : cn_tensorrt_constant_build(network->builder, cn_dense_attr(type, constant->data));
  }
  if (!cn_shape_of(x).count) return cn_trt_reshape(network, x, ones(network, rank));
  return cn_beneath(x, CN_TENSORRT_BROADCAST);
}

// The transpose that all operands with several long axes have in common, or an empty list.
static cn_i64s common_order(const cn_network *network, cn_values operands) {
  const cn_op *found = NULL;
  for (size_t i = 0; i < operands.count; i++) {
    if (count_long_axes(operands.items[i]) < 2) continue;
    const cn_op *transpose = cn_defined_by(operands.items[i], CN_TENSORRT_TRANSPOSE);
    if (!transpose || (found && found->attrs[0] != transpose->attrs[0])) return CN_NO_I64S;
    found = transpose;
  }
  return found ? cn_tensorrt_order(network->arena, found) : CN_NO_I64S;
}

static cn_i64s joint_shape(const cn_network *network, cn_values operands) {
  cn_i64s shape = CN_NO_I64S;
  for (size_t i = 0; i < operands.count; i++) {
    cn_i64s own = cn_shape_of(operands.items[i]);
    if (!shape.count) shape = own;
    for (size_t axis = 0; axis < own.count; axis++)
      if (own.items[axis] != 1 && own.items[axis] != shape.items[axis])
        shape = cn_trt_with(network, shape, (int64_t)axis, own.items[axis]);
  }
  return shape;
}

// `attr` is the op's one attribute. `element` is the result's, if it cannot be inferred.
static cn_value *elementwise(const cn_network *network, const cn_op_def *def, cn_attr attr, cn_values given,
                             cn_type element) {
  cn_i64s shape = joint_shape(network, given);
  cn_value *items[3];
  cn_values operands = {items, given.count};
  bool is_static = cn_have_static_shapes(given);
  for (size_t i = 0; i < given.count; i++)
    items[i] = is_static || !cn_shape_of(given.items[i]).count
                   ? unbroadcast(network, given.items[i], shape.count)
                   : given.items[i];
  cn_i64s order = is_static ? common_order(network, operands) : CN_NO_I64S;
  for (size_t i = 0; order.count && i < given.count; i++)
    items[i] = cn_trt_transpose(network, items[i], cn_trt_inverse(network, order));

  cn_op_state state = {.def = def, .operands = operands, .attrs = &attr};
  cn_value *result = element ? cn_tensorrt_cast_build(network->builder,
                                                      cn_type_with_element(items[0]->type, element), items[0])
                             : cn_result(cn_build_inferred(network->builder, state), 0);
  return cn_trt_broadcast(network, order.count ? cn_trt_transpose(network, result, order) : result, shape);
}

static cn_value *apply(const cn_network *network, const cn_op_def *def, const cn_attr_def *kind,
                       int64_t function, cn_values operands) {
  return elementwise(network, def, cn_enum_attr(network->builder->context, kind, function), operands, NULL);
}

cn_value *cn_trt_cast(const cn_network *network, cn_value *x, cn_type element) {
  return x->type->element == element
             ? x
             : elementwise(network, &cn_tensorrt_cast_op_def, NULL, CN_VALUES(x), element);
}

cn_value *cn_trt_activation(const cn_network *network, int64_t type, cn_value *x) {
  return apply(network, &cn_tensorrt_activation_op_def, &cn_tensorrt_activation_type_def, type, CN_VALUES(x));
}

cn_value *cn_trt_unary(const cn_network *network, int64_t operation, cn_value *x) {
  return apply(network, &cn_tensorrt_unary_op_def, &cn_tensorrt_unary_operation_def, operation, CN_VALUES(x));
}

// TensorRT has only logic for booleans.
static int64_t as_logic(int64_t operation) {
  switch (operation) {
  case CN_TENSORRT_ELEMENT_WISE_OPERATION_K_SUM:
  case CN_TENSORRT_ELEMENT_WISE_OPERATION_K_MAX: return CN_TENSORRT_ELEMENT_WISE_OPERATION_K_OR;
  case CN_TENSORRT_ELEMENT_WISE_OPERATION_K_PROD:
  case CN_TENSORRT_ELEMENT_WISE_OPERATION_K_MIN: return CN_TENSORRT_ELEMENT_WISE_OPERATION_K_AND;
  default: return operation;
  }
}

cn_value *cn_trt_binary(const cn_network *network, int64_t operation, cn_value *x, cn_value *y) {
  if (cn_holds_flags(x)) operation = as_logic(operation);
  if (cn_holds_flags(x) && operation >= CN_TENSORRT_ELEMENT_WISE_OPERATION_K_EQUAL) {
    x = cn_trt_cast(network, x, network->builder->context->i32);
    y = cn_trt_cast(network, y, network->builder->context->i32);
  }
  return apply(network, &cn_tensorrt_element_wise_op_def, &cn_tensorrt_element_wise_operation_def, operation,
               CN_VALUES(x, y));
}

cn_value *cn_trt_select(const cn_network *network, cn_value *condition, cn_value *x, cn_value *y) {
  if (!cn_holds_flags(x))
    return elementwise(network, &cn_tensorrt_select_op_def, NULL, CN_VALUES(condition, x, y), NULL);
  cn_value *differences = CN_TRT_BINARY(network, AND, condition, CN_TRT_BINARY(network, XOR, x, y));
  return CN_TRT_BINARY(network, XOR, y, differences);
}

cn_value *cn_trt_clamp(const cn_network *network, cn_value *x, int64_t least, int64_t greatest) {
  x = CN_TRT_BINARY(network, MAX, x, cn_trt_number(network, x, (double)least));
  return CN_TRT_BINARY(network, MIN, x, cn_trt_number(network, x, (double)greatest));
}
