// Common subexpression elimination: an op without effects gives way to an equivalent one that dominates it,
// and a load to an equivalent one earlier in its block if nothing between them writes. Unused ops are erased
// on the way out of each block.
#include "transform/simplify/cse.h"
#include "analysis/equivalence.h"
#include "ir/dominance.h"
#include "ir/pass.h"

// The latest op of one kind. Once its block is finished the next equivalent op takes the entry over, so
// that a thousand bodies with the same constant leave one entry and not a thousand.
typedef struct entry {
  cn_op *op;
  const cn_op *scope; // The nearest isolated op around it.
  size_t write_count; // Of the eliminator, when it was met.
} entry;

typedef struct eliminator {
  cn_arena *arena;
  cn_set entries;
  cn_dominance dominance;
  size_t write_count;
} eliminator;

typedef struct probe {
  cn_arena *arena;
  entry wanted;
} probe;

static bool matches(const void *item, const void *data) {
  const entry *known = item;
  const probe *search = data;
  return known->scope == search->wanted.scope &&
         cn_ops_equivalent(search->arena, known->op, search->wanted.op);
}

static bool is_load(const cn_op *op) {
  return cn_op_has_trait(op, CN_READS_ONLY) && op->operands.count &&
         cn_operand(op, 0)->type->kind == CN_TYPE_MEMREF && op->results.count == 1 &&
         cn_result(op, 0)->type->kind != CN_TYPE_MEMREF && cn_result(op, 0)->type->kind != CN_TYPE_TENSOR;
}

static bool is_available(const eliminator *state, const entry *known, const cn_op *op) {
  const cn_block *home = known->op->block;
  if (is_load(op)) return home == op->block && known->write_count == state->write_count;
  while (home && op && op->block && op->block->region != home->region) op = cn_op_parent(op);
  return home && op && op->block && (op->block == home || cn_dominates(&state->dominance, home, op->block));
}

static void merge_or_record(eliminator *state, cn_op *op, const cn_op *scope) {
  uint64_t hash = cn_hash_pointer(cn_op_hash(op), scope);
  probe search = {state->arena, {op, scope, state->write_count}};
  entry *known = cn_set_find(&state->entries, hash, matches, &search);
  if (!known) {
    cn_set_add(state->arena, &state->entries, hash,
               cn_arena_copy(state->arena, &search.wanted, 1, sizeof(entry)));
  } else if (is_available(state, known, op)) {
    cn_op_replace(op, known->op->results);
  } else {
    *known = search.wanted;
  }
}

static bool visit_regions(eliminator *state, cn_op *parent, const cn_op *scope);

// Returns whether the block is free of effects.
static bool visit_block(eliminator *state, cn_block *block, const cn_op *scope) {
  bool is_block_pure = true;
  CN_EACH_OP(op, block) {
    bool is_inside_pure = visit_regions(state, op, scope);
    if (cn_op_has_trait(op, CN_TERMINATOR)) continue;
    bool is_pure =
        cn_op_has_trait(op, CN_PURE) || (cn_op_has_trait(op, CN_RECURSIVE_EFFECTS) && is_inside_pure &&
                                         !cn_values_include(op->operands, CN_TYPE_MEMREF));
    state->write_count += !is_pure && cn_op_touches_memory(op) && !cn_op_has_trait(op, CN_READS_ONLY);
    if ((is_pure && op->results.count) || is_load(op)) merge_or_record(state, op, scope);
    is_block_pure &= is_pure;
  }
  CN_EACH_OP_REVERSED(op, block) {
    if (!cn_op_has_trait(op, CN_TERMINATOR) && cn_op_is_unused(op) && cn_op_is_removable(op)) cn_op_erase(op);
  }
  return is_block_pure;
}

static bool visit_regions(eliminator *state, cn_op *parent, const cn_op *scope) {
  if (parent->id == CN_UNREGISTERED_OP || cn_op_has_trait(parent, CN_ISOLATED)) scope = parent;
  bool is_pure = true;
  for (size_t i = 0; i < parent->region_count; i++) {
    if (parent->regions[i].first != parent->regions[i].last)
      cn_dominance_add(&state->dominance, &parent->regions[i]);
    CN_EACH_BLOCK(block, &parent->regions[i]) is_pure &= visit_block(state, block, scope);
  }
  return is_pure;
}

void cn_merge_equal_ops(cn_arena *arena, cn_op *root) {
  visit_regions(&(eliminator){.arena = arena, .dominance.arena = arena}, root, root);
}

static cairn_status *eliminate_common_subexpressions(const cn_pass_run *run, cn_op *root) {
  cn_merge_equal_ops(run->scratch, root);
  return NULL;
}

const cn_pass cn_cse_pass = {.name = "cse",
                             .doc = "Merges equivalent ops that have no effects, and erases unused ones.",
                             .run = eliminate_common_subexpressions};
