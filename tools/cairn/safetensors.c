// The safetensors format: the length of a header, the header, which is JSON, and the data.
#include "arrays.h"
#include <stdlib.h>

#ifndef CN_WITHOUT_JANSSON
#include <jansson.h>

static const char *const dtypes[CAIRN_ELEMENT_COUNT] = {
    [CAIRN_I1] = "BOOL",
    [CAIRN_I8] = "I8",
    [CAIRN_I16] = "I16",
    [CAIRN_I32] = "I32",
    [CAIRN_I64] = "I64",
    [CAIRN_UI8] = "U8",
    [CAIRN_UI16] = "U16",
    [CAIRN_UI32] = "U32",
    [CAIRN_UI64] = "U64",
    [CAIRN_F8E4M3FN] = "F8_E4M3",
    [CAIRN_F8E4M3FNUZ] = "F8_E4M3FNUZ",
    [CAIRN_F8E5M2] = "F8_E5M2",
    [CAIRN_F8E5M2FNUZ] = "F8_E5M2FNUZ",
    [CAIRN_F8E8M0FNU] = "F8_E8M0",
    [CAIRN_BF16] = "BF16",
    [CAIRN_F16] = "F16",
    [CAIRN_F32] = "F32",
    [CAIRN_F64] = "F64",
    [CAIRN_COMPLEX_F32] = "C64",
};

static cairn_status *parse_type(cn_arena *arena, const char *dtype, json_t *sizes, stored_array *array) {
  cairn_element element = 0;
  while (element < CAIRN_ELEMENT_COUNT && !(dtypes[element] && strcmp(dtype, dtypes[element]) == 0))
    element++;
  if (element == CAIRN_ELEMENT_COUNT)
    return ARRAY_ERROR(array->name, "has the unsupported dtype '%s'", dtype);
  size_t rank = json_array_size(sizes);
  if (!json_is_array(sizes) || rank > CN_MAX_RANK)
    return ARRAY_ERROR(array->name, "needs a list of up to %d sizes for its shape", CN_MAX_RANK);
  int64_t *shape = CN_NEW(arena, int64_t, rank);
  for (size_t i = 0; i < rank; i++) {
    shape[i] = json_integer_value(json_array_get(sizes, i));
    if (!json_is_integer(json_array_get(sizes, i)) || shape[i] < 0)
      return ARRAY_ERROR(array->name, "has a malformed shape");
  }
  array->type = (cairn_type){element, rank, shape};
  return NULL;
}

// On entry, the array's offset is where the file's data starts.
static cairn_status *parse_entry(cn_arena *arena, json_t *entry, uint64_t available, stored_array *array) {
  const char *dtype;
  json_t *shape;
  json_int_t begin, end;
  json_error_t error;
  if (json_unpack_ex(entry, &error, 0, "{s:s, s:o, s:[II!]}", "dtype", &dtype, "shape", &shape,
                     "data_offsets", &begin, &end))
    return ARRAY_ERROR(array->name, "has a malformed description: %s", error.text);
  CN_TRY(parse_type(arena, dtype, shape, array));
  if (begin < 0 || end < begin || (uint64_t)(end - begin) != cairn_type_bytes(array->type))
    return ARRAY_ERROR(array->name, "has data_offsets that do not fit a %s", cn_type_label(array->type).text);
  if ((uint64_t)end > available - array->bytes.offset) return ARRAY_ERROR(array->name, "is cut short");
  array->bytes.offset += begin;
  return NULL;
}

// By offset. Empty arrays come ahead of the one that starts at the same place, and keep the header's order.
static int compare_places(const void *left, const void *right) {
  const stored_array *a = left, *b = right;
  if (a->bytes.offset != b->bytes.offset) return a->bytes.offset < b->bytes.offset ? -1 : 1;
  int by_size = (cairn_type_bytes(a->type) > 0) - (cairn_type_bytes(b->type) > 0);
  return by_size ? by_size : (a->bytes.member > b->bytes.member) - (a->bytes.member < b->bytes.member);
}

// The format allows no overlaps and no holes. Either means that the header is not the data's.
static cairn_status *check_coverage(const array_list *list, size_t first, const char *path, uint64_t start,
                                    uint64_t end) {
  for (size_t i = first; i < list->count; i++) {
    const stored_array *array = &list->items[i];
    if (array->bytes.offset != start)
      return ARRAY_ERROR(array->name, "does not start where the data before it ends");
    start += cairn_type_bytes(array->type);
  }
  return start == end ? NULL : cn_error(CAIRN_INVALID_ARGUMENT, "'%s' has data after its last array", path);
}

static cairn_status *add_entries(array_list *list, const char *path, json_t *header, array_bytes data,
                                 uint64_t available) {
  size_t first = list->count;
  for (void *item = json_object_iter(header); item;
       item = json_object_iter_next(header, item), data.member++) {
    const char *key = json_object_iter_key(item);
    if (strcmp(key, "__metadata__") == 0) continue;
    stored_array array = {.name = cn_text_format(list->arena, "'%s' in '%s'", key, path).data, .bytes = data};
    CN_TRY(parse_entry(list->arena, json_object_iter_value(item), available, &array));
    CN_PUSH(list->arena, list, array);
  }
  if (list->count > first)
    qsort(list->items + first, list->count - first, sizeof *list->items, compare_places);
  return check_coverage(list, first, path, data.offset, available);
}

cairn_status *open_safetensors(array_list *list, const char *path, FILE *file, uint64_t available) {
  const char *name = cn_text_format(list->arena, "'%s'", path).data;
  uint64_t length;
  CN_TRY(read_bytes(name, (array_bytes){.file = file}, &length, sizeof length));
  if (length > available - sizeof length) return ARRAY_ERROR(name, "is cut short");
  char *text = cn_arena_allocate_aligned(list->arena, length);
  CN_TRY(read_bytes(name, (array_bytes){.file = file, .offset = sizeof length}, text, length));

  json_error_t error;
  json_t *header = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
  if (!header) return ARRAY_ERROR(name, "has a malformed header: %s", error.text);
  cairn_status *status = add_entries(
      list, path, header, (array_bytes){.file = file, .offset = sizeof length + length}, available);
  json_decref(header);
  return status;
}
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
cairn_status *open_safetensors(array_list *list, const char *path, FILE *file, uint64_t available) {
  return cn_built_without("Jansson");
}
#endif
