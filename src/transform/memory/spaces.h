// Memory spaces, which no back end has.
#ifndef CN_MEMORY_SPACES_H
#define CN_MEMORY_SPACES_H
#include "ir/op.h"

// Takes them out of every memref type inside `root`.
void cn_forget_memory_spaces(cn_arena *arena, const cn_op *root);
#endif
