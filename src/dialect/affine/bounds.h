// Simplifying maps with what the constant bounds of affine loops say about their operands.
#ifndef CN_AFFINE_BOUNDS_H
#define CN_AFFINE_BOUNDS_H
#include "dialect/affine/compose.h"

// The canonical form of a map: composed, and without the quotients and remainders that its operands decide.
cn_applied_map cn_affine_simplest(cn_arena *arena, cn_applied_map applied);
// The canonical bounds of an affine.for or an affine.parallel. The former also loses those that cannot bind.
cn_applied_map cn_affine_simplest_bounds(cn_arena *arena, const cn_op *loop, bool is_upper);
// The canonical condition of an affine.if.
cn_applied_map cn_affine_simplest_condition(cn_arena *arena, const cn_op *branch);
#endif
