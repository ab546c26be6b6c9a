#include "ir/type.h"

typedef struct cn_type_storage storage;

static uint64_t hash_types(uint64_t hash, cn_types types) {
  for (size_t i = 0; i < types.count; i++) hash = cn_hash_pointer(hash, types.items[i]);
  return hash;
}

static uint64_t hash_type(const storage *type) {
  uint64_t hash =
      cn_hash_mix(type->kind | type->format << 8 | type->signedness << 16, (uint64_t)type->width << 32);
  hash =
      cn_hash_mix(hash, (uintptr_t)type->element + 3 * (uintptr_t)type->layout + (uintptr_t)type->parameters);
  for (size_t i = 0; i < type->shape.count; i++) hash = cn_hash_mix(hash, (uint64_t)type->shape.items[i]);
  return hash_types(hash_types(hash, type->inputs), type->results);
}

static bool types_equal(cn_types a, cn_types b) {
  return a.count == b.count && (!a.count || memcmp(a.items, b.items, a.count * sizeof(cn_type)) == 0);
}

static bool same_type(const void *item, const void *probe) {
  const storage *a = item, *b = probe;
  return a->kind == b->kind && a->width == b->width && a->signedness == b->signedness &&
         a->format == b->format && a->unranked == b->unranked && a->element == b->element &&
         a->layout == b->layout && a->memory_space == b->memory_space && a->parameters == b->parameters &&
         cn_i64s_equal(a->shape, b->shape) && types_equal(a->inputs, b->inputs) &&
         types_equal(a->results, b->results);
}

cn_type cn_type_get(cn_context *context, const storage *prototype) {
  uint64_t hash = hash_type(prototype);
  storage *type = cn_set_find(&context->types, hash, same_type, prototype);
  if (type) return type;
  cn_arena *arena = context->arena;
  type = cn_arena_copy(arena, prototype, 1, sizeof *type);
  type->context = context;
  type->shape.items = cn_arena_copy(arena, type->shape.items, type->shape.count, sizeof(int64_t));
  type->inputs.items = cn_arena_copy(arena, type->inputs.items, type->inputs.count, sizeof(cn_type));
  type->results.items = cn_arena_copy(arena, type->results.items, type->results.count, sizeof(cn_type));
  cn_set_add(arena, &context->types, hash, type);
  return type;
}

cn_type cn_integer_type(cn_context *context, uint32_t width, cn_signedness signedness) {
  return cn_type_get(context, &(storage){.kind = CN_TYPE_INTEGER, .width = width, .signedness = signedness});
}

cn_type cn_float_type(cn_context *context, cn_float_format format) {
  uint32_t width = (uint32_t)cn_float_layout_of(format)->width;
  return cn_type_get(context, &(storage){.kind = CN_TYPE_FLOAT, .width = width, .format = format});
}

static cn_type container(cn_type_kind kind, cn_i64s shape, cn_type element) {
  return cn_type_get(element->context, &(storage){.kind = kind, .shape = shape, .element = element});
}

cn_type cn_complex_type(cn_type part) { return container(CN_TYPE_COMPLEX, CN_NO_I64S, part); }
cn_type cn_vector_type(int64_t lanes, cn_type element) {
  return container(CN_TYPE_VECTOR, CN_I64S(lanes), element);
}
cn_type cn_tensor_type(cn_i64s shape, cn_type element) { return container(CN_TYPE_TENSOR, shape, element); }
cn_type cn_memref_type(cn_i64s shape, cn_type element) { return container(CN_TYPE_MEMREF, shape, element); }

cn_type cn_tuple_type(cn_context *context, cn_types members) {
  return cn_type_get(context, &(storage){.kind = CN_TYPE_TUPLE, .inputs = members});
}

cn_type cn_function_type(cn_context *context, cn_types inputs, cn_types results) {
  return cn_type_get(context, &(storage){.kind = CN_TYPE_FUNCTION, .inputs = inputs, .results = results});
}

cn_type cn_type_with_shape(cn_type shaped, cn_i64s shape) {
  storage changed = *shaped;
  changed.shape = shape;
  changed.unranked = false;
  return cn_type_get(shaped->context, &changed);
}

cn_type cn_type_with_element(cn_type type, cn_type element) {
  if (!cn_type_is_shaped(type)) return element;
  if (type->element == element) return type;
  storage changed = *type;
  changed.element = element;
  return cn_type_get(type->context, &changed);
}

bool cn_type_is_static(cn_type type) { return !type->unranked && !cn_i64s_contains(type->shape, CN_DYNAMIC); }

int64_t cn_element_bytes(cn_type type) {
  cn_type element = cn_element_type(type);
  bool is_complex = element->kind == CN_TYPE_COMPLEX;
  int64_t bytes = 1;
  while (8 * bytes < (is_complex ? element->element : element)->width) bytes *= 2;
  return is_complex ? 2 * bytes : bytes;
}

int64_t cn_type_bytes(cn_type type) {
  return cn_i64s_product(CN_I64S(cn_element_count(type), cn_element_bytes(type)));
}

cn_types cn_changed_types(cn_arena *arena, cn_types types, cn_type_change *change) {
  cn_type *changed = CN_NEW(arena, cn_type, types.count);
  for (size_t i = 0; i < types.count; i++) changed[i] = change(types.items[i]);
  return (cn_types){changed, types.count};
}

cn_type cn_changed_signature(cn_arena *arena, cn_type function, cn_type_change *change) {
  return cn_function_type(function->context, cn_changed_types(arena, function->inputs, change),
                          cn_changed_types(arena, function->results, change));
}

bool cn_types_include(cn_types types, cn_type_kind kind) {
  for (size_t i = 0; i < types.count; i++)
    if (types.items[i]->kind == kind) return true;
  return false;
}
