// The passes that convert to the spirv dialect.
#include "convert/driver.h"
#include "convert/to_spirv/convert.h"
#include "convert/to_spirv/scalars.h"
#include "dialect/arith/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/gpu/ops.h"
#include "ir/pass.h"

// A vector of one lane is its element.
static cn_type convert_type(void *state, cn_type type) {
  (void)state;
  if (cn_element_type(type)->kind == CN_TYPE_INDEX) type = cn_type_with_element(type, type->context->i64);
  if (type->kind == CN_TYPE_VECTOR && cn_element_count(type) == 1) type = type->element;
  return cn_spirv_has_type(type) && !cn_type_is_float(cn_element_type(type), CN_BF16) ? type : NULL;
}

static bool convert_scalar(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type type = cn_converted_type(converter, cn_result(op, 0)->type);
  cn_value *results[2];
  return type && cn_spirv_convert_scalar(&converter->builder, op, operands, type, results) &&
         cn_convert_to(converter, op, (cn_values){results, op->results.count});
}

static cairn_status *convert_arith(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->def->dialect == &cn_arith_dialect) cn_expand_for_spirv(ops.items[i]);
  cn_conversion_pattern patterns[CN_ARITH_END_OP - CN_ARITH_FIRST_OP];
  for (size_t i = 0; i < CN_COUNT(patterns); i++)
    patterns[i] = (cn_conversion_pattern){CN_ARITH_FIRST_OP + (cn_op_id)i, convert_scalar};
  const cn_legality_rule rules[] = {{"arith", CN_ILLEGAL},
                                    {"spirv", CN_LEGAL},
                                    {cn_builtin_unrealized_conversion_cast_op_def.name, CN_LEGAL},
                                    {NULL, CN_UNDECIDED}};
  return cn_run_conversion(run->scratch, root,
                           &(cn_conversion){rules, patterns, CN_COUNT(patterns), NULL, convert_type});
}

const cn_pass cn_convert_arith_to_spirv_pass = {.name = "convert-arith-to-spirv",
                                                .doc =
                                                    "Turns arith ops on scalars and vectors into spirv ops.",
                                                .run = convert_arith};

static cairn_status *convert_kernels(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *kernels = ops.items[i], *module;
    if (kernels->id != CN_GPU_MODULE) continue;
    cn_builder builder = cn_builder_before(kernels);
    cn_op *copy = cn_clone(&builder, kernels, &(cn_mapping){run->scratch});
    cn_op_detach(copy);
    CN_TRY(cn_convert_to_spirv(run->scratch, copy, &module));
    cn_op_insert(module, kernels->block, kernels);
  }
  return NULL;
}

const cn_pass cn_convert_gpu_to_spirv_pass = {
    .name = "convert-gpu-to-spirv",
    .doc = "Puts a spirv.module for Vulkan in front of each gpu.module.",
    .run = convert_kernels};
