// The runtime's own custom calls. A call site is bound to its handler once, when the program is loaded.
#ifndef CN_CUSTOM_CALL_H
#define CN_CUSTOM_CALL_H
#include "runtime/image.h"

// One execution of a call site.
typedef struct cn_invocation {
  const cn_image_custom_call *site;
  const void *data; // The handler's.
  uint64_t *slots;
  cairn_allocator allocator; // For temporaries. It recycles them, so a repeated call takes no new memory.
  const cairn_custom_call *frame_calls;
  struct cn_device *device; // Set if any handler of the program has a device_count.
  struct cn_call *call;
  // For parallel work, during which the handler may hold nothing: a cancelled call does not come back to it.
  struct cn_execution_context *context;
} cn_invocation;

typedef struct cn_custom_call_handler {
  cairn_status *(*run)(const cn_invocation *invocation);
  const void *data;
  // If the host serves the call: what it is told, and what its linker gave, in one form or the other.
  cairn_call_site described;
  cairn_handler host;
  cairn_custom_call registered;
  int64_t device_count;    // Set if the call concerns the devices of a program, of which there are this many.
  cairn_features features; // What it needs of the session.
} cn_custom_call_handler;

// Each family of targets has one of these. If the site's target is among them, it checks the site's types and
// attributes, so that running needs no check, and sets the handler. Otherwise it leaves the handler alone.
typedef cairn_status *cn_custom_call_binder(cn_arena *arena, const cairn_linker *linker,
                                            const cn_image_custom_call *site,
                                            cn_custom_call_handler *out_handler);
cn_custom_call_binder cn_bind_check, cn_bind_run_counter, cn_bind_timing, cn_bind_nan_report, cn_bind_lapack,
    cn_bind_collective, cn_bind_service, cn_bind_gpu_service;

#define CN_COUNT_RUNS "cairn.count_runs"

// Tries all of those.
cn_custom_call_binder cn_bind_custom_call;
// Asks the host, and fails if it does not know the target either. The handler must not move afterwards.
cairn_status *cn_bind_host_call(const cairn_linker *linker, const cn_image_custom_call *site,
                                cn_custom_call_handler *out_handler);

cairn_tensor cn_invocation_argument(const cn_invocation *invocation, size_t position);
cairn_tensor cn_invocation_result(const cn_invocation *invocation, size_t position);

// An attribute of the call, or of the dictionary in its backend_config. Null if there is none of this kind.
const cairn_attr *cn_site_attr(const cn_image_custom_call *site, const char *name, cairn_attr_kind kind);
int64_t cn_site_integer(const cn_image_custom_call *site, const char *name, int64_t otherwise);
// An error at the site's place in the user's program.
cairn_status *cn_site_error(const cn_image_custom_call *site, cairn_code code, const char *format, ...)
    CN_PRINTF(3, 4);
#endif
