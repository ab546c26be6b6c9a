// Moves an update, with all that depends on it, behind the later readers of the tensor that it updates, so
// that it can work in place. The gradient of an indexed assignment reads the old table after it has made the
// new one.
#include "dialect/scf/ops.h"
#include "transform/bufferize/bufferizer.h"

// Searches may look at each op of the block this many times in all, which keeps the time linear.
enum { LOOKS_PER_OP = 32 };

typedef struct search {
  cn_bufferizer *state;
  const cn_contents *updated;
  const cn_op *update;
  cn_map *dependents; // From an op to the update that it was last found to depend on.
  int64_t *looks_left;
} search;

enum { NEEDS_UPDATE = 1, NEEDS_OLD = 2 };

static unsigned needs_of(const search *self, const cn_op *op) {
  unsigned needs = 0;
  --*self->looks_left;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *operand = cn_operand(op, i);
    if (operand->op && cn_map_get(self->dependents, operand->op) == self->update) needs |= NEEDS_UPDATE;
    if (cn_is_tensor(operand) && cn_map_get(&self->state->contents, operand) == self->updated)
      needs |= NEEDS_OLD;
  }
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) needs |= needs_of(self, inner);
    }
  }
  return needs;
}

static bool try_delay(const search *self, cn_op *update) {
  cn_arena *arena = self->state->arena;
  cn_op *last_reader = self->updated->last_user;
  cn_op_list moved = {0};
  CN_PUSH(arena, &moved, update);
  cn_map_put(arena, self->dependents, update, update);
  for (cn_op *op = update->next; op->previous != last_reader; op = op->next) {
    if (!op->next || *self->looks_left <= 0) return false;
    unsigned needs = needs_of(self, op);
    if (!(needs & NEEDS_UPDATE)) continue;
    if (needs & NEEDS_OLD || !cn_op_is_removable(op)) return false;
    CN_PUSH(arena, &moved, op);
    cn_map_put(arena, self->dependents, op, update);
  }
  cn_op *before = last_reader->next;
  for (size_t i = 0; i < moved.count; i++) cn_op_insert(moved.items[i], before->block, before);
  return true;
}

// The contents that `taker`, which is `op` or ends one of its branches, would have to copy only because a
// later op reads them. Null if there are none.
static const cn_contents *contested_contents(cn_bufferizer *state, const cn_op *op, const cn_op *taker) {
  for (size_t i = 0; i < taker->operands.count; i++) {
    if (!cn_is_tensor(cn_operand(taker, i)) || cn_use_of(taker, i) != CN_USE_TAKE) continue;
    const cn_contents *contents = cn_contents_of(state, cn_operand(taker, i));
    bool is_writable = contents->storage ? contents->storage->is_writable
                                         : contents->root->op && contents->root->op->operands.count;
    if (is_writable && contents->owner == op->block && contents->last_user != op && contents->is_pinned)
      return contents;
  }
  const cn_contents *found = NULL;
  for (size_t i = 0; taker->id == CN_SCF_IF && taker->results.count && !found && i < taker->region_count; i++)
    found = contested_contents(state, op, cn_op_body(taker, i)->last);
  return found;
}

bool cn_delay_updates(cn_bufferizer *state, cn_block *block) {
  cn_op_list updates = {0};
  int64_t looks_left = 0;
  CN_EACH_OP(op, block) {
    looks_left += LOOKS_PER_OP;
    if (contested_contents(state, op, op) && cn_op_is_removable(op)) CN_PUSH(state->arena, &updates, op);
  }
  cn_map dependents = {0};
  bool has_moved = false;
  for (size_t i = 0; i < updates.count; i++) {
    cn_op *update = updates.items[i];
    search attempt = {state, contested_contents(state, update, update), update, &dependents, &looks_left};
    has_moved |= try_delay(&attempt, update);
  }
  return has_moved;
}
