// The steps that transform loops.
#include "dialect/scf/forall.h"
#include "pipeline/script/script.h"
#include "transform/loops/hoist.h"
#include "transform/loops/reshape.h"

static cairn_status *check_kind(cn_script *script, const cn_op *step, const cn_op *target,
                                const cn_op_def *kind) {
  if (target->def == kind) return NULL;
  return cn_mismatch(script, step, "'%s' applies to '%s', not to '%s'", step->def->name, kind->name,
                     target->def->name);
}

static cairn_status *unroll(cn_script *script, const cn_op *step, cn_op *target) {
  if (cn_transform_loop_unroll_factor(step) <= 0) return cn_op_error(step, "needs a positive factor");
  CN_TRY(check_kind(script, step, target, &cn_scf_for_op_def));
  return cn_unroll_loop(script->scratch, target, cn_transform_loop_unroll_factor(step));
}

static cairn_status *peel(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(check_kind(script, step, target, &cn_scf_for_op_def));
  bool peels_front = cn_transform_loop_peel_peel_front(step);
  cn_op *peeled = (peels_front ? cn_peel_first_turn : cn_peel_last_turn)(script->scratch, target);
  if (!peeled)
    return cn_mismatch(script, step, "failed to peel the %s iteration: there is none to split off",
                       peels_front ? "first" : "last");
  cn_give_op(script, step, 0, target);
  cn_give_op(script, step, 1, peeled);
  return NULL;
}

static cairn_status *unwrap(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(check_kind(script, step, target, &cn_scf_for_op_def));
  cn_unwrap_single_turn(script->scratch, target);
  return NULL;
}

static cairn_status *hoist_invariants(cn_script *script, const cn_op *step, cn_op *target) {
  if (!cn_is_loop(target))
    return cn_mismatch(script, step, "transform applied to the wrong op kind: '%s' is no loop",
                       target->def->name);
  cn_hoist_pure_ops(script->scratch, target);
  return NULL;
}

static cairn_status *run_lower_forall(cn_script *script, cn_op *step) {
  cn_op *loop;
  CN_TRY(cn_as_mismatch(script, cn_only_op(script, step, cn_operand(step, 0), &loop)));
  CN_TRY(check_kind(script, step, loop, &cn_scf_forall_op_def));
  if (loop->results.count) return cn_mismatch(script, step, "unsupported shared outputs (didn't bufferize?)");
  bool is_parallel = step->id == CN_TRANSFORM_LOOP_FORALL_TO_PARALLEL;
  size_t count = is_parallel ? 1 : cn_forall_counters(loop).count;
  if (step->results.count != count)
    return cn_mismatch(script, step, "op expects as many results (%zu) as it makes loops (%zu)",
                       step->results.count, count);
  cn_op_list loops = {0};
  if (is_parallel)
    CN_PUSH(script->scratch, &loops, cn_forall_to_parallel(script->scratch, loop));
  else
    loops = cn_forall_to_for(script->scratch, loop);
  for (size_t i = 0; i < count; i++) cn_give_op(script, step, i, loops.items[i]);
  return NULL;
}

const cn_step cn_loop_steps[] = {
    {CN_TRANSFORM_LOOP_UNROLL, .each = unroll},
    {CN_TRANSFORM_LOOP_PEEL, .each = peel},
    {CN_TRANSFORM_LOOP_PROMOTE_IF_ONE_ITERATION, .each = unwrap},
    {CN_TRANSFORM_LOOP_FORALL_TO_FOR, .run = run_lower_forall},
    {CN_TRANSFORM_LOOP_FORALL_TO_PARALLEL, .run = run_lower_forall},
    {CN_TRANSFORM_APPLY_LICM, .each = hoist_invariants},
    {0},
};
