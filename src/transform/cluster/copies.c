// plan-outline-copies: a large memref.copy becomes a kernel, so that threads share it. Each thread then also
// tends to hold the part that it goes on to update.
#include "dialect/func/build.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/ops.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "transform/cluster/cluster.h"

enum { LEAST_SHARED_BYTES = 256 << 10 };

// Narrower elements would fill only part of each vector.
static bool is_large_copy(const cn_op *op) {
  if (op->id != CN_MEMREF_COPY) return false;
  cn_type type = cn_operand(op, 0)->type;
  return type == cn_operand(op, 1)->type && cn_type_is_static(type) && !type->layout &&
         type->element->width >= 32 && cn_type_bytes(type) >= LEAST_SHARED_BYTES;
}

cn_op *cn_build_moving_kernel(cn_arena *arena, const cn_op *op) {
  cn_context *context = cn_op_context(op);
  cn_type type = cn_operand(op, 1)->type;
  bool is_copy = op->id == CN_MEMREF_COPY;
  cn_builder detached = {.context = context, .location = op->location};
  cn_op *kernel = cn_build_function(&detached, cn_text(is_copy ? "copy" : "fill"),
                                    cn_types_of(arena, op->operands), CN_NO_TYPES, false);
  cn_op_set_attr(kernel, "plan.kernel", cn_unit_attr(context));
  cn_block *entry = cn_op_body(kernel, 0);
  cn_builder builder = cn_builder_at_end(&detached, entry);
  cn_structured_body body = cn_elementwise_begin(&builder, cn_values_slice(entry->arguments, 0, is_copy),
                                                 CN_VALUES(cn_argument(entry, 1)));
  cn_linalg_yield_build(&body.builder, is_copy ? body.inputs : CN_VALUES(cn_argument(entry, 0)));
  CN_LIST(int64_t) axes = {0};
  for (size_t i = 0; i < type->shape.count; i++)
    if (type->shape.items[i] > 1) CN_PUSH(arena, &axes, (int64_t)i);
  cn_op_set_attr(body.op, CN_AXES_ATTR, cn_i64_array_attr(context, CN_SPAN(cn_i64s, axes)));
  cn_func_return_build(&builder, CN_NO_VALUES);
  return kernel;
}

static cairn_status *outline_copies(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(root, "has no place for outlined functions");
  cn_symbol_table symbols = cn_symbol_table_make(run->scratch, root);
  cn_op_list ops = {0};
  CN_EACH_OP(function, cn_op_body(root, 0))
    if (function->id == CN_FUNC_FUNC && cn_op_attr(function, "rt.signature"))
      cn_collect_ops(run->scratch, function, &ops);
  cn_map kernel_of_type = {0};
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *copy = ops.items[i];
    if (!is_large_copy(copy)) continue;
    cn_attr kernel = cn_map_get(&kernel_of_type, cn_operand(copy, 0)->type);
    if (!kernel)
      cn_map_put(run->scratch, &kernel_of_type, cn_operand(copy, 0)->type,
                 kernel = cn_symbol_add(&symbols, cn_build_moving_kernel(run->scratch, copy)));
    cn_builder builder = cn_builder_before(copy);
    cn_func_call_build(&builder, CN_NO_TYPES, copy->operands, kernel);
    cn_op_erase(copy);
  }
  return NULL;
}

const cn_pass cn_plan_outline_copies_pass = {.name = "plan-outline-copies",
                                             .doc = "Turns the large copies of entry points into kernels.",
                                             .run = outline_copies};
