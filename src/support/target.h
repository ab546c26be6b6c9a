// What schedules and back ends know about the machine that they compile for.
#ifndef CN_TARGET_H
#define CN_TARGET_H
#include "cairn/runtime.h"
#include "support/instruction_set.h"

enum { CN_CACHE_LINE = 64 };

typedef enum cn_device_kind { CN_DEVICE_CPU, CN_DEVICE_CUDA, CN_DEVICE_VULKAN } cn_device_kind;

// What kernels may count on. Compiling asks no driver, so these hold for every GPU that the name covers.
typedef struct cn_gpu_facts {
  int chip;             // CUDA's compute capability, such as 80 for sm_80.
  int subgroup_size;    // Zero if only the driver knows.
  int max_threads;      // Of one block.
  int64_t max_grid[3];  // Blocks along each axis.
  int64_t shared_bytes; // Of one block.
  int processors;       // A typical number of those that run blocks, for schedules to fill.
  bool has_cublas;      // Whether large products may be left to that library.
} cn_gpu_facts;

typedef struct cn_target {
  cn_instruction_set instruction_set;
  int vector_bytes,
      vector_registers; // With no vector bytes, the target is scalar C, and has no instruction set.
  int64_t level1_bytes, level2_bytes; // Data caches of one core.
  // The machine's, whatever share a process may use: code, and so results, do not depend on thread counts.
  int cores;
  cn_device_kind device; // Where tensors are computed. The members above describe the host in any case.
  cn_gpu_facts gpu;
} cn_target;

// `name` is a host, a GPU, or both joined by "+". A host is an instruction set or "scalar", by default the
// best that this machine runs. A GPU is "vulkan", "cuda", or a CUDA chip such as "sm_90". Caches and cores
// are this machine's if the architecture is. The machine need not be able to run the target. `name` may be
// null.
cairn_status *cn_target_find(const char *name, cn_target *out_target);
// The same for a user who also names the device: "cpu", "cuda", "vulkan", or null to leave it to `name`.
cairn_status *cn_target_find_for_device(const char *device, const char *name, cn_target *out_target);
const char *cn_device_name(cn_device_kind device);
// The feature of the runtime that drives it. Nothing for the CPU.
cairn_features cn_device_feature(cn_device_kind device);
#endif
