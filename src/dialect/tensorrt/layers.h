// What the passes and the writer share about tensorrt ops.
#ifndef CN_TENSORRT_LAYERS_H
#define CN_TENSORRT_LAYERS_H
#include "dialect/tensorrt/ops.h"

// TensorRT's own limits.
enum { CN_TENSORRT_MAX_RANK = 8, CN_TENSORRT_MAX_ELEMENTS = INT32_MAX, CN_TENSORRT_MAX_TOP = 3839 };

// Whether `op` may stand in an engine.
static inline bool cn_is_tensorrt_layer(const cn_op *op) {
  return op->def->dialect == &cn_tensorrt_dialect && op->id != CN_TENSORRT_MODULE &&
         op->id != CN_TENSORRT_CALL_ALLOC && !cn_op_has_trait(op, CN_TERMINATOR);
}

// Null if TensorRT computes with tensors of this type. Otherwise the reason, in words that follow an op's
// name.
const char *cn_tensorrt_lack(cn_type type);
// Tensors of ui8, which may only enter a network.
bool cn_tensorrt_is_bytes(cn_type type);

// The map of a tensorrt.transpose as a list, with -1 for a result that is no dimension.
cn_i64s cn_tensorrt_order(cn_arena *arena, const cn_op *transpose);
#endif
