// Counts arithmetic on floats as written: a math function is one operation, and a fused multiply-add two.
#include "analysis/work.h"
#include "analysis/access.h"
#include "analysis/body.h"
#include "dialect/func/ops.h"
#include "dialect/math/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/plan/ops.h"
#include "runtime/gpu/services.h"

double cn_scalar_flops(const cn_op *op) {
  bool is_float = op->results.count == 1 && cn_result(op, 0)->type->kind == CN_TYPE_FLOAT;
  if (!is_float || !cn_op_has_trait(op, CN_ELEMENTWISE) || !cn_kind_cost(op->def)) return 0;
  return op->id == CN_MATH_FMA ? 2 : 1;
}

static double count_flops(const cn_block *body) {
  double flops = 0;
  CN_EACH_OP(op, body) {
    for (size_t i = 0; i < op->region_count; i++)
      CN_EACH_BLOCK(inner, &op->regions[i]) flops += count_flops(inner);
    if (cn_scalar_flops(op) > 0) flops += (double)cn_op_repeats(op) * cn_scalar_flops(op);
  }
  return flops;
}

static bool yields_inputs(const cn_block *body) { return body->first == body->last; }

static void add_structured(cn_arena *arena, const cn_op *op, cn_work *total) {
  if (!cn_is_structured(op)) return;
  cn_i64s extents = cn_structured_read(arena, op).extents;
  double points = 1;
  for (size_t i = 0; i < extents.count; i++) points *= (double)cn_max(extents.items[i], 0);
  total->flops += points * count_flops(cn_op_body(op, 0));
  total->only_copies &= yields_inputs(cn_op_body(op, 0));
}

// The services that queue work of their own on a GPU.
static cn_work describe_service(cairn_text target) {
  static const char *const copies[] = {CN_GPU_UPLOAD, CN_GPU_DOWNLOAD, CN_GPU_COPY};
  for (size_t i = 0; i < CN_COUNT(copies); i++)
    if (cn_text_is(target, copies[i])) return (cn_work){target, .only_copies = true};
  return cn_text_is(target, CN_GPU_MULTIPLY) ? (cn_work){target} : (cn_work){0};
}

static cn_work describe_call(const cn_symbol_table *symbols, cn_attr name) {
  const cn_op *callee = cn_symbol_find(symbols, name);
  cn_attr target = cn_op_attr(callee, "rt.custom_call");
  if (target && target->kind == CN_ATTR_STRING) return (cn_work){target->data};
  cn_attr service = cn_op_attr(callee, "rt.direct_custom_call");
  if (service && service->kind == CN_ATTR_STRING) return describe_service(service->data);
  if (!cn_op_attr(callee, "plan.kernel")) return (cn_work){0};
  cn_op_list ops = {0};
  cn_collect_structured(symbols->arena, callee, &ops);
  cn_work total = {cn_symbol_name(callee)->data,
                   .only_copies = ops.count == 1 && cn_is_structured(ops.items[0])};
  for (size_t i = 0; i < ops.count; i++) add_structured(symbols->arena, ops.items[i], &total);
  return total;
}

cn_work cn_work_of(const cn_symbol_table *symbols, const cn_op *op) {
  cn_work total = {0};
  if (op->id == CN_FUNC_CALL) total = describe_call(symbols, cn_func_call_callee(op));
  if (op->id == CN_PLAN_DISPATCH) total = describe_call(symbols, cn_plan_dispatch_kernel(op));
  if (op->id == CN_MEMREF_COPY || cn_is_structured(op)) {
    total = (cn_work){cn_text(op->def->name), .only_copies = true};
    add_structured(symbols->arena, op, &total);
  }
  for (size_t i = 0; total.name.size && i < op->operands.count; i++) {
    cn_type type = cn_operand(op, i)->type;
    if (cn_type_is_shaped(type) && cn_type_is_static(type)) total.bytes += (double)cn_type_bytes(type);
  }
  return total;
}
