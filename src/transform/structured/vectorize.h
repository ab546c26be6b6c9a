// Turning a whole structured op into ops on vectors of its own shape, as a script asks. transform/vectorize
// holds the default schedule, which makes loops over the target's vectors instead.
#ifndef CN_STRUCTURED_VECTORIZE_H
#define CN_STRUCTURED_VECTORIZE_H
#include "ir/op.h"

typedef struct cn_vector_sizes {
  cn_i64s sizes;     // One for each loop, at least its extent, or none to take the static extents.
  bool need_no_mask; // Promises that dynamic extents are equal to these sizes.
} cn_vector_sizes;

// Replaces `op`, or fails with nothing changed.
cairn_status *cn_vectorize_op(cn_arena *arena, cn_op *op, cn_vector_sizes sizes);
#endif
