#include "support/strided.h"
#include <string.h>

cn_strided cn_strided_make(cn_i64s shape, const int64_t *byte_strides, size_t element_bytes) {
  if (cn_i64s_contains(shape, 0)) return (cn_strided){0};
  cn_strided layout = {shape, byte_strides, element_bytes};
  for (; layout.shape.count; layout.shape.count--) {
    size_t axis = layout.shape.count - 1;
    if (byte_strides && shape.items[axis] != 1 && byte_strides[axis] != (int64_t)layout.piece_bytes) break;
    layout.piece_bytes *= (size_t)shape.items[axis];
  }
  return layout;
}

static inline char *gather_row(char *to, const char *from, int64_t count, int64_t stride,
                               size_t piece_bytes) {
  for (int64_t i = 0; i < count; i++, to += piece_bytes) memcpy(to, from + i * stride, piece_bytes);
  return to;
}

// Returns where the copy ends. The common sizes are spelled out so that a piece is one move.
static char *gather(char *to, const char *from, const cn_strided *layout, size_t axis) {
  int64_t count = layout->shape.items[axis], stride = layout->byte_strides[axis];
  if (axis + 1 < layout->shape.count) {
    for (int64_t i = 0; i < count; i++) to = gather(to, from + i * stride, layout, axis + 1);
    return to;
  }
  if (layout->piece_bytes == 4) return gather_row(to, from, count, stride, 4);
  if (layout->piece_bytes == 8) return gather_row(to, from, count, stride, 8);
  return gather_row(to, from, count, stride, layout->piece_bytes);
}

void cn_strided_gather(void *to, const void *from, const cn_strided *layout) {
  if (layout->shape.count)
    gather(to, from, layout, 0);
  else if (layout->piece_bytes)
    memcpy(to, from, layout->piece_bytes);
}
