// Compiling or loading a model, and setting up its call.
#include "job.h"
#include "cairn/executable.h"
#include "cairn/gpu.h"
#include "cairn/profile.h"
#include "guard.h"
#include "ir/bytecode/bytecode.h"
#include "pipeline/compiler.h"
#include "runtime/file/format.h"
#include "support/clock.h"
#include "support/file.h"
#include "support/integers.h"
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static cairn_status *asked_features(const cli_job *job, cairn_features *out_features) {
  return cairn_features_parse(job->options.features ? job->options.features : "", out_features);
}

cairn_status *add_compiler(cli_job *job, const char *target) {
  cairn_compiler_options options = {.target = target, .device = job->options.device};
  CN_TRY(asked_features(job, &options.features));
  CN_PUSH(job->arena, &job->compilers, NULL);
  return cairn_compiler_create(&options, &job->compilers.items[job->compilers.count - 1]);
}

// Replaces the job's session, if it has one.
static cairn_status *start_session(cli_job *job, cairn_features needed) {
  cairn_session_options options = {
      .threads = job->options.threads,
      .poison_memory = job->options.expect || job->options.command == COMMAND_CHECK,
  };
  if (job->guards_pages) options.allocator = guarded_allocator();
  CN_TRY(asked_features(job, &options.features));
  options.features |= needed;
  cairn_session *session;
  CN_TRY(cairn_session_create(&options, &session));
  cairn_session_free(job->session);
  job->session = session;
  return NULL;
}

cairn_status *start_job(cli_job *job) {
  cn_target asked;
  CN_TRY(cn_target_find_for_device(job->options.device, job->options.target, &asked));
  job->guards_pages = getenv("CAIRN_GUARD_PAGES") && job->options.command != COMMAND_BENCH;
  job->libraries.arena = job->arena;
  CN_TRY(open_libraries(&job->libraries, job->options.libraries));
  cairn_features kind = cn_device_feature(asked.device);
  CN_TRY(start_session(job, kind));
  if (!kind || job->options.target) return add_compiler(job, job->options.target);
  cairn_gpu *gpu;
  CN_TRY(cairn_session_gpu(job->session, kind, &gpu));
  return add_compiler(job, cairn_gpu_target(gpu));
}

void finish_job(cli_job *job) {
  finish_progress(&job->progress);
  cairn_schedule_free(job->schedule);
  close_arrays(&job->inputs);
  close_arrays(&job->expected);
  cairn_program_free(job->program);
  cn_arena_free(&job->model_arena);
  cairn_session_free(job->session);
  for (size_t i = 0; i < job->compilers.count; i++) cairn_compiler_free(job->compilers.items[i]);
}

void report(cli_job *job, cairn_status *status) {
  if (!status) return;
  hide_progress(&job->progress);
  fflush(stdout);
  fprintf(stderr, "%s\n", cairn_status_message(status));
  cairn_status_free(status);
  job->has_failed = true;
}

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

cairn_status *make_compile_options(cli_job *job, const char *path, cairn_text source,
                                   cairn_compile_options *out_options) {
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

static cairn_status *check_inputs(const cli_job *job) {
  cairn_signature signature = cairn_entry_signature(job->entry);
  cairn_text name = cairn_entry_name(job->entry);
  size_t given = job->inputs.count, wanted = signature.argument_count;
  if (given > wanted || (given < wanted && job->options.command != COMMAND_BENCH)) {
    const char *hint = given > wanted ? ""
                                      : cn_text_format(job->arena, "; the next must be %s",
                                                       cn_type_label(signature.arguments[given]).text)
                                            .data;
    return cn_error(CAIRN_INVALID_ARGUMENT, "'%.*s' takes %zu input%s, but was given %zu%s", CN_SHOW(name),
                    wanted, wanted == 1 ? "" : "s", given, hint);
  }
  for (size_t i = given; i < wanted; i++)
    if (cn_type_is_open(signature.arguments[i]))
      return cn_error(CAIRN_INVALID_ARGUMENT, "argument %zu has a dynamic shape, %s, so it needs an input", i,
                      cn_type_label(signature.arguments[i]).text);
  for (size_t i = 0; i < given; i++) {
    const stored_array *input = &job->inputs.items[i];
    cairn_type type = array_type(input, signature.arguments[i].element);
    if (!cn_type_fits(type, signature.arguments[i]))
      return cn_error(CAIRN_INVALID_ARGUMENT, "argument %zu of '%.*s' must be %s, but %s is %s", i,
                      CN_SHOW(name), cn_type_label(signature.arguments[i]).text, input->name,
                      cn_type_label(type).text);
  }
  return NULL;
}

static size_t padded_bytes(cairn_type type) {
  return (size_t)cn_round_up((int64_t)cairn_type_bytes(type), 64);
}

// One block holds them all, so that small tensors share huge pages.
static cairn_tensor *allocate_tensors(cn_arena *arena, const cairn_type *types, size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++)
    if (__builtin_add_overflow(total, padded_bytes(types[i]), &total)) total = SIZE_MAX;
  cairn_tensor *tensors = CN_NEW(arena, cairn_tensor, count);
  char *memory = cn_arena_allocate_aligned(arena, total);
  for (size_t i = 0; i < count; i++) {
    tensors[i] = (cairn_tensor){types[i], memory};
    memory += padded_bytes(types[i]);
  }
  return tensors;
}

typedef struct result_request {
  cairn_tensor *result;
  cairn_type type;
} result_request;

static cairn_status *make_result(cn_arena *arena, void *data) {
  result_request *request = data;
  request->type.shape = cn_arena_copy(arena, request->type.shape, request->type.rank, sizeof(int64_t));
  *request->result = *allocate_tensors(arena, &request->type, 1);
  return NULL;
}

// Later calls have the same inputs, so they find the result ready.
static void *allocate_result(void *self, size_t position, cairn_type type) {
  cli_job *job = self;
  cairn_status_free(
      cn_arena_guard(job->arena, make_result, &(result_request){&job->results[position], type}));
  return cn_type_is_open(job->results[position].type) ? NULL : job->results[position].data;
}

cairn_status *prepare_call(cli_job *job) {
  CN_TRY(check_inputs(job));
  cairn_signature signature = cairn_entry_signature(job->entry);
  job->frame = (cairn_call_frame){.argument_count = signature.argument_count,
                                  .result_count = signature.result_count,
                                  .allocate_result = allocate_result,
                                  .self = job};
  cairn_type *types = cn_arena_copy(job->arena, signature.arguments, signature.argument_count, sizeof *types);
  for (size_t i = 0; i < job->inputs.count; i++) types[i].shape = job->inputs.items[i].type.shape;
  job->frame.arguments = allocate_tensors(job->arena, types, signature.argument_count);
  job->frame.results = job->results = allocate_tensors(job->arena, signature.results, signature.result_count);
  for (size_t i = 0; i < job->inputs.count; i++) {
    show_progress(&job->progress, "reading input %zu of %zu", i + 1, job->inputs.count);
    CN_TRY(read_array(job->arena, &job->inputs.items[i], job->frame.arguments[i].data));
  }
  show_progress(&job->progress, "running %.*s", CN_SHOW(cairn_entry_name(job->entry)));
  return NULL;
}

cairn_status *call_entry(const cli_job *job) {
  if (job->guards_pages) return call_between_guards(job->arena, job->session, job->entry, &job->frame);
  return cairn_call(job->session, job->entry, &job->frame);
}

void poison_results(const cli_job *job) {
  for (size_t i = 0; i < job->frame.result_count; i++)
    memset(job->frame.results[i].data, 0xFF, cairn_type_bytes(job->frame.results[i].type));
}

static cairn_status *print_profile(void *stream, cairn_text table) {
  fflush(stdout);
  fwrite(table.data, 1, table.size, stream);
  return NULL;
}

static cairn_status *save_trace(void *path, cairn_text trace) { return cn_write_file(path, trace); }

cairn_status *write_profile(const cli_job *job) {
  if (job->options.profile)
    CN_TRY(cairn_program_report(job->program, CAIRN_PROFILE_TABLE, print_profile, stderr));
  if (!job->options.trace) return NULL;
  return cairn_program_report(job->program, CAIRN_PROFILE_TRACE, save_trace, (void *)job->options.trace);
}
