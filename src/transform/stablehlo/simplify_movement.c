// Simplifying the ops that move elements about.
#include "transform/stablehlo/simplify.h"

static bool are_all(cn_i64s list, int64_t value) {
  for (size_t i = 0; i < list.count; i++)
    if (list.items[i] != value) return false;
  return true;
}

// Every element of these ops' results is an element of the first operand.
static bool only_moves(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_DYNAMIC_SLICE:
  case CN_STABLEHLO_RESHAPE:
  case CN_STABLEHLO_REVERSE:
  case CN_STABLEHLO_SLICE:
  case CN_STABLEHLO_TRANSPOSE: return true;
  default: return false;
  }
}

// Whether an op that only moves elements, and keeps the type, also keeps their order.
static bool keeps_order(cn_arena *arena, const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_BROADCAST_IN_DIM:
    return cn_i64s_is_sequence(cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op));
  case CN_STABLEHLO_TRANSPOSE: return cn_i64s_is_sequence(cn_stablehlo_transpose_permutation(op));
  case CN_STABLEHLO_REVERSE:
    return are_all(cn_i64s_gather(arena, cn_result_type(op, 0)->shape, cn_stablehlo_reverse_dimensions(op)),
                   1);
  default: return true;
  }
}

// A broadcast and a transpose both send each operand dimension to a result dimension. False for other ops.
static bool get_destinations(cn_arena *arena, const cn_op *op, cn_i64s *out_destinations) {
  if (op && op->id == CN_STABLEHLO_BROADCAST_IN_DIM) {
    *out_destinations = cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op);
    return true;
  }
  if (!op || op->id != CN_STABLEHLO_TRANSPOSE) return false;
  cn_i64s order = cn_stablehlo_transpose_permutation(op);
  int64_t *inverse = CN_NEW(arena, int64_t, order.count);
  for (size_t i = 0; i < order.count; i++) inverse[order.items[i]] = (int64_t)i;
  *out_destinations = (cn_i64s){inverse, order.count};
  return true;
}

// Two in a row become one. The chain shortens even when the inner op has other users.
static cn_value *merge_rearrangements(cn_builder *builder, cn_arena *arena, const cn_op *outer) {
  const cn_op *inner = cn_operand(outer, 0)->op;
  cn_i64s first, second;
  if (!get_destinations(arena, inner, &first) || !get_destinations(arena, outer, &second)) return NULL;
  cn_value *source = cn_operand(inner, 0);
  if (!cn_type_is_static(source->type)) return NULL;
  if (inner->id == CN_STABLEHLO_TRANSPOSE && outer->id == CN_STABLEHLO_TRANSPOSE)
    return cn_stablehlo_transpose_build(builder, source,
                                        cn_i64s_gather(arena, cn_stablehlo_transpose_permutation(inner),
                                                       cn_stablehlo_transpose_permutation(outer)));
  return cn_hlo_broadcast(builder, source, cn_result_type(outer, 0)->shape,
                          cn_i64s_gather(arena, second, first));
}

// The operand of an op that leaves all elements in their row-major places, or null.
static cn_value *reshaped_operand(const cn_op *op) {
  if (!op || (op->id != CN_STABLEHLO_RESHAPE && op->id != CN_STABLEHLO_BROADCAST_IN_DIM)) return NULL;
  cn_value *operand = cn_operand(op, 0);
  if (!cn_type_is_static(operand->type) ||
      cn_element_count(operand->type) != cn_element_count(cn_result_type(op, 0)))
    return NULL;
  cn_i64s dimensions =
      op->id == CN_STABLEHLO_RESHAPE ? CN_NO_I64S : cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op);
  for (size_t i = 1; i < dimensions.count; i++)
    if (dimensions.items[i - 1] > dimensions.items[i]) return NULL;
  return operand;
}

// A slice that lies within one input of a concatenation reads that input.
static cn_value *slice_of_part(cn_builder *builder, cn_arena *arena, const cn_op *slice) {
  enum { MAX_INPUTS = 64 }; // Keeps the search, which every slice repeats, short.
  const cn_op *joined = cn_defined_by(cn_operand(slice, 0), CN_STABLEHLO_CONCATENATE);
  if (!joined || joined->operands.count > MAX_INPUTS) return NULL;
  size_t rank = cn_result_type(slice, 0)->shape.count;
  int64_t axis = cn_stablehlo_concatenate_dimension(joined);
  int64_t *starts = cn_arena_copy(arena, cn_stablehlo_slice_start_indices(slice).items, rank, sizeof *starts);
  int64_t *limits = cn_arena_copy(arena, cn_stablehlo_slice_limit_indices(slice).items, rank, sizeof *limits);
  for (size_t i = 0;
       i < joined->operands.count && starts[axis] >= 0 && cn_type_is_static(cn_operand_type(joined, i));
       i++) {
    int64_t size = cn_operand_type(joined, i)->shape.items[axis];
    if (limits[axis] <= size)
      return cn_stablehlo_slice_build(builder, cn_operand(joined, i), (cn_i64s){starts, rank},
                                      (cn_i64s){limits, rank}, cn_stablehlo_slice_strides(slice));
    starts[axis] -= size;
    limits[axis] -= size;
  }
  return NULL;
}

static cn_value *slice_at_constant(cn_builder *builder, cn_arena *arena, const cn_op *op) {
  cn_i64s shape = cn_operand_type(op, 0)->shape, sizes = cn_stablehlo_dynamic_slice_slice_sizes(op);
  int64_t *starts = CN_NEW(arena, int64_t, shape.count), *limits = CN_NEW(arena, int64_t, shape.count);
  for (size_t i = 0; i < shape.count; i++) {
    double start = 0;
    if (!cn_hlo_is_splat(cn_operand(op, 1 + i), &start)) return NULL;
    starts[i] = cn_min(cn_max((int64_t)start, 0), shape.items[i] - sizes.items[i]);
    limits[i] = starts[i] + sizes.items[i];
  }
  return cn_stablehlo_slice_build(builder, cn_operand(op, 0), (cn_i64s){starts, shape.count},
                                  (cn_i64s){limits, shape.count}, cn_i64s_repeat(arena, 1, shape.count));
}

// Over dimensions of size one, a reduction combines each element with the initial value and nothing else.
static cn_value *reduce_nothing(cn_builder *builder, cn_arena *arena, const cn_op *op) {
  cn_value *input = cn_operand(op, 0), *initial = cn_operand(op, 1);
  cn_type type = cn_result_type(op, 0);
  if (!are_all(cn_i64s_gather(arena, input->type->shape, cn_stablehlo_reduce_dimensions(op)), 1)) return NULL;
  const cn_op *applied = cn_hlo_applied_op(op);
  if (!applied || initial->type->element != type->element) return NULL;
  cn_value *start = cn_hlo_broadcast(builder, initial, type->shape, CN_NO_I64S);
  cn_values operands = CN_VALUES(start, cn_hlo_reshape(builder, input, type->shape));
  return cn_result(
      cn_build(builder,
               (cn_op_state){.def = applied->def, .operands = operands, .result_types = CN_TYPES(type)}),
      0);
}

// JAX assembles a constant vector of indices from its elements.
static cn_value *join_constants(cn_builder *builder, cn_arena *arena, const cn_op *op) {
  cn_type type = cn_result_type(op, 0);
  if (type->shape.count != 1 || !cn_type_is_static(type) ||
      type->shape.items[0] != (int64_t)op->operands.count)
    return NULL;
  cn_buffer data = {.arena = arena};
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_attr element = cn_constant_attr(cn_operand(op, i));
    if (!element || !cn_attr_is_splat(element) || cn_element_count(element->type) != 1) return NULL;
    cn_buffer_append(&data, element->data);
  }
  return cn_stablehlo_constant_build(builder, cn_dense_attr(type, cn_buffer_text(&data)));
}

cn_value *cn_simplify_movement(cn_builder *builder, cn_arena *arena, const cn_op *op) {
  cn_type type = cn_result_type(op, 0);
  if (only_moves(op)) {
    cn_value *operand = cn_operand(op, 0);
    if (operand->type == type && keeps_order(arena, op)) return operand;
    cn_attr constant = cn_constant_attr(operand);
    if (constant && cn_attr_is_splat(constant) && cn_element_count(type))
      return cn_stablehlo_constant_build(builder, cn_dense_attr(type, constant->data));
  }
  switch (op->id) {
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_TRANSPOSE: return merge_rearrangements(builder, arena, op);
  case CN_STABLEHLO_RESHAPE: {
    cn_value *source = reshaped_operand(cn_operand(op, 0)->op);
    return source ? cn_hlo_reshape(builder, source, type->shape) : NULL;
  }
  case CN_STABLEHLO_SLICE: return slice_of_part(builder, arena, op);
  case CN_STABLEHLO_DYNAMIC_SLICE: return slice_at_constant(builder, arena, op);
  case CN_STABLEHLO_DYNAMIC_UPDATE_SLICE: return cn_operand_type(op, 1) == type ? cn_operand(op, 1) : NULL;
  case CN_STABLEHLO_BITCAST_CONVERT: return cn_operand_type(op, 0) == type ? cn_operand(op, 0) : NULL;
  case CN_STABLEHLO_CONCATENATE:
    return op->operands.count == 1 && cn_operand_type(op, 0) == type ? cn_operand(op, 0)
                                                                     : join_constants(builder, arena, op);
  case CN_STABLEHLO_PAD:
    return cn_operand_type(op, 0) == type && are_all(cn_stablehlo_pad_edge_padding_low(op), 0) &&
                   are_all(cn_stablehlo_pad_interior_padding(op), 0)
               ? cn_operand(op, 0)
               : NULL;
  case CN_STABLEHLO_REDUCE: return reduce_nothing(builder, arena, op);
  default: return NULL;
  }
}
