// cuBLAS's batched product, on column-major matrices. It refuses the modes that would lose precision.
#include "stand_in.h"
#include "support/float_format.h"
#include <stdlib.h>
#include <string.h>

enum { CUBLAS_INVALID_VALUE = 7, CUBLAS_EXECUTION_FAILED = 13, CUBLAS_NOT_SUPPORTED = 15 };

typedef struct cublasContext {
  context *context;
  stream *queue;
  bool has_workspace;
  unsigned math_mode;
} handle;

typedef struct matrices {
  uint64_t address;
  unsigned type;
  bool is_transposed;
  int64_t rows, columns, step, batch_step; // Rows and columns as the product sees them.
} matrices;

typedef struct product {
  matrices left, right, result;
  int64_t batches;
} product;

const char *cublasGetStatusString(unsigned status) {
  return status == CUBLAS_NOT_SUPPORTED ? "the requested functionality is not supported" : "an invalid call";
}

unsigned cublasCreate_v2(cn_cublas_handle *out_handle) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  *out_handle = malloc(sizeof(handle));
  **out_handle = (handle){current_context()};
  current_context()->objects++;
  return 0;
}

unsigned cublasDestroy_v2(cn_cublas_handle self) {
  SERIALISED;
  PASS_ON(check_context(self->context));
  self->context->objects--;
  free(self);
  return 0;
}

unsigned cublasSetStream_v2(cn_cublas_handle self, cn_cuda_stream queue) {
  SERIALISED;
  self->queue = queue;
  self->has_workspace = false;
  return check_context(self->context);
}

unsigned cublasSetWorkspace_v2(cn_cublas_handle self, void *address, size_t size) {
  SERIALISED;
  REQUIRE((uintptr_t)address % 256 == 0 && reach((uintptr_t)address, size), CUBLAS_INVALID_VALUE,
          "a bad workspace");
  self->has_workspace = true;
  return 0;
}

unsigned cublasSetMathMode(cn_cublas_handle self, unsigned mode) {
  SERIALISED;
  self->math_mode = mode;
  return 0;
}

static size_t bytes_of(unsigned type) { return type == CN_CUDA_R_64F ? 8 : type == CN_CUDA_R_32F ? 4 : 2; }

static cn_float_format format_of(unsigned type) {
  return type == CN_CUDA_R_64F   ? CN_F64
         : type == CN_CUDA_R_32F ? CN_F32
         : type == CN_CUDA_R_16F ? CN_F16
                                 : CN_BF16;
}

static size_t offset_of(const matrices *self, int64_t batch, int64_t row, int64_t column) {
  int64_t inside = self->is_transposed ? row * self->step + column : column * self->step + row;
  return (batch * self->batch_step + inside) * bytes_of(self->type);
}

static size_t extent_of(const matrices *self, int64_t batches) {
  return self->rows && self->columns
             ? offset_of(self, batches - 1, self->rows - 1, self->columns - 1) + bytes_of(self->type)
             : 0;
}

static bool is_sound(const matrices *self, int64_t batches) {
  size_t extent = extent_of(self, batches);
  return self->step >= 1 && self->step >= (self->is_transposed ? self->columns : self->rows) &&
         self->address % bytes_of(self->type) == 0 && (!extent || reach(self->address, extent));
}

static bool overlap(const matrices *a, const matrices *b, int64_t batches) {
  return a->address < b->address + extent_of(b, batches) && b->address < a->address + extent_of(a, batches);
}

// One matrix, row by row. The caller frees it.
static double *decode(const matrices *self, int64_t batch) {
  const char *bytes = reach(self->address, 0);
  double *numbers = malloc((self->rows * self->columns + 1) * sizeof(double));
  for (int64_t i = 0; i < self->rows * self->columns; i++) {
    uint64_t bits = 0;
    memcpy(&bits, bytes + offset_of(self, batch, i / self->columns, i % self->columns), bytes_of(self->type));
    numbers[i] = cn_float_decode(format_of(self->type), bits);
  }
  return numbers;
}

static void multiply(const product *self, int64_t batch) {
  const matrices *result = &self->result;
  char *bytes = reach(result->address, 0);
  double *left = decode(&self->left, batch), *right = decode(&self->right, batch);
  for (int64_t row = 0, depth = self->left.columns; row < result->rows; row++) {
    double *sums = calloc(result->columns, sizeof(double));
    for (int64_t term = 0; term < depth; term++)
      for (int64_t column = 0; column < result->columns; column++)
        sums[column] += left[row * depth + term] * right[term * result->columns + column];
    for (int64_t column = 0; column < result->columns; column++)
      memcpy(bytes + offset_of(result, batch, row, column),
             &(uint64_t){cn_float_encode(format_of(result->type), sums[column])}, bytes_of(result->type));
    free(sums);
  }
  free(left);
  free(right);
}

static unsigned check_memory(const product *self) {
  int64_t batches = self->batches;
  REQUIRE(
      is_sound(&self->left, batches) && is_sound(&self->right, batches) && is_sound(&self->result, batches),
      CUBLAS_INVALID_VALUE, "a matrix is misaligned, out of bounds, or has too short a leading dimension");
  REQUIRE(!overlap(&self->result, &self->left, batches) && !overlap(&self->result, &self->right, batches),
          CUBLAS_INVALID_VALUE, "the result overlaps an operand");
  return 0;
}

static unsigned run_product(const void *data) {
  const product *self = data;
  if (check_memory(self)) return LAUNCH_FAILED;
  for (int64_t batch = 0; batch < self->batches; batch++) multiply(self, batch);
  return 0;
}

unsigned cublasGemmStridedBatchedEx(cn_cublas_handle self, unsigned left_form, unsigned right_form, int rows,
                                    int columns, int depth, const void *alpha, const void *left,
                                    unsigned left_type, int left_step, long long left_batch_step,
                                    const void *right, unsigned right_type, int right_step,
                                    long long right_batch_step, const void *beta, void *result,
                                    unsigned result_type, int result_step, long long result_batch_step,
                                    int batches, unsigned compute_type, int algorithm) {
  SERIALISED;
  PASS_ON(check_context(self->context));
  PASS_ON(check_stream(self->queue));
  bool is_double = left_type == CN_CUDA_R_64F;
  REQUIRE(left_type == right_type &&
              (result_type == left_type || (result_type == CN_CUDA_R_32F && !is_double)) &&
              compute_type == (is_double ? CN_CUBLAS_COMPUTE_64F : CN_CUBLAS_COMPUTE_32F),
          CUBLAS_NOT_SUPPORTED, "no product has these types");
  REQUIRE(self->math_mode == CN_CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION &&
              algorithm == CN_CUBLAS_GEMM_DEFAULT,
          CUBLAS_NOT_SUPPORTED, "this mode may lose precision");
  REQUIRE(is_double ? *(const double *)alpha == 1 && *(const double *)beta == 0
                    : *(const float *)alpha == 1 && *(const float *)beta == 0,
          CUBLAS_NOT_SUPPORTED, "the stand-in does not scale");
  REQUIRE(self->has_workspace || !self->queue->captured, CUBLAS_NOT_SUPPORTED,
          "a captured product would allocate");
  REQUIRE(rows > 0 && columns > 0 && depth >= 0 && batches > 0, CUBLAS_INVALID_VALUE,
          "a size is out of range");
  product queued = {
      {(uintptr_t)left, left_type, left_form == CN_CUBLAS_OP_T, rows, depth, left_step, left_batch_step},
      {(uintptr_t)right, right_type, right_form == CN_CUBLAS_OP_T, depth, columns, right_step,
       right_batch_step},
      {(uintptr_t)result, result_type, false, rows, columns, result_step, result_batch_step},
      batches};
  PASS_ON(check_memory(&queued));
  return enqueue(self->queue, run_product, &queued, sizeof queued) ? CUBLAS_EXECUTION_FAILED : 0;
}
