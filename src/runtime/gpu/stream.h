// One call's way to a GPU: a driver's queue, the call's planned memory, and recordings of repeated work.
//
// Launches, copies and products collect in a batch, which goes to the driver when it is full or the host
// needs the device. A batch that comes a second time, word for word, is recorded, and from then on replayed:
// one CUDA graph or one command buffer in place of all its commands. This needs no knowledge of the program,
// so it serves straight code and the turns of a loop alike. One thread at a time uses a stream.
#ifndef CN_GPU_STREAM_H
#define CN_GPU_STREAM_H
#include "runtime/gpu/gpu.h"

enum { CN_REMEMBERED_BATCHES = 64 };

typedef struct cn_batch {
  uint64_t *words;
  size_t size, capacity;
} cn_batch;

typedef struct cn_past_batch {
  uint64_t hash, last_seen;
  cn_batch batch; // Empty until it is recorded.
  cn_gpu_recording *recording;
} cn_past_batch;

typedef struct cn_stream {
  cairn_gpu *gpu;
  cn_gpu_queue *queue;
  struct cn_stream *next_idle;
  void *arena;
  size_t arena_bytes;
  cn_batch batch;
  size_t command_count; // In the batch.
  bool is_busy;         // The queue may have unfinished work.
  uint64_t epoch, clock;
  cn_past_batch past[CN_REMEMBERED_BATCHES];
} cn_stream;

// A GPU keeps as many streams as it has had users at once.
cairn_status *cn_stream_borrow(cairn_gpu *gpu, cn_stream **out_stream);
// Ends its work, and returns `status` or else how that went. After a failure the batch is dropped.
cairn_status *cn_stream_give_back(cn_stream *stream, cairn_status *status);
// The same, but the caller keeps the stream.
cairn_status *cn_stream_finish(cn_stream *stream, cairn_status *status);
void cn_free_streams(cairn_gpu *gpu);

// Makes `arena` at least this large. The stream must have no work.
cairn_status *cn_stream_reserve(cn_stream *stream, size_t size);

typedef struct cn_place {
  uint64_t address;
  bool is_on_gpu;
} cn_place;

// One side at least is on the GPU. An upload is done with the host's memory when this returns, and a download
// when the stream is next finished.
cairn_status *cn_stream_transfer(cn_stream *stream, cn_place destination, cn_place source, size_t size);
cairn_status *cn_stream_launch(cn_stream *stream, const cn_gpu_launch *launch);
cairn_status *cn_stream_multiply(cn_stream *stream, const cn_gpu_product *product);
// Hands over the batch, so that the caller may put work of its own on `queue`.
cairn_status *cn_stream_flush(cn_stream *stream);
#endif
