// Shorthand for ops of the llvm dialect whose generated builders are awkward.
#ifndef CN_LLVM_BUILD_H
#define CN_LLVM_BUILD_H
#include "dialect/llvm/types.h"
#include "dialect/mixed.h"

// In rawConstantIndices, the place of the next operand.
enum { CN_LLVM_DYNAMIC_INDEX = INT32_MIN };
// The bits of noWrapFlags. The first is never set without the second.
enum { CN_LLVM_INBOUNDS = 3, CN_LLVM_NUSW = 2, CN_LLVM_NUW = 4 };

// A splat, if the type is a vector.
cn_value *cn_llvm_build_integer(cn_builder *builder, cn_type type, int64_t value);
// The result is a vector of addresses if an index is a vector.
cn_value *cn_llvm_build_address(cn_builder *builder, cn_value *base, cn_type element,
                                cn_mixed_indices indices);
cn_mixed_indices cn_llvm_address_indices(cn_arena *arena, const cn_op *op);
// `callee` is a symbol, or null if the first operand is the function. There is at most one result.
cn_op *cn_llvm_build_call(cn_builder *builder, cn_attr callee, cn_types results, cn_values operands);
// How the text spells the predicate of llvm.icmp or llvm.fcmp, or null if there is no such predicate.
const char *cn_llvm_predicate_name(cn_op_id id, int64_t predicate);
#endif
