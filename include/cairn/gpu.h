// Tensors that stay on a GPU between calls. A program for a GPU also takes the host's tensors, which each
// call then copies, so none of this is needed to run one.
#ifndef CAIRN_GPU_H
#define CAIRN_GPU_H
#include "cairn/runtime.h"

CAIRN_BEGIN_API

// It lives as long as its session, and so does its memory at most. Any number of threads may use it.
typedef struct cairn_gpu cairn_gpu;

// `kind` is CAIRN_FEATURE_CUDA or CAIRN_FEATURE_VULKAN, and must be among the session's features.
cairn_status *cairn_session_gpu(cairn_session *session, cairn_features kind, cairn_gpu **out_gpu);
// As its driver has it.
const char *cairn_gpu_name(const cairn_gpu *gpu);
// The compiler's target that suits it best, such as "sm_90" or "vulkan".
const char *cairn_gpu_target(const cairn_gpu *gpu);

// Gives a device address, aligned to 256 bytes, which the host may add to but not read. Released memory is
// kept for reuse, so a loop soon stops asking the driver.
cairn_status *cairn_gpu_allocate(cairn_gpu *gpu, size_t size, void **out_address);
// `size` is the size that was asked for. Null is allowed.
void cairn_gpu_release(cairn_gpu *gpu, void *address, size_t size);

// Each copy is complete when it returns. The two ranges of cairn_gpu_copy must not overlap.
cairn_status *cairn_gpu_upload(cairn_gpu *gpu, void *destination, const void *source, size_t size);
cairn_status *cairn_gpu_download(cairn_gpu *gpu, void *destination, const void *source, size_t size);
cairn_status *cairn_gpu_copy(cairn_gpu *gpu, void *destination, const void *source, size_t size);

// Where the code wants a tensor. A call copies those that its frame has on the other side.
bool cairn_entry_argument_is_on_gpu(const cairn_entry *entry, size_t argument);
bool cairn_entry_result_is_on_gpu(const cairn_entry *entry, size_t result);

CAIRN_END_API
#endif
