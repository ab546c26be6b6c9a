// The work of the cse pass, for passes that must recognise one value in two computations.
#ifndef CN_CSE_H
#define CN_CSE_H
#include "ir/op.h"

void cn_merge_equal_ops(cn_arena *arena, cn_op *root);
#endif
