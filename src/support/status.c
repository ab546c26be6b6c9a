// A status is one block of the C heap, so that it outlives whatever it is about.
#include "support/status.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Generated files have lines of megabytes: quote only this many bytes on either side of the caret.
enum { QUOTED_BYTES = 100 };

static const cairn_status out_of_memory = {
    .code = CAIRN_OUT_OF_MEMORY, .cause = "out of memory", .message = "error: out of memory"};

cairn_status *cn_out_of_memory(void) { return (cairn_status *)&out_of_memory; }

const char *cn_severity_name(cn_severity severity) {
  static const char *const names[] = {"error", "warning", "remark"};
  return names[severity];
}

static int continues_character(char byte) { return (byte & 0xC0) == 0x80; }

static void quote_source(FILE *stream, cairn_text line, size_t column) {
  size_t caret = column ? column - 1 : 0;
  if (caret > line.size) caret = line.size;
  size_t first = caret > QUOTED_BYTES ? caret - QUOTED_BYTES : 0;
  size_t end = line.size - caret > QUOTED_BYTES ? caret + QUOTED_BYTES : line.size;
  while (first < caret && continues_character(line.data[first])) first++;
  while (end < line.size && end > caret && continues_character(line.data[end])) end--;
  fputs(first ? "\n..." : "\n", stream);
  for (size_t i = first; i < end; i++) {
    unsigned char byte = (unsigned char)line.data[i];
    fputc(byte < ' ' && byte != '\t' ? '?' : byte, stream);
  }
  fprintf(stream, "%s\n%s", end < line.size ? "..." : "", first ? "   " : "");
  for (size_t i = first; i < caret; i++)
    if (!continues_character(line.data[i])) fputc(line.data[i] == '\t' ? '\t' : ' ', stream);
  fputc('^', stream);
}

static void write_message(FILE *stream, cn_source_place place, const char *severity, const char *cause) {
  if (place.file.size) fprintf(stream, "%.*s:", (int)place.file.size, place.file.data);
  if (place.line) fprintf(stream, "%u:%u:", place.line, place.column);
  fprintf(stream, "%s%s: %s", place.file.size || place.line ? " " : "", severity, cause);
  if (place.source_line.size) quote_source(stream, place.source_line, place.column);
  if (place.origin_line)
    fprintf(stream, "\nnote: this op comes from %.*s:%u:%u", (int)place.origin_file.size,
            place.origin_file.data, place.origin_line, place.origin_column);
}

// The block holds the status, the cause and the message, in that order. A note goes after the header's
// message.
static cairn_status *make_status(cairn_status header, cn_source_place place, const char *cause) {
  char *block = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&block, &size);
  if (!stream) return cn_out_of_memory();
  fwrite(&header, sizeof header, 1, stream);
  fwrite(cause, strlen(cause) + 1, 1, stream);
  if (header.note) fprintf(stream, "%s\n", header.message);
  write_message(stream, place, header.note ? "note" : cn_severity_name(header.severity),
                header.note ? header.note : cause);
  int failed = ferror(stream);
  if (fclose(stream) || failed || !block) {
    free(block);
    return cn_out_of_memory();
  }
  cairn_status *status = (cairn_status *)block;
  status->cause = block + sizeof header;
  status->message = status->cause + strlen(cause) + 1;
  return status;
}

cairn_status *cn_error_at(cairn_code code, cn_source_place place, const char *format, va_list arguments) {
  char *cause = NULL;
  if (vasprintf(&cause, format, arguments) < 0) return cn_out_of_memory();
  cairn_status *status =
      make_status((cairn_status){code, place.line, place.column, place.severity}, place, cause);
  free(cause);
  return status;
}

cairn_status *cn_with_note(cairn_status *status, cn_source_place place, const char *note) {
  cairn_status header = *status;
  header.note = note;
  header.note_line = place.line;
  cairn_status *noted = make_status(header, place, status->cause);
  cairn_status_free(status);
  return noted;
}

cairn_status *cn_error(cairn_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cairn_status *status = cn_error_at(code, (cn_source_place){0}, format, arguments);
  va_end(arguments);
  return status;
}

cairn_status *cairn_status_create(cairn_code code, const char *cause) { return cn_error(code, "%s", cause); }

cairn_code cairn_status_code(const cairn_status *status) { return status ? status->code : CAIRN_OK; }

const char *cairn_status_message(const cairn_status *status) { return status ? status->message : ""; }

void cairn_status_free(cairn_status *status) {
  if (status != &out_of_memory) free(status);
}
