// The functions that library.mlir calls, in MLIR's two conventions.
#include <stdint.h>
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

typedef struct scalar {
  double *allocated, *data;
  int64_t offset;
} scalar;
typedef struct vector {
  double *allocated, *data;
  int64_t offset, size, stride;
} vector;
typedef struct matrix {
  double *allocated, *data;
  int64_t offset, sizes[2], strides[2];
} matrix;

static double *at(const matrix *m, int64_t i, int64_t j) {
  return &m->data[m->offset + i * m->strides[0] + j * m->strides[1]];
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
void _mlir_ciface_linalg_dot_view2xf64_view2xf64_viewf64(const vector *a, const vector *b, const scalar *c) {
  for (int64_t i = 0; i < a->size; i++)
    c->data[c->offset] += a->data[a->offset + i * a->stride] * b->data[b->offset + i * b->stride];
}

void _mlir_ciface_linalg_matmul_view2x2xf64_view2x2xf64_view2x2xf64(const matrix *a, const matrix *b,
                                                                    const matrix *c) {
  for (int64_t i = 0; i < c->sizes[0]; i++)
    for (int64_t j = 0; j < c->sizes[1]; j++)
      for (int64_t k = 0; k < a->sizes[1]; k++) *at(c, i, j) += *at(a, i, k) * *at(b, k, j);
}

void _mlir_ciface_diagonal(vector *result, const matrix *m) {
  *result = (vector){m->allocated, m->data, m->offset, m->sizes[0], m->strides[0] + m->strides[1]};
}

// More words than there are registers.
float scaled_element(double *allocated, double *data, int64_t offset, int64_t rows, int64_t columns,
                     int64_t row_stride, int64_t column_stride, float scale, int32_t column) {
  matrix m = {allocated, data, offset, {rows, columns}, {row_stride, column_stride}};
  return scale * (float)*at(&m, rows - 1, column);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
