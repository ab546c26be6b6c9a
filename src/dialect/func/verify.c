// The rules of func.
#include "dialect/checks.h"
#include "dialect/func/build.h"
#include "dialect/func/syntax.h"

static cairn_status *check_side_attrs(const cn_op *op, const char *name, cn_attr dictionaries, size_t count) {
  if (!dictionaries) return NULL;
  if (dictionaries->children.count != count) return cn_op_error(op, "needs %zu entries in '%s'", count, name);
  for (size_t i = 0; i < count; i++) {
    cn_attr attrs = dictionaries->children.items[i];
    if (attrs->kind != CN_ATTR_DICTIONARY) return cn_op_error(op, "'%s' must hold dictionaries", name);
    CN_TRY(cn_check_dialect_prefixes(op, attrs));
  }
  return NULL;
}

cairn_status *cn_check_signature_attrs(const cn_op *op, cn_type signature) {
  CN_TRY(check_side_attrs(op, "arg_attrs", cn_op_attr(op, "arg_attrs"), signature->inputs.count));
  return check_side_attrs(op, "res_attrs", cn_op_attr(op, "res_attrs"), signature->results.count);
}

cairn_status *cn_check_function(const cn_op *op, cn_type signature) {
  CN_TRY(cn_check_signature_attrs(op, signature));
  const cn_block *entry = cn_op_body(op, 0);
  return entry ? cn_check_types(op, "entry block argument", entry->arguments, "function argument",
                                signature->inputs)
               : NULL;
}

cairn_status *cn_func_verify_func(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_func_func_function_type(op);
  if (type->kind != CN_TYPE_FUNCTION) return cn_op_error(op, "'function_type' must be a function type");
  CN_TRY(cn_check_function(op, type));
  return !cn_op_body(op, 0) && cn_symbol_is_public(op)
             ? cn_op_error(op, "symbol declaration cannot have public visibility")
             : NULL;
}

cairn_status *cn_func_verify_return(cn_arena *arena, const cn_op *op) {
  (void)arena;
  CN_TRY(cn_check_parent(op, &cn_func_func_op_def));
  return cn_check_types(op, "operand", op->operands, "function result",
                        cn_function_results(cn_op_parent(op)));
}

cairn_status *cn_func_verify_call(const cn_symbol_table *symbols, const cn_op *op) {
  return cn_check_call(symbols, op, cn_func_call_callee(op));
}

cairn_status *cn_func_verify_constant(const cn_symbol_table *symbols, const cn_op *op) {
  const cn_op *function = cn_symbol_find(symbols, cn_func_constant_value(op));
  if (!function || function->id != CN_FUNC_FUNC)
    return cn_op_error(op, "reference to undefined function '%s'",
                       cn_symbol_leaf(cn_func_constant_value(op))->data.data);
  if (cn_func_func_function_type(function) == cn_result(op, 0)->type) return NULL;
  return cn_op_error(op, "reference to function with mismatched type");
}

cairn_status *cn_func_verify_call_indirect(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_func_call_indirect_callee(op)->type;
  if (type->kind != CN_TYPE_FUNCTION) return cn_op_error(op, "operand #0 must be function type");
  CN_TRY(cn_check_types(op, "operand", cn_func_call_indirect_callee_operands(op), "function argument",
                        type->inputs));
  return cn_check_types(op, "result", op->results, "function result", type->results);
}
