// The slots of an scf op, which loops and branches handle alike.
#include "transform/bufferize/exchange.h"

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

static cn_attr size_key(const cn_storage *storage) {
  cn_type type = storage->origin->type;
  return cn_integer_attr(type->context->i64, cn_type_bytes(type));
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

void cn_set_yielded(const cn_exchange *scope, cn_op *terminator, cn_value_list memrefs) {
  cn_op_set_operands(
      terminator, cn_without_tensors(scope->state->arena, terminator->operands, CN_SPAN(cn_values, memrefs)));
}

cn_values cn_rebuild_without_tensors(const cn_exchange *scope, cn_value_list inits, cn_value_list results) {
  cn_arena *arena = scope->state->arena;
  cn_op *op = scope->op;
  cn_values kept = cn_without_tensors(arena, op->results, CN_SPAN(cn_values, results));
  cn_op_state form = cn_op_state_of(arena, op);
  form.operands = cn_without_tensors(arena, op->operands, CN_SPAN(cn_values, inits));
  form.result_types = cn_types_of(arena, kept);
  if (!results.count && !inits.count && kept.count == op->results.count &&
      form.operands.count == op->operands.count)
    return CN_NO_VALUES;
  cn_builder builder = cn_builder_before(op);
  cn_op *converted = cn_build(&builder, form);
  for (size_t i = 0; i < op->region_count; i++) cn_region_take(&converted->regions[i], &op->regions[i]);
  size_t scalar_count = kept.count - results.count;
  for (size_t i = 0; i < scalar_count; i++) cn_replace_uses(kept.items[i], cn_result(converted, i));
  CN_PUSH(arena, &scope->state->retired, op);
  return cn_values_slice(converted->results, scalar_count, results.count);
}

void cn_close_exchange(const cn_exchange *scope) {
  cn_bufferizer *state = scope->state;
  state->fresh.count = scope->fresh_count;
  for (size_t i = 0; i < scope->slots.count; i++) {
    cn_storage *storage = scope->slots.items[i].storage;
    storage->is_slot = false;
    storage->last_touch = state->clock;
    if (storage->born <= scope->start) continue;
    storage->born = scope->start;
    CN_PUSH(state->arena, &state->fresh, storage);
  }
}
