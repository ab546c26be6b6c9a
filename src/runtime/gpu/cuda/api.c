// Loading NVIDIA's libraries, and turning their results into errors.
#include "runtime/gpu/cuda/api.h"
#include "support/arena.h"
#include "support/library.h"
#include <string.h>

static const cn_library_symbol driver_symbols[] = {
#define DRIVER(result, name, version, parameters) {#name #version, offsetof(cn_cuda_api, name)},
#include "runtime/gpu/cuda/api.def"
};
static const cn_library_symbol cublas_symbols[] = {
#define CUBLAS(result, name, version, parameters) {#name #version, offsetof(cn_cublas_api, name)},
#include "runtime/gpu/cuda/api.def"
};
static const cn_library_symbol nccl_symbols[] = {
#define NCCL(result, name, version, parameters) {#name #version, offsetof(cn_nccl_api, name)},
#include "runtime/gpu/cuda/api.def"
};

static const cn_library driver = {"the device 'cuda' needs NVIDIA's driver, for CUDA 12 or later",
                                  {"libcuda.so.1"},
                                  driver_symbols,
                                  CN_COUNT(driver_symbols)};
static const cn_library cublas = {"the feature 'cublas' needs cuBLAS 12 or 13",
                                  {"libcublas.so.13", "libcublas.so.12"},
                                  cublas_symbols,
                                  CN_COUNT(cublas_symbols)};
static const cn_library nccl = {
    "the feature 'nccl' needs NCCL 2", {"libnccl.so.2"}, nccl_symbols, CN_COUNT(nccl_symbols)};

cairn_status *cn_cublas_load(cn_cublas_api *out_api) { return cn_library_load(&cublas, out_api); }
cairn_status *cn_nccl_load(cn_nccl_api *out_api) { return cn_library_load(&nccl, out_api); }

static cairn_status *describe_error(const cn_cuda_api *api, cairn_code code, const char *subject,
                                    unsigned result, const char *log) {
  const char *name = NULL, *text = NULL;
  api->cuGetErrorName(result, &name);
  api->cuGetErrorString(result, &text);
  if (!name || !text) return cn_error(code, "%s failed with CUDA's error %u", subject, result);
  return cn_error(code, "%s failed: %s (%s)%s%s", subject, text, name, *log ? "\n" : "", log);
}

cairn_status *cn_cuda_status(const cn_cuda_api *api, const char *function, unsigned result) {
  if (!result) return NULL;
  cairn_code code = result == CN_CUDA_ERROR_OUT_OF_MEMORY ? CAIRN_OUT_OF_MEMORY : CAIRN_FAILED;
  return describe_error(api, code, function, result, "");
}

cairn_status *cn_cuda_load(cn_cuda_api *out_api) {
  CN_TRY(cn_library_load(&driver, out_api));
  unsigned result = out_api->cuInit(0);
  if (result == CN_CUDA_ERROR_STUB_LIBRARY)
    return cn_error(CAIRN_UNSUPPORTED,
                    "the libcuda.so.1 that was found is the toolkit's stub, not NVIDIA's driver");
  if (result == CN_CUDA_ERROR_NO_DEVICE)
    return cn_error(CAIRN_UNSUPPORTED, "the device 'cuda' needs an NVIDIA card, and the driver finds none");
  return result ? describe_error(out_api, CAIRN_UNSUPPORTED, "starting the CUDA driver", result, "") : NULL;
}

cairn_status *cn_cuda_retain(const cn_cuda_api *api, int ordinal, int *out_device,
                             cn_cuda_context *out_context) {
  int count;
  CN_TRY(CN_CUDA(api, cuDeviceGetCount, &count));
  if (ordinal < 0 || ordinal >= count)
    return cn_error(CAIRN_UNSUPPORTED, "there is no CUDA card number %d: the driver finds %d", ordinal,
                    count);
  CN_TRY(CN_CUDA(api, cuDeviceGet, out_device, ordinal));
  return CN_CUDA(api, cuDevicePrimaryCtxRetain, out_context, *out_device);
}

cairn_status *cn_cuda_load_module(const cn_cuda_api *api, const void *image, cn_cuda_module *out_module) {
  int version;
  CN_TRY(CN_CUDA(api, cuDriverGetVersion, &version));
  char log[4096] = "";
  unsigned options[] = {CN_CU_JIT_ERROR_LOG_BUFFER, CN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                        CN_CU_JIT_SPLIT_COMPILE};
  void *values[] = {log, (void *)(sizeof log - 1), NULL}; // No number of threads means one for each CPU.
  unsigned count = CN_COUNT(options) - (version < CN_SPLIT_COMPILE_VERSION);
  unsigned result = api->cuModuleLoadDataEx(out_module, image, count, options, values);
  for (size_t size = strlen(log); size && log[size - 1] == '\n';) log[--size] = 0;
  return result ? describe_error(api, CAIRN_FAILED, "loading the kernels", result, log) : NULL;
}
