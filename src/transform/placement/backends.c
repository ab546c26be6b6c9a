// plan-assign-backends: says of each kernel, declaration and leftover op on tensors who runs it. A choice
// that an earlier pass has made stands.
#include "dialect/func/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/linalg/structured.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "transform/bufferize/behaviour.h"
#include "transform/plan/transfers.h"

// These compute nothing themselves, or leave the choice of a space to plan-optimize-memory-spaces.
static bool needs_no_backend(const cn_op *op) {
  switch (op->id) {
  case CN_PLAN_DISPATCH:
  case CN_PLAN_TRANSFER:
  case CN_FUNC_CALL:
  case CN_LINALG_FILL:
  case CN_TENSOR_EMPTY:
  case CN_TENSOR_DIM:
  case CN_TENSOR_EXTRACT:
  case CN_TENSOR_INSERT:
  case CN_TENSOR_FROM_ELEMENTS:
  case CN_SCF_FOR:
  case CN_SCF_WHILE:
  case CN_SCF_IF:
  case CN_SCF_INDEX_SWITCH: return true;
  default:
    return cn_op_has_trait(op, CN_CONSTANT | CN_TERMINATOR) || cn_is_whole_view(op) ||
           (!cn_any_tensor(op->operands) && !cn_any_tensor(op->results));
  }
}

// Such an op is in no cluster, and must not draw its operands to the host.
static bool erase_if_pointless(cn_arena *arena, cn_op *op) {
  if (!cn_is_structured(op)) return false;
  cn_structured structured = cn_structured_read(arena, op);
  if (!cn_i64s_contains(structured.extents, 0)) return false;
  cn_op_replace(op, structured.outputs);
  return true;
}

static void mark_host_ops(cn_arena *arena, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        if (needs_no_backend(op))
          mark_host_ops(arena, op);
        else if (!erase_if_pointless(arena, op))
          cn_set_backend(op, CN_HOST_BACKEND);
      }
    }
}

static cairn_status *assign_backends(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE)) return cn_op_error(root, "is no module, so it has no kernels");
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    if (function->id != CN_FUNC_FUNC || cn_backend_of(function)) continue;
    if (cn_op_attr(function, "plan.kernel"))
      cn_set_backend(function, CN_KERNEL_BACKEND);
    else if (!cn_op_body(function, 0))
      cn_set_backend(function, CN_HOST_BACKEND);
    else
      mark_host_ops(run->scratch, function);
  }
  return NULL;
}

const cn_pass cn_plan_assign_backends_pass = {
    .name = "plan-assign-backends",
    .doc = "Gives kernels to the GPU, and custom calls and the ops that are in no kernel to the host.",
    .run = assign_backends};
