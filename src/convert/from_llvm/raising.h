// convert-llvm-to-core: turns the llvm dialect back into func, cf, arith, math, memref and vector, so that
// what MLIR's lowerings give can run. A pointer becomes an i64, and a struct or an array becomes its leaves.
#ifndef CN_RAISING_H
#define CN_RAISING_H
#include "dialect/arith/build.h"
#include "dialect/llvm/build.h"
#include "dialect/llvm/types.h"
#include "transform/rt/services.h"
#include "transform/simplify/expand_types.h"

typedef struct cn_raiser {
  cn_arena *arena;
  cn_services services;
  cn_type_expansion aggregates;
  cn_map globals;  // From an llvm.mlir.global to its memref.global.
  cn_map declared; // The llvm.func ops that had no body.
} cn_raiser;

// layout.c. Members lie as they do in C.
static inline bool cn_is_aggregate(cn_type type) {
  return cn_is_dialect_type(type, &cn_llvm_struct_def) || cn_is_dialect_type(type, &cn_llvm_array_def);
}
cn_type cn_without_pointers(cn_type type);
// Saturates at INT64_MAX.
int64_t cn_llvm_bytes(cn_type type);
int64_t cn_llvm_member_offset(cn_type structure, int64_t position);

typedef struct cn_leaf {
  cn_type type; // Without pointers.
  int64_t offset;
} cn_leaf;
typedef CN_LIST(cn_leaf) cn_leaves;
// In order. Stops early once there are more than any value may have.
enum { CN_MOST_LEAVES = 1 << 12 };
cn_leaves cn_leaves_of(cn_arena *arena, cn_type type);

// ops.c. Builds what stands for an op that is neither a symbol nor a terminator. Aggregates come and go
// through casts.
cairn_status *cn_raise_op(cn_raiser *raiser, cn_builder *builder, cn_op *op, cn_value **out_result);
#endif
