// From source to LLVM IR: the pipeline, then convert-host-to-llvm, then the text.
#include "dialect/gpu/ops.h"
#include "pipeline/compiler.h"
#include "pipeline/passes.h"
#include "support/file.h"
#include "target/llvm/write.h"

static bool is_lowered(const cn_op *module) {
  CN_EACH_OP(op, cn_op_body(module, 0)) {
    if (op->def->dialect != &cn_llvm_dialect && op->id != CN_GPU_BINARY) return false;
  }
  return cn_op_body(module, 0)->first != NULL;
}

static cairn_status *translate(void *path, const cn_pass_manager *manager, cn_op *module) {
  cn_pass_step steps[] = {{&cn_symbol_dce_pass}, {&cn_convert_host_to_llvm_pass}};
  CN_TRY(cn_run_passes(manager, &(cn_pass_step){&cn_convert_gpu_launches_to_calls_pass}, 1, module));
  if (!is_lowered(module)) CN_TRY(cn_run_passes(manager, steps, CN_COUNT(steps), module));
  cn_buffer text = {.arena = cn_op_context(module)->arena};
  CN_TRY(cn_write_llvm(&text, module));
  return cn_write_file(path, cn_buffer_text(&text));
}

cairn_status *cairn_compile_to_llvm(const cairn_compiler *compiler, cairn_text source,
                                    const cairn_compile_options *options, const char *path) {
  CN_TRY(cn_refuse_gpu(compiler, "LLVM IR"));
  cairn_compiler one_thread = *compiler;
  one_thread.target.cores = 1;
  return cn_translate(&one_thread, source, options, (cn_translator){translate, (void *)path, is_lowered});
}
