// Which tensors a loop or a branch really has to carry.
#include "dialect/scf/ops.h"
#include "transform/storage/exchange.h"

// The operands of scf.for before its initial values, and the arguments before the carried ones.
enum { FOR_BOUNDS = 3, FOR_COUNTERS = 1 };

cn_loop_view cn_view_loop(const cn_op *op) {
  cn_block *entry = cn_op_body(op, 0);
  if (op->id == CN_SCF_WHILE)
    return (cn_loop_view){entry, cn_op_body(op, 1), entry->last, op->operands, entry->arguments};
  return (cn_loop_view){entry, entry, NULL, cn_scf_for_init_args(op),
                        cn_values_slice(entry->arguments, FOR_COUNTERS, op->results.count)};
}

static void bypass_in_for(cn_op *op) {
  cn_loop_view loop = cn_view_loop(op);
  for (size_t i = 0; i < loop.inits.count; i++) {
    if (!cn_is_tensor(loop.inits.items[i]) || cn_operand(loop.body->last, i) != loop.arguments.items[i])
      continue;
    cn_replace_uses(loop.arguments.items[i], loop.inits.items[i]);
    cn_replace_uses(cn_result(op, i), loop.inits.items[i]);
  }
}

static void bypass_in_while(cn_op *op) {
  cn_loop_view loop = cn_view_loop(op);
  for (size_t i = 0; i < loop.inits.count; i++) {
    cn_value *yielded = cn_operand(loop.body->last, i);
    if (!cn_is_tensor(yielded) || yielded->block != loop.body) continue;
    if (cn_operand(loop.condition, 1 + yielded->index) != loop.arguments.items[i]) continue;
    cn_replace_uses(loop.arguments.items[i], loop.inits.items[i]);
    cn_replace_uses(cn_result(op, yielded->index), loop.inits.items[i]);
    cn_replace_uses(yielded, loop.inits.items[i]);
  }
}

static void bypass_in_branches(cn_op *op) {
  for (size_t i = 0; i < op->results.count; i++) {
    cn_value *yielded = cn_operand(cn_op_body(op, 0)->last, i);
    bool is_same = cn_is_tensor(yielded) && !cn_value_is_inside(yielded, op);
    for (size_t branch = 1; is_same && branch < op->region_count; branch++)
      is_same = cn_operand(cn_op_body(op, branch)->last, i) == yielded;
    if (is_same) cn_replace_uses(cn_result(op, i), yielded);
  }
}

void cn_bypass_unchanged_tensors(cn_op *op) {
  if (op->id == CN_SCF_FOR) bypass_in_for(op);
  if (op->id == CN_SCF_WHILE) bypass_in_while(op);
  if (op->id == CN_SCF_IF || op->id == CN_SCF_INDEX_SWITCH) bypass_in_branches(op);
}

cn_value *cn_receiver_of(const cn_op *op, size_t position) {
  if (op->id == CN_SCF_FOR) return position < FOR_BOUNDS ? NULL : cn_result(op, position - FOR_BOUNDS);
  if (op->id == CN_SCF_WHILE) return cn_argument(cn_op_body(op, 0), position);
  const cn_op *parent = cn_op_parent(op);
  if (op->id == CN_SCF_CONDITION) return position ? cn_result(parent, position - 1) : NULL;
  if (op->id != CN_SCF_YIELD) return NULL;
  return parent->id == CN_SCF_WHILE ? cn_receiver_of(parent, position) : cn_result(parent, position);
}

bool cn_is_carried(const cn_op *op, size_t position) {
  const cn_value *receiver = cn_receiver_of(op, position);
  const cn_op *owner = receiver->op;
  if (receiver->uses || !owner) return receiver->uses;
  if (owner->id == CN_SCF_FOR) return cn_argument(cn_op_body(owner, 0), FOR_COUNTERS + receiver->index)->uses;
  return owner->id == CN_SCF_WHILE && cn_argument(cn_op_body(owner, 1), receiver->index)->uses;
}
