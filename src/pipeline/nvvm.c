// nvvm-attach-target, and MLIR's pipeline from the gpu dialect to a program that launches NVIDIA's kernels.
#include "dialect/gpu/kernels.h"
#include "dialect/nvvm/target.h"
#include "ir/symbol_table.h"
#include "pipeline/passes.h"
#include <regex.h>

static cn_attr string_option(const cn_pass_run *run, const char *key) {
  cairn_text value = {0};
  return cn_pass_option(run, key, &value) ? cn_string_attr(run->context, value) : NULL;
}

static cn_attr list_option(const cn_pass_run *run, const char *key) {
  cn_names words = cn_pass_words(run, key);
  cn_attr *strings = CN_NEW(run->scratch, cn_attr, words.count);
  for (size_t i = 0; i < words.count; i++) strings[i] = cn_string_attr(run->context, cn_text(words.items[i]));
  return words.count ? cn_array_attr(run->context, (cn_attrs){strings, words.count}) : NULL;
}

static cairn_status *read_target(const cn_pass_run *run, cn_attr *out_target) {
  cn_context *context = run->context;
  int64_t level = CN_NVVM_DEFAULT_OPTIMIZATION;
  CN_TRY(cn_pass_integer(run, "O", &level));
  if (level < 0 || level > 3)
    return cn_error(CAIRN_INVALID_ARGUMENT, "the optimization level must be from 0 to 3");
  cn_attr flags =
      cn_dictionary_with(context, NULL, CN_NVVM_PTXAS_OPTIONS, list_option(run, CN_NVVM_PTXAS_OPTIONS));
  if (cn_pass_flag(run, "fast")) flags = cn_dictionary_with(context, flags, "fast", cn_unit_attr(context));
  if (cn_pass_flag(run, "ftz")) flags = cn_dictionary_with(context, flags, "ftz", cn_unit_attr(context));
  cn_attr fields[CN_NVVM_TARGET_FIELDS] = {cn_integer_attr(context->i32, level),
                                           string_option(run, "triple"),
                                           string_option(run, "chip"),
                                           string_option(run, "features"),
                                           flags,
                                           list_option(run, "l")};
  *out_target = cn_nvvm_target_attr(context, fields);
  return NULL;
}

static void add_target(cn_arena *arena, cn_op *module, cn_attr target) {
  cn_attrs old = cn_gpu_module_targets(module) ? cn_gpu_module_targets(module)->children : CN_NO_ATTRS;
  CN_LIST(cn_attr) targets = {0};
  for (size_t i = 0; i < old.count; i++) {
    if (old.items[i] == target) return;
    CN_PUSH(arena, &targets, old.items[i]);
  }
  CN_PUSH(arena, &targets, target);
  cn_gpu_module_set_targets(module, cn_array_attr(target->context, CN_SPAN(cn_attrs, targets)));
}

static cairn_status *attach_target(const cn_pass_run *run, cn_op *root) {
  cn_attr target = NULL, pattern = string_option(run, "module");
  CN_TRY(read_target(run, &target));
  cn_op_list modules = cn_gpu_modules_in(run->scratch, root);
  regex_t expression;
  if (regcomp(&expression, pattern ? pattern->data.data : "", REG_EXTENDED | REG_NOSUB))
    return cn_error(CAIRN_INVALID_ARGUMENT, "option 'module' must be a regular expression");
  // Nothing may run out of memory while the expression is held.
  size_t count = 0;
  for (size_t i = 0; i < modules.count; i++)
    if (!regexec(&expression, cn_symbol_name(modules.items[i])->data.data, 0, NULL, 0))
      modules.items[count++] = modules.items[i];
  regfree(&expression);
  for (size_t i = 0; i < count; i++) add_target(run->scratch, modules.items[i], target);
  return NULL;
}

const cn_pass cn_nvvm_attach_target_pass = {
    .name = "nvvm-attach-target",
    .doc = "Adds an #nvvm.target to each gpu.module whose name matches.",
    .options = "chip O triple features fast ftz l module ptxas-cmd-options",
    .run = attach_target};

// Hands options on under other names. `keys` are pairs of an old name and a new one.
static const char *renamed(const cn_pass_run *run, const char *defaults, cn_names keys) {
  cn_buffer options = {.arena = run->scratch};
  for (size_t i = 0; i < keys.count; i += 2) {
    cairn_text value;
    if (cn_pass_option(run, keys.items[i], &value))
      cn_buffer_format(&options, "%s=%.*s ", keys.items[i + 1], CN_SHOW(value));
  }
  cn_buffer_append(&options, cn_text(defaults));
  return cn_buffer_text(&options).data;
}
#define RENAMED(defaults, ...) renamed(run, defaults, (cn_names)CN_NAMES(__VA_ARGS__))

static cairn_status *lower_to_nvvm(const cn_pass_run *run, cn_op *root) {
  const cn_pass_step steps[] = {
      {&cn_gpu_kernel_outlining_pass},
      {&cn_expand_strided_metadata_pass},
      {&cn_lower_affine_pass},
      {&cn_convert_scf_to_cf_pass},
      {&cn_canonicalize_pass},
      {&cn_cse_pass},
      {&cn_nvvm_attach_target_pass,
       RENAMED("features=+ptx60", "cubin-chip", "chip", "cubin-features", "features", "cubin-triple",
               "triple", "opt-level", "O", CN_NVVM_PTXAS_OPTIONS, CN_NVVM_PTXAS_OPTIONS)},
      {&cn_convert_gpu_to_nvvm_pass,
       RENAMED("", "kernel-bare-ptr-calling-convention", "use-bare-ptr-memref-call-conv")},
      {&cn_gpu_to_llvm_pass, RENAMED("", "host-bare-ptr-calling-convention", "use-bare-pointers-for-host",
                                     "kernel-bare-ptr-calling-convention", "use-bare-pointers-for-kernels")},
      {&cn_reconcile_unrealized_casts_pass},
      {&cn_gpu_module_to_binary_pass, RENAMED("", "cubin-format", "format")},
      {&cn_canonicalize_pass},
      {&cn_cse_pass}};
  return cn_run_passes(&(cn_pass_manager){.target = run->target}, steps, CN_COUNT(steps), root);
}

const cn_pass cn_gpu_lower_to_nvvm_pipeline_pass = {
    .name = "gpu-lower-to-nvvm-pipeline",
    .doc =
        "Outlines and compiles each gpu.launch for an NVIDIA GPU, and turns the host's code into llvm ops.",
    .options = "cubin-chip cubin-features cubin-format cubin-triple opt-level ptxas-cmd-options "
               "host-bare-ptr-calling-convention kernel-bare-ptr-calling-convention",
    .run = lower_to_nvvm};
