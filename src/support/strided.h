// Copying an array of any layout into a row-major one.
#ifndef CN_STRIDED_H
#define CN_STRIDED_H
#include "support/integers.h"

// Outer dimensions around pieces that are row-major. An array that is row-major as a whole has none.
typedef struct cn_strided {
  cn_i64s shape;
  const int64_t *byte_strides; // They may be zero or negative.
  size_t piece_bytes;
} cn_strided;

// Makes the pieces as large as they can be. Null strides stand for a row-major array.
cn_strided cn_strided_make(cn_i64s shape, const int64_t *byte_strides, size_t element_bytes);
void cn_strided_gather(void *to, const void *from, const cn_strided *layout);
#endif
