#include "dialect/func/build.h"

cn_op *cn_build_function(cn_builder *builder, cairn_text name, cn_types inputs, cn_types results,
                         bool is_public) {
  cn_context *context = builder->context;
  cn_op *function =
      cn_func_func_build(builder, cn_string_attr(context, name), cn_function_type(context, inputs, results));
  if (!is_public) cn_func_func_set_sym_visibility(function, cn_string_attr(context, cn_text("private")));
  cn_block_create(cn_func_func_body(function), inputs);
  return function;
}

void cn_function_set_type(cn_op *function, cn_types inputs, cn_types results) {
  if (inputs.count != cn_function_inputs(function).count) cn_func_func_set_arg_attrs(function, NULL);
  if (results.count != cn_function_results(function).count) cn_func_func_set_res_attrs(function, NULL);
  cn_func_func_set_function_type(function,
                                 cn_type_attr(cn_function_type(cn_op_context(function), inputs, results)));
}

void cn_function_update_type(cn_op *function, cn_types results) {
  cn_values arguments = cn_op_body(function, 0)->arguments;
  cn_function_set_type(function, cn_types_of(cn_op_context(function)->arena, arguments), results);
}

int64_t cn_function_heir(const cn_op *function, size_t position) {
  cn_attr attrs = cn_func_func_arg_attrs(function);
  cn_attr heir = attrs ? cn_dictionary_get(attrs->children.items[position], "tf.aliasing_output") : NULL;
  const cn_block *entry = cn_op_body(function, 0);
  if (!heir || heir->kind != CN_ATTR_INTEGER || (uint64_t)heir->integer >= entry->last->operands.count)
    return -1;
  return cn_operand(entry->last, heir->integer)->type == cn_argument(entry, position)->type ? heir->integer
                                                                                            : -1;
}

cn_attr cn_attrs_at(cn_attr list, size_t position) {
  cn_attr attrs = list ? list->children.items[position] : NULL;
  return attrs && attrs->children.count ? attrs : NULL;
}

cn_attr cn_argument_attrs(const cn_op *function, size_t position) {
  return cn_attrs_at(cn_func_func_arg_attrs(function), position);
}

cn_attr cn_result_attrs(const cn_op *function, size_t position) {
  return cn_attrs_at(cn_func_func_res_attrs(function), position);
}

static cn_attr list_of(cn_context *context, cn_attrs dictionaries) {
  cn_attr *items = CN_NEW(context->arena, cn_attr, dictionaries.count);
  bool has_any = false;
  for (size_t i = 0; i < dictionaries.count; i++) {
    has_any |= dictionaries.items[i] != NULL;
    items[i] = dictionaries.items[i] ? dictionaries.items[i] : cn_dictionary_attr(context, CN_NO_ATTRS);
  }
  return has_any ? cn_array_attr(context, (cn_attrs){items, dictionaries.count}) : NULL;
}

void cn_function_set_attrs(cn_op *function, cn_attrs arguments, cn_attrs results) {
  cn_func_func_set_arg_attrs(function, list_of(cn_op_context(function), arguments));
  cn_func_func_set_res_attrs(function, list_of(cn_op_context(function), results));
}
