// Loops and branches. Their regions have been converted already, and move to the new ops.
#include "convert/to_tensorrt/rules.h"
#include "support/limits.h"

const char cn_trt_holds_others[] = "holds ops that do not convert";

static const char *check_regions(const cn_op *op) {
  if (!op->results.count) return "has no results";
  for (size_t i = 0; i < op->region_count; i++) {
    const cn_block *body = cn_op_body(op, i);
    for (const cn_op *inner = body->first; inner != body->last; inner = inner->next)
      if (!cn_is_tensorrt_layer(inner)) return cn_trt_holds_others;
    if (!cn_have_static_shapes(body->arguments) || !cn_have_static_shapes(body->last->operands))
      return "has dynamic shapes";
  }
  return NULL;
}

static void move_body(cn_region *destination, cn_region *source) {
  cn_region_take(destination, source);
  cn_op *end = destination->first->last;
  cn_builder builder = cn_builder_before(end);
  if (destination->op->id == CN_TENSORRT_WHILE && destination == destination->op->regions)
    cn_tensorrt_condition_build(&builder, cn_operand(end, 0), destination->first->arguments);
  else
    cn_tensorrt_yield_build(&builder, end->operands);
  cn_op_erase(end);
}

static const char *give_results(const cn_op *op, cn_value **out_results) {
  for (size_t i = 0; i < op->results.count; i++) out_results[i] = cn_result(op, i);
  return NULL;
}

const char *cn_trt_convert_while(const cn_network *network, cn_op *op, cn_value **out_results) {
  const char *reason = check_regions(op);
  if (reason) return reason;
  cn_op *loop =
      cn_tensorrt_while_build(network->builder, cn_types_of(network->arena, op->results), op->operands);
  for (size_t i = 0; i < 2; i++) move_body(&loop->regions[i], &op->regions[i]);
  return give_results(loop, out_results);
}

// A case is a chain of tests for each index but the last, which also takes those that are out of range.
const char *cn_trt_convert_branches(const cn_network *network, cn_op *op, cn_value **out_results) {
  const char *reason =
      op->region_count > CN_MAX_NESTING / 8 ? "has too many branches to nest" : check_regions(op);
  if (reason) return reason;
  cn_value *selector = cn_operand(op, 0);
  if (op->region_count == 1) {
    cn_values results = cn_clone_body(network->builder, cn_op_body(op, 0), CN_NO_VALUES,
                                      &(cn_mapping){.arena = network->arena});
    for (size_t i = 0; i < results.count; i++) out_results[i] = results.items[i];
    return NULL;
  }
  cn_builder builder = *network->builder;
  cn_network inner = {&builder, network->arena};
  for (size_t i = 0;; i++) {
    cn_value *is_taken =
        op->id == CN_STABLEHLO_IF
            ? selector
            : CN_TRT_BINARY(&inner, EQUAL, selector, cn_trt_number(&inner, selector, (double)i));
    cn_op *branch = cn_tensorrt_if_build(&builder, cn_types_of(network->arena, op->results), is_taken);
    if (i)
      cn_tensorrt_yield_build(&builder, branch->results);
    else
      give_results(branch, out_results);
    move_body(&branch->regions[0], &op->regions[i]);
    if (i + 2 == op->region_count) {
      move_body(&branch->regions[1], &op->regions[i + 1]);
      return NULL;
    }
    builder = cn_builder_at_end(&builder, cn_block_create(&branch->regions[1], CN_NO_TYPES));
  }
}
