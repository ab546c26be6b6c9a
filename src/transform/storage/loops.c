// The buffers of scf.for and scf.while; exchange.h says how.
#include "transform/storage/exchange.h"

static cn_storage *resolve(cn_storage *storage) {
  return storage->merged_into ? storage->merged_into : storage;
}

// Gives each state a storage of its own, and a block argument that stands for it until the body is known.
static void enter_loop(cn_exchange *scope, cn_loop_view loop) {
  cn_placer *state = scope->state;
  size_t first = scope->op->operands.count - loop.inits.count;
  for (size_t i = 0; i < loop.inits.count; i++) {
    if (!cn_needs_slot(state, scope->op, first + i)) continue;
    cn_storage *storage = cn_take_operand(state, scope->op, first + i);
    CN_PUSH(state->arena, &scope->slots,
            ((cn_slot){.storage = storage, .outside = storage->memref, .position = i}));
  }
  for (size_t i = 0; i < scope->slots.count; i++) {
    cn_slot *entry = &scope->slots.items[i];
    entry->argument = entry->storage->memref = cn_block_add_argument(loop.entry, entry->outside->type);
    cn_settle_in(state, loop.entry->first, loop.arguments.items[entry->position], entry->storage);
  }
  scope->fresh_count = state->fresh.count;
}

// Walks the first region of scf.while. Returns, through `places`, where each storage is at its end.
static cairn_status *place_condition(cn_exchange *scope, cn_loop_view loop, cn_map *places,
                                     cn_storage **results) {
  cn_placer *state = scope->state;
  CN_TRY(cn_place_block(state, loop.entry));
  for (size_t i = 0; i < scope->op->results.count; i++) {
    if (!cn_needs_slot(state, loop.condition, 1 + i)) continue;
    results[i] = cn_take_operand(state, loop.condition, 1 + i);
    cn_settle_in(state, loop.body->first, cn_argument(loop.body, i), results[i]);
  }
  for (size_t i = 0; i < scope->slots.count; i++)
    cn_map_put(state->arena, places, scope->slots.items[i].storage, scope->slots.items[i].storage->memref);
  for (size_t i = scope->fresh_count; i < state->fresh.count; i++) {
    cn_storage *storage = state->fresh.items[i];
    if (cn_is_swapped(storage)) cn_map_put(state->arena, places, storage, storage->memref);
  }
  return NULL;
}

// Returns the storage of each slot for the next turn, having added the spare slots that this needs.
static cn_storage **choose_next_turn(cn_exchange *scope, cn_loop_view loop, cn_storage **results) {
  cn_placer *state = scope->state;
  cn_op *yield = loop.body->last;
  size_t state_count = scope->slots.count;
  cn_storage **yielded = CN_NEW(state->arena, cn_storage *, state_count);
  for (size_t i = 0; i < state_count; i++) {
    yielded[i] = cn_take_operand(state, yield, scope->slots.items[i].position);
    scope->slots.items[i].storage->is_slot = true;
  }
  bool has_swapped = false;
  for (size_t i = 0; i < state_count; i++) {
    cn_slot entry = scope->slots.items[i];
    has_swapped |= entry.storage->memref != entry.argument;
    if (cn_try_merge(state, yielded[i], entry.storage, scope->start)) yielded[i] = entry.storage;
    cn_give_slot(scope, yielded[i], NULL);
  }
  for (size_t i = 0; i < scope->op->results.count; i++) {
    if (results[i]) cn_give_slot(scope, results[i] = resolve(results[i]), NULL);
  }
  for (size_t i = state_count; i < scope->slots.count; i++)
    has_swapped |= cn_is_swapped(scope->slots.items[i].storage);
  if (has_swapped) cn_give_slots_to_swapped(scope);
  cn_storage **chosen = CN_NEW(state->arena, cn_storage *, scope->slots.count);
  for (size_t i = 0; i < state_count; i++) chosen[i] = yielded[i];
  cn_choose_leftovers(scope, chosen);
  return chosen;
}

// The spare slots were allocated inside the loop; from now on the body finds them in block arguments.
static void add_spare_arguments(cn_exchange *scope, cn_loop_view loop) {
  for (size_t i = 0; i < scope->slots.count; i++) {
    cn_slot *entry = &scope->slots.items[i];
    if (entry->argument) continue;
    entry->argument = cn_block_add_argument(loop.entry, entry->outside->type);
    cn_replace_uses(entry->outside, entry->argument);
    if (!cn_is_swapped(entry->storage)) entry->storage->memref = entry->argument;
  }
}

// The second region of scf.while was written as if it could see the memrefs of the first.
static void pass_through_condition(const cn_exchange *scope, cn_loop_view loop, cn_value_list memrefs) {
  for (size_t i = 0; i < memrefs.count; i++) {
    cn_value *argument = cn_block_add_argument(loop.body, memrefs.items[i]->type);
    CN_EACH_USE(use, memrefs.items[i]) {
      if (cn_op_ancestor_in(use->user, loop.body))
        cn_op_set_operand(use->user, cn_use_position(use), argument);
    }
  }
  cn_op_set_operands(loop.condition, cn_exchanged_operands(scope->state, loop.condition, memrefs));
}

static void erase_old_arguments(const cn_placer *state, cn_block *block) {
  for (size_t i = block->arguments.count; i--;)
    if (cn_was_tensor(state, cn_argument(block, i))) cn_block_erase_argument(block, i);
}

static void leave_loop(cn_exchange *scope, cn_loop_view loop, cn_storage **chosen, const cn_map *places) {
  cn_placer *state = scope->state;
  cn_value_list inits = {0}, next = {0}, exits = {0};
  cn_storage_list moving = {0};
  for (size_t i = 0; i < scope->slots.count; i++) {
    cn_slot entry = scope->slots.items[i];
    if (chosen[i]->memref == entry.argument) continue;
    cn_value *place = cn_map_get(places, entry.storage);
    CN_PUSH(state->arena, &moving, entry.storage);
    CN_PUSH(state->arena, &inits, entry.outside);
    CN_PUSH(state->arena, &exits, place ? place : entry.argument);
    CN_PUSH(state->arena, &next, cn_view_as(state, loop.body->last, chosen[i]->memref, entry.argument->type));
  }
  for (size_t i = scope->slots.count; i--;) {
    cn_slot entry = scope->slots.items[i];
    if (chosen[i]->memref != entry.argument) continue;
    cn_replace_uses(entry.argument, entry.outside);
    cn_block_erase_argument(loop.entry, entry.argument->index);
    entry.storage->memref = entry.outside;
  }
  cn_op_set_operands(loop.body->last, cn_exchanged_operands(state, loop.body->last, next));
  if (loop.condition) pass_through_condition(scope, loop, exits);
  cn_values results = cn_rebuild_op(state, scope->op, cn_exchanged_operands(state, scope->op, inits),
                                    CN_SPAN(cn_values, exits));
  erase_old_arguments(state, loop.entry);
  if (loop.condition) erase_old_arguments(state, loop.body);
  for (size_t i = 0; i < moving.count; i++) moving.items[i]->memref = results.items[i];
}

cairn_status *cn_place_loop(cn_placer *state, cn_op *op) {
  cn_exchange scope = cn_open_exchange(state, op);
  cn_loop_view loop = cn_view_loop(op);
  enter_loop(&scope, loop);
  cn_storage **results = CN_NEW(state->arena, cn_storage *, op->results.count);
  cn_map places = {0};
  if (loop.condition) {
    CN_TRY(place_condition(&scope, loop, &places, results));
  } else {
    for (size_t i = 0; i < scope.slots.count; i++)
      results[scope.slots.items[i].position] = scope.slots.items[i].storage;
  }
  CN_TRY(cn_place_block(state, loop.body));
  cn_storage **chosen = choose_next_turn(&scope, loop, results);
  add_spare_arguments(&scope, loop);
  leave_loop(&scope, loop, chosen, &places);
  cn_close_exchange(&scope, results);
  return NULL;
}
