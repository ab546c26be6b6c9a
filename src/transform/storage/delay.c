// Moves an update, with all that depends on it, behind the later readers of the tensor that it updates, so
// that it can work in place. The gradient of an indexed assignment reads the old table after it has made the
// new one.
#include "dialect/scf/ops.h"
#include "dialect/tensor/ops.h"
#include "transform/simplify/effects.h"
#include "transform/storage/storage.h"

// Searches may look at each op of the block this many times in all, which keeps the time linear.
enum { LOOKS_PER_OP = 32 };

// A tensor and its views.
typedef struct contents {
  const cn_value *root;
  cn_op *last_user; // In the block.
  bool is_pinned;   // The last user reads them, itself or by an op inside it.
} contents;

typedef struct search {
  cn_bufferizer *state;
  cn_map contents;   // By tensor, for those of the block that could be written in place.
  cn_map dependents; // From an op to the update that it was last found to depend on.
  int64_t looks_left;
  const contents *updated;
  const cn_op *update;
} search;

static cn_tensor_use use_of(const search *self, const cn_op *op, size_t position) {
  return cn_use_of(self->state, cn_behaviour_of(self->state->options, op), op, position);
}

// A tensor with one use can be contested only through a view.
static bool may_be_contested(const cn_value *value) {
  return cn_is_tensor(value) && value->uses &&
         (value->uses->next || value->uses->user->def->dialect == &cn_tensor_dialect);
}

static void add_contents(search *self, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    const cn_value *value = values.items[i];
    if (!may_be_contested(value) || cn_has_no_contents(value) || cn_map_get(&self->contents, value) ||
        !cn_is_writable(self->state->options, value))
      continue;
    cn_map_put(self->state->arena, &self->contents, value,
               cn_arena_copy(self->state->arena, &(contents){value}, 1, sizeof(contents)));
  }
}

// Charges the uses that `op` makes to `user`, which is `op` or an op around it.
static void note_uses(search *self, const cn_op *op, cn_op *user) {
  for (size_t i = 0; i < op->operands.count; i++) {
    contents *used = cn_is_tensor(cn_operand(op, i)) ? cn_map_get(&self->contents, cn_operand(op, i)) : NULL;
    if (!used) continue;
    cn_tensor_use use = use_of(self, op, i);
    if (use.effects & (CN_READS | CN_WRITES)) {
      used->is_pinned =
          (used->last_user == user && used->is_pinned) || !(use.effects & CN_WRITES) || op != user;
      used->last_user = user;
    } else if (use.aliases.count) {
      cn_map_put(self->state->arena, &self->contents, use.aliases.items[0], used);
    }
  }
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) note_uses(self, inner, user);
    }
  }
}

enum { NEEDS_UPDATE = 1, NEEDS_OLD = 2 };

static unsigned needs_of(search *self, const cn_op *op) {
  unsigned needs = 0;
  self->looks_left--;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *operand = cn_operand(op, i);
    if (operand->op && cn_map_get(&self->dependents, operand->op) == self->update) needs |= NEEDS_UPDATE;
    if (cn_is_tensor(operand) && cn_map_get(&self->contents, operand) == self->updated) needs |= NEEDS_OLD;
  }
  for (size_t i = 0; i < op->region_count; i++) {
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_EACH_OP(inner, block) needs |= needs_of(self, inner);
    }
  }
  return needs;
}

static bool try_delay(search *self, cn_op *update) {
  cn_arena *arena = self->state->arena;
  cn_op *last_reader = self->updated->last_user;
  cn_op_list moved = {0};
  CN_PUSH(arena, &moved, update);
  cn_map_put(arena, &self->dependents, update, update);
  for (cn_op *op = update->next; op->previous != last_reader; op = op->next) {
    if (!op->next || self->looks_left <= 0) return false;
    unsigned needs = needs_of(self, op);
    if (!(needs & NEEDS_UPDATE)) continue;
    if (needs & NEEDS_OLD || cn_has_effects(op)) return false;
    CN_PUSH(arena, &moved, op);
    cn_map_put(arena, &self->dependents, op, update);
  }
  cn_op *before = last_reader->next;
  for (size_t i = 0; i < moved.count; i++) cn_op_insert(moved.items[i], before->block, before);
  return true;
}

// The contents that `taker`, which is `op` or ends one of its branches, would have to copy only because a
// later op reads them. Null if there are none.
static const contents *contested_contents(const search *self, const cn_op *op, const cn_op *taker) {
  for (size_t i = 0; i < taker->operands.count; i++) {
    const contents *used =
        cn_is_tensor(cn_operand(taker, i)) ? cn_map_get(&self->contents, cn_operand(taker, i)) : NULL;
    if (used && used->last_user != op && used->is_pinned && use_of(self, taker, i).effects & CN_WRITES)
      return used;
  }
  const contents *found = NULL;
  for (size_t i = 0; taker->id == CN_SCF_IF && taker->results.count && !found && i < taker->region_count; i++)
    found = contested_contents(self, op, cn_op_body(taker, i)->last);
  return found;
}

void cn_delay_updates(cn_bufferizer *state, cn_block *block) {
  search self = {state};
  add_contents(&self, block->arguments);
  CN_EACH_OP(op, block) {
    if (self.contents.table.count) note_uses(&self, op, op);
    add_contents(&self, op->results);
    self.looks_left += LOOKS_PER_OP;
  }
  if (!self.contents.table.count) return;
  cn_op_list updates = {0};
  CN_EACH_OP(op, block) {
    if (contested_contents(&self, op, op) && !cn_has_effects(op)) CN_PUSH(state->arena, &updates, op);
  }
  for (size_t i = 0; i < updates.count; i++) {
    self.update = updates.items[i];
    self.updated = contested_contents(&self, self.update, self.update);
    try_delay(&self, updates.items[i]);
  }
}
