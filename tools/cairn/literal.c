// Tensors as text: 2x2xf32=1,2,3,4. One value fills the whole tensor. A complex value is two numbers, and
// brackets may group values for the eye.
#include "arrays.h"
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

static const char separators[] = ", \t\r\n[]()";

static cairn_status *parse_type(cn_arena *arena, const char *text, stored_array *array) {
  CN_LIST(int64_t) shape = {0};
  while (isdigit((unsigned char)*text)) {
    char *end;
    CN_PUSH(arena, &shape, strtoll(text, &end, 10));
    if (*end != 'x') return ARRAY_ERROR(array->name, "needs a type such as 2x3xf32 before its '='");
    text = end + 1;
  }
  cairn_text name = {text, strcspn(text, " =")};
  cairn_element element = 0;
  while (element < CAIRN_ELEMENT_COUNT && !cn_text_is(name, cairn_element_name(element))) element++;
  if (element == CAIRN_ELEMENT_COUNT)
    return ARRAY_ERROR(array->name, "has the unknown element type '%.*s'", CN_SHOW(name));
  array->type = (cairn_type){element, shape.count, shape.items};
  if (shape.count > CN_MAX_RANK || cairn_type_bytes(array->type) > CN_MAX_TENSOR_BYTES)
    return ARRAY_ERROR(array->name, "is too large");
  return NULL;
}

static bool parse_float(const char *word, cn_float_format format, uint64_t *out_bits) {
  char *end;
  errno = 0;
  double value = strtod(word, &end);
  *out_bits = cn_float_encode(format, value);
  bool was_finite = isfinite(value) || errno == ERANGE;
  return !*end && was_finite == (bool)isfinite(cn_float_decode(format, *out_bits));
}

static bool parse_integer(const char *word, const cn_element_info *info, uint64_t *out_bits) {
  if (info->class == CN_CLASS_BOOLEAN && (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0)) {
    *out_bits = tolower((unsigned char)*word) == 't';
    return true;
  }
  char *end;
  errno = 0;
  uint64_t largest = UINT64_MAX >> (64 - info->width);
  if (info->class != CN_CLASS_SIGNED) {
    *out_bits = strtoull(word, &end, 10);
    return !*end && !errno && *word != '-' && *out_bits <= largest;
  }
  int64_t value = strtoll(word, &end, 10);
  *out_bits = (uint64_t)value;
  return !*end && !errno && (uint64_t)(value < 0 ? ~value : value) <= largest / 2;
}

cairn_status *open_literal(array_list *list, const char *literal) {
  enum { QUOTED_BYTES = 40 };
  const char *ellipsis = strlen(literal) > QUOTED_BYTES ? "..." : "";
  stored_array array = {.name =
                            cn_text_format(list->arena, "'%.*s%s'", QUOTED_BYTES, literal, ellipsis).data};
  CN_TRY(parse_type(list->arena, literal, &array));
  const cn_element_info *info = cn_element_info_of(array.type.element);

  CN_LIST(uint64_t) numbers = {0};
  char *rest = (char *)cn_text_copy(list->arena, cn_text(strchr(literal, '=') + 1)).data;
  for (const char *word; (word = strtok_r(rest, separators, &rest));) {
    uint64_t bits;
    if (!(info->class >= CN_CLASS_FLOAT ? parse_float(word, info->format, &bits)
                                        : parse_integer(word, info, &bits)))
      return ARRAY_ERROR(array.name, "holds '%s', which is not a value of type %s", word, info->name);
    CN_PUSH(list->arena, &numbers, bits);
  }
  size_t count = cn_number_count(array.type);
  if (numbers.count != count && numbers.count != cn_number_count((cairn_type){array.type.element}))
    return ARRAY_ERROR(array.name, "holds %zu numbers, but its type needs %zu", numbers.count, count);

  cairn_tensor tensor = {array.type, cn_arena_allocate_aligned(list->arena, cairn_type_bytes(array.type))};
  for (size_t i = 0; i < count; i++) cn_set_number_bits(tensor, i, numbers.items[i % numbers.count]);
  array.bytes.memory = tensor.data;
  CN_PUSH(list->arena, list, array);
  return NULL;
}

void print_literal(cairn_tensor tensor) {
  enum { MOST_ELEMENTS = 256, ELEMENTS_AT_EACH_END = 8 };
  size_t parts = cn_number_count((cairn_type){tensor.type.element}),
         count = cn_number_count(tensor.type) / parts;
  printf("%s=", cn_type_label(tensor.type).text);
  for (size_t i = 0; i < count; i++) {
    if (i) putchar(',');
    if (count > MOST_ELEMENTS && i == ELEMENTS_AT_EACH_END) {
      fputs("...,", stdout);
      i = count - ELEMENTS_AT_EACH_END;
    }
    if (parts == 2)
      printf("(%s,%s)", cn_number_label(tensor, 2 * i).text, cn_number_label(tensor, 2 * i + 1).text);
    else
      fputs(cn_number_label(tensor, i).text, stdout);
  }
  putchar('\n');
}
