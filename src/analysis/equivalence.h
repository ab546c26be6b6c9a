// Whether two ops compute the same thing, and what an op's regions take from outside.
#ifndef CN_EQUIVALENCE_H
#define CN_EQUIVALENCE_H
#include "ir/builder.h"

// Two ops are equivalent if they differ only in locations, in their own symbol names, in the order of
// commutative operands, and in the identity of the values that they define. Equivalent ops hash alike.
uint64_t cn_op_hash(const cn_op *op);
// Leaves `arena` as it found it.
bool cn_ops_equivalent(cn_arena *arena, const cn_op *a, const cn_op *b);
// Whether `b` comes from the partners of some values by the same pure ops as `a` does from those values. Adds
// the pairs that it finds. Very long chains of ops count as different.
bool cn_computed_alike(cn_mapping *partners, cn_value *a, cn_value *b);

// Appends the outside values that the regions of `op` use, once each, in the order of their first uses.
void cn_collect_captures(cn_arena *arena, const cn_op *op, cn_value_list *captures);
#endif
