// Kernels as binary SPIR-V 1.5, for Vulkan 1.2.
#ifndef CN_SPIRV_SERIALIZE_H
#define CN_SPIRV_SERIALIZE_H
#include "ir/op.h"

// Gives one binary, in `arena`, with an entry point for each kernel. The kernels are rewritten on the way.
cairn_status *cn_serialize_spirv(cn_arena *arena, cn_op *gpu_module, cairn_text *out_binary);
#endif
