// The runtime's driver for NVIDIA cards. A queue is a stream, and a recording is a CUDA graph.
#include "runtime/gpu/cuda/card.h"
#include <string.h>

// Room for most launches on the stack.
enum { FEW_ARGUMENTS = 64 };

static cairn_status *read_facts(cn_gpu *gpu) {
  const cn_cuda_api *api = &gpu->api;
  int major, minor;
  CN_TRY(CN_CUDA(api, cuDeviceGetName, gpu->name, sizeof gpu->name - 1, gpu->device));
  CN_TRY(CN_CUDA(api, cuDeviceGetAttribute, &major, CN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                 gpu->device));
  CN_TRY(CN_CUDA(api, cuDeviceGetAttribute, &minor, CN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                 gpu->device));
  gpu->chip = major * 10 + minor;
  return NULL;
}

static void close_card(cn_gpu *gpu) {
  if (gpu->context) gpu->api.cuDevicePrimaryCtxRelease(gpu->device);
  gpu->allocator.release(gpu->allocator.self, gpu, sizeof *gpu);
}

static cairn_status *open_card(cairn_allocator allocator, int ordinal, cn_gpu **out_gpu) {
  *out_gpu = NULL;
  cn_gpu *gpu = allocator.allocate(allocator.self, sizeof *gpu);
  if (!gpu) return cn_out_of_memory();
  *gpu = (cn_gpu){allocator};
  cairn_status *status = cn_cuda_load(&gpu->api);
  if (!status) status = cn_cuda_retain(&gpu->api, ordinal, &gpu->device, &gpu->context);
  if (!status) status = read_facts(gpu);
  if (status)
    close_card(gpu);
  else
    *out_gpu = gpu;
  return status;
}

static const char *name_of(const cn_gpu *gpu) { return gpu->name; }
static int chip_of(const cn_gpu *gpu) { return gpu->chip; }

static cairn_status *allocate(cn_gpu *gpu, size_t size, uint64_t *out_address) {
  cn_cuda_address address = 0;
  cairn_status *status = CN_CUDA_ON_CARD(gpu, cuMemAlloc, &address, size ? size : 1);
  *out_address = address;
  return status;
}

static void release(cn_gpu *gpu, uint64_t address) {
  cairn_status_free(CN_CUDA_ON_CARD(gpu, cuMemFree, address));
}

// The driver finds the end of PTX by a zero byte, and reads a cubin in place, so it gets an aligned copy.
static cairn_status *load(cn_gpu *gpu, cairn_text code, cn_gpu_module **out_module) {
  char *image = gpu->allocator.allocate(gpu->allocator.self, code.size + 1);
  if (!image) return cn_out_of_memory();
  memcpy(image, code.data, code.size);
  image[code.size] = 0;
  cn_cuda_module module = NULL;
  cairn_status *status = CN_ON_CARD(gpu, cn_cuda_load_module(&gpu->api, image, &module));
  gpu->allocator.release(gpu->allocator.self, image, code.size + 1);
  *out_module = (cn_gpu_module *)module;
  return status;
}

static cairn_status *find_kernel(cn_gpu *gpu, cn_gpu_module *module, const char *name,
                                 cn_gpu_kernel **out_kernel) {
  cn_cuda_function function = NULL;
  cairn_status *status = CN_CUDA_ON_CARD(gpu, cuModuleGetFunction, &function, (cn_cuda_module)module, name);
  *out_kernel = (cn_gpu_kernel *)function;
  if (!status) return NULL;
  cairn_status *named = cn_error(status->code, "cannot load the kernel '%s': %s", name, status->cause);
  cairn_status_free(status);
  return named;
}

static void unload(cn_gpu *gpu, cn_gpu_module *module) {
  cairn_status_free(CN_CUDA_ON_CARD(gpu, cuModuleUnload, (cn_cuda_module)module));
}

// The stream does not wait for the default stream, on which the process's other users of CUDA may work.
static cairn_status *create_queue(cn_gpu *gpu, cn_gpu_queue **out_queue) {
  *out_queue = NULL;
  cn_gpu_queue *queue = gpu->allocator.allocate(gpu->allocator.self, sizeof *queue);
  if (!queue) return cn_out_of_memory();
  *queue = (cn_gpu_queue){gpu};
  cairn_status *status = CN_CUDA_ON_CARD(gpu, cuStreamCreate, &queue->stream, CN_CU_STREAM_NON_BLOCKING);
  if (status)
    gpu->allocator.release(gpu->allocator.self, queue, sizeof *queue);
  else
    *out_queue = queue;
  return status;
}

static cairn_status *destroy_queue(cn_gpu_queue *queue) {
  cn_cuda_free_cublas(queue);
  cn_cuda_free_staging(queue);
  return CN_CUDA(&queue->gpu->api, cuStreamDestroy, queue->stream);
}

static void free_queue(cn_gpu_queue *queue) {
  cn_gpu *gpu = queue->gpu;
  cairn_status_free(CN_ON_CARD(gpu, destroy_queue(queue)));
  gpu->allocator.release(gpu->allocator.self, queue, sizeof *queue);
}

// The driver takes from each slot as many of its first bytes as the parameter has.
static cairn_status *launch_kernel(cn_gpu_queue *queue, const cn_gpu_launch *launch) {
  cn_gpu *gpu = queue->gpu;
  size_t count = launch->slot_count, bytes = count * sizeof(void *);
  void *few[FEW_ARGUMENTS];
  void **arguments =
      count <= FEW_ARGUMENTS ? few : (void **)gpu->allocator.allocate(gpu->allocator.self, bytes);
  if (!arguments) return cn_out_of_memory();
  for (size_t i = 0; i < count; i++) arguments[i] = (void *)&launch->slots[i];
  const uint32_t *grid = launch->grid, *block = launch->block;
  cairn_status *status =
      CN_CUDA_ON_CARD(gpu, cuLaunchKernel, (cn_cuda_function)launch->kernel, grid[0], grid[1], grid[2],
                      block[0], block[1], block[2], 0, queue->stream, arguments, NULL);
  if (arguments != few) gpu->allocator.release(gpu->allocator.self, (void *)arguments, bytes);
  return status;
}

static cairn_status *upload(cn_gpu_queue *queue, uint64_t destination, const void *source, size_t size) {
  return CN_ON_CARD(queue->gpu, cn_cuda_upload(queue, destination, source, size));
}

static cairn_status *copy(cn_gpu_queue *queue, uint64_t destination, uint64_t source, size_t size) {
  return size ? CN_CUDA_ON_CARD(queue->gpu, cuMemcpyDtoDAsync, destination, source, size, queue->stream)
              : NULL;
}

static cairn_status *download(cn_gpu_queue *queue, void *destination, uint64_t source, size_t size) {
  return CN_ON_CARD(queue->gpu, cn_cuda_download(queue, destination, source, size));
}

static cairn_status *finish(cn_gpu_queue *queue) {
  return CN_CUDA_ON_CARD(queue->gpu, cuStreamSynchronize, queue->stream);
}

// The other modes would forbid allocating memory, in this thread or in all, until the capture ends.
static cairn_status *begin_recording(cn_gpu_queue *queue) {
  return CN_CUDA_ON_CARD(queue->gpu, cuStreamBeginCapture, queue->stream, CN_CU_STREAM_CAPTURE_MODE_RELAXED);
}

static cairn_status *instantiate(const cn_cuda_api *api, cn_cuda_stream stream,
                                 cn_cuda_executable *out_executable) {
  cn_cuda_graph graph;
  CN_TRY(CN_CUDA(api, cuStreamEndCapture, stream, &graph));
  cairn_status *status = CN_CUDA(api, cuGraphInstantiateWithFlags, out_executable, graph, 0);
  api->cuGraphDestroy(graph);
  return status;
}

static cairn_status *end_recording(cn_gpu_queue *queue, cn_gpu_recording **out_recording) {
  cn_cuda_executable executable = NULL;
  cairn_status *status = CN_ON_CARD(queue->gpu, instantiate(&queue->gpu->api, queue->stream, &executable));
  *out_recording = (cn_gpu_recording *)executable;
  return status;
}

static cairn_status *replay(cn_gpu_queue *queue, cn_gpu_recording *recording) {
  return CN_CUDA_ON_CARD(queue->gpu, cuGraphLaunch, (cn_cuda_executable)recording, queue->stream);
}

static void free_recording(cn_gpu_queue *queue, cn_gpu_recording *recording) {
  cairn_status_free(CN_CUDA_ON_CARD(queue->gpu, cuGraphExecDestroy, (cn_cuda_executable)recording));
}

static cairn_status *load_products(cn_gpu *gpu) { return cn_cublas_load(&gpu->cublas); }

static cairn_status *multiply(cn_gpu_queue *queue, const cn_gpu_product *product) {
  return CN_ON_CARD(queue->gpu, cn_cuda_multiply(queue, product));
}

const cn_gpu_driver cn_cuda_driver = {
    .open = open_card,
    .close = close_card,
    .name = name_of,
    .chip = chip_of,
    .allocate = allocate,
    .release = release,
    .load = load,
    .find_kernel = find_kernel,
    .unload = unload,
    .create_queue = create_queue,
    .free_queue = free_queue,
    .launch = launch_kernel,
    .upload = upload,
    .copy = copy,
    .download = download,
    .finish = finish,
    .begin_recording = begin_recording,
    .end_recording = end_recording,
    .replay = replay,
    .free_recording = free_recording,
    .load_products = load_products,
    .multiply = multiply,
    .links = &cn_nccl_links,
};
