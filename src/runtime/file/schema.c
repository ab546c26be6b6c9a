// The records of a saved executable. A number is never reused or given another meaning. A new field takes an
// odd one if code would go wrong in a runtime that ignored it, and otherwise an even one.
#include "runtime/element.h"
#include "runtime/file/format.h"
#include "support/limits.h"

// These describe members of the struct that THIS names.
#define MEMBER_SIZE(member) sizeof(((THIS *)0)->member)
#define ITEM_SIZE(member) sizeof(*((THIS *)0)->member)
#define ONE(number, kind, member, ...)                                                                       \
  { number, CN_WIRE_##kind, CN_WIRE_ONE, offsetof(THIS, member), MEMBER_SIZE(member), __VA_ARGS__ }
#define COUNTED(number, kind, member, count, ...)                                                            \
  {                                                                                                          \
    number, CN_WIRE_##kind, CN_WIRE_COUNTED, offsetof(THIS, member), ITEM_SIZE(member),                      \
        offsetof(THIS, count), __VA_ARGS__                                                                   \
  }
#define IMPLIED(number, kind, member, count_of)                                                              \
  { number, CN_WIRE_##kind, CN_WIRE_IMPLIED, offsetof(THIS, member), ITEM_SIZE(member), .length = (count_of) }
#define FIELDS(...) ((const cn_wire_field[]){__VA_ARGS__, {0}})

static bool is_sound_type(const void *record) {
  const cairn_type *type = record;
  if ((unsigned)type->element >= CAIRN_ELEMENT_COUNT || type->rank > CN_MAX_RANK) return false;
  for (size_t i = 0; i < type->rank; i++)
    if (type->shape[i] < 0 && type->shape[i] != CAIRN_DYNAMIC) return false;
  return cairn_type_bytes(*type) <= CN_MAX_TENSOR_BYTES;
}

#define THIS cairn_type
static const cn_wire_record type_record = {
    "Type", FIELDS(ONE(1, UNSIGNED, element), COUNTED(3, SIGNED, shape, rank)), is_sound_type};
#undef THIS

static size_t tensor_bytes(const void *record) {
  return cairn_type_bytes(((const cairn_tensor *)record)->type);
}

#define THIS cairn_tensor
static const cn_wire_record tensor_record = {"Tensor", FIELDS(ONE(1, RECORD, type, .record = &type_record),
                                                              ONE(3, BYTES, data, .length = tensor_bytes))};
#undef THIS

static bool is_sound_attr(const void *record) {
  const cairn_attr *attr = record;
  if (cn_type_is_open(attr->tensor.type)) return false;
  return attr->kind != CAIRN_ATTR_TENSOR || attr->tensor.data || !cairn_type_bytes(attr->tensor.type);
}

#define THIS cairn_attr
static const cn_wire_record attr_record = {
    "Attribute",
    FIELDS(ONE(1, TEXT, name), ONE(3, UNSIGNED, kind), ONE(5, SIGNED, integer), ONE(7, WORD, real),
           ONE(9, TEXT, string), ONE(11, RECORD, tensor, .record = &tensor_record),
           COUNTED(13, RECORD, items, count, .record = &attr_record)),
    is_sound_attr};
#undef THIS

#define THIS cn_source_place
static const cn_wire_record place_record = {
    "Place",
    FIELDS(ONE(2, TEXT, file), ONE(4, UNSIGNED, line), ONE(6, UNSIGNED, column), ONE(8, TEXT, source_line),
           ONE(10, TEXT, origin_file), ONE(12, UNSIGNED, origin_line), ONE(14, UNSIGNED, origin_column))};
#undef THIS

static size_t signature_arguments(const void *record) {
  return ((const cn_image_signature *)record)->types.argument_count;
}

// A scalar must fit its slot.
static bool are_sound_scalars(const cairn_type *types, const bool *is_scalar, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!is_scalar || (is_scalar[i] && (types[i].rank || cairn_type_bytes(types[i]) > sizeof(uint64_t))))
      return false;
  return true;
}

static bool is_sound_signature(const void *record) {
  const cn_image_signature *signature = record;
  return are_sound_scalars(signature->types.arguments, signature->is_scalar, signature->types.argument_count);
}

#define THIS cn_image_signature
static const cn_wire_record signature_record = {
    "Signature",
    FIELDS(COUNTED(1, RECORD, types.arguments, types.argument_count, .record = &type_record),
           COUNTED(3, RECORD, types.results, types.result_count, .record = &type_record),
           IMPLIED(5, UNSIGNED, is_scalar, signature_arguments)),
    is_sound_signature};
#undef THIS

static size_t entry_results(const void *record) {
  return ((const cn_image_entry *)record)->signature.types.result_count;
}

static size_t entry_tensors(const void *record) {
  return ((const cn_image_entry *)record)->signature.types.argument_count + entry_results(record);
}

static bool is_sound_entry(const void *record) {
  const cn_image_entry *entry = record;
  return entry->arena_bytes <= CN_MAX_TENSOR_BYTES && entry->gpu_arena_bytes <= CN_MAX_TENSOR_BYTES &&
         cn_donors_fit(entry) && cn_sides_fit(entry);
}

#define THIS cn_image_entry
static const cn_wire_record entry_record = {
    "Entry",
    FIELDS(ONE(1, TEXT, name), ONE(3, UNSIGNED, offset),
           ONE(5, RECORD, signature, .record = &signature_record), IMPLIED(7, SIGNED, donors, entry_results),
           ONE(9, UNSIGNED, arena_bytes), COUNTED(2, TEXT, shardings, sharding_count),
           IMPLIED(11, UNSIGNED, on_gpu, entry_tensors), ONE(13, UNSIGNED, gpu_arena_bytes)),
    is_sound_entry};
#undef THIS

static size_t call_results(const void *record) {
  return ((const cn_image_custom_call *)record)->signature.types.result_count;
}

static bool is_sound_call(const void *record) {
  const cn_image_custom_call *call = record;
  cairn_signature types = call->signature.types;
  for (size_t i = 0; i < types.argument_count + types.result_count; i++)
    if (cn_type_is_open(i < types.argument_count ? types.arguments[i]
                                                 : types.results[i - types.argument_count]))
      return false;
  return are_sound_scalars(call->signature.types.results, call->is_scalar_result, call_results(call));
}

#define THIS cn_image_custom_call
static const cn_wire_record call_record = {
    "CustomCall",
    FIELDS(ONE(1, TEXT, target), ONE(3, RECORD, signature, .record = &signature_record),
           IMPLIED(5, UNSIGNED, is_scalar_result, call_results),
           ONE(7, RECORD, attrs, .record = &attr_record), ONE(2, RECORD, place, .record = &place_record),
           ONE(4, UNSIGNED, is_direct)),
    is_sound_call};
#undef THIS

#define THIS cn_image_function
static const cn_wire_record function_record = {
    "Function", FIELDS(ONE(2, TEXT, name), ONE(4, UNSIGNED, offset), ONE(6, UNSIGNED, size))};
#undef THIS

static bool is_sound_image(const void *record) {
  const cn_image *image = record;
  for (size_t i = 0; i < image->entry_count; i++)
    if (image->entries[i].offset >= image->code.size || (image->entries[i].on_gpu && !image->gpu))
      return false;
  for (size_t i = 0; i < image->function_count; i++)
    if (!cn_is_within(image->functions[i].offset, image->functions[i].size, image->code.size)) return false;
  if (image->gpu && image->gpu != CAIRN_FEATURE_CUDA && image->gpu != CAIRN_FEATURE_VULKAN) return false;
  return image->scratch_bytes <= CN_MAX_TENSOR_BYTES;
}

#define THIS cn_image
const cn_wire_record cn_image_record = {
    "Image",
    FIELDS(ONE(1, TEXT, code), COUNTED(3, RECORD, entries, entry_count, .record = &entry_record),
           COUNTED(5, TEXT, library, library_count),
           COUNTED(7, RECORD, custom_calls, custom_call_count, .record = &call_record),
           ONE(9, UNSIGNED, scratch_bytes), ONE(11, UNSIGNED, gpu),
           COUNTED(2, RECORD, functions, function_count, .record = &function_record)),
    is_sound_image};
#undef THIS

#define THIS cn_file_extent
static const cn_wire_record extent_record = {"Extent",
                                             FIELDS(ONE(1, UNSIGNED, offset), ONE(3, UNSIGNED, size))};
#undef THIS

#define THIS cn_file_variant
static const cn_wire_record variant_record = {
    "Variant", FIELDS(ONE(1, TEXT, target), ONE(3, TEXT, image),
                      COUNTED(5, RECORD, constants, constant_count, .record = &extent_record),
                      ONE(7, UNSIGNED, import_words), ONE(9, UNSIGNED, context_words))};
#undef THIS

#define THIS cn_file_directory
const cn_wire_record cn_directory_record = {
    "Directory",
    FIELDS(ONE(2, TEXT, producer), COUNTED(1, RECORD, variants, variant_count, .record = &variant_record),
           COUNTED(3, WORD, block_checksums, block_count))};
#undef THIS
