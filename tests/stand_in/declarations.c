// Holds Cairn's declarations of CUDA, cuBLAS and NCCL to NVIDIA's own headers, where those are installed.
#include "runtime/gpu/cuda/api.h"
#include <stdio.h>
#include <string.h>

#if __has_include(<cuda.h>) && __has_include(<cublas_v2.h>) && __has_include(<nccl.h>)
#include <cublas_v2.h>
#include <cuda.h>
#include <nccl.h>

_Static_assert(sizeof(cn_nccl_id) == sizeof(ncclUniqueId), "ncclUniqueId");
_Static_assert(sizeof(CUuuid) == 16, "CUuuid");
#if CUDA_VERSION >= 13000
_Static_assert((int)CU_JIT_SPLIT_COMPILE == CN_CU_JIT_SPLIT_COMPILE, "CU_JIT_SPLIT_COMPILE");
#endif
#define cn_nccl_id ncclUniqueId

// The headers turn a function's name into that of its current version.
#define QUOTE(name) #name
#define CHECK_FUNCTION(result, name, version, parameters)                                                    \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);                  \
  if (strcmp(QUOTE(name), #name #version) != 0)                                                              \
    return printf("%s is not %s\n", #name #version, QUOTE(name)), 1;

int main(void) {
#define CONSTANT(name, value) _Static_assert((int)(name) == (value), #name);
#define DRIVER CHECK_FUNCTION
#define CUBLAS CHECK_FUNCTION
#define NCCL CHECK_FUNCTION
#include "runtime/gpu/cuda/api.def"
  return 0;
}
#else
enum { SKIPPED = 77 };
int main(void) { return SKIPPED; }
#endif
