// What the host's part of a program asks of its GPU. Saved executables hold these names.
//
// Each is a custom call, made on the thread that called the entry point and never in a parallel task. An
// address, on the host or the device, is an index or a memref. Work runs in the order in which it is asked
// for, and the runtime waits for all of it when the entry point returns.
//
// An entry point's attribute rt.on_gpu, an array<i1>, says for each argument and then each result whether the
// code takes it as a device address, aligned to 16 bytes. The runtime copies what a caller has on the other
// side. Scalars and results of dynamic size are on the host, and a donor is on the same side as its result.
// Nothing is copied back to an argument, so one that the code writes is on the host too.
#ifndef CN_GPU_SERVICES_H
#define CN_GPU_SERVICES_H
#include "cairn/runtime.h"

// () -> the device address of the call's planned memory, aligned to 256 bytes. The entry point's attribute
// rt.gpu_arena_bytes gives its size.
#define CN_GPU_ARENA "cairn.gpu.arena"
// (the host address of a constant global, bytes) -> the device address of a copy, which is made once.
#define CN_GPU_CONSTANT "cairn.gpu.constant"
// (the host address of a constant global that holds a module's code, bytes, grid x y z, block x y z,
// arguments...). The attribute `kernel` is the name. An argument is an address or a scalar of any type. The
// module is loaded once, and an empty grid does nothing.
#define CN_GPU_LAUNCH "cairn.gpu.launch"
// These three take (destination, source, bytes). The host's memory is free for other uses when they return.
#define CN_GPU_UPLOAD "cairn.gpu.upload"
#define CN_GPU_DOWNLOAD "cairn.gpu.download"
#define CN_GPU_COPY "cairn.gpu.copy"
// (the members of a cn_gpu_product, in order). The session needs the feature "cublas".
#define CN_GPU_MULTIPLY "cairn.gpu.multiply"

// With this unit attribute, the operand and the result of a collective lie on the GPU.
#define CN_ON_GPU "on_gpu"
// Whether a custom call's target may have it.
bool cn_is_gpu_collective(cairn_text target);
#endif
