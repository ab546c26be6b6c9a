// Plain text, strings and numbers.
#include "ir/raw_data.h"
#include "ir/text/characters.h"
#include "ir/text/printer_state.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

cn_arena *cn_printer_arena(cn_printer *printer) { return printer->arena; }
void cn_print(cn_printer *printer, const char *text) { cn_print_text(printer, cn_text(text)); }

void cn_printf(cn_printer *printer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cn_buffer_format_list(printer->out, format, arguments);
  va_end(arguments);
}

static void print_repeated(cn_printer *printer, char character, size_t count) {
  if (count) memset(cn_buffer_extend(printer->out, count), character, count);
}

void cn_print_newline(cn_printer *printer) {
  cn_print_character(printer, '\n');
  print_repeated(printer, ' ', printer->indent);
}

void cn_print_comma(cn_printer *printer, size_t position) {
  if (position) cn_print(printer, ", ");
}

void cn_print_string(cn_printer *printer, cairn_text text) {
  cn_print_character(printer, '"');
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = (unsigned char)text.data[i];
    if (byte == '\\')
      cn_print(printer, "\\\\");
    else if (byte < ' ' || byte > '~' || byte == '"')
      cn_printf(printer, "\\%02X", byte);
    else
      cn_print_character(printer, (char)byte);
  }
  cn_print_character(printer, '"');
}

void cn_print_key(cn_printer *printer, cairn_text name) {
  bool is_word = name.size && cn_starts_word(name.data[0]);
  for (size_t i = 1; i < name.size && is_word; i++) is_word = cn_continues_word(name.data[i]);
  (is_word ? cn_print_text : cn_print_string)(printer, name);
}

void cn_print_symbol_name(cn_printer *printer, cn_attr name) {
  cn_print_character(printer, '@');
  cn_print_key(printer, name->data);
}

// ---- Integers

void cn_print_unsigned(cn_printer *printer, uint64_t number) {
  char digits[20], *end = digits + sizeof digits, *first = end;
  do *--first = (char)('0' + number % 10);
  while (number /= 10);
  cn_print_text(printer, (cairn_text){first, (size_t)(end - first)});
}

void cn_print_integer(cn_printer *printer, int64_t integer) {
  if (integer < 0) cn_print_character(printer, '-');
  cn_print_unsigned(printer, integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
}

void cn_print_extent(cn_printer *printer, int64_t extent) {
  if (extent == CN_DYNAMIC)
    cn_print_character(printer, '?');
  else
    cn_print_integer(printer, extent);
}

void cn_print_integer_list(cn_printer *printer, cn_i64s integers) {
  cn_print_character(printer, '[');
  for (size_t i = 0; i < integers.count; i++) {
    cn_print_comma(printer, i);
    cn_print_integer(printer, integers.items[i]);
  }
  cn_print_character(printer, ']');
}

// Divides by ten until nothing is left.
static void print_wide_integer(cn_printer *printer, cn_type type, const char *bytes) {
  size_t size = (type->width + 7) / 8, room = 3 * size;
  unsigned char *magnitude = cn_arena_copy(printer->arena, bytes, size, 1);
  if (type->signedness != CN_UNSIGNED && magnitude[size - 1] >> (type->width - 1) % 8) {
    cn_print_character(printer, '-');
    cn_negate_bytes(magnitude, type->width);
  }
  char *end = CN_NEW(printer->arena, char, room) + room, *first = end;
  do {
    unsigned remainder = 0;
    for (size_t i = size; i--; remainder %= 10) {
      remainder = remainder << 8 | magnitude[i];
      magnitude[i] = (unsigned char)(remainder / 10);
    }
    *--first = (char)('0' + remainder);
    while (size && !magnitude[size - 1]) size--;
  } while (size);
  cn_print_text(printer, (cairn_text){first, (size_t)(end - first)});
}

// ---- Floats, in the very digits that mlir-opt chooses, so that the two tools' outputs can be compared.

enum { EXACT_DIGITS = 32, WIDE_EXACT_DIGITS = 52, SHORT_DIGITS = 6 };

// A positive number: d.ddd times ten to the `exponent`.
typedef struct decimal {
  char digits[WIDE_EXACT_DIGITS];
  int count, exponent;
  int integer_bits, integer_digits; // The size of the integer that all its digits, exactly, would make.
} decimal;

static decimal expand(double value, int digit_count) {
  decimal number = {0};
  char text[2 * EXACT_DIGITS];
  (void)snprintf(text, sizeof text, "%.*e", digit_count - 1, value);
  const char *cursor = text;
  for (; *cursor != 'e'; cursor++)
    if (cn_is_digit(*cursor)) number.digits[number.count++] = *cursor;
  number.exponent = (int)strtol(cursor + 1, NULL, 10);
  // An odd m over 2^k is m * 5^k over 10^k.
  int binary_exponent;
  uint64_t mantissa = (uint64_t)ldexp(frexp(value, &binary_exponent), 53);
  int places = (int)cn_max(0, 53 - __builtin_ctzll(mantissa) - binary_exponent);
  number.integer_bits = places ? (int)floor(log2(value) + places * log2(10)) + 1 : binary_exponent;
  number.integer_digits = number.exponent + 1 + places;
  return number;
}

// LLVM first cuts off what it estimates to be surplus digits, and only then rounds half up.
static decimal shorten(decimal number, int precision) {
  int surplus_bits = number.integer_bits - (precision * 196 + 58) / 59;
  int kept = number.integer_digits - (surplus_bits > 0 ? surplus_bits * 59 / 196 : 0);
  bool rounds_up = kept > precision && number.digits[precision] >= '5';
  number.count = (int)cn_min(kept, precision);
  while (number.count && number.digits[number.count - 1] == (rounds_up ? '9' : '0')) number.count--;
  if (!number.count) return (decimal){.digits = "1", .count = 1, .exponent = number.exponent + 1};
  if (rounds_up) number.digits[number.count - 1]++;
  return number;
}

static double value_of(const decimal *number) {
  char text[2 * EXACT_DIGITS];
  (void)snprintf(text, sizeof text, "%.*se%d", number->count, number->digits,
                 number->exponent + 1 - number->count);
  return strtod(text, NULL);
}

static void print_short_float(cn_printer *printer, const decimal *number) {
  cn_print_character(printer, number->digits[0]);
  cn_print_character(printer, '.');
  cn_print_text(printer, (cairn_text){number->digits + 1, (size_t)number->count - 1});
  print_repeated(printer, '0', (size_t)(SHORT_DIGITS + 1 - number->count));
  cn_print(printer, number->exponent < 0 ? "e-" : "e+");
  if (abs(number->exponent) < 10) cn_print_character(printer, '0');
  cn_print_integer(printer, abs(number->exponent));
}

// False if the number would have no point, and so read as an integer.
static bool print_long_float(cn_printer *printer, const decimal *number, int precision, const char *sign) {
  enum { MOST_PADDING = 3 };
  int whole = number->exponent + 1, zeros = whole - number->count;
  const char *digits = number->digits;
  if (zeros >= 0 ? zeros > MOST_PADDING || whole > precision : -number->exponent > MOST_PADDING)
    cn_printf(printer, "%s%c.%.*s%sE%+d", sign, digits[0], number->count - 1, digits + 1,
              number->count == 1 ? "0" : "", number->exponent);
  else if (zeros >= 0)
    return false;
  else if (whole > 0)
    cn_printf(printer, "%s%.*s.%.*s", sign, whole, digits, number->count - whole, digits + whole);
  else
    cn_printf(printer, "%s0.%.*s%.*s", sign, -whole, "000", number->count, digits);
  return true;
}

// Whether `brief` has every digit of `exact`.
static bool is_complete(const decimal *brief, const decimal *exact) {
  for (int i = 0; i < exact->count; i++)
    if (exact->digits[i] != (i < brief->count ? brief->digits[i] : '0')) return false;
  return true;
}

static bool print_decimal_float(cn_printer *printer, cn_float_format format, double value) {
  bool is_wide = cn_float_layout_of(format)->width > 64;
  if (!isfinite(value)) return false;
  const char *sign = signbit(value) ? "-" : "";
  decimal exact = {.digits = "0", .count = 1}, brief = exact;
  if (value != 0) {
    exact = expand(fabs(value), is_wide ? WIDE_EXACT_DIGITS : EXACT_DIGITS);
    brief = shorten(exact, SHORT_DIGITS);
  }
  if (is_wide
          ? is_complete(&brief, &exact)
          : cn_float_encode(format, copysign(value_of(&brief), value)) == cn_float_encode(format, value)) {
    cn_print(printer, sign);
    print_short_float(printer, &brief);
    return true;
  }
  int precision = 2 + (cn_float_layout_of(format)->mantissa_bits + 1) * 59 / 196;
  decimal full = shorten(exact, precision);
  return print_long_float(printer, &full, precision, sign);
}

static bool print_float(cn_printer *printer, cn_float_format format, uint64_t bits) {
  if (print_decimal_float(printer, format, cn_float_decode(format, bits))) return true;
  cn_printf(printer, "0x%llX", (unsigned long long)bits);
  return false;
}

// Decimals are read as doubles, so a number that no double holds is written as its bits.
static bool print_wide_float(cn_printer *printer, cn_float_format format, const char *bytes) {
  cn_wide_float bits;
  memcpy(&bits, bytes, sizeof bits);
  double value = cn_wide_float_decode(format, bits);
  cn_wide_float again = cn_wide_float_encode(format, value);
  if (again.low == bits.low && again.high == bits.high && print_decimal_float(printer, format, value))
    return true;
  if (bits.high)
    cn_printf(printer, "0x%llX%016llX", (unsigned long long)bits.high, (unsigned long long)bits.low);
  else
    cn_printf(printer, "0x%llX", (unsigned long long)bits.low);
  return false;
}

void cn_print_double(cn_printer *printer, double value) {
  print_float(printer, CN_F64, cn_float_encode(CN_F64, value));
}

bool cn_print_scalar(cn_printer *printer, cn_type type, const char *bytes) {
  if (cn_type_is_wide_float(type)) return print_wide_float(printer, type->format, bytes);
  if (type->width > 64) {
    print_wide_integer(printer, type, bytes);
    return true;
  }
  uint64_t bits = 0;
  memcpy(&bits, bytes, (size_t)cn_element_bytes(type));
  if (type->kind == CN_TYPE_FLOAT) return print_float(printer, type->format, bits);
  unsigned spare_bits = (64 - type->width) % 64;
  if (type == type->context->i1)
    cn_print(printer, bits ? "true" : "false");
  else if (type->signedness == CN_UNSIGNED)
    cn_print_unsigned(printer, bits << spare_bits >> spare_bits);
  else
    cn_print_integer(printer, (int64_t)(bits << spare_bits) >> spare_bits);
  return true;
}
