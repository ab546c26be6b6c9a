// The driver's cards, contexts, modules and launches.
#include "stand_in.h"
#include "support/text.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CARDS = 8, DEEPEST_STACK = 8, MOST_SHARED_BYTES = 227 << 10 };

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int depth, card_count;
static const char *current_call;
static context contexts[MOST_CARDS];
static _Thread_local context *stack[DEEPEST_STACK];
static _Thread_local size_t stack_size;

static int setting(const char *name, int otherwise) {
  const char *text = getenv(name);
  return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static int chip(void) { return setting("STAND_IN_CHIP", 90); }

int begin_call(const char *name) {
  pthread_mutex_lock(&lock);
  if (depth) return depth++;
  current_call = name;
  const char *path = getenv("STAND_IN_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (log) fprintf(log, "%s\n", name), fclose(log);
  return depth++;
}

void end_call(const int *outer_depth) {
  depth = *outer_depth;
  pthread_mutex_unlock(&lock);
}

unsigned refuse(unsigned error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "stand-in: %s: ", current_call);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  return error;
}

unsigned cuGetErrorName(unsigned error, const char **out_name) {
#define NAME_IF(name, number, text) error == (number) ? "CUDA_ERROR_" #name:
  *out_name = CUDA_ERRORS(NAME_IF) NULL;
  return *out_name ? 0 : INVALID_VALUE;
}

unsigned cuGetErrorString(unsigned error, const char **out_text) {
#define TEXT_IF(name, number, text) error == (number) ? (text):
  *out_text = CUDA_ERRORS(TEXT_IF) NULL;
  return *out_text ? 0 : INVALID_VALUE;
}

unsigned cuInit(unsigned flags) {
  SERIALISED;
  int count = setting("STAND_IN_CARDS", 4);
  REQUIRE(!flags && count <= MOST_CARDS, INVALID_VALUE, "flags are given, or there are too many cards");
  card_count = count;
  return count ? 0 : NO_DEVICE;
}

unsigned cuDriverGetVersion(int *out_version) {
  *out_version = 13000;
  return 0;
}

static unsigned check_card(int device) {
  REQUIRE(card_count, NOT_INITIALIZED, "cuInit has not succeeded");
  REQUIRE(device >= 0 && device < card_count, INVALID_DEVICE, "there is no card %d", device);
  return 0;
}

unsigned cuDeviceGetCount(int *out_count) {
  SERIALISED;
  *out_count = card_count;
  return check_card(0);
}

unsigned cuDeviceGet(int *out_device, int ordinal) {
  SERIALISED;
  *out_device = ordinal;
  return check_card(ordinal);
}

unsigned cuDeviceGetName(char *out_name, int size, int device) {
  SERIALISED;
  snprintf(out_name, size, "Stand-in on the CPU");
  return check_card(device);
}

// CUDA_VISIBLE_DEVICES may name the first card.
static int physical_card(int device) { return setting("CUDA_VISIBLE_DEVICES", 0) + device; }

unsigned cuDeviceGetUuid_v2(struct CUuuid_st *out_sixteen_bytes, int device) {
  SERIALISED;
  memset(out_sixteen_bytes, 1 + physical_card(device), 16);
  return check_card(device);
}

unsigned cuDeviceGetAttribute(int *out_value, unsigned attribute, int device) {
  SERIALISED;
  bool is_major = attribute == CN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  REQUIRE(is_major || attribute == CN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, INVALID_VALUE,
          "unknown attribute");
  *out_value = is_major ? chip() / 10 : chip() % 10;
  return check_card(device);
}

unsigned cuDevicePrimaryCtxRetain(cn_cuda_context *out_context, int device) {
  SERIALISED;
  PASS_ON(check_card(device));
  contexts[device].card = physical_card(device);
  contexts[device].retained++;
  *out_context = &contexts[device];
  return 0;
}

// A card would free what is left. Here it counts as a leak, and ends the process so that no test overlooks
// it.
unsigned cuDevicePrimaryCtxRelease_v2(int device) {
  SERIALISED;
  PASS_ON(check_card(device));
  context *self = &contexts[device];
  REQUIRE(self->retained, INVALID_CONTEXT, "the context is not retained");
  if (--self->retained) return 0;
  size_t allocations = memory_count_regions(self);
  if (!self->fault && (self->objects || allocations)) {
    refuse(0, "%zu allocations and %d other objects are left", allocations, self->objects);
    abort();
  }
  self->fault = 0;
  return 0;
}

unsigned cuCtxPushCurrent_v2(cn_cuda_context pushed) {
  SERIALISED;
  REQUIRE(pushed && pushed->retained, INVALID_CONTEXT, "the context is not retained");
  REQUIRE(stack_size < DEEPEST_STACK, INVALID_VALUE, "contexts are pushed and never popped");
  stack[stack_size++] = pushed;
  return 0;
}

unsigned cuCtxPopCurrent_v2(cn_cuda_context *out_context) {
  SERIALISED;
  REQUIRE(stack_size, INVALID_CONTEXT, "no context is current");
  *out_context = stack[--stack_size];
  return 0;
}

context *current_context(void) { return stack_size ? stack[stack_size - 1] : NULL; }

unsigned check_context(const context *owner) {
  REQUIRE(stack_size, INVALID_CONTEXT, "no context is current");
  REQUIRE(!owner || owner == current_context(), INVALID_HANDLE, "the object belongs to another context");
  return 0;
}

static void free_module(ptx_module *module) {
  for (size_t i = 0; i < module->globals.count; i++) memory_forget(module->globals.items[i]);
  cn_arena_free(&module->arena);
  free(module);
}

static void write_log(const char *text, unsigned option_count, const unsigned *options, void **values) {
  char *log = NULL;
  size_t size = 0;
  for (unsigned i = 0; i < option_count; i++)
    if (options[i] == CN_CU_JIT_ERROR_LOG_BUFFER)
      log = values[i];
    else if (options[i] == CN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      size = (unsigned)(uintptr_t)values[i];
  if (log) snprintf(log, size, "%s\n", text);
}

unsigned cuModuleLoadDataEx(cn_cuda_module *out_module, const void *image, unsigned option_count,
                            unsigned *options, void **values) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  ptx_module *module = malloc(sizeof *module);
  *module = (ptx_module){cn_arena_make(cairn_system_allocator()), .context = current_context()};
  cairn_status *status = ptx_read(module, image);
  if (!status && module->chip > chip())
    status = cn_error(CAIRN_FAILED, "sm_%d is newer than the card", module->chip);
  if (status) {
    write_log(status->cause, option_count, options, values);
    cairn_status_free(status);
    free_module(module);
    return INVALID_PTX;
  }
  module->context->objects++;
  *out_module = module;
  return 0;
}

unsigned cuModuleGetFunction(cn_cuda_function *out_function, cn_cuda_module module, const char *name) {
  SERIALISED;
  PASS_ON(check_context(module->context));
  for (size_t i = 0; i < module->kernels.count; i++)
    if (cn_text_is(module->kernels.items[i]->name, name)) return *out_function = module->kernels.items[i], 0;
  return NOT_FOUND;
}

unsigned cuModuleUnload(cn_cuda_module module) {
  SERIALISED;
  PASS_ON(check_context(module->context));
  unsigned error = drain_context(module->context);
  module->context->objects--;
  free_module(module);
  return error;
}

unsigned cuFuncSetAttribute(cn_cuda_function function, unsigned attribute, int value) {
  SERIALISED;
  REQUIRE(attribute == CN_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, INVALID_VALUE,
          "unknown attribute");
  REQUIRE(value >= 0 && function->shared_bytes + value <= MOST_SHARED_BYTES, INVALID_VALUE,
          "too much shared memory");
  function->most_dynamic_bytes = value;
  return check_context(function->module->context);
}

// The parameters follow the launch.
static unsigned run_launch(const void *data) {
  ptx_launch launch = *(const ptx_launch *)data;
  launch.parameters = (char *)data + sizeof launch;
  cairn_status *fault = ptx_run(&launch);
  unsigned error = fault ? refuse(LAUNCH_FAILED, "%s", fault->cause) : 0;
  cairn_status_free(fault);
  return error;
}

unsigned cuLaunchKernel(cn_cuda_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        cn_cuda_stream queue, void **arguments, void **extra) {
  SERIALISED;
  PASS_ON(check_context(function->module->context));
  uint64_t threads = (uint64_t)block_x * block_y * block_z;
  REQUIRE(grid_x - 1 < INT32_MAX && grid_y - 1 < UINT16_MAX && grid_z - 1 < UINT16_MAX, INVALID_VALUE,
          "a grid of %u x %u x %u", grid_x, grid_y, grid_z);
  REQUIRE(threads && threads <= function->most_threads && threads <= MOST_THREADS && block_z <= 64,
          INVALID_VALUE, "a block of %u x %u x %u", block_x, block_y, block_z);
  REQUIRE(shared_bytes <= function->most_dynamic_bytes && !extra, INVALID_VALUE,
          "too much shared memory, or extras");
  size_t size = sizeof(ptx_launch) + function->parameter_bytes;
  ptx_launch *launch = calloc(size, 1);
  *launch = (ptx_launch){function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
  for (size_t i = 0; i < function->parameters.count; i++) {
    ptx_parameter parameter = function->parameters.items[i];
    memcpy((char *)(launch + 1) + parameter.offset, arguments[i], parameter.size);
  }
  unsigned error = enqueue(queue, run_launch, launch, size);
  free(launch);
  return error;
}
