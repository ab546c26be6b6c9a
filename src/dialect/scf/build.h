// Starting loops and branches. Each function builds the op and its blocks, and returns builders at their
// ends. The caller ends each block with cn_scf_yield_build, unless told otherwise here.
#ifndef CN_SCF_BUILD_H
#define CN_SCF_BUILD_H
#include "dialect/scf/ops.h"

typedef struct cn_for {
  cn_op *op;
  cn_builder body;
  cn_value *counter;
  cn_values carried;
} cn_for;
cn_for cn_for_begin(cn_builder *builder, cn_value *lower, cn_value *upper, cn_value *step, cn_values inits);

typedef struct cn_if {
  cn_op *op;
  cn_builder then_body, else_body;
} cn_if;
cn_if cn_if_begin(cn_builder *builder, cn_types result_types, cn_value *condition);
// An scf.if with no result and no else. Its yield is in place, and the builder stands before it.
cn_builder cn_when(cn_builder *builder, cn_value *condition);

// The caller ends `before` with cn_scf_condition_build. Each block's arguments are
// `BUILDER.block->arguments`.
typedef struct cn_while {
  cn_op *op;
  cn_builder before, after;
} cn_while;
cn_while cn_while_begin(cn_builder *builder, cn_types result_types, cn_values inits);

// It has no results. Its scf.reduce is in place, and the builder stands before it.
typedef struct cn_parallel {
  cn_op *op;
  cn_builder body;
  cn_values counters;
} cn_parallel;
cn_parallel cn_parallel_begin(cn_builder *builder, cn_values lowers, cn_values uppers, cn_values steps);

// -1 unless `loop` is an scf.for whose bounds and step are constants, which read the same as signed numbers.
int64_t cn_constant_trip_count(const cn_op *loop);

// The arguments of an scf.for's body.
static inline cn_value *cn_for_counter(const cn_op *loop) { return cn_argument(cn_op_body(loop, 0), 0); }
static inline cn_values cn_for_carried(const cn_op *loop) {
  return cn_values_slice(cn_op_body(loop, 0)->arguments, 1, loop->results.count);
}
#endif
