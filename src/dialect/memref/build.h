// Shorthand for views of buffers, and the strides of a memref type. dialect/tensor/build.h has the reshapes.
#ifndef CN_MEMREF_BUILD_H
#define CN_MEMREF_BUILD_H
#include "dialect/memref/ops.h"

// An offset or a size: `value` unless that is null, else `constant`.
typedef struct cn_mixed_index {
  cn_value *value;
  int64_t constant;
} cn_mixed_index;

// `sizes` has one item for each stride. Values that are constants become part of the type, and so does the
// layout unless it is row-major at offset 0. The offset replaces the source's own.
cn_value *cn_build_reinterpret_cast(cn_builder *builder, cn_value *source, cn_mixed_index offset,
                                    const cn_mixed_index *sizes, cn_i64s strides);
// Sees `bytes`, a memref of i8, from `byte_offset` onward as the static, row-major memref `type`.
cn_value *cn_build_view(cn_builder *builder, cn_type type, cn_value *bytes, int64_t byte_offset);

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
