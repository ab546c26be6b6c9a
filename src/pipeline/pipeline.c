// The pipeline, as one list. docs/architecture.md says what each level does.
#include "pipeline/pipeline.h"
#include "dialect/check/ops.h"
#include "dialect/chlo/ops.h"
#include "dialect/func/ops.h"
#include "dialect/sdy/ops.h"
#include "dialect/stablehlo/ops.h"
#include "pipeline/passes.h"

// A line reads `{ALWAYS, {&cn_x_pass, "options"}}`. -O0 leaves out those marked OPTIMIZING, and a module that
// is all StableHLO those marked GENERAL. Those marked SCHEDULED run only for a user's script.
typedef enum condition { ALWAYS, OPTIMIZING, PROFILING, GENERAL, SCHEDULED } condition;

static const struct {
  condition condition;
  cn_pass_step step;
} stages[] = {
    // The graph: StableHLO.
    {GENERAL, {&cn_transform_drop_scripts_pass}},
    {ALWAYS, {&cn_interpreter_expand_run_parallel_pass}},
    {GENERAL, {&cn_convert_executor_to_arith_pass}},
    {ALWAYS, {&cn_sdy_drop_shardings_pass}},
    {ALWAYS, {&cn_stablehlo_legalize_composite_to_call_pass}},
    {ALWAYS, {&cn_inline_pass}},
    {GENERAL, {&cn_rt_split_entrypoints_pass}},
    {ALWAYS, {&cn_stablehlo_flatten_tuples_pass}},
    {ALWAYS, {&cn_stablehlo_refine_shapes_pass, "need-arguments"}},
    {ALWAYS, {&cn_stablehlo_legalize_quant_to_math_pass}},
    {ALWAYS, {&cn_stablehlo_decompose_pass}},
    {ALWAYS, {&cn_symbol_dce_pass}},
    {ALWAYS, {&cn_sdy_partition_pass}},
    {ALWAYS, {&cn_stablehlo_lower_collectives_pass}},
    {OPTIMIZING, {&cn_stablehlo_simplify_pass}},
    {OPTIMIZING, {&cn_cse_pass}},
    {OPTIMIZING, {&cn_stablehlo_simplify_attention_pass}},

    // To structured ops.
    {SCHEDULED, {&cn_plan_schedule_pass}},
    {GENERAL, {&cn_lower_affine_pass}},
    {GENERAL, {&cn_convert_elementwise_to_linalg_pass}},
    {GENERAL, {&cn_canonicalize_pass}},
    {GENERAL, {&cn_linalg_normalize_pass}},
    {ALWAYS, {&cn_convert_stablehlo_to_scf_pass}},
    {OPTIMIZING, {&cn_stablehlo_empty_stacked_outputs_pass}},
    {ALWAYS, {&cn_convert_stablehlo_to_linalg_pass}},
    {ALWAYS, {&cn_split_complex_pass}},
    {SCHEDULED, {&cn_plan_schedule_pass, "name-products"}},
    {SCHEDULED, {&cn_lower_affine_pass}},

    // Structured ops on tensors.
    {OPTIMIZING, {&cn_linalg_detensorize_pass}},
    {OPTIMIZING, {&cn_linalg_winograd_pass}},
    {OPTIMIZING, {&cn_linalg_fuse_elementwise_ops_pass}},
    {OPTIMIZING, {&cn_linalg_split_reductions_pass}},

    {OPTIMIZING, {&cn_plan_cluster_pass}},
    {OPTIMIZING, {&cn_plan_simplify_kernels_pass}},

    // Buffers.
    {ALWAYS, {&cn_plan_bufferize_pass}},
    {ALWAYS, {&cn_one_shot_bufferize_pass}},
    {SCHEDULED, {&cn_plan_link_schedules_pass}},
    {GENERAL, {&cn_scf_forall_to_parallel_pass, "count-tasks"}},
    {GENERAL, {&cn_vector_legalize_pass}},
    {GENERAL, {&cn_rt_expand_memrefs_pass}},
    {GENERAL, {&cn_plan_heap_pass}},
    {ALWAYS, {&cn_plan_arena_pass}},
    {OPTIMIZING, {&cn_plan_outline_copies_pass}},
    {PROFILING, {&cn_rt_profile_pass}},

    // Scalar bodies.
    {ALWAYS, {&cn_expand_math_pass}},
    {ALWAYS, {&cn_legalize_types_pass}},

    // Tiles and vectors.
    {OPTIMIZING, {&cn_plan_tile_pass}},
    {OPTIMIZING, {&cn_linalg_vectorize_pass}},

    // Loops, and the calling convention.
    {ALWAYS, {&cn_convert_linalg_to_loops_pass, "for-back-end"}},
    {ALWAYS, {&cn_rt_outline_parallel_pass}},
    {ALWAYS, {&cn_plan_scratch_pass}},
    {ALWAYS, {&cn_flatten_memrefs_pass}},
    {ALWAYS, {&cn_rt_convert_to_entrypoint_pass, "mark-public"}},
};

static bool is_graph_op(const cn_op *op) {
  const cn_dialect *dialect = op->def->dialect;
  return dialect == &cn_stablehlo_dialect || dialect == &cn_chlo_dialect || dialect == &cn_check_dialect ||
         dialect == &cn_sdy_dialect || dialect == &cn_func_dialect;
}

static bool lack_memrefs(cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (values.items[i]->type->kind == CN_TYPE_MEMREF) return false;
  return true;
}

static bool is_graph(const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      if (!lack_memrefs(block->arguments)) return false;
      CN_EACH_OP(op, block)
        if (!is_graph_op(op) || (op->id == CN_FUNC_FUNC && !cn_op_body(op, 0)) || !is_graph(op)) return false;
    }
  return true;
}

cn_pipeline cn_default_pipeline(cn_arena *arena, const cn_op *module, bool optimize, bool profile) {
  bool is_scheduled = !module || cn_op_context(module)->transform_library;
  const bool is_met[] = {[ALWAYS] = true,
                         [OPTIMIZING] = optimize,
                         [PROFILING] = profile,
                         [GENERAL] = is_scheduled || !is_graph(module),
                         [SCHEDULED] = is_scheduled};
  CN_LIST(cn_pass_step) steps = {0};
  for (size_t i = 0; i != CN_COUNT(stages); i++)
    if (is_met[stages[i].condition]) CN_PUSH(arena, &steps, stages[i].step);
  return CN_SPAN(cn_pipeline, steps);
}

// The passes of the graph level that -O0 runs, without their options: shapes may stay dynamic.
static cairn_status *run_input_pipeline(const cn_pass_run *run, cn_op *root) {
  cn_pass_manager manager = {.target = run->target};
  for (size_t i = 0; stages[i].step.pass != &cn_convert_stablehlo_to_scf_pass; i++)
    if (stages[i].condition == ALWAYS)
      CN_TRY(cn_run_passes(&manager, &(cn_pass_step){stages[i].step.pass}, 1, root));
  return NULL;
}

const cn_pass cn_stablehlo_input_pipeline_pass = {
    .name = "stablehlo-input-pipeline",
    .doc = "Leaves core StableHLO: no composites, calls, tuples, quantized types or shorthand ops.",
    .run = run_input_pipeline};
