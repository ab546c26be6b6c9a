// Fills that need kernels of their own.
#include "dialect/arith/build.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg_ext/ops.h"
#include "transform/cluster/cluster.h"

// One thread fills less than this soon enough.
enum { LARGE_BYTES = 64 << 10 };

static bool starts_reduction(const cn_use *use) {
  return use->user->id == CN_LINALG_GENERIC &&
         cn_use_position(use) >= cn_linalg_generic_inputs(use->user).count;
}

// The reductions that shared the fill get new ones, which their own kernels take in.
static void expose_fill(cn_op *fill) {
  cn_value *filled = cn_result(fill, 0);
  bool is_needed = false;
  CN_EACH_USE(use, filled) is_needed |= !starts_reduction(use);
  if (!is_needed || !cn_type_is_static(filled->type)) return;
  CN_EACH_USE(use, filled) {
    cn_builder builder = cn_builder_before(use->user);
    if (starts_reduction(use))
      cn_op_set_operand(use->user, cn_use_position(use),
                        cn_build_filled(&builder, cn_operand(fill, 0), filled->type->shape));
  }
  cn_generalize_fill(fill);
}

static void expose_splat_outputs(cn_op *sweep) {
  for (size_t i = cn_linalg_ext_sweep_inputs(sweep).count; i < sweep->operands.count; i++) {
    const cn_value *output = cn_operand(sweep, i);
    cn_attr element = cn_splat_scalar(output);
    if (!element || cn_type_bytes(output->type) < LARGE_BYTES) continue;
    cn_builder builder = cn_builder_before(sweep);
    cn_op_set_operand(
        sweep, i, cn_build_filled(&builder, cn_arith_constant_build(&builder, element), output->type->shape));
    cn_generalize_fill(cn_operand(sweep, i)->op);
  }
}

void cn_expose_fills(cn_arena *arena, const cn_op *function) {
  cn_op_list ops = {0};
  cn_collect_structured(arena, function, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id == CN_LINALG_FILL && op->results.count) expose_fill(op);
    if (op->id == CN_LINALG_EXT_SWEEP) expose_splat_outputs(op);
  }
}
