#include "support/arena.h"
#include <assert.h>
#include <string.h>

// Under AddressSanitizer, each allocation is followed by a gap that must not be touched.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GAP = 0 };
#endif

// A small job stays in the first chunk. Later ones are huge pages, which are far cheaper to touch.
enum { FIRST_CHUNK = 96 << 10, LATER_CHUNK = 2 << 20, HEADER = 64 };

struct cn_arena_chunk {
  cn_arena_chunk *next;
  size_t size;
};

cn_arena cn_arena_make(cairn_allocator allocator) { return (cn_arena){.allocator = allocator}; }

cn_arena cn_arena_make_child(cn_arena *parent) {
  return (cn_arena){.allocator = parent->allocator, .parent = parent};
}

static void release_chunks(cairn_allocator allocator, cn_arena_chunk *chunk) {
  while (chunk) {
    cn_arena_chunk *next = chunk->next;
    ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size);
    allocator.release(allocator.self, chunk, chunk->size);
    chunk = next;
  }
}

void cn_arena_free(cn_arena *arena) {
  release_chunks(arena->allocator, arena->used);
  release_chunks(arena->allocator, arena->spare);
  arena->used = arena->spare = NULL;
  arena->cursor = arena->limit = NULL;
}

cairn_status *cn_arena_guard(cn_arena *arena, cairn_status *(*run)(cn_arena *arena, void *data), void *data) {
  jmp_buf guard;
  jmp_buf *outer = arena->guard;
  if (setjmp(guard)) {
    arena->guard = outer;
    return cn_out_of_memory();
  }
  arena->guard = &guard;
  cairn_status *status = run(arena, data);
  arena->guard = outer;
  return status;
}

static _Noreturn void unwind(const cn_arena *arena) {
  while (!arena->guard) {
    assert(arena->parent && "an arena ran dry outside any guard");
    arena = arena->parent;
  }
  longjmp(*arena->guard, 1);
}

static cn_arena_chunk *take_chunk(cn_arena *arena, size_t needed) {
  for (cn_arena_chunk **link = &arena->spare; *link; link = &(*link)->next) {
    cn_arena_chunk *chunk = *link;
    if (chunk->size < needed) continue;
    *link = chunk->next;
    return chunk;
  }
  size_t size = arena->used || needed > FIRST_CHUNK ? LATER_CHUNK : FIRST_CHUNK;
  if (size < needed) size = needed;
  cn_arena_chunk *chunk = arena->allocator.allocate(arena->allocator.self, size);
  if (!chunk) unwind(arena);
  chunk->size = size;
  return chunk;
}

static size_t room(const cn_arena *arena) { return (uintptr_t)arena->limit - (uintptr_t)arena->cursor; }

// Later allocations go on in whichever chunk has more room. Otherwise each small one that followed a large
// one, as biases follow weights, would touch a huge page of its own.
static char *take_from_new_chunk(cn_arena *arena, size_t size) {
  cn_arena_chunk *chunk = take_chunk(arena, size + HEADER);
  chunk->next = arena->used;
  arena->used = chunk;
  char *memory = (char *)chunk + HEADER;
  ASAN_POISON_MEMORY_REGION(memory, chunk->size - HEADER);
  if (chunk->size - HEADER - size > room(arena)) {
    arena->cursor = memory + size;
    arena->limit = (char *)chunk + chunk->size;
  }
  return memory;
}

static inline void *take(cn_arena *arena, size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) unwind(arena);
  size_t padded = (size + GAP + 7) & ~(size_t)7;
  char *memory = arena->cursor;
  if (padded < room(arena))
    arena->cursor += padded;
  else
    memory = take_from_new_chunk(arena, padded);
  ASAN_UNPOISON_MEMORY_REGION(memory, size);
  return memory;
}

void *cn_arena_allocate(cn_arena *arena, size_t count, size_t item_size) {
  void *memory = take(arena, count, item_size);
  return memset(memory, 0, count * item_size);
}

void *cn_arena_allocate_aligned(cn_arena *arena, size_t size) {
  char *memory = take(arena, size / 64 + 2, 64);
  return memory + -(uintptr_t)memory % 64;
}

void *cn_arena_copy(cn_arena *arena, const void *items, size_t count, size_t item_size) {
  void *memory = take(arena, count, item_size);
  return count ? memcpy(memory, items, count * item_size) : memory;
}

void *cn_arena_grow(cn_arena *arena, const void *items, size_t *capacity, size_t item_size) {
  size_t count = *capacity;
  *capacity = count ? 2 * count : 8;
  void *memory = take(arena, *capacity, item_size);
  return count ? memcpy(memory, items, count * item_size) : memory;
}

cn_arena_mark cn_arena_here(const cn_arena *arena) {
  return (cn_arena_mark){arena->used, arena->cursor, arena->limit};
}

void cn_arena_rewind(cn_arena *arena, cn_arena_mark mark) {
  while (arena->used != mark.chunk) {
    cn_arena_chunk *chunk = arena->used;
    arena->used = chunk->next;
    chunk->next = arena->spare;
    arena->spare = chunk;
  }
  arena->cursor = mark.cursor;
  arena->limit = mark.limit;
}
