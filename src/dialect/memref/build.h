// Shorthand for views of buffers, and the strides of a memref type. dialect/tensor/build.h has the reshapes.
#ifndef CN_MEMREF_BUILD_H
#define CN_MEMREF_BUILD_H
#include "dialect/memref/ops.h"
#include "dialect/mixed.h"

// A row-major memref.alloc.
cn_value *cn_build_alloc(cn_builder *builder, cn_mixed_indices sizes, cn_type element);
// A memref.cast, or `memref` itself if it has the type.
cn_value *cn_build_memref_cast(cn_builder *builder, cn_type type, cn_value *memref);
// Keeps every dimension.
cn_value *cn_build_subview(cn_builder *builder, cn_value *source, cn_slice slice);
// Keeps the dimensions listed. The others have size 1.
cn_value *cn_build_reduced_subview(cn_builder *builder, cn_value *source, cn_slice slice, cn_i64s kept);
// The type of a subview that keeps every dimension of `source`, which is strided.
cn_type cn_subview_type(cn_type source, cn_slice slice);
// The listed dimensions of a strided memref, in that order, with their strides.
cn_type cn_memref_type_of_dimensions(cn_type memref, cn_i64s dimensions);
// The dimensions of `whole` that `part` keeps. False unless `part` is `whole` less some of size 1.
bool cn_match_reduced_memref(cn_arena *arena, cn_type whole, cn_type part, cn_i64s *out_kept);
// `layout` may be null.
cn_type cn_memref_with_layout(cn_type memref, cn_i64s shape, cn_attr layout);
// The type of a memref.collapse_shape, or null if the groups are not evenly spaced. If `must_be_sure`, also
// null where only run-time sizes and strides would tell.
cn_type cn_collapsed_memref_type(cn_arena *arena, cn_type source, cn_attr groups, bool must_be_sure);
// The type of a memref.expand_shape of a strided source.
cn_type cn_expanded_memref_type(cn_arena *arena, cn_type source, cn_attr groups, cn_i64s shape);
// As types have it: space 0 is absent.
static inline cn_attr cn_memory_space(cn_attr space) {
  return space && space->kind == CN_ATTR_INTEGER && !space->integer ? NULL : space;
}
// Whether memref.cast goes between the two.
bool cn_memref_can_cast(cn_arena *arena, cn_type from, cn_type to);
// The same, if the cast also claims no offset or stride that only a run could tell.
bool cn_memref_cast_surely_holds(cn_arena *arena, cn_type from, cn_type to);
// A new buffer of `type`, which has no layout, with the elements of `source`.
cn_value *cn_build_copied(cn_builder *builder, cn_type type, cn_value *source);
cn_op *cn_build_metadata(cn_builder *builder, cn_value *memref);
// The offset, sizes and strides that a memref.extract_strided_metadata gives: constants where its source's
// type has them.
cn_mixed_indices cn_metadata_fields(cn_arena *arena, const cn_op *metadata);
// The same as a slice with one offset.
cn_slice cn_metadata_layout(cn_arena *arena, const cn_op *metadata);
// Arithmetic on sizes, strides and offsets that may be CN_DYNAMIC. Overflow gives CN_DYNAMIC too.
int64_t cn_static_product(int64_t a, int64_t b);
int64_t cn_static_sum(int64_t a, int64_t b);

// `sizes` has one item for each stride. Values that are constants become part of the type, and so does the
// layout unless it is row-major at offset 0. The offset replaces the source's own.
cn_value *cn_build_reinterpret_cast(cn_builder *builder, cn_value *source, cn_mixed_index offset,
                                    const cn_mixed_index *sizes, cn_i64s strides);
// Sees `bytes`, a memref of i8, from `byte_offset` onward as the static, row-major memref `type`.
cn_value *cn_build_view(cn_builder *builder, cn_type type, cn_value *bytes, int64_t byte_offset);

// Whether `type` is static and its elements follow each other in row-major order, at whatever offset.
bool cn_memref_is_dense(cn_arena *arena, cn_type type);
// The elements of `memref` from `position` on, counted from the start of its buffer, as the static, row-major
// `type`.
cn_value *cn_build_dense_view(cn_builder *builder, cn_type type, cn_value *memref, cn_value *position);
// The same for all of a dense memref, which then has no layout.
cn_value *cn_build_without_layout(cn_builder *builder, cn_value *memref);
// The type of a base whose size is not known.
cn_type cn_unbounded_type(cn_type element);

// Result dimension i of a memref.transpose is this one of its source.
cn_i64s cn_memref_transpose_order(cn_arena *arena, const cn_op *op);

// Whether it has a rank, and a layout that is strided or absent.
static inline bool cn_memref_is_strided(cn_type memref) {
  return !memref->unranked && (!memref->layout || memref->layout->kind == CN_ATTR_STRIDED);
}
// For a strided memref. In elements; CN_DYNAMIC where the type does not
// tell.
cn_i64s cn_memref_strides(cn_arena *arena, cn_type memref);
static inline int64_t cn_memref_offset(cn_type memref) {
  return memref->layout ? memref->layout->integer : 0;
}
#endif
