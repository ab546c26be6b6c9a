// Which memrefs of a region are still needed at the start of each of its blocks.
#ifndef CN_BUFFER_LIVENESS_H
#define CN_BUFFER_LIVENESS_H
#include "ir/dominance.h"

typedef struct cn_liveness {
  cn_block_list order; // Each block after those that branch to it.
  cn_map live;         // From a block to a cn_value_list.
} cn_liveness;

cn_liveness cn_liveness_make(cn_arena *arena, const cn_region *region);
// Block arguments come first, then results, each in the order of the text.
cn_values cn_live_memrefs(const cn_liveness *liveness, const cn_block *block);
#endif
