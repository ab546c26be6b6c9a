// A GPU that a session has opened, with all that its calls share.
#ifndef CN_GPU_H
#define CN_GPU_H
#include "cairn/gpu.h"
#include "runtime/gpu/driver.h"
#include "runtime/heap.h"
#include <stdatomic.h>
#include <unistd.h>

struct cairn_gpu {
  const cn_gpu_driver *driver;
  cn_gpu *device;
  cairn_allocator allocator;
  cairn_features kind;
  int index;
  char target[16];
  pid_t process;          // That opened it.
  struct cairn_gpu *next; // Of its session.
  // Grows before the driver gets back any memory or kernel, whose address may then come to mean another.
  _Atomic uint64_t epoch;

  pthread_mutex_t lock; // Guards the rest.
  struct cn_gpu_slab *slabs[CN_HEAP_CLASSES];
  size_t held_bytes, used_bytes, peak_bytes;
  struct cn_stream *idle_streams;
  struct cn_residence *residences;
  struct cn_membership *memberships;
};

// Opens the GPU of this kind, and the libraries for it that are among `features`.
cairn_status *cn_gpu_open(cairn_allocator allocator, cairn_features kind, cairn_features features, int index,
                          cairn_gpu **out_gpu);
// `feature` is cuBLAS or NCCL, for a CUDA card.
cairn_status *cn_gpu_load_library(cairn_gpu *gpu, cairn_features feature);
// Null is allowed.
void cn_gpu_close(cairn_gpu *gpu);
// A driver's threads and connections do not survive a fork.
cairn_status *cn_gpu_check_process(const cairn_gpu *gpu);
// Returns all memory to the driver.
void cn_gpu_free_slabs(cairn_gpu *gpu);

static inline void *cn_address_as_pointer(uint64_t address) { return (void *)(uintptr_t)address; }
#endif
