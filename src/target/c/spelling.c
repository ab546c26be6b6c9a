// How C spells types and numbers. The short names of types are those that the prelude defines.
#include "dialect/emitc/types.h"
#include "target/c/write.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void cn_write_c_type(cn_buffer *text, cn_type type) {
  if (cn_is_dialect_type(type, &cn_emitc_ptr_def)) {
    cn_type pointee = cn_emitc_inner_type(type);
    if (cn_is_dialect_type(pointee, &cn_emitc_size_t_def))
      cn_buffer_append(text, cn_text("usize"));
    else
      cn_write_c_type(text, pointee);
    cn_buffer_append(text, cn_text(" *"));
  } else if (cn_is_dialect_type(type, &cn_emitc_opaque_def)) {
    cn_buffer_append(text, cn_emitc_opaque_get_value(type->parameters)->data);
  } else if (type->kind == CN_TYPE_DIALECT) {
    cn_buffer_append(text, cn_text("size_t"));
  } else if (type->width == 1) {
    cn_buffer_append(text, cn_text("bool"));
  } else {
    cn_buffer_format(text, "%c%u",
                     type->kind == CN_TYPE_FLOAT       ? 'f'
                     : type->signedness == CN_UNSIGNED ? 'u'
                                                       : 'i',
                     type->width);
  }
}

void cn_write_c_declaration(cn_buffer *text, cn_type type, const char *name) {
  bool is_array = cn_is_dialect_type(type, &cn_emitc_array_def);
  cn_type written =
      is_array || cn_is_dialect_type(type, &cn_emitc_lvalue_def) ? cn_emitc_inner_type(type) : type;
  cn_write_c_type(text, written);
  cn_buffer_format(text, "%s%s", cn_is_dialect_type(written, &cn_emitc_ptr_def) ? "" : " ", name);
  if (is_array) cn_buffer_format(text, "[%" PRId64 "]", cn_emitc_array_get_size(type->parameters));
}

// With the fewest digits that read back exactly. The point is put right whatever the locale is.
static void write_float(cn_buffer *text, double value, bool is_single) {
  char digits[40];
  for (int precision = 6; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, value);
    if ((is_single ? strtof(digits, NULL) : strtod(digits, NULL)) == value) break;
  }
  char *point = strchr(digits, ',');
  if (point) *point = '.';
  cn_buffer_format(text, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", is_single ? "f" : "");
}

void cn_write_c_number(cn_buffer *text, cn_attr number) {
  cn_type type = number->type;
  int64_t value = number->integer;
  bool is_signed = type->kind == CN_TYPE_INTEGER && type->signedness != CN_UNSIGNED;
  if (number->kind == CN_ATTR_FLOAT)
    write_float(text, cn_attr_double(number), type->width == 32);
  else if (type->width == 1)
    cn_buffer_append(text, cn_text(value ? "true" : "false"));
  else if (is_signed && value == INT64_MIN)
    cn_buffer_append(text, cn_text("INT64_MIN"));
  else if (is_signed || (value >= 0 && value <= INT32_MAX))
    cn_buffer_format(text, "%" PRId64, value);
  else if (value < 0 && value >= INT32_MIN)
    cn_buffer_format(text, "(u64)%" PRId64, value);
  else
    cn_buffer_format(text, "%#" PRIx64 "u", (uint64_t)value);
}
