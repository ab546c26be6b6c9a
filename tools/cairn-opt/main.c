// cairn-opt: reads MLIR, runs passes on it by name, and prints it. docs/cairn-opt.md is the manual.
#include "../common/progress.h"
#include "dialect/all.h"
#include "expectations.h"
#include "ir/bytecode/bytecode.h"
#include "ir/module.h"
#include "ir/verify.h"
#include "options.h"
#include "reference.h"
#include "support/clock.h"
#include "support/file.h"
#include <stdio.h>

enum { EXIT_REFUSED = 1, EXIT_USAGE = 2 };

typedef struct stage {
  const char *name;
  double seconds;
} stage;

typedef struct job {
  cn_context_observer observer; // First, so that its address is the job's.
  expectations expected;
  char **arguments;
  options options;
  cn_context context;
  cn_target target;
  cn_source source;
  cn_buffer output;
  CN_LIST(stage) stages;
  progress_line progress;
  int exit_status;
} job;

static void report(job *self, const char *prefix, cairn_status *error) {
  hide_progress(&self->progress);
  (void)fprintf(stderr, "%s%s\n", prefix, cairn_status_message(error));
  cairn_status_free(error);
  if (!self->exit_status) self->exit_status = EXIT_REFUSED;
}

static void hear_remark(cn_context_observer *observer, cairn_status *remark) {
  job *self = (job *)observer;
  hide_progress(&self->progress);
  if (!self->options.verify_diagnostics)
    (void)fprintf(stderr, "%s\n", cairn_status_message(remark));
  else if (!self->options.ignore_wording &&
           !expectations_meet(self->context.arena, &self->expected, remark)) {
    report(self, "unexpected: ", remark);
    return;
  }
  cairn_status_free(remark);
}

static void hear_text(cn_context_observer *observer, cairn_text text) {
  hide_progress(&((job *)observer)->progress);
  (void)fwrite(text.data, 1, text.size, stdout);
}

// ---- Timing and dumps

static void add_time(job *self, const char *name, double start) {
  size_t i = 0;
  while (i < self->stages.count && self->stages.items[i].name != name) i++;
  if (i == self->stages.count) CN_PUSH(self->context.arena, &self->stages, (stage){name, 0});
  self->stages.items[i].seconds += cn_clock_seconds() - start;
}

static void print_timing(const job *self) {
  double total = 0;
  for (size_t i = 0; i < self->stages.count; i++) total += self->stages.items[i].seconds;
  for (size_t i = 0; i <= self->stages.count; i++) {
    stage row = i < self->stages.count ? self->stages.items[i] : (stage){"total", total};
    (void)fprintf(stderr, "%10.3f ms %5.1f%%  %s\n", 1e3 * row.seconds, 100 * row.seconds / total, row.name);
  }
}

static void dump(job *self, const char *when, const cn_pass *pass, const cn_op *root, bool is_valid) {
  cn_arena *scratch = &self->context.scratch;
  cn_arena_mark mark = cn_arena_here(scratch);
  cn_buffer text = {.arena = scratch};
  cn_print_options print = self->options.print;
  print.generic |= !is_valid;
  cn_buffer_format(&text, "// -----// IR Dump %s %s //----- //\n", when, pass->name);
  cn_write_op(&text, root, print);
  cn_buffer_format(&text, "\n");
  hide_progress(&self->progress);
  (void)fwrite(text.data, 1, text.size, stderr);
  cn_arena_rewind(scratch, mark);
}

static bool is_listed(job *self, const char *list, const cn_pass *pass) {
  return *list && strstr(list, cn_text_format(self->context.arena, ",%s,", pass->name).data);
}

// ---- One chunk

static cairn_status *verify(job *self, cn_op *root) {
  double start = cn_clock_seconds();
  cairn_status *status = cn_verify(root);
  add_time(self, "verify", start);
  return status;
}

static cairn_status *run_pass(void *data, cn_pass_step step, cn_op *root) {
  job *self = data;
  const options *given = &self->options;
  if (given->disables_tensorrt && strstr(step.pass->name, "tensorrt")) return NULL;
  if (given->print_before_all || is_listed(self, given->print_before, step.pass))
    dump(self, "Before", step.pass, root, given->verify_each);
  show_progress(&self->progress, "running %s", step.pass->name);
  double start = cn_clock_seconds();
  CN_TRY(cn_run_passes(&(cn_pass_manager){.target = &self->target}, &step, 1, root));
  add_time(self, step.pass->name, start);
  cairn_status *status = given->verify_each ? verify(self, root) : NULL;
  if (given->print_after_all || is_listed(self, given->print_after, step.pass))
    dump(self, "After", step.pass, root, given->verify_each && !status);
  if (!status) return NULL;
  hide_progress(&self->progress);
  (void)fprintf(stderr, "cairn-opt: the pass %s left invalid IR\n", step.pass->name);
  return status;
}

static cairn_status *print_module(job *self, cn_op *module) {
  cn_print_options print = self->options.print;
  if (!self->options.verify_each) {
    cairn_status *invalid = cn_verify(module);
    if (invalid && self->options.emit_bytecode) return invalid;
    print.generic |= invalid != NULL;
    cairn_status_free(invalid);
  }
  cn_arena_free(&self->context.scratch); // What the passes used would otherwise add to the printer's peak.
  show_progress(&self->progress, "printing");
  double start = cn_clock_seconds();
  if (self->options.emit_bytecode) {
    cn_write_bytecode(&self->output, module);
  } else {
    cn_write_op(&self->output, module, print);
    if (!print.local_scope) cn_buffer_format(&self->output, "\n");
  }
  add_time(self, "print", start);
  return NULL;
}

static cairn_status *process_chunk(job *self, cairn_text chunk) {
  cn_op *module;
  show_progress(&self->progress, "reading %s", self->source.name.data);
  double start = cn_clock_seconds();
  CN_TRY(cn_read_module(&self->context, self->source, chunk, &module));
  add_time(self, "parse", start);
  CN_TRY(verify(self, module));
  CN_TRY(schedule_run(&self->options.steps, module, run_pass, self));
  return print_module(self, module);
}

// Compares the chunk's error, which may be null, with its `expected-` comments.
static void judge_chunk(job *self, cairn_status *error) {
  cn_arena *arena = self->context.arena;
  expectations expected = self->expected;
  bool ignores_wording = self->options.ignore_wording;
  bool is_expected = error && !ignores_wording && expectations_meet(arena, &expected, error);
  for (size_t i = 0; i < expected.count; i++) {
    const expectation *item = &expected.items[i];
    if (ignores_wording && !cn_text_is(item->kind, "error")) continue;
    if (ignores_wording && error)
      is_expected = true;
    else if (!item->is_met)
      report(self, "", expectation_unmet(item));
  }
  if (error && !is_expected)
    report(self, "unexpected: ", error);
  else
    cairn_status_free(error);
}

// ---- The whole file

static uint32_t count_lines(const char *start, const char *end) {
  uint32_t count = 0;
  for (; start < end; start++) count += *start == '\n';
  return count;
}

static void process_input(job *self) {
  cairn_text rest = self->source.text, chunk = rest;
  const char *counted_to = rest.data;
  uint32_t line = 1;
  do {
    if (self->options.split_input) cn_next_chunk(&rest, &chunk);
    if (chunk.data != self->source.text.data) cn_buffer_format(&self->output, "// -----\n");
    if (self->options.verify_diagnostics) {
      line += count_lines(counted_to, chunk.data);
      counted_to = chunk.data;
      self->expected = expectations_read(self->context.arena, self->source.name, chunk, line);
    }
    self->context.transform_library = NULL;
    cairn_status *error = process_chunk(self, chunk);
    if (self->options.verify_diagnostics)
      judge_chunk(self, error);
    else if (error)
      report(self, "", error);
  } while (self->options.split_input && rest.data);
}

static cairn_status *write_output(job *self) {
  cairn_text text = {self->output.data, self->output.size};
  if (strcmp(self->options.output, "-") != 0)
    return self->exit_status ? NULL : cn_write_file(self->options.output, text);
  if ((text.size && !fwrite(text.data, text.size, 1, stdout)) || fflush(stdout))
    return cn_file_error("write", "standard output");
  return NULL;
}

static cairn_status *run_job(cn_arena *arena, void *data) {
  job *self = data;
  const options *given = &self->options;
  self->output.arena = arena;
  self->exit_status = EXIT_USAGE;
  CN_TRY(options_parse(arena, self->arguments, &self->options));
  self->exit_status = 0;
  if (given->show_version) cn_buffer_format(&self->output, "cairn-opt " CAIRN_VERSION "\n");
  if (given->show_help) options_write_help(&self->output);
  for (const cn_dialect *const *dialect = cn_all_dialects; given->show_dialects && *dialect; dialect++)
    cn_buffer_format(&self->output, "%-12s%s\n", (*dialect)->name, (*dialect)->doc);
  if (given->show_ops) reference_write(&self->output);
  if (self->output.size) return write_output(self);

  if (given->steps.count || given->target) CN_TRY(cn_target_find(given->target, &self->target));
  self->source.name = cn_text(strcmp(given->input, "-") == 0 ? "<stdin>" : given->input);
  CN_TRY(cn_read_file(arena, given->input, &self->source.text));
  cn_context_init(&self->context, arena, cn_all_dialects);
  self->context.allow_unregistered = given->allow_unregistered;
  self->context.allow_wide_floats = true;
  self->context.keeps_sources = true;
  self->context.observer = &self->observer;
  process_input(self);
  hide_progress(&self->progress);
  if (given->timing) print_timing(self);
  return write_output(self);
}

int main(int count, char **arguments) {
  job self = {.observer = {hear_remark, hear_text}, .arguments = arguments + (count > 0)};
  cn_arena arena = cn_arena_make(cairn_system_allocator());
  cairn_status *error = cn_arena_guard(&arena, run_job, &self);
  if (error) report(&self, "cairn-opt: ", error);
  if (self.exit_status == EXIT_USAGE) (void)fprintf(stderr, "Try 'cairn-opt --help'.\n");
  finish_progress(&self.progress);
  cn_context_free(&self.context);
  cn_arena_free(&arena);
  return self.exit_status;
}
