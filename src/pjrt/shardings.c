// Telling JAX how a program's arguments and results lie on its devices. jaxlib reads that from the "optimized
// program", so this gives it a module with those attributes, the right shapes, and nothing else.
#include "pjrt/executable.h"
#include "runtime/element.h"
#include "support/text.h"

static void write_shardings(cn_buffer *text, const cairn_entry *entry) {
  cairn_signature signature = cairn_entry_signature(entry);
  cn_buffer_append(text, cn_text("mhlo.spmd_parameters_shardings = ["));
  for (size_t i = 0; i < signature.argument_count; i++)
    cn_buffer_format(text, "%s\"%.*s\"", i ? ", " : "", CN_SHOW(cairn_entry_argument_sharding(entry, i)));
  bool is_tuple = signature.result_count != 1;
  cn_buffer_format(text, "], mhlo.spmd_output_sharding = \"%s", is_tuple ? "{" : "");
  for (size_t i = 0; i < signature.result_count; i++)
    cn_buffer_format(text, "%s%.*s", i ? ", " : "", CN_SHOW(cairn_entry_result_sharding(entry, i)));
  if (!signature.result_count)
    cn_buffer_append(text, cn_text("{replicated}")); // An empty tuple counts as one leaf.
  cn_buffer_append(text, cn_text(is_tuple ? "}\"" : "\""));
}

static const char *list_types(cn_arena *arena, const cairn_type *types, size_t count, bool names_them) {
  cn_buffer text = {.arena = arena};
  for (size_t i = 0; i < count; i++) {
    if (i) cn_buffer_append(&text, cn_text(", "));
    if (names_them) cn_buffer_format(&text, "%%%zu: ", i);
    cn_buffer_format(&text, "tensor<%s>", cn_type_label(types[i]).text);
  }
  return cn_buffer_text(&text).data;
}

static void write_main(cn_buffer *text, cairn_signature signature) {
  const char *results = list_types(text->arena, signature.results, signature.result_count, false);
  cn_buffer_format(text, "func.func @main(%s) -> (%s) {\n",
                   list_types(text->arena, signature.arguments, signature.argument_count, true), results);
  if (signature.result_count)
    cn_buffer_format(text, "%%r:%zu = stablehlo.custom_call @cairn() : () -> (%s)\n", signature.result_count,
                     results);
  cn_buffer_append(text, cn_text("\"func.return\"("));
  for (size_t i = 0; i < signature.result_count; i++) cn_buffer_format(text, "%s%%r#%zu", i ? ", " : "", i);
  cn_buffer_format(text, ") : (%s) -> ()\n}\n", results);
}

static cairn_status *write_module(cn_arena *arena, void *data) {
  const pjrt_optimized_program_args *call = data;
  cn_buffer text = {.arena = arena};
  cn_buffer_append(&text, cn_text("module attributes {"));
  write_shardings(&text, call->executable->entry);
  cn_buffer_append(&text, cn_text("} {\n"));
  write_main(&text, call->executable->signature);
  cn_buffer_append(&text, cn_text("}\n"));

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
