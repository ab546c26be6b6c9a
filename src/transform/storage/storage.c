// Storages, and views of them.
#include "transform/storage/storage.h"
#include "dialect/builtin/ops.h"
#include "dialect/memref/build.h"

cn_storage *cn_storage_make(cn_placer *state, cn_value *memref) {
  cn_storage *storage = CN_NEW(state->arena, cn_storage, 1);
  *storage = (cn_storage){.origin = memref, .memref = memref};
  cn_map_put(state->arena, &state->storages, memref, storage);
  return storage;
}

cn_storage *cn_note_allocation(cn_placer *state, cn_value *memref) {
  cn_storage *storage = cn_storage_make(state, memref);
  storage->born = storage->last_touch = state->clock;
  CN_PUSH(state->arena, &state->fresh, storage);
  CN_PUSH(state->arena, &state->allocations, memref->op);
  return storage;
}

cn_storage *cn_allocate(cn_placer *state, cn_op *user, cn_type like) {
  cn_builder builder = cn_builder_before(user);
  cn_type type = cn_memref_with_layout(like, like->shape, NULL);
  return cn_note_allocation(state, cn_memref_alloc_build(&builder, type, CN_NO_VALUES, CN_NO_VALUES));
}

cn_storage *cn_storage_of(const cn_placer *state, const cn_value *memref) {
  cn_storage *storage = cn_map_get(&state->storages, memref);
  while (storage && storage->merged_into) storage = storage->merged_into;
  return storage;
}

void cn_touch(const cn_placer *state, cn_storage *storage) {
  if (storage->last_touch < state->clock) storage->last_touch = state->clock;
}

cn_value *cn_view_as(cn_placer *state, cn_op *user, cn_value *memref, cn_type type) {
  if (memref->type == type) return memref;
  // Scalar bodies stay free of views.
  if (state->structured && !cn_value_is_inside(memref, state->structured)) user = state->structured;
  cn_builder builder = cn_builder_before(user);
  if (type->layout)
    return cn_memref_cast_build(
        &builder, type, cn_view_as(state, user, memref, cn_memref_with_layout(type, type->shape, NULL)));
  if (memref->type->element != type->element)
    return cn_result(cn_builtin_unrealized_conversion_cast_build(&builder, CN_TYPES(type), CN_VALUES(memref)),
                     0);
  return cn_memref_reinterpret_cast_build(&builder, type, memref, CN_NO_VALUES, CN_NO_VALUES, CN_NO_VALUES,
                                          CN_I64S(0), type->shape,
                                          cn_row_major_strides(state->arena, type->shape));
}

void cn_settle_in(cn_placer *state, cn_op *user, cn_value *value, cn_storage *storage) {
  cn_map_put(state->arena, &state->storages, storage->memref, storage);
  if (!value->uses) return;
  cn_value *view = cn_view_as(state, user, storage->memref, value->type);
  cn_map_put(state->arena, &state->storages, view, storage);
  cn_replace_uses(value, view);
}

void cn_build_copy(cn_placer *state, cn_op *user, cn_value *source, cn_value *target) {
  if (!cn_element_count(target->type)) return;
  if (!source->type->layout) source = cn_view_as(state, user, source, target->type);
  cn_builder builder = cn_builder_before(user);
  cn_memref_copy_build(&builder, source, target);
}

cn_storage *cn_take_operand(cn_placer *state, cn_op *user, size_t position) {
  cn_value *memref = cn_operand(user, position);
  while (cn_defined_by(memref, CN_MEMREF_CAST)) memref = cn_operand(memref->op, 0);
  cn_storage *storage = cn_storage_of(state, memref);
  if (storage) cn_touch(state, storage);
  if (storage && !memref->type->layout && cn_type_bytes(memref->type) == cn_type_bytes(storage->origin->type))
    return storage;
  storage = cn_allocate(state, user, memref->type);
  cn_build_copy(state, user, memref, storage->memref);
  return storage;
}

void cn_merge(cn_placer *state, cn_storage *storage, cn_storage *home) {
  cn_value *allocation = storage->origin;
  cn_settle_in(state, allocation->op, allocation, home);
  cn_op_erase(allocation->op);
  storage->merged_into = home;
  cn_touch(state, home);
}

bool cn_try_merge(cn_placer *state, cn_storage *storage, cn_storage *home, size_t since) {
  if (storage->born <= since || storage->born <= home->last_touch || cn_is_swapped(storage)) return false;
  cn_merge(state, storage, home);
  return true;
}
