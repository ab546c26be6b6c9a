// Buffers: tensors lie in the device's own memory, and reach the host's through staging buffers.
#include "runtime/gpu/vulkan/vulkan.h"
#include "support/integers.h"
#include <inttypes.h>
#include <string.h>

enum { ALIGNMENT = 256 };

// Vulkan lists the types so that the first with the wanted properties is the best.
static int find_memory_type(const cn_gpu *gpu, uint32_t allowed, VkMemoryPropertyFlags wanted) {
  for (uint32_t i = 0; i < gpu->memory.memoryTypeCount; i++)
    if (allowed >> i & 1 && (gpu->memory.memoryTypes[i].propertyFlags & wanted) == wanted) return (int)i;
  return -1;
}

// Each buffer is promised a device-local type and a coherent one. The host reads uncached memory very slowly.
static uint32_t choose_memory_type(const cn_gpu *gpu, uint32_t allowed, bool is_staging) {
  if (!is_staging) return (uint32_t)find_memory_type(gpu, allowed, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  VkMemoryPropertyFlags coherent = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  int cached = find_memory_type(gpu, allowed, coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  return (uint32_t)(cached >= 0 ? cached : find_memory_type(gpu, allowed, coherent));
}

static cairn_status *check_size(const cn_gpu *gpu, VkDeviceSize size, VkDeviceSize most) {
  if (size <= most) return NULL;
  return cn_error(CAIRN_OUT_OF_MEMORY,
                  "out of memory on the GPU: a buffer needs %" PRIu64 " bytes, but %s allows %" PRIu64, size,
                  gpu->properties.deviceName, most);
}

static cairn_status *bind_memory(cn_gpu *gpu, bool is_staging, cn_vulkan_buffer *buffer) {
  VkMemoryRequirements needs;
  gpu->vk.GetBufferMemoryRequirements(gpu->device, buffer->handle, &needs);
  uint32_t type = choose_memory_type(gpu, needs.memoryTypeBits, is_staging);
  CN_TRY(check_size(gpu, needs.size, gpu->memory.memoryHeaps[gpu->memory.memoryTypes[type].heapIndex].size));
  VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                     .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, is_staging ? NULL : &flags, needs.size,
                               type};
  VkDeviceMemory memory;
  CN_TRY(cn_vulkan_check(gpu->vk.AllocateMemory(gpu->device, &info, NULL, &memory), "allocate a buffer"));
  buffer->memory = memory;
  return cn_vulkan_check(gpu->vk.BindBufferMemory(gpu->device, buffer->handle, memory, 0), "bind a buffer");
}

cairn_status *cn_vulkan_create_buffer(cn_gpu *gpu, size_t size, bool is_staging,
                                      cn_vulkan_buffer *out_buffer) {
  *out_buffer = (cn_vulkan_buffer){0};
  CN_TRY(check_size(gpu, size, gpu->properties_1_1.maxMemoryAllocationSize));
  VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                             .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (!is_staging)
    info.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  VkBuffer handle;
  CN_TRY(cn_vulkan_check(gpu->vk.CreateBuffer(gpu->device, &info, NULL, &handle), "make a buffer"));
  out_buffer->handle = handle;
  CN_TRY(bind_memory(gpu, is_staging, out_buffer));
  if (is_staging)
    CN_TRY(cn_vulkan_check(gpu->vk.MapMemory(gpu->device, out_buffer->memory, 0, VK_WHOLE_SIZE, 0,
                                             (void **)&out_buffer->mapping),
                           "map a buffer"));
  else
    out_buffer->address = gpu->vk.GetBufferDeviceAddress(
        gpu->device,
        &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, handle});
  out_buffer->size = size;
  return NULL;
}

void cn_vulkan_destroy_buffer(cn_gpu *gpu, cn_vulkan_buffer *buffer) {
  gpu->vk.DestroyBuffer(gpu->device, buffer->handle, NULL);
  gpu->vk.FreeMemory(gpu->device, buffer->memory, NULL);
  *buffer = (cn_vulkan_buffer){0};
}

// The number of buffers that start at or below `address`.
static size_t count_up_to(const cn_gpu *gpu, uint64_t address) {
  size_t low = 0, high = gpu->buffer_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (gpu->buffers[middle].address <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static cairn_status *list_buffer(cn_gpu *gpu, cn_vulkan_buffer buffer) {
  if (gpu->buffer_count == gpu->buffer_capacity) {
    size_t capacity = 2 * gpu->buffer_capacity + 16;
    cn_vulkan_buffer *buffers = cn_vulkan_new(gpu, capacity * sizeof buffer);
    if (!buffers) return cn_out_of_memory();
    if (gpu->buffer_count) memcpy(buffers, gpu->buffers, gpu->buffer_count * sizeof buffer);
    cn_vulkan_delete(gpu, gpu->buffers, gpu->buffer_capacity * sizeof buffer);
    gpu->buffers = buffers;
    gpu->buffer_capacity = capacity;
  }
  size_t position = count_up_to(gpu, buffer.address);
  memmove(gpu->buffers + position + 1, gpu->buffers + position,
          (gpu->buffer_count++ - position) * sizeof buffer);
  gpu->buffers[position] = buffer;
  return NULL;
}

// Vulkan promises less alignment than the runtime does.
cairn_status *cn_vulkan_allocate(cn_gpu *gpu, size_t size, uint64_t *out_address) {
  cn_vulkan_buffer buffer;
  cairn_status *status = cn_vulkan_create_buffer(gpu, size + ALIGNMENT, false, &buffer);
  *out_address = buffer.address + -buffer.address % ALIGNMENT;
  pthread_mutex_lock(&gpu->lock);
  if (!status) status = list_buffer(gpu, buffer);
  pthread_mutex_unlock(&gpu->lock);
  if (status) cn_vulkan_destroy_buffer(gpu, &buffer);
  return status;
}

void cn_vulkan_release(cn_gpu *gpu, uint64_t address) {
  pthread_mutex_lock(&gpu->lock);
  size_t next = count_up_to(gpu, address);
  cn_vulkan_destroy_buffer(gpu, &gpu->buffers[next - 1]);
  memmove(gpu->buffers + next - 1, gpu->buffers + next, (gpu->buffer_count-- - next) * sizeof *gpu->buffers);
  pthread_mutex_unlock(&gpu->lock);
}

cairn_status *cn_vulkan_locate(cn_gpu *gpu, uint64_t address, size_t size, VkBuffer *out_buffer,
                               VkDeviceSize *out_offset) {
  pthread_mutex_lock(&gpu->lock);
  size_t next = count_up_to(gpu, address);
  cn_vulkan_buffer buffer = next ? gpu->buffers[next - 1] : (cn_vulkan_buffer){0};
  pthread_mutex_unlock(&gpu->lock);
  *out_buffer = buffer.handle;
  *out_offset = address - buffer.address;
  if (*out_offset < buffer.size && size <= buffer.size - *out_offset) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "the %zu bytes at %#" PRIx64 " are not memory of this GPU", size,
                  address);
}
