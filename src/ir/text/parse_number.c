// Integer and float literals.
#include "ir/raw_data.h"
#include "ir/text/parser_state.h"
#include "ir/text/printer.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct literal {
  const char *start; // At the sign, if there is one.
  cairn_text digits; // Without sign, 0x or exponent. A float's include its point.
  bool is_negative, is_hex, is_float;
  bool overflows;     // The digits do not fit `magnitude`.
  uint64_t magnitude; // The digits as an integer.
  int64_t exponent;   // A float is its digits times ten to this power.
} literal;

// Far past where every float overflows or vanishes.
enum { LARGEST_EXPONENT = 1 << 30 };

static const char *scan_digits(const cn_parser *parser, const char *cursor, literal *number) {
  uint64_t base = number->is_hex ? 16 : 10, magnitude = number->magnitude;
  bool overflows = number->overflows;
  for (; cursor < parser->end && (number->is_hex ? cn_is_hex_digit(*cursor) : cn_is_digit(*cursor));
       cursor++) {
    overflows |= __builtin_mul_overflow(magnitude, base, &magnitude);
    overflows |= __builtin_add_overflow(magnitude, cn_hex_value(*cursor), &magnitude);
  }
  number->magnitude = magnitude;
  number->overflows = overflows;
  return cursor;
}

static const char *scan_exponent(const cn_parser *parser, const char *start, literal *number) {
  if ((cn_peek_at(parser, start) | 0x20) != 'e') return start;
  char sign = cn_peek_at(parser, start + 1);
  const char *cursor = start + 1 + (sign == '+' || sign == '-');
  if (!cn_is_digit(cn_peek_at(parser, cursor))) return start;
  int64_t exponent = 0;
  for (; cn_is_digit(cn_peek_at(parser, cursor)); cursor++)
    exponent = cn_min(exponent * 10 + (*cursor - '0'), LARGEST_EXPONENT);
  number->exponent += sign == '-' ? -exponent : exponent;
  return cursor;
}

static literal parse_literal(cn_parser *parser) {
  literal number = {.start = parser->cursor};
  number.is_negative = cn_accept_character(parser, '-');
  const char *first = parser->cursor;
  if (!cn_is_digit(cn_peek(parser))) cn_parse_expected(parser, "a number");
  number.is_hex =
      *first == '0' && cn_peek_at(parser, first + 1) == 'x' && cn_is_hex_digit(cn_peek_at(parser, first + 2));
  if (number.is_hex) first += 2;
  const char *end = scan_digits(parser, first, &number);
  number.is_float = !number.is_hex && cn_peek_at(parser, end) == '.';
  if (number.is_float) {
    const char *fraction = end + 1;
    end = scan_digits(parser, fraction, &number);
    number.exponent = fraction - end;
  }
  number.digits = (cairn_text){first, (size_t)(end - first)};
  cn_advance(parser, number.is_float ? scan_exponent(parser, end, &number) : end);
  return number;
}

// strtod is given no decimal point, whose spelling would depend on the locale.
static double round_long_decimal(cn_parser *parser, const literal *number) {
  enum { EXPONENT_ROOM = 24 };
  cn_arena_mark mark = cn_arena_here(parser->scratch);
  char *text = CN_NEW(parser->scratch, char, number->digits.size + EXPONENT_ROOM), *end = text;
  for (size_t i = 0; i < number->digits.size; i++)
    if (number->digits.data[i] != '.') *end++ = number->digits.data[i];
  (void)snprintf(end, EXPONENT_ROOM, "e%lld", (long long)number->exponent);
  double value = strtod(text, NULL);
  cn_arena_rewind(parser->scratch, mark);
  return value;
}

static double decimal_value(cn_parser *parser, const literal *number) {
  // These powers and any 53-bit integer are exact as doubles, so one operation on them rounds correctly.
  static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  double value = (double)number->magnitude;
  if (number->overflows || number->magnitude >> 53 || llabs(number->exponent) >= (int)CN_COUNT(powers))
    value = round_long_decimal(parser, number);
  else
    value = number->exponent < 0 ? value / powers[-number->exponent] : value * powers[number->exponent];
  return number->is_negative ? -value : value;
}

static _Noreturn void fail_range(cn_parser *parser, const literal *number, cn_type type) {
  cn_parse_fail_at(parser, number->start, "%s constant out of range for type %s",
                   type->kind == CN_TYPE_FLOAT ? "hexadecimal float" : "integer", cn_type_text(type));
}

static void check_float_bits(cn_parser *parser, const literal *number, cn_type type) {
  if (!number->is_hex)
    cn_parse_fail_at(
        parser, number->start,
        "unexpected decimal integer literal for a floating point value: %s needs a decimal point",
        cn_type_text(type));
  if (number->is_negative) cn_parse_fail_at(parser, number->start, "a float's bits cannot have a minus sign");
}

static uint64_t float_bits(cn_parser *parser, const literal *number, cn_type type) {
  if (number->is_float) return cn_float_encode(type->format, decimal_value(parser, number));
  check_float_bits(parser, number, type);
  if (number->overflows || (type->width < 64 && number->magnitude >> type->width))
    fail_range(parser, number, type);
  return number->magnitude;
}

static bool is_signed(cn_type type) { return type->kind == CN_TYPE_INDEX || type->signedness == CN_SIGNED; }

// A signless type takes both the signed and the unsigned reading of its bits.
static uint64_t integer_bits(cn_parser *parser, const literal *number, cn_type type) {
  uint64_t mask = type->width ? UINT64_MAX >> (64 - type->width) : 0;
  uint64_t largest = is_signed(type) ? mask >> 1 : mask;
  if (number->is_negative) largest = type->signedness == CN_UNSIGNED ? 0 : (mask >> 1) + 1;
  if (number->overflows || number->magnitude > largest) fail_range(parser, number, type);
  return (number->is_negative ? -number->magnitude : number->magnitude) & mask;
}

static bool bit_at(const unsigned char *bytes, size_t position) {
  return bytes[position / 8] >> position % 8 & 1;
}

// The same for more than 64 bits, in schoolbook arithmetic on bytes.
static void wide_integer_bytes(cn_parser *parser, const literal *number, cn_type type, unsigned char *bytes) {
  size_t size = (type->width + 7) / 8, used = 0;
  unsigned top_mask = 0xFFU >> (size * 8 - type->width);
  memset(bytes, 0, (size_t)cn_element_bytes(type));
  for (size_t digit = 0; digit < number->digits.size; digit++) {
    unsigned carry = cn_hex_value(number->digits.data[digit]);
    for (size_t i = 0; i < used || carry; i++, carry >>= 8) {
      if (i == size) fail_range(parser, number, type);
      if (i == used) used++;
      carry += bytes[i] * (number->is_hex ? 16U : 10U);
      bytes[i] = (unsigned char)carry;
    }
  }
  if (bytes[size - 1] > top_mask) fail_range(parser, number, type);
  bool is_negative = number->is_negative && used;
  if (is_negative) cn_negate_bytes(bytes, type->width);
  bool has_sign_bit = bit_at(bytes, type->width - 1);
  if (is_negative ? !has_sign_bit || type->signedness == CN_UNSIGNED : has_sign_bit && is_signed(type))
    fail_range(parser, number, type);
}

static void store_literal(cn_parser *parser, const literal *number, cn_type type, char *out_bytes) {
  bool is_float = type->kind == CN_TYPE_FLOAT;
  if (!is_float && type->kind != CN_TYPE_INTEGER && type->kind != CN_TYPE_INDEX)
    cn_parse_fail_at(parser, number->start, "a number cannot have type %s", cn_type_text(type));
  if (!is_float && number->is_float)
    cn_parse_fail_at(parser, number->start, "a literal of type %s must be an integer", cn_type_text(type));
  if (type->width > 64 && number->is_float) {
    // MLIR reads every decimal as a double, whatever its type.
    cn_wide_float wide = cn_wide_float_encode(type->format, decimal_value(parser, number));
    memcpy(out_bytes, &wide, sizeof wide);
    return;
  }
  if (type->width > 64) {
    if (is_float) check_float_bits(parser, number, type);
    wide_integer_bytes(parser, number, type, (unsigned char *)out_bytes);
    return;
  }
  uint64_t bits = is_float ? float_bits(parser, number, type) : integer_bits(parser, number, type);
  memcpy(out_bytes, &bits, (size_t)cn_element_bytes(type));
}

void cn_parse_scalar(cn_parser *parser, cn_type type, char *out_bytes) {
  if (type->kind == CN_TYPE_INTEGER && type->width == 1 && !cn_next_is_number(parser)) {
    *out_bytes = (char)cn_accept(parser, "true");
    if (!*out_bytes && !cn_accept(parser, "false")) cn_parse_expected(parser, "'true' or 'false'");
    return;
  }
  literal number = parse_literal(parser);
  store_literal(parser, &number, type, out_bytes);
}

cn_attr cn_parse_number_attr(cn_parser *parser, cn_type type) {
  literal number = parse_literal(parser);
  if (!type && cn_accept_character(parser, ':')) type = cn_parse_type(parser);
  if (!type) type = number.is_float ? parser->context->f64 : parser->context->i64;
  // mlir-opt reports this at the token after the type, and its users' tests expect it there.
  if (number.is_float && type->kind != CN_TYPE_FLOAT)
    cn_parse_fail(parser, "floating point value not valid for specified type %s", cn_type_text(type));
  uint64_t bits = 0;
  char *bytes =
      type->width > 64 ? CN_NEW(parser->scratch, char, (size_t)cn_element_bytes(type)) : (char *)&bits;
  store_literal(parser, &number, type, bytes);
  return cn_scalar_from_bytes(type, bytes);
}

int64_t cn_parse_integer(cn_parser *parser) {
  literal number = parse_literal(parser);
  if (number.is_float) cn_parse_fail_at(parser, number.start, "expected an integer, but found a float");
  if (number.overflows || number.magnitude > (uint64_t)INT64_MAX + number.is_negative)
    fail_range(parser, &number, parser->context->i64);
  return (int64_t)(number.is_negative ? -number.magnitude : number.magnitude);
}

bool cn_accept_integer(cn_parser *parser, int64_t *out_integer) {
  if (!cn_next_is_number(parser) || cn_next_is(parser, "->")) return false;
  *out_integer = cn_parse_integer(parser);
  return true;
}

double cn_parse_double(cn_parser *parser) {
  literal number = parse_literal(parser);
  if (!number.is_hex) return decimal_value(parser, &number);
  return cn_float_decode(CN_F64, float_bits(parser, &number, parser->context->f64));
}

cn_i64s cn_parse_integer_list(cn_parser *parser) {
  CN_LIST(int64_t) list = {0};
  cn_expect(parser, "[");
  while (cn_list_continues(parser, list.count, "]"))
    CN_PUSH(parser->scratch, &list, cn_parse_integer(parser));
  return CN_SPAN(cn_i64s, list);
}
