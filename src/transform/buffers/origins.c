#include "transform/buffers/origins.h"
#include "dialect/arith/ops.h"
#include "dialect/bufferization/ops.h"
#include "dialect/cf/branch.h"
#include "dialect/func/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"

static cn_value *base_of(cn_value *memref) {
  while (memref->op && memref->op->def->dialect == &cn_memref_dialect &&
         cn_op_has_trait(memref->op, CN_PURE) && memref->op->operands.count)
    memref = cn_operand(memref->op, 0);
  return memref;
}

// Adds the value that is as far from the end of `values` as `memref` is from the end of `siblings`.
static void add_matching(cn_arena *arena, cn_values values, const cn_value *memref, cn_values siblings,
                         cn_value_list *sources) {
  CN_PUSH(arena, sources, values.items[values.count - (siblings.count - memref->index)]);
}

// What flows into a result or an argument of an scf op.
static void add_structured_sources(cn_arena *arena, const cn_op *op, const cn_value *memref,
                                   cn_value_list *sources) {
  cn_values siblings = memref->op ? op->results : memref->block->arguments;
  bool is_state = op->id == CN_SCF_FOR || (op->id == CN_SCF_WHILE && memref->block == cn_op_body(op, 0));
  if (is_state) add_matching(arena, op->operands, memref, siblings, sources);
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      if (block->last->id == (op->id == CN_SCF_WHILE && !is_state ? CN_SCF_CONDITION : CN_SCF_YIELD))
        add_matching(arena, block->last->operands, memref, siblings, sources);
    }
  }
}

static void add_branch_sources(cn_arena *arena, const cn_value *argument, cn_value_list *sources) {
  CN_EACH_BLOCK(block, argument->block->region) {
    for (size_t i = 0; i < block->last->successor_count; i++)
      if (block->last->successors[i] == argument->block && cn_is_branch(block->last))
        CN_PUSH(arena, sources, cn_branch_edges(arena, block->last)[i].values.items[argument->index]);
  }
}

// Returns whether `memref` is a root.
static bool follow(cn_origin_finder *finder, cn_origins *origins, const cn_value *memref,
                   cn_value_list *sources) {
  const cn_op *op = memref->op ? memref->op : memref->block->region->op;
  size_t count = sources->count;
  if (!memref->op && memref->block->previous)
    add_branch_sources(finder->arena, memref, sources);
  else if (op->def->dialect == &cn_scf_dialect)
    add_structured_sources(finder->arena, op, memref, sources);
  for (size_t i = 1; op->id == CN_ARITH_SELECT && i < op->operands.count; i++)
    CN_PUSH(finder->arena, sources, cn_operand(op, i));
  if (sources->count > count) return false;
  bool is_new = op->id == CN_MEMREF_ALLOC || op->id == CN_MEMREF_ALLOCA || op->id == CN_BUFFERIZATION_CLONE;
  origins->are_allocations &= is_new;
  origins->are_allocations_or_arguments &= is_new || op->id == CN_FUNC_FUNC;
  return true;
}

const cn_origins *cn_origins_of(cn_origin_finder *finder, cn_value *memref) {
  cn_arena *arena = finder->arena;
  memref = base_of(memref);
  cn_origins *origins = cn_map_get(&finder->known, memref);
  if (origins) return origins;
  origins = cn_arena_copy(arena, &(cn_origins){memref, {0}, true, true}, 1, sizeof *origins);
  cn_value_list pending = {0};
  cn_map seen = {0};
  CN_PUSH(arena, &pending, memref);
  while (pending.count) {
    cn_value *next = base_of(pending.items[--pending.count]);
    if (cn_map_get(&seen, next)) continue;
    cn_map_put(arena, &seen, next, next);
    if (follow(finder, origins, next, &pending)) CN_PUSH(arena, &origins->roots, next);
  }
  cn_map_put(arena, &finder->known, memref, origins);
  return origins;
}

// What a block allocates is none of the buffers that it was given.
static bool is_newer(const cn_value *allocation, const cn_value *argument) {
  return cn_defined_by(allocation, CN_MEMREF_ALLOC) && allocation->op->block == argument->block;
}

cn_aliasing cn_compare_allocations(const cn_origins *a, const cn_origins *b) {
  if (a->base == b->base) return CN_ALWAYS_SAME;
  if (is_newer(a->base, b->base) || is_newer(b->base, a->base)) return CN_NEVER_SAME;
  if (a->roots.count == 1 && b->roots.count == 1 && a->roots.items[0] == b->roots.items[0])
    return CN_ALWAYS_SAME;
  for (size_t i = 0; i < a->roots.count; i++)
    for (size_t j = 0; j < b->roots.count; j++)
      if (a->roots.items[i] == b->roots.items[j]) return CN_MAYBE_SAME;
  bool are_apart = (a->are_allocations && b->are_allocations_or_arguments) ||
                   (b->are_allocations && a->are_allocations_or_arguments);
  return are_apart ? CN_NEVER_SAME : CN_MAYBE_SAME;
}
