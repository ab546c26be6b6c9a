// Making functions, and changing a function's type.
#ifndef CN_FUNC_BUILD_H
#define CN_FUNC_BUILD_H
#include "dialect/func/ops.h"

// A function whose entry block has its arguments and no ops. A builder with no block leaves it detached, as
// cn_symbol_add wants it.
cn_op *cn_build_function(cn_builder *builder, cairn_text name, cn_types inputs, cn_types results,
                         bool is_public);

static inline cn_types cn_function_inputs(const cn_op *function) {
  return cn_func_func_function_type(function)->inputs;
}
static inline cn_types cn_function_results(const cn_op *function) {
  return cn_func_func_function_type(function)->results;
}
// The result that JAX lets an argument's memory become, or -1. The function has one block.
int64_t cn_function_heir(const cn_op *function, size_t position);
// Leaves the entry block alone. The attributes of the arguments are dropped if their number changes, and
// likewise those of the results.
void cn_function_set_type(cn_op *function, cn_types inputs, cn_types results);
static inline void cn_function_change_types(cn_arena *arena, cn_op *function, cn_type_change *change) {
  cn_function_set_type(function, cn_changed_types(arena, cn_function_inputs(function), change),
                       cn_changed_types(arena, cn_function_results(function), change));
}
// As cn_function_set_type, with the inputs that the entry block has now.
void cn_function_update_type(cn_op *function, cn_types results);

// A dictionary of `list`, which is arg_attrs, res_attrs or null. Null if it has no entry.
cn_attr cn_attrs_at(cn_attr list, size_t position);
// The attributes of one argument or result, or null.
cn_attr cn_argument_attrs(const cn_op *function, size_t position);
cn_attr cn_result_attrs(const cn_op *function, size_t position);
// Takes such a dictionary or null for each.
void cn_function_set_attrs(cn_op *function, cn_attrs arguments, cn_attrs results);
#endif
