// From source to an ONNX model for TensorRT.
#include "dialect/func/ops.h"
#include "ir/symbol_table.h"
#include "pipeline/compiler.h"
#include "pipeline/passes.h"
#include "pipeline/pipeline.h"
#include "target/onnx/write.h"

cn_pipeline cn_tensorrt_pipeline(cn_arena *arena, const char *options) {
  const cn_pass_step steps[] = {{&cn_stablehlo_input_pipeline_pass},
                                {&cn_stablehlo_simplify_pass},
                                {&cn_cse_pass},
                                {&cn_convert_stablehlo_to_tensorrt_pass, options},
                                {&cn_cse_pass},
                                {&cn_outline_tensorrt_ops_pass},
                                {&cn_translate_tensorrt_to_engine_pass}};
  return (cn_pipeline){cn_arena_copy(arena, steps, CN_COUNT(steps), sizeof *steps), CN_COUNT(steps),
                       CN_COUNT(steps) - 2};
}

typedef struct request {
  const char *path;
  bool prefers_einsum;
} request;

// The only public function, or else main. The others become private, so that they need not convert.
static cairn_status *choose_entry(cn_op *module, cn_op **out_entry) {
  size_t count = 0;
  cn_op *main = NULL;
  CN_EACH_OP(op, cn_op_body(module, 0)) {
    if (op->id != CN_FUNC_FUNC || !cn_symbol_is_public(op)) continue;
    count++;
    *out_entry = op;
    if (cn_text_is(cn_symbol_name(op)->data, "main")) main = op;
  }
  if (main) *out_entry = main;
  if (!main && count != 1)
    return cn_error(CAIRN_INVALID_ARGUMENT,
                    "an ONNX model holds one function, but the module has %zu public ones and no main",
                    count);
  cn_attr private = cn_string_attr(cn_op_context(module), cn_text("private"));
  CN_EACH_OP(op, cn_op_body(module, 0))
    if (op->id == CN_FUNC_FUNC && op != *out_entry) cn_op_set_attr(op, "sym_visibility", private);
  return NULL;
}

static cairn_status *translate(void *data, const cn_pass_manager *manager, cn_op *module) {
  const request *wanted = data;
  cn_arena *arena = cn_op_context(module)->arena;
  cn_pipeline pipeline =
      cn_tensorrt_pipeline(arena, wanted->prefers_einsum ? "require-all prefer-einsum" : "require-all");
  cn_op *entry = NULL;
  CN_TRY(choose_entry(module, &entry));
  CN_TRY(cn_run_passes(manager, pipeline.steps, pipeline.front_count, module));
  CN_TRY(choose_entry(module, &entry)); // A pass may have made the function anew.
  return cn_onnx_save(arena, entry, wanted->path, CN_ONNX_MAX_BYTES);
}

static bool always(const cn_op *module) { return module; }

cairn_status *cairn_compile_to_onnx(const cairn_compiler *compiler, cairn_text source,
                                    const cairn_compile_options *options, bool prefers_einsum,
                                    const char *path) {
  return cn_translate(compiler, source, options,
                      (cn_translator){translate, &(request){path, prefers_einsum}, always});
}
