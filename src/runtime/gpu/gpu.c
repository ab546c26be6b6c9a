// Opening and closing a GPU, and the copies of the public API.
#include "runtime/gpu/collectives.h"
#include "runtime/gpu/residence.h"
#include "runtime/session.h"
#include <stdio.h>

#ifdef CN_WITHOUT_VULKAN
#pragma GCC diagnostic ignored "-Wunused-parameter"
static cairn_status *refuse(cairn_allocator allocator, int ordinal, cn_gpu **out_gpu) {
  return cn_built_without("Vulkan's headers");
}
const cn_gpu_driver cn_vulkan_driver = {.open = refuse};
#endif

cairn_status *cn_gpu_load_library(cairn_gpu *gpu, cairn_features feature) {
  const cn_gpu_driver *driver = gpu->driver;
  return cn_name_feature(
      feature, (feature == CAIRN_FEATURE_NCCL ? driver->links->load : driver->load_products)(gpu->device));
}

static cairn_status *open_device(cairn_gpu *gpu, cairn_features features) {
  CN_TRY(cn_name_feature(gpu->kind, gpu->driver->open(gpu->allocator, gpu->index, &gpu->device)));
  if (gpu->driver->chip) snprintf(gpu->target, sizeof gpu->target, "sm_%d", gpu->driver->chip(gpu->device));
  if (gpu->kind != CAIRN_FEATURE_CUDA) return NULL;
  if (features & CAIRN_FEATURE_CUBLAS) CN_TRY(cn_gpu_load_library(gpu, CAIRN_FEATURE_CUBLAS));
  return features & CAIRN_FEATURE_NCCL ? cn_gpu_load_library(gpu, CAIRN_FEATURE_NCCL) : NULL;
}

cairn_status *cn_gpu_open(cairn_allocator allocator, cairn_features kind, cairn_features features, int index,
                          cairn_gpu **out_gpu) {
  cairn_gpu *gpu = allocator.allocate(allocator.self, sizeof *gpu);
  if (!gpu) return cn_out_of_memory();
  *gpu = (cairn_gpu){.driver = kind == CAIRN_FEATURE_CUDA ? &cn_cuda_driver : &cn_vulkan_driver,
                     .allocator = allocator,
                     .kind = kind,
                     .index = index,
                     .process = getpid(),
                     .lock = PTHREAD_MUTEX_INITIALIZER};
  cairn_status *status = open_device(gpu, features);
  if (status)
    cn_gpu_close(gpu);
  else
    *out_gpu = gpu;
  return status;
}

void cn_gpu_close(cairn_gpu *gpu) {
  if (!gpu) return;
  cn_end_residences_on(gpu);
  cn_leave_gpu_groups(gpu);
  cn_free_streams(gpu);
  cn_gpu_free_slabs(gpu);
  if (gpu->device) gpu->driver->close(gpu->device);
  pthread_mutex_destroy(&gpu->lock);
  gpu->allocator.release(gpu->allocator.self, gpu, sizeof *gpu);
}

cairn_status *cn_gpu_check_process(const cairn_gpu *gpu) {
  if (gpu->process == getpid()) return NULL;
  return cn_error(CAIRN_UNSUPPORTED, "a forked process cannot use the GPU that its parent has opened");
}

const char *cairn_gpu_name(const cairn_gpu *gpu) { return gpu->driver->name(gpu->device); }

const char *cairn_gpu_target(const cairn_gpu *gpu) {
  return *gpu->target ? gpu->target : cairn_feature_name(gpu->kind);
}

static cairn_status *transfer(cairn_gpu *gpu, void *destination, bool is_to_gpu, const void *source,
                              bool is_from_gpu, size_t size) {
  cn_stream *stream;
  CN_TRY(cn_stream_borrow(gpu, &stream));
  cn_place to = {(uintptr_t)destination, is_to_gpu}, from = {(uintptr_t)source, is_from_gpu};
  return cn_stream_give_back(stream, cn_stream_transfer(stream, to, from, size));
}

cairn_status *cairn_gpu_upload(cairn_gpu *gpu, void *destination, const void *source, size_t size) {
  return transfer(gpu, destination, true, source, false, size);
}

cairn_status *cairn_gpu_download(cairn_gpu *gpu, void *destination, const void *source, size_t size) {
  return transfer(gpu, destination, false, source, true, size);
}

cairn_status *cairn_gpu_copy(cairn_gpu *gpu, void *destination, const void *source, size_t size) {
  return transfer(gpu, destination, true, source, true, size);
}
