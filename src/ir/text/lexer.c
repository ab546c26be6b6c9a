// Tokens, positions and errors.
#include "ir/location.h"
#include "ir/text/parser_state.h"
#include "support/limits.h"

enum { LONGEST_QUOTED_TOKEN = 40 };

cn_context *cn_parser_context(const cn_parser *parser) { return parser->context; }
cn_arena *cn_parser_arena(cn_parser *parser) { return parser->scratch; }
const char *cn_parser_position(const cn_parser *parser) { return parser->cursor; }

static const char *find_or_end(const cn_parser *parser, const char *start, char character) {
  const char *found = memchr(start, character, (size_t)(parser->end - start));
  return found ? found : parser->end;
}

const char *cn_end_of_line(const cn_parser *parser, const char *position) {
  while (position < parser->end && *position != '\n' && *position != '\r') position++;
  return position;
}

void cn_skip_trivia(cn_parser *parser) {
  const char *cursor = parser->cursor;
  for (;;) {
    while (cn_is_space(cn_peek_at(parser, cursor))) cursor++;
    if (cn_peek_at(parser, cursor) != '/' || cn_peek_at(parser, cursor + 1) != '/') break;
    cursor = cn_end_of_line(parser, cursor);
  }
  parser->cursor = cursor;
}

cn_attr cn_location_at(cn_parser *parser, const char *position) {
  const char *start = parser->source.text.data;
  for (; position < parser->line_start; parser->line--) {
    const char *newline = memrchr(start, '\n', (size_t)(parser->line_start - 1 - start));
    parser->counted_to = parser->line_start = newline ? newline + 1 : start;
  }
  while (parser->counted_to < position) {
    const char *newline = memchr(parser->counted_to, '\n', (size_t)(position - parser->counted_to));
    parser->counted_to = newline ? newline + 1 : position;
    if (!newline) break;
    parser->line_start = newline + 1;
    parser->line++;
  }
  return cn_file_location(parser->file, parser->line, (uint32_t)(position - parser->line_start) + 1);
}

void cn_parse_check(cn_parser *parser, cairn_status *status) {
  if (!status) return;
  parser->status = status;
  longjmp(parser->failure, 1);
}

CN_PRINTF(3, 0)
static void record_error(cn_parser *parser, const char *position, const char *format, va_list arguments) {
  // The end of the text is shown after its last token, where there is a line to quote.
  if (position == parser->end)
    while (position > parser->source.text.data && cn_is_space(position[-1])) position--;
  cn_source_place place = cn_location_place(cn_location_at(parser, position));
  parser->status = cn_error_at(CAIRN_INVALID_ARGUMENT, place, format, arguments);
}

void cn_parse_fail_at(cn_parser *parser, const char *position, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  record_error(parser, position, format, arguments);
  va_end(arguments);
  longjmp(parser->failure, 1);
}

void cn_parse_fail(cn_parser *parser, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  record_error(parser, parser->cursor, format, arguments);
  va_end(arguments);
  longjmp(parser->failure, 1);
}

void cn_parse_fail_noting(cn_parser *parser, const char *earlier, const char *note, const char *position,
                          const char *format, ...) {
  cn_source_place other = cn_location_place(cn_location_at(parser, earlier));
  va_list arguments;
  va_start(arguments, format);
  record_error(parser, position, format, arguments);
  va_end(arguments);
  parser->status = cn_with_note(parser->status, other, note);
  longjmp(parser->failure, 1);
}

void cn_parse_unsupported(cn_parser *parser, const char *position, const char *what) {
  parser->status =
      cn_location_error(cn_location_at(parser, position), CAIRN_UNSUPPORTED, "%s are not supported", what);
  longjmp(parser->failure, 1);
}

void cn_parse_expected(cn_parser *parser, const char *what) {
  if (parser->cursor == parser->end) cn_parse_fail(parser, "expected %s, but the input ends here", what);
  unsigned char first = (unsigned char)*parser->cursor;
  if (first < ' ' || first > '~')
    cn_parse_fail(parser, "expected %s, but found the byte 0x%02X", what, first);
  int size = 1;
  if (cn_continues_word((char)first) || strchr("%^#!@-", first))
    while (size < LONGEST_QUOTED_TOKEN && cn_continues_word(cn_peek_at(parser, parser->cursor + size)))
      size++;
  cn_parse_fail(parser, "expected %s, but found '%.*s'", what, size, parser->cursor);
}

void cn_parse_enter(cn_parser *parser, int levels) {
  parser->depth += levels;
  if (parser->depth > parser->deepest) parser->deepest = parser->depth;
  if (parser->depth > CN_MAX_NESTING)
    cn_parse_fail(parser, "the input nests more than %d levels deep", CN_MAX_NESTING);
}

// Where `token` ends if it comes next, or null.
static const char *match(const cn_parser *parser, const char *token) {
  const char *cursor = parser->cursor;
  for (const char *wanted = token; *wanted; wanted++, cursor++)
    if (cn_peek_at(parser, cursor) != *wanted) return NULL;
  return cn_starts_word(*token) && cn_continues_word(cn_peek_at(parser, cursor)) ? NULL : cursor;
}

bool cn_next_is(const cn_parser *parser, const char *token) { return match(parser, token) != NULL; }

bool cn_accept(cn_parser *parser, const char *token) {
  const char *end = match(parser, token);
  if (end) cn_advance(parser, end);
  return end != NULL;
}

void cn_expect(cn_parser *parser, const char *token) {
  if (!cn_accept(parser, token))
    cn_parse_expected(parser, cn_text_format(parser->scratch, "'%s'", token).data);
}

bool cn_list_continues(cn_parser *parser, size_t items_read, const char *close) {
  if (cn_accept(parser, close)) return false;
  if (items_read && !cn_accept_character(parser, ','))
    cn_parse_expected(parser, cn_text_format(parser->scratch, "',' or '%s'", close).data);
  return true;
}

cairn_text cn_peek_word(const cn_parser *parser) {
  const char *end = parser->cursor;
  if (cn_starts_word(cn_peek(parser)))
    while (cn_continues_word(cn_peek_at(parser, end))) end++;
  return (cairn_text){parser->cursor, (size_t)(end - parser->cursor)};
}

bool cn_accept_word(cn_parser *parser, cairn_text *out_word) {
  *out_word = cn_peek_word(parser);
  if (out_word->size) cn_advance(parser, parser->cursor + out_word->size);
  return out_word->size != 0;
}

cairn_text cn_parse_word(cn_parser *parser) {
  cairn_text word;
  if (!cn_accept_word(parser, &word)) cn_parse_expected(parser, "a keyword");
  return word;
}

cairn_text cn_parse_sigil_name(cn_parser *parser) {
  const char *start = parser->cursor, *end = start + 1;
  if (cn_is_digit(cn_peek_at(parser, end))) {
    while (cn_is_digit(cn_peek_at(parser, end))) end++;
  } else {
    while (cn_continues_word(cn_peek_at(parser, end)) || cn_peek_at(parser, end) == '-') end++;
  }
  if (end == start + 1) cn_parse_fail(parser, "expected a name after '%c'", *start);
  cn_advance(parser, end);
  return (cairn_text){start, (size_t)(end - start)};
}

// Searches with memchr, since a string may hold gigabytes of weights.
cairn_text cn_parse_raw_string(cn_parser *parser) {
  if (cn_peek(parser) != '"') cn_parse_expected(parser, "a string");
  const char *start = parser->cursor + 1, *quote = parser->cursor;
  size_t backslashes = 1;
  while (backslashes % 2 && quote < parser->end) {
    quote = find_or_end(parser, quote + 1, '"');
    for (backslashes = 0; *(quote - 1 - backslashes) == '\\';) backslashes++;
  }
  cairn_text raw = {start, (size_t)(quote - start)};
  if (quote == parser->end || memchr(raw.data, '\n', raw.size))
    cn_parse_fail(parser, "this string has no closing quote on its line");
  cn_advance(parser, quote + 1);
  return raw;
}

// Reads the escape whose backslash is at *cursor, and leaves *cursor on its last character.
static char read_escape(cn_parser *parser, const char **cursor) {
  char first = *++*cursor;
  if (first == '"' || first == '\\') return first;
  if (first == 'n') return '\n';
  if (first == 't') return '\t';
  if (!cn_is_hex_digit(first) || !cn_is_hex_digit((*cursor)[1]))
    cn_parse_fail_at(parser, *cursor - 1, "unknown escape in a string");
  return (char)(cn_hex_value(first) << 4 | cn_hex_value(*++*cursor));
}

static cairn_text parse_unescaped(cn_parser *parser) {
  cairn_text raw = cn_parse_raw_string(parser);
  if (!memchr(raw.data, '\\', raw.size)) return raw;
  char *bytes = CN_NEW(parser->scratch, char, raw.size);
  size_t size = 0;
  for (const char *cursor = raw.data; cursor < raw.data + raw.size; cursor++) {
    char byte = *cursor;
    if (byte == '\\') byte = read_escape(parser, &cursor);
    bytes[size++] = byte;
  }
  return (cairn_text){bytes, size};
}

cn_attr cn_parse_string(cn_parser *parser) {
  return cn_string_attr(parser->context, parse_unescaped(parser));
}

cairn_text cn_parse_key(cn_parser *parser) {
  cairn_text word;
  if (cn_accept_word(parser, &word)) return word;
  if (cn_peek(parser) != '"') cn_parse_expected(parser, "a name");
  return parse_unescaped(parser);
}

cn_attr cn_parse_symbol_name(cn_parser *parser) {
  if (cn_peek(parser) != '@') cn_parse_expected(parser, "a symbol such as @name");
  parser->cursor++;
  return cn_string_attr(parser->context, cn_parse_key(parser));
}

const char *cn_skip_angle_brackets(cn_parser *parser) {
  const char *start = parser->cursor;
  for (size_t depth = 0; parser->cursor < parser->end;) {
    char next = *parser->cursor;
    if (next == '"') {
      cn_parse_raw_string(parser);
      continue;
    }
    if (cn_accept(parser, "->") || (depth > 1 && (cn_accept(parser, ">=") || cn_accept(parser, "<="))))
      continue;
    const char *end = ++parser->cursor;
    if (next == '<' || next == '(' || next == '[' || next == '{') depth++;
    if ((next == '>' || next == ')' || next == ']' || next == '}') && --depth == 0) {
      if (next != '>' || memchr(start, 0, (size_t)(end - start))) break;
      cn_advance(parser, end);
      return end;
    }
  }
  cn_parse_fail_at(parser, start, "this '<' is not closed");
}
