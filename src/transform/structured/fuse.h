// Moving producers into loops over tiles, where each computes only the slice that is needed.
#ifndef CN_STRUCTURED_FUSE_H
#define CN_STRUCTURED_FUSE_H
#include "transform/structured/tile.h"

// Fuses the producers of the tile's operands, then their producers, and erases those that are left unused.
// With `erases_slices`, the slices that tiles have replaced go too.
void cn_fuse_producers(cn_arena *arena, const cn_tiled *tiled, bool erases_slices);

// Puts a copy of `producer` in place of one of its uses in `*container`: a tile if a slice is taken there, or
// else the whole op. Returns the copy, or null. An scf.forall may give way to one that also returns the
// producer's result to its later users.
cn_op *cn_fuse_into(cn_arena *arena, cn_op *producer, cn_op **container);
// How many uses of the op's results lie in `container`, or are its own.
size_t cn_count_uses_in(const cn_op *producer, const cn_op *container);
#endif
