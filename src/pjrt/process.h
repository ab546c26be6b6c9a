// What JAX and `import cairn` share in a Python process: one session for each device, recycled memory,
// and Ctrl-C. JAX's interface and signal handlers leave no choice but to keep these in globals. All of it may
// be used from any thread, and in the child of a fork.
#ifndef CN_PJRT_PROCESS_H
#define CN_PJRT_PROCESS_H
#include "cairn/compiler.h"
#include "cairn/devices.h"
#include "cairn/gpu.h"
#include <pthread.h>

CAIRN_BEGIN_API

// Memory as from a cairn_allocator. Released blocks are kept for reuse, as fresh pages cost more than most
// kernels.
void *cairn_process_allocate(size_t size);
// Null is allowed.
void cairn_process_release(void *memory, size_t size);

// The process's own session for "cpu" (or null), "cuda" or "vulkan", which is made when it is first needed.
// It has all libraries for that device that load.
cairn_status *cairn_process_session(const char *device, cairn_session **out_session);

// `session` has the device. It may be null for the CPU.
cairn_status *cairn_process_compile(cairn_text source, const char *file_name, const char *entry,
                                    bool optimize, bool checks_nans, const char *device,
                                    cairn_session *session, const cairn_linker *linker,
                                    cairn_program **out_program);
// A null `session` is the process's own for the CPU. `on_gpu` is null, or covers the arguments and the
// results. A result with a dynamic size gets its sizes written into its shape, and memory from
// cairn_process_allocate.
cairn_status *cairn_process_call(cairn_session *session, const cairn_entry *entry,
                                 const cairn_tensor *arguments, size_t argument_count, cairn_tensor *results,
                                 size_t result_count, const bool *on_gpu);

// Lets SIGINT cancel the calls that `thread` makes. `is_wanted` is asked, on that thread, whenever the host
// has set a handler for the signal. Call this before any program.
void cairn_process_heed_interrupts(pthread_t thread, bool (*is_wanted)(void));
// Serves the custom calls of JAX's programs. Call this before JAX compiles one.
void cairn_process_set_jax_linker(const cairn_linker *linker);
// Makes a handler of `ffi_function`, which is written for XLA's foreign function interface.
cairn_status *cairn_process_bind_ffi(void *ffi_function, const cairn_call_site *site,
                                     cairn_handler *out_handler);
// Tells the other ranks of an MPI job, if there is one, that this one is ending.
void cairn_process_resign(void);

CAIRN_END_API

// Where JAX's arrays lie and its programs run.
typedef struct cn_jax_device {
  const char *name;
  // These two are null for the CPU, whose session starts with the first call.
  cairn_session *session;
  cairn_gpu *gpu;
} cn_jax_device;

// Opens the device that CAIRN_DEVICE names. The first choice lasts.
cairn_status *cn_choose_jax_device(void);
cn_jax_device cn_process_jax_device(void);

cairn_status *cn_process_join_world(cairn_world **out_world);
cairn_linker cn_process_jax_linker(void);
// For JAX's device.
cairn_status *cn_process_compile(cairn_text source, const cairn_compile_options *options,
                                 cairn_program **out_program);
// For a program from cn_process_compile. The bytes are from cairn_process_allocate.
cairn_status *cn_process_save(const cairn_program *program, cairn_text *out_bytes);
// The bytes must outlive the program, whose custom calls are JAX's.
cairn_status *cn_process_load(cairn_text bytes, cairn_program **out_program);

// For the calling thread's next call, or null. Each must be followed by cn_end_interruptible.
const cairn_cancellation *cn_begin_interruptible(void);
void cn_end_interruptible(const cairn_cancellation *used);
#endif
