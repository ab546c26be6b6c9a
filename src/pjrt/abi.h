// The part of PJRT's C interface, version 0.81, that the plugin uses.
//
// Every function takes one struct that holds its inputs and its outputs. Callers may pass longer structs than
// these, and these leave out trailing fields that the plugin has no use for.
#ifndef CN_PJRT_ABI_H
#define CN_PJRT_ABI_H
#include "cairn/base.h"
#include <stdbool.h>

enum { PJRT_MAJOR_VERSION = 0, PJRT_MINOR_VERSION = 81 };

// The plugin defines these.
typedef struct pjrt_client pjrt_client;
typedef struct pjrt_device pjrt_device;
typedef struct pjrt_error pjrt_error;
typedef struct pjrt_event pjrt_event;
typedef struct pjrt_buffer pjrt_buffer;
typedef struct pjrt_executable pjrt_executable;

typedef struct pjrt_header {
  size_t size;
  void *extensions;
} pjrt_header;

// A version is a header and two numbers.
enum { PJRT_VERSION_BYTES = sizeof(pjrt_header) + 2 * sizeof(int) };

// XLA's foreign function interface numbers its errors in the same way.
typedef enum pjrt_code {
  PJRT_CANCELLED = 1,
  PJRT_INVALID_ARGUMENT = 3,
  PJRT_RESOURCE_EXHAUSTED = 8,
  PJRT_UNIMPLEMENTED = 12,
  PJRT_INTERNAL = 13,
} pjrt_code;

typedef struct pjrt_list {
  const void *items;
  size_t count;
} pjrt_list;

// Most functions ask one thing of one object.
typedef struct pjrt_query {
  pjrt_header header;
  void *subject;
  union {
    bool flag;
    int number;
    size_t size;
    const void *object;
    cairn_text text;
    pjrt_list list;
    struct {
      size_t count;
      const void *items;
    } counted; // A list, the other way round.
    struct {
      size_t count;
      const void *items;
      const size_t *sizes;
    } lists;
    struct pjrt_lent {
      cairn_text bytes;
      void *owner;
      void (*release)(void *owner);
    } lent;
  } answer;
} pjrt_query;

enum { PJRT_INTEGER = 1, PJRT_INTEGER_LIST };

typedef struct pjrt_named_value {
  pjrt_header header;
  cairn_text name;
  int kind;
  pjrt_list value; // A single integer stands in place of the items.
} pjrt_named_value;

typedef struct pjrt_attributes_args {
  pjrt_header header;
  pjrt_list attributes;
} pjrt_attributes_args;

typedef struct pjrt_create_client_args {
  pjrt_header header;
  pjrt_list options;
  void *key_value_store[4];
  const pjrt_client *out_client;
} pjrt_create_client_args;

typedef struct pjrt_find_device_args {
  pjrt_header header;
  const pjrt_client *client;
  int id;
  const void *out_device;
} pjrt_find_device_args;

typedef struct pjrt_assign_devices_args {
  pjrt_header header;
  const pjrt_client *client;
  int replicas, partitions;
  size_t count;
  int *out_ids;
} pjrt_assign_devices_args;

// It takes over the error.
typedef struct pjrt_listener {
  void (*notify)(pjrt_error *error, void *self);
  void *self;
} pjrt_listener;

typedef struct pjrt_listen_args {
  pjrt_header header;
  pjrt_event *event;
  pjrt_listener listener;
} pjrt_listen_args;

// The lowest of the promises under which a buffer may use the host's memory until it is destroyed.
enum { PJRT_ZERO_COPY = 2 };

typedef struct pjrt_from_host_args {
  pjrt_header header;
  const pjrt_client *client;
  const void *data;
  int element;
  const int64_t *shape;
  size_t rank;
  const int64_t *byte_strides;
  size_t stride_count; // Zero for a row-major array.
  int promise;
  const pjrt_device *device, *memory; // One of them is null.
  void *layout;
  pjrt_event *out_done_with_data;
  pjrt_buffer *out_buffer;
} pjrt_from_host_args;

typedef struct pjrt_view_args {
  pjrt_header header;
  const pjrt_client *client;
  void *data;
  const int64_t *shape;
  size_t rank;
  int element;
  const struct pjrt_layout *layout;
  const pjrt_device *device;
  void (*release)(void *data, void *owner);
  void *owner;
  intptr_t stream;
  pjrt_buffer *out_buffer;
  const pjrt_device *memory;
} pjrt_view_args;

typedef struct pjrt_layout {
  pjrt_header header, order_header;
  const int64_t *minor_to_major;
  size_t rank;
  const void *tiles[2];
  size_t tile_count;
  int has_strides; // If so, they stand in place of the fields above.
} pjrt_layout;

typedef struct pjrt_to_host_args {
  pjrt_header header;
  pjrt_buffer *buffer;
  const pjrt_layout *layout;
  void *destination; // Null asks for the size.
  size_t size;
  pjrt_event *out_done;
} pjrt_to_host_args;

typedef struct pjrt_copy_args {
  pjrt_header header;
  pjrt_buffer *buffer;
  const pjrt_device *place;
  pjrt_buffer *out_copy;
} pjrt_copy_args;

typedef struct pjrt_program {
  pjrt_header header;
  char *code; // When the plugin is to fill it, null asks for the size.
  size_t size;
  cairn_text format;
} pjrt_program;

typedef struct pjrt_compile_args {
  pjrt_header header;
  const pjrt_client *client;
  const pjrt_program *program;
  cairn_text options;
  pjrt_executable *out_executable;
} pjrt_compile_args;

typedef struct pjrt_deserialize_args {
  pjrt_header header;
  const pjrt_client *client;
  cairn_text bytes;
  pjrt_executable *out_executable;
  cairn_text options;
} pjrt_deserialize_args;

typedef struct pjrt_optimized_program_args {
  pjrt_header header;
  const pjrt_executable *executable;
  pjrt_program *program;
} pjrt_optimized_program_args;

typedef struct pjrt_memory_use_args {
  pjrt_header header;
  pjrt_executable *executable;
  struct pjrt_memory_use {
    int64_t code, arguments, results, aliased, temporary;
  } out_device, out_host;
  int64_t out_peak;
} pjrt_memory_use_args;

typedef struct pjrt_execute_options {
  pjrt_header header;
  void *senders, *receivers;
  size_t sender_count, receiver_count;
  int launch;
  const int64_t *kept_arguments; // Those that may not be donated.
  size_t kept_count;
} pjrt_execute_options;

// The lists have one item for each device.
typedef struct pjrt_execute_args {
  pjrt_header header;
  pjrt_executable *executable;
  const pjrt_execute_options *options;
  pjrt_buffer *const *const *arguments;
  size_t device_count, argument_count;
  pjrt_buffer **const *out_results;
  pjrt_event **out_done;     // Optional.
  const pjrt_device *device; // Optional: where a program for one device is to run.
} pjrt_execute_args;

typedef void (*pjrt_function)(void);

// The functions are in the order of functions.def.
typedef struct pjrt_api {
  pjrt_header header, version_header;
  int major_version, minor_version;
  pjrt_function functions[];
} pjrt_api;
#endif
