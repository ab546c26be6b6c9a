// The passes that convert one dialect, or all of them, to llvm.
#include "convert/llvm/gpu.h"
#include "convert/llvm/libdevice.h"
#include "convert/scf_to_cf.h"
#include "dialect/builtin/ops.h"
#include "dialect/func/ops.h"
#include "dialect/gpu/kernels.h"
#include "ir/pass.h"
#include "ir/rewrite.h"

static cairn_status *read_options(const cn_pass_run *run, cn_llvm_lowering *out_lowering) {
  int64_t width = 0;
  CN_TRY(cn_pass_integer(run, "index-bitwidth", &width));
  if (width < 0 || width > 64) return cn_error(CAIRN_INVALID_ARGUMENT, "index-bitwidth must be from 0 to 64");
  *out_lowering =
      (cn_llvm_lowering){.index = cn_integer_type(run->context, width ? (uint32_t)width : 64, CN_SIGNLESS),
                         .pointer = cn_llvm_pointer_type(run->context, 0),
                         .passes_bare_pointers = cn_pass_flag(run, "use-bare-ptr-memref-call-conv") ||
                                                 cn_pass_flag(run, "use-bare-pointers-for-host"),
                         .kernels_take_bare_pointers = cn_pass_flag(run, "use-bare-pointers-for-kernels")};
  return NULL;
}

// `conversion` has its rules and its state. `sets` ends in null.
static cairn_status *apply(cn_arena *arena, cn_op *root, cn_conversion conversion,
                           const cn_conversion_patterns *const *sets) {
  CN_LIST(cn_conversion_pattern) patterns = {0};
  for (; *sets; sets++)
    for (size_t i = 0; i < (*sets)->count; i++) CN_PUSH(arena, &patterns, (*sets)->items[i]);
  conversion.patterns = patterns.items;
  conversion.pattern_count = patterns.count;
  conversion.convert_type = cn_llvm_convert_type;
  conversion.pack = cn_llvm_pack;
  return cn_run_conversion(arena, root, &conversion);
}

static cairn_status *convert(const cn_pass_run *run, cn_op *root, const cn_conversion_patterns *const *sets) {
  bool is_host = *sets == &cn_host_to_llvm;
  // As in mlir-opt, only the pass for index folds the casts that earlier passes left.
  const cn_legality_rule rules[] = {{"llvm", CN_LEGAL},
                                    {cn_builtin_unrealized_conversion_cast_op_def.name,
                                     *sets == &cn_index_to_llvm || is_host ? CN_UNDECIDED : CN_LEGAL},
                                    {NULL, is_host ? CN_ILLEGAL : CN_UNDECIDED}};
  cn_llvm_lowering lowering = {0};
  CN_TRY(read_options(run, &lowering));
  lowering.is_host = is_host;
  if (is_host) {
    CN_TRY(cn_prepare_host_for_llvm(run->scratch, &lowering, root));
    CN_TRY(cn_lower_scf_to_cf(run->scratch, root));
  }
  return apply(run->scratch, root, (cn_conversion){rules, .state = &lowering}, sets);
}

#define SETS(...) ((const cn_conversion_patterns *const[]){__VA_ARGS__, NULL})
#define ALL_DIALECTS                                                                                         \
  &cn_arith_to_llvm, &cn_cf_to_llvm, &cn_complex_to_llvm, &cn_func_to_llvm, &cn_index_to_llvm,               \
      &cn_math_to_llvm, &cn_ub_to_llvm, &cn_vector_to_llvm, &cn_memref_to_llvm
#define PASS(symbol, flag, text, keys, ...)                                                                  \
  static cairn_status *symbol(const cn_pass_run *run, cn_op *root) {                                         \
    return convert(run, root, SETS(__VA_ARGS__));                                                            \
  }                                                                                                          \
  const cn_pass cn_##symbol##_pass = {.name = (flag), .doc = (text), .options = (keys), .run = (symbol)};
#define DIALECT_PASS(dialect, keys)                                                                          \
  PASS(convert_##dialect##_to_llvm, "convert-" #dialect "-to-llvm", "Turns " #dialect " ops into llvm ops.", \
       keys, &cn_##dialect##_to_llvm)

DIALECT_PASS(arith, "index-bitwidth")
DIALECT_PASS(cf, "index-bitwidth")
DIALECT_PASS(complex, NULL)
DIALECT_PASS(func, "index-bitwidth use-bare-ptr-memref-call-conv")
DIALECT_PASS(index, "index-bitwidth")
DIALECT_PASS(math, NULL)
DIALECT_PASS(ub, "index-bitwidth")
PASS(convert_vector_to_llvm, "convert-vector-to-llvm", "Turns vector ops on one dimension into llvm ops.",
     NULL, &cn_vector_to_llvm)
PASS(finalize_memref_to_llvm, "finalize-memref-to-llvm", "Turns memref ops into llvm ops on descriptors.",
     "index-bitwidth", &cn_memref_to_llvm)
PASS(convert_to_llvm, "convert-to-llvm", "Does all the conversions to llvm at once.", NULL, ALL_DIALECTS)

PASS(convert_host_to_llvm, "convert-host-to-llvm",
     "Turns what the back end accepts into llvm ops that need no runtime.", NULL, &cn_host_to_llvm,
     &cn_arith_to_llvm, &cn_cf_to_llvm, &cn_func_to_llvm, &cn_math_to_llvm, &cn_ub_to_llvm,
     &cn_vector_to_llvm)

static cairn_status *request_c_wrappers(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  CN_PUSH(run->scratch, &ops, root);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_FUNC_FUNC)
      cn_op_set_attr(ops.items[i], CN_LLVM_WANTS_C_INTERFACE, cn_unit_attr(run->context));
  return NULL;
}

const cn_pass cn_llvm_request_c_wrappers_pass = {.name = "llvm-request-c-wrappers",
                                                 .doc = "Marks each function llvm.emit_c_interface.",
                                                 .run = request_c_wrappers};

static cairn_status *reconcile_casts(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0}, casts = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_BUILTIN_UNREALIZED_CONVERSION_CAST)
      CN_PUSH(run->scratch, &casts, ops.items[i]);
  cn_reconcile_casts(run->scratch, casts);
  return NULL;
}

const cn_pass cn_reconcile_unrealized_casts_pass = {
    .name = "reconcile-unrealized-casts",
    .doc = "Removes the casts between conversions that cancel each other or are unused.",
    .run = reconcile_casts};

// ---- The gpu dialect

static cairn_status *convert_gpu_to_nvvm(const cn_pass_run *run, cn_op *root) {
  const cn_legality_rule rules[] = {{"llvm", CN_LEGAL},
                                    {"nvvm", CN_LEGAL},
                                    {cn_builtin_unrealized_conversion_cast_op_def.name, CN_LEGAL},
                                    {"gpu", CN_ILLEGAL},
                                    {"func", CN_ILLEGAL},
                                    {NULL, CN_UNDECIDED}};
  cn_llvm_lowering lowering = {0};
  CN_TRY(read_options(run, &lowering));
  lowering.is_nvvm = true;
  cn_conversion_patterns libdevice = cn_math_to_libdevice(run->scratch);
  cn_op_list modules = cn_gpu_modules_in(run->scratch, root);
  for (size_t i = 0; i < modules.count; i++) {
    cn_op *module = modules.items[i];
    CN_TRY(cn_expand_gpu_ops(run->scratch, module));
    CN_TRY(cn_prepare_gpu_functions(run->scratch, &lowering, module));
    CN_TRY(apply(run->scratch, module, (cn_conversion){rules, .state = &lowering},
                 SETS(&cn_gpu_to_nvvm, &libdevice, ALL_DIALECTS)));
    CN_TRY(reconcile_casts(run, module));
  }
  return NULL;
}

const cn_pass cn_convert_gpu_to_nvvm_pass = {
    .name = "convert-gpu-to-nvvm",
    .doc = "Turns the functions of each gpu.module into llvm and nvvm ops.",
    .options = "index-bitwidth use-bare-ptr-memref-call-conv",
    .run = convert_gpu_to_nvvm};

static cairn_status *convert_gpu_host(const cn_pass_run *run, cn_op *root) {
  const cn_legality_rule rules[] = {{"llvm", CN_LEGAL},
                                    {cn_builtin_unrealized_conversion_cast_op_def.name, CN_LEGAL},
                                    {NULL, CN_UNDECIDED}};
  cn_llvm_lowering lowering = {0};
  CN_TRY(read_options(run, &lowering));
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE)) return cn_op_error(root, "has no place for declarations");
  cn_rewrite(root, &(cn_rewrite_options){.fold = true});
  return apply(run->scratch, root,
               (cn_conversion){rules, .state = &lowering, .decide = cn_decide_on_gpu_host},
               SETS(&cn_gpu_to_llvm, ALL_DIALECTS));
}

const cn_pass cn_gpu_to_llvm_pass = {
    .name = "gpu-to-llvm",
    .doc = "Turns the host's code into llvm ops and calls of the mgpu functions. Launches stay.",
    .options = "use-bare-pointers-for-host use-bare-pointers-for-kernels",
    .run = convert_gpu_host};
