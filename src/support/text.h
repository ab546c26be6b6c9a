// Borrowed text, and a buffer that collects text in an arena.
#ifndef CN_TEXT_H
#define CN_TEXT_H
#include "support/arena.h"
#include <string.h>

// For printf: "%.*s", CN_SHOW(text).
#define CN_SHOW(text) (int)(text).size, (text).data

static inline cairn_text cn_text(const char *string) { return (cairn_text){string, strlen(string)}; }
static inline bool cn_text_equal(cairn_text a, cairn_text b) {
  return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}
static inline bool cn_text_is(cairn_text text, const char *string) {
  return cn_text_equal(text, cn_text(string));
}

// Both results end in a zero byte that `size` does not count.
cairn_text cn_text_copy(cn_arena *arena, cairn_text text);
cairn_text cn_text_format(cn_arena *arena, const char *format, ...) CN_PRINTF(2, 3);
// "file:line" of the origin if there is one, else of the place itself, else "-".
cairn_text cn_place_text(cn_arena *arena, cn_source_place place);

// Start with `(cn_buffer){.arena = arena}`.
typedef struct cn_buffer {
  cn_arena *arena;
  char *data;
  size_t size, capacity;
} cn_buffer;

// Makes the buffer `size` bytes longer and returns the new, uninitialised end.
char *cn_buffer_extend(cn_buffer *buffer, size_t size);
void cn_buffer_append(cn_buffer *buffer, cairn_text text);
void cn_buffer_format(cn_buffer *buffer, const char *format, ...) CN_PRINTF(2, 3);
void cn_buffer_format_list(cn_buffer *buffer, const char *format, va_list arguments) CN_PRINTF(2, 0);
// The contents, followed by a zero byte.
cairn_text cn_buffer_text(cn_buffer *buffer);
#endif
