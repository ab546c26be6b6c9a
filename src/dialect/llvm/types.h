// The types of the llvm dialect.
#ifndef CN_LLVM_TYPES_H
#define CN_LLVM_TYPES_H
#include "dialect/llvm/ops.h"

cn_type cn_llvm_pointer_type(cn_context *context, int64_t address_space);
cn_type cn_llvm_array_type(int64_t size, cn_type element);
cn_type cn_llvm_struct_type(cn_context *context, cn_types members);
// There is at most one result.
cn_type cn_llvm_function_type(cn_context *context, cn_types inputs, cn_types results, bool is_variadic);

static inline cn_types cn_llvm_members(cn_type structure) {
  return cn_llvm_struct_get_members(structure->parameters)->inputs;
}
// The inputs and results of an !llvm.func, as a builtin function type.
static inline cn_type cn_llvm_signature(cn_type function) {
  return cn_llvm_func_get_signature(function->parameters);
}
// The type of a member of a struct or an array, or null if there is no such member.
cn_type cn_llvm_member_type(cn_type aggregate, int64_t position);
// Whether LLVM has values of this type.
bool cn_llvm_has_type(cn_type type);
#endif
