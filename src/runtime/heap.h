// The memory that a call allocates as it runs. Blocks stay from one call to the next, since fresh pages cost
// more than most kernels. Any of a call's threads may use its heap.
#ifndef CN_HEAP_H
#define CN_HEAP_H
#include "cairn/base.h"
#include <pthread.h>

// Four sizes for each power of two.
enum { CN_HEAP_CLASSES = 4 * 48 };
size_t cn_heap_class_of(size_t size);
size_t cn_heap_class_bytes(size_t class);

typedef struct cn_heap {
  pthread_mutex_t lock;
  struct cn_heap_block **blocks; // All of them, by address.
  size_t count, capacity;
  struct cn_heap_block *idle[CN_HEAP_CLASSES];
} cn_heap;
#define CN_EMPTY_HEAP ((cn_heap){PTHREAD_MUTEX_INITIALIZER})

// Aligned to 64 bytes. Null if memory is short.
void *cn_heap_allocate(cn_heap *heap, cairn_allocator allocator, size_t size);
// Ignores an address that is not in use from this heap.
void cn_heap_release(cn_heap *heap, const void *memory);
// Releases every block, and returns to `allocator` those that have not been used since the last time.
void cn_heap_end_call(cn_heap *heap, cairn_allocator allocator);
void cn_heap_free(cn_heap *heap, cairn_allocator allocator);
#endif
