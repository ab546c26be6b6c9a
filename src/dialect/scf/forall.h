// Reading and building scf.forall.
#ifndef CN_SCF_FORALL_H
#define CN_SCF_FORALL_H
#include "dialect/mixed.h"
#include "dialect/scf/ops.h"

typedef struct cn_forall_bounds {
  cn_mixed_indices lowers, uppers, steps;
} cn_forall_bounds;
cn_forall_bounds cn_forall_bounds_of(cn_arena *arena, const cn_op *loop);
// Whether every counter goes from 0 by 1.
bool cn_forall_is_normal(cn_forall_bounds bounds);
// Changes the loop in place. The caller keeps the counters right.
void cn_forall_set_bounds(cn_arena *arena, cn_op *loop, cn_forall_bounds bounds);

// The loop has its body, which holds just the terminator.
cn_op *cn_build_forall(cn_builder *builder, cn_forall_bounds bounds, cn_values outputs);
// Moves the body of `loop` to a new loop ahead of it, which has these outputs. The caller keeps the body's
// arguments right, and replaces `loop`.
cn_op *cn_forall_with_outputs(cn_builder *builder, cn_op *loop, cn_values outputs);

static inline cn_values cn_forall_counters(const cn_op *loop) {
  return cn_values_slice(cn_op_body(loop, 0)->arguments, 0, cn_scf_forall_static_step(loop).count);
}
static inline cn_values cn_forall_shared(const cn_op *loop) {
  return cn_values_slice(cn_op_body(loop, 0)->arguments, cn_scf_forall_static_step(loop).count,
                         loop->results.count);
}
// The block of the loop's tensor.parallel_insert_slice ops.
static inline cn_block *cn_forall_insertions(const cn_op *loop) {
  return cn_op_body(cn_op_body(loop, 0)->last, 0);
}
#endif
