// The steps that make vectors, and keep them in registers across loops.
#include "dialect/scf/ops.h"
#include "dialect/transform/pattern_sets.h"
#include "pipeline/script/script.h"
#include "transform/loops/hoist.h"
#include "transform/structured/tile.h"
#include "transform/structured/vectorize.h"
#include "transform/vector/patterns.h"

static cairn_status *vectorize(cn_script *script, const cn_op *step, cn_op *target) {
  if (!cn_is_linalg(target))
    return cn_mismatch(script, step, "Unsupported Op, cannot vectorize '%s'", target->def->name);
  cn_vector_sizes sizes = {.need_no_mask = cn_transform_vectorize_assume_dynamic_dims_match_vec_sizes(step)};
  CN_TRY(cn_read_constant_sizes(script, step,
                                (cn_size_list){cn_transform_vectorize_static_vector_sizes(step),
                                               cn_transform_vectorize_vector_sizes(step)},
                                &sizes.sizes));
  return cn_as_mismatch(script, cn_vectorize_op(script->scratch, target, sizes));
}

static cairn_status *vectorize_children(cn_script *script, const cn_op *step, cn_op *target) {
  if (!cn_op_has_trait(target, CN_ISOLATED)) return cn_op_error(step, "requires isolated-from-above targets");
  CN_TRY(cn_check_outside_script(step, target));
  const cn_patterns none = {0},
                    sets[] = {
                        cn_transform_vectorize_children_disable_transfer_permutation_map_lowering_patterns(
                            step)
                            ? none
                            : cn_transfer_permutation_patterns(NULL),
                        cn_transform_vectorize_children_disable_multi_reduction_to_contract_patterns(step)
                            ? none
                            : cn_reduction_to_contract_patterns(NULL),
                        cn_transform_vectorize_children_fold_type_extensions_into_contract(step)
                            ? cn_fold_arith_extension_patterns(NULL)
                            : none,
                        cn_sink_vector_ops_patterns(NULL),
                        cn_slices_into_transfers_patterns(NULL),
                        cn_simplify_transfers_patterns()};
  cn_op_list ops = cn_ops_under(script, target);
  for (size_t i = 0; i < ops.count; i++)
    if (cn_is_linalg(ops.items[i]))
      cairn_status_free(cn_vectorize_op(script->scratch, ops.items[i], (cn_vector_sizes){0}));
  cn_rewrite_options options = cn_join_patterns(script->scratch, sets, CN_COUNT(sets));
  cn_rewrite(target, &options);
  cn_give_op(script, step, 0, target);
  return NULL;
}

static bool surely_runs(const cn_op *loop) {
  int64_t lower, upper;
  return cn_constant_integer(cn_scf_for_lower_bound(loop), &lower) &&
         cn_constant_integer(cn_scf_for_upper_bound(loop), &upper) &&
         (cn_scf_for_unsigned_cmp(loop) ? (uint64_t)lower < (uint64_t)upper : lower < upper);
}

static cairn_status *hoist_transfers(cn_script *script, const cn_op *step, cn_op *target) {
  cn_op_list ops = cn_ops_under(script, target);
  for (size_t i = 0; i + 1 < ops.count; i++) {
    cn_op *loop = ops.items[i];
    if (loop->id != CN_SCF_FOR ||
        (cn_transform_hoist_transfers_verify_non_zero_trip(step) && !surely_runs(loop)))
      continue;
    cn_hoist_pure_ops(script->scratch, loop);
    cn_hoist_transfers(script->scratch, loop);
  }
  cn_give_op(script, step, 0, target);
  return NULL;
}

static cairn_status *hoist_subsets(cn_script *script, const cn_op *step, cn_op *target) {
  (void)step;
  if (target->id == CN_SCF_FOR) cn_hoist_subsets(script->scratch, target);
  return NULL;
}

const cn_step cn_vector_steps[] = {
    {CN_TRANSFORM_VECTORIZE, .each = vectorize},
    {CN_TRANSFORM_VECTORIZE_CHILDREN, .each = vectorize_children},
    {CN_TRANSFORM_HOIST_TRANSFERS, .each = hoist_transfers},
    {CN_TRANSFORM_LOOP_HOIST_SUBSETS, .each = hoist_subsets},
    {0},
};
