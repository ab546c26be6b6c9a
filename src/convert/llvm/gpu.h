// From the gpu dialect to llvm and nvvm: kernels, and the host's calls of MLIR's mgpu functions.
#ifndef CN_LLVM_GPU_H
#define CN_LLVM_GPU_H
#include "convert/llvm/lowering.h"

// These two get a gpu.module ready for cn_gpu_to_nvvm. The second makes each gpu.func a func.func.
cairn_status *cn_expand_gpu_ops(cn_arena *arena, cn_op *module);
cairn_status *cn_prepare_gpu_functions(cn_arena *arena, cn_llvm_lowering *lowering, cn_op *module);
extern const cn_conversion_patterns cn_gpu_to_nvvm, cn_gpu_to_llvm;
// What gpu-to-llvm leaves: all of a gpu.module, and a launch that has its operands as LLVM takes them.
cn_legality cn_decide_on_gpu_host(const cn_op *op);

// Calls an mgpu function, which is declared at the end of the module. `result` may be null.
cn_value *cn_call_mgpu(cn_converter *converter, const char *name, cn_type result, cn_values arguments);
cn_value *cn_begin_stream(cn_converter *converter);
// Waits for the stream, and destroys it.
void cn_end_stream(cn_converter *converter, cn_value *stream);
#endif
