// One view of the two transfers, and shorthand for the ops on vectors of any rank.
#ifndef CN_VECTOR_BUILD_H
#define CN_VECTOR_BUILD_H
#include "dialect/vector/ops.h"

typedef struct cn_transfer {
  cn_value *base;
  cn_values indices;
  cn_i64s axes;       // For each dimension of the vector, the one of `base` that it runs along, or -1.
  uint64_t in_bounds; // Bit i promises that dimension i of the vector stays inside `base`.
  cn_value *mask;     // May be null. Its dimensions are in the order of `base`'s.
  cn_value *padding;  // Of a read.
  cn_value *vector;   // What is read or written.
} cn_transfer;

static inline bool cn_is_transfer(const cn_op *op) {
  return op && (op->id == CN_VECTOR_TRANSFER_READ || op->id == CN_VECTOR_TRANSFER_WRITE);
}
cn_transfer cn_transfer_of(cn_arena *arena, const cn_op *op);
cn_value *cn_build_transfer_read(cn_builder *builder, cn_i64s shape, const cn_transfer *transfer);
cn_op *cn_build_transfer_write(cn_builder *builder, const cn_transfer *transfer);
// Whether the op has no mask, inside or around it, and stays in bounds.
bool cn_transfer_is_whole(const cn_op *op);
// Whether two transfers name the same elements of their bases, in the same order.
bool cn_same_places(const cn_op *a, const cn_op *b);
// The dimensions of the vector that are not repeats, in the order of the base's.
cn_i64s cn_axes_in_order(cn_arena *arena, cn_i64s axes);

// The dimension that each result of `map` is, or -1 for the constant 0. False for any other result, or a
// repeat.
bool cn_read_projection(cn_arena *arena, cn_attr map, cn_i64s *out_dimensions);
// The vector.mask around `op`, or null.
static inline cn_op *cn_masking_op(const cn_op *op) {
  cn_op *parent = cn_op_parent(op);
  return parent && parent->id == CN_VECTOR_MASK ? parent : NULL;
}
// Moves `op` into a new vector.mask, which is returned. The uses of its results move there too.
cn_op *cn_mask_op(cn_op *op, cn_value *mask);

cn_type cn_vector_type_of(cn_i64s shape, cn_type element);
// These return `value` itself if they would change nothing.
cn_value *cn_build_broadcast(cn_builder *builder, cn_value *value, cn_i64s shape);
cn_value *cn_build_transpose(cn_builder *builder, cn_value *value, cn_i64s order);
// Gives `value` this shape, in which its dimension i is dimension places[i].
cn_value *cn_build_spread(cn_builder *builder, cn_value *value, cn_i64s shape, cn_i64s places);
// Sums over the loops whose bits are set.
cn_value *cn_build_contract(cn_builder *builder, cn_values operands, const cn_i64s *loops, size_t loop_count,
                            uint64_t reduced, int64_t kind);
// What a reduction of this kind does to two scalars or vectors, and the element that changes nothing.
cn_value *cn_build_combination(cn_builder *builder, int64_t kind, cn_value *a, cn_value *b);
cn_attr cn_neutral_element(int64_t kind, cn_type element);
bool cn_kind_suits(int64_t kind, cn_type element);
#endif
