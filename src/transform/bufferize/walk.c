// The walk over a block: first finds the last user of all contents that the block owns, then rewrites each
// op.
#include "transform/bufferize/bufferizer.h"

cn_contents *cn_contents_of(cn_bufferizer *state, cn_value *tensor) {
  cn_contents *contents = cn_map_get(&state->contents, tensor);
  if (contents) return contents;
  contents = CN_NEW(state->arena, cn_contents, 1);
  *contents = (cn_contents){.root = tensor, .owner = cn_value_block(tensor)};
  cn_map_put(state->arena, &state->contents, tensor, contents);
  return contents;
}

cn_values cn_without_tensors(cn_arena *arena, cn_values values, cn_values extra) {
  cn_value **items = CN_NEW(arena, cn_value *, values.count + extra.count);
  size_t count = 0;
  for (size_t i = 0; i < values.count; i++) {
    if (!cn_is_tensor(values.items[i])) items[count++] = values.items[i];
  }
  for (size_t i = 0; i < extra.count; i++) items[count++] = extra.items[i];
  return (cn_values){items, count};
}

// Charges the uses that `op` makes to `user`, which is `op` or an op around it.
static void note_uses(cn_bufferizer *state, const cn_op *op, cn_op *user) {
  for (size_t i = 0; i < op->operands.count; i++) {
    if (!cn_is_tensor(cn_operand(op, i))) continue;
    cn_tensor_use use = cn_use_of(op, i);
    if (use == CN_USE_NONE) continue;
    cn_contents *contents = cn_contents_of(state, cn_operand(op, i));
    if (use == CN_USE_ALIAS) {
      cn_map_put(state->arena, &state->contents, cn_result(op, 0), contents);
    } else if (contents->owner == user->block) {
      bool was_pinned = contents->last_user == user && contents->is_pinned;
      contents->is_pinned = was_pinned || use == CN_USE_READ || op != user;
      contents->last_user = user;
    }
  }
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) note_uses(state, inner, user);
    }
  }
}

static bool has_tensor(cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    if (cn_is_tensor(values.items[i])) return true;
  }
  return false;
}

cairn_status *cn_bufferize_regions(cn_bufferizer *state, const cn_op *op) {
  size_t fresh_count = state->fresh.count;
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) CN_TRY(cn_bufferize_block(state, block));
  }
  state->fresh.count = fresh_count;
  return NULL;
}

static cairn_status *bufferize_op(cn_bufferizer *state, cn_op *op) {
  bool is_on_tensors = has_tensor(op->operands) || has_tensor(op->results);
  if (!is_on_tensors && !op->region_count) return NULL;
  const cn_bufferizable *behaviour = cn_find_bufferizable(op);
  if (is_on_tensors && !behaviour) return cn_op_unsupported(op, "cannot be bufferized");
  if (is_on_tensors && (op->block->previous || op->block->next))
    return cn_op_unsupported(op,
                             "works on tensors in a region of several blocks, which cannot be bufferized");
  if (!behaviour) return cn_bufferize_regions(state, op);
  return behaviour->rewrite ? behaviour->rewrite(state, op) : NULL;
}

cairn_status *cn_bufferize_block(cn_bufferizer *state, cn_block *block) {
  CN_EACH_OP(op, block) note_uses(state, op, op);
  if (cn_delay_updates(state, block)) {
    CN_EACH_OP(op, block) note_uses(state, op, op);
  }
  CN_EACH_OP(op, block) {
    state->clock++;
    CN_TRY(bufferize_op(state, op));
  }
  return NULL;
}
