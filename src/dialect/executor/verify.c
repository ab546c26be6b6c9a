// The rule of executor's two casts.
#include "dialect/executor/types.h"
#include "ir/text/printer.h"

cairn_status *cn_executor_verify_cast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  bool makes_pointer = op->id == CN_EXECUTOR_INTTOPTR;
  cn_type pointer = (makes_pointer ? cn_result(op, 0) : cn_operand(op, 0))->type;
  cn_type integer = (makes_pointer ? cn_operand(op, 0) : cn_result(op, 0))->type;
  if (!cn_is_executor_pointer(pointer))
    return cn_op_error(op, "has %s where it needs an !executor.ptr", cn_type_text(pointer));
  if (integer->width == 32 || integer->width == 64) return NULL;
  return cn_op_error(op, "has %s where it needs i32 or i64", cn_type_text(integer));
}
