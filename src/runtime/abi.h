// The contract between generated code and the runtime.
//
// Code holds no absolute address: it reaches constants, memory and the runtime through its execution
// context, so the same bytes run wherever they are mapped. Saved executables have the offsets of these
// structs in their code, so the structs only ever grow at their ends.
#ifndef CN_ABI_H
#define CN_ABI_H
#include "cairn/base.h"
#include <stdatomic.h>
#include <stdbool.h>

typedef struct cn_execution_context cn_execution_context;

// Every function that the runtime calls has this type, under the platform's C convention. Argument i is in
// slots[i]: a memref as its address, a scalar in the low bytes. An entry point's first argument, the context,
// takes no slot, and neither does the first argument of a parallel body, which is `task`.
typedef void cn_function(cn_execution_context *context, const uint64_t *slots, int64_t task);

typedef struct cn_imports {
  // Calls body(its thread's context, slots, task) once for each task below `count`, and waits for them all.
  void (*parallel)(cn_execution_context *context, cn_function *body, const uint64_t *slots, int64_t count);
  // Records the call's error. The first one wins.
  void (*set_error)(cn_execution_context *context, const char *message, size_t size);
  // Runs the image's custom call number `site` on operands in slots. Returns false once it has set an error.
  bool (*custom_call)(cn_execution_context *context, int64_t site, uint64_t *slots);
  void *(*copy)(void *destination, const void *source, size_t size);
} cn_imports;

// One for each thread that takes part in a call. They differ only in `scratch`.
struct cn_execution_context {
  const cn_imports *imports;
  void (*const *library)(void); // The C math functions that the image names, in its order.
  const void *const *constants; // The image's constants, in its order.
  void *const *outputs;         // The caller's buffer for each result.
  char *arena;                  // The call's planned memory, aligned to 64 bytes.
  char *scratch;                // This thread's own memory, aligned to 64 bytes.
  const atomic_int *cancelled;  // Non-zero asks long loops to end the call.
  struct cn_call *call;         // Private to the runtime.
};

_Static_assert(offsetof(cn_imports, copy) == 24 && offsetof(cn_execution_context, cancelled) == 48,
               "executables that users have saved rely on these offsets");
#endif
