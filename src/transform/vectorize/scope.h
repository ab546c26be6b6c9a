// Building loop nests in which each value is computed once, as far out as it can be.
//
// An op is looked up before it is built, and is placed in the outermost open scope that has its operands. The
// code that comes out needs neither common-subexpression elimination nor loop-invariant motion.
#ifndef CN_SCOPE_H
#define CN_SCOPE_H
#include "ir/builder.h"

typedef struct cn_scope {
  cn_builder builder; // Ahead of the op that holds the next scope, or else at the end.
  bool is_guard;      // Its code may be unsafe or wasteful to run where it does not.
  cn_value *counter;  // Of a loop whose bounds are known, or null.
  int64_t lowest, highest;
} cn_scope;

typedef struct cn_scopes {
  cn_arena *arena;
  cn_context *context;
  CN_LIST(cn_scope) open;
  cn_set built;
} cn_scopes;

// The outermost scope is the place ahead of `op`.
cn_scopes cn_scopes_make(cn_arena *arena, cn_op *op);
// Opens `block`, which belongs to the op that was built last in the innermost scope.
cn_scope *cn_scope_open(cn_scopes *scopes, cn_block *block, bool is_guard);
void cn_scope_close(cn_scopes *scopes);
// For ops that must stay where they are.
static inline cn_builder *cn_scope_here(cn_scopes *scopes) {
  return &scopes->open.items[scopes->open.count - 1].builder;
}
size_t cn_scope_depth(const cn_scopes *scopes, const cn_value *value);

// `first` and `second` end two runs of ops that follow `start`, which may be null, in the innermost scope.
// Merges them so that they take turns. They must not write what the other reads.
void cn_scope_interleave(cn_scopes *scopes, cn_op *start, cn_op *first, cn_op *second);
// The op that was built last in the innermost scope, or null.
static inline cn_op *cn_scope_last(cn_scopes *scopes) {
  cn_builder *here = cn_scope_here(scopes);
  return here->before ? here->before->previous : here->block->last;
}

// For an op without effects, or a load from memory that the nest does not write.
cn_op *cn_scoped_op(cn_scopes *scopes, const cn_op_state *state);
// Shorthand for an op with one result whose attributes, but perhaps the first, are absent.
cn_value *cn_scoped(cn_scopes *scopes, const cn_op_def *def, cn_type type, cn_values operands,
                    cn_attr first_attr);
cn_value *cn_scoped_binary(cn_scopes *scopes, const cn_op_def *def, cn_value *left, cn_value *right);
// A splat if `type` is a vector.
cn_value *cn_scoped_constant(cn_scopes *scopes, cn_type type, cn_attr scalar);
cn_value *cn_scoped_index(cn_scopes *scopes, int64_t value);
#endif
