// The work of convert-linalg-to-loops, for one op.
#ifndef CN_LINALG_TO_LOOPS_H
#define CN_LINALG_TO_LOOPS_H
#include "ir/op.h"

// Replaces a structured op on memrefs by nested scf.for loops, each of which is the last op of its block's
// new ones.
void cn_convert_op_to_loops(cn_arena *arena, cn_op *op);
// The same for the structured ops, fills and copies on memrefs inside `root`, with subscripts in arith.
void cn_convert_inner_ops_to_loops(cn_arena *arena, const cn_op *root);
#endif
