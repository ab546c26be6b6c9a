// Collectives on tensors that lie on a GPU. Ranks that each have a card of their own and the feature "nccl"
// send them from card to card. Any other devices pass them through the host.
#ifndef CN_GPU_COLLECTIVES_H
#define CN_GPU_COLLECTIVES_H
#include "runtime/call.h"
#include "runtime/devices/device.h"
#include "runtime/gpu/gpu.h"

// All devices of a call do this as it starts, and come to the same answer: `call->group`, or none.
cairn_status *cn_find_gpu_group(cn_call *call);
void cn_leave_gpu_groups(cairn_gpu *gpu);
// The transfer's data are on the call's GPU. A source that is CN_NO_DEVICE gives zeros, and so does having
// none.
cairn_status *cn_transfer_on_gpu(const cn_call *call, const cn_transfer *transfer, size_t outgoing_bytes,
                                 size_t incoming_bytes);
#endif
