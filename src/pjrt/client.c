// The client, its device and its memory. There is one of each and they have no state, so the answers are
// fixed.
#include "pjrt/plugin.h"
#include "support/text.h"

// Later versions of PJRT look for a table of methods in an object's first word.
static const struct { void *no_methods; } client, device, memory;
static const void *const devices[] = {&device}, *const memories[] = {&memory};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ANSWER(name, field, ...)                                                                             \
  pjrt_error *cn_pjrt_##name(pjrt_query *call) {                                                             \
    call->answer.field = (__VA_ARGS__);                                                                      \
    return NULL;                                                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

ANSWER(answer_yes, flag, true)
ANSWER(answer_no, flag, false)
ANSWER(answer_zero, number, 0)
ANSWER(count_one, size, 1)
ANSWER(list_nothing, list, (pjrt_list){0})
ANSWER(device_attributes, counted.count, 0)
ANSWER(platform_name, text, cn_text("cairn"))
ANSWER(device, object, &device)
ANSWER(devices, list, (pjrt_list){devices, 1})
ANSWER(device_label, text, cn_text("cairn:0"))
ANSWER(device_text, text, cn_text("CairnDevice(id=0)"))
ANSWER(memory, object, &memory)
ANSWER(memories, list, (pjrt_list){memories, 1})
ANSWER(memory_kind, text, cn_text(CN_PJRT_MEMORY_KIND))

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

pjrt_error *cn_pjrt_create_client(pjrt_create_client_args *call) {
  call->out_client = &client;
  return NULL;
}

pjrt_error *cn_pjrt_find_device(pjrt_find_device_args *call) {
  call->out_device = &device;
  return call->id ? cn_pjrt_refuse(CAIRN_INVALID_ARGUMENT, "Cairn's only device is number 0") : NULL;
}

pjrt_error *cn_pjrt_assign_devices(pjrt_assign_devices_args *call) {
  if (call->replicas != 1 || call->partitions != 1 || !call->count)
    return cn_pjrt_refuse(CAIRN_UNSUPPORTED, "Cairn has only one device");
  call->out_ids[0] = 0;
  return NULL;
}

// A DeviceAssignmentProto: one replica, one partition, and for that partition the list of devices [0].
pjrt_error *cn_pjrt_device_assignment(pjrt_query *call) {
  static const char message[] = {0x08, 1, 0x10, 1, 0x1A, 3, 0x0A, 1, 0};
  cn_pjrt_lend_bytes(call, (cairn_text){message, sizeof message});
  return NULL;
}

static void keep(void *owner) { (void)owner; }

void cn_pjrt_lend_bytes(pjrt_query *call, cairn_text bytes) {
  call->answer.lent.bytes = bytes;
  call->answer.lent.owner = call->subject;
  call->answer.lent.release = keep;
}
