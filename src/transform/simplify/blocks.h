// Simplifying the graph of blocks, which the rewriter's local patterns cannot see.
#ifndef CN_SIMPLIFY_BLOCKS_H
#define CN_SIMPLIFY_BLOCKS_H
#include "ir/op.h"

// In each region under `root`: erases the blocks that cannot be reached and the arguments that nothing needs,
// and joins a block to the one jump that leads to it. Takes linear time, and returns whether anything
// changed.
bool cn_simplify_blocks(cn_arena *arena, cn_op *root);
// Canonicalizes the ops and the blocks inside `root` in turn. Returns whether they settled within the rounds.
bool cn_canonicalize(cn_arena *arena, cn_op *root, int64_t rounds, bool simplifies_blocks);
enum { CN_CANONICALIZE_ROUNDS = 10 };
#endif
