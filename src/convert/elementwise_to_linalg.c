// Turns the ops of arith, math and complex that work on whole tensors into generics.
#include "dialect/linalg/build.h"
#include "dialect/tensor/build.h"
#include "ir/pass.h"

static bool is_elementwise_on_tensors(const cn_op *op) {
  if (!cn_op_has_trait(op, CN_ELEMENTWISE) || !op->results.count || op->region_count) return false;
  const char *dialect = op->def->dialect->name;
  if (strcmp(dialect, "arith") != 0 && strcmp(dialect, "math") != 0 && strcmp(dialect, "complex") != 0)
    return false;
  cn_type type = cn_result(op, 0)->type;
  return type->kind == CN_TYPE_TENSOR && !type->unranked;
}

// An operand of the result's type serves, as it does in MLIR.
static cn_value *destination_for(cn_builder *builder, const cn_op *op, cn_type type) {
  cn_value *shaped = NULL;
  for (size_t i = 0; i < op->operands.count; i++) {
    if (cn_operand(op, i)->type == type) return cn_operand(op, i);
    if (!shaped && cn_operand(op, i)->type->kind == CN_TYPE_TENSOR) shaped = cn_operand(op, i);
  }
  return cn_build_tensor_cast(
      builder, type, cn_build_empty_of_sizes(builder, cn_build_sizes(builder, shaped), type->element));
}

static void convert(cn_arena *arena, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_value **outputs = CN_NEW(arena, cn_value *, op->results.count);
  cn_type *elements = CN_NEW(arena, cn_type, op->results.count);
  for (size_t i = 0; i < op->results.count; i++) {
    outputs[i] = destination_for(&builder, op, cn_result(op, i)->type);
    elements[i] = outputs[i]->type->element;
  }
  cn_structured_body body =
      cn_elementwise_begin(&builder, op->operands, (cn_values){outputs, op->results.count});
  cn_op_state scalar = cn_op_state_of(arena, op);
  scalar.operands = body.inputs;
  scalar.result_types = (cn_types){elements, op->results.count};
  cn_linalg_yield_build(&body.builder, cn_build(&body.builder, scalar)->results);
  for (size_t i = 0; i < op->results.count; i++) cn_replace_uses(cn_result(op, i), cn_result(body.op, i));
  cn_op_erase(op);
}

static cairn_status *convert_elementwise_to_linalg(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++)
    if (is_elementwise_on_tensors(ops.items[i])) convert(run->scratch, ops.items[i]);
  return NULL;
}

const cn_pass cn_convert_elementwise_to_linalg_pass = {
    .name = "convert-elementwise-to-linalg",
    .doc = "Turns arith, math and complex ops on tensors into linalg.generic.",
    .run = convert_elementwise_to_linalg};
