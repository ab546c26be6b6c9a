// What the runtime asks of a GPU's driver. All above this is shared by CUDA and Vulkan.
//
// Memory is named by 64-bit device addresses, which host code may add offsets to. Work runs in the order in
// which it is queued. One thread at a time uses a queue, and any number may use a GPU. Nothing is released,
// unloaded or freed while queued work uses it.
#ifndef CN_GPU_DRIVER_H
#define CN_GPU_DRIVER_H
#include "support/status.h"

typedef struct cn_gpu cn_gpu;
typedef struct cn_gpu_queue cn_gpu_queue;
typedef struct cn_gpu_module cn_gpu_module;
typedef struct cn_gpu_kernel cn_gpu_kernel;
typedef struct cn_gpu_recording cn_gpu_recording;

typedef struct cn_gpu_launch {
  cn_gpu_kernel *kernel;
  uint32_t grid[3], block[3];
  // Argument i is in slots[i]: a memref as its device address, a scalar in the low bytes.
  const uint64_t *slots;
  size_t slot_count;
} cn_gpu_launch;

// A batch of matrices. Strides count elements. That of the rows or that of the columns is 1.
typedef struct cn_gpu_matrices {
  uint64_t address, batch_stride, row_stride, column_stride;
} cn_gpu_matrices;

// result = left * right, where left is rows by depth. Elements are numbered as cairn_element has them.
typedef struct cn_gpu_product {
  uint64_t operand_element, result_element;
  uint64_t batch, rows, columns, depth;
  cn_gpu_matrices left, right, result;
} cn_gpu_product;

typedef struct cn_gpu_group cn_gpu_group;

// No two GPUs anywhere have the same.
typedef struct cn_gpu_identity {
  char bytes[16];
} cn_gpu_identity;

typedef struct cn_gpu_invitation {
  char bytes[128];
} cn_gpu_invitation;

typedef struct cn_gpu_message {
  uint64_t address, size;
  int peer;
  bool is_outgoing;
} cn_gpu_message;

// A library that moves bytes between the GPUs of several processes.
typedef struct cn_gpu_links {
  cairn_status *(*load)(cn_gpu *gpu);
  cairn_status *(*identify)(cn_gpu *gpu, cn_gpu_identity *out_identity);
  // One member of a group invites. Then all join, which waits for the others.
  cairn_status *(*invite)(cn_gpu *gpu, cn_gpu_invitation *out_invitation);
  cairn_status *(*join)(cn_gpu *gpu, const cn_gpu_invitation *invitation, int count, int number,
                        cn_gpu_group **out_group);
  void (*leave)(cn_gpu *gpu, cn_gpu_group *group);
  // Queues the messages as one step. Each peer must queue the other ends.
  cairn_status *(*exchange)(cn_gpu_queue *queue, cn_gpu_group *group, const cn_gpu_message *messages,
                            size_t count);
} cn_gpu_links;

typedef struct cn_gpu_driver {
  // Loads the driver's library. An error names what is missing: the library, a device, or a capability.
  cairn_status *(*open)(cairn_allocator allocator, int ordinal, cn_gpu **out_gpu);
  void (*close)(cn_gpu *gpu);
  const char *(*name)(const cn_gpu *gpu);
  // Such as 90 for sm_90. Null if one code serves all of the driver's GPUs.
  int (*chip)(const cn_gpu *gpu);

  // Aligned to 256 bytes. A full device is CAIRN_OUT_OF_MEMORY. These may be slow: the runtime keeps a pool.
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
  // The bytes may arrive as late as the next `finish`, which waits for all that is queued.
  cairn_status *(*download)(cn_gpu_queue *queue, void *destination, uint64_t source, size_t size);
  cairn_status *(*finish)(cn_gpu_queue *queue);

  // Between these two, launches, copies and products are kept instead of run; each has already run once on
  // this queue. A `begin_recording` that succeeds is always ended. The runtime decides what is worth keeping.
  cairn_status *(*begin_recording)(cn_gpu_queue *queue);
  cairn_status *(*end_recording)(cn_gpu_queue *queue, cn_gpu_recording **out_recording);
  // Queues what this queue recorded, which may still be running from an earlier time.
  cairn_status *(*replay)(cn_gpu_queue *queue, cn_gpu_recording *recording);
  // The recording's kernels and memory may be gone by now.
  void (*free_recording)(cn_gpu_queue *queue, cn_gpu_recording *recording);

  // Null without a library for matrix products. The first loads it, before any queue is made.
  cairn_status *(*load_products)(cn_gpu *gpu);
  cairn_status *(*multiply)(cn_gpu_queue *queue, const cn_gpu_product *product);

  const cn_gpu_links *links; // May be null.
} cn_gpu_driver;

extern const cn_gpu_driver cn_cuda_driver, cn_vulkan_driver;
#endif
