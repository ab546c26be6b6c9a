#include "dialect/memref/build.h"
#include "dialect/arith/build.h"

cn_i64s cn_memref_strides(cn_arena *arena, cn_type memref) {
  if (memref->layout) return cn_attr_i64s(memref->layout);
  int64_t *strides = CN_NEW(arena, int64_t, memref->shape.count), stride = 1;
  for (size_t i = memref->shape.count; i-- > 0;) {
    strides[i] = stride;
    int64_t size = memref->shape.items[i];
    if (stride == CN_DYNAMIC || size == CN_DYNAMIC || __builtin_mul_overflow(stride, size, &stride))
      stride = CN_DYNAMIC;
  }
  return (cn_i64s){strides, memref->shape.count};
}

// Returns the static form of `index`, and lists its value if that is CN_DYNAMIC.
static int64_t split_index(cn_arena *arena, cn_mixed_index index, cn_value_list *values) {
  if (!index.value || cn_constant_integer(index.value, &index.constant)) return index.constant;
  CN_PUSH(arena, values, index.value);
  return CN_DYNAMIC;
}

cn_value *cn_build_reinterpret_cast(cn_builder *builder, cn_value *source, cn_mixed_index offset,
                                    const cn_mixed_index *sizes, cn_i64s strides) {
  cn_context *context = builder->context;
  cn_value_list offset_values = {0}, size_values = {0};
  int64_t static_offset = split_index(context->arena, offset, &offset_values);
  int64_t *shape = CN_NEW(context->arena, int64_t, strides.count);
  for (size_t i = 0; i < strides.count; i++) shape[i] = split_index(context->arena, sizes[i], &size_values);
  struct cn_type_storage type = {.kind = CN_TYPE_MEMREF,
                                 .element = source->type->element,
                                 .shape = {shape, strides.count},
                                 .memory_space = source->type->memory_space};
  if (static_offset || !cn_i64s_equal(strides, cn_memref_strides(context->arena, &type)))
    type.layout = cn_strided_attr(context, static_offset, strides);
  return cn_memref_reinterpret_cast_build(builder, cn_type_get(context, &type), source,
                                          CN_SPAN(cn_values, offset_values), CN_SPAN(cn_values, size_values),
                                          CN_NO_VALUES, CN_I64S(static_offset), type.shape, strides);
}

cn_value *cn_build_view(cn_builder *builder, cn_type type, cn_value *bytes, int64_t byte_offset) {
  return cn_memref_view_build(builder, type, bytes, cn_build_index(builder, byte_offset), CN_NO_VALUES);
}
