// What the runtime asks of a GPU's driver. All above this is shared by CUDA and Vulkan.
//
// Memory is named by 64-bit device addresses, which host code may add offsets to. Work runs in the order in
// which it is queued. One thread at a time uses a queue.
#ifndef CN_GPU_DRIVER_H
#define CN_GPU_DRIVER_H
#include "support/status.h"

typedef struct cn_gpu cn_gpu;
typedef struct cn_gpu_queue cn_gpu_queue;
typedef struct cn_gpu_module cn_gpu_module;
typedef struct cn_gpu_kernel cn_gpu_kernel;

typedef struct cn_gpu_launch {
  cn_gpu_kernel *kernel;
  uint32_t grid[3], block[3];
  // Argument i is in slots[i]: a memref as its device address, a scalar in the low bytes.
  const uint64_t *slots;
  size_t slot_count;
} cn_gpu_launch;

typedef struct cn_gpu_driver {
  // Loads the driver's library. An error names what is missing: the library, a device, or a capability.
  cairn_status *(*open)(cairn_allocator allocator, int ordinal, cn_gpu **out_gpu);
  void (*close)(cn_gpu *gpu);

  // Aligned to 256 bytes.
  cairn_status *(*allocate)(cn_gpu *gpu, size_t size, uint64_t *out_address);
  void (*release)(cn_gpu *gpu, uint64_t address);

  // `code` is PTX or a cubin for CUDA, and SPIR-V for Vulkan. Kernels live as long as their module.
  cairn_status *(*load)(cn_gpu *gpu, cairn_text code, cn_gpu_module **out_module);
  cairn_status *(*find_kernel)(cn_gpu *gpu, cn_gpu_module *module, const char *name,
                               cn_gpu_kernel **out_kernel);
  void (*unload)(cn_gpu *gpu, cn_gpu_module *module);

  cairn_status *(*create_queue)(cn_gpu *gpu, cn_gpu_queue **out_queue);
  void (*free_queue)(cn_gpu_queue *queue);
  // Neither this nor `upload` needs the host's memory once it has returned.
  cairn_status *(*launch)(cn_gpu_queue *queue, const cn_gpu_launch *launch);
  cairn_status *(*upload)(cn_gpu_queue *queue, uint64_t destination, const void *source, size_t size);
  cairn_status *(*copy)(cn_gpu_queue *queue, uint64_t destination, uint64_t source, size_t size);
  // These two wait for all that is queued.
  cairn_status *(*download)(cn_gpu_queue *queue, void *destination, uint64_t source, size_t size);
  cairn_status *(*finish)(cn_gpu_queue *queue);
} cn_gpu_driver;

extern const cn_gpu_driver cn_cuda_driver, cn_vulkan_driver;
#endif
