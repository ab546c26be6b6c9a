// Bump allocation, and lists that grow inside an arena.
//
// Allocation never returns null. Exhausting an arena unwinds to its guard, so code under a guard tests no
// allocation and must hold nothing that an arena does not own. An arena belongs to one thread.
#ifndef CN_ARENA_H
#define CN_ARENA_H
#include "support/status.h"
#include <setjmp.h>
#include <stdbool.h>

typedef struct cn_arena_chunk cn_arena_chunk;
typedef struct cn_arena {
  char *cursor, *limit;
  cn_arena_chunk *used, *spare;
  cairn_allocator allocator;
  jmp_buf *guard;
  struct cn_arena *parent; // Lends its guard.
} cn_arena;

cn_arena cn_arena_make(cairn_allocator allocator);
// An arena under `parent`'s guard, with a lifetime of its own. Its owner frees it.
cn_arena cn_arena_make_child(cn_arena *parent);
void cn_arena_free(cn_arena *arena);

// Returns what `run` returns, or an out-of-memory error if the arena or a child ran dry under it.
cairn_status *cn_arena_guard(cn_arena *arena, cairn_status *(*run)(cn_arena *arena, void *data), void *data);

// Zeroed memory for `count` items, aligned to 8 bytes.
void *cn_arena_allocate(cn_arena *arena, size_t count, size_t item_size);
// Uninitialised memory, aligned to 64 bytes.
void *cn_arena_allocate_aligned(cn_arena *arena, size_t size);
void *cn_arena_copy(cn_arena *arena, const void *items, size_t count, size_t item_size);
#define CN_NEW(arena, type, count) ((type *)cn_arena_allocate(arena, count, sizeof(type)))

// Rewinding drops everything allocated since the mark, and keeps the memory for reuse.
typedef struct cn_arena_mark {
  cn_arena_chunk *chunk;
  char *cursor, *limit;
} cn_arena_mark;
cn_arena_mark cn_arena_here(const cn_arena *arena);
void cn_arena_rewind(cn_arena *arena, cn_arena_mark mark);

// A growable list; all zeros is empty. The macros evaluate `list` more than once, and CN_PUSH evaluates
// `item` first. Growth moves the items.
#define CN_LIST(type)                                                                                        \
  struct {                                                                                                   \
    type *items; /* NOLINT(bugprone-macro-parentheses) */                                                    \
    size_t count, capacity;                                                                                  \
  }
#define CN_PUSH(arena, list, ...)                                                                            \
  do {                                                                                                       \
    __typeof__(*(list)->items) cn_pushed = (__VA_ARGS__);                                                    \
    if ((list)->count == (list)->capacity)                                                                   \
      (list)->items = cn_arena_grow(arena, (list)->items, &(list)->capacity, sizeof cn_pushed);              \
    (list)->items[(list)->count++] = cn_pushed;                                                              \
  } while (0)
void *cn_arena_grow(cn_arena *arena, const void *items, size_t *capacity, size_t item_size);

// Views a list as a span type such as cn_i64s or cn_values.
#define CN_SPAN(span_type, list) ((span_type){(list).items, (list).count})
#define CN_COUNT(array) (sizeof(array) / sizeof *(array))
#endif
