// The nests that tiling and vectorization may take apart. Any other is left to become scalar loops.
#ifndef CN_REGULAR_H
#define CN_REGULAR_H
#include "analysis/nest.h"

// Like cn_nest_read, but false unless each output moves along just the parallel loops, so that its partial
// results can stay in registers. An output keeps its fill only if the nest can do all of that fill's work.
bool cn_read_regular_nest(cn_arena *arena, cn_op *op, cn_nest *out_nest);
#endif
