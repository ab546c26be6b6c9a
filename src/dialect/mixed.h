// Offsets, sizes and strides, each of which is either a constant or a value, and the slices that they
// describe.
#ifndef CN_MIXED_H
#define CN_MIXED_H
#include "ir/builder.h"

// `value` unless that is null, else `constant`.
typedef struct cn_mixed_index {
  cn_value *value;
  int64_t constant;
} cn_mixed_index;
typedef struct cn_mixed_indices {
  const cn_mixed_index *items;
  size_t count;
} cn_mixed_indices;
typedef CN_LIST(cn_mixed_index) cn_mixed_list;

static inline cn_mixed_index cn_mixed_constant(int64_t constant) { return (cn_mixed_index){NULL, constant}; }
// A value that an op defines as a constant gives that constant.
cn_mixed_index cn_mixed_of(cn_value *value);
// These three look through constant ops too.
bool cn_mixed_known(cn_mixed_index index, int64_t *out_constant);
bool cn_mixed_is(cn_mixed_index index, int64_t constant);
bool cn_mixed_equal(cn_mixed_index a, cn_mixed_index b);
bool cn_mixed_all_are(cn_mixed_indices indices, int64_t constant);
bool cn_mixed_all_equal(cn_mixed_indices a, cn_mixed_indices b);
// The value, or a new constant op.
cn_value *cn_build_mixed(cn_builder *builder, cn_mixed_index index);
cn_values cn_build_mixed_values(cn_builder *builder, cn_mixed_indices indices);

// Ops store such a list as integers, in which CN_DYNAMIC marks the place of the next of some operands.
cn_mixed_indices cn_mixed_join(cn_arena *arena, cn_i64s integers, cn_values values);
cn_i64s cn_mixed_integers(cn_arena *arena, cn_mixed_indices indices);
cn_values cn_mixed_operands(cn_arena *arena, cn_mixed_indices indices);
cn_mixed_indices cn_mixed_repeat(cn_arena *arena, int64_t constant, size_t count);
// Item i of the result is indices[positions[i]].
cn_mixed_indices cn_mixed_gather(cn_arena *arena, cn_mixed_indices indices, cn_i64s positions);
// Turns each value that is a constant of at least `least` into that constant. Returns whether any was.
bool cn_mixed_fold(cn_arena *arena, cn_mixed_indices *indices, int64_t least);

// One size, or all, of a ranked tensor or memref: a constant if the type has it, else a folded dim op.
cn_mixed_index cn_build_size(cn_builder *builder, cn_value *shaped, size_t dimension);
cn_mixed_indices cn_build_sizes(cn_builder *builder, cn_value *shaped);

// Each list has one item for each dimension of the whole.
typedef struct cn_slice {
  cn_mixed_indices offsets, sizes, strides;
} cn_slice;

// Of tensor.extract_slice, insert_slice and parallel_insert_slice, and of memref.subview and
// reinterpret_cast.
cn_slice cn_slice_of(cn_arena *arena, const cn_op *op);
// From the origin, with unit strides.
cn_slice cn_slice_of_sizes(cn_arena *arena, cn_mixed_indices sizes);
bool cn_slices_equal(cn_slice a, cn_slice b);
// Along one dimension. Any of the four may be CN_DYNAMIC.
bool cn_slice_may_fit(int64_t offset, int64_t size, int64_t stride, int64_t extent);
bool cn_slice_fits(cn_arena *arena, cn_slice slice, cn_i64s shape);
// Any of the five ops above. `operands` are those ahead of the offsets; `type` is null if there is no result.
cn_op *cn_build_slice_op(cn_builder *builder, const cn_op_def *def, cn_type type, cn_values operands,
                         cn_slice slice);
// The dimensions of the whole that the part of one of those ops keeps. It may drop those of size 1.
cn_i64s cn_slice_kept_dimensions(cn_arena *arena, const cn_op *op);
// Whether a slice op of tensors surely takes in all of its whole, in order.
bool cn_slice_is_whole(cn_arena *arena, const cn_op *op);
// The kept dimensions from shapes alone, the earliest first. False if `part` is not `sizes` less some 1s.
bool cn_match_reduced_shape(cn_arena *arena, cn_i64s sizes, cn_i64s part, cn_i64s *out_kept);
#endif
