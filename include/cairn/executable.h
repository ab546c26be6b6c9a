// Loading programs that `cairn compile` or cairn_compile_to_file saved. This links without the compiler.
//
// An executable holds native code. Its checksums catch damage, not malice: load only what you would trust as
// a shared library.
#ifndef CAIRN_EXECUTABLE_H
#define CAIRN_EXECUTABLE_H
#include "cairn/linker.h"

CAIRN_BEGIN_API

// When the weights are compared with their checksums, which reads them all. The rest is checked at once.
typedef enum cairn_weight_check {
  CAIRN_CHECK_AT_FIRST_CALL, // On the session's threads. While they are damaged, every call fails.
  CAIRN_CHECK_AT_LOAD,
  CAIRN_CHECK_NEVER,
} cairn_weight_check;

// All zeros is the default.
typedef struct cairn_load_options {
  const char *target; // The default is the best of the file's targets that this machine runs.
  cairn_weight_check weight_check;
  cairn_linker linker;
  cairn_allocator allocator;
} cairn_load_options;

// The weights are mapped, not read, so processes share them. Until the program is freed, the file may be
// removed or replaced by another, but not written to. `options` may be null.
cairn_status *cairn_program_load(const char *path, const cairn_load_options *options,
                                 cairn_program **out_program);
// For an executable that is in memory, aligned to 8 bytes at least; 64 is fastest. It must outlive the
// program.
cairn_status *cairn_program_load_bytes(cairn_text bytes, const cairn_load_options *options,
                                       cairn_program **out_program);

CAIRN_END_API
#endif
