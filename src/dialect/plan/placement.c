#include "dialect/plan/placement.h"

static const cn_attr_def *const backends[] = {
    [CN_HOST_BACKEND] = &cn_plan_host_backend_def,
    [CN_KERNEL_BACKEND] = &cn_plan_kernel_backend_def,
    [CN_LIBRARY_BACKEND] = &cn_plan_library_backend_def,
    [CN_TENSORRT_BACKEND] = &cn_plan_tensorrt_backend_def,
};

cn_backend cn_backend_of(const cn_op *op) {
  cn_attr kind = cn_dictionary_get(op->discardable, CN_CLUSTER_KIND);
  for (size_t i = CN_HOST_BACKEND; kind && i < CN_COUNT(backends); i++)
    if (kind->def == backends[i]) return (cn_backend)i;
  return CN_NO_BACKEND;
}

void cn_set_backend(cn_op *op, cn_backend backend) {
  cn_op_set_attr(op, CN_CLUSTER_KIND,
                 backend ? cn_dialect_attr(cn_op_context(op), backends[backend], CN_ATTRS(NULL)) : NULL);
}

cn_space cn_named_space(cn_attr attr) {
  return attr && attr->def == &cn_plan_memory_space_def ? (cn_space)attr->integer : CN_NO_SPACE;
}

cn_space cn_space_of(cn_type type) {
  return cn_named_space(type->kind == CN_TYPE_TENSOR ? type->layout : type->memory_space);
}

cn_type cn_type_in_space(cn_type type, cn_space space) {
  bool is_tensor = type->kind == CN_TYPE_TENSOR && !type->unranked;
  if ((!is_tensor && type->kind != CN_TYPE_MEMREF) || cn_space_of(type) == space) return type;
  struct cn_type_storage form = *type;
  cn_attr *place = is_tensor ? &form.layout : &form.memory_space;
  if (*place && cn_named_space(*place) == CN_NO_SPACE) return type;
  *place = space == CN_NO_SPACE ? NULL : cn_enum_attr(type->context, &cn_plan_memory_space_def, space);
  return cn_type_get(type->context, &form);
}

void cn_set_space(cn_value *value, cn_space space) {
  value->type = cn_type_in_space(value->type, space);
  cn_attr elements = cn_constant_attr(value);
  bool has_type = elements && (elements->kind == CN_ATTR_DENSE || elements->kind == CN_ATTR_RESOURCE);
  if (has_type && elements->type != value->type)
    value->op->attrs[0] = cn_dense_with_type(elements, value->type);
}

cn_value *cn_build_transfer(cn_builder *builder, cn_value *tensor, cn_space space) {
  cn_type type = cn_type_in_space(tensor->type, space);
  return type == tensor->type ? tensor : cn_plan_transfer_build(builder, type, tensor);
}
