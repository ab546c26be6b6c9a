// Devices as ranks of an MPI job. Nothing blocks inside MPI: a rank polls, so that it can notice a
// cancellation, a peer's farewell or the end of its patience.
//
// A collective's messages carry its label as their tag and are received with any tag, so ranks that disagree
// find out with the first message.
#include "runtime/devices/device.h"
#include "runtime/devices/mpi.h"
#include "support/clock.h"
#include "support/map.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  FAREWELL = 0,              // The tag that no channel has.
  LARGEST_MESSAGE = 1 << 30, // MPI counts in an int.
  NAP_MICROSECONDS = 200,
};
static const double default_patience = 300, busy_seconds = 0.05;
// A farewell may overtake the last message of its sender.
static const double farewell_grace_seconds = 0.5;

typedef struct request {
  mpi_handle handle;
  int rank;
  int tag, size; // What must arrive. The size of a send is -1.
  bool is_awaited;
} request;

struct cairn_world {
  cn_mpi mpi;
  mpi_handle collectives, channels;
  int rank, size;
  int64_t tag_count; // It depends on the transport.
  double patience;
  bool has_started_mpi;
  pthread_mutex_t lock; // Held for a whole call. Guards all below.
  bool has_failed, has_resigned;
  cn_arena arena; // Holds `pending`, and copies of what channels are sending.
  CN_LIST(request) pending;
};

typedef struct rank_device {
  cn_device device;
  cairn_world *world;
  const int64_t *ranks;
  const cairn_cancellation *cancellation;
  const cn_transfer *transfer;
} rank_device;

static cairn_status *read_patience(double *out_seconds) {
  const char *setting = getenv("CAIRN_COLLECTIVE_TIMEOUT");
  *out_seconds = default_patience;
  if (!setting || !*setting) return NULL;
  char *end;
  *out_seconds = strtod(setting, &end);
  if (!*end && *out_seconds > 0) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT,
                  "CAIRN_COLLECTIVE_TIMEOUT is '%s', but must be a positive number of seconds", setting);
}

// Null if this thread may call MPI, which has been started.
static const char *why_unusable(const cn_mpi *mpi) {
  int is_finished = 0, level = 0, is_main = 0;
  mpi->is_finished(&is_finished);
  if (is_finished) return "MPI has been finalized, and cannot be used again in this process";
  mpi->thread_level(&level);
  mpi->is_main_thread(&is_main);
  return level >= MPI_THREAD_SERIALIZED || is_main ? NULL : "MPI was started for its main thread alone";
}

static int64_t count_tags(const cn_mpi *mpi) {
  int *greatest, is_there = 0;
  mpi->attribute(mpi->world, MPI_TAG_UB, &greatest, &is_there);
  return (int64_t)(is_there ? *greatest : INT16_MAX) + 1;
}

static cairn_status *start(cairn_world *world) {
  const cn_mpi *mpi = &world->mpi;
  CN_TRY(read_patience(&world->patience));
  CN_TRY(cn_mpi_load(&world->mpi));
  int was_started = 0, provided;
  if (mpi->is_started(&was_started) ||
      (!was_started && mpi->start(NULL, NULL, MPI_THREAD_SERIALIZED, &provided)))
    return cn_error(CAIRN_FAILED, "MPI did not start");
  if (why_unusable(mpi)) return cn_error(CAIRN_FAILED, "%s", why_unusable(mpi));
  world->has_started_mpi = !was_started;
  world->tag_count = count_tags(mpi);
  bool has_failed = mpi->duplicate(mpi->world, &world->collectives) ||
                    mpi->set_error_handler(world->collectives, mpi->errors_return) ||
                    mpi->duplicate(world->collectives, &world->channels) ||
                    mpi->rank(mpi->world, &world->rank) || mpi->size(mpi->world, &world->size);
  return has_failed ? cn_error(CAIRN_FAILED, "MPI did not give Cairn a communicator") : NULL;
}

cairn_status *cairn_world_join(cairn_world **out_world) {
  *out_world = NULL;
  cairn_world *world = malloc(sizeof *world);
  if (!world) return cn_out_of_memory();
  *world = (cairn_world){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = cn_arena_make(cairn_system_allocator())};
  cairn_status *status = start(world);
  if (status)
    free(world);
  else
    *out_world = world;
  return status;
}

// These are empty, so they leave at once.
static void say_farewell(cairn_world *world) {
  const cn_mpi *mpi = &world->mpi;
  if (world->has_resigned || why_unusable(mpi)) return;
  world->has_resigned = true;
  for (int rank = 0; rank < world->size; rank++) {
    mpi_handle sending;
    int is_done;
    if (rank != world->rank && !mpi->send(NULL, 0, mpi->byte, rank, FAREWELL, world->channels, &sending))
      mpi->test(&sending, &is_done, &(mpi_status){0});
  }
}

void cairn_world_resign(cairn_world *world) {
  pthread_mutex_lock(&world->lock);
  say_farewell(world);
  pthread_mutex_unlock(&world->lock);
}

// A rank that has failed ends without finishing MPI, which has mpirun end the others.
void cairn_world_leave(cairn_world *world) {
  if (!world) return;
  cairn_world_resign(world);
  if (!world->has_failed && world->has_started_mpi && !why_unusable(&world->mpi)) world->mpi.finish();
  cn_arena_free(&world->arena);
  pthread_mutex_destroy(&world->lock);
  free(world);
}

int cairn_world_rank(const cairn_world *world) { return world->rank; }
int cairn_world_size(const cairn_world *world) { return world->size; }

static cairn_status *start_message(const rank_device *self, int64_t peer, char *data, bool is_send) {
  cairn_world *world = self->world;
  const cn_mpi *mpi = &world->mpi;
  const cn_transfer *transfer = self->transfer;
  if (peer == CN_NO_DEVICE) return NULL;
  if (peer == CN_ANY_DEVICE || transfer->channel >= world->tag_count)
    return cn_error(CAIRN_UNSUPPORTED, "between ranks, a transfer needs a peer and a channel below %lld",
                    (long long)world->tag_count);
  bool is_kept = is_send && transfer->channel;
  if (is_kept) data = cn_arena_copy(&world->arena, data, transfer->size, 1);
  mpi_handle group = transfer->channel ? world->channels : world->collectives;
  int rank = (int)self->ranks[peer];
  int tag =
      (int)(transfer->channel ? (uint64_t)transfer->channel : transfer->label % (uint64_t)world->tag_count);
  for (size_t offset = 0; offset < transfer->size; offset += LARGEST_MESSAGE) {
    int size = (int)cn_min((int64_t)(transfer->size - offset), LARGEST_MESSAGE);
    request started = {NULL, rank, tag, is_send ? -1 : size, !is_kept};
    int error = is_send ? mpi->send(data + offset, size, mpi->byte, rank, tag, group, &started.handle)
                        : mpi->receive(data + offset, size, mpi->byte, rank,
                                       transfer->channel ? tag : MPI_ANY_TAG, group, &started.handle);
    if (error) return cn_error(CAIRN_FAILED, "MPI cannot reach rank %d (error %d)", rank, error);
    CN_PUSH(&world->arena, &world->pending, started);
  }
  return NULL;
}

// Drops the requests that are done. Gives a rank that is still awaited, or -1.
static cairn_status *poll_requests(cairn_world *world, int *out_awaited) {
  *out_awaited = -1;
  for (size_t i = world->pending.count; i--;) {
    request *item = &world->pending.items[i];
    int is_done = 0;
    mpi_status outcome = {0};
    bool has_failed = world->mpi.test(&item->handle, &is_done, &outcome);
    if (!has_failed && !is_done) {
      if (item->is_awaited) *out_awaited = item->rank;
      continue;
    }
    request done = *item;
    *item = world->pending.items[--world->pending.count];
    if (done.size >= 0 && (outcome.tag != done.tag || outcome.bytes != (size_t)done.size))
      return cn_error(CAIRN_FAILED, "ranks %d and %d disagree about a collective", done.rank, world->rank);
    if (has_failed)
      return cn_error(CAIRN_FAILED, "a transfer between ranks %d and %d failed", done.rank, world->rank);
  }
  return NULL;
}

// An awaited rank that has said farewell, or -1.
static int find_departed(const cairn_world *world) {
  for (size_t i = 0; i < world->pending.count; i++) {
    request item = world->pending.items[i];
    int has_left = 0;
    if (item.is_awaited) world->mpi.probe(item.rank, FAREWELL, world->channels, &has_left, &(mpi_status){0});
    if (has_left) return item.rank;
  }
  return -1;
}

static cairn_status *await_requests(const rank_device *self) {
  cairn_world *world = self->world;
  double start = cn_clock_seconds(), all_present = start;
  for (;;) {
    int awaited;
    CN_TRY(poll_requests(world, &awaited));
    if (awaited < 0) return NULL;
    double now = cn_clock_seconds();
    if (now - start < busy_seconds) {
      sched_yield();
      continue;
    }
    int departed = find_departed(world);
    if (departed < 0) all_present = now;
    if (now - all_present > farewell_grace_seconds)
      return cn_error(CAIRN_FAILED, "rank %d waits for rank %d, which has failed or ended", world->rank,
                      departed);
    if (now - start > world->patience)
      return cn_error(CAIRN_FAILED,
                      "rank %d has waited %g seconds for rank %d; CAIRN_COLLECTIVE_TIMEOUT sets the limit",
                      world->rank, world->patience, awaited);
    if (self->cancellation && atomic_load((const atomic_int *)&self->cancellation->requested))
      return cn_error(CAIRN_CANCELLED, "the call was cancelled");
    usleep(NAP_MICROSECONDS);
  }
}

static cairn_status *exchange(cn_arena *arena, void *data) {
  const rank_device *self = data;
  const cn_transfer *transfer = self->transfer;
  if (!self->world->pending.count) {
    cn_arena_rewind(arena, (cn_arena_mark){0});
    memset(&self->world->pending, 0, sizeof self->world->pending);
  }
  for (size_t i = 0; i < transfer->sources.count; i++)
    CN_TRY(start_message(self, transfer->sources.items[i], transfer->incoming + i * transfer->size, false));
  for (size_t i = 0; i < transfer->targets.count; i++)
    CN_TRY(start_message(self, transfer->targets.items[i], (char *)transfer->outgoing + i * transfer->stride,
                         true));
  return await_requests(self);
}

static cairn_status *transfer_between_ranks(cn_device *device, const cn_transfer *transfer) {
  rank_device *self = (rank_device *)device;
  self->transfer = transfer;
  return cn_arena_guard(&self->world->arena, exchange, self);
}

static cairn_status *call_and_flush(cairn_session *session, const cairn_entry *entry,
                                    const cairn_call_frame *frame, rank_device *self) {
  cairn_world *world = self->world;
  if (world->has_resigned)
    return cn_error(CAIRN_FAILED, "this rank has left the others, or an earlier call of it failed");
  if (why_unusable(&world->mpi)) return cn_error(CAIRN_FAILED, "%s", why_unusable(&world->mpi));
  cairn_status *status = cn_call_as_device(session, entry, frame, &self->device);
  for (size_t i = 0; i < world->pending.count; i++) world->pending.items[i].is_awaited = true;
  if (!status) status = await_requests(self);
  if (!status) return NULL;
  world->has_failed = true;
  for (size_t i = 0; i < world->pending.count; i++) {
    mpi_handle *handle = &world->pending.items[i].handle;
    world->mpi.cancel(handle);
    world->mpi.test(handle, &(int){0}, &(mpi_status){0}); // Only this completes a cancelled request.
  }
  say_farewell(world);
  return status;
}

cairn_status *cairn_call_rank(cairn_session *session, const cairn_entry *entry, const cairn_call_frame *frame,
                              cairn_world *world, const int64_t *ranks, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (ranks[i] < 0 || ranks[i] >= world->size)
      return cn_error(CAIRN_INVALID_ARGUMENT, "there is no rank %lld among %d", (long long)ranks[i],
                      world->size);
  int64_t number = cn_i64s_find((cn_i64s){ranks, count}, world->rank);
  if (number < 0)
    return cn_error(CAIRN_INVALID_ARGUMENT, "rank %d is not one of the call's devices", world->rank);
  uint64_t hash = cn_hash_bytes(0, ranks, count * sizeof *ranks) | 1;
  rank_device self = {
      {number, (int64_t)count, transfer_between_ranks, hash}, world, ranks, frame->cancellation};
  pthread_mutex_lock(&world->lock);
  cairn_status *status = call_and_flush(session, entry, frame, &self);
  pthread_mutex_unlock(&world->lock);
  return status;
}
