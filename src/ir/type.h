// Types. They are immutable and uniqued in a context, so equal types are equal pointers.
#ifndef CN_TYPE_H
#define CN_TYPE_H
#include "ir/context.h"
#include "support/float_format.h"
#include "support/integers.h"

// A size, stride or offset that is known only at run time. MLIR uses the same number.
#define CN_DYNAMIC INT64_MIN

typedef enum cn_type_kind {
  CN_TYPE_INTEGER,
  CN_TYPE_INDEX,
  CN_TYPE_FLOAT,
  CN_TYPE_COMPLEX,
  CN_TYPE_VECTOR,
  CN_TYPE_TENSOR,
  CN_TYPE_MEMREF,
  CN_TYPE_TUPLE,
  CN_TYPE_FUNCTION,
  CN_TYPE_NONE,
  CN_TYPE_DIALECT,
} cn_type_kind;

typedef enum cn_signedness { CN_SIGNLESS, CN_SIGNED, CN_UNSIGNED } cn_signedness;

typedef struct cn_types {
  const cn_type *items;
  size_t count;
} cn_types;
#define CN_TYPES(...) ((cn_types){(const cn_type[]){__VA_ARGS__}, CN_COUNT(((const cn_type[]){__VA_ARGS__}))})
#define CN_NO_TYPES ((cn_types){NULL, 0})

// Fields that a kind does not use are zero.
struct cn_type_storage {
  cn_context *context;
  cn_type_kind kind;
  uint32_t width; // Bits of an integer, an index (64) or a float.
  cn_signedness signedness;
  cn_float_format format;
  bool unranked;
  cn_type element; // Of a complex, a vector, a tensor or a memref.
  cn_i64s shape;
  cn_attr layout; // A memref's layout or a tensor's encoding. Null is row-major, or none.
  cn_attr memory_space;
  cn_types inputs;    // Of a function; the members of a tuple.
  cn_types results;   // Of a function.
  cn_attr parameters; // Of a dialect type: a CN_ATTR_DIALECT or CN_ATTR_OPAQUE that says everything.
};

// The one constructor; the others are shorthand. It copies the spans.
cn_type cn_type_get(cn_context *context, const struct cn_type_storage *prototype);
cn_type cn_integer_type(cn_context *context, uint32_t width, cn_signedness signedness);
cn_type cn_float_type(cn_context *context, cn_float_format format);
cn_type cn_complex_type(cn_type part);
cn_type cn_vector_type(int64_t lanes, cn_type element);
cn_type cn_tensor_type(cn_i64s shape, cn_type element);
cn_type cn_memref_type(cn_i64s shape, cn_type element);
cn_type cn_tuple_type(cn_context *context, cn_types members);
cn_type cn_function_type(cn_context *context, cn_types inputs, cn_types results);
cn_type cn_dialect_type(cn_attr parameters);

// For passes that give everything a new type.
typedef cn_type cn_type_change(cn_type type);
cn_types cn_changed_types(cn_arena *arena, cn_types types, cn_type_change *change);
cn_type cn_changed_signature(cn_arena *arena, cn_type function, cn_type_change *change);
bool cn_types_include(cn_types types, cn_type_kind kind);

cn_type cn_type_with_shape(cn_type shaped, cn_i64s shape);
// For a type that is not shaped, returns `element`.
cn_type cn_type_with_element(cn_type type, cn_type element);

static inline bool cn_type_is_shaped(cn_type type) {
  return type->kind == CN_TYPE_VECTOR || type->kind == CN_TYPE_TENSOR || type->kind == CN_TYPE_MEMREF;
}
// The element of a shaped type; any other type itself.
static inline cn_type cn_element_type(cn_type type) { return cn_type_is_shaped(type) ? type->element : type; }
// The type of either part of a complex number, or of a tensor of them. Any other type is its own part.
static inline cn_type cn_part_type(cn_type type) {
  cn_type element = cn_element_type(type);
  return element->kind == CN_TYPE_COMPLEX ? cn_type_with_element(type, element->element) : type;
}
static inline bool cn_type_is_float(cn_type type, cn_float_format format) {
  return type->kind == CN_TYPE_FLOAT && type->format == format;
}
static inline bool cn_type_is_wide_float(cn_type type) {
  return type->kind == CN_TYPE_FLOAT && type->width > 64;
}
bool cn_type_is_static(cn_type type);
// The size of the one dimension that these make up.
static inline int64_t cn_merged_size(cn_i64s sizes) {
  return cn_i64s_contains(sizes, CN_DYNAMIC) ? CN_DYNAMIC : cn_i64s_product(sizes);
}
// One for a scalar. Needs a static shape, and saturates at INT64_MAX.
static inline int64_t cn_element_count(cn_type type) { return cn_i64s_product(type->shape); }
// Bytes of one element in memory and in dense attributes: a power of two, so i1 and i4 take a byte each.
int64_t cn_element_bytes(cn_type type);
// Needs a static shape, and saturates at INT64_MAX.
int64_t cn_type_bytes(cn_type type);
#endif
