// The unrealized casts that outlive lowering.
#ifndef CN_BUILTIN_CASTS_H
#define CN_BUILTIN_CASTS_H
#include "dialect/builtin/ops.h"

// Such a cast keeps the address, and reads the same bytes as another type.
static inline bool cn_casts_between_memrefs(const cn_op *cast) {
  return cast->operands.count == 1 && cn_operand(cast, 0)->type->kind == CN_TYPE_MEMREF &&
         cast->results.count == 1 && cn_result(cast, 0)->type->kind == CN_TYPE_MEMREF;
}
#endif
