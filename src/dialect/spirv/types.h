// The types of the spirv dialect, and which builtin types SPIR-V has.
#ifndef CN_SPIRV_TYPES_H
#define CN_SPIRV_TYPES_H
#include "dialect/spirv/ops.h"

cn_type cn_spirv_pointer_type(cn_type pointee, int64_t storage_class);
cn_type cn_spirv_array_type(int64_t size, cn_type element, int64_t stride);
cn_type cn_spirv_struct_type(cn_context *context, cn_types members, cn_i64s offsets, bool is_block);

static inline cn_type cn_spirv_pointee(cn_type pointer) {
  return cn_spirv_ptr_get_pointee(pointer->parameters);
}
static inline int64_t cn_spirv_storage_class(cn_type pointer) {
  return cn_spirv_ptr_get_storage_class(pointer->parameters);
}
// Of a vector, an array of known length, or a struct; otherwise zero.
int64_t cn_spirv_part_count(cn_type composite);
// Null if there is no such part.
cn_type cn_spirv_part_type(cn_type composite, int64_t position);
// Whether SPIR-V has values of this type.
bool cn_spirv_has_type(cn_type type);
#endif
