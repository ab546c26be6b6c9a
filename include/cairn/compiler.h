// Compiling MLIR to programs that cairn/runtime.h can call.
#ifndef CAIRN_COMPILER_H
#define CAIRN_COMPILER_H
#include "cairn/linker.h"

CAIRN_BEGIN_API

// What is known about the target. It is immutable, so any number of threads may compile with one.
typedef struct cairn_compiler cairn_compiler;

// All zeros is the default.
typedef struct cairn_compiler_options {
  // "x86-64-v3" (AVX2), "x86-64-v4" (AVX-512) or "aarch64"; for C source also "scalar". The default is the
  // best that this machine runs. A CUDA chip such as "sm_90" may stand alone, or follow one of those after
  // "+".
  const char *target;
  cairn_allocator allocator;
  // Where tensors are computed: "cpu", "cuda" or "vulkan". The default is the CPU, unless `target` has a
  // chip.
  const char *device;
  // Optional modules of the runtime that programs may count on. With CAIRN_FEATURE_CUBLAS, CUDA leaves large
  // products to that library.
  cairn_features features;
} cairn_compiler_options;

// `options` may be null. This machine need not run the target, as long as the code is only saved.
cairn_status *cairn_compiler_create(const cairn_compiler_options *options, cairn_compiler **out_compiler);
// Programs outlive their compiler. Null is allowed.
void cairn_compiler_free(cairn_compiler *compiler);

// A transform script that takes the place of the default schedule for the ops that it matches. It is
// immutable, so any number of threads may compile with one.
typedef struct cairn_schedule cairn_schedule;

// `source` is MLIR text or bytecode with a sequence named @__transform_main. It is copied. `file_name` is for
// error messages, and may be null.
cairn_status *cairn_schedule_create(const cairn_compiler *compiler, cairn_text source, const char *file_name,
                                    cairn_schedule **out_schedule);
// Programs outlive their schedule, but specializers do not. Null is allowed.
void cairn_schedule_free(cairn_schedule *schedule);

// All zeros is the default.
typedef struct cairn_compile_options {
  const char *file_name; // For error messages.
  bool unoptimized;      // Lowers every op to plain scalar loops.
  bool profile;          // Times each kernel, for cairn/profile.h.
  bool checks_nans;      // A call fails if a NaN reaches a result, and the error names the op that made it.
  // Promises that the source outlives the program, which may then use the weights in bytecode where they lie.
  bool borrows_source;
  // If the module defines a function of this name, it is the only entry point. Otherwise each public one is.
  const char *entry;
  // A StableHLO entry point whose shapes are dynamic is compiled for the shapes of these, its first
  // arguments. Only an integer scalar's data is read, and may be null. If a shape depends on that value,
  // calls must repeat it.
  const cairn_tensor *arguments;
  size_t argument_count;
  // Refuses StableHLO whose shapes are then still dynamic, instead of compiling it for any size.
  bool needs_static_shapes;
  cairn_linker linker;
  const cairn_schedule *schedule; // May be null.
  // In a module with several partitions, each device is to take and give its own parts of the tensors, as
  // cairn/devices.h reports them. Otherwise all are whole.
  bool takes_shards;
  // Copies all constant weights into the layout that products read fastest, and not just the first 64 MiB.
  // That saves about a twentieth of each call. It is implied for a file with one target.
  bool packs_all_weights;
  // Called after each stage of the compiler, with the time that it took.
  void (*on_stage)(void *observer, const char *stage, double seconds);
  // Called with the machine code as assembly text, which lasts until this returns.
  void (*on_listing)(void *observer, cairn_text listing);
  void *observer;
  // Called, if the device is a GPU, with a report of which ops stay on the host and why, and of the transfers
  // inside loops. It lasts until this returns.
  void (*on_placement)(void *observer, cairn_text report);
} cairn_compile_options;

// `source` is MLIR text or bytecode, and is not needed afterwards unless it is borrowed. `options` may be
// null.
cairn_status *cairn_compile(const cairn_compiler *compiler, cairn_text source,
                            const cairn_compile_options *options, cairn_program **out_program);

// Saves the module as an executable for cairn/executable.h to load, with code for the target of each
// compiler. The file is replaced atomically. Custom calls are bound when it is loaded, so options->linker is
// not used.
cairn_status *cairn_compile_to_file(const cairn_compiler *const *compilers, size_t compiler_count,
                                    cairn_text source, const cairn_compile_options *options,
                                    const char *path);
// Saves a program that `compiler` made, for cairn_program_load_bytes. The caller releases the bytes to the
// compiler's allocator.
cairn_status *cairn_program_save_bytes(const cairn_compiler *compiler, const cairn_program *program,
                                       cairn_text *out_bytes);

// Writes the module as C source to `path`, and its header beside it. Their names start with that of the file.
// Large weights go to a third file, whose name is `path` with ".weights" added.
cairn_status *cairn_compile_to_c(const cairn_compiler *compiler, cairn_text source,
                                 const cairn_compile_options *options, const char *path);

// Writes the module as LLVM IR. One that holds only the llvm dialect is written as it is.
cairn_status *cairn_compile_to_llvm(const cairn_compiler *compiler, cairn_text source,
                                    const cairn_compile_options *options, const char *path);

// Writes the entry point as an ONNX model that TensorRT imports, or lists the ops that have no form there.
// With `prefers_einsum`, plain products are Einsum too. Past 2 GB, the weights go to `path` with ".data"
// added.
cairn_status *cairn_compile_to_onnx(const cairn_compiler *compiler, cairn_text source,
                                    const cairn_compile_options *options, bool prefers_einsum,
                                    const char *path);

// A module with dynamic shapes, and the programs that have been compiled from it so far. Any number of
// threads may use one.
typedef struct cairn_specializer cairn_specializer;

// Takes what cairn_compile does, but for options->arguments, and compiles nothing yet.
cairn_status *cairn_specializer_create(const cairn_compiler *compiler, cairn_text source,
                                       const cairn_compile_options *options,
                                       cairn_specializer **out_specializer);
// Also frees its programs. Null is allowed.
void cairn_specializer_free(cairn_specializer *specializer);
// Gives the entry point for a call with these arguments; its signature has the shapes of the results. It is
// compiled when the arguments' shapes, or integer scalars that decide a shape, are first seen.
cairn_status *cairn_specialize(cairn_specializer *specializer, const cairn_tensor *arguments, size_t count,
                               const cairn_entry **out_entry);

CAIRN_END_API
#endif
