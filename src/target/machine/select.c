// Gives types their shapes, and hands each op to the part that knows it.
#include "target/machine/select.h"
#include "dialect/builtin/casts.h"
#include "dialect/func/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/rt/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/vector/ops.h"
#include "ir/text/printer.h"

static cn_shape scalar_shape(cn_type type) {
  bool is_held = type->width == 32 || type->width == 64;
  if (!type->width || (!is_held && type->width > 16)) return (cn_shape){0};
  if (type->kind != CN_TYPE_FLOAT) return cn_integers((int)type->width, 1);
  return (cn_shape){is_held ? CN_FLOAT_LANES : CN_STORED_FLOAT_LANES, (uint8_t)type->width, 1};
}

cn_shape cn_shape_of(cn_type type) {
  switch (type->kind) {
  case CN_TYPE_INTEGER:
  case CN_TYPE_INDEX:
  case CN_TYPE_FLOAT: return scalar_shape(type);
  case CN_TYPE_VECTOR: {
    int64_t lanes = type->shape.count == 1 ? type->shape.items[0] : 0;
    cn_shape shape = scalar_shape(type->element);
    bool is_valid = lanes >= 2 && lanes <= CN_MAX_LANES && !(lanes & (lanes - 1));
    return cn_with_lanes(shape, is_valid && shape.lanes ? (int)lanes : 0);
  }
  case CN_TYPE_MEMREF: return CN_WORD;
  case CN_TYPE_DIALECT:
    if (type->parameters->def == &cn_rt_status_def) return cn_integers(1, 1);
    return cn_is_execution_context(type) ? CN_WORD : (cn_shape){0};
  default: return (cn_shape){0};
  }
}

cairn_status *cn_check_shapes(const cn_selector *selector, const cn_op *op, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    cn_shape shape = cn_shape_of(type);
    if (!shape.lanes || shape.lanes * cn_lane_bytes(shape) > selector->machine->vector_bytes)
      return cn_op_unsupported(
          op, "has a value of type %s, which is not supported in machine code for this target",
          cn_type_text(type));
  }
  return NULL;
}

static cairn_status *select_op(cn_selector *selector, cn_op *op) {
  CN_TRY(cn_check_shapes(selector, op, op->results));
  switch (op->id) {
  case CN_MEMREF_LOAD:
  case CN_MEMREF_STORE:
  case CN_MEMREF_PREFETCH:
  case CN_VECTOR_LOAD:
  case CN_VECTOR_STORE:
  case CN_VECTOR_MASKEDLOAD:
  case CN_VECTOR_MASKEDSTORE:
  case CN_VECTOR_GATHER:
  case CN_VECTOR_SCATTER: return cn_select_access(selector, op);
  case CN_MEMREF_VIEW:
  case CN_MEMREF_REINTERPRET_CAST:
  case CN_MEMREF_CAST:
  case CN_MEMREF_COLLAPSE_SHAPE:
  case CN_MEMREF_EXPAND_SHAPE:
  case CN_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX:
  case CN_RT_MEMORY_AT:
  case CN_MEMREF_GET_GLOBAL: return cn_select_view(selector, op);
  case CN_BUILTIN_UNREALIZED_CONVERSION_CAST:
    return cn_casts_between_memrefs(op) ? cn_select_view(selector, op) : cn_select_elementwise(selector, op);
  case CN_VECTOR_BROADCAST:
  case CN_VECTOR_STEP:
  case CN_VECTOR_EXTRACT:
  case CN_VECTOR_CREATE_MASK:
  case CN_VECTOR_CONSTANT_MASK:
  case CN_VECTOR_SHUFFLE:
  case CN_VECTOR_REDUCTION: return cn_select_vector_op(selector, op);
  case CN_SCF_FOR:
  case CN_SCF_WHILE:
  case CN_SCF_IF:
  case CN_SCF_INDEX_SWITCH: return cn_select_control(selector, op);
  case CN_FUNC_CALL:
  case CN_MEMREF_COPY:
  case CN_RT_CONTEXT:
  case CN_RT_ARENA:
  case CN_RT_SCRATCH:
  case CN_RT_OUTPUT:
  case CN_RT_PARALLEL:
  case CN_RT_IS_CANCELLED:
  case CN_RT_SET_OUTPUT:
  case CN_RT_SET_ERROR:
  case CN_RT_EXIT:
  case CN_RT_CUSTOM_CALL:
  case CN_RT_IS_OK: return cn_select_runtime_op(selector, op);
  default: return cn_select_elementwise(selector, op);
  }
}

cairn_status *cn_select_block(cn_selector *selector, const cn_block *block) {
  for (cn_op *op = block->first; op != block->last; op = op->next) CN_TRY(select_op(selector, op));
  return NULL;
}
