// Whatever verifies is compiled and loaded, or refused. Nothing is run, since a program may loop for ever.
#include "cairn/compiler.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static cairn_compiler *compiler;
  if (!compiler)
    cairn_status_free(
        cairn_compiler_create(&(cairn_compiler_options){.allocator = modest_allocator()}, &compiler));
  cairn_program *program;
  cairn_compile_options options = {.unoptimized = size % 4 == 0};
  cairn_status_free(cairn_compile(compiler, (cairn_text){(const char *)data, size}, &options, &program));
  cairn_program_free(program);
  return 0;
}
