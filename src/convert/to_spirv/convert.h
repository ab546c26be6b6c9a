// From kernels in the gpu dialect to a spirv.module for Vulkan 1.2. docs/spirv.md says what they become.
#ifndef CN_TO_SPIRV_CONVERT_H
#define CN_TO_SPIRV_CONVERT_H
#include "ir/op.h"

// Gives a detached module with an entry point for each kernel. The kernels are rewritten in part on the way.
cairn_status *cn_convert_to_spirv(cn_arena *arena, cn_op *gpu_module, cn_op **out_module);
#endif
