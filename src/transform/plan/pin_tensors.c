// plan-promote-host-tensors-to-host-pinned: marks the host's tensors that are there only for a transfer.
#include "ir/pass.h"
#include "transform/plan/transfers.h"

static bool is_transfer(const cn_op *op, cn_space from, cn_space to) {
  return op->id == CN_PLAN_TRANSFER && cn_space_of(cn_operand(op, 0)->type) == from &&
         cn_space_of(cn_result(op, 0)->type) == to;
}

static bool is_only_read(const cn_value *tensor) {
  CN_EACH_USE(use, tensor) {
    const cn_op *user = use->user;
    if (cn_is_whole_view(user) ? !is_only_read(cn_result(user, 0)) : user->id != CN_TENSOR_EXTRACT)
      return false;
  }
  return true;
}

static void pin_with_views(cn_value *tensor) {
  cn_set_space(tensor, CN_PINNED_SPACE);
  CN_EACH_USE(use, tensor)
    if (cn_is_whole_view(use->user)) pin_with_views(cn_result(use->user, 0));
}

static void pin_for_uploads(cn_arena *arena, cn_op *elements) {
  cn_value *pinned = NULL;
  CN_EACH_USE(use, cn_result(elements, 0)) {
    if (!is_transfer(use->user, CN_HOST_SPACE, CN_DEVICE_SPACE)) continue;
    cn_builder builder = cn_builder_after(elements);
    if (!pinned) pinned = cn_result(cn_clone(&builder, elements, &(cn_mapping){.arena = arena}), 0);
    cn_set_space(pinned, CN_PINNED_SPACE);
    cn_op_set_operand(use->user, 0, pinned);
  }
  if (cn_op_is_unused(elements)) cn_op_erase(elements);
}

static cairn_status *promote_to_pinned(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id == CN_TENSOR_FROM_ELEMENTS) pin_for_uploads(run->scratch, op);
    if (is_transfer(op, CN_DEVICE_SPACE, CN_HOST_SPACE) && is_only_read(cn_result(op, 0)))
      pin_with_views(cn_result(op, 0));
  }
  return NULL;
}

const cn_pass cn_plan_promote_host_tensors_to_host_pinned_pass = {
    .name = "plan-promote-host-tensors-to-host-pinned",
    .doc = "Pins the downloads that the host only reads, and each tensor.from_elements that it uploads.",
    .run = promote_to_pinned};
