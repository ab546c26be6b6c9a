// The walk of linalg-normalize. Inner ops come first, and ops before their users.
#include "ir/pass.h"
#include "convert/normalize/normalize.h"
#include "dialect/func/build.h"
#include "dialect/linalg/pack.h"
#include "dialect/memref/ops.h"

// Only the runtime calls an entry point, so its results may be as static as they are known to be.
static void settle_results(cn_arena *arena, cn_op *terminator) {
  cn_op *function = cn_op_parent(terminator);
  if (!cn_symbol_is_public(function) || cn_op_body(function, 0)->next) return;
  for (size_t i = 0; i < terminator->operands.count; i++) {
    const cn_op *cast = cn_operand(terminator, i)->op;
    if (cast && (cast->id == CN_TENSOR_CAST || cast->id == CN_MEMREF_CAST) &&
        cn_type_is_static(cn_operand(cast, 0)->type))
      cn_op_set_operand(terminator, i, cn_operand(cast, 0));
  }
  cn_function_update_type(function, cn_types_of(arena, terminator->operands));
}

static void normalize(cn_lowering *lowering, cn_op *op) {
  if (op->id == CN_FUNC_RETURN) settle_results(lowering->arena, op);
  if (cn_is_packing(op)) op = cn_packing_as_generate(lowering, op);
  if (cn_is_named(op) || op->id == CN_LINALG_GENERIC) {
    cn_normalize_generic(lowering, cn_generalize(op));
    return;
  }
  lowering->builder = cn_builder_before(op);
  cn_value *value =
      op->id == CN_LINALG_SOFTMAX ? cn_decompose_softmax(lowering, op) : cn_normalize_tensor_op(lowering, op);
  if (!value) return;
  if (op->results.count) cn_replace_uses(cn_result(op, 0), value);
  cn_op_erase(op);
}

static cairn_status *normalize_all(const cn_pass_run *run, cn_op *root) {
  cn_lowering lowering = {.context = run->context, .arena = run->scratch};
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_arena_mark mark = cn_arena_here(run->scratch);
    normalize(&lowering, ops.items[i]);
    cn_arena_rewind(run->scratch, mark);
  }
  cn_erase_dead_ops_inside(root);
  return NULL;
}

const cn_pass cn_linalg_normalize_pass = {
    .name = "linalg-normalize",
    .doc =
        "Turns named ops, and static slices, pads and the like, into the structured ops that fuse and tile.",
    .run = normalize_all};
