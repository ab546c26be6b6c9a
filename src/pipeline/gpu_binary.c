// gpu-module-to-binary: compiles each gpu.module to a gpu.binary of the same name.
//
// A module with targets is in the llvm and nvvm dialects, as MLIR's lowerings leave it, and gets an object
// for each. One without is in kernel form, and is compiled for the GPU that the compiler is aimed at.
#include "convert/arith_expand.h"
#include "dialect/gpu/kernels.h"
#include "dialect/llvm/types.h"
#include "dialect/nvvm/target.h"
#include "dialect/nvvm/twins.h"
#include "dialect/rt/ops.h"
#include "ir/symbol_table.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "pipeline/passes.h"
#include "target/ptx/write.h"
#include "target/spirv/serialize.h"
#include "transform/math/functions.h"
#include <stdlib.h>

typedef struct serializer {
  const cn_pass_run *run;
  int64_t format;
} serializer;

// Spells out what the CPU's back end has and neither GPU does.
static void expand_for_gpus(cn_arena *arena, cn_op *module) {
  cn_op_list ops = {0};
  cn_collect_ops(arena, module, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    cn_builder builder = cn_builder_before(op);
    cn_value *result = op->id == CN_RT_LIBRARY_CALL ? cn_expand_library_call(&builder, op)
                                                    : cn_build_rounded_quotient(&builder, op);
    if (result) cn_op_replace(op, CN_VALUES(result));
  }
}

// A struct would become several parameters, where the host passes one.
static cairn_status *check_is_lowered(const cn_op *op) {
  if (op->id == CN_GPU_FUNC)
    return cn_op_unsupported(op, "needs convert-gpu-to-nvvm before it can be compiled");
  if (op->id != CN_LLVM_FUNC || !cn_op_attr(op, CN_NVVM_KERNEL)) return NULL;
  cn_types inputs = cn_llvm_signature(cn_llvm_func_function_type(op))->inputs;
  for (size_t i = 0; i < inputs.count; i++)
    if (!inputs.items[i]->width && !cn_is_dialect_type(inputs.items[i], &cn_llvm_ptr_def))
      return cn_op_unsupported(op, "is a kernel, so it can take only numbers and pointers");
  return NULL;
}

static cairn_status *raise_from_llvm(const cn_pass_run *run, cn_op *module) {
  static const cn_pass_step steps[] = {
      {&cn_convert_llvm_to_core_pass}, {&cn_inline_pass, "for-compiler default-pipeline="},
      {&cn_convert_rare_ops_pass},     {&cn_canonicalize_pass},
      {&cn_expand_math_pass},          {&cn_legalize_types_pass}};
  CN_EACH_OP(op, cn_op_body(module, 0)) CN_TRY(check_is_lowered(op));
  cn_target target = *run->target;
  target.device = CN_DEVICE_CUDA;
  return cn_run_passes(&(cn_pass_manager){.target = &target}, steps, CN_COUNT(steps), module);
}

// ---- PTX

// Zero unless the name is like sm_80 or sm_90a.
static int chip_number(cairn_text name) {
  enum { OLDEST = 50, NEWEST = 999 };
  char *end = NULL;
  long number = name.size > 3 && !memcmp(name.data, "sm_", 3) && name.data[3] > '0'
                    ? strtol(name.data + 3, &end, 10)
                    : 0;
  if (number < OLDEST || number > NEWEST) return 0;
  return end + (*end == 'a' || *end == 'f') == name.data + name.size ? (int)number : 0;
}

// Those of the target, then those of the pass.
static cn_names assembler_options(const cn_pass_run *run, cn_attr target) {
  CN_LIST(const char *) words = {0};
  cn_attr listed = cn_dictionary_get(cn_nvvm_target_get_flags(target), CN_NVVM_PTXAS_OPTIONS);
  for (size_t i = 0; listed && listed->kind == CN_ATTR_ARRAY && i < listed->children.count; i++)
    if (listed->children.items[i]->kind == CN_ATTR_STRING)
      CN_PUSH(run->scratch, &words, listed->children.items[i]->data.data);
  cn_names given = cn_pass_words(run, "opts");
  for (size_t i = 0; i < given.count; i++) CN_PUSH(run->scratch, &words, given.items[i]);
  return CN_SPAN(cn_names, words);
}

static cairn_status *compile_for_nvvm(const serializer *self, cn_op *module, cn_attr target,
                                      cn_attr *out_object) {
  cn_arena *arena = self->run->scratch;
  cn_attr named = cn_nvvm_target_get_chip(target);
  cairn_text chip = named ? named->data : cn_text(CN_NVVM_DEFAULT_CHIP), toolkit = {0};
  if (!chip_number(chip)) return cn_op_error(module, "needs a chip from sm_50 on, not '%.*s'", CN_SHOW(chip));
  cn_buffer ptx = {.arena = arena};
  CN_TRY(cn_write_ptx(&ptx, module, chip_number(chip)));
  cairn_text code = cn_buffer_text(&ptx);
  cn_attr level = cn_nvvm_optimization(target);
  if (self->format != CN_GPU_FORMAT_ASSEMBLY) {
    cn_pass_option(self->run, "toolkit", &toolkit);
    cn_ptx_assembly how = {chip.data, toolkit.size ? cn_text_copy(arena, toolkit).data : NULL,
                           (int)level->integer, assembler_options(self->run, target),
                           self->format == CN_GPU_FORMAT_FATBIN};
    CN_TRY(cn_assemble_ptx(arena, code, &how, &code));
  }
  *out_object =
      cn_gpu_object_attr(target, self->format, code, cn_dictionary_with(target->context, NULL, "O", level));
  return NULL;
}

// ---- SPIR-V

static cairn_status *compile_for_vulkan(const cn_pass_run *run, cn_op *module, cn_attr *out_object) {
  cairn_text code;
  cn_attr target;
  CN_TRY(cn_serialize_spirv(run->scratch, module, &code));
  CN_TRY(cn_parse_attr_text(
      run->context, cn_text("#spirv.target_env<#spirv.vce<v1.5, [Shader], []>, #spirv.resource_limits<>>"),
      &target));
  *out_object = cn_gpu_object_attr(target, CN_GPU_FORMAT_BIN, code, NULL);
  return NULL;
}

// ---- Modules

static cairn_status *compile_kernel_form(const serializer *self, cn_op *module, cn_attr *out_object) {
  const cn_pass_run *run = self->run;
  if (run->target->device == CN_DEVICE_VULKAN) return compile_for_vulkan(run, module, out_object);
  if (run->target->device != CN_DEVICE_CUDA)
    return cn_op_error(module, "has no target: run nvvm-attach-target, or name a GPU with --target");
  cairn_text chip = cn_text_format(run->scratch, "sm_%d", run->target->gpu.chip);
  cn_attr fields[CN_NVVM_TARGET_FIELDS] = {[CN_NVVM_O] = cn_integer_attr(run->context->i32, 3),
                                           [CN_NVVM_CHIP] = cn_string_attr(run->context, chip)};
  return compile_for_nvvm(self, module, cn_nvvm_target_attr(run->context, fields), out_object);
}

static cairn_status *compile_module(const serializer *self, cn_op *module) {
  cn_attrs targets = cn_gpu_module_targets(module) ? cn_gpu_module_targets(module)->children : CN_NO_ATTRS;
  for (size_t i = 0; i < targets.count; i++)
    if (targets.items[i]->def != &cn_nvvm_target_def)
      return cn_op_unsupported(module, "cannot be compiled for %s", cn_attr_text(targets.items[i]));
  if (targets.count) CN_TRY(raise_from_llvm(self->run, module));
  expand_for_gpus(self->run->scratch, module);
  size_t count = targets.count ? targets.count : 1;
  cn_attr *objects = CN_NEW(self->run->scratch, cn_attr, count);
  if (!targets.count) CN_TRY(compile_kernel_form(self, module, objects));
  for (size_t i = 0; i < targets.count; i++)
    CN_TRY(compile_for_nvvm(self, module, targets.items[i], &objects[i]));
  cn_builder builder = cn_builder_before(module);
  cn_op *binary = cn_gpu_binary_build(&builder, cn_symbol_name(module),
                                      cn_array_attr(builder.context, (cn_attrs){objects, count}));
  cn_gpu_binary_set_offloading_handler(binary, cn_gpu_module_offloading_handler(module));
  cn_op_erase(module);
  return NULL;
}

static cairn_status *compile_modules(const cn_pass_run *run, cn_op *root) {
  int64_t choice = 0;
  CN_TRY(cn_pass_choice(run, "format", "isa assembly bin binary fatbin fatbinary", &choice));
  cn_op_list modules = cn_gpu_modules_in(run->scratch, root);
  if (root->id == CN_GPU_MODULE)
    return cn_op_error(root, "is replaced by this pass, which must run on the module around it");
  for (size_t i = 0; i < modules.count; i++)
    CN_TRY(compile_module(&(serializer){run, CN_GPU_FORMAT_ASSEMBLY + choice / 2}, modules.items[i]));
  return NULL;
}

const cn_pass cn_gpu_module_to_binary_pass = {
    .name = "gpu-module-to-binary",
    .doc =
        "Compiles each gpu.module to a gpu.binary: PTX by default, or through ptxas a cubin or a fat binary.",
    .options = "format toolkit opts",
    .run = compile_modules};
