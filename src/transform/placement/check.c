// plan-check-for-gpu: refuses what only the CPU's pipeline can compile, so that none of it runs there
// unasked.
#include "dialect/affine/ops.h"
#include "dialect/func/build.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "ir/text/printer.h"

static cairn_status *check_values(const cn_pass_run *run, const cn_op *op, cn_values values) {
  const char *device = cn_device_name(run->target->device);
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    if (type->kind == CN_TYPE_MEMREF)
      return cn_op_unsupported(op, "works on %s, but only tensors can be moved to the device %s",
                               cn_type_text(type), device);
    if (type->kind == CN_TYPE_TENSOR && !cn_type_is_static(type))
      return cn_op_unsupported(op,
                               "works on %s, but the device %s needs each size when it compiles; "
                               "compile for given arguments, or for the CPU",
                               cn_type_text(type), device);
  }
  return NULL;
}

static bool takes_or_gives_tensors(const cn_op *function) {
  cn_types sides[] = {cn_function_inputs(function), cn_function_results(function)};
  for (size_t side = 0; side < CN_COUNT(sides); side++)
    for (size_t i = 0; i < sides[side].count; i++)
      if (sides[side].items[i]->kind == CN_TYPE_TENSOR) return true;
  return false;
}

static cairn_status *check_op(const cn_pass_run *run, const cn_op *op) {
  const char *device = cn_device_name(run->target->device);
  if (op->id == CN_SCF_FORALL || op->id == CN_SCF_PARALLEL || op->id == CN_AFFINE_PARALLEL)
    return cn_op_unsupported(op, "is a schedule for the CPU, which the device %s cannot follow", device);
  if (op->id == CN_FUNC_FUNC && cn_op_body(op, 0) && !cn_symbol_is_public(op) && takes_or_gives_tensors(op))
    return cn_op_unsupported(op, "cannot be inlined, so its tensors have no fixed place on the device %s",
                             device);
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i]) {
      CN_TRY(check_values(run, op, block->arguments));
      CN_EACH_OP(inner, block) CN_TRY(check_op(run, inner));
    }
  return check_values(run, op, op->results);
}

static cairn_status *check_for_gpu(const cn_pass_run *run, cn_op *root) { return check_op(run, root); }

const cn_pass cn_plan_check_for_gpu_pass = {
    .name = "plan-check-for-gpu",
    .doc = "Refuses dynamic sizes, memrefs, parallel loops and recursion on tensors.",
    .run = check_for_gpu};
