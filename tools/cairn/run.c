// cairn run: one call, whose results are printed, saved or compared.
#include "compare.h"
#include "job.h"

static cairn_status *compare_result(cli_job *job, size_t position) {
  const stored_array *array = &job->expected.items[position];
  cairn_tensor got = job->frame.results[position];
  cn_arena_mark mark = cn_arena_here(job->arena);
  cairn_tensor expected = {array_type(array, got.type.element),
                           cn_arena_allocate_aligned(job->arena, cairn_type_bytes(array->type))};
  CN_TRY(read_array(job->arena, array, expected.data));
  const char *difference = find_difference(job->arena, got, expected);
  if (difference)
    return cn_error(CAIRN_FAILED, "result %zu differs from %s: %s", position, array->name, difference);
  cn_arena_rewind(job->arena, mark);
  return NULL;
}

// The call that is judged is a second one, on poisoned memory. That shows if the first damaged an argument or
// a constant, and if the code counts on the zeros of fresh pages.
static cairn_status *compare_results(cli_job *job) {
  size_t count = job->frame.result_count;
  if (job->expected.count != count)
    return cn_error(CAIRN_FAILED, "the program has %zu result%s, but '%s' holds %zu", count,
                    count == 1 ? "" : "s", job->options.expect, job->expected.count);
  poison_results(job);
  CN_TRY(call_entry(job));
  for (size_t i = 0; i < count; i++) CN_TRY(compare_result(job, i));
  hide_progress(&job->progress);
  printf("%zu result%s as expected\n", count, count == 1 ? " is" : "s are");
  return NULL;
}

cairn_status *run_model(cli_job *job) {
  const cli_options *options = &job->options;
  if (options->expect) CN_TRY(open_arrays(&job->expected, options->expect));
  CN_TRY(load_model(job));
  CN_TRY(prepare_call(job));
  CN_TRY(call_entry(job));
  if (options->expect) CN_TRY(compare_results(job));
  hide_progress(&job->progress);
  if (options->output)
    return write_npz(job->arena, options->output, job->frame.results, job->frame.result_count);
  if (!options->expect)
    for (size_t i = 0; i < job->frame.result_count; i++) print_literal(job->frame.results[i]);
  return NULL;
}
