// What the scalar body of a structured op costs, and how it reduces.
#ifndef CN_BODY_H
#define CN_BODY_H
#include "ir/op.h"

// Roughly the instructions that one evaluation takes, with an addition as the unit. Constants, widening and
// linear index arithmetic are free: they fold into loads or leave the loop.
int64_t cn_op_cost(const cn_op *op);
int64_t cn_body_cost(const cn_block *body);
// The same from the kind of op alone, for one without regions.
int64_t cn_kind_cost(const cn_op_def *def);
// Roughly how often `op` runs for each run of the body that it is in.
int64_t cn_op_repeats(const cn_op *op);

// Follows a body's argument through the ops that only convert it to another type.
cn_value *cn_converted_input(cn_value *argument);

// An associative, commutative operation.
typedef struct cn_combiner {
  const cn_op_def *def;
  int64_t vector_kind; // For vector.reduction.
  cn_attr identity;
} cn_combiner;

// Whether the body of a generic only combines output `output` with a value that depends on no output.
bool cn_find_combiner(const cn_block *body, size_t output, cn_combiner *out_combiner);
// Whether that holds for every output.
bool cn_has_combiners(const cn_block *body);
#endif
