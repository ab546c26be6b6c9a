// plan-assign-backends: says of each kernel, declaration and leftover op on tensors who runs it. A choice
// that an earlier pass has made stands.
#include "analysis/access.h"
#include "analysis/body.h"
#include "analysis/range.h"
#include "dialect/func/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/linalg/structured.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "runtime/gpu/services.h"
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

// A GPU's thread is far slower than a core, which only many of them make up for. Mesa's drivers also end a
// thread's loops after 65,535 turns in all.
enum { FEW_THREADS = 32, MOST_LONE_TURNS = 4096, MOST_VULKAN_TURNS = 60000, GUESSED_TURNS = 32 };

// At most, as far as the bounds tell.
static double turns_in(cn_i64s extents, const cn_block *block) {
  double turns = 0;
  CN_EACH_OP(op, block) {
    double inner = 0;
    for (size_t i = 0; i < op->region_count; i++)
      if (cn_op_body(op, i)) inner += turns_in(extents, cn_op_body(op, i));
    int64_t least, most = GUESSED_TURNS;
    if (op->id == CN_SCF_FOR) cn_small_range(extents, cn_scf_for_upper_bound(op), &least, &most);
    turns += op->id == CN_SCF_FOR || op->id == CN_SCF_WHILE ? (double)most * (1 + inner) : inner;
  }
  return turns;
}

// Whether some op leaves each thread a long loop that no others can share, as a large factorization does.
static bool is_too_serial(const cn_pass_run *run, const cn_op *kernel) {
  cn_op_list ops = {0};
  cn_collect_structured(run->scratch, kernel, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    if (!cn_is_structured(ops.items[i])) continue;
    cn_structured structured = cn_structured_read(run->scratch, ops.items[i]);
    const cn_block *body = cn_op_body(ops.items[i], 0);
    bool is_ordered = structured.is_sweep || !cn_has_combiners(body);
    double threads = 1, turns = 1 + turns_in(structured.extents, body);
    for (size_t loop = 0; loop < structured.extents.count; loop++)
      *(is_ordered && cn_loop_is_in(structured.sequential, loop) ? &turns : &threads) *=
          (double)structured.extents.items[loop];
    if (threads <= FEW_THREADS ? turns > MOST_LONE_TURNS
                               : run->target->device == CN_DEVICE_VULKAN && turns > MOST_VULKAN_TURNS)
      return true;
  }
  return false;
}

// A collective of a few numbers stays on the host, where they are likely to steer a loop or a branch.
static cn_backend backend_for_declaration(cn_op *declaration) {
  enum { FEWEST_BYTES = 64 };
  cn_attr target = cn_op_attr(declaration, "rt.custom_call");
  cn_types inputs = cn_function_inputs(declaration);
  if (!target || target->kind != CN_ATTR_STRING || !cn_is_gpu_collective(target->data) || inputs.count != 1 ||
      inputs.items[0]->kind != CN_TYPE_TENSOR || !cn_type_is_static(inputs.items[0]) ||
      cn_type_bytes(inputs.items[0]) < FEWEST_BYTES)
    return CN_HOST_BACKEND;
  cn_op_set_attr(declaration, CN_ON_GPU, cn_unit_attr(cn_op_context(declaration)));
  return CN_LIBRARY_BACKEND;
}

static cairn_status *assign_backends(const cn_pass_run *run, cn_op *root) {
  CN_EACH_OP(function, cn_op_body(root, 0)) {
    if (function->id != CN_FUNC_FUNC) continue;
    if (cn_symbol_is_public(function) && cn_backend_of(function) > CN_HOST_BACKEND)
      return cn_op_unsupported(function, "is an entry point, which only the host can run");
    if (cn_backend_of(function)) continue;
    if (cn_op_attr(function, "plan.kernel"))
      cn_set_backend(function, is_too_serial(run, function) ? CN_HOST_BACKEND : CN_KERNEL_BACKEND);
    else if (!cn_op_body(function, 0))
      cn_set_backend(function, backend_for_declaration(function));
    else
      mark_host_ops(run->scratch, function);
  }
  return NULL;
}

const cn_pass cn_plan_assign_backends_pass = {.name = "plan-assign-backends",
                                              .doc =
                                                  "Gives kernels to the GPU, and to the host custom calls, "
                                                  "long serial loops and the ops that are in no kernel.",
                                              .needs_module = true,
                                              .run = assign_backends};
