// Bytes, numbers and sections, each checked against the end of its stream.
#include "ir/bytecode/reader.h"
#include "ir/raw_data.h"
#include "support/limits.h"

void cn_read_fail(cn_reader *reader, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cairn_status *earlier = reader->status;
  reader->status =
      cn_error_at(CAIRN_INVALID_ARGUMENT, (cn_source_place){.file = reader->source.name}, format, arguments);
  va_end(arguments);
  cairn_status_free(earlier);
  longjmp(reader->failure, 1);
}

// cn_read_fail frees the status that it replaces.
void cn_read_check(cn_reader *reader, cairn_status *status) {
  if (!status) return;
  reader->status = status;
  cn_read_fail(reader, "%s", status->cause);
}

void cn_read_damaged(const cn_stream *stream, const char *what) {
  cn_reader *reader = stream->reader;
  size_t offset =
      stream->cursor ? (size_t)(stream->cursor - reader->source.text.data) : reader->source.text.size;
  cn_read_fail(reader, "the bytecode is damaged near byte %zu: %s", offset, what);
}

void cn_read_unknown(cn_reader *reader, const char *what, cairn_text dialect, uint64_t code) {
  cn_read_fail(reader, "Cairn does not know %s %llu of the dialect '%.*s'; the file was written by %.*s",
               what, (unsigned long long)code, CN_SHOW(dialect), CN_SHOW(reader->producer));
}

void cn_read_enter(cn_reader *reader, int levels) {
  reader->depth += levels;
  if (reader->depth > reader->deepest) reader->deepest = reader->depth;
  if (reader->depth > CN_MAX_NESTING)
    cn_read_fail(reader, "the input nests more than %d levels deep", CN_MAX_NESTING);
}

static void require(const cn_stream *stream, uint64_t size) {
  if (size > (uint64_t)(stream->end - stream->cursor)) cn_read_damaged(stream, "the data ends too soon");
}

void cn_read_end(const cn_stream *stream) {
  if (stream->cursor != stream->end) cn_read_damaged(stream, "data is left over");
}

cairn_text cn_read_bytes(cn_stream *stream, uint64_t size) {
  require(stream, size);
  cairn_text bytes = {stream->cursor, size};
  if (size) stream->cursor += size;
  return bytes;
}

uint8_t cn_read_byte(cn_stream *stream) { return (uint8_t)*cn_read_bytes(stream, 1).data; }

// The first byte's trailing zeros count the bytes that follow it.
uint64_t cn_read_unsigned(cn_stream *stream) {
  uint8_t first = cn_read_byte(stream);
  if (first & 1) return first >> 1;
  unsigned following = first ? (unsigned)__builtin_ctz(first) : 8;
  uint64_t rest = 0;
  memcpy(&rest, cn_read_bytes(stream, following).data, following);
  return first ? (rest << 8 | first) >> (following + 1) : rest;
}

int64_t cn_read_signed(cn_stream *stream) {
  uint64_t zigzag = cn_read_unsigned(stream);
  return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

uint64_t cn_read_flagged(cn_stream *stream, bool *out_flag) {
  uint64_t number = cn_read_unsigned(stream);
  *out_flag = number & 1;
  return number >> 1;
}

size_t cn_read_count(cn_stream *stream) {
  uint64_t count = cn_read_unsigned(stream);
  require(stream, count);
  return count;
}

size_t cn_checked_index(const cn_stream *stream, uint64_t index, size_t count) {
  if (index >= count) cn_read_damaged(stream, "an index is out of range");
  return index;
}

cn_i64s cn_read_integers(cn_stream *stream) {
  size_t count = cn_read_count(stream);
  int64_t *items = CN_NEW(stream->reader->scratch, int64_t, count);
  for (size_t i = 0; i < count; i++) items[i] = cn_read_signed(stream);
  return (cn_i64s){items, count};
}

cairn_text cn_read_string(cn_stream *stream) {
  const cn_reader *reader = stream->reader;
  return reader->strings.items[cn_checked_index(stream, cn_read_unsigned(stream), reader->strings.count)];
}

cairn_text cn_read_terminated(cn_stream *stream) {
  cairn_text text = cn_read_bytes(stream, strnlen(stream->cursor, (size_t)(stream->end - stream->cursor)));
  cn_read_byte(stream);
  return text;
}

void cn_read_padding(cn_stream *stream, uint64_t alignment) {
  if (!cn_is_blob_alignment(alignment)) cn_read_damaged(stream, "an alignment is impossible");
  cn_read_bytes(stream, -(uint64_t)(stream->cursor - stream->reader->source.text.data) & (alignment - 1));
}

cairn_text cn_read_section(cn_stream *stream, cn_section *out_section) {
  uint8_t code = cn_read_byte(stream);
  uint64_t size = cn_read_unsigned(stream);
  *out_section = (cn_section)cn_checked_index(stream, code & ~CN_SECTION_IS_ALIGNED, CN_SECTION_COUNT);
  if (code & CN_SECTION_IS_ALIGNED) cn_read_padding(stream, cn_read_unsigned(stream));
  return cn_read_bytes(stream, size);
}
