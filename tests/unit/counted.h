// For tests of what the library does with its caller's memory.
#ifndef CN_TEST_COUNTED_H
#define CN_TEST_COUNTED_H
#include "cairn/base.h"
#include <stdatomic.h>

// An allocator that counts, and fails once `allowance` is used up.
typedef struct counter {
  atomic_long allocations, live_bytes, allowance;
} counter;

static void *counted_allocate(void *self, size_t size) {
  counter *count = self;
  if (count->allocations++ >= count->allowance) return NULL;
  count->live_bytes += (long)size;
  return cairn_system_allocator().allocate(NULL, size);
}

static void counted_release(void *self, void *memory, size_t size) {
  ((counter *)self)->live_bytes -= (long)size;
  cairn_system_allocator().release(NULL, memory, size);
}

static cairn_allocator counted_allocator(counter *count) {
  return (cairn_allocator){count, counted_allocate, counted_release};
}
#endif
