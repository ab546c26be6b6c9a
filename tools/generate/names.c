// C names and C types for what the records describe.
#include "generate.h"
#include <ctype.h>

identifier lower_case(const char *name) {
  identifier result = {0};
  size_t size = 0;
  for (const unsigned char *next = (const unsigned char *)name; *next && size + 2 < sizeof result.text;
       next++) {
    if (size && isupper(*next) && islower(next[-1])) result.text[size++] = '_';
    result.text[size++] = (char)(isalnum(*next) ? tolower(*next) : '_');
  }
  return result;
}

identifier upper_case(const char *name) {
  identifier result = lower_case(name);
  for (char *next = result.text; *next; next++) *next = (char)toupper((unsigned char)*next);
  return result;
}

attr_conversion conversion_of(const cn_field *field) {
  switch (field->constraint) {
  case CN_UNIT_ATTR: return (attr_conversion){"bool", "@ != NULL", "@ ? cn_unit_attr(context) : NULL"};
  case CN_BOOL_ATTR: return (attr_conversion){"bool", "@ && @->integer", "cn_bool_attr(context, @)"};
  case CN_I32_ATTR:
    return (attr_conversion){"int64_t", "@ ? @->integer : 0", "cn_integer_attr(context->i32, @)"};
  case CN_I64_ATTR:
    return (attr_conversion){"int64_t", "@ ? @->integer : 0", "cn_integer_attr(context->i64, @)"};
  case CN_INDEX_ATTR:
    return (attr_conversion){"int64_t", "@ ? @->integer : 0", "cn_integer_attr(context->index, @)"};
  case CN_ENUM_ATTR:
    return (attr_conversion){"int64_t", "@ ? @->integer : 0", "cn_enum_attr(context, &~, @)"};
  case CN_I64_ARRAY: return (attr_conversion){"cn_i64s", "cn_attr_i64s(@)", "cn_i64_array_attr(context, @)"};
  case CN_TYPE_ATTR: return (attr_conversion){"cn_type", "@ ? @->type : NULL", "cn_type_attr(@)"};
  default: return (attr_conversion){"cn_attr", "@", "@"};
  }
}

void write_template(FILE *out, const char *template, const char *value, const char *dialect,
                    const cn_field *field) {
  for (const char *next = template; *next; next++) {
    if (*next == '@')
      fputs(value, out);
    else if (*next == '~')
      fprintf(out, "cn_%s_%s_def", dialect, field->detail);
    else
      fputc(*next, out);
  }
}

size_t count_flexible(cn_fields fields) {
  size_t count = 0;
  for (size_t i = 0; i < fields.count; i++) count += fields.items[i].arity != CN_SINGLE;
  return count;
}
