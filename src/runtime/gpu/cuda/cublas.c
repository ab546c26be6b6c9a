// Matrix products in cuBLAS. Sums are kept in f32 or f64 throughout, and f32 operands are not cut to TF32.
#include "cairn/runtime.h"
#include "runtime/gpu/cuda/card.h"
#include <limits.h>

// What cuBLAS asks for on Hopper. With a workspace of its own, it allocates nothing while it is recorded.
enum { WORKSPACE_BYTES = 32 << 20 };

static cairn_status *cublas_status(const cn_cublas_api *api, const char *function, unsigned result) {
  return result ? cn_error(CAIRN_FAILED, "%s failed: %s", function, api->cublasGetStatusString(result))
                : NULL;
}
#define CUBLAS(api, function, ...) cublas_status(api, #function, (api)->function(__VA_ARGS__))

// Setting the stream forgets the workspace, so it comes first.
static cairn_status *configure(const cn_gpu_queue *queue, cn_cublas_handle handle) {
  const cn_cublas_api *api = &queue->gpu->cublas;
  CN_TRY(CUBLAS(api, cublasSetStream, handle, queue->stream));
  CN_TRY(CUBLAS(api, cublasSetWorkspace, handle, (void *)queue->cublas_workspace, WORKSPACE_BYTES));
  return CUBLAS(api, cublasSetMathMode, handle, CN_CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

static cairn_status *start(cn_gpu_queue *queue) {
  const cn_gpu *gpu = queue->gpu;
  if (!queue->cublas_workspace)
    CN_TRY(CN_CUDA(&gpu->api, cuMemAlloc, &queue->cublas_workspace, WORKSPACE_BYTES));
  cn_cublas_handle handle;
  CN_TRY(CUBLAS(&gpu->cublas, cublasCreate, &handle));
  cairn_status *status = configure(queue, handle);
  if (status)
    gpu->cublas.cublasDestroy(handle);
  else
    queue->cublas = handle;
  return status;
}

void cn_cuda_free_cublas(cn_gpu_queue *queue) {
  if (queue->cublas) queue->gpu->cublas.cublasDestroy(queue->cublas);
  if (queue->cublas_workspace) queue->gpu->api.cuMemFree(queue->cublas_workspace);
}

static bool find_type(uint64_t element, unsigned *out_type) {
  switch (element) {
  case CAIRN_BF16: *out_type = CN_CUDA_R_16BF; return true;
  case CAIRN_F16: *out_type = CN_CUDA_R_16F; return true;
  case CAIRN_F32: *out_type = CN_CUDA_R_32F; return true;
  case CAIRN_F64: *out_type = CN_CUDA_R_64F; return true;
  default: return false;
  }
}

static cn_gpu_matrices transposed(cn_gpu_matrices matrices) {
  return (cn_gpu_matrices){matrices.address, matrices.batch_stride, matrices.column_stride,
                           matrices.row_stride};
}

// The step from one column to the next, or zero if the matrix is not column-major. The stride along an
// extent of one means nothing.
static int column_step(cn_gpu_matrices matrices, uint64_t rows, uint64_t columns) {
  uint64_t least = rows ? rows : 1, step = columns > 1 && rows ? matrices.column_stride : least;
  bool has_dense_columns = rows <= 1 || !columns || matrices.row_stride == 1;
  return has_dense_columns && step >= least && step <= INT_MAX ? (int)step : 0;
}

typedef struct operand {
  unsigned form;
  int step;
} operand;

static operand operand_of(cn_gpu_matrices matrices, uint64_t rows, uint64_t columns) {
  int step = column_step(matrices, rows, columns);
  if (step) return (operand){CN_CUBLAS_OP_N, step};
  return (operand){CN_CUBLAS_OP_T, column_step(transposed(matrices), columns, rows)};
}

// cuBLAS writes column-major results. A row-major one is the product of the transposes, in reverse order.
static cn_gpu_product with_column_major_result(cn_gpu_product product) {
  if (column_step(product.result, product.rows, product.columns)) return product;
  return (cn_gpu_product){product.operand_element,
                          product.result_element,
                          product.batch,
                          product.columns,
                          product.rows,
                          product.depth,
                          transposed(product.right),
                          transposed(product.left),
                          transposed(product.result)};
}

cairn_status *cn_cuda_multiply(cn_gpu_queue *queue, const cn_gpu_product *product) {
  if (!product->batch || !product->rows || !product->columns) return NULL;
  cn_gpu_product form = with_column_major_result(*product);
  operand left = operand_of(form.left, form.rows, form.depth);
  operand right = operand_of(form.right, form.depth, form.columns);
  int result_step = column_step(form.result, form.rows, form.columns);
  unsigned type, result_type;
  if (!left.step || !right.step || !result_step ||
      (form.batch | form.rows | form.columns | form.depth) > INT_MAX ||
      !find_type(form.operand_element, &type) || !find_type(form.result_element, &result_type))
    return cn_error(CAIRN_UNSUPPORTED, "cuBLAS takes no product of these types, sizes and strides");
  if (!queue->cublas) CN_TRY(start(queue));

  static const float floats[] = {0, 1};
  static const double doubles[] = {0, 1};
  bool is_double = type == CN_CUDA_R_64F;
  const void *zero = is_double ? (const void *)&doubles[0] : &floats[0];
  const void *one = is_double ? (const void *)&doubles[1] : &floats[1];
  return CUBLAS(&queue->gpu->cublas, cublasGemmStridedBatchedEx, queue->cublas, left.form, right.form,
                (int)form.rows, (int)form.columns, (int)form.depth, one, (void *)form.left.address, type,
                left.step, (long long)form.left.batch_stride, (void *)form.right.address, type, right.step,
                (long long)form.right.batch_stride, zero, (void *)form.result.address, result_type,
                result_step, (long long)form.result.batch_stride, (int)form.batch,
                is_double ? CN_CUBLAS_COMPUTE_64F : CN_CUBLAS_COMPUTE_32F, CN_CUBLAS_GEMM_DEFAULT);
}
