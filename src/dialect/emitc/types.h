// Making the types of the emitc dialect, and taking them apart.
#ifndef CN_EMITC_TYPES_H
#define CN_EMITC_TYPES_H
#include "dialect/emitc/ops.h"

// `def` is that of a pointer or an lvalue.
static inline cn_type cn_emitc_wrap(const cn_attr_def *def, cn_type inner) {
  return cn_dialect_type(cn_dialect_attr(inner->context, def, CN_ATTRS(cn_type_attr(inner))));
}
static inline cn_type cn_emitc_array_type(int64_t size, cn_type element) {
  cn_context *context = element->context;
  return cn_dialect_type(cn_dialect_attr(
      context, &cn_emitc_array_def, CN_ATTRS(cn_integer_attr(context->i64, size), cn_type_attr(element))));
}
static inline cn_type cn_emitc_opaque_type(cn_context *context, const char *name) {
  return cn_dialect_type(
      cn_dialect_attr(context, &cn_emitc_opaque_def, CN_ATTRS(cn_string_attr(context, cn_text(name)))));
}

// Of a pointer, an lvalue or an array.
static inline cn_type cn_emitc_inner_type(cn_type type) {
  cn_attrs fields = type->parameters->children;
  return fields.items[fields.count - 1]->type;
}
// The type of a dense attribute that fills an array.
static inline cn_type cn_emitc_contents_type(cn_type array) {
  return cn_tensor_type(CN_I64S(cn_emitc_array_get_size(array->parameters)), cn_emitc_inner_type(array));
}

// Whether the op only gives a value, which may depend on memory.
static inline bool cn_emitc_is_expression(const cn_op *op) {
  return op->results.count == 1 &&
         (cn_op_has_trait(op, CN_PURE | CN_READS_ONLY) ||
          (op->id == CN_EMITC_CALL_OPAQUE && cn_dictionary_get(op->discardable, "pure")));
}
#endif
