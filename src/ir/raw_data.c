// Converts between a dense attribute's data and the layout of MLIR's files.
#include "ir/raw_data.h"

// The numbers of a dense attribute. A complex element is two of them.
typedef struct layout {
  size_t width;
  size_t bytes, raw_bytes; // Of one number.
  size_t parts;            // Numbers in one element.
} layout;

static cn_type number_type(cn_type shaped) {
  return shaped->element->kind == CN_TYPE_COMPLEX ? shaped->element->element : shaped->element;
}

static layout layout_of(cn_type shaped) {
  cn_type number = number_type(shaped);
  size_t bytes = (size_t)cn_element_bytes(number);
  size_t raw_bytes = number->kind == CN_TYPE_FLOAT && number->width <= 64
                         ? bytes
                         : (size_t)cn_max(1, (number->width + 7) / 8);
  return (layout){number->width, bytes, raw_bytes, number == shaped->element ? 1 : 2};
}

static bool is_packed(layout numbers) { return numbers.width == 1 && numbers.parts == 1; }

bool cn_type_holds_dense_data(cn_type type) {
  if (!cn_type_is_shaped(type) || !cn_type_is_static(type)) return false;
  cn_type_kind kind = number_type(type)->kind;
  return kind == CN_TYPE_INTEGER || kind == CN_TYPE_INDEX || kind == CN_TYPE_FLOAT;
}

bool cn_type_holds_array_data(cn_type element) {
  return (element->kind == CN_TYPE_INTEGER || element->kind == CN_TYPE_FLOAT) &&
         (element->width == 1 || element->width % 8 == 0);
}

// One copy of `element` for each element of `type`.
static cairn_text repeat(cn_arena *arena, cairn_text element, cn_type type) {
  size_t count = (size_t)cn_element_count(type);
  char *copies = cn_arena_allocate(arena, count, element.size);
  for (size_t i = 0; i < count; i++) memcpy(copies + i * element.size, element.data, element.size);
  return (cairn_text){copies, count * element.size};
}

static cn_attr unpack_bits(cn_type type, cairn_text raw, size_t count) {
  char *data = cn_arena_allocate_aligned(&type->context->constants, count);
  for (size_t i = 0; i < count; i++) data[i] = (char)((unsigned char)raw.data[i / 8] >> i % 8 & 1);
  return cn_dense_attr_in_place(type, (cairn_text){data, count});
}

static cn_attr widen(cn_type type, cairn_text raw, layout numbers) {
  size_t count = raw.size / numbers.raw_bytes, whole_bytes = numbers.width / 8;
  char *data = cn_arena_allocate_aligned(&type->context->constants, count * numbers.bytes);
  memset(data, 0, count * numbers.bytes);
  for (size_t i = 0; i < count; i++) {
    const char *from = raw.data + i * numbers.raw_bytes;
    char *to = data + i * numbers.bytes;
    memcpy(to, from, whole_bytes);
    if (numbers.width % 8) to[whole_bytes] = (char)(from[whole_bytes] & ((1 << numbers.width % 8) - 1));
  }
  return cn_dense_attr_in_place(type, (cairn_text){data, count * numbers.bytes});
}

cn_attr cn_dense_from_raw(cn_type type, cairn_text raw, bool raw_lasts) {
  layout numbers = layout_of(type);
  size_t count = (size_t)cn_element_count(type), element_bytes = numbers.raw_bytes * numbers.parts;
  bool is_whole = raw.size % element_bytes == 0 && raw.size / element_bytes == count;
  if (is_packed(numbers) && !is_whole && raw.size == (count + 7) / 8) return unpack_bits(type, raw, count);
  if (!is_whole && raw.size != element_bytes) return NULL;
  if (numbers.width != numbers.bytes * 8) return widen(type, raw, numbers);
  return raw_lasts && (uintptr_t)raw.data % numbers.bytes == 0 ? cn_dense_attr_in_place(type, raw)
                                                               : cn_dense_attr(type, raw);
}

cn_attr cn_dense_array_from(cn_attr dense) {
  cairn_text data =
      cn_attr_is_splat(dense) ? repeat(dense->context->arena, dense->data, dense->type) : dense->data;
  return cn_attr_get(
      dense->context,
      &(struct cn_attr_storage){.kind = CN_ATTR_DENSE_ARRAY, .type = dense->type->element, .data = data});
}

static cairn_text pack_bits(cn_arena *arena, cn_attr dense) {
  if (cn_attr_is_splat(dense)) return (cairn_text){dense->data.data[0] ? "\xFF" : "", 1};
  size_t size = (dense->data.size + 7) / 8;
  char *raw = CN_NEW(arena, char, size);
  for (size_t i = 0; i < dense->data.size; i++)
    raw[i / 8] = (char)(raw[i / 8] | dense->data.data[i] << i % 8);
  return (cairn_text){raw, size};
}

static cairn_text narrow(cn_arena *arena, cairn_text data, layout numbers) {
  if (numbers.raw_bytes == numbers.bytes) return data;
  size_t count = data.size / numbers.bytes;
  char *raw = cn_arena_allocate(arena, count, numbers.raw_bytes);
  for (size_t i = 0; i < count; i++)
    memcpy(raw + i * numbers.raw_bytes, data.data + i * numbers.bytes, numbers.raw_bytes);
  return (cairn_text){raw, count * numbers.raw_bytes};
}

cairn_text cn_dense_to_raw(cn_arena *arena, cn_attr dense) {
  layout numbers = layout_of(dense->type);
  return is_packed(numbers) ? pack_bits(arena, dense) : narrow(arena, dense->data, numbers);
}

cairn_text cn_dense_to_blob(cn_arena *arena, cn_attr dense) {
  cairn_text raw = narrow(arena, dense->data, layout_of(dense->type));
  return cn_attr_is_splat(dense) ? repeat(arena, raw, dense->type) : raw;
}

cn_attr cn_resource_attr(cn_type type, cairn_text name, cn_attr contents, uint64_t alignment) {
  cn_attr children[] = {cn_string_attr(type->context, name), contents};
  return cn_attr_get(type->context, &(struct cn_attr_storage){.kind = CN_ATTR_RESOURCE,
                                                              .type = type,
                                                              .integer = (int64_t)alignment,
                                                              .children = {children, contents ? 2 : 1}});
}

cn_attr cn_scalar_from_bytes(cn_type type, const char *bytes) {
  uint64_t bits = 0;
  size_t size = (size_t)cn_element_bytes(type);
  memcpy(&bits, bytes, size < sizeof bits ? size : sizeof bits);
  if (type->width <= 64) return cn_bits_attr(type, bits);
  if (type->kind == CN_TYPE_FLOAT) return cn_wide_float_attr(type, bytes);
  return cn_attr_get(type->context, &(struct cn_attr_storage){.kind = CN_ATTR_INTEGER,
                                                              .type = type,
                                                              .integer = (int64_t)bits,
                                                              .data = {bytes, size}});
}

void cn_negate_bytes(unsigned char *bytes, size_t width) {
  size_t size = (width + 7) / 8;
  unsigned carry = 1;
  for (size_t i = 0; i < size; i++, carry >>= 8) {
    carry += 0xFFU - bytes[i];
    bytes[i] = (unsigned char)carry;
  }
  bytes[size - 1] &= 0xFFU >> (size * 8 - width);
}
