// The slots of an scf op, which loops and branches handle alike.
#include "transform/storage/exchange.h"

cn_exchange cn_open_exchange(cn_placer *state, cn_op *op) {
  return (cn_exchange){state, op, state->clock, state->fresh.count, state->moves.count};
}

bool cn_needs_slot(const cn_placer *state, const cn_op *op, size_t position) {
  return cn_was_tensor(state, cn_receiver_of(op, position)) && cn_is_carried(op, position);
}

void cn_give_slot(cn_exchange *scope, cn_storage *storage, cn_value *outside) {
  if (storage->is_slot) return;
  storage->is_slot = true;
  if (storage->born > scope->start) {
    cn_op_insert(storage->origin->op, scope->op->block, scope->op);
    outside = storage->origin;
  }
  CN_PUSH(scope->state->arena, &scope->slots, ((cn_slot){.storage = storage, .outside = outside}));
}

void cn_give_slots_to_swapped(cn_exchange *scope) {
  cn_storage_list fresh = scope->state->fresh;
  for (size_t i = scope->fresh_count; i < fresh.count; i++) {
    if (cn_is_swapped(fresh.items[i])) cn_give_slot(scope, fresh.items[i], NULL);
  }
}

// Storages of one size and memory space can stand in for each other.
static cn_type size_key(const cn_storage *storage) {
  cn_type type = storage->origin->type;
  return cn_type_with_shape(cn_type_with_element(type, type->context->i8), CN_I64S(cn_type_bytes(type)));
}

void cn_choose_leftovers(const cn_exchange *scope, cn_storage **chosen) {
  const cn_slot *slots = scope->slots.items;
  size_t count = scope->slots.count;
  for (size_t i = 0; i < count; i++) slots[i].storage->is_chosen = false;
  for (size_t i = 0; i < count; i++) {
    if (chosen[i]) chosen[i]->is_chosen = true;
  }
  cn_map spares = {0}; // By size.
  for (size_t i = count; i--;) {
    cn_storage *storage = slots[i].storage;
    if (storage->is_chosen) continue;
    if (!chosen[i]) {
      chosen[i] = storage;
      continue;
    }
    storage->next_spare = cn_map_get(&spares, size_key(storage));
    cn_map_put(scope->state->arena, &spares, size_key(storage), storage);
  }
  for (size_t i = 0; i < count; i++) {
    if (chosen[i]) continue;
    chosen[i] = cn_map_get(&spares, size_key(slots[i].storage));
    cn_map_put(scope->state->arena, &spares, size_key(chosen[i]), chosen[i]->next_spare);
  }
}

cn_values cn_exchanged_operands(const cn_placer *state, const cn_op *op, cn_value_list memrefs) {
  cn_value_list kept = {0};
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_value *receiver = cn_receiver_of(op, i);
    if (!receiver || !cn_was_tensor(state, receiver)) CN_PUSH(state->arena, &kept, cn_operand(op, i));
  }
  return cn_values_join(state->arena, CN_SPAN(cn_values, kept), CN_SPAN(cn_values, memrefs));
}

static bool takes_tensors(const cn_placer *state, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_receiver_of(op, i) && cn_was_tensor(state, cn_receiver_of(op, i))) return true;
  return false;
}

cn_values cn_rebuild_op(cn_placer *state, cn_op *op, cn_values operands, cn_values extra) {
  cn_arena *arena = state->arena;
  cn_value_list kept = {0};
  for (size_t i = 0; i < op->results.count; i++)
    if (!cn_was_tensor(state, cn_result(op, i))) CN_PUSH(arena, &kept, cn_result(op, i));
  if (!extra.count && kept.count == op->results.count && operands.count == op->operands.count &&
      !takes_tensors(state, op))
    return CN_NO_VALUES;
  cn_op_state form = cn_op_state_of(arena, op);
  form.operands = operands;
  form.result_types = cn_types_of(arena, cn_values_join(arena, CN_SPAN(cn_values, kept), extra));
  cn_builder builder = cn_builder_before(op);
  cn_op *converted = cn_build(&builder, form);
  for (size_t i = 0; i < op->region_count; i++) cn_region_take(&converted->regions[i], &op->regions[i]);
  for (size_t i = 0; i < kept.count; i++) cn_replace_uses(kept.items[i], cn_result(converted, i));
  return cn_values_slice(converted->results, kept.count, extra.count);
}

void cn_close_exchange(const cn_exchange *scope, cn_storage *const *results) {
  cn_placer *state = scope->state;
  for (size_t i = 0; i < scope->op->results.count; i++)
    if (results[i]) cn_settle_in(state, scope->op, cn_result(scope->op, i), results[i]);
  if (!cn_op_body(scope->op, 0)) cn_op_erase(scope->op);
  state->fresh.count = scope->fresh_count;
  state->moves.count = scope->move_count;
  for (size_t i = 0; i < scope->slots.count; i++) {
    cn_slot slot = scope->slots.items[i];
    slot.storage->is_slot = false;
    cn_touch(state, slot.storage);
    if (slot.storage->memref != slot.outside)
      CN_PUSH(state->arena, &state->moves, ((cn_move){slot.storage, slot.outside}));
    if (slot.storage->born <= scope->start) continue;
    slot.storage->born = scope->start;
    CN_PUSH(state->arena, &state->fresh, slot.storage);
  }
}
