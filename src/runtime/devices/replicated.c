// cairn_call of a program for several devices.
#include "runtime/devices/device.h"
#include "runtime/program.h"
#include "runtime/session.h"
#include <string.h>

typedef struct replicated_call {
  cairn_session *session;
  const cairn_entry *entry;
  const cairn_call_frame *frame;
  size_t count;
} replicated_call;

static const cairn_tensor *allocate_results(cn_arena *arena, const cairn_call_frame *frame) {
  cairn_tensor *results = cn_arena_copy(arena, frame->results, frame->result_count, sizeof *results);
  for (size_t i = 0; i < frame->result_count; i++)
    results[i].data = cn_arena_allocate_aligned(arena, cairn_type_bytes(results[i].type));
  return results;
}

static cairn_status *deliver(const replicated_call *call, size_t position, cairn_tensor result) {
  void *destination = call->frame->results[position].data;
  size_t size = cairn_type_bytes(result.type);
  if (!call->frame->results_on_gpu || !call->frame->results_on_gpu[position]) {
    if (size) memcpy(destination, result.data, size);
    return NULL;
  }
  cairn_gpu *gpu;
  CN_TRY(cairn_session_gpu(call->session, call->entry->program->image.gpu, &gpu));
  return cairn_gpu_upload(gpu, destination, result.data, size);
}

// Even the first device works in memory of its own, as a result may lie on an argument that all of them read.
static cairn_status *run_replicated(cn_arena *arena, void *data) {
  const replicated_call *call = data;
  const cairn_call_frame *frame = call->frame;
  cairn_call_frame *frames = CN_NEW(arena, cairn_call_frame, call->count);
  for (size_t i = 0; i < call->count; i++) {
    frames[i] = *frame;
    frames[i].results = allocate_results(arena, frame);
    frames[i].results_on_gpu = NULL;
  }
  CN_TRY(cairn_call_devices(call->session, call->entry, frames, call->count));
  for (size_t i = 0; i < frame->result_count; i++) CN_TRY(deliver(call, i, frames[0].results[i]));
  return NULL;
}

cairn_status *cn_call_replicated(cairn_session *session, const cairn_entry *entry,
                                 const cairn_call_frame *frame, size_t count) {
  cn_arena arena = cn_arena_make(session->options.allocator);
  cairn_status *status =
      cn_arena_guard(&arena, run_replicated, &(replicated_call){session, entry, frame, count});
  cn_arena_free(&arena);
  return status;
}
