// From source to a loaded program: parse, verify, run the pipeline, generate code, load.
#include "pipeline/compiler.h"
#include "dialect/all.h"
#include "dialect/func/ops.h"
#include "dialect/llvm/ops.h"
#include "ir/module.h"
#include "ir/symbol_table.h"
#include "ir/verify.h"
#include "pipeline/passes.h"
#include "pipeline/pipeline.h"
#include "pipeline/script/schedule.h"
#include "runtime/element.h"
#include "runtime/program.h"
#include "support/clock.h"
#include "target/generate.h"
#include "transform/collectives/grid.h"
#include "transform/placement/report.h"
#include "transform/sdy/partition.h"
#include "transform/stablehlo/refine.h"

#ifdef NDEBUG
enum { VERIFY_EACH_PASS = false };
#else
enum { VERIFY_EACH_PASS = true };
#endif

cairn_status *cairn_compiler_create(const cairn_compiler_options *options, cairn_compiler **out_compiler) {
  *out_compiler = NULL;
  cairn_compiler_options given = options ? *options : (cairn_compiler_options){0};
  cairn_compiler compiler = {given.allocator.allocate ? given.allocator : cairn_system_allocator()};
  CN_TRY(cn_target_find_for_device(given.device, given.target, &compiler.target));
  compiler.target.gpu.has_cublas = given.features & CAIRN_FEATURE_CUBLAS;
  if (compiler.target.gpu.has_cublas && compiler.target.device != CN_DEVICE_CUDA)
    return cn_error(CAIRN_INVALID_ARGUMENT, "the feature 'cublas' needs the device cuda");
  *out_compiler = compiler.allocator.allocate(compiler.allocator.self, sizeof compiler);
  if (!*out_compiler) return cn_out_of_memory();
  **out_compiler = compiler;
  return NULL;
}

void cairn_compiler_free(cairn_compiler *compiler) {
  if (compiler) compiler->allocator.release(compiler->allocator.self, compiler, sizeof *compiler);
}

typedef struct compile_job {
  const cairn_compiler *compiler;
  cairn_compile_options options;
  cairn_text source, chunk;
  cn_context context;
  double stage_start;
  cn_image image;
  cn_translator translator; // Takes the place of the back end, if it has a function.
} compile_job;

static void end_stage(compile_job *job, const char *name) {
  if (!job->options.on_stage) return;
  job->options.on_stage(job->options.observer, name, cn_clock_seconds() - job->stage_start);
  job->stage_start = cn_clock_seconds();
}

static bool has_gpu(const compile_job *job) { return job->compiler->target.device != CN_DEVICE_CPU; }

static void report_placement(compile_job *job, cn_op *module) {
  cn_buffer report = {.arena = job->context.arena};
  cn_write_placement(&report, module);
  job->options.on_placement(job->options.observer, cn_buffer_text(&report));
}

static void end_pass(void *data, const cn_pass *pass, cn_op *root, double seconds) {
  (void)seconds; // The job's own clock also counts what happens between passes.
  compile_job *job = data;
  if (job->compiler->on_kernels && pass == &cn_plan_simplify_kernels_pass)
    job->compiler->on_kernels(job->options.observer, root);
  if (job->options.on_placement && pass == &cn_plan_optimize_memory_spaces_pass) report_placement(job, root);
  end_stage(job, pass->name);
}

static bool is_defined_function(const cn_op *op) {
  return (op->id == CN_FUNC_FUNC || op->id == CN_LLVM_FUNC) && cn_op_body(op, 0);
}

// Public functions are the entry points, so making the others private spares compiling them.
static void select_entry(cn_op *module, const char *name) {
  cn_op *entry = NULL;
  CN_EACH_OP(op, cn_op_body(module, 0))
    if (is_defined_function(op) && cn_text_is(cn_symbol_name(op)->data, name)) entry = op;
  if (!entry) return;
  cn_attr private = cn_string_attr(cn_op_context(module), cn_text("private"));
  CN_EACH_OP(op, cn_op_body(module, 0))
    if (is_defined_function(op)) cn_op_set_attr(op, "sym_visibility", op == entry ? NULL : private);
}

static cn_attr describe_argument(cn_context *context, cairn_tensor argument) {
  if (argument.data && cn_is_integer_scalar(argument.type))
    return cn_integer_attr(context->i64, (int64_t)cn_number_bits(argument, 0));
  return cn_i64_array_attr(context, (cn_i64s){argument.type.shape, argument.type.rank});
}

// The arguments are those of the only entry point, or else of main.
static void note_arguments(cn_op *module, const cairn_compile_options *options) {
  cn_context *context = cn_op_context(module);
  cn_op *entry = NULL;
  CN_EACH_OP(op, cn_op_body(module, 0))
    if (is_defined_function(op) && cn_symbol_is_public(op) &&
        (!entry || cn_text_is(cn_symbol_name(op)->data, "main")))
      entry = op;
  if (!entry) return;
  cn_attr *facts = CN_NEW(context->arena, cn_attr, options->argument_count);
  for (size_t i = 0; i < options->argument_count; i++)
    facts[i] = describe_argument(context, options->arguments[i]);
  cn_op_set_attr(entry, CN_KNOWN_ARGUMENTS,
                 cn_array_attr(context, (cn_attrs){facts, options->argument_count}));
}

static cairn_status *ask_for_shards(cn_op *module) {
  cn_grid grid;
  CN_TRY(cn_grid_of(module, &grid));
  if (grid.partitions > 1) cn_op_set_attr(module, CN_TAKES_SHARDS, cn_unit_attr(cn_op_context(module)));
  return NULL;
}

static cairn_status *run_compile_job(cn_arena *arena, void *data) {
  compile_job *job = data;
  const cn_target *target = &job->compiler->target;
  cn_context *context = &job->context;
  cn_context_init(context, arena, cn_all_dialects);
  context->keeps_sources = job->options.borrows_source;

  if (job->options.schedule) CN_TRY(cn_refuse_gpu(job->compiler, "a transform schedule"));
  cn_op *module;
  cn_source source = {cn_text(job->options.file_name ? job->options.file_name : "<source>"), job->source};
  CN_TRY(cn_read_module(context, source, job->chunk, &module));
  end_stage(job, "parse");
  CN_TRY(cn_verify(module));
  if (job->options.schedule) CN_TRY(cn_load_schedule(context, job->options.schedule->source));
  if (job->options.entry) select_entry(module, job->options.entry);
  if (job->options.argument_count) note_arguments(module, &job->options);
  if (job->options.takes_shards) CN_TRY(ask_for_shards(module));
  end_stage(job, "verify");

  cn_pipeline_options options = {!job->options.unoptimized,        job->options.profile,
                                 job->options.needs_static_shapes, job->options.packs_all_weights,
                                 job->options.checks_nans,         has_gpu(job),
                                 target->gpu.has_cublas,           job->translator.run != NULL};
  cn_pass_manager manager = {
      .target = target, .verify_each = VERIFY_EACH_PASS, .after_pass = end_pass, .observer = job};
  if (job->translator.takes_as_it_is && job->translator.takes_as_it_is(module))
    return job->translator.run(job->translator.self, &manager, module);
  cn_pipeline front = cn_default_pipeline(arena, module, options);
  CN_TRY(cn_run_passes(&manager, front.steps, front.front_count, module));
  cn_pipeline rest = cn_default_pipeline(arena, module, options);
  for (size_t i = rest.front_count; i < rest.count; i++)
    if (rest.steps[i].pass == job->translator.first_skipped) rest.count = i;
  CN_TRY(cn_run_passes(&manager, rest.steps + rest.front_count, rest.count - rest.front_count, module));

  if (job->translator.run) return job->translator.run(job->translator.self, &manager, module);
  cn_buffer listing = {.arena = arena};
  CN_TRY(cn_generate_code(module, target, &job->image, job->options.on_listing ? &listing : NULL));
  if (job->options.on_listing) job->options.on_listing(job->options.observer, cn_buffer_text(&listing));
  if (has_gpu(job)) job->image.gpu = cn_device_feature(target->device);
  job->image.code = cn_text_copy(&context->constants, job->image.code);
  return NULL;
}

cairn_status *cn_compile_image(const cairn_compiler *compiler, cairn_text source, cairn_text chunk,
                               const cairn_compile_options *options, cn_compiled *out_compiled) {
  compile_job job = {
      .compiler = compiler, .source = source, .chunk = chunk, .stage_start = cn_clock_seconds()};
  if (options) job.options = *options;
  cn_arena arena = cn_arena_make(compiler->allocator);
  cairn_status *status = cn_arena_guard(&arena, run_compile_job, &job);
  *out_compiled = (cn_compiled){job.image, job.context.constants};
  out_compiled->arena.parent = NULL;
  job.context.constants = cn_arena_make(compiler->allocator);
  cn_context_free(&job.context);
  cn_arena_free(&arena);
  if (!status) end_stage(&job, "generate-code");
  return status;
}

cairn_status *cn_refuse_gpu(const cairn_compiler *compiler, const char *what) {
  if (compiler->target.device == CN_DEVICE_CPU) return NULL;
  return cn_error(CAIRN_UNSUPPORTED, "%s is for the CPU alone, not for the device %s", what,
                  cn_device_name(compiler->target.device));
}

cairn_status *cn_translate(const cairn_compiler *compiler, cairn_text source,
                           const cairn_compile_options *options, cn_translator translator) {
  compile_job job = {.compiler = compiler,
                     .source = source,
                     .chunk = source,
                     .stage_start = cn_clock_seconds(),
                     .translator = translator};
  if (options) job.options = *options;
  if (job.options.checks_nans) return cn_error(CAIRN_UNSUPPORTED, "checking for NaNs needs Cairn's runtime");
  cn_arena arena = cn_arena_make(compiler->allocator);
  cairn_status *status = cn_arena_guard(&arena, run_compile_job, &job);
  cn_context_free(&job.context);
  cn_arena_free(&arena);
  return status;
}

typedef struct load_job {
  cn_compiled compiled;
  cairn_linker linker;
  cairn_program **out_program;
} load_job;

static cairn_status *run_load_job(cn_arena *arena, void *data) {
  load_job *job = data;
  return cn_program_load(arena, &job->compiled.image, &job->linker, job->out_program);
}

cairn_status *cn_compile_chunk(const cairn_compiler *compiler, cairn_text source, cairn_text chunk,
                               const cairn_compile_options *options, cairn_program **out_program) {
  *out_program = NULL;
  CN_TRY(cn_instruction_set_check(compiler->target.instruction_set));
  load_job job = {.linker = options ? options->linker : (cairn_linker){0}, .out_program = out_program};
  cairn_status *status = cn_compile_image(compiler, source, chunk, options, &job.compiled);
  double start = cn_clock_seconds();
  if (!status) status = cn_arena_guard(&job.compiled.arena, run_load_job, &job);
  cn_arena_free(&job.compiled.arena);
  if (!status && options && options->on_stage)
    options->on_stage(options->observer, "load", cn_clock_seconds() - start);
  return status;
}

cairn_status *cairn_compile(const cairn_compiler *compiler, cairn_text source,
                            const cairn_compile_options *options, cairn_program **out_program) {
  return cn_compile_chunk(compiler, source, source, options, out_program);
}
