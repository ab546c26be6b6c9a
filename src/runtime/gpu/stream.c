#include "runtime/gpu/stream.h"
#include "support/map.h"
#include <string.h>

enum {
  // The host runs at most two batches ahead of the device, which bounds the wait for a cancelled call.
  MOST_COMMANDS = 256,
  // A replay costs about as much as a few commands.
  FEWEST_RECORDED_COMMANDS = 4,
};

// In a batch, a command is this word, its operands, and for a launch its slots. None of them has padding.
typedef struct command_head {
  enum { LAUNCH, COPY, MULTIPLY } kind;
  uint32_t word_count; // Of what follows.
} command_head;

typedef struct copy_command {
  uint64_t destination, source, size;
} copy_command;

static cairn_status *run_command(cn_stream *stream, command_head head, const uint64_t *operands) {
  const cn_gpu_driver *driver = stream->gpu->driver;
  if (head.kind == COPY) return driver->copy(stream->queue, operands[0], operands[1], operands[2]);
  if (head.kind == MULTIPLY) return driver->multiply(stream->queue, (const cn_gpu_product *)operands);
  cn_gpu_launch launch;
  memcpy(&launch, operands, sizeof launch);
  launch.slots = operands + sizeof launch / sizeof *operands;
  return driver->launch(stream->queue, &launch);
}

static cairn_status *run_batch(cn_stream *stream) {
  command_head head;
  for (size_t at = 0; at < stream->batch.size; at += 1 + head.word_count) {
    memcpy(&head, stream->batch.words + at, sizeof head);
    CN_TRY(run_command(stream, head, stream->batch.words + at + 1));
  }
  return NULL;
}

static void free_batch(cairn_allocator allocator, cn_batch *batch) {
  if (batch->words) allocator.release(allocator.self, batch->words, batch->capacity * sizeof(uint64_t));
  *batch = (cn_batch){0};
}

// `copy` may be `batch` itself.
static cairn_status *copy_batch(cairn_allocator allocator, cn_batch batch, size_t capacity, cn_batch *copy) {
  uint64_t *words = allocator.allocate(allocator.self, capacity * sizeof *words);
  if (!words) return cn_out_of_memory();
  if (batch.size) memcpy(words, batch.words, batch.size * sizeof *words);
  free_batch(allocator, copy);
  *copy = (cn_batch){words, batch.size, capacity};
  return NULL;
}

static cairn_status *wait(cn_stream *stream) {
  if (!stream->is_busy) return NULL;
  stream->is_busy = false;
  return stream->gpu->driver->finish(stream->queue);
}

static cairn_status *forget(cn_stream *stream, cn_past_batch *past) {
  if (past->recording) {
    CN_TRY(wait(stream));
    stream->gpu->driver->free_recording(stream->queue, past->recording);
  }
  free_batch(stream->gpu->allocator, &past->batch);
  *past = (cn_past_batch){0};
  return NULL;
}

static cairn_status *forget_all(cn_stream *stream) {
  stream->epoch = stream->gpu->epoch;
  for (size_t i = 0; i < CN_REMEMBERED_BATCHES; i++) CN_TRY(forget(stream, &stream->past[i]));
  return NULL;
}

// The one with this hash, or else the one that was seen longest ago.
static cn_past_batch *find_past(cn_stream *stream, uint64_t hash) {
  cn_past_batch *oldest = stream->past;
  for (cn_past_batch *past = stream->past; past < stream->past + CN_REMEMBERED_BATCHES; past++) {
    if (past->hash == hash) return past;
    if (past->last_seen < oldest->last_seen) oldest = past;
  }
  return oldest;
}

static cairn_status *record(cn_stream *stream, cn_past_batch *past) {
  const cn_gpu_driver *driver = stream->gpu->driver;
  CN_TRY(copy_batch(stream->gpu->allocator, stream->batch, stream->batch.size, &past->batch));
  CN_TRY(driver->begin_recording(stream->queue));
  cairn_status *status = run_batch(stream), *ending = driver->end_recording(stream->queue, &past->recording);
  if (!status) return ending;
  if (!ending) driver->free_recording(stream->queue, past->recording);
  past->recording = NULL;
  cairn_status_free(ending);
  return status;
}

static bool is_same_batch(cn_batch a, cn_batch b) {
  return a.size == b.size && memcmp(a.words, b.words, a.size * sizeof *a.words) == 0;
}

// Leaves `out_recording` alone if the batch is new.
static cairn_status *recall(cn_stream *stream, cn_gpu_recording **out_recording) {
  if (stream->epoch != stream->gpu->epoch) CN_TRY(forget_all(stream));
  uint64_t hash = cn_hash_bytes(0, stream->batch.words, stream->batch.size * sizeof(uint64_t));
  cn_past_batch *past = find_past(stream, hash);
  if (past->hash != hash || (past->recording && !is_same_batch(past->batch, stream->batch)))
    CN_TRY(forget(stream, past));
  else if (!past->recording)
    CN_TRY(record(stream, past));
  past->hash = hash;
  past->last_seen = ++stream->clock;
  *out_recording = past->recording;
  return NULL;
}

cairn_status *cn_stream_flush(cn_stream *stream) {
  cn_gpu_recording *recording = NULL;
  cairn_status *status =
      stream->command_count >= FEWEST_RECORDED_COMMANDS ? recall(stream, &recording) : NULL;
  stream->is_busy = true;
  if (!status) status = recording ? stream->gpu->driver->replay(stream->queue, recording) : run_batch(stream);
  stream->batch.size = stream->command_count = 0;
  return status;
}

static cairn_status *add_command(cn_stream *stream, int kind, const void *operands, size_t size,
                                 const uint64_t *slots, size_t slot_count) {
  if (stream->command_count == MOST_COMMANDS) {
    CN_TRY(wait(stream));
    CN_TRY(cn_stream_flush(stream));
  }
  cn_batch *batch = &stream->batch;
  command_head head = {kind, (uint32_t)(size / sizeof(uint64_t) + slot_count)};
  size_t end = batch->size + 1 + head.word_count;
  if (end > batch->capacity) CN_TRY(copy_batch(stream->gpu->allocator, *batch, 2 * end, batch));
  void *rest = mempcpy(mempcpy(batch->words + batch->size, &head, sizeof head), operands, size);
  if (slot_count) memcpy(rest, slots, slot_count * sizeof *slots);
  batch->size = end;
  stream->command_count++;
  return NULL;
}

cairn_status *cn_stream_launch(cn_stream *stream, const cn_gpu_launch *launch) {
  cn_gpu_launch kept = *launch;
  kept.slots = NULL;
  return add_command(stream, LAUNCH, &kept, sizeof kept, launch->slots, launch->slot_count);
}

cairn_status *cn_stream_multiply(cn_stream *stream, const cn_gpu_product *product) {
  return add_command(stream, MULTIPLY, product, sizeof *product, NULL, 0);
}

cairn_status *cn_stream_transfer(cn_stream *stream, cn_place destination, cn_place source, size_t size) {
  if (!size) return NULL;
  if (destination.is_on_gpu && source.is_on_gpu) {
    copy_command copy = {destination.address, source.address, size};
    return copy.destination == copy.source ? NULL : add_command(stream, COPY, &copy, sizeof copy, NULL, 0);
  }
  const cn_gpu_driver *driver = stream->gpu->driver;
  CN_TRY(cn_stream_flush(stream));
  if (destination.is_on_gpu)
    return driver->upload(stream->queue, destination.address, cn_address_as_pointer(source.address), size);
  return driver->download(stream->queue, cn_address_as_pointer(destination.address), source.address, size);
}

cairn_status *cn_stream_finish(cn_stream *stream, cairn_status *status) {
  if (!status && stream->command_count) status = cn_stream_flush(stream);
  if (!status) return wait(stream);
  stream->batch.size = stream->command_count = 0;
  cairn_status_free(wait(stream));
  return status;
}

cairn_status *cn_stream_reserve(cn_stream *stream, size_t size) {
  if (size <= stream->arena_bytes) return NULL;
  cairn_gpu_release(stream->gpu, stream->arena, stream->arena_bytes);
  stream->arena_bytes = 0;
  CN_TRY(cairn_gpu_allocate(stream->gpu, size, &stream->arena));
  stream->arena_bytes = size;
  return NULL;
}

static cn_stream *take_idle(cairn_gpu *gpu) {
  pthread_mutex_lock(&gpu->lock);
  cn_stream *stream = gpu->idle_streams;
  if (stream) gpu->idle_streams = stream->next_idle;
  pthread_mutex_unlock(&gpu->lock);
  return stream;
}

cairn_status *cn_stream_borrow(cairn_gpu *gpu, cn_stream **out_stream) {
  CN_TRY(cn_gpu_check_process(gpu));
  *out_stream = take_idle(gpu);
  if (*out_stream) return NULL;
  cn_stream *stream = gpu->allocator.allocate(gpu->allocator.self, sizeof *stream);
  if (!stream) return cn_out_of_memory();
  *stream = (cn_stream){.gpu = gpu};
  cairn_status *status = gpu->driver->create_queue(gpu->device, &stream->queue);
  if (status)
    gpu->allocator.release(gpu->allocator.self, stream, sizeof *stream);
  else
    *out_stream = stream;
  return status;
}

cairn_status *cn_stream_give_back(cn_stream *stream, cairn_status *status) {
  status = cn_stream_finish(stream, status);
  cairn_gpu *gpu = stream->gpu;
  pthread_mutex_lock(&gpu->lock);
  stream->next_idle = gpu->idle_streams;
  gpu->idle_streams = stream;
  pthread_mutex_unlock(&gpu->lock);
  return status;
}

void cn_free_streams(cairn_gpu *gpu) {
  for (cn_stream *stream; (stream = take_idle(gpu));) {
    cairn_status_free(forget_all(stream));
    gpu->driver->free_queue(stream->queue);
    free_batch(gpu->allocator, &stream->batch);
    gpu->allocator.release(gpu->allocator.self, stream, sizeof *stream);
  }
}
