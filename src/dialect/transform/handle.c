#include "dialect/transform/handle.h"

cn_handle_kind cn_handle_kind_of(cn_type type) {
  const cn_attr_def *def = type->kind == CN_TYPE_DIALECT ? type->parameters->def : NULL;
  if (!def || def->dialect != &cn_transform_dialect) return CN_NO_HANDLE;
  if (def == &cn_transform_any_op_def || def == &cn_transform_op_def) return CN_OP_HANDLE;
  return def == &cn_transform_any_value_def ? CN_VALUE_HANDLE : CN_PARAMETER;
}

bool cn_argument_is_marked(const cn_op *sequence, size_t position, const char *mark) {
  cn_attr all = cn_transform_named_sequence_arg_attrs(sequence);
  return all && position < all->children.count && cn_dictionary_get(all->children.items[position], mark);
}

cn_op *cn_find_sequence(const cn_symbol_table *symbols, cn_attr name) {
  cn_op *found = name->kind == CN_ATTR_SYMBOL ? cn_symbol_find(symbols, name) : NULL;
  return found && found->id == CN_TRANSFORM_NAMED_SEQUENCE ? found : NULL;
}

bool cn_step_consumes(const cn_symbol_table *symbols, const cn_op *step, size_t operand) {
  if (step->id == CN_TRANSFORM_INCLUDE) {
    const cn_op *callee = cn_find_sequence(symbols, cn_transform_include_target(step));
    return callee && cn_argument_is_marked(callee, operand, CN_CONSUMED);
  }
  if (step->id == CN_TRANSFORM_SEQUENCE || step->id == CN_TRANSFORM_FOREACH)
    return cn_count_consumers(symbols, cn_argument(cn_op_body(step, 0), operand)) != 0;
  // Only an op's first operand is ever consumed.
  return step->def->dialect == &cn_transform_dialect && !operand &&
         strstr(step->def->operands.items[0].detail, "consumed");
}

size_t cn_count_consumers(const cn_symbol_table *symbols, const cn_value *handle) {
  size_t count = 0;
  CN_EACH_USE(use, handle) count += cn_step_consumes(symbols, use->user, cn_use_position(use));
  return count;
}
