// Choosing the spaces of what loops and branches carry.
//
// The results and block arguments that one op passes a tensor through form a web, which has one space. Each
// tensor that is sent into the web from another space costs a transfer, and so does each other space in which
// a member is needed.
#include "dialect/scf/ops.h"
#include "transform/plan/transfers.h"
#include "transform/storage/storage.h"

// A transfer inside a loop outweighs any number around it.
enum { COST_IN_LOOP = 1 << 20 };

// The operands that one of an op's lists of carried values is sent by, and the values that receive it.
typedef struct channel {
  CN_LIST(cn_use *) senders;
  cn_value_list receivers;
  bool is_in_web;
} channel;

typedef struct chooser {
  cn_arena *arena;
  cn_op *op;
  cn_map channel_of; // By sender and by receiver.
  CN_LIST(channel *) channels, web;
} chooser;

static void add_receiver(chooser *self, channel *way, cn_value *receiver) {
  CN_PUSH(self->arena, &way->receivers, receiver);
  cn_map_put(self->arena, &self->channel_of, receiver, way);
}

static channel *channel_to(chooser *self, cn_value *receiver) {
  channel *way = cn_map_get(&self->channel_of, receiver);
  if (way) return way;
  way = CN_NEW(self->arena, channel, 1);
  CN_PUSH(self->arena, &self->channels, way);
  add_receiver(self, way, receiver);
  if (receiver->op && self->op->id == CN_SCF_FOR)
    add_receiver(self, way, cn_argument(cn_op_body(self->op, 0), 1 + receiver->index));
  if (receiver->op && self->op->id == CN_SCF_WHILE)
    add_receiver(self, way, cn_argument(cn_op_body(self->op, 1), receiver->index));
  return way;
}

static void add_senders(chooser *self, cn_op *sender) {
  for (size_t i = 0; i < sender->operands.count; i++) {
    cn_value *receiver = cn_receiver_of(sender, i);
    if (!receiver || !cn_is_tensor(receiver) || cn_space_of(receiver->type) == CN_NO_SPACE) continue;
    channel *way = channel_to(self, receiver);
    CN_PUSH(self->arena, &way->senders, &sender->uses[i]);
    cn_map_put(self->arena, &self->channel_of, &sender->uses[i], way);
  }
}

static cn_value *sent_by(const cn_use *sender) { return cn_operand(sender->user, cn_use_position(sender)); }

static void add_to_web(chooser *self, const void *key) {
  channel *way = cn_map_get(&self->channel_of, key);
  if (!way || way->is_in_web) return;
  way->is_in_web = true;
  CN_PUSH(self->arena, &self->web, way);
}

static void find_web(chooser *self, const channel *start) {
  self->web.count = 0;
  add_to_web(self, start->receivers.items[0]);
  for (size_t next = 0; next < self->web.count; next++) {
    const channel *way = self->web.items[next];
    for (size_t i = 0; i < way->senders.count; i++) add_to_web(self, sent_by(way->senders.items[i]));
    for (size_t i = 0; i < way->receivers.count; i++)
      CN_EACH_USE(use, way->receivers.items[i]) add_to_web(self, use);
  }
}

static int64_t cost_in(const chooser *self, const channel *way, cn_space space) {
  int64_t inside = self->op->id == CN_SCF_FOR || self->op->id == CN_SCF_WHILE ? COST_IN_LOOP : 1, cost = 0;
  for (size_t i = 0; i < way->senders.count; i++) {
    const cn_use *sender = way->senders.items[i];
    cn_space origin = cn_origin_space(sent_by(sender));
    if (!cn_map_get(&self->channel_of, sent_by(sender)) && origin != CN_NO_SPACE && origin != space)
      cost += sender->user == self->op ? 1 : inside;
  }
  for (size_t i = 0; i < way->receivers.count; i++) {
    const cn_value *receiver = way->receivers.items[i];
    unsigned spaces = 0;
    CN_EACH_USE(use, receiver)
      if (!cn_map_get(&self->channel_of, use)) spaces |= cn_needed_spaces(use);
    cost += __builtin_popcount(spaces & ~(1U << space)) * (receiver->op ? 1 : inside);
  }
  return cost;
}

static int64_t web_cost_in(const chooser *self, cn_space space) {
  int64_t cost = 0;
  for (size_t i = 0; i < self->web.count; i++) cost += cost_in(self, self->web.items[i], space);
  return cost;
}

static void move_web(const chooser *self, cn_space space) {
  for (size_t next = 0; next < self->web.count; next++) {
    const channel *way = self->web.items[next];
    for (size_t i = 0; i < way->receivers.count; i++) cn_move_to_space(way->receivers.items[i], space);
  }
  for (size_t next = 0; next < self->web.count; next++) {
    const channel *way = self->web.items[next];
    for (size_t i = 0; i < way->senders.count; i++)
      cn_transfer_operand(way->senders.items[i]->user, cn_use_position(way->senders.items[i]), space);
  }
}

void cn_choose_carried_spaces(cn_arena *arena, cn_op *op) {
  if (op->id != CN_SCF_FOR && op->id != CN_SCF_WHILE && op->id != CN_SCF_IF && op->id != CN_SCF_INDEX_SWITCH)
    return;
  cn_bypass_unchanged_tensors(op);
  chooser self = {arena, op};
  add_senders(&self, op);
  for (size_t i = 0; i < op->region_count; i++)
    if (cn_op_body(op, i)) add_senders(&self, cn_op_body(op, i)->last);
  for (size_t i = 0; i < self.channels.count; i++) {
    if (self.channels.items[i]->is_in_web) continue;
    find_web(&self, self.channels.items[i]);
    cn_space present = cn_space_of(self.channels.items[i]->receivers.items[0]->type), best = present;
    for (int space = 0; space < CN_SPACE_COUNT; space++)
      if (web_cost_in(&self, (cn_space)space) < web_cost_in(&self, best)) best = (cn_space)space;
    if (best != present) move_web(&self, best);
  }
}
