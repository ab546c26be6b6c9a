// cairn bench: the time to compile, the median time of a call, and the process's peak memory.
#include "cairn/gpu.h"
#include "job.h"
#include "support/clock.h"
#include "support/file.h"
#include "support/integers.h"
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { FEWEST_RUNS = 5, MOST_RUNS = 500 };
static const double ENOUGH_SECONDS = 1;

// Floats from -0.5 to 0.5, and integers from 0 to 7, which suit indices and trip counts.
static void fill_randomly(cairn_tensor tensor, unsigned short state[3]) {
  enum { PERIOD = 65521 }; // Drawing each of a large model's weights would take seconds.
  const cn_element_info *info = cn_element_info_of(tensor.type.element);
  size_t count = cn_number_count(tensor.type);
  for (size_t i = 0; i < count && i < PERIOD; i++) {
    double draw = erand48(state);
    cn_set_number_bits(tensor, i,
                       info->class >= CN_CLASS_FLOAT ? cn_float_encode(info->format, draw - 0.5)
                                                     : (uint64_t)(8 * draw));
  }
  if (count <= PERIOD) return;
  int64_t size = (int64_t)cairn_type_bytes(tensor.type), period = size / (int64_t)count * PERIOD;
  for (int64_t filled = period; filled < size; filled += period)
    memcpy((char *)tensor.data + filled, tensor.data, cn_min(period, size - filled));
}

// The session frees their memory. A result has nothing worth uploading.
static cairn_status *move_to_gpu(const cli_job *job, cairn_gpu *gpu, bool are_results,
                                 const bool **out_on_gpu) {
  const cairn_call_frame *frame = &job->frame;
  cairn_tensor *tensors = are_results ? job->results : (cairn_tensor *)frame->arguments;
  size_t count = are_results ? frame->result_count : frame->argument_count;
  bool *on_gpu = CN_NEW(job->arena, bool, count);
  for (size_t i = 0; i < count; i++) {
    on_gpu[i] = (are_results ? cairn_entry_result_is_on_gpu : cairn_entry_argument_is_on_gpu)(job->entry, i);
    if (!on_gpu[i]) continue;
    cairn_tensor original = tensors[i];
    CN_TRY(cairn_gpu_allocate(gpu, cairn_type_bytes(original.type), &tensors[i].data));
    if (!are_results)
      CN_TRY(cairn_gpu_upload(gpu, tensors[i].data, original.data, cairn_type_bytes(original.type)));
  }
  *out_on_gpu = on_gpu;
  return NULL;
}

// A program for a GPU is timed as it is used, on tensors that are there already.
static cairn_status *settle_tensors(cli_job *job, const char **out_gpu_name) {
  cairn_features kind = cairn_program_features(job->program) & CAIRN_GPU_FEATURES;
  if (!kind) return NULL;
  cairn_gpu *gpu;
  CN_TRY(cairn_session_gpu(job->session, kind, &gpu));
  *out_gpu_name = cairn_gpu_name(gpu);
  CN_TRY(move_to_gpu(job, gpu, false, &job->frame.arguments_on_gpu));
  return move_to_gpu(job, gpu, true, &job->frame.results_on_gpu);
}

static cairn_status *time_call(const cli_job *job, double *out_seconds) {
  double start = cn_clock_seconds();
  cairn_status *status = call_entry(job);
  *out_seconds = cn_clock_seconds() - start;
  return status;
}

static int compare_doubles(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static cairn_status *median_call(cli_job *job, double *out_seconds) {
  double runs[MOST_RUNS], total = 0;
  size_t count = 0;
  while (count < FEWEST_RUNS || (total < ENOUGH_SECONDS && count < MOST_RUNS)) {
    if (count < FEWEST_RUNS)
      show_progress(&job->progress, "timing call %zu of at least %d", count + 1, FEWEST_RUNS);
    CN_TRY(time_call(job, &runs[count]));
    total += runs[count++];
  }
  qsort(runs, count, sizeof *runs, compare_doubles);
  *out_seconds = (runs[(count - 1) / 2] + runs[count / 2]) / 2;
  return NULL;
}

// getrusage also counts the memory of the process that started this one, so it serves only without /proc.
static double peak_megabytes(cn_arena *arena) {
  static const char field[] = "VmHWM:";
  cairn_text status = {""};
  cairn_status_free(cn_read_file(arena, "/proc/self/status", &status));
  const char *line = status.size ? strstr(status.data, field) : NULL;
  if (line) return strtod(line + strlen(field), NULL) / 1024;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (double)usage.ru_maxrss / 1024;
}

typedef struct figures {
  double compile_ms, first_run_ms, run_ms, peak_mb;
  const char *gpu; // Null on the CPU.
} figures;

static void print_json(const cli_job *job, figures measured) {
  printf(
      "{\"compile_ms\": %.4f, \"run_ms\": %.6f, \"peak_mb\": %.1f, \"first_run_ms\": %.6f, \"threads\": %d",
      measured.compile_ms, measured.run_ms, measured.peak_mb, measured.first_run_ms,
      cairn_session_threads(job->session));
  if (job->is_executable) printf(", \"load_ms\": %.4f", 1e3 * job->compile_seconds);
  for (size_t i = 0; i < job->stage_count; i++)
    printf("%s{\"name\": \"%s\", \"ms\": %.4f}", i ? ", " : ", \"stages\": [", job->stages[i].name,
           1e3 * job->stages[i].seconds);
  puts(job->stage_count ? "]}" : "}");
}

static void print_table(const cli_job *job, figures measured) {
  printf("compile_ms %.3f\n", measured.compile_ms);
  if (job->is_executable) printf("load_ms %.3f\n", 1e3 * job->compile_seconds);
  for (size_t i = 0; i < job->stage_count; i++)
    printf("  %9.3f  %s\n", 1e3 * job->stages[i].seconds, job->stages[i].name);
  if (job->stage_count)
    printf("  %9.3f  (first call's excess)\n", measured.compile_ms - 1e3 * job->compile_seconds);
  printf("run_ms %.4f\npeak_mb %.1f\n", measured.run_ms, measured.peak_mb);
  if (measured.gpu) printf("gpu %s\n", measured.gpu);
}

cairn_status *bench_model(cli_job *job) {
  CN_TRY(load_model(job));
  CN_TRY(prepare_call(job));
  unsigned short state[3] = {1, 2, 3};
  for (size_t i = job->inputs.count; i < job->frame.argument_count; i++)
    fill_randomly(job->frame.arguments[i], state);

  const char *gpu = NULL;
  CN_TRY(settle_tensors(job, &gpu));
  double first, median;
  CN_TRY(time_call(job, &first));
  CN_TRY(median_call(job, &median));
  hide_progress(&job->progress);
  // Work that is put off to the first call counts as compiling.
  figures measured = {1e3 * (job->compile_seconds + fmax(0, first - median)), 1e3 * first, 1e3 * median,
                      .gpu = gpu};
  measured.peak_mb = peak_megabytes(job->arena);
  if (job->options.json)
    print_json(job, measured);
  else
    print_table(job, measured);
  return NULL;
}
