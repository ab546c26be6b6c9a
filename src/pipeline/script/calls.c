// transform.func.cast_and_call.
#include "dialect/func/build.h"
#include "dialect/tensor/build.h"
#include "ir/text/printer.h"
#include "ir/verify.h"
#include "pipeline/script/script.h"

static bool only_forgets_sizes(cn_type from, cn_type to) {
  if (from->unranked || to->unranked) return false;
  for (size_t i = 0; i < from->shape.count; i++)
    if (from->shape.items[i] == CN_DYNAMIC && to->shape.items[i] != CN_DYNAMIC) return false;
  return from->layout == to->layout;
}

static bool can_bridge(const cn_op *step, cn_type from, cn_type to, bool is_input) {
  if (from == to) return true;
  if (from->kind != CN_TYPE_TENSOR || !cn_types_compatible(from, to)) return false;
  CN_EACH_BLOCK(block, cn_transform_func_cast_and_call_conversions(step)) {
    CN_EACH_OP(conversion, block)
      if (!is_input || cn_transform_cast_shape_dynamic_dims_ignore_dynamic_info(conversion) ||
          only_forgets_sizes(from, to))
        return true;
  }
  return false;
}

static cairn_status *find_function(cn_script *script, const cn_op *step, cn_op *place, cn_op **out_function) {
  cn_attr name = cn_transform_func_cast_and_call_function_name(step);
  cn_op *table = cn_nearest_symbol_table(place);
  if (name && table) {
    cn_symbol_table symbols = cn_symbol_table_make(script->scratch, table);
    *out_function = cn_symbol_find(&symbols, name);
  } else if (!name) {
    CN_TRY(cn_only_op(script, step, cn_transform_func_cast_and_call_function(step), out_function));
  }
  if (*out_function && (*out_function)->id == CN_FUNC_FUNC) return NULL;
  return cn_op_error(step, "names an unresolved symbol, or something that is no function");
}

static cairn_status *check_side(cn_script *script, const cn_op *step, const cn_op *function, bool are_inputs,
                                cn_items values) {
  cn_types types = are_inputs ? cn_function_inputs(function) : cn_function_results(function);
  const char *side = are_inputs ? "input" : "output";
  if (values.count != types.count)
    return cn_mismatch(script, function, "mismatch between number of function %ss %zu and number of %ss %zu",
                       are_inputs ? "argument" : "result", types.count, side, values.count);
  for (size_t i = 0; i < values.count; i++) {
    cn_type own = values.items[i].value->type, from = are_inputs ? own : types.items[i],
            to = are_inputs ? types.items[i] : own;
    if (!can_bridge(step, from, to, are_inputs))
      return cn_mismatch(script, step, "Failed to materialize conversion of %s #%zu from %s to %s", side, i,
                         cn_type_text(from), cn_type_text(to));
  }
  return NULL;
}

static cairn_status *run_cast_and_call(cn_script *script, cn_op *step) {
  cn_op *place, *function = NULL;
  CN_TRY(cn_as_mismatch(script, cn_only_op(script, step, cn_operand(step, 0), &place)));
  if (!place->block) return cn_mismatch(script, step, "there is no room for a call beside the root");
  CN_TRY(find_function(script, step, place, &function));
  cn_items inputs = cn_items_of(script, cn_transform_func_cast_and_call_inputs(step));
  cn_items outputs = cn_items_of(script, cn_transform_func_cast_and_call_outputs(step));
  cn_map seen = {0};
  for (size_t i = 0; i < outputs.count; i++) {
    if (cn_map_get(&seen, outputs.items[i].value))
      return cn_mismatch(script, step, "cast and call output values must be unique");
    cn_map_put(script->scratch, &seen, outputs.items[i].value, step);
  }
  CN_TRY(check_side(script, step, function, true, inputs));
  CN_TRY(check_side(script, step, function, false, outputs));

  // The uses are listed first, since the call and its casts may themselves use an output.
  CN_LIST(cn_use *) *uses = cn_arena_allocate(script->scratch, outputs.count, sizeof *uses);
  for (size_t i = 0; i < outputs.count; i++)
    CN_EACH_USE(use, outputs.items[i].value) CN_PUSH(script->scratch, &uses[i], use);
  cn_builder builder =
      cn_transform_func_cast_and_call_insert_after(step) ? cn_builder_after(place) : cn_builder_before(place);
  cn_value_list arguments = {0};
  for (size_t i = 0; i < inputs.count; i++)
    CN_PUSH(script->scratch, &arguments,
            cn_build_tensor_cast(&builder, cn_function_inputs(function).items[i], inputs.items[i].value));
  cn_op *call = cn_func_call_build(&builder, cn_function_results(function), CN_SPAN(cn_values, arguments),
                                   cn_symbol_attr(cn_symbol_name(function)));
  for (size_t i = 0; i < outputs.count; i++) {
    cn_value *result = cn_build_tensor_cast(&builder, outputs.items[i].value->type, cn_result(call, i));
    for (size_t j = 0; j < uses[i].count; j++)
      cn_op_set_operand(uses[i].items[j]->user, cn_use_position(uses[i].items[j]), result);
  }
  cn_give_op(script, step, 0, call);
  return NULL;
}

const cn_step cn_call_steps[] = {{CN_TRANSFORM_FUNC_CAST_AND_CALL, .run = run_cast_and_call}, {0}};
