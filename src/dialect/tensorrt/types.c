// The tensors that TensorRT has.
#include "dialect/tensorrt/layers.h"

static bool has_element(cn_type element) {
  const cn_context *context = element->context;
  return element == context->i1 || element == context->i32 || element == context->i64 ||
         element == context->f32 || cn_type_is_float(element, CN_F16) || cn_type_is_float(element, CN_BF16);
}

const char *cn_tensorrt_lack(cn_type type) {
  if (type->kind != CN_TYPE_TENSOR || type->unranked || type->layout)
    return "has a value that is not a plain tensor";
  if (type->element == type->context->f64) return "uses f64, which TensorRT would round to f32";
  if (!has_element(type->element)) return "uses an element type other than f32, f16, bf16, i32, i64 and i1";
  if (type->shape.count > CN_TENSORRT_MAX_RANK) return "has a tensor of more than 8 dimensions";
  if (cn_i64s_contains(type->shape, 0)) return "has a tensor with no elements";
  if (cn_type_is_static(type) && cn_element_count(type) > CN_TENSORRT_MAX_ELEMENTS)
    return "has a tensor of 2^31 elements or more";
  return NULL;
}

bool cn_tensorrt_is_bytes(cn_type type) {
  return type->kind == CN_TYPE_TENSOR && type->element == cn_integer_type(type->context, 8, CN_UNSIGNED) &&
         !cn_tensorrt_lack(cn_type_with_element(type, type->context->i32));
}
