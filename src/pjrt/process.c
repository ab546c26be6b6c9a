// The process's sessions. Each is made when it is first needed, so that a JAX which has Cairn
// installed but does not use it starts no thread.
#include "pjrt/process.h"
#include "cairn/executable.h"
#include "support/target.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static _Atomic(cairn_session *) sessions[CN_DEVICE_VULKAN + 1];
static cn_jax_device jax_device;
static cairn_linker jax_linker;

void cairn_process_set_jax_linker(const cairn_linker *linker) { jax_linker = *linker; }

cairn_linker cn_process_jax_linker(void) { return jax_linker; }

static void *allocate(void *self, size_t size) {
  (void)self;
  return cairn_process_allocate(size);
}

static void release(void *self, void *memory, size_t size) {
  (void)self;
  cairn_process_release(memory, size);
}

static const cairn_allocator recycler = {.allocate = allocate, .release = release};

cairn_status *cn_process_load(cairn_text bytes, cairn_program **out_program) {
  cairn_load_options options = {
      .weight_check = CAIRN_CHECK_AT_LOAD, .linker = jax_linker, .allocator = recycler};
  return cairn_program_load_bytes(bytes, &options, out_program);
}

cairn_status *cn_process_save(const cairn_program *program, cairn_text *out_bytes) {
  cairn_compiler *compiler;
  CN_TRY(cairn_compiler_create(&(cairn_compiler_options){.allocator = recycler}, &compiler));
  cairn_status *status = cairn_program_save_bytes(compiler, program, out_bytes);
  cairn_compiler_free(compiler);
  return status;
}

// Threads may race to make one. The loser frees its own.
static cairn_status *find_session(cn_device_kind device, cairn_session **out_session) {
  if (!sessions[device]) {
    cairn_session *made, *none = NULL;
    cairn_session_options options = {.allocator = recycler, .features = cn_device_feature(device)};
    if (device == CN_DEVICE_CUDA) options.features |= cairn_available_features() & ~CAIRN_FEATURE_VULKAN;
    CN_TRY(cairn_session_create(&options, &made));
    if (!atomic_compare_exchange_strong(&sessions[device], &none, made)) cairn_session_free(made);
  }
  *out_session = sessions[device];
  return NULL;
}

cairn_status *cairn_process_session(const char *device, cairn_session **out_session) {
  if (!device) return find_session(CN_DEVICE_CPU, out_session);
  cn_target target;
  CN_TRY(cn_target_find_for_device(device, NULL, &target));
  return find_session(target.device, out_session);
}

// JAX makes one client at a time.
cairn_status *cn_choose_jax_device(void) {
  if (jax_device.name) return NULL;
  const char *setting = getenv("CAIRN_DEVICE");
  cn_target target;
  CN_TRY(cn_target_find_for_device(setting && *setting ? setting : NULL, NULL, &target));
  cn_jax_device chosen = {cn_device_name(target.device)};
  if (target.device != CN_DEVICE_CPU) {
    CN_TRY(find_session(target.device, &chosen.session));
    CN_TRY(cairn_session_gpu(chosen.session, cn_device_feature(target.device), &chosen.gpu));
  }
  jax_device = chosen;
  return NULL;
}

cn_jax_device cn_process_jax_device(void) { return jax_device; }

// A session that has the device tells which chip and which libraries the code may count on.
static cairn_status *describe_device(cairn_session *session, cairn_compiler_options *options) {
  cn_target asked;
  CN_TRY(cn_target_find_for_device(options->device, NULL, &asked));
  if (asked.device == CN_DEVICE_CPU) return NULL;
  cairn_gpu *gpu;
  CN_TRY(cairn_session_gpu(session, cn_device_feature(asked.device), &gpu));
  options->target = cairn_gpu_target(gpu);
  options->features = cairn_session_features(session);
  return NULL;
}

static cairn_status *compile_for(const char *device, cairn_session *session, cairn_text source,
                                 const cairn_compile_options *options, cairn_program **out_program) {
  cairn_compiler_options wishes = {.allocator = recycler, .device = device};
  CN_TRY(describe_device(session, &wishes));
  cairn_compiler *compiler;
  CN_TRY(cairn_compiler_create(&wishes, &compiler));
  cairn_status *status = cairn_compile(compiler, source, options, out_program);
  cairn_compiler_free(compiler);
  return status;
}

cairn_status *cn_process_compile(cairn_text source, const cairn_compile_options *options,
                                 cairn_program **out_program) {
  return compile_for(jax_device.name, jax_device.session, source, options, out_program);
}

cairn_status *cairn_process_compile(cairn_text source, const char *file_name, const char *entry,
                                    bool optimize, bool checks_nans, const char *device,
                                    cairn_session *session, const cairn_linker *linker,
                                    cairn_program **out_program) {
  cairn_compile_options options = {.file_name = file_name,
                                   .unoptimized = !optimize,
                                   .checks_nans = checks_nans,
                                   .entry = entry,
                                   .linker = *linker};
  return compile_for(device, session, source, &options, out_program);
}

static void *allocate_result(void *results, size_t position, cairn_type type) {
  cairn_tensor *result = (cairn_tensor *)results + position;
  memcpy((int64_t *)result->type.shape, type.shape, type.rank * sizeof *type.shape);
  return result->data = cairn_process_allocate(cairn_type_bytes(type));
}

cairn_status *cairn_process_call(cairn_session *session, const cairn_entry *entry,
                                 const cairn_tensor *arguments, size_t argument_count, cairn_tensor *results,
                                 size_t result_count, const bool *on_gpu) {
  if (!session) CN_TRY(find_session(CN_DEVICE_CPU, &session));
  cairn_call_frame frame = {arguments,
                            argument_count,
                            results,
                            result_count,
                            cn_begin_interruptible(),
                            .allocate_result = allocate_result,
                            .self = results,
                            .arguments_on_gpu = on_gpu,
                            .results_on_gpu = on_gpu ? on_gpu + argument_count : NULL};
  cairn_status *status = cairn_call(session, entry, &frame);
  cn_end_interruptible(frame.cancellation);
  return status;
}

// The parent's session has no threads here, and another thread may have been in the middle of using it.
// Those for GPUs stay, and refuse the child's calls.
static void abandon_session(void) { sessions[CN_DEVICE_CPU] = NULL; }

__attribute__((constructor)) static void prepare_for_fork(void) {
  pthread_atfork(NULL, NULL, abandon_session);
}
