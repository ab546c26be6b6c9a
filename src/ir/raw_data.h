// Constants as MLIR's files store them, in hexadecimal text and in bytecode. That layout differs from a dense
// attribute's in two ways: i1 elements are packed eight to a byte, and wider ones are padded only to bytes.
#ifndef CN_RAW_DATA_H
#define CN_RAW_DATA_H
#include "ir/attr.h"

// Whether `type` has a static shape, and elements that a dense attribute can hold.
bool cn_type_holds_dense_data(cn_type type);
bool cn_type_holds_array_data(cn_type element);
// `raw` holds every element or one. If it lasts as long as context->constants does, it is used in place where
// it can be. Returns null if its size does not suit the type.
cn_attr cn_dense_from_raw(cn_type type, cairn_text raw, bool raw_lasts);
// The array<...> with the same elements.
cn_attr cn_dense_array_from(cn_attr dense);
cairn_text cn_dense_to_raw(cn_arena *arena, cn_attr dense);
// A resource's blob is the same, but holds every element of a splat and gives each i1 a byte.
cairn_text cn_dense_to_blob(cn_arena *arena, cn_attr dense);

#define CN_ELIDED_RESOURCE "__elided__"
enum { CN_MAX_BLOB_ALIGNMENT = 1 << 21 };

// `contents` is a dense attribute, or null for a resource that was elided.
cn_attr cn_resource_attr(cn_type type, cairn_text name, cn_attr contents, uint64_t alignment);
static inline cn_attr cn_resource_contents(cn_attr resource) {
  return resource->children.count > 1 ? resource->children.items[1] : NULL;
}

static inline bool cn_is_blob_alignment(uint64_t alignment) {
  return alignment && !(alignment & (alignment - 1)) && alignment <= CN_MAX_BLOB_ALIGNMENT;
}

// The integer or float attribute whose cn_element_bytes(type) bytes these are.
cn_attr cn_scalar_from_bytes(cn_type type, const char *bytes);
// Negates a little-endian integer of `width` bits.
void cn_negate_bytes(unsigned char *bytes, size_t width);
#endif
