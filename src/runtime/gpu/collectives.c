// NCCL waits for ever for a rank that has failed or disagrees. So before each of its steps the hosts meet
// over their own link, which notices both. That meeting does not wait for the cards.
#include "runtime/gpu/collectives.h"
#include "runtime/gpu/stream.h"
#include "support/map.h"
#include <string.h>

// A GPU's place in a group of ranks. The group is kept, since making one takes a second or more.
typedef struct cn_membership {
  struct cn_membership *next;
  uint64_t ranks, serial; // Hashes of the members, and of the invitation.
  cn_gpu_group *group;
} membership;

typedef struct greeting {
  uint64_t has_links, serial;
  cn_gpu_identity card;
} greeting;

enum { GREETING_LABEL = 1, INVITATION_LABEL };

static membership *find_membership(cairn_gpu *gpu, uint64_t ranks) {
  pthread_mutex_lock(&gpu->lock);
  membership *found = gpu->memberships;
  while (found && found->ranks != ranks) found = found->next;
  if (!found && (found = gpu->allocator.allocate(gpu->allocator.self, sizeof *found))) {
    *found = (membership){gpu->memberships, ranks};
    gpu->memberships = found;
  }
  pthread_mutex_unlock(&gpu->lock);
  return found;
}

void cn_leave_gpu_groups(cairn_gpu *gpu) {
  for (membership *first; (first = gpu->memberships);) {
    gpu->memberships = first->next;
    if (first->group) gpu->driver->links->leave(gpu->device, first->group);
    gpu->allocator.release(gpu->allocator.self, first, sizeof *first);
  }
}

static bool can_all_link(const greeting *greetings, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (!greetings[i].has_links) return false;
    for (size_t earlier = 0; earlier < i; earlier++)
      if (memcmp(&greetings[i].card, &greetings[earlier].card, sizeof(cn_gpu_identity)) == 0) return false;
  }
  return true;
}

static bool have_same_group(const greeting *greetings, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!greetings[i].serial || greetings[i].serial != greetings[0].serial) return false;
  return true;
}

static cairn_status *found_group(cairn_gpu *gpu, cn_device *device, cn_i64s everyone, membership *self) {
  const cn_gpu_links *links = gpu->driver->links;
  if (self->group) links->leave(gpu->device, self->group);
  self->group = NULL;
  self->serial = 0;
  cn_gpu_invitation sent, received;
  bool is_founder = device->number == 0;
  if (is_founder) CN_TRY(links->invite(gpu->device, &sent));
  CN_TRY(device->transfer(device,
                          &(cn_transfer){0, INVITATION_LABEL, sizeof sent, is_founder ? everyone : CN_NO_I64S,
                                         CN_I64S(0), sent.bytes, 0, received.bytes}));
  cn_gpu_group *group;
  CN_TRY(links->join(gpu->device, &received, (int)device->count, (int)device->number, &group));
  self->group = group;
  self->serial = cn_hash_bytes(0, &received, sizeof received) | 1;
  return NULL;
}

static cairn_status *greet(cn_arena *arena, void *data) {
  cn_call *call = data;
  cn_device *device = call->device;
  cairn_gpu *gpu = call->stream->gpu;
  membership *self = find_membership(gpu, device->ranks_hash);
  if (!self) return cn_out_of_memory();
  greeting own = {call->session->options.features & CAIRN_FEATURE_NCCL, self->serial};
  if (own.has_links) CN_TRY(gpu->driver->links->identify(gpu->device, &own.card));
  cn_i64s everyone = cn_i64s_sequence(arena, (size_t)device->count);
  greeting *all = CN_NEW(arena, greeting, everyone.count);
  CN_TRY(device->transfer(device, &(cn_transfer){0, GREETING_LABEL, sizeof own, everyone, everyone,
                                                 (char *)&own, 0, (char *)all}));
  if (!can_all_link(all, everyone.count)) return NULL;
  if (!have_same_group(all, everyone.count)) CN_TRY(found_group(gpu, device, everyone, self));
  call->group = self->group;
  return NULL;
}

static cairn_status *with_arena(const cn_call *call, cairn_status *(*run)(cn_arena *arena, void *data),
                                void *data) {
  cn_arena arena = cn_arena_make(cn_session_temporaries(call->session));
  cairn_status *status = cn_arena_guard(&arena, run, data);
  cn_arena_free(&arena);
  return status;
}

cairn_status *cn_find_gpu_group(cn_call *call) {
  bool may_link =
      call->entry->program->device_count && call->device->ranks_hash && call->stream->gpu->driver->links;
  return may_link ? with_arena(call, greet, call) : NULL;
}

typedef struct gpu_transfer {
  const cn_call *call;
  const cn_transfer *transfer;
  size_t outgoing_bytes, incoming_bytes;
} gpu_transfer;

static cairn_status *upload(const gpu_transfer *self, size_t offset, const char *bytes, size_t size) {
  return cn_stream_transfer(self->call->stream,
                            (cn_place){(uintptr_t)self->transfer->incoming + offset, true},
                            (cn_place){(uintptr_t)bytes}, size);
}

static cairn_status *pass_through_host(cn_arena *arena, void *data) {
  const gpu_transfer *self = data;
  cn_transfer on_host = *self->transfer;
  on_host.outgoing = cn_arena_allocate_aligned(arena, self->outgoing_bytes);
  on_host.incoming = CN_NEW(arena, char, self->incoming_bytes);
  CN_TRY(cn_stream_transfer(self->call->stream, (cn_place){(uintptr_t)on_host.outgoing},
                            (cn_place){(uintptr_t)self->transfer->outgoing, true}, self->outgoing_bytes));
  CN_TRY(cn_stream_finish(self->call->stream, NULL));
  CN_TRY(self->call->device->transfer(self->call->device, &on_host));
  return upload(self, 0, on_host.incoming, self->incoming_bytes);
}

// The label covers the size of the real messages.
static cairn_status *meet_peers(cn_arena *arena, cn_device *device, const cn_transfer *transfer) {
  return device->transfer(device, &(cn_transfer){0, transfer->label, 1, transfer->targets, transfer->sources,
                                                 "", 0, CN_NEW(arena, char, transfer->sources.count)});
}

static cairn_status *pass_between_cards(cn_arena *arena, void *data) {
  const gpu_transfer *self = data;
  const cn_transfer *transfer = self->transfer;
  cn_stream *stream = self->call->stream;
  size_t size = transfer->size;
  CN_LIST(cn_gpu_message) messages = {0};
  for (size_t i = 0; i < transfer->targets.count; i++)
    if (transfer->targets.items[i] != CN_NO_DEVICE)
      CN_PUSH(arena, &messages,
              (cn_gpu_message){(uintptr_t)transfer->outgoing + i * transfer->stride, size,
                               (int)transfer->targets.items[i], true});
  for (size_t i = 0; i * size < self->incoming_bytes; i++)
    if (i < transfer->sources.count && transfer->sources.items[i] != CN_NO_DEVICE)
      CN_PUSH(
          arena, &messages,
          (cn_gpu_message){(uintptr_t)transfer->incoming + i * size, size, (int)transfer->sources.items[i]});
    else
      CN_TRY(upload(self, i * size, CN_NEW(arena, char, size), size));
  CN_TRY(cn_stream_flush(stream));
  CN_TRY(meet_peers(arena, self->call->device, transfer));
  return stream->gpu->driver->links->exchange(stream->queue, self->call->group, messages.items,
                                              messages.count);
}

cairn_status *cn_transfer_on_gpu(const cn_call *call, const cn_transfer *transfer, size_t outgoing_bytes,
                                 size_t incoming_bytes) {
  if (!call->stream) return cn_error(CAIRN_INVALID_ARGUMENT, "the program is compiled for no GPU");
  return with_arena(call, call->group ? pass_between_cards : pass_through_host,
                    &(gpu_transfer){call, transfer, outgoing_bytes, incoming_bytes});
}
