#include "dialect/vector/build.h"
#include "dialect/arith/build.h"
#include "dialect/mixed.h"
#include "dialect/vector/combiners.h"
#include "ir/affine.h"
#include "support/limits.h"
#include <math.h>

bool cn_read_projection(cn_arena *arena, cn_attr map, cn_i64s *out_dimensions) {
  int64_t *dimensions = CN_NEW(arena, int64_t, map->children.count);
  *out_dimensions = (cn_i64s){dimensions, 0};
  if (map->kind != CN_ATTR_AFFINE_MAP || cn_affine_map_symbol_count(map) ||
      map->children.count > CN_MAX_LOOPS)
    return false;
  for (size_t i = 0; i < map->children.count; i++, out_dimensions->count++) {
    cn_attr result = map->children.items[i];
    bool is_new = result->kind == CN_AFFINE_DIMENSION && !cn_i64s_contains(*out_dimensions, result->integer);
    if (!is_new && result != cn_affine_constant(map->context, 0)) return false;
    dimensions[i] = is_new ? result->integer : -1;
  }
  return true;
}

// Both ops have the attributes of a read.
cn_transfer cn_transfer_of(cn_arena *arena, const cn_op *op) {
  cn_transfer transfer =
      op->id == CN_VECTOR_TRANSFER_READ
          ? (cn_transfer){cn_operand(op, 0), cn_vector_transfer_read_indices(op),
                          .mask = cn_vector_transfer_read_mask(op),
                          .padding = cn_vector_transfer_read_padding(op), .vector = cn_result(op, 0)}
          : (cn_transfer){cn_operand(op, 1), cn_vector_transfer_write_indices(op),
                          .mask = cn_vector_transfer_write_mask(op), .vector = cn_operand(op, 0)};
  cn_read_projection(arena, cn_vector_transfer_read_permutation_map(op), &transfer.axes);
  cn_attrs flags = cn_vector_transfer_read_in_bounds(op)->children;
  for (size_t i = 0; i < flags.count && i < CN_MAX_LOOPS; i++)
    transfer.in_bounds |= (uint64_t)(flags.items[i]->integer & 1) << i;
  return transfer;
}

static cn_attr bounds_attr(cn_context *context, const cn_transfer *transfer) {
  cn_attr flags[CN_MAX_LOOPS];
  for (size_t i = 0; i < transfer->axes.count; i++)
    flags[i] = cn_bool_attr(context, transfer->in_bounds >> i & 1);
  return cn_array_attr(context, (cn_attrs){flags, transfer->axes.count});
}

cn_value *cn_build_transfer_read(cn_builder *builder, cn_i64s shape, const cn_transfer *transfer) {
  return cn_vector_transfer_read_build(
      builder, cn_vector_type_of(shape, transfer->base->type->element), transfer->base, transfer->indices,
      transfer->padding, transfer->mask,
      cn_projection_map(builder->context, transfer->indices.count, transfer->axes),
      bounds_attr(builder->context, transfer));
}

cn_op *cn_build_transfer_write(cn_builder *builder, const cn_transfer *transfer) {
  cn_type type = transfer->base->type;
  return cn_vector_transfer_write_build(
      builder, (cn_types){&type, type->kind == CN_TYPE_TENSOR}, transfer->vector, transfer->base,
      transfer->indices, transfer->mask,
      cn_projection_map(builder->context, transfer->indices.count, transfer->axes),
      bounds_attr(builder->context, transfer));
}

bool cn_transfer_is_whole(const cn_op *op) {
  cn_transfer transfer = cn_transfer_of(&cn_op_context(op)->scratch, op);
  return !transfer.mask && !cn_masking_op(op) &&
         transfer.in_bounds == cn_low_bits((int64_t)transfer.axes.count);
}

bool cn_same_places(const cn_op *a, const cn_op *b) {
  cn_arena *arena = &cn_op_context(a)->scratch;
  cn_transfer first = cn_transfer_of(arena, a), second = cn_transfer_of(arena, b);
  if (a->attrs[0] != b->attrs[0] || first.vector->type != second.vector->type || first.mask != second.mask ||
      cn_masking_op(a) || cn_masking_op(b))
    return false;
  for (size_t i = 0; i < first.indices.count; i++)
    if (!cn_mixed_equal((cn_mixed_index){first.indices.items[i]}, (cn_mixed_index){second.indices.items[i]}))
      return false;
  return true;
}

cn_i64s cn_axes_in_order(cn_arena *arena, cn_i64s axes) {
  int64_t *order = CN_NEW(arena, int64_t, axes.count);
  size_t count = 0;
  for (size_t i = 0; i < axes.count; i++) {
    if (axes.items[i] < 0) continue;
    size_t place = count++;
    for (; place && axes.items[order[place - 1]] > axes.items[i]; place--) order[place] = order[place - 1];
    order[place] = (int64_t)i;
  }
  return (cn_i64s){order, count};
}

cn_op *cn_mask_op(cn_op *op, cn_value *mask) {
  cn_builder builder = cn_builder_before(op);
  cn_op *around =
      cn_vector_mask_build(&builder, cn_types_of(builder.context->arena, op->results), mask, NULL);
  builder = cn_builder_at_end(&builder, cn_block_create(&around->regions[0], CN_NO_TYPES));
  cn_op_insert(op, builder.block, NULL);
  for (size_t i = 0; i < op->results.count; i++) cn_replace_uses(cn_result(op, i), cn_result(around, i));
  cn_vector_yield_build(&builder, op->results);
  return around;
}

cn_type cn_vector_type_of(cn_i64s shape, cn_type element) {
  return cn_type_with_shape(cn_vector_type(1, element), shape);
}

cn_value *cn_build_broadcast(cn_builder *builder, cn_value *value, cn_i64s shape) {
  cn_type type = cn_vector_type_of(shape, cn_element_type(value->type));
  return cn_folded(builder, cn_vector_broadcast_build(builder, type, value));
}

cn_value *cn_build_transpose(cn_builder *builder, cn_value *value, cn_i64s order) {
  return cn_i64s_is_sequence(order) ? value : cn_vector_transpose_build(builder, value, order);
}

cn_value *cn_build_spread(cn_builder *builder, cn_value *value, cn_i64s shape, cn_i64s places) {
  int64_t order[CN_MAX_LOOPS], widened[CN_MAX_LOOPS];
  for (size_t i = 0, repeats = 0; i < shape.count; i++) {
    int64_t own = cn_i64s_find(places, (int64_t)i);
    order[i] = own < 0 ? (int64_t)repeats++ : (int64_t)(shape.count - places.count) + own;
    widened[order[i]] = shape.items[i];
  }
  return cn_build_transpose(builder, cn_build_broadcast(builder, value, (cn_i64s){widened, shape.count}),
                            (cn_i64s){order, shape.count});
}

cn_value *cn_build_contract(cn_builder *builder, cn_values operands, const cn_i64s *loops, size_t loop_count,
                            uint64_t reduced, int64_t kind) {
  cn_context *context = builder->context;
  cn_attr maps[3], iterators[CN_MAX_LOOPS];
  for (size_t i = 0; i < CN_COUNT(maps); i++) maps[i] = cn_projection_map(context, loop_count, loops[i]);
  for (size_t i = 0; i < loop_count; i++)
    iterators[i] = cn_enum_attr(context, &cn_vector_iterator_type_def, (int64_t)(reduced >> i & 1));
  cn_value *result =
      cn_vector_contract_build(builder, operands.items[2]->type, operands.items[0], operands.items[1],
                               operands.items[2], cn_array_attr(context, (cn_attrs){maps, CN_COUNT(maps)}),
                               cn_array_attr(context, (cn_attrs){iterators, loop_count}));
  cn_vector_contract_set_kind(result->op, cn_enum_attr(context, &cn_vector_kind_def, kind));
  return result;
}

cn_value *cn_build_combination(cn_builder *builder, int64_t kind, cn_value *a, cn_value *b) {
  bool is_float = cn_element_type(a->type)->kind == CN_TYPE_FLOAT;
  return cn_build_op(builder, cn_vector_combiner(kind, is_float), CN_VALUES(a, b));
}

bool cn_kind_suits(int64_t kind, cn_type element) {
  return cn_vector_combiner(kind, element->kind == CN_TYPE_FLOAT) != 0;
}

cn_attr cn_neutral_element(int64_t kind, cn_type element) {
  int64_t lowest = (int64_t)(~0ULL << (cn_min(element->width, 64) - 1));
  bool is_float = element->kind == CN_TYPE_FLOAT;
  switch (kind) {
  // Only -0 leaves every sum as it is.
  case CN_VECTOR_KIND_ADD: return is_float ? cn_float_attr(element, -0.0) : cn_integer_attr(element, 0);
  case CN_VECTOR_KIND_MUL: return is_float ? cn_float_attr(element, 1) : cn_integer_attr(element, 1);
  case CN_VECTOR_KIND_MAXIMUMF: return cn_float_attr(element, -INFINITY);
  case CN_VECTOR_KIND_MINIMUMF: return cn_float_attr(element, INFINITY);
  case CN_VECTOR_KIND_MAXNUMF: return cn_float_attr(element, -NAN);
  case CN_VECTOR_KIND_MINNUMF: return cn_float_attr(element, NAN);
  case CN_VECTOR_KIND_AND:
  case CN_VECTOR_KIND_MINUI: return cn_integer_attr(element, -1);
  case CN_VECTOR_KIND_MAXSI: return cn_integer_attr(element, lowest);
  case CN_VECTOR_KIND_MINSI: return cn_integer_attr(element, ~lowest);
  default: return cn_integer_attr(element, 0);
  }
}
