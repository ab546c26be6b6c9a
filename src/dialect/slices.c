// The folds and rewrites of the slices of tensors, and of memref.subview.
#include "dialect/casts.h"
#include "dialect/memref/build.h"
#include "dialect/tensor/build.h"

static bool is_whole(cn_slice slice, cn_i64s shape) {
  for (size_t i = 0; i < shape.count; i++)
    if (shape.items[i] == CN_DYNAMIC || !cn_mixed_is(slice.sizes.items[i], shape.items[i])) return false;
  return cn_mixed_all_are(slice.offsets, 0) && cn_mixed_all_are(slice.strides, 1);
}

// Looks at the ops as they are written, so it takes no memory.
static bool have_same_slice(const cn_op *a, const cn_op *b) {
  for (size_t i = 1; i <= 3; i++) {
    cn_values left = cn_operand_group(a, a->def->operands.count - i),
              right = cn_operand_group(b, b->def->operands.count - i);
    if (a->attrs[i - 1] != b->attrs[i - 1] || left.count != right.count) return false;
    for (size_t j = 0; j < left.count; j++)
      if (left.items[j] != right.items[j]) return false;
  }
  return true;
}

cn_value *cn_fold_slice(cn_builder *builder, cn_op *op) {
  cn_arena *arena = builder->context->arena;
  cn_value *source = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  if (source->type == type && is_whole(cn_slice_of(arena, op), type->shape)) return source;
  const cn_op *inner = source->op;
  if (cn_defined_by(source, CN_TENSOR_INSERT_SLICE) && cn_operand(inner, 0)->type == type &&
      have_same_slice(op, inner))
    return cn_operand(inner, 0);
  if (cn_defined_by(source, CN_MEMREF_SUBVIEW) && source->type == type &&
      cn_slices_equal(cn_slice_of(arena, op), cn_slice_of_sizes(arena, cn_slice_of(arena, inner).sizes)))
    return source;
  return cn_fold_splat_source(builder, source, type);
}

cn_value *cn_tensor_fold_insert_slice(cn_builder *builder, cn_op *op) {
  cn_value *source = cn_operand(op, 0), *dest = cn_operand(op, 1);
  if (source->type == dest->type && is_whole(cn_slice_of(builder->context->arena, op), dest->type->shape))
    return source;
  const cn_op *extraction = cn_defined_by(source, CN_TENSOR_EXTRACT_SLICE);
  if (extraction && cn_operand(extraction, 0) == dest && have_same_slice(op, extraction)) return dest;
  return cn_i64s_contains(cn_tensor_insert_slice_static_sizes(op), 0) ? dest : NULL;
}

// One list at a time, so that what would run out of bounds does not hold back the rest.
static bool fold_constants(cn_arena *arena, cn_slice *slice, cn_type whole) {
  bool has_changed = cn_mixed_fold(arena, &slice->offsets, 0) || cn_mixed_fold(arena, &slice->sizes, 0);
  for (size_t i = 0; !has_changed && i < slice->strides.count; i++)
    if (slice->strides.items[i].value && cn_mixed_is(slice->strides.items[i], 0)) return false;
  return (has_changed || cn_mixed_fold(arena, &slice->strides, INT64_MIN)) &&
         cn_slice_fits(arena, *slice, whole->shape);
}

bool cn_canonicalize_slice(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *source = cn_operand(op, 0);
  cn_slice slice = cn_slice_of(arena, op);
  if (!fold_constants(arena, &slice, source->type)) {
    slice = cn_slice_of(arena, op);
    if (op->id == CN_MEMREF_SUBVIEW && source->type->shape.count == cn_result(op, 0)->type->shape.count &&
        is_whole(slice, source->type->shape))
      return cn_replace_through_cast(rewriter, op, source);
    if (cn_uncast(source) == source || !cn_slice_fits(arena, slice, cn_uncast(source)->type->shape))
      return false;
    source = cn_uncast(source);
  }
  cn_i64s kept = cn_slice_kept_dimensions(arena, op);
  return cn_replace_through_cast(
      rewriter, op,
      (op->id == CN_MEMREF_SUBVIEW ? cn_build_reduced_subview : cn_build_reduced_extract_slice)(
          cn_build_before(rewriter, op), source, slice, kept));
}

// Takes the sizes that a cast of the source has hidden.
static cn_slice with_sizes_of(cn_arena *arena, cn_slice slice, cn_i64s kept, cn_i64s shape) {
  cn_mixed_index *sizes = cn_arena_copy(arena, slice.sizes.items, slice.sizes.count, sizeof *sizes);
  for (size_t i = 0; i < kept.count; i++)
    if (shape.items[i] != CN_DYNAMIC) sizes[kept.items[i]] = cn_mixed_constant(shape.items[i]);
  slice.sizes.items = sizes;
  return slice;
}

bool cn_tensor_canonicalize_insert_slice(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_value *source = cn_operand(op, 0), *dest = cn_operand(op, 1);
  const cn_op *earlier = cn_defined_by(dest, CN_TENSOR_INSERT_SLICE);
  if (earlier && cn_operand(earlier, 0)->type == source->type && have_same_slice(op, earlier)) {
    cn_update_operand(rewriter, op, 1, cn_operand(earlier, 1));
    return true;
  }
  cn_slice slice = cn_slice_of(arena, op);
  cn_i64s kept = cn_slice_kept_dimensions(arena, op);
  if (!fold_constants(arena, &slice, dest->type)) {
    if (cn_uncast(source) == source && cn_uncast(dest) == dest) return false;
    source = cn_uncast(source);
    dest = cn_uncast(dest);
    slice = with_sizes_of(arena, cn_slice_of(arena, op), kept, source->type->shape);
    if (!cn_slice_fits(arena, slice, dest->type->shape)) return false;
  }
  cn_type part =
      cn_type_with_shape(source->type, cn_i64s_gather(arena, cn_mixed_integers(arena, slice.sizes), kept));
  source = cn_build_tensor_cast(cn_build_before(rewriter, op->results.count ? op : cn_op_parent(op)), part,
                                source);
  if (op->results.count)
    return cn_replace_through_cast(rewriter, op,
                                   cn_build_insert_slice(cn_build_before(rewriter, op), source, dest, slice));
  cn_build_parallel_insert_slice(cn_build_before(rewriter, op), source, dest, slice);
  cn_erase_op(rewriter, op);
  return true;
}
