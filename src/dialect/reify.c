#include "dialect/reify.h"
#include "dialect/affine/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/tensor/build.h"

static cn_mixed_index combine(cn_builder *builder, cn_attr_kind kind, cn_mixed_indices operands) {
  cn_context *context = builder->context;
  cn_attr result = cn_affine_constant(context, kind == CN_AFFINE_MULTIPLY);
  for (size_t i = 0; i < operands.count; i++)
    result = cn_affine_binary(kind, result, cn_affine_symbol(context, i));
  return cn_build_affine_apply(builder, cn_affine_map(context, 0, operands.count, CN_ATTRS(result)),
                               operands.items);
}

cn_mixed_index cn_build_mixed_sum(cn_builder *builder, cn_mixed_indices terms) {
  return combine(builder, CN_AFFINE_ADD, terms);
}

cn_mixed_index cn_build_mixed_product(cn_builder *builder, cn_mixed_indices factors) {
  return combine(builder, CN_AFFINE_MULTIPLY, factors);
}

cn_slice cn_build_nested_slice(cn_builder *builder, const cn_op *outer, cn_slice inner) {
  cn_context *context = builder->context;
  cn_slice whole = cn_slice_of(context->arena, outer);
  cn_i64s kept = cn_slice_kept_dimensions(context->arena, outer);
  size_t rank = whole.sizes.count;
  cn_mixed_index *offsets = cn_arena_copy(context->arena, whole.offsets.items, rank, sizeof *offsets);
  cn_mixed_index *sizes = cn_arena_copy(context->arena, whole.sizes.items, rank, sizeof *sizes);
  cn_mixed_index *strides = cn_arena_copy(context->arena, whole.strides.items, rank, sizeof *strides);
  cn_attr scaled = cn_affine_multiply(cn_affine_symbol(context, 1), cn_affine_symbol(context, 2));
  cn_attr map = cn_affine_map(context, 0, 3, CN_ATTRS(cn_affine_add(cn_affine_symbol(context, 0), scaled)));
  for (size_t i = 0; i < kept.count; i++) {
    int64_t axis = kept.items[i];
    sizes[axis] = inner.sizes.items[i];
    offsets[axis] = cn_build_affine_apply(
        builder, map, (cn_mixed_index[]){offsets[axis], inner.offsets.items[i], strides[axis]});
    strides[axis] = cn_build_mixed_product(
        builder, (cn_mixed_indices){(cn_mixed_index[]){inner.strides.items[i], strides[axis]}, 2});
  }
  return (cn_slice){{offsets, rank}, {sizes, rank}, {strides, rank}};
}

static cn_mixed_index size_of_pad(cn_builder *builder, const cn_op *op, size_t dimension) {
  cn_arena *arena = builder->context->arena;
  cn_mixed_index terms[] = {cn_build_size(builder, cn_operand(op, 0), dimension),
                            cn_pad_low(arena, op).items[dimension], cn_pad_high(arena, op).items[dimension]};
  return cn_build_mixed_sum(builder, (cn_mixed_indices){terms, CN_COUNT(terms)});
}

static cn_mixed_index size_of_concat(cn_builder *builder, const cn_op *op, size_t dimension) {
  cn_arena *arena = builder->context->arena;
  size_t axis = (size_t)cn_tensor_concat_dim(op);
  int64_t known = cn_concatenated_shape(arena, op->operands, axis).items[dimension];
  if (known != CN_DYNAMIC) return cn_mixed_constant(known);
  if (dimension != axis) return cn_build_size(builder, cn_operand(op, 0), dimension);
  cn_mixed_list terms = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    CN_PUSH(arena, &terms, cn_build_size(builder, cn_operand(op, i), axis));
  return cn_build_mixed_sum(builder, CN_SPAN(cn_mixed_indices, terms));
}

static cn_mixed_index size_of_collapse(cn_builder *builder, const cn_op *op, size_t dimension) {
  cn_attrs group = cn_tensor_collapse_shape_reassociation(op)->children.items[dimension]->children;
  cn_mixed_list factors = {0};
  for (size_t i = 0; i < group.count; i++)
    CN_PUSH(builder->context->arena, &factors,
            cn_build_size(builder, cn_operand(op, 0), (size_t)group.items[i]->integer));
  return cn_build_mixed_product(builder, CN_SPAN(cn_mixed_indices, factors));
}

typedef cn_mixed_index size_rule(cn_builder *builder, const cn_op *op, size_t dimension);

static cn_mixed_indices dynamic_sizes_by(size_rule *rule, cn_builder *builder, const cn_value *value) {
  cn_i64s shape = value->type->shape;
  cn_mixed_index *sizes = CN_NEW(builder->context->arena, cn_mixed_index, shape.count);
  for (size_t i = 0; i < shape.count; i++)
    if (shape.items[i] == CN_DYNAMIC) sizes[i] = rule(builder, value->op, i);
  return (cn_mixed_indices){sizes, shape.count};
}

// Each loop's extent comes from the first operand that it indexes alone, so inputs are preferred.
static cn_mixed_indices shape_of_structured(cn_builder *builder, const cn_value *value) {
  cn_arena *arena = builder->context->arena;
  cn_structured structured = cn_structured_read(arena, value->op);
  size_t loop_count = structured.extents.count, position = structured.inputs.count + value->index;
  cn_mixed_index *extents = CN_NEW(arena, cn_mixed_index, loop_count);
  uint64_t found = 0, from_inputs = 0;
  for (size_t i = 0; i < value->op->operands.count; i++) {
    cn_attrs subscripts = structured.maps[i]->children;
    for (size_t j = 0; j < subscripts.count; j++) {
      cn_mixed_index size = cn_build_size(builder, cn_operand(value->op, i), j);
      cn_attr subscript = subscripts.items[j];
      if (subscript->kind != CN_AFFINE_DIMENSION || found >> subscript->integer & 1) continue;
      found |= 1ULL << subscript->integer;
      extents[subscript->integer] = size;
    }
    if (i < structured.inputs.count) from_inputs = found;
  }
  cn_attrs subscripts = structured.maps[position]->children;
  cn_mixed_index *sizes = CN_NEW(arena, cn_mixed_index, subscripts.count);
  for (size_t j = 0; j < subscripts.count; j++) {
    cn_attr subscript = subscripts.items[j];
    bool is_from_input = subscript->kind == CN_AFFINE_DIMENSION && from_inputs >> subscript->integer & 1;
    sizes[j] = is_from_input ? extents[subscript->integer]
                             : cn_build_size(builder, cn_operand(value->op, position), j);
  }
  return (cn_mixed_indices){sizes, subscripts.count};
}

static bool is_linalg(const cn_op *op) {
  return op->id == CN_LINALG_GENERIC || op->id == CN_LINALG_FILL || cn_is_named(op);
}

bool cn_can_reify_shape(const cn_value *value) {
  if (!value->op || value->type->kind != CN_TYPE_TENSOR || value->type->unranked) return false;
  switch (value->op->id) {
  case CN_TENSOR_EMPTY:
  case CN_TENSOR_GENERATE:
  case CN_TENSOR_SPLAT:
  case CN_TENSOR_PAD:
  case CN_TENSOR_CONCAT:
  case CN_TENSOR_EXTRACT_SLICE:
  case CN_TENSOR_INSERT_SLICE:
  case CN_LINALG_PACK:
  case CN_LINALG_UNPACK:
  case CN_TENSOR_EXPAND_SHAPE:
  case CN_TENSOR_COLLAPSE_SHAPE:
  case CN_BUFFERIZATION_ALLOC_TENSOR:
  case CN_BUFFERIZATION_MATERIALIZE_IN_DESTINATION: return true;
  default: return is_linalg(value->op) && value->op->results.count == cn_operand_group(value->op, 1).count;
  }
}

// Only the sizes that the type leaves open need be right.
static cn_mixed_indices open_sizes(cn_builder *builder, const cn_value *value) {
  cn_arena *arena = builder->context->arena;
  const cn_op *op = value->op;
  cn_i64s shape = value->type->shape;
  switch (op->id) {
  case CN_TENSOR_EMPTY:
  case CN_TENSOR_GENERATE: return cn_mixed_join(arena, shape, op->operands);
  case CN_TENSOR_SPLAT: return cn_mixed_join(arena, shape, cn_tensor_splat_dynamic_sizes(op));
  case CN_TENSOR_PAD: return dynamic_sizes_by(size_of_pad, builder, value);
  case CN_TENSOR_CONCAT: return dynamic_sizes_by(size_of_concat, builder, value);
  case CN_TENSOR_COLLAPSE_SHAPE: return dynamic_sizes_by(size_of_collapse, builder, value);
  case CN_TENSOR_EXPAND_SHAPE: return cn_expanded_sizes(arena, op);
  case CN_TENSOR_EXTRACT_SLICE:
    return cn_mixed_gather(arena, cn_slice_of(arena, op).sizes, cn_slice_kept_dimensions(arena, op));
  case CN_TENSOR_INSERT_SLICE:
  case CN_LINALG_PACK:
  case CN_LINALG_UNPACK:
  case CN_BUFFERIZATION_MATERIALIZE_IN_DESTINATION: return cn_build_sizes(builder, cn_operand(op, 1));
  case CN_BUFFERIZATION_ALLOC_TENSOR:
    return cn_bufferization_alloc_tensor_copy(op)
               ? cn_build_sizes(builder, cn_bufferization_alloc_tensor_copy(op))
               : cn_mixed_join(arena, shape, op->operands);
  default: return shape_of_structured(builder, value);
  }
}

cn_mixed_indices cn_reify_shape(cn_builder *builder, const cn_value *value) {
  cn_i64s shape = value->type->shape;
  cn_mixed_indices open = open_sizes(builder, value);
  cn_mixed_index *sizes = CN_NEW(builder->context->arena, cn_mixed_index, shape.count);
  for (size_t i = 0; i < shape.count; i++) {
    if (shape.items[i] == CN_DYNAMIC)
      sizes[i].value = cn_build_mixed(builder, open.items[i]);
    else
      sizes[i].constant = shape.items[i];
  }
  return (cn_mixed_indices){sizes, shape.count};
}
