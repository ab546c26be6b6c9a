#include "transform/buffers/liveness.h"

static void add_memrefs(cn_arena *arena, cn_values values, cn_value_list *memrefs) {
  for (size_t i = 0; i < values.count; i++)
    if (values.items[i]->type->kind == CN_TYPE_MEMREF) CN_PUSH(arena, memrefs, values.items[i]);
}

// A memref is live in each block on the way back from a use to its definition.
static void spread(cn_arena *arena, cn_liveness *liveness, const cn_map *predecessors, cn_value *memref) {
  const cn_block *home = cn_value_block(memref);
  cn_block_list pending = {0};
  CN_EACH_USE(use, memref) {
    const cn_op *user = use->user;
    while (user->block->region != home->region) user = cn_op_parent(user);
    CN_PUSH(arena, &pending, user->block);
  }
  while (pending.count) {
    const cn_block *block = pending.items[--pending.count];
    cn_value_list *live = cn_map_get(&liveness->live, block);
    if (block == home || (live->count && live->items[live->count - 1] == memref)) continue;
    CN_PUSH(arena, live, memref);
    const cn_block_list *earlier = cn_map_get(predecessors, block);
    for (size_t i = 0; i < earlier->count; i++) CN_PUSH(arena, &pending, earlier->items[i]);
  }
}

cn_liveness cn_liveness_make(cn_arena *arena, const cn_region *region) {
  cn_liveness liveness = {.order = cn_blocks_in_flow_order(arena, region)};
  if (region->first == region->last) return liveness;
  cn_map predecessors = {0};
  cn_value_list memrefs = {0};
  CN_EACH_BLOCK(block, region) {
    cn_map_put(arena, &liveness.live, block, CN_NEW(arena, cn_value_list, 1));
    cn_map_put(arena, &predecessors, block, CN_NEW(arena, cn_block_list, 1));
    add_memrefs(arena, block->arguments, &memrefs);
  }
  CN_EACH_BLOCK(block, region) {
    for (size_t i = 0; i < block->last->successor_count; i++)
      CN_PUSH(arena, (cn_block_list *)cn_map_get(&predecessors, block->last->successors[i]), block);
    CN_EACH_OP(op, block) add_memrefs(arena, op->results, &memrefs);
  }
  for (size_t i = 0; i < memrefs.count; i++) spread(arena, &liveness, &predecessors, memrefs.items[i]);
  return liveness;
}

cn_values cn_live_memrefs(const cn_liveness *liveness, const cn_block *block) {
  const cn_value_list *live = cn_map_get(&liveness->live, block);
  return live ? CN_SPAN(cn_values, *live) : CN_NO_VALUES;
}
