// Moving work out of loops.
#ifndef CN_LOOPS_HOIST_H
#define CN_LOOPS_HOIST_H
#include "ir/op.h"

// Of scf or affine.
bool cn_is_loop(const cn_op *op);
// Moves the ops that touch no memory and do the same on each turn.
void cn_hoist_pure_ops(cn_arena *arena, cn_op *loop);

// The next two make an scf.for carry, as a value, what each turn reads and writes back.
// Both replace the loop if they move anything, and return the loop that is left.
// The slices and vectors that are taken from a carried tensor and put back at the same place.
cn_op *cn_hoist_subsets(cn_arena *arena, cn_op *loop);
// The vectors that are read from a memref, and written back if at all, which nothing else in the loop
// touches.
cn_op *cn_hoist_transfers(cn_arena *arena, cn_op *loop);
#endif
