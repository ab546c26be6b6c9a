// Dense tensors, dense arrays and resources. Data is decoded once, straight into context->constants.
#include "ir/raw_data.h"
#include "ir/text/parser_state.h"
#include "ir/text/printer.h"

// ---- Hexadecimal data

typedef uint8_t digit_vector __attribute__((vector_size(16)));
typedef uint16_t pair_vector __attribute__((vector_size(16)));
typedef uint8_t byte_vector __attribute__((vector_size(8)));

// Decodes sixteen digits, and marks in the result each that is none.
static digit_vector decode_block(const char *text, char *out_bytes) {
  digit_vector digits;
  memcpy(&digits, text, sizeof digits);
  digit_vector is_decimal = (digit_vector)(digits - '0' < 10),
               is_letter = (digit_vector)((digits | 0x20) - 'a' < 6);
  pair_vector pairs = (pair_vector)((digits & 15) + (is_letter & 9));
  byte_vector bytes = __builtin_convertvector(pairs << 4 | pairs >> 8, byte_vector);
  memcpy(out_bytes, &bytes, sizeof bytes);
  return ~(is_decimal | is_letter);
}

static cairn_text decode_hex(cn_parser *parser, cairn_text digits) {
  if (digits.size % 2)
    cn_parse_fail_at(parser, digits.data, "hexadecimal data needs two digits for each byte");
  char *bytes = cn_arena_allocate_aligned(&parser->context->constants, digits.size / 2);
  digit_vector wrong = {0};
  size_t done = 0;
  for (; done + sizeof wrong <= digits.size; done += sizeof wrong)
    wrong |= decode_block(digits.data + done, bytes + done / 2);
  // The plain loop finishes the tail, or goes over everything to find the wrong digit.
  if (memchr(&wrong, 0xFF, sizeof wrong)) done = 0;
  for (const char *pair = digits.data + done; pair < digits.data + digits.size; pair += 2) {
    if (!cn_is_hex_digit(pair[0]) || !cn_is_hex_digit(pair[1]))
      cn_parse_fail_at(parser, pair + cn_is_hex_digit(pair[0]), "this is not a hexadecimal digit");
    bytes[(pair - digits.data) / 2] = (char)(cn_hex_value(pair[0]) << 4 | cn_hex_value(pair[1]));
  }
  return (cairn_text){bytes, digits.size / 2};
}

// The digits of a string "0x...".
static cairn_text hex_digits(cn_parser *parser, cairn_text string) {
  if (string.size < 2 || memcmp(string.data, "0x", 2) != 0)
    cn_parse_fail_at(parser, string.data - 1, "expected hexadecimal data such as \"0x0100000002\"");
  return (cairn_text){string.data + 2, string.size - 2};
}

static cn_attr dense_from_bytes(cn_parser *parser, cn_type type, cairn_text bytes, const char *position) {
  cn_attr dense = cn_dense_from_raw(type, bytes, true);
  if (!dense)
    cn_parse_fail_at(parser, position, "%zu bytes of data do not make a %s", bytes.size, cn_type_text(type));
  return dense;
}

// ---- dense<...>

static cn_type parse_dense_type(cn_parser *parser, cn_type type) {
  if (!type) cn_expect(parser, ":");
  const char *position = parser->cursor;
  if (!type) type = cn_parse_type(parser);
  if (!cn_type_holds_dense_data(type))
    cn_parse_fail_at(parser, position, "a constant needs a static shape and numbers as elements, unlike %s",
                     cn_type_text(type));
  return type;
}

typedef struct dense_reader {
  cn_parser *parser;
  cn_type type;
  size_t element_bytes;
  char *next, *end;
} dense_reader;

static _Noreturn void fail_shape(const dense_reader *reader) {
  cn_parse_fail(reader->parser, "inferred shape of elements literal does not match type %s",
                cn_type_text(reader->type));
}

static void parse_element(dense_reader *reader) {
  cn_parser *parser = reader->parser;
  cn_type element = reader->type->element;
  if (reader->next == reader->end || cn_peek(parser) == '[') fail_shape(reader);
  if (element->kind == CN_TYPE_COMPLEX) {
    cn_expect(parser, "(");
    cn_parse_scalar(parser, element->element, reader->next);
    cn_expect(parser, ",");
    cn_parse_scalar(parser, element->element, reader->next + reader->element_bytes / 2);
    cn_expect(parser, ")");
  } else {
    cn_parse_scalar(parser, element, reader->next);
  }
  reader->next += reader->element_bytes;
}

static void parse_rows(dense_reader *reader, size_t dimension) {
  cn_parser *parser = reader->parser;
  if (dimension == reader->type->shape.count) {
    parse_element(reader);
    return;
  }
  if (!cn_accept_character(parser, '[')) fail_shape(reader);
  cn_parse_enter(parser, 1);
  for (int64_t i = 0; i < reader->type->shape.items[dimension]; i++) {
    if (cn_peek(parser) == ']') fail_shape(reader);
    if (i && !cn_accept_character(parser, ',')) cn_parse_expected(parser, "',' or ']'");
    parse_rows(reader, dimension + 1);
  }
  if (!cn_accept_character(parser, ']')) fail_shape(reader);
  cn_parse_leave(parser, 1);
}

// The `>` that ends the numbers at the cursor.
static const char *find_end_of_numbers(cn_parser *parser) {
  const char *cursor = parser->cursor, *close = NULL;
  for (;;) {
    if (!close || close < cursor) close = memchr(cursor, '>', (size_t)(parser->end - cursor));
    if (!close) cn_parse_fail(parser, "this constant has no closing '>'");
    const char *comment = memchr(cursor, '/', (size_t)(close - cursor));
    if (!comment) return close;
    cursor = cn_end_of_line(parser, comment);
  }
}

// Reads the numbers from the cursor to `close`.
static cn_attr parse_numbers(cn_parser *parser, cn_type type, const char *close) {
  bool is_list = cn_peek(parser) == '[', is_empty = parser->cursor == close;
  int64_t count = is_list || is_empty ? cn_element_count(type) : 1;
  dense_reader reader = {
      .parser = parser, .type = type, .element_bytes = (size_t)cn_element_bytes(type->element)};
  if (count > close - parser->cursor) fail_shape(&reader);
  size_t size = (size_t)count * reader.element_bytes;
  char *data = count > 1 ? cn_arena_allocate_aligned(&parser->context->constants, size)
                         : CN_NEW(parser->scratch, char, reader.element_bytes);
  reader.next = data;
  reader.end = data + size;
  if (is_list)
    parse_rows(&reader, 0);
  else if (!is_empty)
    parse_element(&reader);
  if (parser->cursor != close) cn_parse_expected(parser, "'>'");
  return count > 1 ? cn_dense_attr_in_place(type, (cairn_text){data, size})
                   : cn_dense_attr(type, (cairn_text){data, size});
}

cn_attr cn_parse_dense(cn_parser *parser, cn_type type) {
  cn_expect(parser, "<");
  const char *start = parser->cursor;
  if (cn_peek(parser) == '"') {
    cairn_text digits = hex_digits(parser, cn_parse_raw_string(parser));
    cn_expect(parser, ">");
    type = parse_dense_type(parser, type);
    return dense_from_bytes(parser, type, decode_hex(parser, digits), start);
  }
  // The type comes last but says how to read the numbers, so it is read first.
  const char *close = find_end_of_numbers(parser);
  cn_advance(parser, close + 1);
  type = parse_dense_type(parser, type);
  const char *resume = parser->cursor;
  parser->cursor = start;
  cn_attr dense = parse_numbers(parser, type, close);
  parser->cursor = resume;
  return dense;
}

cn_attr cn_parse_dense_array(cn_parser *parser) {
  cn_expect(parser, "<");
  const char *position = parser->cursor;
  cn_type type = cn_parse_type(parser);
  if (!cn_type_holds_array_data(type))
    cn_parse_fail_at(parser, position, "an array cannot hold %s", cn_type_text(type));
  cn_buffer data = {.arena = parser->scratch};
  for (bool more = cn_accept_character(parser, ':'); more; more = cn_accept_character(parser, ','))
    cn_parse_scalar(parser, type, cn_buffer_extend(&data, (size_t)cn_element_bytes(type)));
  cn_expect(parser, ">");
  return cn_attr_get(
      parser->context,
      &(struct cn_attr_storage){.kind = CN_ATTR_DENSE_ARRAY, .type = type, .data = cn_buffer_text(&data)});
}

// ---- Resources

static cn_binding *resource_binding(cn_parser *parser, cairn_text name) {
  return cn_binding_of(parser, cn_string_attr(parser->context, name)->data, &parser->has_read_resources);
}

// `{name: value, ...}`. Only the blobs at dialect_resources: builtin: mean anything to Cairn.
static void parse_metadata_group(cn_parser *parser, bool holds_blobs) {
  cn_expect(parser, "{");
  for (size_t i = 0; cn_list_continues(parser, i, "}"); i++) {
    cairn_text name = cn_parse_key(parser);
    cn_expect(parser, ":");
    if (holds_blobs)
      resource_binding(parser, name)->digits = cn_parse_raw_string(parser);
    else
      cn_parse_attr(parser);
  }
}

void cn_parse_file_metadata(cn_parser *parser) {
  cn_expect(parser, "{-#");
  for (size_t i = 0; cn_list_continues(parser, i, "#-}"); i++) {
    bool is_for_dialects = cn_accept(parser, "dialect_resources");
    if (!is_for_dialects) cn_expect(parser, "external_resources");
    cn_expect(parser, ":");
    cn_expect(parser, "{");
    for (size_t j = 0; cn_list_continues(parser, j, "}"); j++) {
      bool is_builtin = cn_text_is(cn_parse_key(parser), "builtin");
      cn_expect(parser, ":");
      parse_metadata_group(parser, is_for_dialects && is_builtin);
    }
  }
}

// Blobs stand at the end of the file, but an attribute needs its data when it is made.
static void read_resources_ahead(cn_parser *parser) {
  const char *resume = parser->cursor;
  parser->has_read_resources = true;
  while (parser->cursor < parser->end) {
    if (cn_peek(parser) == '"')
      cn_parse_raw_string(parser);
    else if (cn_peek(parser) == '{' && cn_next_is(parser, "{-#"))
      cn_parse_file_metadata(parser);
    else
      cn_advance(parser, parser->cursor + 1);
  }
  parser->cursor = resume;
}

// A blob starts with its alignment.
static void decode_blob(cn_parser *parser, cn_binding *resource) {
  cairn_text digits = hex_digits(parser, resource->digits),
             head = {digits.data, 2 * sizeof resource->alignment};
  if (digits.size >= head.size)
    memcpy(&resource->alignment, decode_hex(parser, head).data, sizeof resource->alignment);
  if (!cn_is_blob_alignment(resource->alignment))
    cn_parse_fail_at(parser, digits.data,
                     "a blob must start with four bytes of alignment, a power of two up to %d",
                     CN_MAX_BLOB_ALIGNMENT);
  resource->bytes = decode_hex(parser, (cairn_text){digits.data + head.size, digits.size - head.size});
}

cn_attr cn_parse_dense_resource(cn_parser *parser, cn_type type) {

  cn_expect(parser, "<");
  const char *position = parser->cursor;
  cairn_text name = cn_parse_key(parser);
  cn_expect(parser, ">");
  type = parse_dense_type(parser, type);
  if (cn_text_is(name, CN_ELIDED_RESOURCE)) return cn_resource_attr(type, name, NULL, 0);
  if (!parser->has_read_resources) read_resources_ahead(parser);
  cn_binding *resource = resource_binding(parser, name);
  if (!resource->digits.data)
    cn_parse_fail_at(parser, position, "the file has no data for the resource '%.*s'", CN_SHOW(name));
  if (!resource->alignment) decode_blob(parser, resource);
  return cn_resource_attr(type, name, dense_from_bytes(parser, type, resource->bytes, position),
                          resource->alignment);
}
