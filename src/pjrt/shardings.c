// Telling JAX how a program's arguments and results lie on its devices. jaxlib reads that from the attributes
// of the "optimized program", so this gives it a module that has those, and placeholders for the arguments.
#include "pjrt/executable.h"
#include "support/text.h"

static cairn_status *write_module(cn_arena *arena, void *data) {
  const pjrt_optimized_program_args *call = data;
  const cairn_entry *entry = call->executable->entry;
  cairn_signature signature = call->executable->signature;
  cn_buffer text = {.arena = arena};
  cn_buffer_append(&text, cn_text("module attributes {mhlo.spmd_parameters_shardings = ["));
  for (size_t i = 0; i < signature.argument_count; i++)
    cn_buffer_format(&text, "%s\"%.*s\"", i ? ", " : "", CN_SHOW(cairn_entry_argument_sharding(entry, i)));
  bool is_tuple = signature.result_count != 1;
  cn_buffer_format(&text, "], mhlo.spmd_output_sharding = \"%s", is_tuple ? "{" : "");
  for (size_t i = 0; i < signature.result_count; i++)
    cn_buffer_format(&text, "%s%.*s", i ? ", " : "", CN_SHOW(cairn_entry_result_sharding(entry, i)));
  cn_buffer_format(&text, "%s\"} {\nfunc.func @main(", is_tuple ? "}" : "");
  for (size_t i = 0; i < signature.argument_count; i++)
    cn_buffer_format(&text, "%s%%%zu: tensor<i1>", i ? ", " : "", i);
  cn_buffer_append(&text, cn_text(") { return }\n}\n"));

  pjrt_program *program = call->program;
  program->format = cn_text("mlir");
  if (program->code && program->size < text.size)
    return cn_error(CAIRN_INVALID_ARGUMENT, "the program does not fit");
  if (program->code) memcpy(program->code, text.data, text.size);
  program->size = text.size;
  return NULL;
}

pjrt_error *cn_pjrt_optimized_program(pjrt_optimized_program_args *call) {
  if (call->executable->assignment.partitions == 1)
    return cn_pjrt_refuse(CAIRN_UNSUPPORTED, "Cairn has no HLO form of a program");
  cn_arena arena = cn_arena_make(cairn_system_allocator());
  cairn_status *status = cn_arena_guard(&arena, write_module, call);
  cn_arena_free(&arena);
  return cn_pjrt_error(status);
}
