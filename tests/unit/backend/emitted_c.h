// Turns many of the harness's programs into one library, by way of C.
#ifndef BACKEND_EMITTED_C_H
#define BACKEND_EMITTED_C_H
#include "dialect/func/build.h"
#include "pipeline/passes.h"
#include "support/file.h"
#include "target/c/write.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Gives each symbol of `program` the prefix pNUMBER_.
static void append_renamed(cn_buffer *all, const char *program, size_t number) {
  for (const char *at; (at = strchr(program, '@')); program = at + 1)
    cn_buffer_format(all, "%.*s@p%zu_", (int)(at - program), program, number);
  cn_buffer_append(all, cn_text(program));
}

static void describe_entries(cn_op *module) {
  CN_EACH_OP(op, cn_op_body(module, 0)) {
    if (!cn_op_attr(op, "rt.signature")) continue;
    cn_types inputs = cn_function_inputs(op);
    cn_types arguments = {inputs.items + 1, inputs.count - 1};
    cn_op_set_attr(op, "rt.signature",
                   cn_type_attr(cn_function_type(cn_op_context(op), arguments, CN_NO_TYPES)));
  }
}

// CAIRN_TEST_CC is the C compiler's command.
static cairn_status *build_library(cn_op *module, const cn_target *target, void **out_library) {
  cn_arena *arena = cn_op_context(module)->arena;
  describe_entries(module);
  cn_pass_step step = {&cn_convert_host_to_emitc_pass, "name=test"};
  CN_TRY(cn_run_passes(&(cn_pass_manager){.target = target, .verify_each = true}, &step, 1, module));
  cn_c_files files;
  CN_TRY(cn_write_c(arena, module, "test", false, &files));
  char source[] = P_tmpdir "/cairn-XXXXXX.c";
  close(mkstemps(source, strlen(".c")));
  CN_TRY(cn_write_file(source, cn_buffer_text(&files.source)));
  const char *compiler = getenv("CAIRN_TEST_CC"), *library = cn_text_format(arena, "%s.so", source).data;
  if (system(cn_text_format(arena, "%s -Wall -Wextra -Werror -Wno-psabi -shared -fPIC %s -o %s -lm",
                            compiler ? compiler : "cc", source, library)
                 .data))
    return cn_error(CAIRN_FAILED, "%s does not compile", source);
  *out_library = dlopen(library, RTLD_NOW);
  unlink(source);
  unlink(library);
  return *out_library ? NULL : cn_error(CAIRN_FAILED, "%s", dlerror());
}

// A function ignores the arguments past its own.
static void call_emitted(void *function, const uint64_t *slots) {
  typedef uint64_t word;
  char workspace[64];
  ((const char *(*)(void *, word, word, word, word, word, word, word, word))function)(
      workspace, slots[0], slots[1], slots[2], slots[3], slots[4], slots[5], slots[6], slots[7]);
}
#endif
