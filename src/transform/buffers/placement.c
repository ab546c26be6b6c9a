// Passes that move allocations, ahead of deallocation: out of loops, or onto the stack.
#include "dialect/affine/ops.h"
#include "dialect/bufferization/ops.h"
#include "dialect/memref/build.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"

// Whether the buffer, or a view of it, is freed or leaves its block.
static bool escapes(cn_arena *arena, cn_value *memref) {
  cn_value_list views = {0};
  cn_map seen = {0};
  CN_PUSH(arena, &views, memref);
  while (views.count) {
    const cn_value *view = views.items[--views.count];
    CN_EACH_USE(use, view) {
      const cn_op *user = use->user;
      if (cn_op_has_trait(user, CN_TERMINATOR) || user->id == CN_MEMREF_DEALLOC ||
          user->id == CN_MEMREF_REALLOC || user->id == CN_BUFFERIZATION_DEALLOC ||
          (user->id == CN_MEMREF_STORE && !cn_use_position(use)))
        return true;
      if (cn_map_get(&seen, user)) continue;
      cn_map_put(arena, &seen, user, user);
      for (size_t i = 0; i < user->results.count; i++)
        if (cn_result(user, i)->type->kind == CN_TYPE_MEMREF) CN_PUSH(arena, &views, cn_result(user, i));
    }
  }
  return false;
}

static bool can_leave(const cn_op *allocation, const cn_op *loop) {
  if (loop->id != CN_SCF_FOR && loop->id != CN_SCF_WHILE && loop->id != CN_AFFINE_FOR) return false;
  for (size_t i = 0; i < allocation->operands.count; i++)
    if (cn_value_is_inside(cn_operand(allocation, i), loop)) return false;
  return true;
}

static cairn_status *hoist_from_loops(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if ((op->id != CN_MEMREF_ALLOC && op->id != CN_MEMREF_ALLOCA) || escapes(run->scratch, cn_result(op, 0)))
      continue;
    for (cn_op *loop = cn_op_parent(op); loop != root && can_leave(op, loop); loop = cn_op_parent(op))
      cn_op_insert(op, loop->block, loop);
  }
  return NULL;
}

const cn_pass cn_buffer_loop_hoisting_pass = {
    .name = "buffer-loop-hoisting",
    .doc = "Moves allocations out of the sequential loops whose turns could share them.",
    .run = hoist_from_loops};

// In a loop, each turn would take more of the stack.
static bool runs_once(const cn_op *op) {
  const cn_op *parent = cn_op_parent(op);
  while (parent->id == CN_SCF_IF || parent->id == CN_SCF_INDEX_SWITCH || parent->id == CN_AFFINE_IF)
    parent = cn_op_parent(op = parent);
  return !op->block->previous && cn_op_has_trait(parent, CN_ISOLATED);
}

static cairn_status *promote(const cn_pass_run *run, cn_op *root) {
  int64_t most_bytes = 1024;
  CN_TRY(cn_pass_integer(run, "max-alloc-size-in-bytes", &most_bytes));
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    cn_type type = op->id == CN_MEMREF_ALLOC ? cn_result(op, 0)->type : NULL;
    if (!type || !type->element->width || !cn_type_is_static(type) || cn_type_bytes(type) > most_bytes ||
        !runs_once(op) || escapes(run->scratch, cn_result(op, 0)))
      continue;
    cn_builder builder = cn_builder_before(op);
    cn_op_state form = cn_op_state_of(run->scratch, op);
    form.def = &cn_memref_alloca_op_def;
    cn_op_replace(op, cn_build(&builder, form)->results);
  }
  return NULL;
}

const cn_pass cn_promote_buffers_to_stack_pass = {
    .name = "promote-buffers-to-stack",
    .doc = "Turns small allocations of static size, outside loops, into memref.alloca.",
    .options = "max-alloc-size-in-bytes",
    .run = promote};
