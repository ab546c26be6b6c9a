#include "transform/loops/hoist.h"
#include "dialect/mixed.h"
#include "dialect/scf/build.h"
#include "dialect/tensor/ops.h"
#include "dialect/vector/build.h"
#include "transform/structured/buffers.h"

// Whether the operands from `first` on come from outside the loop.
static bool is_fixed(const cn_op *op, size_t first, const cn_op *loop) {
  for (size_t i = first; i < op->operands.count; i++)
    if (cn_value_is_inside(cn_operand(op, i), loop)) return false;
  return true;
}

// `take` goes ahead of the loop and `put` after it. Both have what they move as their first result or
// operand.
static cn_op *carry(cn_arena *arena, cn_op *loop, cn_op *take, cn_op *put) {
  cn_block *body = cn_op_body(loop, 0);
  cn_op_insert(take, loop->block, loop);
  cn_value *part = cn_result(take, 0);
  cn_replace_uses(part, cn_block_add_argument(body, part->type));
  cn_op_set_operands(body->last, cn_values_join(arena, body->last->operands, CN_VALUES(cn_operand(put, 0))));
  cn_op_state state = cn_op_state_of(arena, loop);
  state.operands = cn_values_join(arena, loop->operands, CN_VALUES(part));
  state.result_types = cn_types_of(arena, body->last->operands);
  cn_builder builder = cn_builder_before(loop);
  cn_op *wider = cn_build(&builder, state);
  cn_region_take(&wider->regions[0], &loop->regions[0]);
  cn_op_insert(put, loop->block, loop);
  cn_op_set_operand(put, 0, cn_result(wider, loop->results.count));
  cn_op_replace(loop, cn_values_slice(wider->results, 0, loop->results.count));
  return wider;
}

static bool is_same_subset(cn_arena *arena, const cn_op *take, const cn_op *put) {
  if (take->id == CN_VECTOR_TRANSFER_READ && put->id == CN_VECTOR_TRANSFER_WRITE)
    return cn_same_places(take, put) && cn_transfer_is_whole(take) && cn_transfer_is_whole(put);
  return take->id == CN_TENSOR_EXTRACT_SLICE && put->id == CN_TENSOR_INSERT_SLICE &&
         cn_result(take, 0)->type == cn_operand(put, 0)->type &&
         cn_slices_equal(cn_slice_of(arena, take), cn_slice_of(arena, put));
}

// Looks through inner loops that only pass a carried value along, as those do that have been through this
// already.
static cn_value *passed_along(cn_value *value) {
  while (cn_defined_by(value, CN_SCF_FOR)) {
    cn_value *carried = cn_for_carried(value->op).items[value->index];
    if (!cn_has_one_use(value) || !cn_has_one_use(carried) ||
        cn_operand(cn_op_body(value->op, 0)->last, value->index) != carried)
      break;
    value = cn_scf_for_init_args(value->op).items[value->index];
  }
  return value;
}

cn_op *cn_hoist_subsets(cn_arena *arena, cn_op *loop) {
  for (size_t i = 0; i < loop->results.count; i++) {
    cn_block *body = cn_op_body(loop, 0);
    cn_value *carried = cn_for_carried(loop).items[i], *yielded = cn_operand(body->last, i);
    cn_op *put = yielded->op, *take = NULL;
    if (!put || put->block != body || put->operands.count < 2 || !cn_has_one_use(yielded) ||
        passed_along(cn_operand(put, 1)) != carried)
      continue;
    size_t use_count = 0;
    CN_EACH_USE(use, carried) {
      use_count++;
      if (is_same_subset(arena, use->user, put)) take = use->user;
    }
    if (!take || use_count != 2 || !is_fixed(take, 1, loop) || !is_fixed(put, 2, loop)) continue;
    cn_op_set_operand(take, 0, cn_scf_for_init_args(loop).items[i]);
    cn_op_set_operand(body->last, i, cn_operand(put, 1));
    loop = carry(arena, loop, take, put);
    cn_replace_uses(cn_result(loop, i), yielded);
    cn_op_set_operand(put, 1, cn_result(loop, i));
  }
  return loop;
}

// The write that ends a turn's work on what `read` took. Null if there is none, or if anything else may touch
// it.
static cn_op *find_write_back(const cn_op *loop, const cn_op *read) {
  cn_op *write = NULL;
  CN_EACH_OP(op, cn_op_body(loop, 0)) {
    if (op == read || !cn_may_touch(op, cn_operand(read, 0), NULL)) continue;
    if (write || op->id != CN_VECTOR_TRANSFER_WRITE || cn_operand(op, 1) != cn_operand(read, 0) ||
        !cn_op_is_before(read, op))
      return NULL;
    write = op;
  }
  return write && cn_same_places(read, write) && cn_transfer_is_whole(read) && is_fixed(write, 1, loop)
             ? write
             : NULL;
}

cn_op *cn_hoist_transfers(cn_arena *arena, cn_op *loop) {
  cn_op_list reads = {0};
  CN_EACH_OP(op, cn_op_body(loop, 0))
    if (op->id == CN_VECTOR_TRANSFER_READ && cn_operand(op, 0)->type->kind == CN_TYPE_MEMREF &&
        is_fixed(op, 0, loop))
      CN_PUSH(arena, &reads, op);
  for (size_t i = 0; i < reads.count; i++) {
    cn_op *read = reads.items[i], *write = find_write_back(loop, read);
    if (write)
      loop = carry(arena, loop, read, write);
    else if (!cn_may_write(loop, cn_operand(read, 0)))
      cn_op_insert(read, loop->block, loop);
  }
  return loop;
}
