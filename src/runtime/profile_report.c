// Writes a program's stopwatches as a table or a trace, and its functions as a map for perf.
#include "cairn/profile.h"
#include "runtime/profile.h"
#include "runtime/program.h"
#include "support/file.h"
#include "support/map.h"
#include "support/text.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// The sites that run one kernel make one row, which has the place of the first.
typedef struct row {
  const cn_stopwatch *watch;
  cairn_text place;
  uint64_t run_count;
  double seconds, flops, bytes;
} row;
typedef CN_LIST(row *) row_list;

static bool is_same_kernel(const void *item, const void *probe) {
  const cn_stopwatch *first = ((const row *)item)->watch, *second = probe;
  return cn_text_equal(first->name, second->name) && first->bytes == second->bytes &&
         first->copies_in_loop == second->copies_in_loop;
}

static int compare_rows(const void *left, const void *right) {
  double a = (*(row *const *)left)->seconds, b = (*(row *const *)right)->seconds;
  return (a < b) - (a > b);
}

static row_list gather_rows(cn_arena *arena, const cairn_program *program) {
  row_list rows = {0};
  cn_set known = {0};
  for (size_t site = 0; site < program->image.custom_call_count; site++) {
    const cn_stopwatch *watch = cn_stopwatch_of(&program->handlers[site]);
    if (!watch || !watch->run_count) continue;
    uint64_t hash = cn_hash_bytes(0, watch->name.data, watch->name.size), runs = watch->run_count;
    row *sum = watch->copies_in_loop ? NULL : cn_set_find(&known, hash, is_same_kernel, watch);
    if (!sum) {
      sum = CN_NEW(arena, row, 1);
      *sum = (row){watch, cn_place_text(arena, program->image.custom_calls[site].place)};
      CN_PUSH(arena, &rows, sum);
      if (!watch->copies_in_loop) cn_set_add(arena, &known, hash, sum);
    }
    sum->run_count += runs;
    sum->seconds += 1e-9 * (double)watch->nanoseconds;
    sum->flops += (double)runs * watch->flops;
    sum->bytes += (double)runs * watch->bytes;
  }
  if (rows.count) qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
  return rows;
}

static void write_table(cn_buffer *out, const cairn_program *program) {
  row_list rows = gather_rows(out->arena, program);
  double total = 1e-12;
  size_t copies = 0;
  for (size_t i = 0; i < rows.count; i++) total += rows.items[i]->seconds;
  cn_buffer_format(out, "%6s %10s %8s %10s %8s %7s  %-14s %s\n", "share", "total ms", "runs", "us a run",
                   "GFLOP/s", "GB/s", "kernel", "source");
  for (size_t i = 0; i < rows.count; i++) {
    const row *sum = rows.items[i];
    double nanoseconds = 1e9 * sum->seconds + 1e-3;
    cn_buffer_format(out, "%5.1f%% %10.3f %8zu %10.2f %8.1f %7.1f  %-14.*s %.*s\n",
                     100 * sum->seconds / total, 1e3 * sum->seconds, (size_t)sum->run_count,
                     1e6 * sum->seconds / (double)sum->run_count, sum->flops / nanoseconds,
                     sum->bytes / nanoseconds, CN_SHOW(sum->watch->name), CN_SHOW(sum->place));
    copies += sum->watch->copies_in_loop;
  }
  cn_buffer_format(out, "copies inside loops: %zu\n", copies);
  for (size_t i = 0; i < rows.count; i++)
    if (rows.items[i]->watch->copies_in_loop)
      cn_buffer_format(out, "  %.*s: %.*s, %zu runs\n", CN_SHOW(rows.items[i]->place),
                       CN_SHOW(rows.items[i]->watch->name), (size_t)rows.items[i]->run_count);
}

// Bytes beyond ASCII are taken for UTF-8, as MLIR takes them.
static void write_json_string(cn_buffer *out, cairn_text text) {
  cn_buffer_append(out, cn_text("\""));
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = (unsigned char)text.data[i];
    cn_buffer_format(out, byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
  }
  cn_buffer_append(out, cn_text("\""));
}

// In microseconds, and without %f, whose decimal point the host's locale chooses.
static void write_time(cn_buffer *out, const char *key, double seconds) {
  cn_buffer_format(out, ", \"%s\": %llde-3", key, (long long)(1e9 * seconds));
}

static void write_trace(cn_buffer *out, const cairn_program *program) {
  const char *separator = "";
  cn_buffer_append(out, cn_text("{\"traceEvents\": ["));
  for (size_t site = 0; site < program->image.custom_call_count; site++) {
    const cn_stopwatch *watch = cn_stopwatch_of(&program->handlers[site]);
    if (!watch) continue;
    cairn_text place = cn_place_text(out->arena, program->image.custom_calls[site].place);
    for (size_t i = 0; i < watch->run_count && i < CN_TRACED_RUNS; i++, separator = ",") {
      cn_buffer_format(out, "%s\n{\"ph\": \"X\", \"pid\": 1, \"tid\": 1, \"name\": ", separator);
      write_json_string(out, watch->name);
      write_time(out, "ts", watch->runs[i].start);
      write_time(out, "dur", watch->runs[i].seconds);
      cn_buffer_format(out, ", \"args\": {\"flops\": %.0f, \"bytes\": %.0f, \"source\": ", watch->flops,
                       watch->bytes);
      write_json_string(out, place);
      cn_buffer_append(out, cn_text("}}"));
    }
  }
  cn_buffer_append(out, cn_text("\n]}\n"));
}

typedef struct report_job {
  const cairn_program *program;
  cairn_profile_format format;
  cairn_status *(*write)(void *self, cairn_text report);
  void *self;
} report_job;

static cairn_status *write_report(cn_arena *arena, void *data) {
  const report_job *job = data;
  cn_buffer out = {.arena = arena};
  (job->format == CAIRN_PROFILE_TRACE ? write_trace : write_table)(&out, job->program);
  return job->write(job->self, cn_buffer_text(&out));
}

cairn_status *cairn_program_report(const cairn_program *program, cairn_profile_format format,
                                   cairn_status *(*write)(void *self, cairn_text report), void *self) {
  cn_arena arena = cn_arena_make(program->arena.allocator);
  cairn_status *status = cn_arena_guard(&arena, write_report, &(report_job){program, format, write, self});
  cn_arena_free(&arena);
  return status;
}

bool cairn_program_has_profile(const cairn_program *program) {
  for (size_t site = 0; site < program->image.custom_call_count; site++) {
    const cn_stopwatch *watch = cn_stopwatch_of(&program->handlers[site]);
    if (watch && watch->run_count) return true;
  }
  return false;
}

// perf looks for this very path, whatever TMPDIR says.
cairn_status *cairn_program_write_perf_map(const cairn_program *program) {
  char path[sizeof "/tmp/perf-2147483647.map"];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
  int map = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644);
  if (map < 0) return cn_file_error("write", path);
  for (size_t i = 0; i < cairn_program_symbol_count(program); i++) {
    cairn_symbol symbol = cairn_program_symbol(program, i);
    dprintf(map, "%zx %zx %.*s\n", (size_t)symbol.address, symbol.size, CN_SHOW(symbol.name));
  }
  close(map);
  return NULL;
}
