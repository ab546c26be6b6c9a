// Custom calls that the host serves through a cairn_linker.
#include "runtime/custom_call.h"
#include "support/text.h"

// Room for most calls' tensors on the stack.
enum { FEW_TENSORS = 16 };

// The host does not know where in the user's program the call stands.
static cairn_status *locate(const cn_image_custom_call *site, cairn_status *status) {
  if (!status) return NULL;
  cairn_status *located = cn_site_error(site, status->code, "custom call '%.*s' failed: %s",
                                        CN_SHOW(site->target), status->cause);
  cairn_status_free(status);
  return located;
}

static const cairn_custom_call *find_in_table(const cairn_custom_call *table, cairn_text target) {
  for (; table && table->target; table++)
    if (cn_text_is(target, table->target)) return table;
  return NULL;
}

static cairn_status *serve(const cn_invocation *invocation, const cairn_tensor *arguments,
                           const cairn_tensor *results) {
  const cn_custom_call_handler *handler = invocation->data;
  const cn_image_custom_call *site = invocation->site;
  const cairn_custom_call *call =
      site->is_direct ? NULL : find_in_table(invocation->frame_calls, site->target);
  if (!call || !call->run) call = &handler->registered;
  if (call->run) return call->run(call->self, &handler->described, arguments, results);
  if (handler->host.run) return handler->host.run(handler->host.self, arguments, results);
  return cn_error(CAIRN_INVALID_ARGUMENT, "the linker left it to the call frame, which does not serve it");
}

static cairn_status *run_host_call(const cn_invocation *invocation) {
  cairn_allocator allocator = invocation->allocator;
  cairn_signature types = invocation->site->signature.types;
  size_t count = types.argument_count + types.result_count;
  cairn_tensor few[FEW_TENSORS];
  cairn_tensor *tensors =
      count <= FEW_TENSORS ? few : allocator.allocate(allocator.self, count * sizeof *few);
  if (!tensors) return cn_out_of_memory();
  cairn_tensor *results = tensors + types.argument_count;
  for (size_t i = 0; i < types.argument_count; i++) tensors[i] = cn_invocation_argument(invocation, i);
  for (size_t i = 0; i < types.result_count; i++) results[i] = cn_invocation_result(invocation, i);
  cairn_status *status = serve(invocation, tensors, results);
  if (tensors != few) allocator.release(allocator.self, tensors, count * sizeof *few);
  return locate(invocation->site, status);
}

static cairn_attr config_of(const cn_image_custom_call *site) {
  const cairn_attr *config = cn_site_attr(site, "backend_config", CAIRN_ATTR_LIST);
  if (!config) config = cn_site_attr(site, "mhlo.backend_config", CAIRN_ATTR_LIST);
  if (config) return *config;
  return cairn_attr_find(&site->attrs, "backend_config") ? (cairn_attr){.kind = CAIRN_ATTR_LIST}
                                                         : site->attrs;
}

cairn_status *cn_bind_host_call(const cairn_linker *linker, const cn_image_custom_call *site,
                                cn_custom_call_handler *out_handler) {
  *out_handler = (cn_custom_call_handler){
      run_host_call, out_handler, {site->target, site->signature.types, site->attrs, config_of(site)}};
  const cairn_custom_call *registered = find_in_table(linker->custom_calls, site->target);
  if (registered && !registered->run && site->is_direct)
    return cn_site_error(site, CAIRN_INVALID_ARGUMENT,
                         "custom call '%.*s' is direct, so no call frame can serve it",
                         CN_SHOW(site->target));
  if (registered) {
    out_handler->registered = *registered;
    return NULL;
  }
  if (linker->bind)
    CN_TRY(locate(site, linker->bind(linker->self, &out_handler->described, &out_handler->host)));
  if (out_handler->host.run) return NULL;
  bool is_cairns =
      site->target.size > strlen("cairn.") && memcmp(site->target.data, "cairn.", strlen("cairn.")) == 0;
  return cn_site_error(site, CAIRN_UNSUPPORTED, "unknown custom call target '%.*s'%s", CN_SHOW(site->target),
                       is_cairns ? ", which may need a newer release of Cairn" : "");
}
