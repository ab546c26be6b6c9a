// Converts functions, calls, branches and loops. What a region yields or carries lives in variables.
#include "convert/host_to_emitc/converter.h"
#include "dialect/arith/ops.h"
#include "dialect/cf/ops.h"
#include "dialect/func/build.h"
#include "dialect/rt/ops.h"
#include "dialect/rt/types.h"
#include "dialect/scf/ops.h"
#include "ir/dominance.h"

static cn_types converted_types(cn_c_converter *self, cn_types types) {
  cn_type *converted = CN_NEW(self->arena, cn_type, types.count);
  for (size_t i = 0; i < types.count; i++) converted[i] = cn_c_converted_type(self, types.items[i]);
  return (cn_types){converted, types.count};
}

// Variables that stand for `values` from now on.
static cn_values declare(cn_c_converter *self, cn_values values) {
  cn_value **variables = CN_NEW(self->arena, cn_value *, values.count);
  for (size_t i = 0; i < values.count; i++)
    variables[i] = cn_c_variable(self, cn_c_converted_type(self, values.items[i]->type));
  cn_map_values(&self->values, values, (cn_values){variables, values.count});
  return (cn_values){variables, values.count};
}

// All values are read before any variable changes.
static void assign(cn_c_converter *self, cn_values variables, cn_values values) {
  cn_values converted = cn_c_values(self, values);
  for (size_t i = 0; i < values.count; i++)
    cn_emitc_assign_build(&self->builder, variables.items[i], converted.items[i]);
}

static cn_values declare_with(cn_c_converter *self, cn_values values, cn_values first_values) {
  cn_value **variables = CN_NEW(self->arena, cn_value *, values.count);
  for (size_t i = 0; i < values.count; i++) {
    cn_values variable = declare(self, cn_values_slice(values, i, 1));
    assign(self, variable, cn_values_slice(first_values, i, 1));
    variables[i] = variable.items[0];
  }
  return (cn_values){variables, values.count};
}

static cn_values values_from(cn_values values, size_t first) {
  return cn_values_slice(values, first, values.count - first);
}

static cairn_status *convert_yielding(cn_c_converter *self, const cn_block *block, cn_values variables) {
  CN_TRY(cn_c_convert_block(self, block));
  assign(self, variables, block->last->operands);
  return NULL;
}

static bool is_never_negative(const cn_value *value) {
  int64_t constant;
  const cn_op *choice = cn_defined_by(value, CN_ARITH_SELECT);
  if (choice)
    return cn_constant_integer(cn_operand(choice, 1), &constant) && constant >= 0 &&
           is_never_negative(cn_operand(choice, 2));
  return cn_constant_integer(value, &constant) && constant >= 0;
}

static cn_value *enter_loop(cn_c_converter *self, cn_value *const *bounds, cn_builder *out_outer) {
  cn_op *loop = cn_emitc_for_build(&self->builder, bounds[0], bounds[1], bounds[2]);
  *out_outer = cn_c_enter(self, &loop->regions[0], CN_TYPES(bounds[0]->type));
  return cn_argument(self->builder.block, 0);
}

cn_value *cn_c_enter_count(cn_c_converter *self, cn_value *end, int64_t step, cn_builder *out_outer) {
  return enter_loop(self, (cn_value *[]){cn_c_index(self, 0), end, cn_c_index(self, step)}, out_outer);
}

// The counter is signed only where a bound may be negative.
static cairn_status *convert_for(cn_c_converter *self, const cn_op *op) {
  const cn_block *body = cn_op_body(op, 0);
  cn_type type = cn_argument(body, 0)->type;
  cn_values variables = declare_with(self, values_from(body->arguments, 1), values_from(op->operands, 3));
  bool is_signed = !cn_scf_for_unsigned_cmp(op) &&
                   !(is_never_negative(cn_operand(op, 0)) && is_never_negative(cn_operand(op, 1)));
  bool is_plain = !is_signed && type->width >= 32;
  cn_value *bounds[3];
  for (size_t i = 0; i < CN_COUNT(bounds); i++) {
    bounds[i] = cn_c_operand(self, op, i);
    if (!is_plain && type->width < 64)
      bounds[i] = cn_c_resize(self, bounds[i], (int)type->width, self->context->i64, is_signed);
    if (!is_plain) bounds[i] = cn_c_convert(self, bounds[i], (cn_c_form){'i', 64, 1});
  }
  cn_builder outer;
  cn_value *counter = enter_loop(self, bounds, &outer);
  if (!is_plain)
    counter = cn_c_resize(self, cn_c_convert(self, counter, cn_c_index_form(self)), 64, type, false);
  cn_map_value(&self->values, cn_argument(body, 0), counter);
  CN_TRY(convert_yielding(self, body, variables));
  cn_c_leave(self, outer);
  cn_map_values(&self->values, op->results, variables);
  return NULL;
}

// A loop whose step is zero ends only by `break`.
static cairn_status *convert_while(cn_c_converter *self, const cn_op *op) {
  const cn_block *before = cn_op_body(op, 0), *after = cn_op_body(op, 1);
  CN_TRY(cn_c_check_types(self, op, cn_types_of(self->arena, op->operands)));
  cn_values carried = declare_with(self, before->arguments, op->operands),
            passed = declare(self, op->results);
  cn_builder outer;
  cn_c_enter_count(self, cn_c_index(self, 1), 0, &outer);
  CN_TRY(cn_c_convert_block(self, before));
  assign(self, passed, values_from(before->last->operands, 1));
  cn_op *exit = cn_emitc_if_build(&self->builder, cn_c_not(self, cn_c_operand(self, before->last, 0)));
  cn_builder inside = cn_c_enter(self, &exit->regions[0], CN_NO_TYPES);
  cn_c_statement(self, "break;");
  cn_c_leave(self, inside);
  cn_map_values(&self->values, after->arguments, passed);
  CN_TRY(convert_yielding(self, after, carried));
  cn_c_leave(self, outer);
  return NULL;
}

static cairn_status *convert_branch(cn_c_converter *self, cn_region *region, const cn_block *block,
                                    cn_values variables) {
  if (!block || (!variables.count && block->first == block->last && region != region->op->regions))
    return NULL;
  cn_builder outer = cn_c_enter(self, region, CN_NO_TYPES);
  CN_TRY(convert_yielding(self, block, variables));
  cn_c_leave(self, outer);
  return NULL;
}

static cairn_status *convert_if(cn_c_converter *self, const cn_op *op) {
  cn_values variables = declare(self, op->results);
  cn_op *converted = cn_emitc_if_build(&self->builder, cn_c_operand(self, op, 0));
  CN_TRY(convert_branch(self, &converted->regions[0], cn_op_body(op, 0), variables));
  return convert_branch(self, &converted->regions[1], cn_op_body(op, 1), variables);
}

// The cases stand side by side, since a compiler limits how deeply they could nest.
static cairn_status *convert_switch(cn_c_converter *self, const cn_op *op) {
  cn_values variables = declare(self, op->results);
  cn_i64s cases = cn_scf_index_switch_cases(op);
  cn_value *is_default = cn_c_constant(self, cn_c_form_of(self, self->context->i1), 1);
  for (size_t i = 0; i < cases.count; i++) {
    cn_value *matches = cn_c_compare(self, CN_EMITC_PREDICATE_EQ, cn_c_operand(self, op, 0),
                                     cn_c_index(self, cases.items[i]));
    CN_TRY(convert_branch(self, &cn_emitc_if_build(&self->builder, matches)->regions[0],
                          cn_op_body(op, i + 1), variables));
    is_default = i ? cn_c_compute(self, CN_ARITH_ANDI, 1, CN_VALUES(is_default, cn_c_not(self, matches)))
                   : cn_c_not(self, matches);
  }
  return convert_branch(self, &cn_emitc_if_build(&self->builder, is_default)->regions[0], cn_op_body(op, 0),
                        variables);
}

static bool needs_call(const cn_c_converter *self, const cn_op *function) {
  cn_types inputs = cn_function_inputs(function);
  return self->has_entry_points && cn_op_body(function, 0) &&
         !(inputs.count && cn_is_execution_context(inputs.items[0]));
}

static cn_attr name_of(cn_c_converter *self, const cn_op *function) {
  cn_attr name = cn_map_get(&self->renamed, function);
  if (name) return name;
  const char *prefix = self->model.size && cn_op_body(function, 0) ? "fn_" : "";
  name = cn_string_attr(self->context, cn_text(cn_c_new_name(self, prefix, cn_symbol_name(function)->data)));
  cn_map_put(self->arena, &self->renamed, function, name);
  return name;
}

cn_op *cn_c_call_function(cn_c_converter *self, cn_attr symbol, cn_values arguments) {
  const cn_op *callee = cn_symbol_find(&self->symbols, symbol);
  if (needs_call(self, callee)) arguments = cn_values_join(self->arena, CN_VALUES(self->call), arguments);
  return cn_func_call_build(&self->builder, converted_types(self, cn_function_results(callee)), arguments,
                            cn_symbol_attr(name_of(self, callee)));
}

cairn_status *cn_c_convert_control(cn_c_converter *self, cn_op *op) {
  switch (op->id) {
  case CN_SCF_FOR: return convert_for(self, op);
  case CN_SCF_WHILE: return convert_while(self, op);
  case CN_SCF_IF: return convert_if(self, op);
  case CN_SCF_INDEX_SWITCH: return convert_switch(self, op);
  default:
    cn_map_values(
        &self->values, op->results,
        cn_c_call_function(self, cn_func_call_callee(op), cn_c_values(self, op->operands))->results);
    return NULL;
  }
}

static cairn_status *convert_terminator(cn_c_converter *self, const cn_op *op, const cn_map *blocks) {
  cn_builder *builder = &self->builder;
  builder->location = op->location;
  if (op->id == CN_FUNC_RETURN) {
    cn_func_return_build(builder, cn_c_values(self, op->operands));
  } else if (op->id == CN_CF_BR) {
    cn_cf_br_build(builder, cn_c_values(self, op->operands), cn_map_get(blocks, op->successors[0]));
  } else if (op->id == CN_CF_COND_BR) {
    cn_values if_true = cn_c_values(self, cn_cf_cond_br_true_dest_operands(op));
    cn_values if_false = cn_c_values(self, cn_cf_cond_br_false_dest_operands(op));
    cn_cf_cond_br_build(builder, cn_c_operand(self, op, 0), if_true, if_false,
                        cn_map_get(blocks, op->successors[0]), cn_map_get(blocks, op->successors[1]));
  } else {
    return cn_c_unsupported(op);
  }
  return NULL;
}

// The new blocks stand in an order in which each value is defined above its uses, as C needs.
static cairn_status *convert_body(cn_c_converter *self, const cn_op *function, cn_op *converted) {
  cn_block_list order = cn_reverse_postorder(self->arena, &function->regions[0]);
  cn_map blocks = {0};
  for (size_t i = 0; i < order.count; i++) {
    cn_values arguments = order.items[i]->arguments;
    cn_types types = cn_types_of(self->arena, arguments);
    CN_TRY(cn_c_check_types(self, function, types));
    cn_block *block =
        i ? cn_block_create(&converted->regions[0], converted_types(self, types)) : cn_op_body(converted, 0);
    cn_map_put(self->arena, &blocks, order.items[i], block);
    cn_map_values(&self->values, arguments,
                  values_from(block->arguments, block->arguments.count - arguments.count));
  }
  self->call = self->has_entry_points ? cn_argument(cn_op_body(converted, 0), 0) : NULL;
  for (size_t i = 0; i < order.count; i++) {
    self->builder = cn_builder_at_end(&self->builder, cn_map_get(&blocks, order.items[i]));
    CN_TRY(cn_c_convert_block(self, order.items[i]));
    CN_TRY(convert_terminator(self, order.items[i]->last, &blocks));
  }
  return NULL;
}

cairn_status *cn_c_convert_function(cn_c_converter *self, cn_op *function, cn_op **out_converted) {
  CN_TRY(cn_c_check_types(self, function, cn_function_inputs(function)));
  CN_TRY(cn_c_check_types(self, function, cn_function_results(function)));
  CN_LIST(cn_type) inputs = {0};
  if (needs_call(self, function)) CN_PUSH(self->arena, &inputs, cn_rt_context_type(self->context));
  for (size_t i = 0; i < cn_function_inputs(function).count; i++)
    CN_PUSH(self->arena, &inputs, cn_function_inputs(function).items[i]);
  self->builder = (cn_builder){self->context, .location = function->location};
  cn_op *converted = cn_build_function(
      &self->builder, name_of(self, function)->data, converted_types(self, CN_SPAN(cn_types, inputs)),
      converted_types(self, cn_function_results(function)), cn_symbol_is_public(function));
  *out_converted = converted;
  if (cn_op_body(function, 0)) return convert_body(self, function, converted);
  cn_block_erase(cn_op_body(converted, 0));
  return NULL;
}
