// The functions that interpreter.run_parallel names must fit its operands and results.
#include "dialect/func/build.h"
#include "dialect/interpreter/ops.h"
#include "ir/symbol_table.h"
#include "ir/text/printer.h"

static cairn_status *find_function(const cn_symbol_table *symbols, const cn_op *op, cn_attr name,
                                   const cn_op **out_function) {
  *out_function = name->kind == CN_ATTR_SYMBOL ? cn_symbol_find(symbols, name) : NULL;
  if (*out_function && (*out_function)->id == CN_FUNC_FUNC) return NULL;
  return cn_op_error(op, "there is no function %s", cn_attr_text(name));
}

// Removes values of these types from the front of `rest`.
static bool try_take(cn_values *rest, cn_types types) {
  if (rest->count < types.count) return false;
  for (size_t i = 0; i < types.count; i++)
    if (rest->items[i]->type != types.items[i]) return false;
  *rest = cn_values_slice(*rest, types.count, rest->count - types.count);
  return true;
}

static cairn_status *verify_infeed(const cn_symbol_table *symbols, const cn_op *op, cn_attrs names) {
  if (!names.count) return cn_op_error(op, "infeed must be absent or name a function");
  for (size_t i = 0; i < names.count; i++) {
    const cn_op *function;
    CN_TRY(find_function(symbols, op, names.items[i], &function));
    cn_types results = cn_function_results(function);
    if (cn_function_inputs(function).count || results.count != 1 || results.items[0]->kind != CN_TYPE_TENSOR)
      return cn_op_error(op, "%s must take nothing and return one tensor", cn_attr_text(names.items[i]));
  }
  return NULL;
}

cairn_status *cn_interpreter_verify_programs(const cn_symbol_table *symbols, const cn_op *op) {
  cn_attrs rows = cn_interpreter_run_parallel_programs(op)->children;
  if (!rows.count) return cn_op_error(op, "has no programs");
  cn_values operands = op->operands, results = op->results;
  for (size_t i = 0; i < rows.count; i++) {
    cn_attrs row = rows.items[i]->children;
    if (rows.items[i]->kind != CN_ATTR_ARRAY || !row.count || row.count != rows.items[0]->children.count)
      return cn_op_error(op, "programs must be rows of functions, all of one length");
    for (size_t j = 0; j < row.count; j++) {
      const cn_op *function;
      CN_TRY(find_function(symbols, op, row.items[j], &function));
      if (!try_take(&operands, cn_function_inputs(function)) ||
          !try_take(&results, cn_function_results(function)))
        return cn_op_error(op, "lacks the operands or results of %s", cn_attr_text(row.items[j]));
    }
  }
  if (operands.count || results.count)
    return cn_op_error(op, "has more operands or results than its programs");
  cn_attr infeed = cn_interpreter_run_parallel_infeed(op);
  return infeed ? verify_infeed(symbols, op, infeed->children) : NULL;
}
