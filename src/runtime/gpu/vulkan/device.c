// Loading Vulkan, and choosing and opening a device.
#include "runtime/gpu/vulkan/vulkan.h"
#include "support/arena.h"
#include "support/library.h"
#include <string.h>

enum { MOST_CARDS = 64, MOST_QUEUE_FAMILIES = 32 };

cairn_status *cn_vulkan_check(VkResult result, const char *action) {
  switch (result) {
  case VK_SUCCESS: return NULL;
  case VK_ERROR_OUT_OF_HOST_MEMORY: return cn_out_of_memory();
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
  case VK_ERROR_TOO_MANY_OBJECTS:
    return cn_error(CAIRN_OUT_OF_MEMORY, "out of memory on the GPU: Vulkan cannot %s", action);
  case VK_ERROR_DEVICE_LOST:
    return cn_error(CAIRN_FAILED, "Vulkan cannot %s: the device is lost, after a fault or a timeout", action);
  case VK_ERROR_INCOMPATIBLE_DRIVER:
    return cn_error(CAIRN_UNSUPPORTED, "no Vulkan driver is installed; Mesa has one for most machines");
  default: return cn_error(CAIRN_FAILED, "Vulkan cannot %s: VkResult %d", action, result);
  }
}

void *cn_vulkan_new(const cn_gpu *gpu, size_t size) {
  void *memory = gpu->allocator.allocate(gpu->allocator.self, size);
  return memory ? memset(memory, 0, size) : NULL;
}

void cn_vulkan_delete(const cn_gpu *gpu, void *memory, size_t size) {
  if (memory) gpu->allocator.release(gpu->allocator.self, memory, size);
}

static cairn_status *create_instance(cn_gpu *gpu) {
  static const cn_library_symbol symbols[] = {
#define CN_VULKAN_FUNCTION(name) {"vk" #name, offsetof(cn_vulkan_functions, name)},
#include "runtime/gpu/vulkan/functions.def"
  };
  cn_library loader = {"Vulkan 1.2 needs its loader", {"libvulkan.so.1"}, symbols, CN_COUNT(symbols)};
  CN_TRY(cn_library_load(&loader, &gpu->vk));
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Cairn",
                                   .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance;
  CN_TRY(cn_vulkan_check(gpu->vk.CreateInstance(&info, NULL, &instance), "start"));
  gpu->instance = instance;
  return NULL;
}

static cairn_status *choose_card(cn_gpu *gpu, int ordinal) {
  static const VkPhysicalDeviceType best_first[] = {
      VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
      VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER, VK_PHYSICAL_DEVICE_TYPE_CPU};
  VkPhysicalDevice cards[MOST_CARDS];
  uint32_t count = MOST_CARDS;
  VkResult result = gpu->vk.EnumeratePhysicalDevices(gpu->instance, &count, cards);
  // That is how the loader says that none of its drivers has found its hardware.
  if (result == VK_ERROR_INITIALIZATION_FAILED || !count)
    return cn_error(CAIRN_UNSUPPORTED, "the installed Vulkan drivers find no device");
  if (result != VK_INCOMPLETE) CN_TRY(cn_vulkan_check(result, "list its devices"));
  for (size_t rank = 0, seen = 0; rank < CN_COUNT(best_first); rank++) {
    for (uint32_t i = 0; i < count; i++) {
      gpu->card = cards[i];
      gpu->vk.GetPhysicalDeviceProperties(gpu->card, &gpu->properties);
      if (gpu->properties.deviceType == best_first[rank] && seen++ == (size_t)ordinal) return NULL;
    }
  }
  return cn_error(CAIRN_UNSUPPORTED, "Vulkan has no device number %d: it has %u", ordinal, count);
}

static cairn_status *read_properties(cn_gpu *gpu) {
  uint32_t version = gpu->properties.apiVersion;
  if (version < VK_API_VERSION_1_2)
    return cn_error(CAIRN_UNSUPPORTED, "%s has Vulkan %u.%u, but 1.2 is needed", gpu->properties.deviceName,
                    VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version));
  gpu->properties_1_1.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES;
  gpu->properties_1_2.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
  gpu->properties_1_1.pNext = &gpu->properties_1_2;
  VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &gpu->properties_1_1};
  gpu->vk.GetPhysicalDeviceProperties2(gpu->card, &all);
  gpu->vk.GetPhysicalDeviceMemoryProperties(gpu->card, &gpu->memory);
  return NULL;
}

// A family that computes can also copy. One that cannot draw does not hold up the display.
static cairn_status *choose_queue_family(cn_gpu *gpu) {
  VkQueueFamilyProperties families[MOST_QUEUE_FAMILIES];
  uint32_t count = MOST_QUEUE_FAMILIES;
  gpu->vk.GetPhysicalDeviceQueueFamilyProperties(gpu->card, &count, families);
  for (int may_draw = 0; may_draw < 2; may_draw++) {
    for (gpu->queue_family = 0; gpu->queue_family < count; gpu->queue_family++) {
      VkQueueFlags flags = families[gpu->queue_family].queueFlags;
      if (flags & VK_QUEUE_COMPUTE_BIT && (may_draw || !(flags & VK_QUEUE_GRAPHICS_BIT))) return NULL;
    }
  }
  return cn_error(CAIRN_UNSUPPORTED, "%s has no queue for compute shaders", gpu->properties.deviceName);
}

static void chain_features(cn_vulkan_features *features) {
  *features = (cn_vulkan_features){{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features->of_1_1},
                                   {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &features->of_1_2},
                                   {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES}};
}

static cairn_status *create_device(cn_gpu *gpu) {
  cn_vulkan_features offered;
  chain_features(&offered);
  gpu->vk.GetPhysicalDeviceFeatures2(gpu->card, &offered.of_1_0);
  chain_features(&gpu->enabled);
  CN_TRY(cn_vulkan_choose_features(gpu, &offered));
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueFamilyIndex = gpu->queue_family, .queueCount = 1,
                                   .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &gpu->enabled.of_1_0,
                             .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  VkDevice device;
  CN_TRY(cn_vulkan_check(gpu->vk.CreateDevice(gpu->card, &info, NULL, &device), "open its device"));
  gpu->device = device;
  gpu->vk.GetDeviceQueue(device, gpu->queue_family, 0, &gpu->queue);
  return NULL;
}

static cairn_status *create_layout(cn_gpu *gpu) {
  VkPushConstantRange slots = {VK_SHADER_STAGE_COMPUTE_BIT, 0, CN_PUSHED_SLOTS * sizeof(uint64_t)};
  VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                     .pushConstantRangeCount = 1, .pPushConstantRanges = &slots};
  VkPipelineLayout layout;
  CN_TRY(cn_vulkan_check(gpu->vk.CreatePipelineLayout(gpu->device, &info, NULL, &layout), "make a layout"));
  gpu->layout = layout;
  return NULL;
}

static cairn_status *start(cn_gpu *gpu, int ordinal) {
  CN_TRY(create_instance(gpu));
  CN_TRY(choose_card(gpu, ordinal));
  CN_TRY(read_properties(gpu));
  CN_TRY(choose_queue_family(gpu));
  CN_TRY(create_device(gpu));
  return create_layout(gpu);
}

static void close_gpu(cn_gpu *gpu) {
  if (gpu->layout) gpu->vk.DestroyPipelineLayout(gpu->device, gpu->layout, NULL);
  if (gpu->device) gpu->vk.DestroyDevice(gpu->device, NULL);
  if (gpu->instance) gpu->vk.DestroyInstance(gpu->instance, NULL);
  cn_vulkan_delete(gpu, gpu->buffers, gpu->buffer_capacity * sizeof *gpu->buffers);
  pthread_mutex_destroy(&gpu->queue_lock);
  pthread_mutex_destroy(&gpu->lock);
  cn_vulkan_delete(gpu, gpu, sizeof *gpu);
}

static cairn_status *open_gpu(cairn_allocator allocator, int ordinal, cn_gpu **out_gpu) {
  cn_gpu *gpu = allocator.allocate(allocator.self, sizeof *gpu);
  if (!gpu) return cn_out_of_memory();
  *gpu = (cn_gpu){allocator, .queue_lock = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};
  cairn_status *status = start(gpu, ordinal);
  if (status)
    close_gpu(gpu);
  else
    *out_gpu = gpu;
  return status;
}

static const char *name_of(const cn_gpu *gpu) { return gpu->properties.deviceName; }

const cn_gpu_driver cn_vulkan_driver = {
    .open = open_gpu,
    .close = close_gpu,
    .name = name_of,
    .allocate = cn_vulkan_allocate,
    .release = cn_vulkan_release,
    .load = cn_vulkan_load,
    .find_kernel = cn_vulkan_find_kernel,
    .unload = cn_vulkan_unload,
    .create_queue = cn_vulkan_create_queue,
    .free_queue = cn_vulkan_free_queue,
    .launch = cn_vulkan_launch,
    .upload = cn_vulkan_upload,
    .copy = cn_vulkan_copy,
    .download = cn_vulkan_download,
    .finish = cn_vulkan_finish,
    .begin_recording = cn_vulkan_begin_recording,
    .end_recording = cn_vulkan_end_recording,
    .replay = cn_vulkan_replay,
    .free_recording = cn_vulkan_free_recording,
};
