// The process's compiler and session. Each is made when it is first needed, so that a JAX which has Cairn
// installed but does not use it starts no thread.
#include "pjrt/process.h"
#include "cairn/executable.h"
#include "support/status.h"
#include <stdatomic.h>
#include <string.h>

static _Atomic(cairn_compiler *) shared_compiler;
static _Atomic(cairn_session *) shared_session;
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
  return cairn_program_save_bytes(shared_compiler, program, out_bytes);
}

// Threads may race to make these. The loser frees its own.
cairn_status *cn_process_compile(cairn_text source, const cairn_compile_options *options,
                                 cairn_program **out_program) {
  if (!shared_compiler) {
    cairn_compiler *compiler, *none = NULL;
    CN_TRY(cairn_compiler_create(&(cairn_compiler_options){.allocator = recycler}, &compiler));
    if (!atomic_compare_exchange_strong(&shared_compiler, &none, compiler)) cairn_compiler_free(compiler);
  }
  return cairn_compile(shared_compiler, source, options, out_program);
}

cairn_status *cn_process_session(cairn_session **out_session) {
  if (!shared_session) {
    cairn_session *made, *none = NULL;
    cairn_session_options options = {.allocator = recycler, .features = cairn_available_features()};
    CN_TRY(cairn_session_create(&options, &made));
    if (!atomic_compare_exchange_strong(&shared_session, &none, made)) cairn_session_free(made);
  }
  *out_session = shared_session;
  return NULL;
}

cairn_status *cairn_process_compile(cairn_text source, const char *file_name, const char *entry,
                                    bool optimize, bool checks_nans, const cairn_linker *linker,
                                    cairn_program **out_program) {
  cairn_compile_options options = {.file_name = file_name,
                                   .unoptimized = !optimize,
                                   .checks_nans = checks_nans,
                                   .entry = entry,
                                   .linker = *linker};
  return cn_process_compile(source, &options, out_program);
}

static void *allocate_result(void *results, size_t position, cairn_type type) {
  cairn_tensor *result = (cairn_tensor *)results + position;
  memcpy((int64_t *)result->type.shape, type.shape, type.rank * sizeof *type.shape);
  return result->data = cairn_process_allocate(cairn_type_bytes(type));
}

cairn_status *cairn_process_call(cairn_session *session, const cairn_entry *entry,
                                 const cairn_tensor *arguments, size_t argument_count, cairn_tensor *results,
                                 size_t result_count) {
  if (!session) CN_TRY(cn_process_session(&session));
  cairn_call_frame frame = {arguments,      argument_count,           results,
                            result_count,   cn_begin_interruptible(), .allocate_result = allocate_result,
                            .self = results};
  cairn_status *status = cairn_call(session, entry, &frame);
  cn_end_interruptible(frame.cancellation);
  return status;
}

// The parent's session has no threads here, and another thread may have been in the middle of using it.
static void abandon_session(void) { shared_session = NULL; }

__attribute__((constructor)) static void prepare_for_fork(void) {
  pthread_atfork(NULL, NULL, abandon_session);
}
