// Functions whose buffers cannot all be given homes, as when sizes are dynamic. They stay as bufferization
// leaves them, and each buffer is freed by its single owner.
#include "dialect/func/ops.h"
#include "dialect/memref/build.h"
#include "dialect/scf/ops.h"
#include "transform/storage/storage.h"

// A loop that works in place uses the buffer under its old name, and carries nothing.
static bool hands_over(const cn_use *use) {
  const cn_op *user = use->user;
  if (cn_receiver_of(user, cn_use_position(use))) return cn_is_carried(user, cn_use_position(use));
  return cn_op_has_trait(user, CN_TERMINATOR) || user->id == CN_MEMREF_DEALLOC ||
         user->id == CN_MEMREF_REALLOC || user->id == CN_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX;
}

static void free_after_last_use(cn_arena *arena, cn_value *owner) {
  cn_block *block = cn_value_block(owner);
  cn_op *last = owner->op;
  cn_value_list views = {0};
  cn_map seen = {0};
  CN_PUSH(arena, &views, owner);
  while (views.count) {
    const cn_value *view = views.items[--views.count];
    CN_EACH_USE(use, view) {
      cn_op *user = cn_op_ancestor_in(use->user, block);
      if (!user || hands_over(use)) return;
      if (!last || cn_op_is_before(last, user)) last = user;
      if (cn_map_get(&seen, use->user)) continue;
      cn_map_put(arena, &seen, use->user, user);
      for (size_t i = 0; !use->user->region_count && i < use->user->results.count; i++)
        if (cn_result(use->user, i)->type->kind == CN_TYPE_MEMREF)
          CN_PUSH(arena, &views, cn_result(use->user, i));
    }
  }
  cn_builder builder = cn_builder_before(!last ? block->first : last->next ? last->next : last);
  cn_memref_dealloc_build(&builder, owner);
}

// A declaration takes a buffer for each result that was a tensor.
static void pass_result_buffers(cn_placer *state, cn_op *call, cn_value_list *owners) {
  cn_builder builder = cn_builder_before(call);
  cn_values operands = call->operands;
  cn_value_list kept = {0};
  for (size_t i = 0; i < call->results.count; i++) {
    cn_value *result = cn_result(call, i);
    if (!cn_was_tensor(state, result)) {
      CN_PUSH(state->arena, &kept, result);
      continue;
    }
    cn_value *buffer = cn_memref_alloc_build(&builder, result->type, CN_NO_VALUES, CN_NO_VALUES);
    cn_replace_uses(result, buffer);
    operands = cn_values_join(state->arena, operands, CN_VALUES(buffer));
    CN_PUSH(state->arena, owners, buffer);
  }
  cn_op *made = cn_func_call_build(&builder, cn_types_of(state->arena, CN_SPAN(cn_values, kept)), operands,
                                   cn_func_call_callee(call));
  made->discardable = call->discardable;
  for (size_t i = 0; i < kept.count; i++) cn_replace_uses(kept.items[i], cn_result(made, i));
  cn_op_erase(call);
}

// What is left of inserting a slice that was computed in its place.
static bool is_idle_copy(cn_arena *arena, const cn_op *op) {
  if (op->id != CN_MEMREF_COPY) return false;
  const cn_op *from = cn_defined_by(cn_operand(op, 0), CN_MEMREF_SUBVIEW),
              *to = cn_defined_by(cn_operand(op, 1), CN_MEMREF_SUBVIEW);
  return from && to && cn_operand(from, 0) == cn_operand(to, 0) &&
         cn_slices_equal(cn_slice_of(arena, from), cn_slice_of(arena, to));
}

static void push_owners(cn_placer *state, cn_values values, cn_value_list *owners) {
  for (size_t i = 0; i < values.count; i++)
    if (cn_was_tensor(state, values.items[i]) && values.items[i]->uses)
      CN_PUSH(state->arena, owners, values.items[i]);
}

static bool has_static_results(const cn_op *call) {
  for (size_t i = 0; i < call->results.count; i++)
    if (!cn_type_is_static(cn_result(call, i)->type)) return false;
  return true;
}

cairn_status *cn_free_buffers(cn_placer *state, const cn_symbol_table *symbols, cn_op *function) {
  cn_op_list ops = {0};
  cn_value_list owners = {0};
  cn_collect_ops(state->arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    bool is_loop = op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE;
    bool calls_out =
        op->id == CN_FUNC_CALL && !cn_op_body(cn_symbol_find(symbols, cn_func_call_callee(op)), 0);
    if (calls_out && !has_static_results(op) && cn_was_tensor(state, cn_result(op, 0)))
      return cn_op_unsupported(op, "cannot take a tensor of dynamic shape from outside the program");
    if (is_idle_copy(state->arena, op))
      cn_op_erase(op);
    else if (calls_out)
      pass_result_buffers(state, op, &owners);
    else if (is_loop || op->id == CN_MEMREF_ALLOC || op->id == CN_FUNC_CALL || op->id == CN_SCF_IF ||
             op->id == CN_SCF_INDEX_SWITCH)
      push_owners(state, op->results, &owners);
    for (size_t j = 0; is_loop && j < op->region_count; j++)
      push_owners(state, cn_op_body(op, j)->arguments, &owners);
  }
  for (size_t i = 0; i < owners.count; i++) free_after_last_use(state->arena, owners.items[i]);
  return NULL;
}
