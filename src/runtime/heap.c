#include "runtime/heap.h"
#include "support/limits.h"
#include <stdbool.h>
#include <string.h>

typedef struct cn_heap_block {
  struct cn_heap_block *next_idle;
  size_t class;
  bool is_in_use, was_used;
  _Alignas(64) char memory[];
} block;

size_t cn_heap_class_bytes(size_t class) { return (4 + class % 4) << (class / 4 + 4); }

size_t cn_heap_class_of(size_t size) {
  if (size <= cn_heap_class_bytes(0)) return 0;
  size_t shift = 61 - (size_t)__builtin_clzll(size - 1);
  return 4 * (shift - 4) + ((size - 1) >> shift) - 3;
}

// The position of the first block whose memory does not lie below `memory`.
static size_t find(const cn_heap *heap, const void *memory) {
  size_t low = 0, high = heap->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if ((uintptr_t)heap->blocks[middle]->memory < (uintptr_t)memory)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void free_table(cn_heap *heap, cairn_allocator allocator) {
  if (heap->blocks) allocator.release(allocator.self, heap->blocks, heap->capacity * sizeof(block *));
}

static bool make_room(cn_heap *heap, cairn_allocator allocator) {
  if (heap->count < heap->capacity) return true;
  size_t capacity = 2 * heap->capacity + 16;
  block **blocks = allocator.allocate(allocator.self, capacity * sizeof(block *));
  if (!blocks) return false;
  if (heap->count) memcpy(blocks, heap->blocks, heap->count * sizeof(block *));
  free_table(heap, allocator);
  heap->blocks = blocks;
  heap->capacity = capacity;
  return true;
}

static block *add_block(cn_heap *heap, cairn_allocator allocator, size_t class) {
  block *made = make_room(heap, allocator)
                    ? allocator.allocate(allocator.self, sizeof(block) + cn_heap_class_bytes(class))
                    : NULL;
  if (!made) return NULL;
  *made = (block){.class = class};
  size_t position = find(heap, made->memory);
  memmove(heap->blocks + position + 1, heap->blocks + position, (heap->count++ - position) * sizeof(block *));
  return heap->blocks[position] = made;
}

void *cn_heap_allocate(cn_heap *heap, cairn_allocator allocator, size_t size) {
  if (size > CN_MAX_TENSOR_BYTES) return NULL;
  size_t class = cn_heap_class_of(size);
  pthread_mutex_lock(&heap->lock);
  block *taken = heap->idle[class] ? heap->idle[class] : add_block(heap, allocator, class);
  if (taken) {
    heap->idle[class] = taken->next_idle;
    taken->is_in_use = taken->was_used = true;
  }
  pthread_mutex_unlock(&heap->lock);
  return taken ? taken->memory : NULL;
}

static void make_idle(cn_heap *heap, block *item) {
  item->is_in_use = false;
  item->next_idle = heap->idle[item->class];
  heap->idle[item->class] = item;
}

void cn_heap_release(cn_heap *heap, const void *memory) {
  pthread_mutex_lock(&heap->lock);
  size_t position = find(heap, memory);
  if (position < heap->count && heap->blocks[position]->memory == memory && heap->blocks[position]->is_in_use)
    make_idle(heap, heap->blocks[position]);
  pthread_mutex_unlock(&heap->lock);
}

void cn_heap_end_call(cn_heap *heap, cairn_allocator allocator) {
  size_t count = heap->count;
  if (count) memset(heap->idle, 0, sizeof heap->idle);
  heap->count = 0;
  for (size_t i = 0; i < count; i++) {
    block *item = heap->blocks[i];
    if (!item->was_used) {
      allocator.release(allocator.self, item, sizeof(block) + cn_heap_class_bytes(item->class));
      continue;
    }
    item->was_used = false;
    make_idle(heap, item);
    heap->blocks[heap->count++] = item;
  }
}

void cn_heap_free(cn_heap *heap, cairn_allocator allocator) {
  while (heap->count) cn_heap_end_call(heap, allocator);
  free_table(heap, allocator);
  pthread_mutex_destroy(&heap->lock);
}
