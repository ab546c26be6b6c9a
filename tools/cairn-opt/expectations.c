// Reads `expected-KIND[-re] [@+N|@-N|@above|@below|@unknown] {{words}}`, as mlir-opt does.
#include "expectations.h"
#include <regex.h>
#include <stdlib.h>

enum { BELOW = -1 }; // Stands for a line until the next one without an expectation is reached.

static bool take(cairn_text *text, const char *prefix) {
  size_t size = strlen(prefix);
  if (text->size < size || memcmp(text->data, prefix, size) != 0) return false;
  *text = (cairn_text){text->data + size, text->size - size};
  return true;
}

static void skip_spaces(cairn_text *text) {
  while (take(text, " ")) continue;
}

static int64_t take_line(cairn_text *text, int64_t here, int64_t last_plain_line) {
  if (take(text, "@above")) return last_plain_line;
  if (take(text, "@below")) return BELOW;
  if (take(text, "@unknown")) return 0;
  if (!take(text, "@")) return here;
  char *end;
  int offset = (int)strtol(text->data, &end, 10);
  size_t used = (size_t)(end - text->data) < text->size ? (size_t)(end - text->data) : text->size;
  *text = (cairn_text){text->data + used, text->size - used};
  return here + offset;
}

static bool read_expectation(cn_source_place place, int64_t last_plain_line, expectation *out_expectation) {
  cairn_text line = place.source_line;
  const char *start = memmem(line.data, line.size, "expected-", strlen("expected-"));
  if (!start) return false;
  place.column = (uint32_t)(start - line.data) + 1;
  cairn_text rest = {start, line.size - place.column + 1};
  take(&rest, "expected-");
  cairn_text kind = rest;
  if (!take(&rest, "error") && !take(&rest, "warning") && !take(&rest, "remark") && !take(&rest, "note"))
    return false;
  kind.size -= rest.size;
  *out_expectation = (expectation){.kind = kind, .is_pattern = take(&rest, "-re"), .comment = place};
  skip_spaces(&rest);
  out_expectation->line = take_line(&rest, place.line, last_plain_line);
  skip_spaces(&rest);
  if (!take(&rest, "{{")) return false;
  while (rest.size >= 2 && memcmp(rest.data + rest.size - 2, "}}", 2) != 0) rest.size--;
  out_expectation->words = (cairn_text){rest.data, rest.size - 2};
  return rest.size >= 2;
}

expectations expectations_read(cn_arena *arena, cairn_text file, cairn_text chunk, uint32_t first_line) {
  expectations found = {0};
  size_t settled = 0;
  uint32_t last_plain_line = first_line;
  for (cn_source_place place = {.file = file, .line = first_line}; chunk.size; place.line++) {
    const char *newline = memchr(chunk.data, '\n', chunk.size);
    place.source_line = (cairn_text){chunk.data, newline ? (size_t)(newline - chunk.data) : chunk.size};
    chunk = (cairn_text){chunk.data + place.source_line.size, chunk.size - place.source_line.size};
    take(&chunk, "\n");
    expectation next;
    if (read_expectation(place, last_plain_line, &next)) {
      CN_PUSH(arena, &found, next);
      continue;
    }
    last_plain_line = place.line;
    for (; settled < found.count; settled++)
      if (found.items[settled].line == BELOW) found.items[settled].line = place.line;
  }
  return found;
}

static bool matches_pattern(cn_arena *arena, cairn_text words, const char *message) {
  cn_buffer pattern = {.arena = arena};
  for (bool is_raw = false; words.size;) {
    if (take(&words, is_raw ? "}}" : "{{")) {
      cn_buffer_format(&pattern, is_raw ? ")" : "(");
      is_raw = !is_raw;
      continue;
    }
    cn_buffer_format(&pattern, "%s%c", !is_raw && strchr("\\^$.|?*+()[]{}", *words.data) ? "\\" : "",
                     *words.data);
    words = (cairn_text){words.data + 1, words.size - 1};
  }
  regex_t compiled;
  if (regcomp(&compiled, cn_buffer_text(&pattern).data, REG_EXTENDED | REG_NOSUB)) return false;
  bool matches = regexec(&compiled, message, 0, NULL, 0) == 0;
  regfree(&compiled);
  return matches;
}

static bool meet(cn_arena *arena, expectations *expected, const char *kind, uint32_t line,
                 const char *message) {
  for (size_t i = 0; i < expected->count; i++) {
    expectation *item = &expected->items[i];
    if (item->is_met || !cn_text_is(item->kind, kind) || (item->line && item->line != line)) continue;
    item->is_met = item->is_pattern
                       ? matches_pattern(arena, item->words, message)
                       : memmem(message, strlen(message), item->words.data, item->words.size) != NULL;
    if (item->is_met) return true;
  }
  return false;
}

bool expectations_meet(cn_arena *arena, expectations *expected, const cairn_status *error) {
  return meet(arena, expected, cn_severity_name(error->severity), error->line, error->cause) &&
         (!error->note || meet(arena, expected, "note", error->note_line, error->note));
}

CN_PRINTF(2, 3) static cairn_status *error_at(cn_source_place place, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cairn_status *status = cn_error_at(CAIRN_FAILED, place, format, arguments);
  va_end(arguments);
  return status;
}

cairn_status *expectation_unmet(const expectation *expected) {
  return error_at(expected->comment, "expected %.*s \"%.*s\" was not produced", CN_SHOW(expected->kind),
                  CN_SHOW(expected->words));
}
