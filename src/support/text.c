#include "support/text.h"
#include <stdio.h>

cairn_text cn_text_copy(cn_arena *arena, cairn_text text) {
  char *copy = CN_NEW(arena, char, text.size + 1);
  if (text.size) memcpy(copy, text.data, text.size);
  return (cairn_text){copy, text.size};
}

cairn_text cn_text_format(cn_arena *arena, const char *format, ...) {
  cn_buffer buffer = {.arena = arena};
  va_list arguments;
  va_start(arguments, format);
  cn_buffer_format_list(&buffer, format, arguments);
  va_end(arguments);
  return cn_buffer_text(&buffer);
}

// Leaves room for `size` more bytes and a zero after them.
static void reserve(cn_buffer *buffer, size_t size) {
  if (size < buffer->capacity - buffer->size) return;
  // The eighth to spare keeps the few bytes that follow a huge piece from causing a copy of it.
  size_t capacity = buffer->size + size + size / 8 + 64;
  if (capacity < 2 * buffer->capacity) capacity = 2 * buffer->capacity;
  char *data = cn_arena_allocate_aligned(buffer->arena, capacity);
  if (buffer->size) memcpy(data, buffer->data, buffer->size);
  buffer->data = data;
  buffer->capacity = capacity;
}

char *cn_buffer_extend(cn_buffer *buffer, size_t size) {
  reserve(buffer, size);
  buffer->size += size;
  return buffer->data + buffer->size - size;
}

void cn_buffer_append(cn_buffer *buffer, cairn_text text) {
  if (text.size) memcpy(cn_buffer_extend(buffer, text.size), text.data, text.size);
}

void cn_buffer_format_list(cn_buffer *buffer, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  reserve(buffer, 0);
  size_t room = buffer->capacity - buffer->size;
  size_t size = (size_t)vsnprintf(buffer->data + buffer->size, room, format, arguments);
  char *end = cn_buffer_extend(buffer, size);
  if (size >= room) vsnprintf(end, size + 1, format, again);
  va_end(again);
}

void cn_buffer_format(cn_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cn_buffer_format_list(buffer, format, arguments);
  va_end(arguments);
}

cairn_text cn_buffer_text(cn_buffer *buffer) {
  reserve(buffer, 0);
  buffer->data[buffer->size] = 0;
  return (cairn_text){buffer->data, buffer->size};
}

cairn_text cn_place_text(cn_arena *arena, cn_source_place place) {
  if (place.origin_line)
    return cn_text_format(arena, "%.*s:%u", CN_SHOW(place.origin_file), place.origin_line);
  return place.line ? cn_text_format(arena, "%.*s:%u", CN_SHOW(place.file), place.line) : cn_text("-");
}
