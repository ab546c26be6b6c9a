// convert-executor-to-arith: a pointer becomes its address, an i64, wherever it is passed.
#include "dialect/arith/ops.h"
#include "dialect/executor/types.h"
#include "dialect/func/build.h"
#include "ir/pass.h"

static cn_type lowered_type(cn_type type) { return cn_is_executor_pointer(type) ? type->context->i64 : type; }

static void retype_op(cn_arena *arena, cn_op *op) {
  cn_retype_values(op->results, lowered_type);
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i]) cn_retype_values(block->arguments, lowered_type);
  if (op->id == CN_FUNC_FUNC) cn_function_change_types(arena, op, lowered_type);
}

static cn_value *build_replacement(cn_builder *builder, const cn_op *op) {
  if (op->id == CN_EXECUTOR_CONSTANT) return cn_arith_constant_build(builder, cn_executor_constant_value(op));
  cn_value *value = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  if (value->type == type) return value;
  return op->id == CN_EXECUTOR_INTTOPTR ? cn_arith_extui_build(builder, type, value)
                                        : cn_arith_trunci_build(builder, type, value);
}

static cairn_status *convert(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  retype_op(run->scratch, root);
  for (size_t i = 0; i < ops.count; i++) retype_op(run->scratch, ops.items[i]);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->def->dialect != &cn_executor_dialect) continue;
    cn_builder builder = cn_builder_before(ops.items[i]);
    cn_op_replace(ops.items[i], CN_VALUES(build_replacement(&builder, ops.items[i])));
  }
  return NULL;
}

const cn_pass cn_convert_executor_to_arith_pass = {.name = "convert-executor-to-arith",
                                                   .doc = "Turns pointers into their addresses, as i64.",
                                                   .run = convert};
