// What the passes over transfers share.
#ifndef CN_PLAN_TRANSFERS_H
#define CN_PLAN_TRANSFERS_H
#include "dialect/plan/placement.h"
#include "dialect/tensor/build.h"

// Whether `op`, which may be null, gives all of its one operand's memory another type, in any space.
static inline bool cn_is_whole_view(const cn_op *op) {
  return op && op->operands.count == 1 && (cn_is_reshape(op) || op->id == CN_TENSOR_BITCAST) &&
         cn_operand(op, 0)->type->kind == CN_TYPE_TENSOR;
}

// Gives a result or a block argument another space. Its users get a transfer back.
void cn_move_to_space(cn_value *tensor, cn_space space);
// Puts a transfer to `space` ahead of the user.
void cn_transfer_operand(cn_op *user, size_t position, cn_space space);
// The space in which a tensor is made, seen through transfers and views. None if any would do.
cn_space cn_origin_space(const cn_value *tensor);
// A bit for each space in which a use needs the tensor, seen likewise.
unsigned cn_needed_spaces(const cn_use *use);

// carried_spaces.c. Lets the tensors that an scf op carries lie where that takes the fewest transfers.
void cn_choose_carried_spaces(cn_arena *arena, cn_op *op);
#endif
