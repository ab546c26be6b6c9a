// NumPy's .npy format: a magic string, a version, the length of a header, the header, which is a
// Python dictionary, and the data.
#include "arrays.h"
#include "support/integers.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

// A kind and a size in bytes, as in a dtype's description.
static const char *const dtypes[CAIRN_ELEMENT_COUNT] = {
    [CAIRN_I1] = "b1",          [CAIRN_I8] = "i1",           [CAIRN_I16] = "i2",  [CAIRN_I32] = "i4",
    [CAIRN_I64] = "i8",         [CAIRN_UI8] = "u1",          [CAIRN_UI16] = "u2", [CAIRN_UI32] = "u4",
    [CAIRN_UI64] = "u8",        [CAIRN_F16] = "f2",          [CAIRN_F32] = "f4",  [CAIRN_F64] = "f8",
    [CAIRN_COMPLEX_F32] = "c8", [CAIRN_COMPLEX_F64] = "c16",
};

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, LONGEST_HEADER = 1 << 16 };

bool numpy_has(cairn_element element) { return dtypes[element]; }

static const char *skip_spaces(const char *text) {
  while (isspace((unsigned char)*text)) text++;
  return text;
}

// Where the value of `key` starts, or an empty string.
static const char *find_value(const char *header, const char *key) {
  const char *found = strstr(header, key);
  const char *colon = found ? strchr(found, ':') : NULL;
  return colon ? skip_spaces(colon + 1) : "";
}

static cairn_status *parse_dtype(const char *value, stored_array *array) {
  if (*value == '[') return ARRAY_ERROR(array->name, "holds records, not numbers");
  if (*value != '\'' && *value != '"') return ARRAY_ERROR(array->name, "has no dtype in its header");
  const char *start = value + 1 + (value[1] && strchr("<>|=", value[1]));
  cairn_text dtype = {start, strcspn(start, "'\"")};

  // ml_dtypes' types describe themselves as plain bytes, but for float8_e5m2.
  array->is_untyped = cn_text_is(dtype, "V2") || cn_text_is(dtype, "V1") || cn_text_is(dtype, "f1");
  cairn_element element = 0;
  if (array->is_untyped)
    element = start[1] == '2' ? CAIRN_BF16 : CAIRN_F8E5M2;
  else
    while (element < CAIRN_ELEMENT_COUNT && !(dtypes[element] && cn_text_is(dtype, dtypes[element])))
      element++;
  if (element == CAIRN_ELEMENT_COUNT)
    return ARRAY_ERROR(array->name, "has the dtype '%.*s', which is no tensor's element type",
                       CN_SHOW(dtype));
  array->type.element = element;
  array->is_big_endian = value[1] == '>' && cairn_element_bytes(element) > 1;
  return NULL;
}

static cairn_status *parse_shape(cn_arena *arena, const char *value, stored_array *array) {
  if (*value != '(') return ARRAY_ERROR(array->name, "has no shape in its header");
  CN_LIST(int64_t) shape = {0};
  for (value = skip_spaces(value + 1); *value != ')'; value = skip_spaces(value + (*value == ','))) {
    if (!isdigit((unsigned char)*value))
      return ARRAY_ERROR(array->name, "has a malformed shape in its header");
    if (shape.count == CN_MAX_RANK)
      return ARRAY_ERROR(array->name, "has more than %d dimensions", CN_MAX_RANK);
    char *end;
    CN_PUSH(arena, &shape, strtoll(value, &end, 10));
    value = skip_spaces(end + (*end == 'L')); // Python 2 marked long integers.
  }
  array->type.shape = shape.items;
  array->type.rank = shape.count;
  return NULL;
}

// Moves the array's offset to its data.
static cairn_status *read_header(cn_arena *arena, stored_array *array, const char **out_header) {
  unsigned char start[MAGIC_BYTES + 6];
  CN_TRY(read_bytes(array->name, array->bytes, start, sizeof start));
  if (memcmp(start, magic, MAGIC_BYTES) != 0) return ARRAY_ERROR(array->name, "is not a NumPy array");
  int version = start[MAGIC_BYTES];
  if (version < 1 || version > 3) return ARRAY_ERROR(array->name, "has the unknown .npy version %d", version);

  size_t length = 0, length_bytes = version == 1 ? 2 : 4;
  memcpy(&length, start + MAGIC_BYTES + 2, length_bytes);
  if (length > LONGEST_HEADER)
    return ARRAY_ERROR(array->name, "has a header of %zu bytes, which is too long", length);
  char *header = CN_NEW(arena, char, length + 1);
  array->bytes.offset = MAGIC_BYTES + 2 + length_bytes;
  CN_TRY(read_bytes(array->name, array->bytes, header, length));
  array->bytes.offset += length;
  *out_header = header;
  return NULL;
}

cairn_status *open_npy(array_list *list, const char *name, array_bytes bytes, uint64_t available) {
  stored_array array = {.name = name, .bytes = bytes};
  const char *header = "";
  CN_TRY(read_header(list->arena, &array, &header));
  CN_TRY(parse_dtype(find_value(header, "descr"), &array));
  CN_TRY(parse_shape(list->arena, find_value(header, "shape"), &array));
  const char *order = find_value(header, "fortran_order");
  array.is_column_major = strncmp(order, "True", 4) == 0;
  if (!array.is_column_major && strncmp(order, "False", 5) != 0)
    return ARRAY_ERROR(name, "has no fortran_order in its header");

  uint64_t size = available - array.bytes.offset;
  if (size < cairn_type_bytes(array.type))
    return ARRAY_ERROR(name, "is cut short: it has %" PRIu64 " bytes of data for a %s", size,
                       cn_type_label(array.type).text);
  // Saving twice to one open file gives this. Taking only the first array would hide the mistake.
  if (size > cairn_type_bytes(array.type))
    return ARRAY_ERROR(name, "has more data than its %s; several arrays belong in an .npz file",
                       cn_type_label(array.type).text);
  CN_PUSH(list->arena, list, array);
  return NULL;
}

cairn_text npy_header(cn_arena *arena, cairn_type type) {
  cn_buffer text = {.arena = arena};
  cn_buffer_format(&text, "%s\x01%c..", magic, 0); // The dots make room for the length.
  size_t prefix = text.size;
  if (numpy_has(type.element))
    cn_buffer_format(&text, "{'descr': '<%s', ", dtypes[type.element]);
  else
    cn_buffer_format(&text, "{'descr': '|V%zu', ", cairn_element_bytes(type.element));
  cn_buffer_format(&text, "'fortran_order': False, 'shape': (");
  for (size_t i = 0; i < type.rank; i++) cn_buffer_format(&text, "%" PRId64 ",", type.shape[i]);
  cn_buffer_format(&text, ")}");
  cn_buffer_format(&text, "%*s\n", (int)(63 - text.size % 64), ""); // The data is aligned to 64 bytes.
  uint16_t length = (uint16_t)(text.size - prefix);
  memcpy(text.data + prefix - sizeof length, &length, sizeof length);
  return (cairn_text){text.data, text.size};
}
