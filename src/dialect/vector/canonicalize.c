// Simplifications of transfers, and of the ops that move elements around.
#include "dialect/arith/build.h"
#include "dialect/memref/ops.h"
#include "dialect/mixed.h"
#include "dialect/tensor/ops.h"
#include "dialect/vector/build.h"
#include "ir/rewrite.h"

// broadcast(broadcast(x)) => broadcast(x)
bool cn_vector_canonicalize_broadcast(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), CN_VECTOR_BROADCAST);
  if (inner) cn_update_operand(rewriter, op, 0, cn_operand(inner, 0));
  return inner;
}

// Whether a transpose of a broadcast leaves the source's own dimensions in place.
static bool moves_only_repeats(cn_i64s source, cn_i64s order) {
  size_t added = order.count - source.count;
  for (size_t i = 0; i < source.count; i++)
    if (source.items[i] != 1 && order.items[added + i] != (int64_t)(added + i)) return false;
  return true;
}

bool cn_vector_canonicalize_transpose(cn_rewriter *rewriter, cn_op *op) {
  const cn_op *inner = cn_operand(op, 0)->op;
  cn_i64s order = cn_vector_transpose_permutation(op);
  if (inner && inner->id == CN_VECTOR_TRANSPOSE)
    cn_replace_op(rewriter, op,
                  cn_build_transpose(
                      cn_build_before(rewriter, op), cn_operand(inner, 0),
                      cn_i64s_gather(cn_scratch(rewriter), cn_vector_transpose_permutation(inner), order)));
  else if (inner && inner->id == CN_VECTOR_BROADCAST &&
           moves_only_repeats(cn_operand(inner, 0)->type->shape, order))
    cn_replace_op(rewriter, op,
                  cn_build_broadcast(cn_build_before(rewriter, op), cn_operand(inner, 0),
                                     cn_result(op, 0)->type->shape));
  return !op->block;
}

bool cn_vector_canonicalize_create_mask(cn_rewriter *rewriter, cn_op *op) {
  cn_type type = cn_result(op, 0)->type;
  int64_t *bounds = CN_NEW(cn_scratch(rewriter), int64_t, op->operands.count);
  bool is_empty = false;
  for (size_t i = 0; i < op->operands.count; i++) {
    if (!cn_constant_integer(cn_operand(op, i), &bounds[i])) return false;
    bounds[i] = cn_min(bounds[i], type->shape.count ? type->shape.items[i] : 1);
    is_empty |= bounds[i] <= 0;
  }
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_i64s sizes = {bounds, op->operands.count};
  cn_replace_op(rewriter, op,
                is_empty || cn_i64s_equal(sizes, type->shape)
                    ? cn_build_integer(builder, type, !is_empty)
                    : cn_vector_constant_mask_build(builder, type, sizes));
  return true;
}

// A mask that is all on, or that is around nothing, goes.
bool cn_vector_canonicalize_mask(cn_rewriter *rewriter, cn_op *op) {
  cn_block *body = cn_op_body(op, 0);
  cn_attr all = cn_splat_scalar(cn_operand(op, 0));
  if (body->first != body->last && !(all && all->integer)) return false;
  if (body->first != body->last) {
    cn_revisit(rewriter, body->first);
    cn_op_insert(body->first, op->block, op);
  }
  cn_replace_op_with(rewriter, op, body->last->operands);
  return true;
}

// ---- Transfers

static bool prove_in_bounds(cn_rewriter *rewriter, cn_op *op, cn_transfer transfer) {
  size_t rank = transfer.axes.count;
  uint64_t known = transfer.in_bounds, repeats = 0;
  for (size_t i = 0; i < rank; i++) {
    int64_t axis = transfer.axes.items[i], start;
    if (axis < 0)
      repeats |= 1ULL << i;
    else if (cn_constant_integer(transfer.indices.items[axis], &start) && start >= 0 &&
             transfer.base->type->shape.items[axis] >= 0 &&
             start <= transfer.base->type->shape.items[axis] - transfer.vector->type->shape.items[i])
      known |= 1ULL << i;
  }
  if ((known | repeats) == cn_low_bits((int64_t)rank)) known |= repeats;
  if (known == transfer.in_bounds) return false;
  cn_attr *flags = CN_NEW(cn_scratch(rewriter), cn_attr, rank);
  for (size_t i = 0; i < rank; i++) flags[i] = cn_bool_attr(cn_op_context(op), known >> i & 1);
  cn_vector_transfer_read_set_in_bounds(op, cn_array_attr(cn_op_context(op), (cn_attrs){flags, rank}));
  CN_EACH_USE(use, op->results.count ? cn_result(op, 0) : transfer.vector) cn_revisit(rewriter, use->user);
  return true;
}

// A cast that only forgets sizes hides them from the transfer. A write on a tensor keeps its type.
static bool look_through_cast(cn_rewriter *rewriter, cn_op *op, cn_transfer transfer) {
  const cn_op *cast = transfer.base->op;
  bool is_read = transfer.padding;
  if (!cast || (cast->id != CN_MEMREF_CAST && !(is_read && cast->id == CN_TENSOR_CAST))) return false;
  cn_type source = cn_operand(cast, 0)->type;
  for (size_t i = 0; i < source->shape.count; i++)
    if (source->shape.items[i] == CN_DYNAMIC && transfer.base->type->shape.items[i] != CN_DYNAMIC)
      return false;
  if (!source->unranked) cn_update_operand(rewriter, op, !is_read, cn_operand(cast, 0));
  return !source->unranked;
}

// read(write(v, t)) => v, broadcast and transposed as the read has it.
static bool forward_written(cn_rewriter *rewriter, cn_op *op, cn_transfer read) {
  cn_arena *arena = cn_scratch(rewriter);
  const cn_op *writer = cn_defined_by(read.base, CN_VECTOR_TRANSFER_WRITE);
  if (!writer || !cn_transfer_is_whole(op) || !cn_transfer_is_whole(writer)) return false;
  cn_transfer write = cn_transfer_of(arena, writer);
  for (size_t i = 0; i < read.indices.count; i++)
    if (!cn_mixed_equal((cn_mixed_index){read.indices.items[i]}, (cn_mixed_index){write.indices.items[i]}))
      return false;
  cn_i64s shape = read.vector->type->shape, written = write.vector->type->shape;
  if (cn_axes_in_order(arena, read.axes).count != written.count) return false;
  int64_t *places = CN_NEW(arena, int64_t, written.count);
  for (size_t i = 0; i < written.count; i++) {
    places[i] = cn_i64s_find(read.axes, write.axes.items[i]);
    if (places[i] < 0 || shape.items[places[i]] != written.items[i]) return false;
  }
  cn_replace_op(
      rewriter, op,
      cn_build_spread(cn_build_before(rewriter, op), write.vector, shape, (cn_i64s){places, written.count}));
  return true;
}

bool cn_vector_canonicalize_read(cn_rewriter *rewriter, cn_op *op) {
  cn_transfer read = cn_transfer_of(cn_scratch(rewriter), op);
  return prove_in_bounds(rewriter, op, read) || look_through_cast(rewriter, op, read) ||
         forward_written(rewriter, op, read);
}

// write(read(t), t) => t; and the same for another tensor, if all of it is copied.
static bool skip_copy(cn_rewriter *rewriter, cn_op *op, cn_transfer write) {
  const cn_op *reader = cn_defined_by(write.vector, CN_VECTOR_TRANSFER_READ);
  if (!reader || !cn_same_places(op, reader)) return false;
  cn_value *source = cn_operand(reader, 0);
  bool copies_all = source->type == write.base->type && cn_transfer_is_whole(op) &&
                    cn_transfer_is_whole(reader) && cn_i64s_is_sequence(write.axes) &&
                    cn_i64s_equal(source->type->shape, write.vector->type->shape);
  if (source != write.base && !copies_all) return false;
  cn_replace_op(rewriter, op, source);
  return true;
}

// write(w, write(v, t)) => write(w, t)
static bool skip_overwritten(cn_rewriter *rewriter, cn_op *op, cn_transfer write) {
  const cn_op *earlier = cn_defined_by(write.base, CN_VECTOR_TRANSFER_WRITE);
  if (!earlier || !cn_same_places(op, earlier)) return false;
  cn_update_operand(rewriter, op, 1, cn_operand(earlier, 1));
  return true;
}

bool cn_vector_canonicalize_write(cn_rewriter *rewriter, cn_op *op) {
  cn_transfer write = cn_transfer_of(cn_scratch(rewriter), op);
  if (prove_in_bounds(rewriter, op, write) || look_through_cast(rewriter, op, write)) return true;
  return op->results.count && (skip_copy(rewriter, op, write) || skip_overwritten(rewriter, op, write));
}
