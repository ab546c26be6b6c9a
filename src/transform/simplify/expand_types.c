#include "transform/simplify/expand_types.h"
#include "dialect/arith/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/cf/branch.h"
#include "dialect/func/build.h"
#include "dialect/scf/ops.h"

static bool has_whole(const cn_type_expansion *self, cn_values values) {
  cn_types parts;
  for (size_t i = 0; i < values.count; i++)
    if (self->find_parts(self->arena, values.items[i]->type, &parts)) return true;
  return false;
}

static cn_types part_types(const cn_type_expansion *self, cn_types types) {
  CN_LIST(cn_type) list = {0};
  for (size_t i = 0; i < types.count; i++) {
    cn_types parts;
    if (!self->find_parts(self->arena, types.items[i], &parts)) parts = (cn_types){&types.items[i], 1};
    for (size_t j = 0; j < parts.count; j++) CN_PUSH(self->arena, &list, parts.items[j]);
  }
  return CN_SPAN(cn_types, list);
}

cn_values cn_split_value(cn_type_expansion *expansion, cn_builder *builder, cn_value *value) {
  cn_types parts;
  if (!expansion->find_parts(expansion->arena, value->type, &parts))
    return cn_values_join(expansion->arena, CN_VALUES(value), CN_NO_VALUES);
  cn_op *split = cn_builtin_unrealized_conversion_cast_build(builder, parts, CN_VALUES(value));
  CN_PUSH(expansion->arena, &expansion->splits, split);
  return split->results;
}

static cn_values split_all(cn_type_expansion *self, cn_builder *builder, cn_values values) {
  cn_value_list list = {0};
  for (size_t i = 0; i < values.count; i++) {
    cn_values parts = cn_split_value(self, builder, values.items[i]);
    for (size_t j = 0; j < parts.count; j++) CN_PUSH(self->arena, &list, parts.items[j]);
  }
  return CN_SPAN(cn_values, list);
}

static void replace_by_parts(const cn_type_expansion *self, cn_builder *builder, cn_values wholes,
                             cn_values parts) {
  for (size_t i = 0, next = 0; i < wholes.count; i++) {
    cn_type type = wholes.items[i]->type;
    cn_types own;
    bool is_split = self->find_parts(self->arena, type, &own);
    size_t count = is_split ? own.count : 1;
    cn_replace_uses(wholes.items[i],
                    is_split ? self->join(self->arena, builder, type, cn_values_slice(parts, next, count))
                             : parts.items[next]);
    next += count;
  }
}

static void expand_arguments(const cn_type_expansion *self, cn_block *block) {
  size_t count = block->arguments.count;
  cn_types types = part_types(self, cn_types_of(self->arena, block->arguments));
  for (size_t i = 0; i < types.count; i++) cn_block_add_argument(block, types.items[i]);
  cn_builder builder = cn_builder_before(block->first);
  replace_by_parts(self, &builder, cn_values_slice(block->arguments, 0, count),
                   cn_values_slice(block->arguments, count, types.count));
  while (count--) cn_block_erase_argument(block, count);
}

static void expand_select(cn_type_expansion *self, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_values first = cn_split_value(self, &builder, cn_operand(op, 1)),
            second = cn_split_value(self, &builder, cn_operand(op, 2));
  cn_value **chosen = CN_NEW(self->arena, cn_value *, first.count);
  for (size_t i = 0; i < first.count; i++)
    chosen[i] = cn_arith_select_build(&builder, cn_operand(op, 0), first.items[i], second.items[i]);
  replace_by_parts(self, &builder, op->results, (cn_values){chosen, first.count});
  cn_op_erase(op);
}

static void expand_op(cn_type_expansion *self, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_op_state state = cn_op_state_of(self->arena, op);
  state.operands = split_all(self, &builder, op->operands);
  state.result_types = part_types(self, state.result_types);
  cn_op *expanded = cn_build(&builder, state);
  if (op->id == CN_FUNC_CALL) {
    cn_op_set_attr(expanded, "arg_attrs", NULL);
    cn_op_set_attr(expanded, "res_attrs", NULL);
  }
  for (size_t i = 0; i < op->region_count; i++) cn_region_take(&expanded->regions[i], &op->regions[i]);
  replace_by_parts(self, &builder, op->results, expanded->results);
  cn_op_erase(op);
}

static void expand_branch(cn_type_expansion *self, cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_edge *edges = cn_branch_edges(self->arena, op);
  for (size_t i = 0; i < op->successor_count; i++)
    edges[i].values = split_all(self, &builder, edges[i].values);
  cn_build_branch_like(&builder, op, op->def, op->id == CN_CF_BR ? NULL : cn_operand(op, 0), edges);
  cn_op_erase(op);
}

static bool hands_on(const cn_op *op) {
  return op->def->dialect == &cn_func_dialect || op->def->dialect == &cn_scf_dialect ||
         op->def->dialect == &cn_cf_dialect;
}

void cn_expand_types(cn_type_expansion *expansion, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(expansion->arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (op->id == CN_ARITH_SELECT && has_whole(expansion, op->results)) expand_select(expansion, op);
    if (!hands_on(op)) continue;
    for (size_t j = 0; j < op->region_count; j++)
      CN_EACH_BLOCK(block, &op->regions[j])
        if (has_whole(expansion, block->arguments)) expand_arguments(expansion, block);
    if (op->id == CN_FUNC_FUNC && cn_op_body(op, 0))
      cn_function_update_type(op, part_types(expansion, cn_function_results(op)));
    else if (has_whole(expansion, op->operands) || has_whole(expansion, op->results))
      (cn_is_branch(op) ? expand_branch : expand_op)(expansion, op);
  }
}
