// The builtin types.
#include "ir/text/parser_state.h"
#include "ir/type_rules.h"

#include "support/limits.h"

typedef struct cn_type_storage prototype;

static cn_type integer_type(cn_parser *parser, cairn_text word) {
  cn_signedness signedness = word.data[0] == 's'   ? CN_SIGNED
                             : word.data[0] == 'u' ? CN_UNSIGNED
                                                   : CN_SIGNLESS;
  size_t prefix = signedness == CN_SIGNLESS ? 1 : 2;
  if (word.size <= prefix || word.data[prefix - 1] != 'i') return NULL;
  int64_t width = 0;
  for (size_t i = prefix; i < word.size; i++) {
    if (!cn_is_digit(word.data[i])) return NULL;
    width = cn_min(width * 10 + (word.data[i] - '0'), INT32_MAX);
  }
  if (width > CN_MAX_INTEGER_BITS)
    cn_parse_fail(parser, "an integer has at most %d bits", CN_MAX_INTEGER_BITS);
  return cn_integer_type(parser->context, (uint32_t)width, signedness);
}

// The type that is just this word, or null.
static cn_type scalar_type(cn_parser *parser, cairn_text word) {
  cn_context *context = parser->context;
  if (cn_text_is(word, "f32")) return context->f32;
  if (cn_text_is(word, "i32")) return context->i32;
  if (cn_text_is(word, "index")) return context->index;
  if (cn_text_is(word, "none")) return cn_type_get(context, &(prototype){.kind = CN_TYPE_NONE});
  cn_type integer = word.size ? integer_type(parser, word) : NULL;
  if (integer) return integer;
  for (cn_float_format format = 0; format < CN_FLOAT_FORMAT_COUNT; format++) {
    const cn_float_layout *layout = cn_float_layout_of(format);
    if (!cn_text_is(word, layout->name)) continue;
    if (layout->width > 64 && !context->allow_wide_floats)
      cn_parse_unsupported(parser, word.data, "in compiled programs, floats of more than 64 bits");
    return cn_float_type(context, format);
  }
  return NULL;
}

// The kind of the type that is this word and `<...>`, or CN_TYPE_NONE.
static cn_type_kind container_kind(cairn_text word) {
  if (cn_text_is(word, "tensor")) return CN_TYPE_TENSOR;
  if (cn_text_is(word, "memref")) return CN_TYPE_MEMREF;
  if (cn_text_is(word, "vector")) return CN_TYPE_VECTOR;
  if (cn_text_is(word, "complex")) return CN_TYPE_COMPLEX;
  return cn_text_is(word, "tuple") ? CN_TYPE_TUPLE : CN_TYPE_NONE;
}

bool cn_next_is_type(cn_parser *parser) {
  if (cn_peek(parser) == '(' || cn_peek(parser) == '!') return true;
  cairn_text word = cn_peek_word(parser);
  return container_kind(word) != CN_TYPE_NONE || scalar_type(parser, word);
}

int64_t cn_parse_extent(cn_parser *parser) {
  return cn_accept_character(parser, '?') ? CN_DYNAMIC : cn_parse_integer(parser);
}

// Digits are read here, since `0x4xf32` starts with no hexadecimal number.
static int64_t parse_dimension(cn_parser *parser) {
  if (cn_accept_character(parser, '?')) return CN_DYNAMIC;
  int64_t size = 0;
  const char *cursor = parser->cursor;
  for (; cn_is_digit(cn_peek_at(parser, cursor)); cursor++)
    if (__builtin_mul_overflow(size, 10, &size) || __builtin_add_overflow(size, *cursor - '0', &size))
      cn_parse_fail(parser, "this dimension does not fit 64 bits");
  cn_advance(parser, cursor);
  return size;
}

static void expect_times(cn_parser *parser) {
  if (!cn_accept_character(parser, 'x')) cn_parse_expected(parser, "'x' after a dimension");
}

cn_i64s cn_parse_dimensions(cn_parser *parser) {
  CN_LIST(int64_t) shape = {0};
  while (cn_is_digit(cn_peek(parser)) || cn_peek(parser) == '?') {
    CN_PUSH(parser->scratch, &shape, parse_dimension(parser));
    expect_times(parser);
  }
  return CN_SPAN(cn_i64s, shape);
}

static void parse_shape(cn_parser *parser, prototype *type) {
  if (type->kind != CN_TYPE_VECTOR && cn_accept_character(parser, '*')) {
    type->unranked = true;
    expect_times(parser);
    return;
  }
  type->shape = cn_parse_dimensions(parser);
  if (type->kind == CN_TYPE_VECTOR && cn_peek(parser) == '[')
    cn_parse_unsupported(parser, parser->cursor, "scalable vectors");
}

static void parse_memref_attrs(cn_parser *parser, prototype *type) {
  if (!cn_accept_character(parser, ',')) return;
  cn_attr first = cn_parse_attr(parser);
  bool has_second = cn_accept_character(parser, ',');
  *(has_second || cn_is_layout(first) ? &type->layout : &type->memory_space) = first;
  if (has_second) type->memory_space = cn_parse_attr(parser);
}

static cn_types parse_types_until(cn_parser *parser, const char *close) {
  cn_parsed_types types = {0};
  while (cn_list_continues(parser, types.count, close))
    CN_PUSH(parser->scratch, &types, cn_parse_type(parser));
  return CN_SPAN(cn_types, types);
}

static cn_type settle(cn_parser *parser, const char *position, prototype *type) {
  const char *flaw = cn_settle_type(parser->context, type);
  if (flaw) cn_parse_fail_at(parser, position, "%s", flaw);
  return cn_type_get(parser->context, type);
}

static cn_type parse_tuple(cn_parser *parser) {
  const char *position = parser->cursor;
  return settle(parser, position,
                &(prototype){.kind = CN_TYPE_TUPLE, .inputs = parse_types_until(parser, ">")});
}

static cn_type parse_container(cn_parser *parser, cn_type_kind kind) {
  cn_expect(parser, "<");
  if (kind == CN_TYPE_TUPLE) return parse_tuple(parser);
  prototype type = {.kind = kind};
  if (kind != CN_TYPE_COMPLEX) parse_shape(parser, &type);
  const char *position = parser->cursor;
  type.element = cn_parse_type(parser);
  if (kind == CN_TYPE_MEMREF) parse_memref_attrs(parser, &type);
  if (kind == CN_TYPE_TENSOR && !type.unranked && cn_accept_character(parser, ','))
    type.layout = cn_parse_attr(parser);
  cn_expect(parser, ">");
  return settle(parser, position, &type);
}

static cn_type parse_keyword_type(cn_parser *parser) {
  cairn_text word = cn_peek_word(parser);
  cn_type_kind kind = container_kind(word);
  cn_type scalar = kind == CN_TYPE_NONE ? scalar_type(parser, word) : NULL;
  if (kind == CN_TYPE_NONE && !scalar) cn_parse_expected(parser, "a type");
  cn_advance(parser, word.data + word.size);
  return scalar ? scalar : parse_container(parser, kind);
}

static cn_type parse_any_type(cn_parser *parser) {
  cn_parse_enter(parser, 1);
  char first = cn_peek(parser);
  cn_type type = first == '('   ? cn_parse_function_type(parser)
                 : first == '!' ? cn_parse_bang_type(parser)
                                : parse_keyword_type(parser);
  cn_parse_leave(parser, 1);
  return type;
}

// A model's text is mostly a few tensor types over and over, so recent ones are remembered by spelling.
cn_type cn_parse_type(cn_parser *parser) {
  enum { LONGEST_SPELLING = 64 };
  const char *start = parser->cursor;
  const char *close = cn_peek(parser) == 't'
                          ? memchr(start, '>', (size_t)cn_min(parser->end - start, LONGEST_SPELLING))
                          : NULL;
  if (!close) return parse_any_type(parser);
  cairn_text spelling = {start, (size_t)(close + 1 - start)};
  cn_spelled_type *recent =
      &parser->recent_types[cn_hash_bytes(0, start, spelling.size) % CN_COUNT(parser->recent_types)];
  if (cn_text_equal(recent->spelling, spelling)) {
    cn_advance(parser, close + 1);
    return recent->type;
  }
  cn_type type = parse_any_type(parser);
  // Only for such a type is the first `>` its end, unless a comment interrupts it.
  bool is_plain = type->kind == CN_TYPE_TENSOR && type->element->width && !type->layout;
  if (is_plain && !memchr(start, '/', spelling.size)) *recent = (cn_spelled_type){spelling, type};
  return type;
}

cn_types cn_parse_type_list(cn_parser *parser) {
  cn_parsed_types types = {0};
  do CN_PUSH(parser->scratch, &types, cn_parse_type(parser));
  while (cn_accept_character(parser, ','));
  return CN_SPAN(cn_types, types);
}

cn_types cn_parse_result_types(cn_parser *parser) {
  if (cn_accept_character(parser, '(')) return parse_types_until(parser, ")");
  cn_type *type = CN_NEW(parser->scratch, cn_type, 1);
  *type = cn_parse_type(parser);
  return (cn_types){type, 1};
}

cn_type cn_parse_function_type(cn_parser *parser) {
  if (!cn_accept_character(parser, '(')) cn_parse_expected(parser, "a function type such as (i32) -> i32");
  cn_types inputs = parse_types_until(parser, ")");
  cn_expect(parser, "->");
  return cn_function_type(parser->context, inputs, cn_parse_result_types(parser));
}
