// The steps that the commands share, from a file's text to a finished call.
#ifndef CN_JOB_H
#define CN_JOB_H
#include "../common/progress.h"
#include "arrays.h"
#include "cairn/compiler.h"
#include "libraries.h"

typedef struct stage_time {
  const char *name;
  double seconds;
} stage_time;

// finish_job releases whatever the steps have acquired, so that they can simply return on failure.
typedef struct cli_job {
  cn_arena *arena;
  cli_options options;
  cn_arena model_arena; // Holds the model's file.
  bool borrows_model, is_executable;
  array_list inputs, expected;
  CN_LIST(cairn_compiler *) compilers; // Only `cairn compile` has more than one.
  cairn_schedule *schedule;
  library_list libraries;
  cairn_session *session;
  cairn_program *program;
  double compile_seconds;
  stage_time stages[128];
  size_t stage_count;
  const cairn_entry *entry;
  cairn_call_frame frame;
  cairn_tensor *results; // Those of the frame, which a call completes if their sizes are dynamic.
  progress_line progress;
  bool guards_pages;
  bool has_failed; // An error has been printed already.
} cli_job;

// For the device and the features of the options. `target` may be null.
cairn_status *add_compiler(cli_job *job, const char *target);
cairn_status *start_job(cli_job *job);
// Replaces the job's session, if it has one.
cairn_status *start_session(cli_job *job, cairn_features needed);
void finish_job(cli_job *job);
// Prints and frees `status`, if it is an error.
void report(cli_job *job, cairn_status *status);
// Does what --profile and --trace ask for.
cairn_status *write_profile(const cli_job *job);

// model.c
// `output` may be null.
cairn_status *refuse_replacing_model(const cli_job *job, const char *output);
cairn_status *open_inputs(cli_job *job);
// For compiling `source`, which was read from `path`.
cairn_status *make_compile_options(cli_job *job, const char *path, cairn_text source,
                                   cairn_compile_options *out_options);
// If the file is an executable, loads it in place of the job's last program and sets job->is_executable.
// Otherwise gives its source, read into `arena`.
cairn_status *open_model(cli_job *job, cn_arena *arena, const char *path, cairn_text *out_source);
// Compiles the module in `chunk`, a part of the file's `source`, in place of the job's last program.
cairn_status *compile_chunk(cli_job *job, const char *path, cairn_text source, cairn_text chunk);
// Opens the inputs, compiles or loads the model, and finds its entry point.
cairn_status *load_model(cli_job *job);

// frame.c
// Makes the frame for a call of job->entry. The inputs fill the first arguments; the rest are uninitialised.
cairn_status *prepare_call(cli_job *job);
cairn_status *call_entry(const cli_job *job);
// Fills the results with 0xFF, so that one that the program does not write cannot pass for right.
void poison_results(const cli_job *job);

// The commands.
cairn_status *run_model(cli_job *job);
cairn_status *bench_model(cli_job *job);
cairn_status *check_files(cli_job *job);
cairn_status *compile_model(cli_job *job);
cairn_status *inspect_model(cli_job *job);
#endif
