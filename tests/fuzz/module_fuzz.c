// MLIR text and bytecode: whatever is read is verified, and whatever is valid is printed.
#include "dialect/all.h"
#include "fuzz.h"
#include "ir/module.h"
#include "ir/text/printer.h"
#include "ir/verify.h"

typedef struct reading {
  cn_context context;
  cairn_text source;
} reading;

static cairn_status *read_and_print(cn_arena *arena, void *data) {
  reading *job = data;
  cn_context_init(&job->context, arena, cn_all_dialects);
  cn_op *module;
  CN_TRY(cn_read_module(&job->context, (cn_source){cn_text("input"), job->source}, job->source, &module));
  CN_TRY(cn_verify(module));
  cn_write_op(&(cn_buffer){.arena = arena}, module, (cn_print_options){0});
  return NULL;
}

static cairn_status *run(cn_arena *arena, void *input) {
  reading job = {.source = *(cairn_text *)input};
  cairn_status *status = cn_arena_guard(arena, read_and_print, &job);
  cn_context_free(&job.context);
  return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_in_arena(run, data, size); }
