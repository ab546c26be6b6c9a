// The table of element types, and access to single numbers of any of them.
#include "runtime/element.h"
#include "support/integers.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cn_element_info elements[CAIRN_ELEMENT_COUNT] = {
    [CAIRN_I1] = {"i1", CN_CLASS_BOOLEAN, 1},
    [CAIRN_I2] = {"i2", CN_CLASS_SIGNED, 2},
    [CAIRN_I4] = {"i4", CN_CLASS_SIGNED, 4},
    [CAIRN_I8] = {"i8", CN_CLASS_SIGNED, 8},
    [CAIRN_I16] = {"i16", CN_CLASS_SIGNED, 16},
    [CAIRN_I32] = {"i32", CN_CLASS_SIGNED, 32},
    [CAIRN_I64] = {"i64", CN_CLASS_SIGNED, 64},
    [CAIRN_UI2] = {"ui2", CN_CLASS_UNSIGNED, 2},
    [CAIRN_UI4] = {"ui4", CN_CLASS_UNSIGNED, 4},
    [CAIRN_UI8] = {"ui8", CN_CLASS_UNSIGNED, 8},
    [CAIRN_UI16] = {"ui16", CN_CLASS_UNSIGNED, 16},
    [CAIRN_UI32] = {"ui32", CN_CLASS_UNSIGNED, 32},
    [CAIRN_UI64] = {"ui64", CN_CLASS_UNSIGNED, 64},
    [CAIRN_F4E2M1FN] = {"f4E2M1FN", CN_CLASS_FLOAT, 4, CN_F4E2M1FN},
    [CAIRN_F6E2M3FN] = {"f6E2M3FN", CN_CLASS_FLOAT, 6, CN_F6E2M3FN},
    [CAIRN_F6E3M2FN] = {"f6E3M2FN", CN_CLASS_FLOAT, 6, CN_F6E3M2FN},
    [CAIRN_F8E3M4] = {"f8E3M4", CN_CLASS_FLOAT, 8, CN_F8E3M4},
    [CAIRN_F8E4M3] = {"f8E4M3", CN_CLASS_FLOAT, 8, CN_F8E4M3},
    [CAIRN_F8E4M3B11FNUZ] = {"f8E4M3B11FNUZ", CN_CLASS_FLOAT, 8, CN_F8E4M3B11FNUZ},
    [CAIRN_F8E4M3FN] = {"f8E4M3FN", CN_CLASS_FLOAT, 8, CN_F8E4M3FN},
    [CAIRN_F8E4M3FNUZ] = {"f8E4M3FNUZ", CN_CLASS_FLOAT, 8, CN_F8E4M3FNUZ},
    [CAIRN_F8E5M2] = {"f8E5M2", CN_CLASS_FLOAT, 8, CN_F8E5M2},
    [CAIRN_F8E5M2FNUZ] = {"f8E5M2FNUZ", CN_CLASS_FLOAT, 8, CN_F8E5M2FNUZ},
    [CAIRN_F8E8M0FNU] = {"f8E8M0FNU", CN_CLASS_FLOAT, 8, CN_F8E8M0FNU},
    [CAIRN_BF16] = {"bf16", CN_CLASS_FLOAT, 16, CN_BF16},
    [CAIRN_F16] = {"f16", CN_CLASS_FLOAT, 16, CN_F16},
    [CAIRN_F32] = {"f32", CN_CLASS_FLOAT, 32, CN_F32},
    [CAIRN_F64] = {"f64", CN_CLASS_FLOAT, 64, CN_F64},
    [CAIRN_COMPLEX_F32] = {"complex<f32>", CN_CLASS_COMPLEX, 32, CN_F32},
    [CAIRN_COMPLEX_F64] = {"complex<f64>", CN_CLASS_COMPLEX, 64, CN_F64},
};

const cn_element_info *cn_element_info_of(cairn_element element) { return &elements[element]; }

static size_t number_bytes(cairn_element element) { return (elements[element].width + 7) / 8; }

static size_t numbers_per_element(cairn_element element) {
  return elements[element].class == CN_CLASS_COMPLEX ? 2 : 1;
}

const char *cairn_element_name(cairn_element element) { return elements[element].name; }

size_t cairn_element_bytes(cairn_element element) {
  return number_bytes(element) * numbers_per_element(element);
}

static cn_i64s shape_of(cairn_type type) { return (cn_i64s){type.shape, type.rank}; }

bool cn_type_is_open(cairn_type type) { return cn_i64s_contains(shape_of(type), CAIRN_DYNAMIC); }

bool cn_type_fits(cairn_type given, cairn_type wanted) {
  bool fits = given.element == wanted.element && given.rank == wanted.rank;
  for (size_t i = 0; fits && i < given.rank; i++)
    fits = given.shape[i] == wanted.shape[i] || (wanted.shape[i] == CAIRN_DYNAMIC && given.shape[i] >= 0);
  return fits;
}

size_t cairn_type_bytes(cairn_type type) {
  if (cn_type_is_open(type)) return 0;
  int64_t count = cn_i64s_product(shape_of(type));
  size_t bytes;
  bool overflows = __builtin_mul_overflow(count, cairn_element_bytes(type.element), &bytes);
  return overflows || count == INT64_MAX ? SIZE_MAX : bytes;
}

bool cn_types_match(cairn_type a, cairn_type b) {
  return a.element == b.element && cn_i64s_equal(shape_of(a), shape_of(b));
}

size_t cn_number_count(cairn_type type) { return cairn_type_bytes(type) / number_bytes(type.element); }

uint64_t cn_number_bits(cairn_tensor tensor, size_t position) {
  const cn_element_info *info = &elements[tensor.type.element];
  size_t size = number_bytes(tensor.type.element);
  uint64_t bits = 0;
  memcpy(&bits, (const char *)tensor.data + position * size, size);
  int spare = 64 - info->width;
  bits <<= spare;
  return info->class == CN_CLASS_SIGNED ? (uint64_t)((int64_t)bits >> spare) : bits >> spare;
}

double cn_number_value(cairn_tensor tensor, size_t position) {
  const cn_element_info *info = &elements[tensor.type.element];
  uint64_t bits = cn_number_bits(tensor, position);
  if (info->class >= CN_CLASS_FLOAT) return cn_float_decode(info->format, bits);
  return info->class == CN_CLASS_SIGNED ? (double)(int64_t)bits : (double)bits;
}

void cn_set_number_bits(cairn_tensor tensor, size_t position, uint64_t bits) {
  size_t size = number_bytes(tensor.type.element);
  bits &= UINT64_MAX >> (64 - elements[tensor.type.element].width);
  memcpy((char *)tensor.data + position * size, &bits, size);
}

CN_PRINTF(2, 3) static void append(cn_label *label, const char *format, ...) {
  size_t used = strlen(label->text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(label->text + used, sizeof label->text - used, format, arguments);
  va_end(arguments);
}

cn_label cn_type_label(cairn_type type) {
  cn_label label = {""};
  for (size_t i = 0; i < type.rank; i++)
    append(&label, type.shape[i] == CAIRN_DYNAMIC ? "?x" : "%" PRId64 "x", type.shape[i]);
  append(&label, "%s", elements[type.element].name);
  return label;
}

static cn_label float_label(cn_float_format format, uint64_t bits) {
  enum { DIGITS_OF_F64 = 17 };
  double value = cn_float_decode(format, bits);
  if (isnan(value)) return (cn_label){"nan"};
  // With fewer digits than its whole part has, %g would write 100 as 1e+02.
  int digits = fabs(value) >= 1 && fabs(value) < 1e7 ? 1 + (int)log10(fabs(value)) : 1;
  cn_label label;
  do snprintf(label.text, sizeof label.text, "%.*g", digits, value);
  while (cn_float_encode(format, strtod(label.text, NULL)) != bits && digits++ < DIGITS_OF_F64);
  return label;
}

cn_label cn_number_label(cairn_tensor tensor, size_t position) {
  const cn_element_info *info = &elements[tensor.type.element];
  uint64_t bits = cn_number_bits(tensor, position);
  cn_label label = {""};
  switch (info->class) {
  case CN_CLASS_BOOLEAN: append(&label, "%s", bits ? "true" : "false"); break;
  case CN_CLASS_SIGNED: append(&label, "%" PRId64, (int64_t)bits); break;
  case CN_CLASS_UNSIGNED: append(&label, "%" PRIu64, bits); break;
  case CN_CLASS_FLOAT:
  case CN_CLASS_COMPLEX: label = float_label(info->format, bits); break;
  }
  return label;
}

cn_label cn_index_label(cairn_type type, size_t position) {
  cn_label label = {"["};
  size_t stride = cn_number_count(type);
  for (size_t i = 0; i < type.rank; i++) {
    stride /= type.shape[i];
    append(&label, "%s%zu", i ? ", " : "", position / stride % type.shape[i]);
  }
  append(&label, "]");
  return label;
}
