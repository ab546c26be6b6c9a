// Patterns on vector.transfer_read and transfer_write.
#include "dialect/affine/build.h"
#include "dialect/tensor/ops.h"
#include "dialect/transform/pattern_sets.h"
#include "transform/vector/patterns.h"

static cn_transfer reordered(cn_arena *arena, cn_transfer transfer, cn_i64s order) {
  uint64_t in_bounds = 0;
  for (size_t i = 0; i < order.count; i++) in_bounds |= (transfer.in_bounds >> order.items[i] & 1) << i;
  transfer.in_bounds = in_bounds;
  transfer.axes = cn_i64s_gather(arena, transfer.axes, order);
  return transfer;
}

cn_value *cn_build_ordered_read(cn_arena *arena, cn_builder *builder, cn_transfer read, cn_op **out_read) {
  cn_i64s shape = read.vector->type->shape, order = cn_axes_in_order(arena, read.axes);
  cn_transfer ordered = reordered(arena, read, order);
  if (!order.count) ordered.mask = NULL;
  cn_value *vector = cn_build_transfer_read(builder, cn_i64s_gather(arena, shape, order), &ordered);
  *out_read = vector->op;
  return cn_build_spread(builder, vector, shape, order);
}

cn_op *cn_build_ordered_write(cn_arena *arena, cn_builder *builder, cn_transfer write) {
  cn_i64s order = cn_axes_in_order(arena, write.axes);
  cn_transfer ordered = reordered(arena, write, order);
  ordered.vector = order.count < write.axes.count
                       ? cn_vector_shape_cast_build(
                             builder, cn_type_with_shape(write.vector->type, CN_NO_I64S), write.vector)
                       : cn_build_transpose(builder, write.vector, order);
  return cn_build_transfer_write(builder, &ordered);
}

// ---- Permutations

// A transfer of the last dimensions, in another order or with repeats, becomes a plain one.
static bool order_transfer(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  cn_transfer transfer = cn_transfer_of(arena, op);
  cn_i64s order = cn_axes_in_order(arena, transfer.axes);
  bool is_minor =
      !order.count || (size_t)transfer.axes.items[order.items[0]] == transfer.indices.count - order.count;
  if (cn_masking_op(op) || !is_minor || (order.count == transfer.axes.count && cn_i64s_is_sequence(order)) ||
      (!order.count && transfer.mask))
    return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  if (transfer.padding)
    cn_replace_op(rewriter, op, cn_build_ordered_read(arena, builder, transfer, &(cn_op *){NULL}));
  else
    cn_replace_op_with(rewriter, op, cn_build_ordered_write(arena, builder, transfer)->results);
  return true;
}

cn_patterns cn_transfer_permutation_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"order-read", CN_VECTOR_TRANSFER_READ, order_transfer},
                                        {"order-write", CN_VECTOR_TRANSFER_WRITE, order_transfer}};
  return CN_PATTERNS(patterns);
}

cn_patterns cn_simplify_transfers_patterns(void) {
  static const cn_pattern patterns[] = {
      {"simplify-read", CN_VECTOR_TRANSFER_READ, cn_vector_canonicalize_read},
      {"simplify-write", CN_VECTOR_TRANSFER_WRITE, cn_vector_canonicalize_write}};
  return CN_PATTERNS(patterns);
}

// ---- Masks

// vector.mask m { transfer } => transfer with the operand m
static bool move_mask_inside(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *inner = cn_op_body(op, 0)->first;
  if (!cn_is_transfer(inner)) return false;
  cn_transfer transfer = cn_transfer_of(cn_scratch(rewriter), inner);
  transfer.mask = cn_vector_mask_mask(op);
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_op *masked = transfer.padding
                      ? cn_build_transfer_read(builder, transfer.vector->type->shape, &transfer)->op
                      : cn_build_transfer_write(builder, &transfer);
  cn_replace_op_with(rewriter, op, masked->results);
  return true;
}

cn_patterns cn_lower_masked_transfers_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"move-mask-inside", CN_VECTOR_MASK, move_mask_inside}};
  return CN_PATTERNS(patterns);
}

// ---- Slices

// The same transfer, on the whole of which `slice_op` takes or gives a part.
static cn_transfer on_whole(cn_arena *arena, cn_builder *builder, cn_transfer transfer, const cn_op *slice_op,
                            cn_value *whole) {
  cn_context *context = builder->context;
  cn_mixed_indices offsets = cn_slice_of(arena, slice_op).offsets;
  cn_i64s kept = cn_slice_kept_dimensions(arena, slice_op);
  cn_attr sum = cn_affine_map(
      context, 0, 2, CN_ATTRS(cn_affine_add(cn_affine_symbol(context, 0), cn_affine_symbol(context, 1))));
  cn_value **indices = CN_NEW(arena, cn_value *, offsets.count);
  for (size_t i = 0; i < offsets.count; i++) {
    int64_t own = cn_i64s_find(kept, (int64_t)i);
    cn_mixed_index index = own < 0 ? cn_mixed_constant(0) : cn_mixed_of(transfer.indices.items[own]);
    indices[i] = cn_build_mixed(
        builder, cn_build_affine_apply(builder, sum, (cn_mixed_index[]){offsets.items[i], index}));
  }
  int64_t *axes = CN_NEW(arena, int64_t, transfer.axes.count);
  for (size_t i = 0; i < transfer.axes.count; i++)
    axes[i] = transfer.axes.items[i] < 0 ? -1 : kept.items[transfer.axes.items[i]];
  transfer.base = whole;
  transfer.indices = (cn_values){indices, offsets.count};
  transfer.axes.items = axes;
  return transfer;
}

static bool has_unit_strides(cn_arena *arena, const cn_op *slice) {
  return cn_mixed_all_are(cn_slice_of(arena, slice).strides, 1);
}

// read(extract_slice(t)) => read(t)
static bool read_from_whole(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *slice = cn_defined_by(cn_operand(op, 0), CN_TENSOR_EXTRACT_SLICE);
  if (!slice || !cn_transfer_is_whole(op) || !has_unit_strides(arena, slice)) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_transfer read = on_whole(arena, builder, cn_transfer_of(arena, op), slice, cn_operand(slice, 0));
  cn_replace_op(rewriter, op, cn_build_transfer_read(builder, read.vector->type->shape, &read));
  return true;
}

// insert_slice(write(v, _), t) => write(v, t), if v fills the slice.
static bool write_to_whole(cn_rewriter *rewriter, cn_op *op) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *writer = cn_defined_by(cn_operand(op, 0), CN_VECTOR_TRANSFER_WRITE);
  if (!writer || !cn_transfer_is_whole(writer) || !has_unit_strides(arena, op)) return false;
  cn_transfer write = cn_transfer_of(arena, writer);
  if (!cn_type_is_static(write.base->type) ||
      cn_element_count(write.base->type) != cn_element_count(write.vector->type))
    return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  write = on_whole(arena, builder, write, op, cn_operand(op, 1));
  cn_replace_op_with(rewriter, op, cn_build_transfer_write(builder, &write)->results);
  return true;
}

cn_patterns cn_slices_into_transfers_patterns(const cn_op *options) {
  (void)options;
  static const cn_pattern patterns[] = {{"read-from-whole", CN_VECTOR_TRANSFER_READ, read_from_whole},
                                        {"write-to-whole", CN_TENSOR_INSERT_SLICE, write_to_whole}};
  return CN_PATTERNS(patterns);
}
