// The functions that host code calls after --gpu-to-llvm, with the names and types that MLIR 22 gives them.
//
// They have no way to return an error, and going on would give wrong numbers, so a failure prints its cause
// and ends the process. Each runs in the primary context of the thread's default card.
#include "runtime/gpu/cuda/api.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// They are declared by the generated code that calls them.
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define EXPORTED __attribute__((visibility("default")))

static cn_cuda_api api;
static pthread_once_t loading = PTHREAD_ONCE_INIT;
static _Thread_local int default_card;
static _Thread_local cn_cuda_context context;

// The module's destructor would fail in its turn, so nothing runs at exit.
static void check(cairn_status *status) {
  if (!status) return;
  fprintf(stderr, "%s\n", cairn_status_message(status));
  fflush(NULL);
  _exit(EXIT_FAILURE);
}

static void load(void) { check(cn_cuda_load(&api)); }

static void enter(void) {
  pthread_once(&loading, load);
  if (!context) check(cn_cuda_retain(&api, default_card, &(int){0}, &context));
  check(CN_CUDA(&api, cuCtxPushCurrent, context));
}

static void leave(cairn_status *status) {
  check(status);
  check(CN_CUDA(&api, cuCtxPopCurrent, &(cn_cuda_context){0}));
}

#define CALL(...) (enter(), leave(CN_CUDA(&api, __VA_ARGS__)))

EXPORTED void mgpuSetDefaultDevice(int32_t card) {
  if (card != default_card) context = NULL;
  default_card = card;
}

EXPORTED cn_cuda_module mgpuModuleLoad(const void *image, size_t size) {
  (void)size; // Every form of image tells its own.
  cn_cuda_module module;
  enter();
  leave(cn_cuda_load_module(&api, image, &module));
  return module;
}

// The driver's compiler keeps its default level, which is its highest.
EXPORTED cn_cuda_module mgpuModuleLoadJIT(const void *ptx, int32_t level) {
  (void)level;
  return mgpuModuleLoad(ptx, 0);
}

// This runs among a program's destructors, by when the driver may have shut down.
EXPORTED void mgpuModuleUnload(cn_cuda_module module) {
  if (!context || api.cuCtxPushCurrent(context)) return;
  api.cuModuleUnload(module);
  api.cuCtxPopCurrent(&(cn_cuda_context){0});
}

EXPORTED cn_cuda_function mgpuModuleGetFunction(cn_cuda_module module, const char *name) {
  cn_cuda_function function;
  CALL(cuModuleGetFunction, &function, module, name);
  return function;
}

static unsigned extent(intptr_t size) {
  if (size < 0 || size > INT32_MAX)
    check(cn_error(CAIRN_INVALID_ARGUMENT, "a launch has the size %lld", (long long)size));
  return (unsigned)size;
}

EXPORTED void mgpuLaunchKernel(cn_cuda_function function, intptr_t grid_x, intptr_t grid_y, intptr_t grid_z,
                               intptr_t block_x, intptr_t block_y, intptr_t block_z, int32_t shared_bytes,
                               cn_cuda_stream stream, void **arguments, void **extra, size_t argument_count) {
  (void)argument_count;
  if (!grid_x || !grid_y || !grid_z) return;
  if (shared_bytes)
    CALL(cuFuncSetAttribute, function, CN_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes);
  CALL(cuLaunchKernel, function, extent(grid_x), extent(grid_y), extent(grid_z), extent(block_x),
       extent(block_y), extent(block_z), extent(shared_bytes), stream, arguments, extra);
}

EXPORTED cn_cuda_stream mgpuStreamCreate(void) {
  cn_cuda_stream stream;
  CALL(cuStreamCreate, &stream, CN_CU_STREAM_NON_BLOCKING);
  return stream;
}

EXPORTED void mgpuStreamDestroy(cn_cuda_stream stream) { CALL(cuStreamDestroy, stream); }
EXPORTED void mgpuStreamSynchronize(cn_cuda_stream stream) { CALL(cuStreamSynchronize, stream); }
EXPORTED void mgpuStreamWaitEvent(cn_cuda_stream stream, cn_cuda_event event) {
  CALL(cuStreamWaitEvent, stream, event, 0);
}

EXPORTED cn_cuda_event mgpuEventCreate(void) {
  cn_cuda_event event;
  CALL(cuEventCreate, &event, CN_CU_EVENT_DISABLE_TIMING);
  return event;
}

EXPORTED void mgpuEventDestroy(cn_cuda_event event) { CALL(cuEventDestroy, event); }
EXPORTED void mgpuEventSynchronize(cn_cuda_event event) { CALL(cuEventSynchronize, event); }
EXPORTED void mgpuEventRecord(cn_cuda_event event, cn_cuda_stream stream) {
  CALL(cuEventRecord, event, stream);
}

EXPORTED void *mgpuMemAlloc(uint64_t size, cn_cuda_stream stream, uint8_t is_shared_with_host) {
  (void)stream;
  cn_cuda_address address = 0;
  if (size && is_shared_with_host)
    CALL(cuMemAllocManaged, &address, size, CN_CU_MEM_ATTACH_GLOBAL);
  else if (size)
    CALL(cuMemAlloc, &address, size);
  return (void *)address;
}

// The memory is the stream's until the work before this point is done.
EXPORTED void mgpuMemFree(void *memory, cn_cuda_stream stream) {
  if (memory && stream) mgpuStreamSynchronize(stream);
  if (memory) CALL(cuMemFree, (uintptr_t)memory);
}

EXPORTED void mgpuMemcpy(void *destination, const void *source, size_t size, cn_cuda_stream stream) {
  if (size) CALL(cuMemcpyAsync, (uintptr_t)destination, (uintptr_t)source, size, stream);
}

EXPORTED void mgpuMemset16(void *destination, uint16_t value, size_t count, cn_cuda_stream stream) {
  if (count) CALL(cuMemsetD16Async, (uintptr_t)destination, value, count, stream);
}

EXPORTED void mgpuMemset32(void *destination, uint32_t value, size_t count, cn_cuda_stream stream) {
  if (count) CALL(cuMemsetD32Async, (uintptr_t)destination, value, count, stream);
}

EXPORTED void mgpuMemHostRegister(void *memory, uint64_t size) {
  if (size) CALL(cuMemHostRegister, memory, size, 0);
}

EXPORTED void mgpuMemHostUnregister(void *memory) { CALL(cuMemHostUnregister, memory); }

typedef struct memref_descriptor {
  char *allocated, *aligned;
  int64_t offset;
  int64_t sizes_then_strides[];
} memref_descriptor;

// From its first element to its last.
static int64_t elements_spanned(int64_t rank, const memref_descriptor *memref) {
  const int64_t *sizes = memref->sizes_then_strides, *strides = sizes + rank;
  int64_t span = 1;
  for (int64_t i = 0; i < rank; i++) {
    if (!sizes[i]) return 0;
    span += (sizes[i] - 1) * strides[i];
  }
  return span;
}

EXPORTED void mgpuMemHostRegisterMemRef(int64_t rank, const memref_descriptor *memref,
                                        int64_t element_bytes) {
  mgpuMemHostRegister(memref->aligned + memref->offset * element_bytes,
                      elements_spanned(rank, memref) * element_bytes);
}

EXPORTED void mgpuMemHostUnregisterMemRef(int64_t rank, const memref_descriptor *memref,
                                          int64_t element_bytes) {
  if (elements_spanned(rank, memref)) mgpuMemHostUnregister(memref->aligned + memref->offset * element_bytes);
}
