// The part of XLA's foreign function interface, version 0.3, that a caller of handlers needs.
#ifndef CN_PJRT_FFI_ABI_H
#define CN_PJRT_FFI_ABI_H
#include "pjrt/abi.h"

enum { FFI_MAJOR_VERSION = 0, FFI_MINOR_VERSION = 3, FFI_EXECUTE_STAGE = 3, FFI_BUFFER = 1 };
enum { FFI_ARRAY = 1, FFI_DICTIONARY, FFI_SCALAR, FFI_STRING };

typedef struct ffi_buffer {
  pjrt_header header;
  int element;
  void *data;
  size_t rank;
  const int64_t *shape;
} ffi_buffer;

typedef struct ffi_buffers {
  pjrt_header header;
  size_t count;
  const int *kinds;
  ffi_buffer *const *items;
} ffi_buffers;

typedef struct ffi_scalar {
  int element;
  const void *data;
} ffi_scalar;

typedef struct ffi_array {
  int element;
  size_t count;
  const void *data;
} ffi_array;

// Sorted by name. A string is a cairn_text.
typedef struct ffi_attrs {
  pjrt_header header;
  size_t count;
  int *kinds;
  const cairn_text **names;
  const void **values;
} ffi_attrs;

// The caller chooses what errors and futures are.
typedef struct ffi_future ffi_future;

typedef struct ffi_frame {
  pjrt_header header;
  const struct ffi_api *api;
  void *context;
  int stage;
  ffi_buffers arguments, results;
  ffi_attrs attrs;
  ffi_future *out_future; // Set by a handler that finishes later.
} ffi_frame;

typedef cairn_status *ffi_handler(ffi_frame *frame);

// The functions that handlers call each take one struct, as PJRT's do.
typedef struct ffi_service_args {
  pjrt_header header;
  union {
    struct {
      const char *message;
      pjrt_code code;
    } create_error;
    struct {
      cairn_status *error;
      const char *out_message;
    } error;
    struct {
      void *context;
      size_t size, alignment;
      void *out_memory;
    } allocate;
    struct {
      void *context;
      size_t size;
      void *memory;
    } release;
    struct {
      void *context;
      void (*run)(void *data);
      void *data;
    } schedule;
    struct {
      void *context;
      int64_t *out_count;
    } threads;
    struct {
      ffi_future *future;
      cairn_status *error;
    } future;
    struct {
      void *context;
      int32_t out_number;
    } device;
  };
} ffi_service_args;

typedef cairn_status *ffi_service(ffi_service_args *call);

typedef struct ffi_api {
  pjrt_header header, version_header;
  int major_version, minor_version;
  const void *internal;
  ffi_service *create_error, *error_message, *destroy_error, *register_handler, *stream, *register_type,
      *user_data, *set_state, *get_state, *allocate, *release, *schedule, *thread_count, *create_future,
      *fulfil_future, *fail_future, *run_id, *device_number;
} ffi_api;

extern const ffi_api cn_ffi_api;
// Waits for the future, frees it, and returns its error.
cairn_status *cn_ffi_await(ffi_future *future);
#endif
