// Keeps released memory for the next request of its size class.
//
// A loop asks for the same sizes on every turn, so it soon stops touching fresh pages. Idle blocks go back to
// the system when they would raise the process's peak by much, or exceed a share of the machine's memory.
#include "pjrt/process.h"
#include <unistd.h>

enum {
  SMALLEST_BLOCK = 64,
  CLASS_BITS = 3, // Eight classes for each power of two waste at most an eighth, and that is never touched.
  CLASS_COUNT = 64 << CLASS_BITS,
  IDLE_ALLOWANCE = 32 << 20,
  PEAK_SHARE = 4,
  MACHINE_SHARE = 16,
};

typedef struct idle_block {
  struct idle_block *next;
  size_t size;
} idle_block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // Guards the rest.
static idle_block *idle[CLASS_COUNT];
static size_t idle_bytes, used_bytes, peak_bytes, most_idle_bytes;

// Rounds `size` up to that of its class.
static size_t class_of(size_t *size) {
  size_t last = (*size > SMALLEST_BLOCK ? *size : SMALLEST_BLOCK) - 1;
  int shift = 63 - __builtin_clzll(last) - CLASS_BITS;
  *size = ((last >> shift) + 1) << shift;
  return ((size_t)shift << CLASS_BITS) + (last >> shift);
}

static idle_block *take(size_t class) {
  idle_block *block = idle[class];
  idle[class] = block->next;
  idle_bytes -= block->size;
  return block;
}

static void shrink_to(size_t bytes) {
  cairn_allocator system = cairn_system_allocator();
  for (size_t class = CLASS_COUNT; idle_bytes > bytes && class --;) {
    while (idle[class] && idle_bytes > bytes) {
      idle_block *block = take(class);
      system.release(system.self, block, block->size);
    }
  }
}

static void *allocate_fresh(size_t size) {
  size_t used = used_bytes + size, peak = peak_bytes > used ? peak_bytes : used;
  shrink_to(peak - used + peak_bytes / PEAK_SHARE + IDLE_ALLOWANCE);
  cairn_allocator system = cairn_system_allocator();
  void *memory = system.allocate(system.self, size);
  if (memory) return memory;
  shrink_to(0);
  return system.allocate(system.self, size);
}

void *cairn_process_allocate(size_t size) {
  if (size > SIZE_MAX / 4) return NULL;
  size_t class = class_of(&size);
  pthread_mutex_lock(&lock);
  void *memory = idle[class] ? take(class) : allocate_fresh(size);
  if (memory) used_bytes += size;
  if (used_bytes > peak_bytes) peak_bytes = used_bytes;
  pthread_mutex_unlock(&lock);
  return memory;
}

void cairn_process_release(void *memory, size_t size) {
  if (!memory) return;
  size_t class = class_of(&size);
  idle_block *block = memory;
  pthread_mutex_lock(&lock);
  *block = (idle_block){idle[class], size};
  idle[class] = block;
  idle_bytes += size;
  used_bytes -= size;
  if (idle_bytes > most_idle_bytes) shrink_to(most_idle_bytes);
  pthread_mutex_unlock(&lock);
}

static void lock_for_fork(void) { pthread_mutex_lock(&lock); }
static void unlock_after_fork(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void start_recycler(void) {
  most_idle_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / MACHINE_SHARE;
  pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}
