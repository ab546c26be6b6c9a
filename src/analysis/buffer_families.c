// A union-find. An op that makes a memref of others, or passes memrefs to its regions or successors, joins
// them all, so no op needs a rule of its own.
#include "analysis/buffer_families.h"
#include "dialect/func/ops.h"
#include "dialect/memref/ops.h"

static const void *find(cn_buffer_families *self, const void *member) {
  const void *root = member;
  for (const void *parent; (parent = cn_map_get(&self->parents, root));) root = parent;
  for (const void *parent; member != root; member = parent) {
    parent = cn_map_get(&self->parents, member);
    cn_map_put(self->arena, &self->parents, member, root);
  }
  return root;
}

static void join(cn_buffer_families *self, const void *member, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    if (values.items[i]->type->kind != CN_TYPE_MEMREF) continue;
    const void *a = find(self, member), *b = find(self, values.items[i]);
    if (a != b)
      cn_map_put(self->arena, &self->parents, b == self->function ? a : b, b == self->function ? b : a);
  }
}

static void join_op(cn_buffer_families *self, const cn_op *op) {
  if (op->id == CN_MEMREF_ALLOC || op->id == CN_FUNC_RETURN) return;
  bool passes_memrefs = cn_values_include(op->results, CN_TYPE_MEMREF) || op->successor_count;
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      passes_memrefs |= cn_values_include(block->arguments, CN_TYPE_MEMREF);
      join(self, op, block->arguments);
      if (block->last && cn_op_has_trait(block->last, CN_TERMINATOR)) join(self, op, block->last->operands);
    }
  }
  if (!passes_memrefs) return;
  for (size_t i = 0; i < op->successor_count; i++) join(self, op, op->successors[i]->arguments);
  join(self, op, op->operands);
  join(self, op, op->results);
  bool only_derives =
      op->region_count || (cn_op_has_trait(op, CN_PURE) && cn_values_include(op->operands, CN_TYPE_MEMREF));
  if (!only_derives) join(self, self->function, op->results);
}

cn_buffer_families cn_find_buffer_families(cn_arena *arena, const cn_op *function) {
  cn_buffer_families self = {arena, function};
  join(&self, function, cn_op_body(function, 0)->arguments);
  cn_op_list ops = {0};
  cn_collect_ops(arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++) join_op(&self, ops.items[i]);
  return self;
}

const void *cn_buffer_family(cn_buffer_families *families, const cn_value *memref) {
  return find(families, memref);
}
