// cairn check: runs programs that judge themselves with the check dialect or check.* custom calls.
#include "ir/module.h"
#include "job.h"

typedef struct check_tally {
  size_t passed, failed;
} check_tally;

static void count(cli_job *job, check_tally *tally, cairn_status *status) {
  tally->passed += !status;
  tally->failed += status != NULL;
  report(job, status);
}

static cairn_status *check_entry(cli_job *job, const check_tally *tally) {
  CN_TRY(prepare_call(job));
  show_progress(&job->progress, "checking: %zu passed, %zu failed", tally->passed, tally->failed);
  poison_results(job);
  return call_entry(job);
}

static bool has_main(const cairn_program *program) {
  for (size_t i = 0; i < cairn_program_entry_count(program); i++)
    if (cn_text_is(cairn_entry_name(cairn_program_entry(program, i)), "main")) return true;
  return false;
}

// The test is the chosen function, or main, where there is one. Otherwise each public function without
// arguments is a test, and the others are there to be called.
static void check_program(cli_job *job, check_tally *tally) {
  size_t entry_count = cairn_program_entry_count(job->program);
  if (job->options.entry || has_main(job->program)) {
    cairn_status *status = cairn_program_find_entry(job->program, job->options.entry, &job->entry);
    count(job, tally, status ? status : check_entry(job, tally));
    return;
  }
  for (size_t i = 0; i < entry_count; i++) {
    job->entry = cairn_program_entry(job->program, i);
    if (entry_count == 1 || !cairn_entry_signature(job->entry).argument_count)
      count(job, tally, check_entry(job, tally));
  }
}

static cairn_status *check_file(cli_job *job, const char *path, check_tally *tally) {
  cairn_text source, chunk;
  CN_TRY(open_model(job, job->arena, path, &source));
  size_t before = tally->passed + tally->failed;
  if (job->is_executable) check_program(job, tally);
  for (cairn_text rest = source; !job->is_executable && cn_next_chunk(&rest, &chunk);) {
    cairn_status *status = compile_chunk(job, path, source, chunk);
    if (status)
      count(job, tally, status);
    else
      check_program(job, tally);
  }
  if (tally->passed + tally->failed > before) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "'%s' has no public function without arguments to run", path);
}

cairn_status *check_files(cli_job *job) {
  check_tally tally = {0};
  for (size_t i = 0; i < job->options.files.count; i++) {
    cn_arena_mark mark = cn_arena_here(job->arena);
    cairn_status *status = check_file(job, job->options.files.items[i], &tally);
    if (status) count(job, &tally, status);
    cn_arena_rewind(job->arena, mark);
  }
  hide_progress(&job->progress);
  printf("%zu passed, %zu failed\n", tally.passed, tally.failed);
  return NULL;
}
