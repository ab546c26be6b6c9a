// The CUDA driver, cuBLAS and NCCL as tables of functions. Building Cairn needs none of their headers.
#ifndef CN_CUDA_API_H
#define CN_CUDA_API_H
#include "support/status.h"

typedef unsigned long long cn_cuda_address;
struct CUuuid_st;
typedef struct CUctx_st *cn_cuda_context;
typedef struct CUmod_st *cn_cuda_module;
typedef struct CUfunc_st *cn_cuda_function;
typedef struct CUstream_st *cn_cuda_stream;
typedef struct CUevent_st *cn_cuda_event;
typedef struct CUgraph_st *cn_cuda_graph;
typedef struct CUgraphExec_st *cn_cuda_executable;
typedef struct cublasContext *cn_cublas_handle;
typedef struct ncclComm *cn_nccl_communicator;

typedef struct cn_nccl_id {
  char bytes[128];
} cn_nccl_id;

enum {
#define CONSTANT(name, value) CN_##name = (value),
#include "runtime/gpu/cuda/api.def"
};

// An option that CUDA 13 has: the threads on which the driver compiles PTX.
enum { CN_CU_JIT_SPLIT_COMPILE = 34, CN_SPLIT_COMPILE_VERSION = 13000 };

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CN_FUNCTION_POINTER(result, name, version, parameters) result(*name) parameters;

typedef struct cn_cuda_api {
#define DRIVER CN_FUNCTION_POINTER
#include "runtime/gpu/cuda/api.def"
} cn_cuda_api;

typedef struct cn_cublas_api {
#define CUBLAS CN_FUNCTION_POINTER
#include "runtime/gpu/cuda/api.def"
} cn_cublas_api;

typedef struct cn_nccl_api {
#define NCCL CN_FUNCTION_POINTER
#include "runtime/gpu/cuda/api.def"
} cn_nccl_api;

// Also starts the driver. Fails if it finds no card.
cairn_status *cn_cuda_load(cn_cuda_api *out_api);
cairn_status *cn_cublas_load(cn_cublas_api *out_api);
cairn_status *cn_nccl_load(cn_nccl_api *out_api);

// Null if `result` is success.
cairn_status *cn_cuda_status(const cn_cuda_api *api, const char *function, unsigned result);
#define CN_CUDA(api, function, ...) cn_cuda_status(api, #function, (api)->function(__VA_ARGS__))

// Retains the primary context of a card, which the process's other users of CUDA share.
cairn_status *cn_cuda_retain(const cn_cuda_api *api, int ordinal, int *out_device,
                             cn_cuda_context *out_context);
// Loads a cubin, a fat binary, or PTX that ends in a zero byte. An error has the log of the driver's
// compiler.
cairn_status *cn_cuda_load_module(const cn_cuda_api *api, const void *image, cn_cuda_module *out_module);
#endif
