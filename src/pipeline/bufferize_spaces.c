// From tensors with no memory spaces to buffers that are allocated and freed in theirs, as one pass.
#include "pipeline/passes.h"

static cairn_status *bufferize_with_spaces(const cn_pass_run *run, cn_op *root) {
  bool returns_allocations = cn_pass_flag(run, "force-entrypoints-return-allocs");
  const cn_pass_step steps[] = {
      {&cn_plan_assign_memory_spaces_pass},
      {&cn_plan_optimize_memory_spaces_pass},
      {&cn_plan_promote_host_tensors_to_host_pinned_pass},
      {&cn_plan_materialize_explicit_transfers_pass},
      {&cn_plan_alloc_tensors_pass, returns_allocations ? "force-entrypoints-return-allocs" : NULL},
      {&cn_one_shot_bufferize_pass, "bufferize-function-boundaries use-encoding-for-memory-space "
                                    "function-boundary-type-conversion=identity-layout-map "
                                    "allow-return-allocs-from-loops"},
      {&cn_canonicalize_pass},
      {&cn_drop_equivalent_buffer_results_pass, "modify-public-functions"},
      {&cn_plan_buffer_results_to_out_params_pass, returns_allocations ? "ignore-public-functions" : NULL},
      {&cn_buffer_deallocation_pipeline_pass}};
  return cn_run_passes(&(cn_pass_manager){.target = run->target}, steps, CN_COUNT(steps), root);
}

const cn_pass cn_plan_bufferize_pipeline_pass = {
    .name = "plan-bufferize-pipeline",
    .doc =
        "Assigns and optimizes memory spaces, makes transfers and destinations explicit, bufferizes, turns "
        "results into arguments, and frees buffers.",
    .options = "force-entrypoints-return-allocs",
    .run = bufferize_with_spaces};
