// Recognises `while any(test(state)): state = select(test(state), next, state)`.
#include "analysis/equivalence.h"
#include "dialect/scf/ops.h"
#include "dialect/stablehlo/build.h"
#include "dialect/tensor/ops.h"
#include "transform/batches/batches.h"

static const cn_op *find_any(const cn_value *condition) {
  const cn_op *extract = cn_defined_by(condition, CN_TENSOR_EXTRACT);
  const cn_op *any = extract ? cn_defined_by(cn_operand(extract, 0), CN_STABLEHLO_REDUCE) : NULL;
  const cn_op *applied = any ? cn_hlo_applied_op(any) : NULL;
  double start;
  bool is_any = applied && applied->id == CN_STABLEHLO_OR && !cn_result_type(any, 0)->shape.count &&
                cn_has_one_use(condition) && cn_has_one_use(cn_result(any, 0)) &&
                cn_hlo_is_splat(cn_operand(any, 1), &start) && start == 0;
  return is_any ? any : NULL;
}

static bool is_masked(cn_mapping *partners, cn_value *test, const cn_value *state, const cn_value *next) {
  const cn_op *select = cn_defined_by(next, CN_STABLEHLO_SELECT);
  if (!select || cn_operand(select, 2) != state) return false;
  const cn_op *broadcast = cn_defined_by(cn_operand(select, 0), CN_STABLEHLO_BROADCAST_IN_DIM);
  return cn_computed_alike(partners, test, cn_operand(select, 0)) ||
         (broadcast && cn_computed_alike(partners, test, cn_operand(broadcast, 0)));
}

const cn_op *cn_test_of_masked_loop(cn_arena *arena, const cn_op *loop) {
  if (loop->id != CN_SCF_WHILE || loop->operands.count != loop->results.count) return NULL;
  const cn_block *before = cn_op_body(loop, 0), *after = cn_op_body(loop, 1);
  const cn_op *any = find_any(cn_operand(before->last, 0));
  if (!any || any->block != before) return NULL;
  cn_mapping partners = {.arena = arena};
  cn_map_values(&partners, before->arguments, after->arguments);
  for (size_t i = 0; i < loop->results.count; i++)
    if (cn_operand(before->last, 1 + i) != cn_argument(before, i) ||
        !is_masked(&partners, cn_operand(any, 0), cn_argument(after, i), cn_operand(after->last, i)))
      return NULL;
  return any;
}
