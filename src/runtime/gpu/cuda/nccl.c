// Messages from card to card, through NCCL. Only bytes move: kernels do a reduction's arithmetic.
#include "runtime/gpu/cuda/card.h"
#include <string.h>

_Static_assert(sizeof(cn_gpu_invitation) == sizeof(cn_nccl_id), "an invitation is NCCL's unique id");

static cairn_status *nccl_status(const cn_nccl_api *api, const char *function, unsigned result) {
  if (!result) return NULL;
  return cn_error(CAIRN_FAILED, "%s failed: %s; NCCL_DEBUG=WARN shows why", function,
                  api->ncclGetErrorString(result));
}
#define NCCL(api, function, ...) nccl_status(api, #function, (api)->function(__VA_ARGS__))

static cairn_status *load(cn_gpu *gpu) { return cn_nccl_load(&gpu->nccl); }

static cairn_status *identify(cn_gpu *gpu, cn_gpu_identity *out_identity) {
  return CN_CUDA(&gpu->api, cuDeviceGetUuid, (struct CUuuid_st *)out_identity, gpu->device);
}

static cairn_status *invite(cn_gpu *gpu, cn_gpu_invitation *out_invitation) {
  return CN_ON_CARD(gpu, NCCL(&gpu->nccl, ncclGetUniqueId, (cn_nccl_id *)out_invitation));
}

static cairn_status *join(cn_gpu *gpu, const cn_gpu_invitation *invitation, int count, int number,
                          cn_gpu_group **out_group) {
  cn_nccl_id id;
  memcpy(&id, invitation, sizeof id);
  cn_nccl_communicator communicator = NULL;
  cairn_status *status =
      CN_ON_CARD(gpu, NCCL(&gpu->nccl, ncclCommInitRank, &communicator, count, id, number));
  *out_group = (cn_gpu_group *)communicator;
  return status;
}

// Nothing is in flight, and destroying it in the orderly way would wait for ranks that may be gone.
static void leave(cn_gpu *gpu, cn_gpu_group *group) {
  cairn_status_free(CN_ON_CARD(gpu, NCCL(&gpu->nccl, ncclCommAbort, (cn_nccl_communicator)group)));
}

static cairn_status *queue_messages(const cn_gpu_queue *queue, cn_nccl_communicator group,
                                    const cn_gpu_message *messages, size_t count) {
  const cn_nccl_api *api = &queue->gpu->nccl;
  CN_TRY(nccl_status(api, "ncclGroupStart", api->ncclGroupStart()));
  cairn_status *status = NULL;
  for (const cn_gpu_message *next = messages; next < messages + count && !status; next++)
    status = next->is_outgoing ? NCCL(api, ncclSend, (void *)next->address, next->size, CN_ncclUint8,
                                      next->peer, group, queue->stream)
                               : NCCL(api, ncclRecv, (void *)next->address, next->size, CN_ncclUint8,
                                      next->peer, group, queue->stream);
  unsigned ending = api->ncclGroupEnd();
  return status ? status : nccl_status(api, "ncclGroupEnd", ending);
}

static cairn_status *exchange(cn_gpu_queue *queue, cn_gpu_group *group, const cn_gpu_message *messages,
                              size_t count) {
  return CN_ON_CARD(queue->gpu, queue_messages(queue, (cn_nccl_communicator)group, messages, count));
}

const cn_gpu_links cn_nccl_links = {load, identify, invite, join, leave, exchange};
