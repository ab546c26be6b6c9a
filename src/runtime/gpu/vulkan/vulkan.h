// What the files of the Vulkan driver share.
//
// Kernels reach memory through device addresses in push constants, so there are no descriptors, and one
// pipeline layout serves them all. Only copies need to know which buffer an address lies in.
#ifndef CN_VULKAN_H
#define CN_VULKAN_H
#include "runtime/gpu/driver.h"
#include "runtime/gpu/vulkan/flags.h"
#include <pthread.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

typedef struct cn_vulkan_functions {
#define CN_VULKAN_FUNCTION(name) PFN_vk##name name;
#include "runtime/gpu/vulkan/functions.def"
} cn_vulkan_functions;

// One buffer in memory of its own.
typedef struct cn_vulkan_buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  size_t size;
  uint64_t address; // Zero for a staging buffer.
  char *mapping;    // Only for one.
} cn_vulkan_buffer;

typedef struct cn_vulkan_features {
  VkPhysicalDeviceFeatures2 of_1_0;
  VkPhysicalDeviceVulkan11Features of_1_1;
  VkPhysicalDeviceVulkan12Features of_1_2;
} cn_vulkan_features;

typedef enum cn_fusing { CN_NOT_PROBED, CN_FUSES, CN_ROUNDS_TWICE } cn_fusing;

struct cn_gpu {
  cairn_allocator allocator;
  cn_vulkan_functions vk;
  VkInstance instance;
  VkPhysicalDevice card;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceVulkan11Properties properties_1_1;
  VkPhysicalDeviceVulkan12Properties properties_1_2;
  VkPhysicalDeviceMemoryProperties memory;
  cn_vulkan_features enabled;
  VkDevice device;
  VkPipelineLayout layout;
  uint32_t queue_family;

  _Atomic cn_fusing fusing[2]; // For f32 and f64.

  pthread_mutex_t queue_lock;
  VkQueue queue; // All of the runtime's queues submit to it.

  pthread_mutex_t lock;      // Guards the rest, and the modules' lists of kernels.
  cn_vulkan_buffer *buffers; // By address.
  size_t buffer_count, buffer_capacity;
};

struct cn_gpu_kernel {
  cn_gpu_kernel *next; // Of its module.
  VkPipeline pipeline;
};

// Null for VK_SUCCESS. `action` completes "Vulkan cannot".
cairn_status *cn_vulkan_check(VkResult result, const char *action);
// Zeroed, or null.
void *cn_vulkan_new(const cn_gpu *gpu, size_t size);
void cn_vulkan_delete(const cn_gpu *gpu, void *memory, size_t size);

// The caller destroys `out_buffer` even after a failure.
cairn_status *cn_vulkan_create_buffer(cn_gpu *gpu, size_t size, bool is_staging,
                                      cn_vulkan_buffer *out_buffer);
void cn_vulkan_destroy_buffer(cn_gpu *gpu, cn_vulkan_buffer *buffer);
// Finds memory that came from `allocate`.
cairn_status *cn_vulkan_locate(cn_gpu *gpu, uint64_t address, size_t size, VkBuffer *out_buffer,
                               VkDeviceSize *out_offset);

// Switches on, in gpu->enabled, all that a module may ask for and `offered` has. Fails if no module could
// run.
cairn_status *cn_vulkan_choose_features(cn_gpu *gpu, const cn_vulkan_features *offered);

// Whether the device's Fma instruction on f32, or on f64, rounds just once. The first call runs a kernel.
cairn_status *cn_vulkan_fuses(cn_gpu *gpu, bool is_double, VkBool32 *out_fuses);

// The driver's other functions.
#define CN_VULKAN_HOOK(name) __typeof__(*((cn_gpu_driver *)0)->name) cn_vulkan_##name
CN_VULKAN_HOOK(allocate);
CN_VULKAN_HOOK(release);
CN_VULKAN_HOOK(load);
CN_VULKAN_HOOK(find_kernel);
CN_VULKAN_HOOK(unload);
CN_VULKAN_HOOK(create_queue);
CN_VULKAN_HOOK(free_queue);
CN_VULKAN_HOOK(launch);
CN_VULKAN_HOOK(upload);
CN_VULKAN_HOOK(copy);
CN_VULKAN_HOOK(download);
CN_VULKAN_HOOK(finish);
CN_VULKAN_HOOK(begin_recording);
CN_VULKAN_HOOK(end_recording);
CN_VULKAN_HOOK(replay);
CN_VULKAN_HOOK(free_recording);
#endif
