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
} cn_call;
#endif
