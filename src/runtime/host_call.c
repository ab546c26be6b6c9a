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

static cairn_status *run_host_call(const cn_invocation *invocation) {
  const cairn_handler *handler = invocation->data;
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
  cairn_status *status = handler->run(handler->self, tensors, results);
  if (tensors != few) allocator.release(allocator.self, tensors, count * sizeof *few);
  return locate(invocation->site, status);
}

cairn_status *cn_bind_host_call(const cairn_linker *linker, const cn_image_custom_call *site,
                                cn_custom_call_handler *out_handler) {
  const cairn_attr *config = cn_site_attr(site, "backend_config", CAIRN_ATTR_LIST);
  if (!config) config = cn_site_attr(site, "mhlo.backend_config", CAIRN_ATTR_LIST);
  cairn_call_site described = {site->target, site->signature.types, site->attrs,
                               config ? *config : (cairn_attr){.kind = CAIRN_ATTR_LIST}};
  if (linker->bind) CN_TRY(locate(site, linker->bind(linker->self, &described, &out_handler->host)));
  if (!out_handler->host.run)
    return cn_site_error(site, CAIRN_UNSUPPORTED, "unknown custom call target '%.*s'", CN_SHOW(site->target));
  out_handler->run = run_host_call;
  out_handler->data = &out_handler->host;
  return NULL;
}
