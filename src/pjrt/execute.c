// One call: holding its arguments, finding memory for its results, and running it.
#include "pjrt/buffer.h"
#include "pjrt/executable.h"
#include "support/integers.h"
#include <stdlib.h>

// Room for most calls on the stack.
enum { FEW_TENSORS = 128, FEW_DEVICES = 8 };

// What the frames of all devices point to: first all arguments, then all results.
typedef struct call_room {
  cairn_call_frame *frames;
  cairn_tensor *tensors;
  bool *on_gpu;
} call_room;

static bool try_inherit(const pjrt_execute_args *call, size_t device, size_t position, pjrt_buffer *result) {
  int64_t donor = cairn_entry_donor(call->executable->entry, position);
  if (donor < 0) return false;
  cn_i64s kept = {call->options->kept_arguments, call->options->kept_count};
  pjrt_buffer *argument = call->arguments[device][donor];
  return !cn_i64s_contains(kept, donor) && argument->bytes == result->bytes &&
         cn_buffer_try_donate(argument, result);
}

static cairn_status *make_results(const pjrt_execute_args *call, size_t device, cairn_tensor *tensors,
                                  bool *on_gpu) {
  cairn_signature signature = call->executable->signature;
  pjrt_buffer **results = call->out_results[device];
  const pjrt_device *place = call->device ? call->device : call->executable->assignment.local[device];
  for (size_t i = 0; i < signature.result_count; i++) {
    results[i] = cn_buffer_create(signature.results[i], place,
                                  cairn_entry_result_is_on_gpu(call->executable->entry, i));
    if (!results[i]) return cn_out_of_memory();
    if (!try_inherit(call, device, i, results[i])) CN_TRY(cn_buffer_allocate(results[i]));
    tensors[i] = results[i]->tensor;
    on_gpu[i] = results[i]->gpu;
  }
  return NULL;
}

static cairn_status *call_devices(const pjrt_executable *executable, cairn_call_frame *frames, size_t count) {
  const cn_assignment *devices = &executable->assignment;
  cairn_session *session = cn_process_jax_device().session;
  if (!session) CN_TRY(cairn_process_session(NULL, &session));
  const cairn_cancellation *cancellation = cn_begin_interruptible();
  for (size_t i = 0; i < count; i++) frames[i].cancellation = cancellation;
  cairn_status *status;
  if (devices->world)
    status = cairn_call_rank(session, executable->entry, frames, devices->world, devices->ids,
                             devices->replicas * devices->partitions);
  else
    status = count > 1 ? cairn_call_devices(session, executable->entry, frames, count)
                       : cairn_call(session, executable->entry, frames);
  cn_end_interruptible(cancellation);
  return status;
}

// The room has the arguments already.
static cairn_status *prepare_and_call(const pjrt_execute_args *call, call_room room) {
  size_t result_count = call->executable->signature.result_count;
  for (size_t i = 0; i < call->device_count; i++) {
    size_t arguments = i * call->argument_count,
           results = call->device_count * call->argument_count + i * result_count;
    CN_TRY(make_results(call, i, room.tensors + results, room.on_gpu + results));
    room.frames[i] = (cairn_call_frame){room.tensors + arguments, call->argument_count,
                                        room.tensors + results, result_count};
    if (!cn_process_jax_device().gpu) continue;
    room.frames[i].arguments_on_gpu = room.on_gpu + arguments;
    room.frames[i].results_on_gpu = room.on_gpu + results;
  }
  return call_devices(call->executable, room.frames, call->device_count);
}

// An interrupted call seems to succeed, and its results carry the error. Python then raises KeyboardInterrupt
// where the call was made, with no other exception in its way.
static cairn_status *run(pjrt_execute_args *call, call_room room) {
  size_t result_count = call->executable->signature.result_count;
  for (size_t device = 0; device < call->device_count; device++)
    for (size_t i = 0; i < result_count; i++) call->out_results[device][i] = NULL;
  cairn_status *status = prepare_and_call(call, room);
  bool was_interrupted = cairn_status_code(status) == CAIRN_CANCELLED,
       has_failed = status && !was_interrupted;
  for (size_t device = 0; device < call->device_count; device++) {
    for (size_t i = 0; i < result_count; i++) {
      if (has_failed)
        cn_buffer_destroy(call->out_results[device][i]);
      else
        call->out_results[device][i]->was_interrupted = was_interrupted;
    }
    if (call->out_done && !has_failed) call->out_done[device] = cn_pjrt_finished(was_interrupted);
  }
  if (has_failed) return status;
  cairn_status_free(status);
  return NULL;
}

static pjrt_error *hold_and_run(pjrt_execute_args *call, call_room room) {
  pjrt_error *error = NULL;
  size_t held = 0;
  for (size_t device = 0; device < call->device_count && !error; device++) {
    for (size_t i = 0; i < call->argument_count; i++) {
      error = cn_buffer_hold(call->arguments[device][i]);
      if (error) break;
      room.tensors[held] = call->arguments[device][i]->tensor;
      room.on_gpu[held++] = call->arguments[device][i]->gpu;
    }
  }
  if (!error) error = cn_pjrt_error(run(call, room));
  for (size_t device = 0; held; device++)
    for (size_t i = 0; i < call->argument_count && held; i++, held--)
      cn_buffer_let_go(call->arguments[device][i]);
  return error;
}

pjrt_error *cn_pjrt_execute(pjrt_execute_args *call) {
  const pjrt_executable *executable = call->executable;
  if (!call->device_count || call->device_count != executable->assignment.local_count ||
      call->argument_count != executable->signature.argument_count)
    return cn_pjrt_error(cn_error(CAIRN_INVALID_ARGUMENT,
                                  "the program takes %zu arguments on %zu devices, but was given %zu on %zu",
                                  executable->signature.argument_count, executable->assignment.local_count,
                                  call->argument_count, call->device_count));
  size_t count = call->device_count * (call->argument_count + executable->signature.result_count);
  cairn_call_frame few_frames[FEW_DEVICES];
  cairn_tensor few_tensors[FEW_TENSORS];
  bool few_sides[FEW_TENSORS];
  if (call->device_count <= FEW_DEVICES && count <= FEW_TENSORS)
    return hold_and_run(call, (call_room){few_frames, few_tensors, few_sides});
  cairn_call_frame *frames =
      malloc(call->device_count * sizeof *frames + count * (sizeof(cairn_tensor) + sizeof(bool)));
  if (!frames) return cn_pjrt_error(cn_out_of_memory());
  cairn_tensor *tensors = (cairn_tensor *)(frames + call->device_count);
  pjrt_error *error = hold_and_run(call, (call_room){frames, tensors, (bool *)(tensors + count)});
  free(frames);
  return error;
}
