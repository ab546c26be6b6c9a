// Exchanging tensors with other libraries through DLPack, without a copy. Neither direction moves ownership.
#ifndef CAIRN_DLPACK_H
#define CAIRN_DLPACK_H
#include "cairn/runtime.h"
#include <dlpack/dlpack.h>

CAIRN_BEGIN_API

// The tensor borrows the shape and the data. They must be on the CPU, dense and row-major, and have elements
// of at least a byte, since DLPack packs narrower ones.
cairn_status *cairn_tensor_from_dlpack(const DLTensor *source, cairn_tensor *out_tensor);
// The result borrows the shape, the data and `strides`, which has room for the tensor's rank.
cairn_status *cairn_tensor_to_dlpack(cairn_tensor tensor, int64_t *strides, DLTensor *out_tensor);

CAIRN_END_API
#endif
