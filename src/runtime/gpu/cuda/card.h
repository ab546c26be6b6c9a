// A card and its queues, as the files of the CUDA driver share them.
//
// Any thread may call, and it may be using CUDA itself. So each call makes the card's context current for
// its own duration, and leaves the thread as it found it.
#ifndef CN_CUDA_CARD_H
#define CN_CUDA_CARD_H
#include "runtime/gpu/cuda/api.h"
#include "runtime/gpu/driver.h"

struct cn_gpu {
  cairn_allocator allocator;
  cn_cuda_api api;
  cn_cublas_api cublas;
  cn_nccl_api nccl;
  int device, chip;
  cn_cuda_context context;
  char name[256];
};

// Pinned memory on the way to the card. The host fills one half while the card drains the other.
typedef struct cn_cuda_staging {
  char *memory;
  size_t half, used;
  cn_cuda_event drained[2];
} cn_cuda_staging;

struct cn_gpu_queue {
  cn_gpu *gpu;
  cn_cuda_stream stream;
  cn_cuda_staging staging;
  cn_cublas_handle cublas; // Made for the first product.
  cn_cuda_address cublas_workspace;
};

static inline cairn_status *cn_cuda_enter(const cn_gpu *gpu) {
  return CN_CUDA(&gpu->api, cuCtxPushCurrent, gpu->context);
}
// Passes `status` on.
static inline cairn_status *cn_cuda_leave(const cn_gpu *gpu, cairn_status *status) {
  gpu->api.cuCtxPopCurrent(&(cn_cuda_context){0});
  return status;
}
// Evaluates `expression`, a status, in the card's context.
#define CN_ON_CARD(gpu, expression)                                                                          \
  __extension__({                                                                                            \
    cairn_status *cn_entering = cn_cuda_enter(gpu);                                                          \
    cn_entering ? cn_entering : cn_cuda_leave(gpu, expression);                                              \
  })
#define CN_CUDA_ON_CARD(gpu, ...) CN_ON_CARD(gpu, CN_CUDA(&(gpu)->api, __VA_ARGS__))

extern const cn_gpu_links cn_nccl_links;

// These are called in the card's context.
cairn_status *cn_cuda_upload(cn_gpu_queue *queue, uint64_t destination, const char *source, size_t size);
cairn_status *cn_cuda_download(cn_gpu_queue *queue, char *destination, uint64_t source, size_t size);
void cn_cuda_free_staging(cn_gpu_queue *queue);
cairn_status *cn_cuda_multiply(cn_gpu_queue *queue, const cn_gpu_product *product);
void cn_cuda_free_cublas(cn_gpu_queue *queue);
#endif
