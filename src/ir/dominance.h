// Which blocks of a region lie on every path from its entry to which others.
#ifndef CN_DOMINANCE_H
#define CN_DOMINANCE_H
#include "ir/op.h"

// A snapshot of any number of regions. Start with `(cn_dominance){.arena = arena}`.
typedef struct cn_dominance {
  cn_arena *arena;
  cn_map nodes; // For each block that can be reached.
} cn_dominance;

// The successors in `region` must all be its own blocks. Takes nearly linear time, and does not recurse.
void cn_dominance_add(cn_dominance *dominance, const cn_region *region);
// For two blocks of a region that was added. Every block dominates one that cannot be reached.
bool cn_dominates(const cn_dominance *dominance, const cn_block *a, const cn_block *b);

typedef CN_LIST(cn_block *) cn_block_list;
// The blocks that can be reached. Each comes after those that branch to it, but for branches that close a
// cycle, and if possible just ahead of its first successor.
cn_block_list cn_reverse_postorder(cn_arena *arena, const cn_region *region);
// The same, and then the others.
cn_block_list cn_blocks_in_flow_order(cn_arena *arena, const cn_region *region);
// Among the blocks that can be reached.
bool cn_has_cycle(cn_arena *arena, const cn_region *region);
#endif
