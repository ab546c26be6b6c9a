// The semi-NCA algorithm (Georgiadis, 2005): find each block's semidominator, then take the nearest common
// ancestor of that and its parent in the depth-first tree.
#include "ir/dominance.h"

typedef struct node {
  size_t number; // In depth-first order.
  CN_LIST(struct node *) predecessors;
  struct node *dominator, *semidominator;
  // The forest of finished nodes, and the least semidominator on the path up to `ancestor`.
  struct node *ancestor, *least;
  // This node's subtree of the dominator tree takes the places from `start` to `start + size`.
  size_t start, size, next_child_start;
} node;
typedef CN_LIST(node *) node_list;

typedef struct edge {
  node *from;
  const cn_block *to;
} edge;

// Each node's `dominator` starts as its parent in the depth-first tree.
static node_list number_blocks(cn_dominance *dominance, const cn_block *entry) {
  cn_arena *arena = dominance->arena;
  node_list nodes = {0};
  CN_LIST(edge) pending = {0};
  CN_PUSH(arena, &pending, (edge){NULL, entry});
  while (pending.count) {
    edge next = pending.items[--pending.count];
    node *target = cn_map_get(&dominance->nodes, next.to);
    if (!target) {
      target = CN_NEW(arena, node, 1);
      *target = (node){.number = nodes.count, .dominator = next.from, .least = target, .size = 1};
      cn_map_put(arena, &dominance->nodes, next.to, target);
      CN_PUSH(arena, &nodes, target);
      const cn_op *last = next.to->last;
      for (size_t i = 0; last && i < last->successor_count; i++)
        CN_PUSH(arena, &pending, (edge){target, last->successors[i]});
    }
    if (next.from) CN_PUSH(arena, &target->predecessors, next.from);
  }
  return nodes;
}

static node *earlier(node *a, node *b) { return a->number < b->number ? a : b; }

// Also shortens the path. `path` has room for every node.
static node *least_on_path(node *start, node **path) {
  size_t count = 0;
  for (node *step = start; step->ancestor && step->ancestor->ancestor; step = step->ancestor)
    path[count++] = step;
  while (count) {
    node *step = path[--count];
    step->least = earlier(step->least, step->ancestor->least);
    step->ancestor = step->ancestor->ancestor;
  }
  return start->least;
}

static void find_dominators(cn_arena *arena, node_list nodes) {
  node **path = CN_NEW(arena, node *, nodes.count);
  for (size_t i = nodes.count; i-- > 1;) {
    node *current = nodes.items[i], *least = current->dominator;
    for (size_t j = 0; j < current->predecessors.count; j++)
      least = earlier(least, least_on_path(current->predecessors.items[j], path));
    current->semidominator = current->least = least;
    current->ancestor = current->dominator;
  }
  for (size_t i = 1; i < nodes.count; i++) {
    node *current = nodes.items[i];
    while (current->dominator->number > current->semidominator->number)
      current->dominator = current->dominator->dominator;
  }
}

void cn_dominance_add(cn_dominance *dominance, const cn_region *region) {
  node_list nodes = number_blocks(dominance, region->first);
  find_dominators(dominance->arena, nodes);
  for (size_t i = nodes.count; i-- > 1;) nodes.items[i]->dominator->size += nodes.items[i]->size;
  for (size_t i = 0; i < nodes.count; i++) {
    node *current = nodes.items[i];
    if (current->dominator) {
      current->start = current->dominator->next_child_start;
      current->dominator->next_child_start += current->size;
    }
    current->next_child_start = current->start + 1;
  }
}

bool cn_dominates(const cn_dominance *dominance, const cn_block *a, const cn_block *b) {
  const node *above = cn_map_get(&dominance->nodes, a), *below = cn_map_get(&dominance->nodes, b);
  return !below || (above && above->start <= below->start && below->start < above->start + above->size);
}

// The reverse of the order in which a depth-first search finishes with the blocks.
static cn_block_list order_reachable(cn_arena *arena, const cn_region *region, cn_map *seen) {
  typedef struct visit {
    cn_block *block;
    size_t successors_left;
  } visit;
  CN_LIST(visit) open = {0};
  cn_block_list finished = {0}, order = {0};
  for (cn_block *next = region->first; next || open.count;) {
    if (next && !cn_map_get(seen, next)) {
      cn_map_put(arena, seen, next, next);
      CN_PUSH(arena, &open, ((visit){next, next->last ? next->last->successor_count : 0}));
    }
    visit *top = &open.items[open.count - 1];
    next = top->successors_left ? top->block->last->successors[--top->successors_left] : NULL;
    if (!next) CN_PUSH(arena, &finished, open.items[--open.count].block);
  }
  while (finished.count) CN_PUSH(arena, &order, finished.items[--finished.count]);
  return order;
}

cn_block_list cn_reverse_postorder(cn_arena *arena, const cn_region *region) {
  return order_reachable(arena, region, &(cn_map){0});
}

cn_block_list cn_blocks_in_flow_order(cn_arena *arena, const cn_region *region) {
  cn_map seen = {0};
  cn_block_list order = order_reachable(arena, region, &seen);
  CN_EACH_BLOCK(block, region) {
    if (!cn_map_get(&seen, block)) CN_PUSH(arena, &order, block);
  }
  return order;
}

bool cn_has_cycle(cn_arena *arena, const cn_region *region) {
  if (region->first == region->last) return false;
  cn_block_list order = cn_reverse_postorder(arena, region);
  cn_map seen = {0};
  for (size_t i = 0; i < order.count; i++) {
    const cn_op *last = order.items[i]->last;
    cn_map_put(arena, &seen, order.items[i], order.items[i]);
    for (size_t j = 0; last && j < last->successor_count; j++)
      if (cn_map_get(&seen, last->successors[j])) return true;
  }
  return false;
}
