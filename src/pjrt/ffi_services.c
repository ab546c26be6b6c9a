// What a handler of XLA's foreign function interface may ask of its caller.
#include "pjrt/ffi_abi.h"
#include "pjrt/process.h"
#include "support/status.h"
#include "support/target.h"
#include <semaphore.h>
#include <stdlib.h>

struct ffi_future {
  sem_t is_ready;
  cairn_status *error;
};

static cairn_status *create_error(ffi_service_args *call) {
  bool is_invalid = call->create_error.code == PJRT_INVALID_ARGUMENT;
  return cairn_status_create(is_invalid ? CAIRN_INVALID_ARGUMENT : CAIRN_FAILED, call->create_error.message);
}

static cairn_status *error_message(ffi_service_args *call) {
  call->error.out_message = call->error.error->cause;
  return NULL;
}

static cairn_status *destroy_error(ffi_service_args *call) {
  cairn_status_free(call->error.error);
  return NULL;
}

static cairn_status *refuse(ffi_service_args *call) {
  (void)call;
  return cn_error(CAIRN_UNSUPPORTED, "Cairn gives handlers no state, user data, stream or run id");
}

static cairn_status *allocate(ffi_service_args *call) {
  if (call->allocate.alignment > CN_CACHE_LINE)
    return cn_error(CAIRN_UNSUPPORTED, "scratch memory is aligned to at most %d bytes", CN_CACHE_LINE);
  call->allocate.out_memory = cairn_process_allocate(call->allocate.size);
  return call->allocate.out_memory ? NULL : cn_out_of_memory();
}

static cairn_status *release(ffi_service_args *call) {
  cairn_process_release(call->release.memory, call->release.size);
  return NULL;
}

// The handler's pool is its own thread.
static cairn_status *schedule(ffi_service_args *call) {
  call->schedule.run(call->schedule.data);
  return NULL;
}

static cairn_status *thread_count(ffi_service_args *call) {
  *call->threads.out_count = 1;
  return NULL;
}

static cairn_status *create_future(ffi_service_args *call) {
  call->future.future = calloc(1, sizeof(ffi_future));
  if (!call->future.future) return cn_out_of_memory();
  sem_init(&call->future.future->is_ready, 0, 0);
  return NULL;
}

static cairn_status *fulfil_future(ffi_service_args *call) {
  sem_post(&call->future.future->is_ready);
  return NULL;
}

static cairn_status *fail_future(ffi_service_args *call) {
  call->future.future->error = call->future.error;
  return fulfil_future(call);
}

cairn_status *cn_ffi_await(ffi_future *future) {
  while (sem_wait(&future->is_ready)) continue; // A signal ends the wait early.
  cairn_status *error = future->error;
  sem_destroy(&future->is_ready);
  free(future);
  return error;
}

static cairn_status *device_number(ffi_service_args *call) {
  call->device.out_number = 0;
  return NULL;
}

const ffi_api cn_ffi_api = {
    .header = {sizeof(ffi_api)},
    .version_header = {PJRT_VERSION_BYTES},
    .major_version = FFI_MAJOR_VERSION,
    .minor_version = FFI_MINOR_VERSION,
    .create_error = create_error,
    .error_message = error_message,
    .destroy_error = destroy_error,
    .register_handler = refuse,
    .stream = refuse,
    .register_type = refuse,
    .user_data = refuse,
    .set_state = refuse,
    .get_state = refuse,
    .allocate = allocate,
    .release = release,
    .schedule = schedule,
    .thread_count = thread_count,
    .create_future = create_future,
    .fulfil_future = fulfil_future,
    .fail_future = fail_future,
    .run_id = refuse,
    .device_number = device_number,
};
