// Queues: commands collect in one command buffer, which is submitted when the host has to wait for them.
//
// A barrier comes before each command, since nothing says which addresses a kernel touches. It also orders
// the command after all earlier submissions, whichever of the runtime's queues made them.
#include "runtime/gpu/vulkan/vulkan.h"
#include "support/integers.h"
#include <string.h>

enum {
  LEAST_STAGING_BYTES = 64 << 10,
  MOST_STAGING_BYTES = 16 << 20, // Longer transfers go in pieces.
  STAGING_ALIGNMENT = 64,
  MOST_DOWNLOADS = 64,         // In one submission.
  SLOT_TABLE_BYTES = 64 << 10, // The most that one command can write.
  WORK_STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
  WORK_WRITES = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
  WORK_READS = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT,
};

// Bytes on their way through the staging buffer to the host.
typedef struct download {
  void *destination;
  size_t offset, size;
} download;

struct cn_gpu_queue {
  cn_gpu *gpu;
  VkCommandPool pool;
  VkCommandBuffer primary;
  bool has_begun;
  VkCommandBuffer recording; // A secondary one that takes the commands instead, or null.
  VkFence fence;
  cn_vulkan_buffer staging;
  size_t staged_bytes;
  download downloads[MOST_DOWNLOADS];
  size_t download_count;
  cn_vulkan_buffer slot_table; // For kernels with more arguments than push constants hold.
};

static cairn_status *create_commands(cn_gpu_queue *queue, VkCommandBufferLevel level,
                                     VkCommandBuffer *out_commands) {
  VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, queue->pool,
                                      level, 1};
  return cn_vulkan_check(queue->gpu->vk.AllocateCommandBuffers(queue->gpu->device, &info, out_commands),
                         "make a command buffer");
}

static cairn_status *equip(cn_gpu_queue *queue) {
  cn_gpu *gpu = queue->gpu;
  VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, gpu->queue_family};
  VkCommandPool pool;
  CN_TRY(cn_vulkan_check(gpu->vk.CreateCommandPool(gpu->device, &pool_info, NULL, &pool), "make a queue"));
  queue->pool = pool;
  VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence;
  CN_TRY(cn_vulkan_check(gpu->vk.CreateFence(gpu->device, &fence_info, NULL, &fence), "make a fence"));
  queue->fence = fence;
  return create_commands(queue, VK_COMMAND_BUFFER_LEVEL_PRIMARY, &queue->primary);
}

cairn_status *cn_vulkan_create_queue(cn_gpu *gpu, cn_gpu_queue **out_queue) {
  cn_gpu_queue *queue = cn_vulkan_new(gpu, sizeof *queue);
  if (!queue) return cn_out_of_memory();
  queue->gpu = gpu;
  cairn_status *status = equip(queue);
  if (status)
    cn_vulkan_free_queue(queue);
  else
    *out_queue = queue;
  return status;
}

void cn_vulkan_free_queue(cn_gpu_queue *queue) {
  cn_gpu *gpu = queue->gpu;
  gpu->vk.DestroyCommandPool(gpu->device, queue->pool, NULL);
  gpu->vk.DestroyFence(gpu->device, queue->fence, NULL);
  cn_vulkan_destroy_buffer(gpu, &queue->staging);
  cn_vulkan_destroy_buffer(gpu, &queue->slot_table);
  cn_vulkan_delete(gpu, queue, sizeof *queue);
}

static cairn_status *begin(const cn_gpu *gpu, VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
  VkCommandBufferInheritanceInfo nothing = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, usage, &nothing};
  return cn_vulkan_check(gpu->vk.BeginCommandBuffer(commands, &info), "begin its commands");
}

static cairn_status *begin_primary(cn_gpu_queue *queue) {
  if (!queue->has_begun)
    CN_TRY(begin(queue->gpu, queue->primary, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT));
  queue->has_begun = true;
  return NULL;
}

static void add_barrier(const cn_gpu *gpu, VkCommandBuffer commands, VkPipelineStageFlags later_stages,
                        VkAccessFlags later_accesses) {
  VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, WORK_WRITES, later_accesses};
  gpu->vk.CmdPipelineBarrier(commands, WORK_STAGES, later_stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

// Gives the command buffer for one more command.
static cairn_status *next_command(cn_gpu_queue *queue, VkCommandBuffer *out_commands) {
  if (!queue->recording) CN_TRY(begin_primary(queue));
  *out_commands = queue->recording ? queue->recording : queue->primary;
  add_barrier(queue->gpu, *out_commands, WORK_STAGES, WORK_READS | WORK_WRITES);
  return NULL;
}

static cairn_status *submit_and_wait(cn_gpu_queue *queue) {
  cn_gpu *gpu = queue->gpu;
  CN_TRY(cn_vulkan_check(gpu->vk.EndCommandBuffer(queue->primary), "end its commands"));
  VkSubmitInfo work = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                       .pCommandBuffers = &queue->primary};
  pthread_mutex_lock(&gpu->queue_lock);
  VkResult result = gpu->vk.QueueSubmit(gpu->queue, 1, &work, queue->fence);
  pthread_mutex_unlock(&gpu->queue_lock);
  if (result == VK_SUCCESS)
    result = gpu->vk.WaitForFences(gpu->device, 1, &queue->fence, VK_TRUE, UINT64_MAX);
  if (result == VK_SUCCESS) result = gpu->vk.ResetFences(gpu->device, 1, &queue->fence);
  return cn_vulkan_check(result, "run its commands");
}

cairn_status *cn_vulkan_finish(cn_gpu_queue *queue) {
  if (!queue->has_begun) return NULL;
  size_t download_count = queue->download_count;
  queue->has_begun = false;
  queue->staged_bytes = queue->download_count = 0;
  // Waiting for a fence does not make what the device wrote visible to the host.
  if (download_count)
    add_barrier(queue->gpu, queue->primary, VK_PIPELINE_STAGE_HOST_BIT,
                VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  CN_TRY(submit_and_wait(queue));
  for (const download *item = queue->downloads; item < queue->downloads + download_count; item++)
    memcpy(item->destination, queue->staging.mapping + item->offset, item->size);
  return NULL;
}

// The slots travel inside the commands, so a recording keeps them.
static cairn_status *fill_slot_table(cn_gpu_queue *queue, const uint64_t *slots, size_t size) {
  if (size > SLOT_TABLE_BYTES)
    return cn_error(CAIRN_UNSUPPORTED, "a Vulkan kernel takes at most %zu arguments",
                    SLOT_TABLE_BYTES / sizeof *slots);
  if (!queue->slot_table.size) {
    cn_vulkan_destroy_buffer(queue->gpu, &queue->slot_table);
    CN_TRY(cn_vulkan_create_buffer(queue->gpu, SLOT_TABLE_BYTES, false, &queue->slot_table));
  }
  VkCommandBuffer commands;
  CN_TRY(next_command(queue, &commands));
  queue->gpu->vk.CmdUpdateBuffer(commands, queue->slot_table.handle, 0, size, slots);
  return NULL;
}

cairn_status *cn_vulkan_launch(cn_gpu_queue *queue, const cn_gpu_launch *launch) {
  const cn_gpu *gpu = queue->gpu;
  const uint32_t *grid = launch->grid, *most = gpu->properties.limits.maxComputeWorkGroupCount;
  for (size_t axis = 0; axis < 3; axis++)
    if (grid[axis] > most[axis])
      return cn_error(CAIRN_UNSUPPORTED,
                      "a launch needs a maxComputeWorkGroupCount of %u, but the Vulkan device %s has %u",
                      grid[axis], gpu->properties.deviceName, most[axis]);
  const uint64_t *pushed = launch->slots;
  size_t size = launch->slot_count * sizeof *pushed;
  if (launch->slot_count > CN_PUSHED_SLOTS) {
    CN_TRY(fill_slot_table(queue, pushed, size));
    pushed = &queue->slot_table.address;
    size = sizeof *pushed;
  }
  VkCommandBuffer commands;
  CN_TRY(next_command(queue, &commands));
  gpu->vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, launch->kernel->pipeline);
  if (size)
    gpu->vk.CmdPushConstants(commands, gpu->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, (uint32_t)size, pushed);
  gpu->vk.CmdDispatch(commands, grid[0], grid[1], grid[2]);
  return NULL;
}

static cairn_status *add_copy(cn_gpu_queue *queue, VkBuffer destination, VkBuffer source,
                              VkBufferCopy region) {
  VkCommandBuffer commands;
  CN_TRY(next_command(queue, &commands));
  queue->gpu->vk.CmdCopyBuffer(commands, source, destination, 1, &region);
  return NULL;
}

cairn_status *cn_vulkan_copy(cn_gpu_queue *queue, uint64_t destination, uint64_t source, size_t size) {
  if (destination < source + size && source < destination + size)
    return cn_error(CAIRN_INVALID_ARGUMENT, "a copy on the GPU overlaps its source");
  VkBuffer to, from;
  VkBufferCopy region = {.size = size};
  CN_TRY(cn_vulkan_locate(queue->gpu, destination, size, &to, &region.dstOffset));
  CN_TRY(cn_vulkan_locate(queue->gpu, source, size, &from, &region.srcOffset));
  return add_copy(queue, to, from, region);
}

// Finds room for a piece of a transfer that has `size` bytes to go. A staging buffer that fills up grows, so
// that a call's transfers soon share one submission.
static cairn_status *stage(cn_gpu_queue *queue, size_t size, VkDeviceSize *out_offset,
                           VkDeviceSize *out_size) {
  *out_size = (size_t)cn_min((int64_t)size, MOST_STAGING_BYTES);
  int64_t end = (int64_t)(queue->staged_bytes + *out_size);
  if (end > (int64_t)queue->staging.size) {
    CN_TRY(cn_vulkan_finish(queue));
    queue->staged_bytes = 0;
    if (queue->staging.size < MOST_STAGING_BYTES) {
      cn_vulkan_destroy_buffer(queue->gpu, &queue->staging);
      size_t grown = (size_t)cn_min(cn_max(2 * end, LEAST_STAGING_BYTES), MOST_STAGING_BYTES);
      CN_TRY(cn_vulkan_create_buffer(queue->gpu, grown, true, &queue->staging));
    }
  }
  *out_offset = queue->staged_bytes;
  queue->staged_bytes += (size_t)cn_round_up((int64_t)*out_size, STAGING_ALIGNMENT);
  return NULL;
}

// Submitting makes what the host wrote visible to the device.
cairn_status *cn_vulkan_upload(cn_gpu_queue *queue, uint64_t destination, const void *source, size_t size) {
  VkBuffer buffer;
  VkBufferCopy piece;
  CN_TRY(cn_vulkan_locate(queue->gpu, destination, size, &buffer, &piece.dstOffset));
  for (size_t done = 0; done < size; done += piece.size, piece.dstOffset += piece.size) {
    CN_TRY(stage(queue, size - done, &piece.srcOffset, &piece.size));
    memcpy(queue->staging.mapping + piece.srcOffset, (const char *)source + done, piece.size);
    CN_TRY(add_copy(queue, buffer, queue->staging.handle, piece));
  }
  return NULL;
}

cairn_status *cn_vulkan_download(cn_gpu_queue *queue, void *destination, uint64_t source, size_t size) {
  VkBuffer buffer;
  VkBufferCopy piece;
  CN_TRY(cn_vulkan_locate(queue->gpu, source, size, &buffer, &piece.srcOffset));
  for (size_t done = 0; done < size; done += piece.size, piece.srcOffset += piece.size) {
    if (queue->download_count == MOST_DOWNLOADS) CN_TRY(cn_vulkan_finish(queue));
    CN_TRY(stage(queue, size - done, &piece.dstOffset, &piece.size));
    CN_TRY(add_copy(queue, queue->staging.handle, buffer, piece));
    queue->downloads[queue->download_count++] =
        (download){(char *)destination + done, piece.dstOffset, piece.size};
  }
  return NULL;
}

void cn_vulkan_free_recording(cn_gpu_queue *queue, cn_gpu_recording *recording) {
  VkCommandBuffer commands = (VkCommandBuffer)recording;
  queue->gpu->vk.FreeCommandBuffers(queue->gpu->device, queue->pool, 1, &commands);
}

// One submission may replay it many times.
cairn_status *cn_vulkan_begin_recording(cn_gpu_queue *queue) {
  VkCommandBuffer commands;
  CN_TRY(create_commands(queue, VK_COMMAND_BUFFER_LEVEL_SECONDARY, &commands));
  cairn_status *status = begin(queue->gpu, commands, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
  if (status)
    cn_vulkan_free_recording(queue, (cn_gpu_recording *)commands);
  else
    queue->recording = commands;
  return status;
}

cairn_status *cn_vulkan_end_recording(cn_gpu_queue *queue, cn_gpu_recording **out_recording) {
  cn_gpu_recording *recording = (cn_gpu_recording *)queue->recording;
  cairn_status *status =
      cn_vulkan_check(queue->gpu->vk.EndCommandBuffer(queue->recording), "record commands");
  queue->recording = NULL;
  if (status)
    cn_vulkan_free_recording(queue, recording);
  else
    *out_recording = recording;
  return status;
}

cairn_status *cn_vulkan_replay(cn_gpu_queue *queue, cn_gpu_recording *recording) {
  CN_TRY(begin_primary(queue));
  VkCommandBuffer commands = (VkCommandBuffer)recording;
  queue->gpu->vk.CmdExecuteCommands(queue->primary, 1, &commands);
  return NULL;
}
