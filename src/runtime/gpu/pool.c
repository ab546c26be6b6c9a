// Device memory, kept for reuse. Drivers allocate slowly and may allow only 4,096 allocations, so small
// blocks are cut from slabs.
//
// A request gets the first free block of its size class, whatever the order of earlier releases. A loop thus
// soon repeats its addresses, which lets streams replay what they have recorded.
#include "runtime/gpu/gpu.h"
#include "support/integers.h"
#include "support/limits.h"

enum {
  ALIGNMENT = 256,
  MOST_BLOCKS = 64,
  SHARED_SLAB_BYTES = 4 << 20,
  // Larger blocks share a class only if their sizes are this close, as device memory is scarce.
  LARGE_STEP = 2 << 20,
  IDLE_ALLOWANCE = 256 << 20,
};

typedef struct cn_gpu_slab {
  struct cn_gpu_slab *next;
  uint64_t address, taken; // One bit for each block.
  size_t block_bytes, block_count;
} slab;

static size_t block_bytes_for(size_t size) {
  int64_t of_class = (int64_t)cn_heap_class_bytes(cn_heap_class_of(size));
  return (size_t)cn_round_up(cn_min(of_class, cn_round_up(cn_max((int64_t)size, 1), LARGE_STEP)), ALIGNMENT);
}

static void free_slab(cairn_gpu *gpu, slab **link) {
  slab *freed = *link;
  *link = freed->next;
  gpu->held_bytes -= freed->block_bytes * freed->block_count;
  gpu->epoch++;
  gpu->driver->release(gpu->device, freed->address);
  gpu->allocator.release(gpu->allocator.self, freed, sizeof *freed);
}

static void free_idle_slabs(cairn_gpu *gpu) {
  for (size_t class = 0; class < CN_HEAP_CLASSES; class ++)
    for (slab **link = &gpu->slabs[class]; *link;)
      if ((*link)->taken)
        link = &(*link)->next;
      else
        free_slab(gpu, link);
}

void cn_gpu_free_slabs(cairn_gpu *gpu) {
  for (size_t class = 0; class < CN_HEAP_CLASSES; class ++)
    while (gpu->slabs[class]) free_slab(gpu, &gpu->slabs[class]);
}

// Phases of a program that use different sizes may each keep their memory, within twice the most that was
// needed.
static cairn_status *ask_driver(cairn_gpu *gpu, size_t size, uint64_t *out_address) {
  if (gpu->held_bytes + size > 2 * gpu->peak_bytes + IDLE_ALLOWANCE) free_idle_slabs(gpu);
  cairn_status *status = gpu->driver->allocate(gpu->device, size, out_address);
  if (cairn_status_code(status) != CAIRN_OUT_OF_MEMORY) return status;
  cairn_status_free(status);
  free_idle_slabs(gpu);
  return gpu->driver->allocate(gpu->device, size, out_address);
}

static slab **find_room(cairn_gpu *gpu, size_t block_bytes) {
  slab **link = &gpu->slabs[cn_heap_class_of(block_bytes)];
  while (*link && ((*link)->block_bytes != block_bytes ||
                   (*link)->taken == cn_low_bits((int64_t)(*link)->block_count)))
    link = &(*link)->next;
  return link;
}

static cairn_status *add_slab(cairn_gpu *gpu, size_t block_bytes) {
  CN_TRY(cn_gpu_check_process(gpu));
  slab *made = gpu->allocator.allocate(gpu->allocator.self, sizeof *made);
  if (!made) return cn_out_of_memory();
  int64_t count = cn_min(cn_max(SHARED_SLAB_BYTES / (int64_t)block_bytes, 1), MOST_BLOCKS);
  *made = (slab){.block_bytes = block_bytes, .block_count = (size_t)count};
  cairn_status *status = ask_driver(gpu, block_bytes * made->block_count, &made->address);
  if (status) {
    gpu->allocator.release(gpu->allocator.self, made, sizeof *made);
    return status;
  }
  gpu->held_bytes += block_bytes * made->block_count;
  *find_room(gpu, block_bytes) = made;
  return NULL;
}

static cairn_status *take_block(cairn_gpu *gpu, size_t block_bytes, void **out_address) {
  if (!*find_room(gpu, block_bytes)) CN_TRY(add_slab(gpu, block_bytes));
  slab *home = *find_room(gpu, block_bytes);
  size_t position = (size_t)__builtin_ctzll(~home->taken);
  home->taken |= 1ULL << position;
  gpu->used_bytes += block_bytes;
  if (gpu->used_bytes > gpu->peak_bytes) gpu->peak_bytes = gpu->used_bytes;
  *out_address = cn_address_as_pointer(home->address + position * block_bytes);
  return NULL;
}

cairn_status *cairn_gpu_allocate(cairn_gpu *gpu, size_t size, void **out_address) {
  *out_address = NULL;
  if (size > CN_MAX_TENSOR_BYTES)
    return cn_error(CAIRN_OUT_OF_MEMORY, "out of memory: no GPU has %zu bytes", size);
  pthread_mutex_lock(&gpu->lock);
  cairn_status *status = take_block(gpu, block_bytes_for(size), out_address);
  pthread_mutex_unlock(&gpu->lock);
  return status;
}

void cairn_gpu_release(cairn_gpu *gpu, void *address, size_t size) {
  if (!address) return;
  pthread_mutex_lock(&gpu->lock);
  slab *home = gpu->slabs[cn_heap_class_of(block_bytes_for(size))];
  while (home && (uintptr_t)address - home->address >= home->block_bytes * home->block_count)
    home = home->next;
  if (home) {
    home->taken &= ~(1ULL << ((uintptr_t)address - home->address) / home->block_bytes);
    gpu->used_bytes -= home->block_bytes;
  }
  pthread_mutex_unlock(&gpu->lock);
}
