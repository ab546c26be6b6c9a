// The state of one call, which its threads and its custom calls share.
#ifndef CN_CALL_H
#define CN_CALL_H
#include "runtime/program.h"
#include "runtime/session.h"
#include <setjmp.h>

typedef struct cn_call {
  cairn_session *session;
  const cairn_entry *entry;
  const cairn_call_frame *frame;
  cn_heap *heap;
  cn_execution_context *contexts; // One for each thread.
  struct cn_device *device;
  _Atomic(cairn_status *) error;
  bool is_in_pool; // The pool is running its tasks.
  jmp_buf *exit;
  // Set if the program is for a GPU.
  struct cn_stream *stream;
  struct cn_residence *residence;
  struct cn_gpu_group *group; // Of its devices' GPUs, if those are linked.
} cn_call;

// `call` has its session, entry and device. The frame's tensors are checked, and lie where the code wants
// them.
cairn_status *cn_run_call(cn_call *call, const cairn_call_frame *frame);
// The same, wherever they lie.
cairn_status *cn_run_call_on_gpu(cn_call *call, const cairn_call_frame *frame);
// Checks the tensors that the frame has on a GPU.
cairn_status *cn_check_sides(const cairn_entry *entry, const cairn_call_frame *frame);
#endif
