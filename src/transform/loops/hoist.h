// Moving what each turn of an scf.for reads and writes back out of the loop, which then carries it as a
// value.
#ifndef CN_LOOPS_HOIST_H
#define CN_LOOPS_HOIST_H
#include "ir/op.h"

// Both replace the loop if they move anything, and return the loop that is left.
// The slices and vectors that are taken from a carried tensor and put back at the same place.
cn_op *cn_hoist_subsets(cn_arena *arena, cn_op *loop);
// The vectors that are read from a memref, and written back if at all, which nothing else in the loop
// touches.
cn_op *cn_hoist_transfers(cn_arena *arena, cn_op *loop);
#endif
