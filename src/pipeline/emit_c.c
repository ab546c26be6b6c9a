// From source to C: the pipeline, then convert-host-to-emitc, then the files.
#include "pipeline/compiler.h"
#include "pipeline/passes.h"
#include "support/file.h"
#include "target/c/write.h"

static cairn_status *write_files(cn_arena *arena, cn_c_files *files, const char *path, cairn_text stem) {
  if (files->weights.count)
    CN_TRY(cn_write_pieces(cn_text_format(arena, "%s.weights", path).data, files->weights.items,
                           files->weights.count));
  CN_TRY(cn_write_file(cn_text_format(arena, "%.*s.h", CN_SHOW(stem)).data, cn_buffer_text(&files->header)));
  return cn_write_file(path, cn_buffer_text(&files->source));
}

static cairn_status *translate(void *data, const cn_pass_manager *manager, cn_op *module) {
  const char *path = data;
  cn_arena *arena = cn_op_context(module)->arena;
  cairn_text stem = {path, strlen(path) - strlen(".c")};
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  const char *model = cn_c_model_name(arena, (cairn_text){name, strlen(name) - strlen(".c")});
  cn_pass_step steps[] = {{&cn_symbol_dce_pass},
                          {&cn_convert_host_to_emitc_pass, cn_text_format(arena, "name=%s", model).data}};
  CN_TRY(cn_run_passes(manager, steps, CN_COUNT(steps), module));
  cn_c_files files;
  CN_TRY(cn_write_c(arena, module, model, manager->target->vector_bytes, &files));
  return write_files(arena, &files, path, stem);
}

cairn_status *cairn_compile_to_c(const cairn_compiler *compiler, cairn_text source,
                                 const cairn_compile_options *options, const char *path) {
  CN_TRY(cn_refuse_gpu(compiler, "C source"));
  const char *extension = strrchr(path, '.');
  if (!extension || strcmp(extension, ".c") != 0)
    return cn_error(CAIRN_INVALID_ARGUMENT, "the name of a C source must end in .c, unlike '%s'", path);
  // A C compiler needs a register to spare, or it loads a tile's shared operands again for each use.
  cairn_compiler for_c = *compiler;
  for_c.target.cores = 1;
  for_c.target.vector_registers--;
  return cn_translate(&for_c, source, options, (cn_translator){translate, (void *)path});
}
