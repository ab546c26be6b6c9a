// The arguments and results of a call.
#include "guard.h"
#include "job.h"
#include "support/integers.h"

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
