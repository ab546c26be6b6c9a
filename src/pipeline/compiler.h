// The compiler beyond its public API.
#ifndef CN_COMPILER_H
#define CN_COMPILER_H
#include "cairn/compiler.h"
#include "ir/pass.h"
#include "runtime/image.h"
#include "support/target.h"

struct cn_op;

struct cairn_compiler {
  cairn_allocator allocator;
  cn_target target;
  // Optional. Shown the module, with the compile's observer, once it is divided into kernels.
  void (*on_kernels)(void *observer, struct cn_op *module);
};

// An image that is not loaded, and all the memory that it refers to but a borrowed source.
typedef struct cn_compiled {
  cn_image image;
  cn_arena arena;
} cn_compiled;

// Compiles the module in `chunk`, a stretch of `source` that starts a line. Whatever happens, the caller
// frees out_compiled->arena.
cairn_status *cn_compile_image(const cairn_compiler *compiler, cairn_text source, cairn_text chunk,
                               const cairn_compile_options *options, cn_compiled *out_compiled);
// Like cairn_compile, for such a chunk.
cairn_status *cn_compile_chunk(const cairn_compiler *compiler, cairn_text source, cairn_text chunk,
                               const cairn_compile_options *options, cairn_program **out_program);

// Fails if the compiler is for a GPU, which `what`, such as "C source", is not.
cairn_status *cn_refuse_gpu(const cairn_compiler *compiler, const char *what);

// Turns a module in the form that the back end accepts into something other than machine code.
typedef struct cn_translator {
  cairn_status *(*run)(void *self, const cn_pass_manager *manager, cn_op *module);
  void *self;
  bool (*takes_as_it_is)(const cn_op *module); // Optional. Such a module skips the pipeline.
  const cn_pass *first_skipped;                // Optional. The pipeline ends ahead of this pass.
} cn_translator;
cairn_status *cn_translate(const cairn_compiler *compiler, cairn_text source,
                           const cairn_compile_options *options, cn_translator translator);
// Gives options->on_listing the PTX or the SPIR-V of all kernels, as one module.
cairn_status *cn_list_kernels(const cairn_compiler *compiler, cairn_text source,
                              const cairn_compile_options *options);
#endif
