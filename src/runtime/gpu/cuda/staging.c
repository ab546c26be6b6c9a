// Copies between the host and the card. The card reaches only pinned memory, and given any other the driver
// may wait for the whole stream, which would stall a loop that sends a few bytes on each turn.
#include "runtime/gpu/cuda/card.h"
#include "support/integers.h"
#include <string.h>

// Large enough to hide the cost of starting a copy, and small enough to pin in about a millisecond.
enum { HALF_BYTES = 2 << 20, PIECE_ALIGNMENT = 64 };

static cairn_status *prepare(cn_gpu_queue *queue) {
  const cn_cuda_api *api = &queue->gpu->api;
  cn_cuda_staging *staging = &queue->staging;
  for (size_t i = 0; i < 2; i++)
    if (!staging->drained[i])
      CN_TRY(CN_CUDA(api, cuEventCreate, &staging->drained[i], CN_CU_EVENT_DISABLE_TIMING));
  return staging->memory ? NULL : CN_CUDA(api, cuMemHostAlloc, (void **)&staging->memory, 2 * HALF_BYTES, 0);
}

void cn_cuda_free_staging(cn_gpu_queue *queue) {
  const cn_cuda_api *api = &queue->gpu->api;
  for (size_t i = 0; i < 2; i++)
    if (queue->staging.drained[i]) api->cuEventDestroy(queue->staging.drained[i]);
  if (queue->staging.memory) api->cuMemFreeHost(queue->staging.memory);
}

static cairn_status *switch_halves(cn_gpu_queue *queue) {
  const cn_cuda_api *api = &queue->gpu->api;
  cn_cuda_staging *staging = &queue->staging;
  CN_TRY(CN_CUDA(api, cuEventRecord, staging->drained[staging->half], queue->stream));
  CN_TRY(CN_CUDA(api, cuEventSynchronize, staging->drained[!staging->half]));
  staging->half = !staging->half;
  staging->used = 0;
  return NULL;
}

cairn_status *cn_cuda_upload(cn_gpu_queue *queue, uint64_t destination, const char *source, size_t size) {
  cn_cuda_staging *staging = &queue->staging;
  CN_TRY(prepare(queue));
  for (size_t done = 0, step; done < size; done += step) {
    if (staging->used == HALF_BYTES) CN_TRY(switch_halves(queue));
    step = cn_min(size - done, HALF_BYTES - staging->used);
    char *piece = memcpy(staging->memory + staging->half * HALF_BYTES + staging->used, source + done, step);
    staging->used += cn_round_up(step, PIECE_ALIGNMENT);
    CN_TRY(CN_CUDA(&queue->gpu->api, cuMemcpyHtoDAsync, destination + done, piece, step, queue->stream));
  }
  return NULL;
}

// Uploads that are still in the staging memory come first in the stream, so a download may overwrite them.
// One that does not fit is left to the driver, which overlaps the pieces with its own copying.
cairn_status *cn_cuda_download(cn_gpu_queue *queue, char *destination, uint64_t source, size_t size) {
  const cn_cuda_api *api = &queue->gpu->api;
  CN_TRY(prepare(queue));
  char *landing = size <= HALF_BYTES ? queue->staging.memory : destination;
  if (size) CN_TRY(CN_CUDA(api, cuMemcpyDtoHAsync, landing, source, size, queue->stream));
  CN_TRY(CN_CUDA(api, cuStreamSynchronize, queue->stream));
  if (size && landing != destination) memcpy(destination, landing, size);
  queue->staging.used = 0;
  return NULL;
}
