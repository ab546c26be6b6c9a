// From a model's file to a program: compiling it, or loading it if it is an executable.
#include "cairn/executable.h"
#include "cairn/gpu.h"
#include "cairn/profile.h"
#include "ir/bytecode/bytecode.h"
#include "job.h"
#include "pipeline/compiler.h"
#include "runtime/file/format.h"
#include "support/clock.h"
#include "support/file.h"
#include <fnmatch.h>
#include <sys/stat.h>

static void record_stage(void *observer, const char *name, double seconds) {
  cli_job *job = observer;
  if (job->stage_count < CN_COUNT(job->stages)) job->stages[job->stage_count++] = (stage_time){name, seconds};
}

// What the compiler needs to settle dynamic shapes: the inputs' own, and the values of integer scalars.
static cairn_status *describe_inputs(const cli_job *job, cairn_compile_options *options) {
  cairn_tensor *arguments = CN_NEW(job->arena, cairn_tensor, job->inputs.count);
  for (size_t i = 0; i < job->inputs.count; i++) {
    const stored_array *input = &job->inputs.items[i];
    arguments[i].type = input->type;
    if (!cn_is_integer_scalar(input->type)) continue;
    arguments[i].data = CN_NEW(job->arena, int64_t, 1);
    CN_TRY(read_array(job->arena, input, arguments[i].data));
  }
  options->arguments = arguments;
  options->argument_count = job->inputs.count;
  return NULL;
}

static cairn_status *load_schedule(cli_job *job) {
  if (job->schedule || !job->options.schedule) return NULL;
  cairn_text source;
  CN_TRY(cn_read_file(job->arena, job->options.schedule, &source));
  return cairn_schedule_create(job->compilers.items[0], source, job->options.schedule, &job->schedule);
}

// The parser could only complain of the first word of these.
static cairn_status *refuse_other_formats(const char *path, cairn_text source) {
  static const struct {
    const char *pattern, *start, *advice;
  } formats[] = {
      {"*", "\x93NUMPY", "holds an array; put --input before it"},
      {"*.npz", "PK", "holds arrays; put --input before it"},
      {"*", "HloModule", "is HLO; export StableHLO instead, as JAX's lower(...).as_text() does"},
      {"*.py", "", "is Python; run it with JAX_PLATFORMS=cairn, or export its model as StableHLO"},
      {"*.onnx", "", "is ONNX; convert it to StableHLO or linalg first"},
      {"*.pt", "PK", "is PyTorch's; export the model to linalg with torch-mlir"},
  };
  for (size_t i = 0; i < CN_COUNT(formats); i++) {
    size_t size = strlen(formats[i].start);
    if (fnmatch(formats[i].pattern, path, 0) == 0 && size <= source.size &&
        cn_text_is((cairn_text){source.data, size}, formats[i].start))
      return cn_error(CAIRN_INVALID_ARGUMENT, "a model is MLIR, but '%s' %s", path, formats[i].advice);
  }
  return NULL;
}

cairn_status *make_compile_options(cli_job *job, const char *path, cairn_text source,
                                   cairn_compile_options *out_options) {
  CN_TRY(refuse_other_formats(path, source));
  CN_TRY(load_schedule(job));
  show_progress(&job->progress, "compiling %s", path);
  *out_options = (cairn_compile_options){
      .file_name = strcmp(path, "-") == 0 ? "<stdin>" : path,
      .unoptimized = job->options.unoptimized,
      .checks_nans = job->options.checks_nans,
      .profile = job->options.profile || job->options.trace,
      .borrows_source = cn_is_bytecode(source),
      .entry = job->options.entry ? job->options.entry : "main",
      .linker = library_linker(&job->libraries),
      .schedule = job->schedule,
      .on_stage = job->options.timing ? record_stage : NULL,
      .observer = job,
  };
  return describe_inputs(job, out_options);
}

static void drop_program(cli_job *job) {
  cairn_program_free(job->program);
  job->program = NULL;
}

static cairn_status *note_program(cli_job *job, double start) {
  job->compile_seconds = cn_clock_seconds() - start;
  return job->options.perf_map ? cairn_program_write_perf_map(job->program) : NULL;
}

cairn_status *compile_chunk(cli_job *job, const char *path, cairn_text source, cairn_text chunk) {
  drop_program(job);
  cairn_compile_options options;
  CN_TRY(make_compile_options(job, path, source, &options));
  double start = cn_clock_seconds();
  CN_TRY(cn_compile_chunk(job->compilers.items[0], source, chunk, &options, &job->program));
  return note_program(job, start);
}

// The name counts too, so that a file whose first bytes are damaged is not taken for text.
static bool is_executable_file(const char *path) {
  cairn_text contents = {0};
  struct stat facts;
  if (stat(path, &facts) || !S_ISREG(facts.st_mode)) return false;
  cairn_status_free(cn_map_file(path, &contents));
  bool is_executable = cn_is_executable(contents) || fnmatch("*.cairn", path, 0) == 0;
  cn_unmap(contents);
  return is_executable;
}

// An executable runs where it was compiled for, and loads what it needs unless --features limits that.
static cairn_status *suit_executable(cli_job *job, const char *path) {
  cairn_features needed = cairn_program_features(job->program), gpu = needed & CAIRN_GPU_FEATURES;
  if (job->options.device && gpu != cn_device_feature(job->compilers.items[0]->target.device))
    return cn_error(CAIRN_INVALID_ARGUMENT, "'%s' is compiled for the device %s, not %s", path,
                    gpu ? cairn_feature_name(gpu) : "cpu", job->options.device);
  if (job->options.features || !(needed & ~cairn_session_features(job->session))) return NULL;
  return start_session(job, needed);
}

cairn_status *open_model(cli_job *job, cn_arena *arena, const char *path, cairn_text *out_source) {
  *out_source = (cairn_text){0};
  bool is_mapped = is_executable_file(path);
  if (!is_mapped) CN_TRY(cn_read_file(arena, path, out_source));
  job->is_executable = is_mapped || cn_is_executable(*out_source);
  if (!job->is_executable) return NULL;
  const char *flag = job->options.unoptimized   ? "-O0"
                     : job->options.profile     ? "--profile"
                     : job->options.trace       ? "--trace"
                     : job->options.schedule    ? "--schedule"
                     : job->options.checks_nans ? "--check-nans"
                                                : NULL;
  if (flag)
    return cn_error(CAIRN_INVALID_ARGUMENT, "'%s' is compiled already, so %s cannot apply", path, flag);

  drop_program(job);
  cairn_load_options options = {.target = job->options.target, .linker = library_linker(&job->libraries)};
  double start = cn_clock_seconds();
  CN_TRY(is_mapped ? cairn_program_load(path, &options, &job->program)
                   : cairn_program_load_bytes(*out_source, &options, &job->program));
  CN_TRY(note_program(job, start));
  return suit_executable(job, path);
}

static cairn_status *make_program(cn_arena *model_arena, void *data) {
  cli_job *job = data;
  const char *path = job->options.files.items[0];
  cairn_text source;
  CN_TRY(open_model(job, model_arena, path, &source));
  job->borrows_model = job->is_executable || cn_is_bytecode(source);
  return job->is_executable ? NULL : compile_chunk(job, path, source, source);
}

cairn_status *refuse_replacing_model(const cli_job *job, const char *output) {
  struct stat source, destination;
  bool is_same = output && stat(job->options.files.items[0], &source) == 0 &&
                 stat(output, &destination) == 0 && S_ISREG(source.st_mode) &&
                 source.st_dev == destination.st_dev && source.st_ino == destination.st_ino;
  return is_same ? cn_error(CAIRN_INVALID_ARGUMENT, "writing '%s' would replace the model", output) : NULL;
}

cairn_status *open_inputs(cli_job *job) {
  for (size_t i = 0; i < job->options.inputs.count; i++)
    CN_TRY(open_arrays(&job->inputs, job->options.inputs.items[i]));
  return NULL;
}

cairn_status *load_model(cli_job *job) {
  CN_TRY(open_inputs(job));
  job->model_arena = cn_arena_make(job->arena->allocator);
  cairn_status *status = cn_arena_guard(&job->model_arena, make_program, job);
  // Text can be larger than the weights in it, so it goes as soon as it is compiled.
  if (!job->borrows_model) cn_arena_free(&job->model_arena);
  return status ? status : cairn_program_find_entry(job->program, job->options.entry, &job->entry);
}
