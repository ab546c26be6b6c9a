// From source to the code of a GPU: the pipeline up to the kernels, which then share one module.
#include "dialect/gpu/kernels.h"
#include "pipeline/compiler.h"
#include "pipeline/passes.h"

// Each kernel has the name of its module, so no two clash. The host's code goes.
static void gather_kernels(cn_op *root, cn_op *first) {
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (op == first) continue;
    if (op->id == CN_GPU_MODULE)
      CN_EACH_OP(kernel, cn_op_body(op, 0)) cn_op_insert(kernel, cn_op_body(first, 0), NULL);
    cn_op_erase(op);
  }
}

static cairn_status *translate(void *data, const cn_pass_manager *manager, cn_op *root) {
  const cairn_compile_options *options = data;
  cn_op_list modules = cn_gpu_modules_in(cn_op_context(root)->arena, root);
  if (!modules.count) return cn_error(CAIRN_INVALID_ARGUMENT, "the model has no kernel that runs on the GPU");
  gather_kernels(root, modules.items[0]);
  CN_TRY(cn_run_passes(manager, &(cn_pass_step){&cn_gpu_module_to_binary_pass}, 1, root));
  cn_attr object = cn_gpu_binary_objects(cn_op_body(root, 0)->first)->children.items[0];
  options->on_listing(options->observer, cn_gpu_object_get_object(object)->data);
  return NULL;
}

cairn_status *cn_list_kernels(const cairn_compiler *compiler, cairn_text source,
                              const cairn_compile_options *options) {
  return cn_translate(
      compiler, source, options,
      (cn_translator){translate, (void *)options, .first_skipped = &cn_gpu_module_to_binary_pass});
}
