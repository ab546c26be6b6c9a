#include "transform/simplify/blocks.h"
#include "dialect/arith/ops.h"
#include "dialect/cf/branch.h"
#include "dialect/func/ops.h"
#include "dialect/scf/ops.h"

typedef struct block_facts {
  cn_op_list branches; // That lead here from blocks that can be reached, once for each edge.
} block_facts;

typedef struct graph {
  cn_arena *arena;
  cn_region *region;
  cn_map facts;
  bool has_changed;
} graph;

static block_facts *facts_of(const graph *self, const cn_block *block) {
  return cn_map_get(&self->facts, block);
}

static void erase_unreachable_blocks(graph *self) {
  CN_LIST(cn_block *) pending = {0};
  CN_PUSH(self->arena, &pending, self->region->first);
  cn_map_put(self->arena, &self->facts, self->region->first, CN_NEW(self->arena, block_facts, 1));
  while (pending.count) {
    cn_op *branch = pending.items[--pending.count]->last;
    for (size_t i = 0; branch && i < branch->successor_count; i++) {
      cn_block *next = branch->successors[i];
      if (!facts_of(self, next)) {
        cn_map_put(self->arena, &self->facts, next, CN_NEW(self->arena, block_facts, 1));
        CN_PUSH(self->arena, &pending, next);
      }
      CN_PUSH(self->arena, &facts_of(self, next)->branches, branch);
    }
  }
  CN_EACH_BLOCK(block, self->region) {
    if (facts_of(self, block)) continue;
    cn_block_erase(block);
    self->has_changed = true;
  }
}

// A branch whose two edges are the only ones to a block picks its values instead.
static cn_values values_for_successor(graph *self, cn_op *branch) {
  const cn_edge *edges = cn_branch_edges(self->arena, branch);
  if (branch->id == CN_CF_BR) return edges[0].values;
  cn_builder builder = cn_builder_before(branch);
  cn_value **values = CN_NEW(self->arena, cn_value *, edges[0].values.count);
  for (size_t i = 0; i < edges[0].values.count; i++)
    values[i] = cn_arith_select_build(&builder, cn_operand(branch, 0), edges[0].values.items[i],
                                      edges[1].values.items[i]);
  return (cn_values){values, edges[0].values.count};
}

static bool join_successor(graph *self, cn_block *block) {
  cn_op *branch = block->last;
  if (!branch || (branch->id != CN_CF_BR && branch->id != CN_CF_COND_BR)) return false;
  cn_block *next = branch->successors[0];
  if (next == block || next != branch->successors[branch->successor_count - 1] ||
      facts_of(self, next)->branches.count != branch->successor_count)
    return false;
  cn_values values = values_for_successor(self, branch);
  for (size_t i = 0; i < values.count; i++) cn_replace_uses(cn_argument(next, i), values.items[i]);
  cn_op_erase(branch);
  CN_EACH_OP(op, next) cn_op_insert(op, block, NULL);
  cn_block_erase(next);
  return self->has_changed = true;
}

// The argument to which a branch hands this use, or null.
static cn_value *receiver_of(graph *self, const cn_use *use) {
  if (!cn_is_branch(use->user)) return NULL;
  const cn_edge *edges = cn_branch_edges(self->arena, use->user);
  cn_value *const *place = use->user->operands.items + cn_use_position(use);
  for (size_t i = 0; i < use->user->successor_count; i++)
    if (edges[i].values.count && place >= edges[i].values.items &&
        place < edges[i].values.items + edges[i].values.count)
      return cn_argument(edges[i].block, (size_t)(place - edges[i].values.items));
  return NULL;
}

static bool is_needed(graph *self, const cn_value *argument) {
  CN_EACH_USE(use, argument) {
    if (receiver_of(self, use) != argument) return true;
  }
  cn_op_list branches = facts_of(self, argument->block)->branches;
  for (size_t i = 0; i < branches.count; i++)
    if (!cn_is_branch(branches.items[i])) return true;
  return false;
}

static void drop_dead_values(graph *self, const cn_map *dead, cn_op *branch) {
  cn_edge *edges = cn_branch_edges(self->arena, branch);
  bool has_dead = false;
  for (size_t i = 0; i < branch->successor_count; i++) {
    cn_value_list kept = {0};
    for (size_t j = 0; j < edges[i].values.count; j++)
      if (!cn_map_get(dead, cn_argument(edges[i].block, j)))
        CN_PUSH(self->arena, &kept, edges[i].values.items[j]);
    has_dead |= kept.count != edges[i].values.count;
    edges[i].values = CN_SPAN(cn_values, kept);
  }
  if (!has_dead) return;
  cn_builder builder = cn_builder_before(branch);
  cn_build_branch_like(&builder, branch, branch->def,
                       branch->def->operands.count > 1 ? cn_operand(branch, 0) : NULL, edges);
  cn_op_erase(branch);
}

static void erase_dead_arguments(graph *self) {
  cn_map dead = {0};
  for (cn_block *block = self->region->first->next; block; block = block->next)
    for (size_t i = 0; i < block->arguments.count; i++)
      if (!is_needed(self, cn_argument(block, i)))
        cn_map_put(self->arena, &dead, cn_argument(block, i), block);
  if (!dead.table.count) return;
  self->has_changed = true;
  CN_EACH_BLOCK(block, self->region) {
    if (block->last && cn_is_branch(block->last)) drop_dead_values(self, &dead, block->last);
  }
  CN_EACH_BLOCK(block, self->region) {
    for (size_t i = block->arguments.count; i--;)
      if (cn_map_get(&dead, cn_argument(block, i))) cn_block_erase_argument(block, i);
  }
}

// The blocks of an scf.execute_region join those around it, if that region may have several.
static bool dissolve_region(cn_arena *arena, cn_op *op) {
  cn_op_id owner = cn_op_parent(op)->id;
  if (op->id != CN_SCF_EXECUTE_REGION || cn_scf_execute_region_no_inline(op) || !cn_op_body(op, 0)->next ||
      (owner != CN_FUNC_FUNC && owner != CN_SCF_EXECUTE_REGION))
    return false;
  cn_region *region = op->block->region;
  cn_block *rest = cn_block_create(region, cn_types_of(arena, op->results));
  cn_block_insert(rest, region, op->block->next == rest ? NULL : op->block->next);
  while (op->next) cn_op_insert(op->next, rest, NULL);
  cn_builder builder = cn_builder_before(op);
  cn_cf_br_build(&builder, CN_NO_VALUES, cn_op_body(op, 0));
  CN_EACH_BLOCK(block, &op->regions[0]) {
    cn_op *end = block->last;
    cn_block_insert(block, region, rest);
    if (end->id != CN_SCF_YIELD) continue;
    builder = cn_builder_before(end);
    cn_cf_br_build(&builder, end->operands, rest);
    cn_op_erase(end);
  }
  cn_op_replace(op, rest->arguments);
  return true;
}

bool cn_simplify_blocks(cn_arena *arena, cn_op *root) {
  bool has_changed = false;
  for (size_t i = 0; i < root->region_count; i++) {
    graph self = {arena, &root->regions[i]};
    CN_EACH_BLOCK(block, self.region) {
      CN_EACH_OP_REVERSED(op, block) {
        if (op->region_count)
          has_changed |= (int)cn_simplify_blocks(arena, op) | (int)dissolve_region(arena, op);
      }
    }
    if (self.region->first == self.region->last) continue;
    cn_arena_mark mark = cn_arena_here(arena);
    erase_unreachable_blocks(&self);
    for (cn_block *block = self.region->first; block; block = block->next)
      while (join_successor(&self, block)) continue;
    erase_dead_arguments(&self);
    cn_arena_rewind(arena, mark);
    has_changed |= self.has_changed;
  }
  return has_changed;
}
