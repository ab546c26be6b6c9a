// The buffers of scf.if and scf.index_switch; exchange.h says how.
#include "dialect/scf/ops.h"
#include "transform/storage/exchange.h"

typedef struct branch {
  cn_storage **results;  // Null for those that are not carried.
  cn_map places;         // Where the branch leaves the storages that it swapped.
  cn_storage_list moved; // Those of them that are from outside.
} branch;

static cairn_status *place_branch(cn_exchange *scope, cn_block *block, branch *out_branch) {
  cn_placer *state = scope->state;
  size_t fresh_count = state->fresh.count;
  CN_TRY(cn_place_block(state, block));
  out_branch->results = CN_NEW(state->arena, cn_storage *, scope->op->results.count);
  for (size_t i = 0; i < scope->op->results.count; i++)
    if (cn_needs_slot(state, block->last, i)) out_branch->results[i] = cn_take_operand(state, block->last, i);
  for (size_t i = fresh_count; i < state->fresh.count; i++) {
    cn_storage *storage = state->fresh.items[i];
    if (cn_is_swapped(storage)) cn_map_put(state->arena, &out_branch->places, storage, storage->memref);
  }
  // The next branch starts with the storages from outside where this one found them.
  while (state->moves.count > scope->move_count) {
    cn_move move = state->moves.items[--state->moves.count];
    if (move.storage->born > scope->start) continue;
    if (!cn_map_get(&out_branch->places, move.storage)) {
      cn_map_put(state->arena, &out_branch->places, move.storage, move.storage->memref);
      CN_PUSH(state->arena, &out_branch->moved, move.storage);
    }
    move.storage->memref = move.from;
  }
  return NULL;
}

// Branches that each allocate for a result share one allocation.
static void share_allocations(const cn_exchange *scope, branch *branches, size_t result) {
  cn_storage *shared = NULL;
  for (size_t i = 0; i < scope->op->region_count; i++) {
    cn_storage *storage = branches[i].results[result];
    if (storage->born <= scope->start || cn_is_swapped(storage)) continue;
    if (shared)
      cn_merge(scope->state, storage, shared);
    else
      shared = storage;
    branches[i].results[result] = shared;
  }
}

static cn_value *place_after(const branch *taken, const cn_storage *storage, const cn_map *outside) {
  cn_value *place = cn_map_get(&taken->places, storage);
  return place ? place : cn_map_get(outside, storage);
}

// The first branch decides which slot each result is in.
static void add_branch_slots(cn_exchange *scope, branch *branches) {
  cn_op *op = scope->op;
  for (size_t i = 0; i < op->results.count; i++) {
    cn_storage *storage = branches[0].results[i];
    if (!storage) continue;
    share_allocations(scope, branches, i);
    cn_give_slot(scope, storage, storage->memref);
  }
  bool has_swapped = false;
  for (size_t b = 0; b < op->region_count && branches[b].results; b++) {
    for (size_t i = 0; i < op->results.count; i++) {
      cn_storage *storage = branches[b].results[i];
      if (!storage) continue;
      cn_give_slot(scope, storage, storage->memref);
      has_swapped |= cn_map_get(&branches[b].places, storage) != NULL;
    }
    for (size_t i = 0; i < branches[b].moved.count; i++) {
      cn_storage *storage = branches[b].moved.items[i];
      cn_give_slot(scope, storage, storage->memref);
      has_swapped = true;
    }
  }
  if (has_swapped) cn_give_slots_to_swapped(scope);
}

// Returns the memref that each slot holds at the end of a branch.
static cn_value **places_of_slots(const cn_exchange *scope, const branch *taken, const cn_map *outside) {
  cn_storage **chosen = CN_NEW(scope->state->arena, cn_storage *, scope->slots.count);
  for (size_t i = 0, count = 0; i < scope->op->results.count; i++) {
    if (taken->results[i]) chosen[count++] = taken->results[i];
  }
  cn_choose_leftovers(scope, chosen);
  cn_value **places = CN_NEW(scope->state->arena, cn_value *, scope->slots.count);
  for (size_t i = 0; i < scope->slots.count; i++) places[i] = place_after(taken, chosen[i], outside);
  return places;
}

static cn_op *yield_of_branch(cn_op *op, size_t region) {
  if (cn_op_body(op, region)) return cn_op_body(op, region)->last;
  cn_builder outer = cn_builder_before(op);
  cn_builder builder = cn_builder_at_end(&outer, cn_block_create(&op->regions[region], CN_NO_TYPES));
  return cn_scf_yield_build(&builder, CN_NO_VALUES);
}

static void leave_branches(const cn_exchange *scope, const branch *branches) {
  cn_placer *state = scope->state;
  size_t branch_count = scope->op->region_count;
  cn_map outside = {0};
  for (size_t i = 0; i < scope->slots.count; i++)
    cn_map_put(state->arena, &outside, scope->slots.items[i].storage, scope->slots.items[i].outside);
  cn_value ***places = CN_NEW(state->arena, cn_value **, branch_count);
  for (size_t b = 0; b < branch_count; b++) places[b] = places_of_slots(scope, &branches[b], &outside);

  cn_value_list *yielded = CN_NEW(state->arena, cn_value_list, branch_count);
  cn_storage_list moving = {0};
  for (size_t i = 0; i < scope->slots.count; i++) {
    cn_slot entry = scope->slots.items[i];
    bool stays = true;
    for (size_t b = 0; b < branch_count; b++) stays &= places[b][i] == entry.outside;
    if (stays) continue;
    CN_PUSH(state->arena, &moving, entry.storage);
    for (size_t b = 0; b < branch_count; b++)
      CN_PUSH(state->arena, &yielded[b],
              cn_view_as(state, yield_of_branch(scope->op, b), places[b][i], entry.outside->type));
  }
  for (size_t b = 0; b < branch_count; b++) {
    cn_block *block = cn_op_body(scope->op, b);
    if (block) cn_op_set_operands(block->last, cn_exchanged_operands(state, block->last, yielded[b]));
  }
  cn_values results = cn_rebuild_op(state, scope->op, scope->op->operands, CN_SPAN(cn_values, yielded[0]));
  for (size_t i = 0; i < moving.count; i++) moving.items[i]->memref = results.items[i];
}

cairn_status *cn_place_branches(cn_placer *state, cn_op *op) {
  cn_exchange scope = cn_open_exchange(state, op);
  branch *branches = CN_NEW(state->arena, branch, op->region_count);
  for (size_t i = 0; i < op->region_count; i++) {
    if (cn_op_body(op, i)) CN_TRY(place_branch(&scope, cn_op_body(op, i), &branches[i]));
  }
  add_branch_slots(&scope, branches);
  leave_branches(&scope, branches);
  cn_close_exchange(&scope, branches[0].results);
  return NULL;
}
