// The answers that are the same for every client and device.
#include "pjrt/plugin.h"
#include "support/text.h"

CN_PJRT_ANSWER(answer_zero, number, 0)
CN_PJRT_ANSWER(list_nothing, list, (pjrt_list){0})
CN_PJRT_ANSWER(device_attributes, counted.count, 0)
CN_PJRT_ANSWER(platform_name, text, cn_text("cairn"))
CN_PJRT_ANSWER(device_kind, text,
               cn_text(cn_process_jax_device().gpu ? cairn_gpu_name(cn_process_jax_device().gpu) : "cairn"))
CN_PJRT_ANSWER(memory_kind, text, cn_text(CN_PJRT_MEMORY_KIND))

pjrt_error *cn_pjrt_do_nothing(pjrt_query *call) {
  (void)call;
  return NULL;
}

#define VERSION_ATTRIBUTE(name, version)                                                                     \
  {                                                                                                          \
    {sizeof(pjrt_named_value)}, {name, sizeof(name) - 1}, PJRT_INTEGER_LIST, { version, CN_COUNT(version) }  \
  }

// These make JAX write programs in versions that Cairn reads, however new JAX is.
pjrt_error *cn_pjrt_plugin_attributes(pjrt_attributes_args *call) {
  static const int64_t stablehlo[] = {1, 24, 0}, shardy[] = {0, 0, 1};
  static const pjrt_named_value attributes[] = {VERSION_ATTRIBUTE("stablehlo_current_version", stablehlo),
                                                VERSION_ATTRIBUTE("sdy_current_version", shardy)};
  call->attributes = (pjrt_list){attributes, CN_COUNT(attributes)};
  return NULL;
}

static void keep(void *owner) { (void)owner; }

void cn_pjrt_lend_bytes(pjrt_query *call, cairn_text bytes) {
  call->answer.lent.bytes = bytes;
  call->answer.lent.owner = call->subject;
  call->answer.lent.release = keep;
}
