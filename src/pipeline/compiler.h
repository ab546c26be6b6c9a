// The compiler beyond its public API.
#ifndef CN_COMPILER_H
#define CN_COMPILER_H
#include "cairn/compiler.h"
#include "support/target.h"

struct cairn_compiler {
  cairn_allocator allocator;
  cn_target target;
};

// Like cairn_compile, for the module in `chunk`, a stretch of `source` that starts a line.
cairn_status *cn_compile_chunk(const cairn_compiler *compiler, cairn_text source, cairn_text chunk,
                               const cairn_compile_options *options, cairn_program **out_program);
#endif
