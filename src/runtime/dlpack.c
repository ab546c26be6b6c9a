// Between cairn_tensor and DLTensor.
#include "cairn/dlpack.h"
#include "runtime/element.h"
#include "support/status.h"

// Codes of DLPack 1.1, which older headers do not name.
enum { BOOL_CODE = 6, FIRST_FLOAT8_CODE = 7 };

// Zero bits mean that DLPack has no such type with a byte or more for each element.
static DLDataType type_of(cairn_element element) {
  const cn_element_info *info = cn_element_info_of(element);
  DLDataType type = {.bits = (uint8_t)(info->width < 8 ? 0 : info->width), .lanes = 1};
  switch (info->class) {
  case CN_CLASS_BOOLEAN: return (DLDataType){BOOL_CODE, 8, 1};
  case CN_CLASS_COMPLEX: return (DLDataType){kDLComplex, (uint8_t)(2 * info->width), 1};
  case CN_CLASS_SIGNED: type.code = kDLInt; break;
  case CN_CLASS_UNSIGNED: type.code = kDLUInt; break;
  case CN_CLASS_FLOAT:
    type.code = element == CAIRN_BF16 ? kDLBfloat : kDLFloat;
    if (info->width == 8)
      type.code = (uint8_t)(FIRST_FLOAT8_CODE + element - CAIRN_F8E3M4); // Both go by name.
    break;
  }
  return type;
}

static cairn_status *find_element(DLDataType type, cairn_element *out_element) {
  for (*out_element = 0; *out_element < CAIRN_ELEMENT_COUNT; ++*out_element) {
    DLDataType candidate = type_of(*out_element);
    if (type.bits && type.code == candidate.code && type.bits == candidate.bits && type.lanes == 1)
      return NULL;
  }
  return cn_error(CAIRN_UNSUPPORTED, "no element type has the DLPack code %d with %d bits and %d lanes",
                  type.code, type.bits, type.lanes);
}

// A stride says nothing where it is never taken, and producers differ in what they write there.
static cairn_status *check_layout(const DLTensor *source, cairn_type type) {
  size_t bytes = cairn_type_bytes(type);
  if (bytes > CN_MAX_TENSOR_BYTES) return cn_error(CAIRN_UNSUPPORTED, "the DLPack tensor is too large");
  int64_t stride = 1;
  for (size_t axis = type.rank; source->strides && bytes && axis--; stride *= type.shape[axis])
    if (type.shape[axis] != 1 && source->strides[axis] != stride)
      return cn_error(CAIRN_UNSUPPORTED,
                      "the DLPack tensor is not dense and row-major: dimension %zu has stride %lld, not %lld",
                      axis, (long long)source->strides[axis], (long long)stride);
  return NULL;
}

cairn_status *cairn_tensor_from_dlpack(const DLTensor *source, cairn_tensor *out_tensor) {
  DLDeviceType device = source->device.device_type;
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost)
    return cn_error(CAIRN_UNSUPPORTED, "the DLPack tensor is on a device of type %d, not on the CPU", device);
  if (source->ndim < 0 || source->ndim > CN_MAX_RANK)
    return cn_error(CAIRN_INVALID_ARGUMENT, "the DLPack tensor has %d dimensions; the limit is %d",
                    source->ndim, CN_MAX_RANK);
  cairn_type type = {.rank = (size_t)source->ndim, .shape = source->shape};
  for (size_t axis = 0; axis < type.rank; axis++)
    if (type.shape[axis] < 0)
      return cn_error(CAIRN_INVALID_ARGUMENT, "the DLPack tensor has a negative size");
  CN_TRY(find_element(source->dtype, &type.element));
  CN_TRY(check_layout(source, type));
  *out_tensor = (cairn_tensor){type, source->data ? (char *)source->data + source->byte_offset : NULL};
  return NULL;
}

cairn_status *cairn_tensor_to_dlpack(cairn_tensor tensor, int64_t *strides, DLTensor *out_tensor) {
  cairn_type type = tensor.type;
  if (!type_of(type.element).bits)
    return cn_error(CAIRN_UNSUPPORTED, "DLPack packs elements of %s, where Cairn gives each a byte",
                    cairn_element_name(type.element));
  uint64_t stride = 1;
  for (size_t axis = type.rank; axis--; stride *= (uint64_t)type.shape[axis]) strides[axis] = (int64_t)stride;
  *out_tensor = (DLTensor){.data = cairn_type_bytes(type) ? tensor.data : NULL,
                           .device = {kDLCPU},
                           .ndim = (int)type.rank,
                           .dtype = type_of(type.element),
                           .shape = (int64_t *)type.shape,
                           .strides = strides};
  return NULL;
}
