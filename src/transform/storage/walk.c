// The walk over memrefs, which follows each storage through its views and notes when it was last used.
#include "dialect/arith/ops.h"
#include "dialect/func/ops.h"
#include "dialect/linalg/structured.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include "transform/storage/exchange.h"

static bool any_was_tensor(const cn_placer *state, cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (cn_was_tensor(state, values.items[i])) return true;
  return false;
}

// The caller provides a buffer for each result that was a tensor.
static void place_call(cn_placer *state, cn_op *op) {
  cn_value_list buffers = {0};
  for (size_t i = 0; i < op->results.count; i++) {
    if (!cn_was_tensor(state, cn_result(op, i))) continue;
    cn_storage *storage = cn_allocate(state, op, cn_result(op, i)->type);
    cn_settle_in(state, op, cn_result(op, i), storage);
    CN_PUSH(state->arena, &buffers, storage->memref);
  }
  cn_rebuild_op(state, op, cn_values_join(state->arena, op->operands, CN_SPAN(cn_values, buffers)),
                CN_NO_VALUES);
  cn_op_erase(op);
}

static void touch_operands(cn_placer *state, const cn_op *op) {
  bool gives_view = op->results.count == 1 && cn_result(op, 0)->type->kind == CN_TYPE_MEMREF &&
                    cn_op_has_trait(op, CN_PURE);
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_storage *storage =
        cn_operand(op, i)->type->kind == CN_TYPE_MEMREF ? cn_storage_of(state, cn_operand(op, i)) : NULL;
    if (!storage) continue;
    cn_touch(state, storage);
    if (op->id == CN_ARITH_SELECT)
      storage->last_touch = SIZE_MAX; // The uses of the result cannot be told apart.
    else if (gives_view && !i)
      cn_map_put(state->arena, &state->storages, cn_result(op, 0), storage);
  }
}

static cairn_status *place_regions(cn_placer *state, cn_op *op) {
  size_t fresh_count = state->fresh.count;
  cn_op *outer = state->structured;
  if (!outer && cn_is_structured(op)) state->structured = op;
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) CN_TRY(cn_place_block(state, block));
  }
  state->structured = outer;
  state->fresh.count = fresh_count;
  return NULL;
}

static cairn_status *place_op(cn_placer *state, cn_op *op) {
  if (op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE) return cn_place_loop(state, op);
  if (op->id == CN_SCF_IF || op->id == CN_SCF_INDEX_SWITCH) return cn_place_branches(state, op);
  bool gives_tensors = any_was_tensor(state, op->results);
  if (gives_tensors && op->id == CN_MEMREF_ALLOC) cn_note_allocation(state, cn_result(op, 0));
  if (!cn_op_has_trait(op, CN_TERMINATOR)) touch_operands(state, op);
  if (gives_tensors && op->id == CN_FUNC_CALL) place_call(state, op);
  return op->region_count ? place_regions(state, op) : NULL;
}

cairn_status *cn_place_block(cn_placer *state, cn_block *block) {
  CN_EACH_OP(op, block) {
    state->clock++;
    CN_TRY(place_op(state, op));
  }
  return NULL;
}

// A result that lies, or may lie, in another result's home leaves it before anything is copied there.
static cn_storage *evacuate(cn_placer *state, cn_op *terminator, cn_storage *storage) {
  cn_storage *spare = cn_allocate(state, terminator, storage->memref->type);
  cn_build_copy(state, terminator, storage->memref, spare->memref);
  return spare;
}

cairn_status *cn_place_into(cn_placer *state, cn_block *block, cn_i64s positions, cn_storage *const *homes) {
  cn_op *terminator = block->last;
  size_t start = state->clock, count = positions.count;
  CN_TRY(cn_place_block(state, block));

  bool has_home_moved = false;
  for (size_t i = 0; i < count; i++) has_home_moved |= cn_is_swapped(homes[i]);
  cn_storage **results = CN_NEW(state->arena, cn_storage *, count);
  for (size_t i = 0; i < count; i++) {
    results[i] = cn_take_operand(state, terminator, (size_t)positions.items[i]);
    if (has_home_moved || (results[i]->born <= start && results[i] != homes[i]))
      results[i] = evacuate(state, terminator, results[i]);
  }
  for (size_t i = 0; i < count; i++) {
    homes[i]->memref = homes[i]->origin;
    if (results[i] == homes[i] || (!has_home_moved && cn_try_merge(state, results[i], homes[i], start)))
      continue;
    cn_build_copy(state, terminator, results[i]->memref, homes[i]->memref);
  }
  return NULL;
}
