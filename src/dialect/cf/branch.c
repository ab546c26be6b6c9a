#include "dialect/cf/branch.h"
#include "ir/fields.h"
#include "ir/verify.h"

static cn_attr case_segments(const cn_op *op) { return op->attrs[1]; }

cn_edge *cn_branch_edges(cn_arena *arena, const cn_op *op) {
  cn_edge *edges = CN_NEW(arena, cn_edge, op->successor_count);
  bool has_selector = op->def->operands.count > 1;
  for (size_t i = 0, first = has_selector; i < op->successor_count; i++) {
    size_t count = i && cn_is_switch(op) ? (size_t)cn_dense_integer(case_segments(op), (int64_t)i - 1)
                                         : cn_operand_group(op, has_selector + i).count;
    edges[i] = (cn_edge){op->successors[i], cn_values_slice(op->operands, first, count)};
    first += count;
  }
  return edges;
}

cn_i64s cn_switch_cases(cn_arena *arena, const cn_op *op) {
  size_t count = op->successor_count - 1;
  int64_t *cases = CN_NEW(arena, int64_t, count);
  for (size_t i = 0; i < count; i++) cases[i] = cn_dense_integer(op->attrs[0], (int64_t)i);
  return (cn_i64s){cases, count};
}

static cn_op *build_branch(cn_builder *builder, const cn_op_def *def, cn_value *selector,
                           const cn_edge *edges, size_t count) {
  cn_arena *arena = builder->context->arena;
  cn_value_list operands = {0};
  cn_block **successors = CN_NEW(arena, cn_block *, count);
  uint32_t *sizes = CN_NEW(arena, uint32_t, count);
  if (selector) CN_PUSH(arena, &operands, selector);
  for (size_t i = 0; i < count; i++) {
    successors[i] = edges[i].block;
    sizes[i] = (uint32_t)edges[i].values.count;
    for (size_t j = 0; j < sizes[i]; j++) CN_PUSH(arena, &operands, edges[i].values.items[j]);
  }
  uint32_t groups[] = {1, sizes[0], (uint32_t)operands.count - 1 - sizes[0]};
  cn_op *op = cn_build(builder, (cn_op_state){.def = def,
                                              .operands = CN_SPAN(cn_values, operands),
                                              .group_sizes = selector ? groups : NULL,
                                              .successors = successors,
                                              .successor_count = count});
  if (cn_is_switch(op)) op->attrs[1] = cn_group_sizes_attr(builder->context, sizes + 1, count - 1);
  return op;
}

cn_op *cn_build_branch_like(cn_builder *builder, const cn_op *op, const cn_op_def *def, cn_value *selector,
                            const cn_edge *edges) {
  cn_op *copy = build_branch(builder, def, selector, edges, op->successor_count);
  copy->discardable = op->discardable;
  for (size_t i = 0; i < op->def->attrs.count && i < def->attrs.count; i++)
    if (!copy->attrs[i]) copy->attrs[i] = op->attrs[i];
  return copy;
}

cn_op *cn_build_switch(cn_builder *builder, const cn_op_def *def, cn_value *flag, cn_i64s cases,
                       const cn_edge *edges) {
  cn_op *op = build_branch(builder, def, flag, edges, cases.count + 1);
  if (cases.count) op->attrs[0] = cn_dense_integers(cn_vector_type((int64_t)cases.count, flag->type), cases);
  return op;
}

static cairn_status *check_cases(const cn_op *op) {
  size_t count = op->successor_count - 1, total = 0;
  cn_attr values = op->attrs[0], segments = case_segments(op);
  if (values && (values->kind != CN_ATTR_DENSE || values->type->element != cn_operand(op, 0)->type))
    return cn_op_error(op, "'flag' type should match case value type");
  if ((values ? cn_element_count(values->type) : 0) != (int64_t)count)
    return cn_op_error(op, "number of case values should match number of case destinations");
  bool fits = segments->kind == CN_ATTR_DENSE_ARRAY && segments->type == segments->context->i32 &&
              segments->data.size == count * sizeof(uint32_t);
  for (size_t i = 0; fits && i < count; i++) total += (uint32_t)cn_dense_integer(segments, (int64_t)i);
  if (fits && total == cn_operand_group(op, 2).count) return NULL;
  return cn_op_error(op, "'case_operand_segments' must share out the operands of its cases");
}

cairn_status *cn_verify_branch(cn_arena *arena, const cn_op *op) {
  if (cn_is_switch(op)) CN_TRY(check_cases(op));
  cn_attr weights = op->successor_count > 1 ? cn_op_attr(op, "branch_weights") : NULL;
  if (weights && (weights->kind != CN_ATTR_DENSE_ARRAY || weights->type != weights->context->i32 ||
                  weights->data.size != op->successor_count * sizeof(int32_t)))
    return cn_op_error(op, "needs one weight, an i32, for each successor");
  const cn_edge *edges = cn_branch_edges(arena, op);
  for (size_t i = 0; i < op->successor_count; i++)
    CN_TRY(cn_check_types(op, "branch operand", edges[i].values, "block argument",
                          cn_types_of(arena, edges[i].block->arguments)));
  return NULL;
}
