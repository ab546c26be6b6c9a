// Passes that take memrefs out of the results of functions.
#include "dialect/func/build.h"
#include "dialect/memref/build.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"
#include "ir/text/printer.h"

// What becomes of one result of a function.
typedef struct fate {
  bool is_dropped;
  int64_t argument;            // The old argument that it always is, or -1 if it gets a new one.
  CN_LIST(uint32_t) size_from; // The arguments that give the dynamic sizes of a new one.
} fate;

typedef cairn_status *fate_rule(const cn_pass_run *run, cn_op *function, cn_op_list returns, fate *fates);

static cn_attr attrs_at(cn_context *context, cn_attr list, size_t position) {
  return list ? list->children.items[position] : cn_dictionary_attr(context, CN_NO_ATTRS);
}

typedef CN_LIST(cn_attr) attr_list;

static cn_attr unless_all_empty(cn_context *context, attr_list attrs) {
  for (size_t i = 0; i < attrs.count; i++)
    if (attrs.items[i]->children.count) return cn_array_attr(context, CN_SPAN(cn_attrs, attrs));
  return NULL;
}

// The entry block has its new arguments already.
static void drop_results(const cn_pass_run *run, cn_op *function, cn_op_list returns, const fate *fates) {
  cn_arena *arena = run->scratch;
  cn_types old = cn_function_results(function);
  CN_LIST(cn_type) types = {0};
  attr_list argument_attrs = {0}, result_attrs = {0};
  for (size_t i = 0; i < cn_function_inputs(function).count; i++)
    CN_PUSH(arena, &argument_attrs, attrs_at(run->context, cn_func_func_arg_attrs(function), i));
  for (size_t i = 0; i < old.count; i++) {
    cn_attr attrs = attrs_at(run->context, cn_func_func_res_attrs(function), i);
    if (!fates[i].is_dropped) {
      CN_PUSH(arena, &types, old.items[i]);
      CN_PUSH(arena, &result_attrs, attrs);
    } else if (fates[i].argument < 0) {
      if (cn_pass_flag(run, "add-result-attr"))
        attrs = cn_dictionary_with(run->context, attrs, "bufferize.result", cn_unit_attr(run->context));
      CN_PUSH(arena, &argument_attrs, attrs);
    }
  }
  cn_function_update_type(function, CN_SPAN(cn_types, types));
  cn_func_func_set_arg_attrs(function, unless_all_empty(run->context, argument_attrs));
  cn_func_func_set_res_attrs(function, unless_all_empty(run->context, result_attrs));
  for (size_t i = 0; i < returns.count; i++) {
    cn_value_list kept = {0};
    for (size_t j = 0; j < old.count; j++)
      if (!fates[j].is_dropped) CN_PUSH(arena, &kept, cn_operand(returns.items[i], j));
    cn_op_set_operands(returns.items[i], CN_SPAN(cn_values, kept));
  }
}

static cairn_status *build_out_buffer(cn_arena *arena, cn_builder *builder, const cn_value *result,
                                      const fate *its, cn_value **out_buffer) {
  cn_type type = result->type;
  if (!cn_type_is_static(type) && !its->size_from.count)
    return cn_op_error(result->op, "cannot create out param for dynamically shaped result");
  cn_value_list sizes = {0};
  for (size_t i = 0; i < its->size_from.count; i++)
    CN_PUSH(arena, &sizes, cn_operand(result->op, its->size_from.items[i]));
  cn_value *buffer = cn_memref_alloc_build(builder, cn_memref_with_layout(type, type->shape, NULL),
                                           CN_SPAN(cn_values, sizes), CN_NO_VALUES);
  *out_buffer = cn_build_memref_cast(builder, type, buffer);
  return NULL;
}

static cairn_status *update_call(cn_arena *arena, cn_op *call, const fate *fates) {
  cn_builder builder = cn_builder_before(call);
  cn_value_list buffers = {0}, kept = {0};
  for (size_t i = 0; i < call->results.count; i++) {
    cn_value *result = cn_result(call, i), *buffer = NULL;
    if (!fates[i].is_dropped) {
      CN_PUSH(arena, &kept, result);
    } else if (fates[i].argument < 0) {
      CN_TRY(build_out_buffer(arena, &builder, result, &fates[i], &buffer));
      CN_PUSH(arena, &buffers, buffer);
      cn_replace_uses(result, buffer);
    }
  }
  cn_op *shorter = cn_func_call_build(&builder, cn_types_of(arena, CN_SPAN(cn_values, kept)),
                                      cn_values_join(arena, call->operands, CN_SPAN(cn_values, buffers)),
                                      cn_func_call_callee(call));
  shorter->discardable = call->discardable;
  for (size_t i = 0; i < kept.count; i++) cn_replace_uses(kept.items[i], cn_result(shorter, i));
  for (size_t i = 0; i < call->results.count; i++)
    if (fates[i].is_dropped && fates[i].argument >= 0)
      cn_replace_uses(cn_result(call, i), cn_build_memref_cast(&builder, cn_result(call, i)->type,
                                                               cn_operand(call, (size_t)fates[i].argument)));
  cn_op_erase(call);
  return NULL;
}

static cairn_status *change_results(const cn_pass_run *run, cn_op *module, fate_rule *decide) {
  if (!cn_op_has_trait(module, CN_SYMBOL_TABLE))
    return cn_op_error(module, "is no module, so its callers cannot be changed");
  cn_arena *arena = run->scratch;
  cn_map fates_by_name = {0};
  CN_EACH_OP(function, cn_op_body(module, 0)) {
    if (function->id != CN_FUNC_FUNC || !cn_op_body(function, 0) ||
        (cn_symbol_is_public(function) && !cn_pass_flag(run, "modify-public-functions")))
      continue;
    cn_op_list returns = {0};
    CN_EACH_BLOCK(block, &function->regions[0]) {
      if (block->last->id == CN_FUNC_RETURN) CN_PUSH(arena, &returns, block->last);
    }
    fate *fates = CN_NEW(arena, fate, cn_function_results(function).count + 1);
    CN_TRY(decide(run, function, returns, fates));
    drop_results(run, function, returns, fates);
    cn_map_put(arena, &fates_by_name, cn_symbol_name(function), fates);
  }
  cn_op_list ops = {0};
  cn_collect_ops(arena, module, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *call = ops.items[i];
    if (call->id != CN_FUNC_CALL || cn_nearest_symbol_table(call) != module) continue;
    const fate *fates = cn_map_get(&fates_by_name, cn_symbol_leaf(cn_func_call_callee(call)));
    if (fates) CN_TRY(update_call(arena, call, fates));
  }
  return NULL;
}

// Whether a new row-major buffer can be seen with this layout, whatever its sizes.
static bool takes_any_buffer(cn_type type) {
  if (!type->layout) return !type->unranked;
  cn_i64s strides = cn_attr_i64s(type->layout);
  bool is_dynamic = cn_memref_is_strided(type) && cn_memref_offset(type) == CN_DYNAMIC;
  for (size_t i = 0; is_dynamic && i < strides.count; i++) is_dynamic = strides.items[i] == CN_DYNAMIC;
  return is_dynamic;
}

// Whether no other allocation that is returned at `position` can be alive along with this one.
static bool is_sole_result(cn_op_list returns, const cn_op *terminator, size_t position) {
  const cn_value *returned = cn_operand(terminator, position);
  const cn_block *home = cn_value_block(returned);
  bool is_always_returned = !home->previous;
  for (size_t i = 0; i < returns.count; i++)
    is_always_returned &= cn_operand(returns.items[i], position) == returned;
  return is_always_returned || home == terminator->block;
}

// Has the function compute in the caller's buffer what it would allocate. The sizes must be its arguments.
static bool hoist_allocation(const cn_pass_run *run, const cn_op *terminator, size_t position,
                             cn_value *buffer, fate *its) {
  cn_op *allocation = cn_operand(terminator, position)->op;
  const cn_block *entry = buffer->block;
  if (!allocation || (allocation->id != CN_MEMREF_ALLOC && allocation->id != CN_MEMREF_ALLOCA) ||
      !cn_pass_flag(run, cn_type_is_static(buffer->type) ? "hoist-static-allocs" : "hoist-dynamic-allocs"))
    return false;
  cn_values sizes = cn_operand_group(allocation, 0);
  for (size_t i = 0; i < sizes.count; i++)
    if (sizes.items[i]->block != entry || entry->next) return false;
  for (size_t i = 0; i < sizes.count; i++) CN_PUSH(run->scratch, &its->size_from, sizes.items[i]->index);
  cn_op_replace(allocation, CN_VALUES(buffer));
  return true;
}

static cairn_status *make_out_params(const cn_pass_run *run, cn_op *function, cn_op_list returns,
                                     fate *fates) {
  cn_types results = cn_function_results(function);
  for (size_t i = 0; i < results.count; i++) {
    if (results.items[i]->kind != CN_TYPE_MEMREF) continue;
    if (!takes_any_buffer(results.items[i]))
      return cn_op_error(function, "cannot create out param for result with unsupported layout: %s",
                         cn_type_text(results.items[i]));
    fates[i] = (fate){true, -1};
    cn_value *buffer = cn_block_add_argument(cn_op_body(function, 0), results.items[i]);
    for (size_t j = 0; j < returns.count; j++) {
      cn_builder builder = cn_builder_before(returns.items[j]);
      if (!is_sole_result(returns, returns.items[j], i) ||
          !hoist_allocation(run, returns.items[j], i, buffer, &fates[i]))
        cn_memref_copy_build(&builder, cn_operand(returns.items[j], i), buffer);
    }
  }
  return NULL;
}

static cairn_status *results_to_out_params(const cn_pass_run *run, cn_op *root) {
  return change_results(run, root, make_out_params);
}

const cn_pass cn_buffer_results_to_out_params_pass = {
    .name = "buffer-results-to-out-params",
    .doc = "Turns the memref results of private functions into last arguments, which their callers allocate.",
    .options = "add-result-attr hoist-dynamic-allocs hoist-static-allocs modify-public-functions",
    .run = results_to_out_params};

static cairn_status *find_returned_arguments(const cn_pass_run *run, cn_op *function, cn_op_list returns,
                                             fate *fates) {
  (void)run;
  for (size_t i = 0; i < cn_function_results(function).count; i++) {
    const cn_value *common = NULL;
    for (size_t j = 0; j < returns.count && (common || !j); j++) {
      const cn_value *returned = cn_operand(returns.items[j], i);
      while (cn_defined_by(returned, CN_MEMREF_CAST)) returned = cn_operand(returned->op, 0);
      common = !j || returned == common ? returned : NULL;
    }
    if (common && common->block == cn_op_body(function, 0)) fates[i] = (fate){true, common->index};
  }
  return NULL;
}

static cairn_status *drop_equivalent_results(const cn_pass_run *run, cn_op *root) {
  return change_results(run, root, find_returned_arguments);
}

const cn_pass cn_drop_equivalent_buffer_results_pass = {
    .name = "drop-equivalent-buffer-results",
    .doc = "Drops the results of private functions that are always one of their arguments.",
    .options = "modify-public-functions",
    .run = drop_equivalent_results};
