#include "runtime/profile.h"
#include "runtime/call.h"
#include "runtime/element.h"
#include "runtime/gpu/stream.h"
#include "support/clock.h"
#include "support/text.h"

// A GPU's work is timed by waiting for it, so the time includes that of starting it.
static cairn_status *wait_for_gpu(const cn_call *call) {
  return call->stream && !call->is_in_pool ? cn_stream_finish(call->stream, NULL) : NULL;
}

static cairn_status *start_timing(const cn_invocation *invocation) {
  CN_TRY(wait_for_gpu(invocation->call));
  memcpy(cn_invocation_result(invocation, 0).data, &(double){cn_clock_seconds()}, sizeof(double));
  return NULL;
}

static cairn_status *stop_timing(const cn_invocation *invocation) {
  CN_TRY(wait_for_gpu(invocation->call));
  cn_stopwatch *watch = (cn_stopwatch *)invocation->data;
  double start;
  memcpy(&start, cn_invocation_argument(invocation, 0).data, sizeof start);
  double seconds = cn_clock_seconds() - start;
  cn_timed_run *run = &watch->runs[watch->run_count++ % CN_TRACED_RUNS];
  run->start = start;
  run->seconds = seconds;
  watch->nanoseconds += (uint64_t)(seconds * 1e9);
  return NULL;
}

const cn_stopwatch *cn_stopwatch_of(const cn_custom_call_handler *handler) {
  return handler->run == stop_timing ? handler->data : NULL;
}

static double real_attr(const cn_image_custom_call *site, const char *name) {
  const cairn_attr *attr = cn_site_attr(site, name, CAIRN_ATTR_FLOAT);
  return attr ? attr->real : 0;
}

static const cn_stopwatch *make_stopwatch(cn_arena *arena, const cn_image_custom_call *site) {
  const cairn_attr *name = cn_site_attr(site, "name", CAIRN_ATTR_STRING);
  cn_stopwatch *watch = CN_NEW(arena, cn_stopwatch, 1);
  watch->name = name ? name->string : site->target;
  watch->flops = real_attr(site, "flops");
  watch->bytes = real_attr(site, "bytes");
  watch->copies_in_loop = cn_site_integer(site, "copies_in_loop", 0);
  return watch;
}

cairn_status *cn_bind_timing(cn_arena *arena, const cairn_linker *linker, const cn_image_custom_call *site,
                             cn_custom_call_handler *out_handler) {
  (void)linker;
  bool stops = cn_text_is(site->target, CN_STOP_TIMING);
  if (!stops && !cn_text_is(site->target, CN_START_TIMING)) return NULL;
  cairn_signature types = site->signature.types;
  if (types.argument_count != stops || types.result_count == stops || types.result_count > 1 ||
      !cn_types_match(stops ? types.arguments[0] : types.results[0], (cairn_type){CAIRN_F64}))
    return cn_site_error(site, CAIRN_INVALID_ARGUMENT, "'%.*s' %s one f64, and nothing else",
                         CN_SHOW(site->target), stops ? "takes" : "returns");
  *out_handler = stops ? (cn_custom_call_handler){stop_timing, make_stopwatch(arena, site)}
                       : (cn_custom_call_handler){start_timing};
  return NULL;
}
