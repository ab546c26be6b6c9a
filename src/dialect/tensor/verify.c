// The type rules of tensor.
#include "dialect/tensor/ops.h"

cairn_status *cn_tensor_infer_insert(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_tensor_insert_dest(op)->type;
  return NULL;
}
