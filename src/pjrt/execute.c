// One call: holding its arguments, finding memory for its results, and running it.
#include "pjrt/buffer.h"
#include "pjrt/executable.h"
#include "support/integers.h"
#include <stdlib.h>

// Room for most calls' tensors on the stack.
enum { FEW_TENSORS = 128 };

static bool try_inherit(const pjrt_execute_args *call, size_t position, pjrt_buffer *result) {
  int64_t donor = cairn_entry_donor(call->executable->entry, position);
  if (donor < 0) return false;
  cn_i64s kept = {call->options->kept_arguments, call->options->kept_count};
  pjrt_buffer *argument = call->arguments[0][donor];
  return !cn_i64s_contains(kept, donor) && argument->bytes == result->bytes &&
         cn_buffer_try_donate(argument, result);
}

static cairn_status *make_results(const pjrt_execute_args *call, cairn_tensor *tensors) {
  cairn_signature signature = call->executable->signature;
  pjrt_buffer **results = call->out_results[0];
  for (size_t i = 0; i < signature.result_count; i++) results[i] = NULL;
  for (size_t i = 0; i < signature.result_count; i++) {
    results[i] = cn_buffer_create(signature.results[i]);
    if (!results[i]) return cn_out_of_memory();
    if (!try_inherit(call, i, results[i])) CN_TRY(cn_buffer_allocate(results[i]));
    tensors[i] = results[i]->tensor;
  }
  return NULL;
}

// An interrupted call seems to succeed, and its results carry the error. Python then raises KeyboardInterrupt
// where the call was made, with no other exception in its way.
static cairn_status *run(pjrt_execute_args *call, cairn_tensor *tensors) {
  size_t result_count = call->executable->signature.result_count;
  cairn_tensor *results = tensors + call->argument_count;
  cairn_status *status = make_results(call, results);
  if (!status)
    status = cairn_process_call(NULL, call->executable->entry, tensors, call->argument_count, results,
                                result_count);
  bool was_interrupted = cairn_status_code(status) == CAIRN_CANCELLED;
  if (status && !was_interrupted) {
    for (size_t i = 0; i < result_count; i++) cn_buffer_destroy(call->out_results[0][i]);
    return status;
  }
  cairn_status_free(status);
  for (size_t i = 0; i < result_count; i++) call->out_results[0][i]->was_interrupted = was_interrupted;
  if (call->out_done) call->out_done[0] = cn_pjrt_finished(was_interrupted);
  return NULL;
}

pjrt_error *cn_pjrt_execute(pjrt_execute_args *call) {
  if (call->device_count != 1 || call->argument_count != call->executable->signature.argument_count)
    return cn_pjrt_error(cn_error(
        CAIRN_INVALID_ARGUMENT, "the program takes %zu arguments on one device, but was given %zu on %zu",
        call->executable->signature.argument_count, call->argument_count, call->device_count));
  size_t count = call->argument_count + call->executable->signature.result_count;
  cairn_tensor few[FEW_TENSORS];
  cairn_tensor *tensors = count <= FEW_TENSORS ? few : malloc(count * sizeof *few);
  if (!tensors) return cn_pjrt_error(cn_out_of_memory());

  pjrt_buffer *const *arguments = call->arguments[0];
  pjrt_error *error = NULL;
  size_t held = 0;
  for (; held < call->argument_count; held++) {
    error = cn_buffer_hold(arguments[held]);
    if (error) break;
    tensors[held] = arguments[held]->tensor;
  }
  if (!error) error = cn_pjrt_error(run(call, tensors));
  while (held) cn_buffer_let_go(arguments[--held]);
  if (tensors != few) free(tensors);
  return error;
}
