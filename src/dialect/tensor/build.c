#include "dialect/tensor/build.h"
#include "dialect/memref/build.h"

cn_value *cn_build_empty(cn_builder *builder, cn_type type) {
  return cn_tensor_empty_build(builder, type, CN_NO_VALUES);
}

cn_value *cn_build_empty_of_sizes(cn_builder *builder, cn_mixed_indices sizes, cn_type element) {
  cn_arena *arena = builder->context->arena;
  return cn_tensor_empty_build(builder, cn_tensor_type(cn_mixed_integers(arena, sizes), element),
                               cn_mixed_operands(arena, sizes));
}

cn_value *cn_build_tensor_cast(cn_builder *builder, cn_type type, cn_value *tensor) {
  return tensor->type == type ? tensor : cn_tensor_cast_build(builder, type, tensor);
}

cn_value *cn_build_extract_slice(cn_builder *builder, cn_value *source, cn_slice slice) {
  cn_i64s all = cn_i64s_sequence(builder->context->arena, slice.sizes.count);
  return cn_build_reduced_extract_slice(builder, source, slice, all);
}

cn_value *cn_build_reduced_extract_slice(cn_builder *builder, cn_value *source, cn_slice slice,
                                         cn_i64s kept) {
  cn_arena *arena = builder->context->arena;
  cn_type type =
      cn_type_with_shape(source->type, cn_i64s_gather(arena, cn_mixed_integers(arena, slice.sizes), kept));
  return cn_result(
      cn_build_slice_op(builder, &cn_tensor_extract_slice_op_def, type, CN_VALUES(source), slice), 0);
}

cn_value *cn_build_insert_slice(cn_builder *builder, cn_value *source, cn_value *dest, cn_slice slice) {
  return cn_result(
      cn_build_slice_op(builder, &cn_tensor_insert_slice_op_def, dest->type, CN_VALUES(source, dest), slice),
      0);
}

cn_op *cn_build_parallel_insert_slice(cn_builder *builder, cn_value *source, cn_value *dest, cn_slice slice) {
  return cn_build_slice_op(builder, &cn_tensor_parallel_insert_slice_op_def, NULL, CN_VALUES(source, dest),
                           slice);
}

cn_i64s cn_padded_shape(cn_arena *arena, cn_i64s shape, cn_i64s low, cn_i64s high) {
  int64_t *sizes = CN_NEW(arena, int64_t, shape.count);
  for (size_t i = 0; i < shape.count; i++)
    sizes[i] = cn_static_sum(shape.items[i], cn_static_sum(low.items[i], high.items[i]));
  return (cn_i64s){sizes, shape.count};
}

cn_i64s cn_concatenated_shape(cn_arena *arena, cn_values inputs, size_t axis) {
  cn_i64s first = inputs.items[0]->type->shape;
  int64_t *sizes = cn_arena_copy(arena, first.items, first.count, sizeof *sizes);
  for (size_t i = 1; i < inputs.count; i++) {
    const int64_t *next = inputs.items[i]->type->shape.items;
    for (size_t j = 0; j < first.count; j++)
      sizes[j] = j == axis ? cn_static_sum(sizes[j], next[j]) : cn_max(sizes[j], next[j]);
  }
  return (cn_i64s){sizes, first.count};
}

cn_value *cn_build_pad(cn_builder *builder, cn_type type, cn_value *source, cn_mixed_indices low,
                       cn_mixed_indices high, cn_value *scalar) {
  cn_arena *arena = builder->context->arena;
  cn_i64s static_low = cn_mixed_integers(arena, low), static_high = cn_mixed_integers(arena, high);
  if (!type)
    type = cn_tensor_type(cn_padded_shape(arena, source->type->shape, static_low, static_high), scalar->type);
  cn_op *pad = cn_tensor_pad_build(builder, type, source, cn_mixed_operands(arena, low),
                                   cn_mixed_operands(arena, high), static_low, static_high);
  cn_builder body = cn_builder_at_end(builder, cn_block_create(&pad->regions[0], CN_NO_TYPES));
  for (size_t i = 0; i < low.count; i++) cn_block_add_argument(body.block, builder->context->index);
  cn_tensor_yield_build(&body, scalar);
  return cn_result(pad, 0);
}

cn_mixed_indices cn_pad_low(cn_arena *arena, const cn_op *pad) {
  return cn_mixed_join(arena, cn_tensor_pad_static_low(pad), cn_tensor_pad_low(pad));
}

cn_mixed_indices cn_pad_high(cn_arena *arena, const cn_op *pad) {
  return cn_mixed_join(arena, cn_tensor_pad_static_high(pad), cn_tensor_pad_high(pad));
}

cn_value *cn_pad_scalar(const cn_op *pad) {
  cn_value *yielded = cn_operand(cn_op_body(pad, 0)->last, 0);
  return cn_constant_attr(yielded) || !cn_value_is_inside(yielded, pad) ? yielded : NULL;
}

bool cn_is_reshape(const cn_op *op) {
  return op && (op->id == CN_TENSOR_COLLAPSE_SHAPE || op->id == CN_TENSOR_EXPAND_SHAPE ||
                op->id == CN_MEMREF_COLLAPSE_SHAPE || op->id == CN_MEMREF_EXPAND_SHAPE);
}

cn_mixed_indices cn_expanded_sizes(cn_arena *arena, const cn_op *op) {
  return cn_mixed_join(arena, cn_tensor_expand_shape_static_output_shape(op),
                       cn_tensor_expand_shape_output_shape(op));
}

cn_value *cn_reshape_source(cn_value *value) {
  while (cn_is_reshape(value->op)) {
    cn_value *source = cn_operand(value->op, 0);
    if (source->type->layout || !cn_type_is_static(source->type)) break;
    value = source;
  }
  return value;
}

cn_i64s cn_group_sizes(cn_arena *arena, const cn_op *reshape) {
  cn_attrs groups = reshape->attrs[0]->children;
  int64_t *sizes = CN_NEW(arena, int64_t, groups.count);
  for (size_t i = 0; i < groups.count; i++) sizes[i] = (int64_t)groups.items[i]->children.count;
  return (cn_i64s){sizes, groups.count};
}

static int64_t merged_size(cn_i64s fine, size_t first, size_t end) {
  return cn_merged_size((cn_i64s){fine.items + first, end - first});
}

cn_i64s cn_collapsed_shape(cn_arena *arena, cn_i64s fine, cn_i64s groups) {
  int64_t *shape = CN_NEW(arena, int64_t, groups.count);
  for (size_t i = 0, first = 0; i < groups.count; first += (size_t)groups.items[i++])
    shape[i] = merged_size(fine, first, first + (size_t)groups.items[i]);
  return (cn_i64s){shape, groups.count};
}

// Each group is as short as it can be, and the last takes all that is left.
bool cn_infer_groups(cn_arena *arena, cn_i64s fine, cn_i64s coarse, cn_i64s *out_groups) {
  int64_t *groups = CN_NEW(arena, int64_t, coarse.count);
  *out_groups = (cn_i64s){groups, coarse.count};
  size_t dynamic_count = 0;
  for (size_t i = 0, first = 0; i < coarse.count; first += (size_t)groups[i++]) {
    size_t end = i + 1 == coarse.count ? fine.count : first + 1;
    while (end < fine.count && merged_size(fine, first, end) != coarse.items[i]) end++;
    if (first >= fine.count || merged_size(fine, first, end) != coarse.items[i]) return false;
    groups[i] = (int64_t)(end - first);
    dynamic_count += coarse.items[i] == CN_DYNAMIC;
  }
  return dynamic_count < 2;
}

static cn_attr reassociation(cn_context *context, cn_i64s groups) {
  cn_attr *lists = CN_NEW(context->arena, cn_attr, groups.count);
  for (size_t i = 0, next = 0; i < groups.count; i++) {
    cn_attr *dimensions = CN_NEW(context->arena, cn_attr, (size_t)groups.items[i]);
    for (int64_t j = 0; j < groups.items[i]; j++)
      dimensions[j] = cn_integer_attr(context->i64, (int64_t)next++);
    lists[i] = cn_array_attr(context, (cn_attrs){dimensions, (size_t)groups.items[i]});
  }
  return cn_array_attr(context, (cn_attrs){lists, groups.count});
}

cn_value *cn_build_collapse(cn_builder *builder, cn_value *source, cn_i64s groups) {
  cn_arena *arena = builder->context->arena;
  cn_attr lists = reassociation(builder->context, groups);
  if (source->type->kind == CN_TYPE_MEMREF)
    return cn_memref_collapse_shape_build(
        builder, cn_collapsed_memref_type(arena, source->type, lists, false), source, lists);
  cn_type type = cn_type_with_shape(source->type, cn_collapsed_shape(arena, source->type->shape, groups));
  return cn_tensor_collapse_shape_build(builder, type, source, lists);
}

cn_value *cn_build_expand(cn_builder *builder, cn_type type, cn_value *source, cn_i64s groups,
                          cn_mixed_indices sizes) {
  cn_arena *arena = builder->context->arena;
  return (type->kind == CN_TYPE_TENSOR ? cn_tensor_expand_shape_build : cn_memref_expand_shape_build)(
      builder, type, source, cn_mixed_operands(arena, sizes), reassociation(builder->context, groups),
      cn_mixed_integers(arena, sizes));
}

// Null if no one op can do it. The shapes have equally many elements.
static cn_value *build_direct_reshape(cn_builder *builder, cn_value *value, cn_i64s shape) {
  cn_arena *arena = builder->context->arena;
  cn_i64s from = value->type->shape, groups = {0};
  if (cn_i64s_equal(from, shape)) return value;
  if (from.count > shape.count)
    return cn_infer_groups(arena, from, shape, &groups) ? cn_build_collapse(builder, value, groups) : NULL;
  if (!cn_infer_groups(arena, shape, from, &groups)) return NULL;
  return cn_build_expand(builder, cn_type_with_shape(value->type, shape), value, groups,
                         cn_mixed_join(arena, shape, CN_NO_VALUES));
}

cn_value *cn_build_reshape(cn_builder *builder, cn_value *value, cn_i64s shape) {
  if (cn_i64s_equal(value->type->shape, shape)) return value;
  value = cn_reshape_source(value);
  cn_value *reshaped = build_direct_reshape(builder, value, shape);
  if (reshaped) return reshaped;
  return build_direct_reshape(
      builder, build_direct_reshape(builder, value, CN_I64S(cn_element_count(value->type))), shape);
}
