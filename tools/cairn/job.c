// What a command holds while it runs, and how it reports.
#include "job.h"
#include "cairn/gpu.h"
#include "cairn/profile.h"
#include "guard.h"
#include "pipeline/compiler.h"
#include "support/file.h"
#include <stdlib.h>

static cairn_status *asked_features(const cli_job *job, cairn_features *out_features) {
  return cairn_features_parse(job->options.features ? job->options.features : "", out_features);
}

cairn_status *add_compiler(cli_job *job, const char *target) {
  cairn_compiler_options options = {.target = target, .device = job->options.device};
  CN_TRY(asked_features(job, &options.features));
  CN_PUSH(job->arena, &job->compilers, NULL);
  return cairn_compiler_create(&options, &job->compilers.items[job->compilers.count - 1]);
}

cairn_status *start_session(cli_job *job, cairn_features needed) {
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
