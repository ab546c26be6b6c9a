// Changing the shape of scf's loops, without changing what their turns do.
#ifndef CN_LOOPS_RESHAPE_H
#define CN_LOOPS_RESHAPE_H
#include "ir/op.h"

// Replaces an scf.for that is known to run once by its body.
bool cn_unwrap_single_turn(cn_arena *arena, cn_op *loop);
// Each turn of the scf.for does `factor` of the old ones. Those left over go to a second loop.
cairn_status *cn_unroll_loop(cn_arena *arena, cn_op *loop, int64_t factor);
// These two move the last, partial turn of an scf.for, or its first turn, to a new loop, and return that. The
// sizes of tiles in the main loop become constants. Null if there is nothing to peel.
cn_op *cn_peel_last_turn(cn_arena *arena, cn_op *loop);
cn_op *cn_peel_first_turn(cn_arena *arena, cn_op *loop);

// These two replace an scf.forall that has no outputs. The first returns its loops, outermost first.
cn_op_list cn_forall_to_for(cn_arena *arena, cn_op *loop);
cn_op *cn_forall_to_parallel(cn_arena *arena, cn_op *loop);
#endif
