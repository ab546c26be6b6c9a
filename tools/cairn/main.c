// The cairn command. docs/cli.md is its manual.
#include "job.h"
#include "support/file.h"
#include <stdlib.h>

enum { EXIT_WRONG_USAGE = 2 };

typedef struct cli_invocation {
  int argc;
  char **argv;
  bool is_understood;
  cli_job job;
} cli_invocation;

static cairn_status *run_command(cn_arena *arena, void *data) {
  cli_invocation *invocation = data;
  cli_job *job = &invocation->job;
  CN_TRY(parse_options(arena, invocation->argc, invocation->argv, &job->options));
  invocation->is_understood = true;
  if (job->options.shows_version) puts("cairn " CAIRN_VERSION);
  if (job->options.shows_help) print_help(job->options.command);
  if (job->options.shows_version || job->options.shows_help) return NULL;
  CN_TRY(refuse_replacing_model(job, job->options.output));
  CN_TRY(refuse_replacing_model(job, job->options.trace));
  switch (job->options.command) {
  case COMMAND_NONE: break;
  case COMMAND_RUN:
    CN_TRY(start_job(job));
    CN_TRY(run_model(job));
    return write_profile(job);
  case COMMAND_BENCH:
    CN_TRY(start_job(job));
    CN_TRY(bench_model(job));
    return write_profile(job);
  case COMMAND_CHECK: CN_TRY(start_job(job)); return check_files(job);
  case COMMAND_COMPILE: return compile_model(job);
  case COMMAND_INSPECT: return inspect_model(job);
  }
  return NULL;
}

int main(int argc, char **argv) {
  cn_arena arena = cn_arena_make(cairn_system_allocator());
  cli_invocation invocation = {argc, argv,
                               .job = {.arena = &arena, .inputs.arena = &arena, .expected.arena = &arena}};
  cli_job *job = &invocation.job;
  report(job, cn_arena_guard(&arena, run_command, &invocation));
  if (fflush(stdout) || ferror(stdout)) report(job, cn_file_error("write", "standard output"));
  finish_job(job);
  cn_arena_free(&arena);
  if (invocation.is_understood) return job->has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
  fputs("Try 'cairn --help'.\n", stderr);
  return EXIT_WRONG_USAGE;
}
