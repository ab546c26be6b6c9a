// What the compiler and the runtime share: text, errors and memory.
#ifndef CAIRN_BASE_H
#define CAIRN_BASE_H
#include <stddef.h>
#include <stdint.h>

// What stands between these two has C linkage, and is visible outside a shared library.
#ifdef __cplusplus
#define CAIRN_BEGIN_API _Pragma("GCC visibility push(default)") extern "C" {
#define CAIRN_END_API                                                                                        \
  }                                                                                                          \
  _Pragma("GCC visibility pop")
#else
#define CAIRN_BEGIN_API _Pragma("GCC visibility push(default)")
#define CAIRN_END_API _Pragma("GCC visibility pop")
#endif

CAIRN_BEGIN_API

// Borrowed bytes. They need not end in a zero byte.
typedef struct cairn_text {
  const char *data;
  size_t size;
} cairn_text;

typedef enum cairn_code {
  CAIRN_OK,
  CAIRN_INVALID_ARGUMENT, // The program, a file or an argument is wrong.
  CAIRN_UNSUPPORTED,      // The input is valid, but Cairn or this machine cannot run it.
  CAIRN_OUT_OF_MEMORY,
  CAIRN_CANCELLED,
  CAIRN_FAILED, // The program ran and reported an error, or the system refused a request.
} cairn_code;

// An error. Null means success; whoever receives another value frees it.
typedef struct cairn_status cairn_status;

// For a host's own errors. It copies `cause`, and never returns null.
cairn_status *cairn_status_create(cairn_code code, const char *cause);
cairn_code cairn_status_code(const cairn_status *status);
// Ready to show: "file:line:column: error: cause", then the source line and a caret, where those are known.
const char *cairn_status_message(const cairn_status *status);
void cairn_status_free(cairn_status *status);

// A source of memory. Both functions may be called from any thread.
typedef struct cairn_allocator {
  void *self;
  // Returns uninitialised memory aligned to 64 bytes, or null.
  void *(*allocate)(void *self, size_t size);
  // `size` is the size that was asked for.
  void (*release)(void *self, void *memory, size_t size);
} cairn_allocator;

// The C heap, with huge pages for large blocks.
cairn_allocator cairn_system_allocator(void);

CAIRN_END_API
#endif
