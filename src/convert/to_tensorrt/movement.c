// Ops that move elements to places which are known while compiling.
#include "convert/to_tensorrt/rules.h"

static cn_value *broadcast_in_dim(const cn_network *network, const cn_op *op, cn_i64s shape) {
  cn_value *x = cn_beneath(cn_operand(op, 0), CN_TENSORRT_BROADCAST);
  cn_i64s places = cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op);
  cn_i64s spread = cn_i64s_repeat(network->arena, 1, shape.count);
  CN_LIST(int64_t) order = {0};
  for (int64_t axis = 0; axis < (int64_t)shape.count; axis++) {
    int64_t source = cn_i64s_find(places, axis);
    if (source < 0) continue;
    CN_PUSH(network->arena, &order, source);
    spread = cn_trt_with(network, spread, axis, cn_shape_of(x).items[source]);
  }
  x = cn_trt_transpose(network, x, CN_SPAN(cn_i64s, order));
  return cn_trt_broadcast(network, cn_trt_reshape(network, x, spread), shape);
}

static cn_value *iota(const cn_network *network, const cn_op *op, cn_type type) {
  int64_t axis = cn_stablehlo_iota_iota_dimension(op);
  cn_value *line = cn_trt_iota(network, type->shape.count, axis, type->shape.items[axis]);
  return cn_trt_broadcast(network, cn_trt_cast(network, line, type->element), type->shape);
}

static cn_value *along_axis(const cn_network *network, const cn_op *op, cn_value *x, int64_t axis) {
  if (op->id == CN_STABLEHLO_SLICE)
    return cn_trt_slice(network, x, axis, cn_stablehlo_slice_start_indices(op).items[axis],
                        cn_result_type(op, 0)->shape.items[axis], cn_stablehlo_slice_strides(op).items[axis]);
  if (op->id == CN_STABLEHLO_REVERSE)
    return cn_i64s_contains(cn_stablehlo_reverse_dimensions(op), axis) ? cn_trt_reverse(network, x, axis) : x;
  return cn_trt_pad(network, x, cn_operand(op, 1), axis, cn_stablehlo_pad_edge_padding_low(op).items[axis],
                    cn_stablehlo_pad_edge_padding_high(op).items[axis],
                    cn_stablehlo_pad_interior_padding(op).items[axis]);
}

static cn_value *move(const cn_network *network, const cn_op *op) {
  cn_type type = cn_result_type(op, 0);
  if (op->id == CN_STABLEHLO_IOTA) return iota(network, op, type);
  cn_value *x = cn_operand(op, 0);
  switch (op->id) {
  case CN_STABLEHLO_BROADCAST_IN_DIM: return broadcast_in_dim(network, op, type->shape);
  case CN_STABLEHLO_RESHAPE: return cn_trt_reshape(network, x, type->shape);
  case CN_STABLEHLO_TRANSPOSE: return cn_trt_transpose(network, x, cn_stablehlo_transpose_permutation(op));
  case CN_STABLEHLO_CONCATENATE:
    return cn_tensorrt_concatenation_build(network->builder, op->operands,
                                           cn_stablehlo_concatenate_dimension(op));
  default:
    for (size_t axis = 0; axis < type->shape.count; axis++) x = along_axis(network, op, x, (int64_t)axis);
    return x;
  }
}

const char *cn_trt_convert_movement(const cn_network *network, cn_op *op, cn_value **out_results) {
  if (op->id == CN_STABLEHLO_PAD &&
      !cn_trt_can_pad(cn_operand_type(op, 0)->shape, cn_stablehlo_pad_edge_padding_low(op),
                      cn_stablehlo_pad_edge_padding_high(op), cn_stablehlo_pad_interior_padding(op)))
    return "pads by more than TensorRT can count";
  *out_results = move(network, op);
  return NULL;
}
