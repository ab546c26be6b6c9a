#include "ir/op_def.h"
#include <stdlib.h>

typedef struct cn_attr_storage storage;

static uint64_t hash_attr(const storage *attr) {
  uint64_t hash = cn_hash_mix(attr->kind + (uintptr_t)attr->type + (uintptr_t)attr->def, 0);
  hash = cn_hash_mix(hash, (uint64_t)attr->integer);
  for (size_t i = 0; i < attr->children.count; i++) hash = cn_hash_pointer(hash, attr->children.items[i]);
  cairn_text data = attr->data;
  if (!data.size) return hash;
  if (data.size < CN_LARGE_DATA) return cn_hash_bytes(hash, data.data, data.size);
  hash = cn_hash_bytes(hash, data.data, CN_LARGE_DATA / 2);
  return cn_hash_bytes(hash, data.data + data.size - CN_LARGE_DATA / 2, CN_LARGE_DATA / 2);
}

static bool same_attr(const void *item, const void *probe) {
  const storage *a = item, *b = probe;
  if (a->kind != b->kind || a->type != b->type || a->def != b->def || a->integer != b->integer ||
      a->children.count != b->children.count)
    return false;
  for (size_t i = 0; i < a->children.count; i++)
    if (a->children.items[i] != b->children.items[i]) return false;
  return cn_text_equal(a->data, b->data);
}

static cairn_text keep_data(cn_context *context, const storage *attr) {
  if (!attr->data.size) return cn_text("");
  if (attr->kind != CN_ATTR_DENSE || attr->data.size < CN_LARGE_DATA)
    return cn_text_copy(context->arena, attr->data);
  char *copy = cn_arena_allocate_aligned(&context->constants, attr->data.size);
  return (cairn_text){memcpy(copy, attr->data.data, attr->data.size), attr->data.size};
}

static cn_attr unique(cn_context *context, const storage *prototype, bool copy_data) {
  uint64_t hash = hash_attr(prototype);
  storage *attr = cn_set_find(&context->attrs, hash, same_attr, prototype);
  if (attr) return attr;
  attr = cn_arena_copy(context->arena, prototype, 1, sizeof *attr);
  attr->context = context;
  if (copy_data) attr->data = keep_data(context, attr);
  attr->children.items =
      cn_arena_copy(context->arena, attr->children.items, attr->children.count, sizeof(cn_attr));
  cn_set_add(context->arena, &context->attrs, hash, attr);
  return attr;
}

cn_attr cn_attr_get(cn_context *context, const storage *prototype) {
  return unique(context, prototype, true);
}

cn_attr cn_unit_attr(cn_context *context) { return cn_attr_get(context, &(storage){.kind = CN_ATTR_UNIT}); }

static int64_t wrap_integer(cn_type type, int64_t value) {
  if (type->width >= 64) return value;
  if (!type->width) return 0;
  unsigned spare_bits = 64 - type->width;
  uint64_t shifted = (uint64_t)value << spare_bits;
  bool is_unsigned = type->signedness == CN_UNSIGNED || (type->width == 1 && type->signedness == CN_SIGNLESS);
  return is_unsigned ? (int64_t)(shifted >> spare_bits) : (int64_t)shifted >> spare_bits;
}

cn_attr cn_integer_attr(cn_type type, int64_t value) {
  return cn_attr_get(type->context,
                     &(storage){.kind = CN_ATTR_INTEGER, .type = type, .integer = wrap_integer(type, value)});
}

cn_attr cn_bool_attr(cn_context *context, bool value) { return cn_integer_attr(context->i1, value); }

static cn_attr wide_float_attr(cn_type type, cn_wide_float bits) {
  bits.high &= cn_low_bits(type->width - 64);
  storage attr = {.kind = CN_ATTR_FLOAT,
                  .type = type,
                  .integer = (int64_t)bits.low,
                  .data = {(const char *)&bits, sizeof bits}};
  return cn_attr_get(type->context, &attr);
}

static cn_wide_float wide_float_at(const char *bytes) {
  cn_wide_float bits;
  memcpy(&bits, bytes, sizeof bits);
  return bits;
}

cn_attr cn_wide_float_attr(cn_type type, const char *bytes) {
  return wide_float_attr(type, wide_float_at(bytes));
}

cn_attr cn_bits_attr(cn_type type, uint64_t bits) {
  if (cn_type_is_wide_float(type)) return wide_float_attr(type, (cn_wide_float){bits, 0});
  if (type->kind != CN_TYPE_FLOAT) return cn_integer_attr(type, (int64_t)bits);
  storage attr = {.kind = CN_ATTR_FLOAT, .type = type, .integer = (int64_t)(bits & cn_low_bits(type->width))};
  return cn_attr_get(type->context, &attr);
}

cn_attr cn_float_attr(cn_type type, double value) {
  if (type->width > 64) return wide_float_attr(type, cn_wide_float_encode(type->format, value));
  return cn_bits_attr(type, cn_float_encode(type->format, value));
}

double cn_attr_double(cn_attr float_attr) {
  if (float_attr->type->width > 64)
    return cn_wide_float_decode(float_attr->type->format, wide_float_at(float_attr->data.data));
  return cn_float_decode(float_attr->type->format, (uint64_t)float_attr->integer);
}

cn_attr cn_string_attr(cn_context *context, cairn_text text) {
  return cn_attr_get(context, &(storage){.kind = CN_ATTR_STRING, .data = text});
}

cn_attr cn_type_attr(cn_type type) {
  return cn_attr_get(type->context, &(storage){.kind = CN_ATTR_TYPE, .type = type});
}

cn_attr cn_array_attr(cn_context *context, cn_attrs items) {
  return cn_attr_get(context, &(storage){.kind = CN_ATTR_ARRAY, .children = items});
}

cn_attr cn_symbol_attr(cn_attr name) {
  return cn_attr_get(name->context, &(storage){.kind = CN_ATTR_SYMBOL, .children = CN_ATTRS(name)});
}

static cairn_text bytes_of(cn_i64s items) {
  return (cairn_text){(const char *)items.items, items.count * sizeof(int64_t)};
}

cn_attr cn_i64_array_attr(cn_context *context, cn_i64s items) {
  return cn_attr_get(context,
                     &(storage){.kind = CN_ATTR_DENSE_ARRAY, .type = context->i64, .data = bytes_of(items)});
}

cn_i64s cn_attr_i64s(cn_attr attr) {
  if (!attr || !attr->data.size) return CN_NO_I64S;
  return (cn_i64s){(const int64_t *)attr->data.data, attr->data.size / sizeof(int64_t)};
}

cn_attr cn_strided_attr(cn_context *context, int64_t offset, cn_i64s strides) {
  return cn_attr_get(context,
                     &(storage){.kind = CN_ATTR_STRIDED, .integer = offset, .data = bytes_of(strides)});
}

cn_attr cn_enum_attr(cn_context *context, const cn_attr_def *def, int64_t value) {
  if (def->style == CN_STYLE_INTEGER_ENUM) return cn_integer_attr(context->i64, value);
  if (def->style == CN_STYLE_I32_ENUM) return cn_integer_attr(context->i32, value);
  return cn_attr_get(context, &(storage){.kind = CN_ATTR_DIALECT, .def = def, .integer = value});
}

cn_attr cn_dialect_attr(cn_context *context, const cn_attr_def *def, cn_attrs fields) {
  return cn_attr_get(context, &(storage){.kind = CN_ATTR_DIALECT, .def = def, .children = fields});
}

cn_type cn_dialect_type(cn_attr parameters) {
  return cn_type_get(parameters->context,
                     &(struct cn_type_storage){.kind = CN_TYPE_DIALECT, .parameters = parameters});
}

static int compare_entries(const void *a, const void *b) {
  cairn_text left = (*(const cn_attr *)a)->data, right = (*(const cn_attr *)b)->data;
  int order = memcmp(left.data, right.data, left.size < right.size ? left.size : right.size);
  return order ? order : (left.size > right.size) - (left.size < right.size);
}

cn_attr cn_dictionary_attr(cn_context *context, cn_attrs entries) {
  cn_arena_mark mark = cn_arena_here(&context->scratch);
  cn_attr *sorted = cn_arena_copy(&context->scratch, entries.items, entries.count, sizeof(cn_attr));
  qsort(sorted, entries.count / 2, 2 * sizeof(cn_attr), compare_entries);
  cn_attr dictionary =
      cn_attr_get(context, &(storage){.kind = CN_ATTR_DICTIONARY, .children = {sorted, entries.count}});
  cn_arena_rewind(&context->scratch, mark);
  return dictionary;
}

cn_attr cn_dictionary_get(cn_attr dictionary, const char *name) {
  for (size_t i = 0; dictionary && i < dictionary->children.count; i += 2)
    if (cn_text_is(dictionary->children.items[i]->data, name)) return dictionary->children.items[i + 1];
  return NULL;
}

cn_attr cn_dictionary_with(cn_context *context, cn_attr dictionary, const char *name, cn_attr value) {
  cn_attrs old = dictionary ? dictionary->children : CN_NO_ATTRS;
  cn_attr *entries = CN_NEW(context->arena, cn_attr, old.count + 2);
  size_t count = 0;
  for (size_t i = 0; i < old.count; i += 2) {
    if (cn_text_is(old.items[i]->data, name)) continue;
    entries[count++] = old.items[i];
    entries[count++] = old.items[i + 1];
  }
  if (value) {
    entries[count++] = cn_string_attr(context, cn_text(name));
    entries[count++] = value;
  }
  return count ? cn_dictionary_attr(context, (cn_attrs){entries, count}) : NULL;
}

static cn_attr make_dense(cn_type type, cairn_text data, bool copy_data) {
  size_t element = (size_t)cn_element_bytes(type);
  // All elements are equal just when the data equals itself shifted by one of them.
  bool is_splat = data.size >= element && memcmp(data.data, data.data + element, data.size - element) == 0;
  if (is_splat) data.size = element;
  storage attr = {.kind = CN_ATTR_DENSE, .type = type, .integer = is_splat, .data = data};
  return unique(type->context, &attr, copy_data || is_splat);
}

cn_attr cn_dense_attr(cn_type type, cairn_text data) { return make_dense(type, data, true); }

cn_attr cn_dense_attr_in_place(cn_type type, cairn_text data) { return make_dense(type, data, false); }

cn_attr cn_dense_with_type(cn_attr dense, cn_type type) {
  storage reshaped = *dense;
  reshaped.type = type;
  return unique(dense->context, &reshaped, false);
}

cn_attr cn_splat_attr(cn_type type, cn_attr scalar) {
  if (scalar->data.size) return cn_dense_attr(type, scalar->data);
  uint64_t words[2] = {(uint64_t)scalar->integer & cn_low_bits(scalar->type->width)};
  return cn_dense_attr(
      type, (cairn_text){(const char *)words, (size_t)cn_min(cn_element_bytes(type), sizeof words)});
}

static uint64_t element_bits(cn_attr dense, int64_t position) {
  int64_t bytes = cn_element_bytes(dense->type);
  uint64_t bits = 0;
  memcpy(&bits, dense->data.data + (cn_attr_is_splat(dense) ? 0 : position * bytes),
         (size_t)cn_min(bytes, 8));
  return bits;
}

cn_attr cn_dense_element(cn_attr dense, int64_t position) {
  cn_type element = cn_element_type(dense->type);
  if (cn_type_is_wide_float(element))
    return cn_wide_float_attr(
        element, dense->data.data + (cn_attr_is_splat(dense) ? 0 : position * cn_element_bytes(element)));
  return cn_bits_attr(element, element_bits(dense, position));
}

int64_t cn_dense_integer(cn_attr dense, int64_t position) {
  return wrap_integer(cn_element_type(dense->type), (int64_t)element_bits(dense, position));
}

static cn_attr splat_of_ones(cn_type type) {
  cn_type element = cn_element_type(type);
  size_t parts = element->kind == CN_TYPE_COMPLEX ? 2 : 1, size = (size_t)cn_element_bytes(type);
  cn_type part = parts == 2 ? element->element : element;
  cn_attr one = part->kind == CN_TYPE_FLOAT ? cn_float_attr(part, 1) : cn_integer_attr(type->context->i64, 1);
  cairn_text bytes =
      one->data.size ? one->data : (cairn_text){(const char *)&one->integer, sizeof one->integer};
  char *data = CN_NEW(type->context->arena, char, size);
  for (size_t i = 0; i < parts; i++)
    memcpy(data + i * size / parts, bytes.data, (size_t)cn_min((int64_t)(size / parts), (int64_t)bytes.size));
  return cn_dense_attr(type, (cairn_text){data, size});
}

cn_attr cn_dense_contents(cn_attr attr) {
  if (attr->kind != CN_ATTR_RESOURCE) return attr;
  return attr->children.count > 1 && attr->children.items[1] ? attr->children.items[1]
                                                             : splat_of_ones(attr->type);
}

cn_attr cn_dense_integers(cn_type type, cn_i64s elements) {
  size_t size = (size_t)cn_element_bytes(type->element);
  char *data = CN_NEW(type->context->arena, char, size *elements.count);
  for (size_t i = 0; i < elements.count; i++) {
    uint64_t bits = (uint64_t)elements.items[i] & cn_low_bits(type->element->width);
    memcpy(data + i * size, &bits, size < sizeof bits ? size : sizeof bits);
  }
  return cn_dense_attr(type, (cairn_text){data, size * elements.count});
}
