// The jumps, conditional branches and switches of cf and of llvm, as lists of edges.
#ifndef CN_CF_BRANCH_H
#define CN_CF_BRANCH_H
#include "dialect/cf/ops.h"

typedef struct cn_edge {
  cn_block *block;
  cn_values values;
} cn_edge;

static inline bool cn_is_branch(const cn_op *op) { return op->def->verify == cn_verify_branch; }
static inline bool cn_is_switch(const cn_op *op) { return op->def->parse == cn_parse_switch; }
// One for each successor. A switch's default comes first.
cn_edge *cn_branch_edges(cn_arena *arena, const cn_op *op);
cn_i64s cn_switch_cases(cn_arena *arena, const cn_op *op);
// A branch like `op`, but of the kind `def` and with other edges. A jump has no `selector`.
cn_op *cn_build_branch_like(cn_builder *builder, const cn_op *op, const cn_op_def *def, cn_value *selector,
                            const cn_edge *edges);
cn_op *cn_build_switch(cn_builder *builder, const cn_op_def *def, cn_value *flag, cn_i64s cases,
                       const cn_edge *edges);
#endif
