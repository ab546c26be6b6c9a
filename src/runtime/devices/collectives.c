// The custom calls that stablehlo-lower-collectives leaves. Each has the attribute `devices`, their number.
//
// `groups` is a table of devices whose short rows end in -1. For a gather or an all-to-all, a row is a group,
// and the result has one part for each column. For the others, a row is a source and then its targets; a send
// or a receive with no table uses the queue that all devices share.
#include "runtime/gpu/collectives.h"
#include "runtime/custom_call.h"
#include "runtime/devices/device.h"
#include "runtime/element.h"
#include "runtime/gpu/services.h"
#include "support/map.h"
#include "support/text.h"

typedef enum kind { DEVICE_NUMBER, ALL_GATHER, ALL_TO_ALL, PERMUTE, SEND, RECEIVE } kind;

// A reduction moves its terms under a name of its own, so that a profile tells it from a gather.
static const struct {
  const char *name;
  kind kind;
} targets[] = {
    {"cairn.device_number", DEVICE_NUMBER},
    {"cairn.all_gather", ALL_GATHER},
    {"cairn.gather_terms", ALL_GATHER},
    {"cairn.all_to_all", ALL_TO_ALL},
    {"cairn.scatter_terms", ALL_TO_ALL},
    {"cairn.permute", PERMUTE},
    {"cairn.send", SEND},
    {"cairn.recv", RECEIVE},
};

typedef struct collective {
  kind kind;
  int64_t device_count, channel;
  cn_i64s table;
  size_t width, message_size;
  uint64_t label;
  bool is_on_gpu;
} collective;

// The row that has `device` in one of the `count` columns from `first` on. Empty if there is none.
static cn_i64s find_row(const collective *self, int64_t device, size_t first, size_t count) {
  for (size_t start = 0; start < self->table.count; start += self->width)
    if (cn_i64s_contains((cn_i64s){self->table.items + start + first, count}, device))
      return (cn_i64s){self->table.items + start, self->width};
  return CN_NO_I64S;
}

static void find_peers(const collective *self, int64_t device, cn_transfer *transfer) {
  static const int64_t anyone = CN_ANY_DEVICE;
  if (self->kind == ALL_GATHER || self->kind == ALL_TO_ALL) {
    transfer->targets = transfer->sources = find_row(self, device, 0, self->width);
  } else if (!self->width) {
    transfer->targets = transfer->sources = (cn_i64s){&anyone, 1};
  } else {
    cn_i64s from_here = find_row(self, device, 0, 1), to_here = find_row(self, device, 1, self->width - 1);
    if (from_here.count) transfer->targets = (cn_i64s){from_here.items + 1, self->width - 1};
    if (to_here.count) transfer->sources = (cn_i64s){to_here.items, 1};
  }
  if (self->kind == SEND) transfer->sources = CN_NO_I64S;
  if (self->kind == RECEIVE) transfer->targets = CN_NO_I64S;
}

static void zero_absent_parts(const cn_transfer *transfer, cairn_tensor result) {
  if (!transfer->sources.count) memset(result.data, 0, cairn_type_bytes(result.type));
  for (size_t i = 0; i < transfer->sources.count; i++)
    if (transfer->sources.items[i] == CN_NO_DEVICE)
      memset(transfer->incoming + i * transfer->size, 0, transfer->size);
}

static cairn_status *exchange(const cn_invocation *invocation, const collective *self, cn_device *device) {
  cn_transfer transfer = {self->channel, self->label, self->message_size,
                          .stride = self->kind == ALL_TO_ALL ? self->message_size : 0};
  find_peers(self, device->number, &transfer);
  if (self->kind != RECEIVE) transfer.outgoing = cn_invocation_argument(invocation, 0).data;
  if (self->kind != SEND) transfer.incoming = cn_invocation_result(invocation, 0).data;
  if (self->kind != SEND && !self->is_on_gpu)
    zero_absent_parts(&transfer, cn_invocation_result(invocation, 0));
  cairn_signature types = invocation->site->signature.types;
  cairn_status *status =
      self->is_on_gpu ? cn_transfer_on_gpu(invocation->call, &transfer, cairn_type_bytes(types.arguments[0]),
                                           cairn_type_bytes(types.results[0]))
                      : device->transfer(device, &transfer);
  if (!status) return NULL;
  cairn_status *located = cn_site_error(invocation->site, status->code, "%s", status->cause);
  cairn_status_free(status);
  return located;
}

static cairn_status *run_collective(const cn_invocation *invocation) {
  const collective *self = invocation->data;
  cn_device *device = invocation->device;
  if (device->count != self->device_count)
    return cn_site_error(invocation->site, CAIRN_INVALID_ARGUMENT,
                         "the program is for %lld devices, but runs on %lld", (long long)self->device_count,
                         (long long)device->count);
  if (self->kind != DEVICE_NUMBER) return self->message_size ? exchange(invocation, self, device) : NULL;
  cn_set_number_bits(cn_invocation_result(invocation, 0), 0, (uint64_t)device->number);
  return NULL;
}

static bool read_table(const cn_image_custom_call *site, collective *self) {
  const cairn_attr *groups = cn_site_attr(site, "groups", CAIRN_ATTR_TENSOR);
  if (!groups) return self->kind == DEVICE_NUMBER || self->kind >= SEND;
  cairn_type type = groups->tensor.type;
  if (type.element != CAIRN_I64 || type.rank != 2 || !type.shape[1] || type.shape[1] > self->device_count + 1)
    return false;
  self->table = (cn_i64s){groups->tensor.data, cn_number_count(type)};
  self->width = (size_t)type.shape[1];
  for (size_t i = 0; i < self->table.count; i++)
    if (self->table.items[i] < CN_NO_DEVICE || self->table.items[i] >= self->device_count) return false;
  return true;
}

static bool read_types(cairn_signature types, collective *self) {
  bool takes = self->kind != DEVICE_NUMBER && self->kind != RECEIVE, gives = self->kind != SEND;
  if (types.argument_count != takes || types.result_count != gives) return false;
  if (self->kind == DEVICE_NUMBER) return cn_types_match(types.results[0], (cairn_type){CAIRN_I32});
  size_t taken = takes ? cairn_type_bytes(types.arguments[0]) : 0;
  size_t given = gives ? cairn_type_bytes(types.results[0]) : taken;
  size_t parts = self->kind == ALL_GATHER || self->kind == ALL_TO_ALL ? self->width : 1;
  self->message_size = given / parts;
  return given % parts == 0 && (!takes || taken == (self->kind == ALL_GATHER ? self->message_size : given));
}

static size_t find_target(cairn_text name) {
  size_t found = 0;
  while (found < CN_COUNT(targets) && !cn_text_is(name, targets[found].name)) found++;
  return found;
}

static bool may_be_on_gpu(kind wanted) { return wanted != DEVICE_NUMBER && wanted < SEND; }

bool cn_is_gpu_collective(cairn_text target) {
  size_t found = find_target(target);
  return found < CN_COUNT(targets) && may_be_on_gpu(targets[found].kind);
}

cairn_status *cn_bind_collective(cn_arena *arena, const cairn_linker *linker,
                                 const cn_image_custom_call *site, cn_custom_call_handler *out_handler) {
  (void)linker;
  size_t found = find_target(site->target);
  if (found == CN_COUNT(targets)) return NULL;
  collective *self = CN_NEW(arena, collective, 1);
  *self = (collective){targets[found].kind, cn_site_integer(site, "devices", 0),
                       cn_site_integer(site, "channel", 0)};
  self->is_on_gpu = cairn_attr_find(&site->attrs, CN_ON_GPU);
  bool is_sound = (!self->is_on_gpu || may_be_on_gpu(self->kind)) && self->device_count >= 1 &&
                  self->device_count <= CN_MAX_DEVICES &&
                  (self->kind >= SEND ? self->channel > 0 : self->channel == 0) && read_table(site, self) &&
                  read_types(site->signature.types, self);
  if (!is_sound)
    return cn_site_error(site, CAIRN_INVALID_ARGUMENT,
                         "the types and attributes of '%s' do not fit each other", targets[found].name);
  self->label = cn_hash_mix(self->kind >= SEND ? SEND : self->kind, self->message_size);
  for (size_t i = 0; !self->channel && i < self->table.count; i++)
    self->label = cn_hash_mix(self->label, (uint64_t)self->table.items[i]);
  *out_handler = (cn_custom_call_handler){run_collective, self, .device_count = self->device_count};
  return NULL;
}
