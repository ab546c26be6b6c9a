// The folds and rewrites of dim and cast, for tensors and memrefs.
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/casts.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/build.h"
#include "ir/verify.h"

cn_value *cn_fold_rank(cn_builder *builder, cn_op *op) {
  cn_type type = cn_operand(op, 0)->type;
  return type->unranked ? NULL : cn_build_index(builder, (int64_t)type->shape.count);
}

// False unless the dim op asks for a dimension that its source is known to have.
static bool read_dimension(const cn_op *dim, size_t *out_dimension) {
  int64_t dimension = 0;
  bool is_known = cn_constant_integer(cn_operand(dim, 1), &dimension);
  *out_dimension = (size_t)dimension;
  return is_known && *out_dimension < cn_operand(dim, 0)->type->shape.count;
}

cn_value *cn_fold_dim(cn_builder *builder, cn_op *op) {
  const cn_value *source = cn_operand(op, 0);
  cn_i64s shape = source->type->shape;
  size_t dimension = 0;
  if (!read_dimension(op, &dimension)) return NULL;
  if (shape.items[dimension] != CN_DYNAMIC) return cn_build_index(builder, shape.items[dimension]);
  const cn_op *maker = source->op;
  switch (maker ? maker->id : CN_UNREGISTERED_OP) {
  case CN_TENSOR_GENERATE:
  case CN_MEMREF_ALLOC:
  case CN_MEMREF_ALLOCA: return cn_dynamic_size(shape, maker->operands, dimension);
  case CN_MEMREF_VIEW: return cn_dynamic_size(shape, cn_memref_view_sizes(maker), dimension);
  case CN_TENSOR_EXTRACT_SLICE:
    if (shape.count != cn_operand(maker, 0)->type->shape.count) return NULL;
    return cn_dynamic_size(shape, cn_tensor_extract_slice_sizes(maker), dimension);
  case CN_MEMREF_SUBVIEW: return cn_dynamic_size(shape, cn_memref_subview_sizes(maker), dimension);
  case CN_MEMREF_REINTERPRET_CAST:
    return cn_build_mixed(builder, cn_slice_of(builder->context->arena, maker).sizes.items[dimension]);
  default: return NULL;
  }
}

static bool is_defined_before(const cn_value *value, const cn_op *op) {
  const cn_op *ancestor = cn_op_ancestor_in(op, cn_value_block(value));
  if (ancestor) return !value->op || (value->op != ancestor && cn_op_is_before(value->op, ancestor));
  const cn_block *block = cn_value_block(value);
  return !block->previous && block->region == op->block->region;
}

// The shape of a memref is loaded just after the reshape, since its buffer may change later.
static bool read_from_shape_operand(cn_rewriter *rewriter, cn_op *op, cn_op *reshape) {
  cn_value *shape = cn_operand(reshape, 1), *index = cn_operand(op, 1);
  bool is_tensor = op->id == CN_TENSOR_DIM;
  if (!is_tensor && !is_defined_before(index, reshape)) return false;
  cn_builder *builder = cn_build_before(rewriter, is_tensor ? op : reshape->next);
  cn_value *size =
      (is_tensor ? cn_tensor_extract_build : cn_memref_load_build)(builder, shape, CN_VALUES(index));
  if (size->type != index->type) size = cn_arith_index_cast_build(builder, index->type, size);
  cn_replace_op(rewriter, op, size);
  return true;
}

// Something of the same shape as `source` that is closer to where the shape comes from, or null.
static cn_value *same_shape_as(const cn_value *source) {
  switch (source->op->id) {
  case CN_MEMREF_CAST: return cn_operand(source->op, 0)->type->unranked ? NULL : cn_operand(source->op, 0);
  case CN_TENSOR_CAST:
  case CN_BUFFERIZATION_TO_TENSOR:
  case CN_BUFFERIZATION_TO_BUFFER: return cn_operand(source->op, 0);
  case CN_BUFFERIZATION_ALLOC_TENSOR: return cn_bufferization_alloc_tensor_copy(source->op);
  default: return cn_destination_of(source);
  }
}

bool cn_canonicalize_dim(cn_rewriter *rewriter, cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  cn_op *maker = source->op;
  if (!maker) return false;
  if (maker->id == CN_TENSOR_RESHAPE || maker->id == CN_MEMREF_RESHAPE)
    return read_from_shape_operand(rewriter, op, maker);
  cn_value *model = same_shape_as(source);
  size_t dimension = 0;
  if (model && model->type->kind == source->type->kind) {
    cn_update_operand(rewriter, op, 0, model);
  } else if (model) {
    bool is_tensor = model->type->kind == CN_TYPE_TENSOR;
    cn_replace_op(rewriter, op,
                  (is_tensor ? cn_tensor_dim_build : cn_memref_dim_build)(cn_build_before(rewriter, op),
                                                                          model, cn_operand(op, 1)));
  } else if ((maker->id == CN_TENSOR_EMPTY || maker->id == CN_BUFFERIZATION_ALLOC_TENSOR) &&
             read_dimension(op, &dimension) && source->type->shape.items[dimension] == CN_DYNAMIC) {
    cn_replace_op(rewriter, op, cn_dynamic_size(source->type->shape, maker->operands, dimension));
  } else {
    return false;
  }
  return true;
}

// Whether going through `middle` checks nothing that going straight would not.
static bool can_skip(cn_type from, cn_type middle, cn_type to) {
  if (!cn_shapes_compatible(from, to)) return false;
  if (middle->unranked || from->kind == CN_TYPE_MEMREF) return true;
  if (from->unranked && to->unranked) return false;
  for (size_t i = 0; i < middle->shape.count; i++)
    if (middle->shape.items[i] != CN_DYNAMIC && (from->unranked || from->shape.items[i] == CN_DYNAMIC) &&
        (to->unranked || to->shape.items[i] == CN_DYNAMIC))
      return false;
  return true;
}

// cast(x) => x, and cast(cast(x)) => x, where x has the result's type.
cn_value *cn_fold_cast(cn_builder *builder, cn_op *op) {
  (void)builder;
  if (op->operands.count != 1) return NULL;
  cn_type type = cn_result(op, 0)->type;
  cn_value *source = cn_operand(op, 0);
  if (source->type == type) return source;
  const cn_op *inner = cn_defined_by(source, op->id);
  if (!inner || inner->operands.count != 1 || inner->results.count != 1 || cn_operand(inner, 0)->type != type)
    return NULL;
  return op->id != CN_TENSOR_CAST || can_skip(type, source->type, type) ? cn_operand(inner, 0) : NULL;
}

bool cn_merge_casts(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), op->id);
  if (!inner) return false;
  cn_type from = cn_operand(inner, 0)->type, to = cn_result(op, 0)->type;
  if (op->id == CN_MEMREF_CAST ? from->unranked || !cn_memref_can_cast(cn_scratch(rewriter), from, to)
                               : !can_skip(from, cn_operand(op, 0)->type, to))
    return false;
  cn_update_operand(rewriter, op, 0, cn_operand(inner, 0));
  return true;
}

static cn_mixed_indices with_static_sizes(cn_arena *arena, cn_mixed_indices sizes, cn_i64s positions,
                                          cn_i64s shape) {
  cn_mixed_index *items = cn_arena_copy(arena, sizes.items, sizes.count, sizeof *items);
  for (size_t i = 0; i < shape.count; i++)
    if (shape.items[i] != CN_DYNAMIC) items[positions.items[i]] = cn_mixed_constant(shape.items[i]);
  return (cn_mixed_indices){items, sizes.count};
}

// A cast that says more has the op before it make that type.
bool cn_tensor_canonicalize_cast(cn_rewriter *rewriter, cn_op *op) {
  if (cn_merge_casts(rewriter, op)) return true;
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *source = cn_operand(op, 0), *refined = NULL;
  cn_type type = cn_result(op, 0)->type;
  cn_op *maker = source->op;
  if (!maker || !cn_says_as_much(type, source->type)) return false;
  if (maker->id == CN_TENSOR_EMPTY) {
    cn_mixed_indices sizes =
        with_static_sizes(arena, cn_mixed_join(arena, source->type->shape, maker->operands),
                          cn_i64s_sequence(arena, type->shape.count), type->shape);
    refined = cn_tensor_empty_build(cn_build_before(rewriter, op), type, cn_mixed_operands(arena, sizes));
  } else if (maker->id == CN_TENSOR_EXTRACT_SLICE) {
    cn_slice slice = cn_slice_of(arena, maker);
    slice.sizes = with_static_sizes(arena, slice.sizes, cn_slice_kept_dimensions(arena, maker), type->shape);
    if (!cn_slice_fits(arena, slice, cn_operand(maker, 0)->type->shape)) return false;
    refined = cn_result(
        cn_build_slice_op(cn_build_before(rewriter, op), maker->def, type, cn_operand_group(maker, 0), slice),
        0);
  } else if (maker->id == CN_TENSOR_PAD && cn_has_one_use(source)) {
    refined = cn_rebuild_with(cn_build_before(rewriter, maker), maker, type, maker->operands);
  } else {
    return false;
  }
  cn_replace_op(rewriter, op, refined);
  if (maker->id == CN_TENSOR_PAD) cn_erase_op(rewriter, maker);
  return true;
}
