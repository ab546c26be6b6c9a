// The pipeline, as one list. docs/architecture.md says what each level does.
#include "pipeline/pipeline.h"
#include "dialect/check/ops.h"
#include "dialect/chlo/ops.h"
#include "dialect/func/ops.h"
#include "dialect/sdy/ops.h"
#include "dialect/stablehlo/ops.h"
#include "pipeline/passes.h"

// A line reads `{ALWAYS, {&cn_x_pass, "options"}}`. -O0 leaves out those marked OPTIMIZING, and a module that
// is all StableHLO those marked GENERAL and DYNAMIC, unless its shapes are dynamic. Those marked SCHEDULED
// run only for a user's script, and those marked ON_GPU only for a target that has one. Those marked
// PARALLEL lower an scf.forall, whether the module has it or SPLITTING makes it.
typedef enum condition {
  ALWAYS,
  OPTIMIZING,
  PROFILING,
  CHECKING_NANS,
  GENERAL,
  SCHEDULED,
  PACKING_SOME,
  PACKING_ALL,
  DYNAMIC,
  STATIC_ONLY,
  ANY_SHAPES,
  ON_GPU,
  ON_CPU_OPTIMIZING,
  FOR_MACHINE_CODE,
  CLUSTERING,
  SPLITTING,
  PARALLEL,
  PARALLEL_OPTIMIZING,
  WITH_CUBLAS
} condition;

static const struct {
  condition condition;
  cn_pass_step step;
} stages[] = {
    // The graph: StableHLO.
    {GENERAL, {&cn_transform_drop_scripts_pass}},
    {SCHEDULED, {&cn_plan_schedule_pass}},
    {ALWAYS, {&cn_interpreter_expand_run_parallel_pass}},
    {GENERAL, {&cn_convert_executor_to_arith_pass}},
    {GENERAL, {&cn_convert_gpu_launches_to_calls_pass}},
    {GENERAL, {&cn_convert_llvm_to_core_pass}},
    {ALWAYS, {&cn_sdy_drop_shardings_pass}},
    {ALWAYS, {&cn_stablehlo_legalize_composite_to_call_pass}},
    {ALWAYS, {&cn_inline_pass, "for-compiler default-pipeline="}},
    {GENERAL, {&cn_rt_split_entrypoints_pass}},
    {ALWAYS, {&cn_stablehlo_flatten_tuples_pass}},
    {STATIC_ONLY, {&cn_stablehlo_refine_shapes_pass, "need-arguments"}},
    {ANY_SHAPES, {&cn_stablehlo_refine_shapes_pass}},
    {ALWAYS, {&cn_stablehlo_legalize_quant_to_math_pass}},
    {ALWAYS, {&cn_stablehlo_decompose_pass}},
    {ALWAYS, {&cn_symbol_dce_pass}},
    {ALWAYS, {&cn_sdy_partition_pass}},
    {ALWAYS, {&cn_stablehlo_lower_collectives_pass}},
    {CHECKING_NANS, {&cn_stablehlo_check_nans_pass}},

    // Input of other levels, and sizes that are not known.
    {GENERAL, {&cn_tosa_to_tensor_pass}},
    {GENERAL, {&cn_convert_elementwise_to_linalg_pass}},
    {GENERAL, {&cn_canonicalize_pass, "region-simplify=disabled"}},
    {GENERAL, {&cn_lower_affine_pass}},
    {GENERAL, {&cn_convert_rare_ops_pass}},
    {GENERAL, {&cn_linalg_normalize_pass}},
    {ON_GPU, {&cn_plan_check_for_gpu_pass}},
    {DYNAMIC, {&cn_plan_chunk_dynamic_pass}},
    {DYNAMIC, {&cn_linalg_normalize_pass}},

    // Algebra on the graph.
    {OPTIMIZING, {&cn_stablehlo_simplify_pass}},
    {OPTIMIZING, {&cn_cse_pass}},
    {OPTIMIZING, {&cn_stablehlo_simplify_attention_pass}},
    {OPTIMIZING, {&cn_stablehlo_sparse_sums_pass}},
    {ON_CPU_OPTIMIZING, {&cn_stablehlo_split_scatters_pass}},

    // To structured ops.
    {ALWAYS, {&cn_convert_stablehlo_to_scf_pass}},
    {OPTIMIZING, {&cn_stablehlo_empty_stacked_outputs_pass}},
    {SPLITTING, {&cn_stablehlo_split_batches_pass}},
    {ALWAYS, {&cn_convert_stablehlo_to_linalg_pass}},
    {ALWAYS, {&cn_split_complex_pass}},
    {SCHEDULED, {&cn_plan_schedule_pass, "name-products"}},
    {SCHEDULED, {&cn_lower_affine_pass}},

    // Structured ops on tensors.
    {OPTIMIZING, {&cn_linalg_detensorize_pass}},
    {ON_GPU, {&cn_plan_sink_scalars_pass}},
    {WITH_CUBLAS, {&cn_plan_outline_products_pass}},
    {ON_CPU_OPTIMIZING, {&cn_linalg_winograd_pass}},
    {OPTIMIZING, {&cn_linalg_fuse_elementwise_ops_pass}},
    {FOR_MACHINE_CODE, {&cn_linalg_pair_products_pass}},
    {OPTIMIZING, {&cn_linalg_split_reductions_pass}},

    {CLUSTERING, {&cn_plan_cluster_pass}},
    {OPTIMIZING, {&cn_plan_simplify_kernels_pass}},

    // The host and the GPU.
    {ON_GPU, {&cn_plan_assign_backends_pass}},
    {ON_GPU, {&cn_plan_assign_memory_spaces_pass}},
    {ON_GPU, {&cn_plan_optimize_memory_spaces_pass, "move-entry-tensors"}},
    {ON_GPU, {&cn_plan_promote_host_tensors_to_host_pinned_pass}},
    {ON_GPU, {&cn_plan_materialize_explicit_transfers_pass}},

    // Buffers.
    {DYNAMIC, {&cn_eliminate_empty_tensors_pass}},
    {ALWAYS, {&cn_plan_bufferize_pass}},
    {ON_GPU, {&cn_plan_lower_memory_spaces_pass}},
    {SCHEDULED, {&cn_plan_link_schedules_pass}},
    {PARALLEL, {&cn_scf_forall_to_parallel_pass, "count-tasks"}},
    {GENERAL, {&cn_vector_legalize_pass}},
    {GENERAL, {&cn_lower_affine_pass}},
    {PARALLEL_OPTIMIZING, {&cn_plan_outline_buffer_ops_pass}},
    {PARALLEL, {&cn_rt_expand_memrefs_pass}},
    {GENERAL, {&cn_plan_heap_pass}},
    {ALWAYS, {&cn_plan_arena_pass}},
    {OPTIMIZING, {&cn_plan_outline_copies_pass}},
    {PROFILING, {&cn_rt_profile_pass}},

    // Scalar bodies.
    {ALWAYS, {&cn_expand_math_pass}},
    {ALWAYS, {&cn_legalize_types_pass}},

    // Device kernels.
    {ON_GPU, {&cn_gpu_schedule_pass}},
    {ON_GPU, {&cn_gpu_kernel_outlining_pass, "for-compiler"}},
    {ON_GPU, {&cn_gpu_module_to_binary_pass}},
    {ON_GPU, {&cn_rt_lower_launches_pass}},

    // Tiles and vectors.
    {PACKING_SOME, {&cn_plan_tile_pass}},
    {PACKING_ALL, {&cn_plan_tile_pass, "pack-all-weights"}},
    {OPTIMIZING, {&cn_linalg_vectorize_pass}},

    // Loops, and the calling convention.
    {ALWAYS, {&cn_convert_linalg_to_loops_pass, "for-back-end"}},
    {ALWAYS, {&cn_rt_outline_parallel_pass}},
    {ALWAYS, {&cn_plan_scratch_pass}},
    {GENERAL, {&cn_convert_scf_to_cf_pass, "where-needed"}},
    {ALWAYS, {&cn_flatten_memrefs_pass}},
    {ALWAYS, {&cn_rt_convert_to_entrypoint_pass, "mark-public"}},
};

static bool is_graph_op(const cn_op *op) {
  const cn_dialect *dialect = op->def->dialect;
  return dialect == &cn_stablehlo_dialect || dialect == &cn_chlo_dialect || dialect == &cn_check_dialect ||
         dialect == &cn_sdy_dialect || dialect == &cn_func_dialect;
}

typedef struct survey {
  bool is_general, is_dynamic, has_loops;
} survey;

static void survey_values(survey *found, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    found->is_general |= type->kind == CN_TYPE_MEMREF;
    found->is_dynamic |= type->kind == CN_TYPE_TENSOR && !cn_type_is_static(type);
  }
}

static void survey_inside(survey *found, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      survey_values(found, block->arguments);
      CN_EACH_OP(op, block) {
        found->is_general |= !is_graph_op(op) || (op->id == CN_FUNC_FUNC && !cn_op_body(op, 0));
        found->has_loops |= op->id == CN_STABLEHLO_WHILE;
        survey_values(found, op->results);
        survey_inside(found, op);
      }
    }
}

cn_pipeline cn_default_pipeline(cn_arena *arena, const cn_op *module, cn_pipeline_options options) {
  survey found = {!module, !module, !module};
  if (module) survey_inside(&found, module);
  bool is_scheduled = !options.has_gpu && (!module || cn_op_context(module)->transform_library);
  bool is_dynamic = found.is_dynamic && (found.is_general || !options.needs_static_shapes);
  bool is_general = found.is_general || is_dynamic || is_scheduled;
  bool splits = found.has_loops && options.optimize && !options.has_gpu;
  const bool is_met[] = {[ALWAYS] = true,
                         [OPTIMIZING] = options.optimize,
                         [PROFILING] = options.profile,
                         [CHECKING_NANS] = options.checks_nans,
                         [GENERAL] = is_general,
                         [SPLITTING] = splits,
                         [PARALLEL] = is_general || splits,
                         [SCHEDULED] = is_scheduled,
                         [PARALLEL_OPTIMIZING] = (found.is_general && options.optimize) || splits,
                         [PACKING_SOME] = options.optimize && !options.packs_all_weights,
                         [PACKING_ALL] = options.optimize && options.packs_all_weights,
                         [DYNAMIC] = is_dynamic,
                         [STATIC_ONLY] = options.needs_static_shapes,
                         [ANY_SHAPES] = !options.needs_static_shapes,
                         [ON_GPU] = options.has_gpu,
                         [ON_CPU_OPTIMIZING] = options.optimize && !options.has_gpu,
                         [FOR_MACHINE_CODE] = options.optimize && !options.has_gpu && !options.is_translated,
                         [CLUSTERING] = options.optimize || options.has_gpu,
                         [WITH_CUBLAS] = options.has_cublas};
  CN_LIST(cn_pass_step) steps = {0};
  size_t front_count = 0;
  for (size_t i = 0; i != CN_COUNT(stages); i++) {
    if (is_met[stages[i].condition]) CN_PUSH(arena, &steps, stages[i].step);
    if (stages[i].condition == ANY_SHAPES) front_count = steps.count;
  }
  return (cn_pipeline){steps.items, steps.count, front_count};
}

// The passes of the graph level that -O0 runs, without their options: shapes may stay dynamic.
static cairn_status *run_input_pipeline(const cn_pass_run *run, cn_op *root) {
  cn_pass_manager manager = {.target = run->target};
  for (size_t i = 0; stages[i].step.pass != &cn_convert_stablehlo_to_scf_pass; i++)
    if (stages[i].condition == ALWAYS || stages[i].condition == ANY_SHAPES)
      CN_TRY(cn_run_passes(&manager, &(cn_pass_step){stages[i].step.pass}, 1, root));
  return NULL;
}

const cn_pass cn_stablehlo_input_pipeline_pass = {
    .name = "stablehlo-input-pipeline",
    .doc = "Leaves core StableHLO: no composites, calls, tuples, quantized types or shorthand ops.",
    .run = run_input_pipeline};
