// Finding the handler of a custom call, and what all handlers need.
#include "runtime/custom_call.h"
#include "support/text.h"

static cn_custom_call_binder *const binders[] = {cn_bind_check,      cn_bind_run_counter, cn_bind_timing,
                                                 cn_bind_nan_report, cn_bind_lapack,      cn_bind_collective,
                                                 cn_bind_service,    cn_bind_gpu_service};

cairn_status *cn_bind_custom_call(cn_arena *arena, const cairn_linker *linker,
                                  const cn_image_custom_call *site, cn_custom_call_handler *out_handler) {
  for (size_t i = 0; i < CN_COUNT(binders) && !out_handler->run; i++)
    CN_TRY(binders[i](arena, linker, site, out_handler));
  return NULL;
}

static cairn_tensor tensor_in_slot(cairn_type type, uint64_t *slot, bool is_scalar) {
  return (cairn_tensor){type, is_scalar ? slot : (void *)(uintptr_t)*slot};
}

cairn_tensor cn_invocation_argument(const cn_invocation *invocation, size_t position) {
  const cn_image_signature *signature = &invocation->site->signature;
  return tensor_in_slot(signature->types.arguments[position], &invocation->slots[position],
                        signature->is_scalar[position]);
}

cairn_tensor cn_invocation_result(const cn_invocation *invocation, size_t position) {
  const cairn_signature *types = &invocation->site->signature.types;
  const bool *is_scalar = invocation->site->is_scalar_result;
  size_t slot = types->argument_count;
  for (size_t i = 0; i < types->result_count; i++)
    slot += is_scalar[i] == is_scalar[position] ? i < position : is_scalar[position];
  return tensor_in_slot(types->results[position], &invocation->slots[slot], is_scalar[position]);
}

const cairn_attr *cairn_attr_find(const cairn_attr *list, const char *name) {
  for (size_t i = 0; list && i < list->count; i++)
    if (cn_text_is(list->items[i].name, name)) return &list->items[i];
  return NULL;
}

static const cairn_attr *find_item(const cairn_attr *list, const char *name, cairn_attr_kind kind) {
  const cairn_attr *item = cairn_attr_find(list, name);
  return item && item->kind == kind ? item : NULL;
}

const cairn_attr *cn_site_attr(const cn_image_custom_call *site, const char *name, cairn_attr_kind kind) {
  const cairn_attr *found = find_item(&site->attrs, name, kind);
  if (!found) found = find_item(find_item(&site->attrs, "backend_config", CAIRN_ATTR_LIST), name, kind);
  if (!found) found = find_item(find_item(&site->attrs, "mhlo.backend_config", CAIRN_ATTR_LIST), name, kind);
  return found;
}

int64_t cn_site_integer(const cn_image_custom_call *site, const char *name, int64_t otherwise) {
  const cairn_attr *attr = cn_site_attr(site, name, CAIRN_ATTR_INTEGER);
  return attr ? attr->integer : otherwise;
}

cairn_status *cn_site_error(const cn_image_custom_call *site, cairn_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  cairn_status *status = cn_error_at(code, site->place, format, arguments);
  va_end(arguments);
  return status;
}
