#include "dialect/checks.h"
#include "dialect/arith/ops.h"
#include "dialect/func/build.h"
#include "dialect/mixed.h"

cairn_status *cn_check_indices(const cn_op *op, cn_type shaped, cn_values indices) {
  if (indices.count == shaped->shape.count) return NULL;
  return cn_op_error(op, "needs one index for each dimension of %s, but has %zu", cn_type_text(shaped),
                     indices.count);
}

cairn_status *cn_check_element(const cn_op *op, cn_type shaped, cn_type type) {
  if (type == shaped->element) return NULL;
  return cn_op_error(op, "has %s where it needs the element type of %s", cn_type_text(type),
                     cn_type_text(shaped));
}

cairn_status *cn_check_dynamic(const cn_op *op, const char *name, cn_i64s integers, cn_values values) {
  size_t count = 0;
  for (size_t i = 0; i < integers.count; i++) count += integers.items[i] == CN_DYNAMIC;
  if (count == values.count) return NULL;
  return cn_op_error(op, "needs %zu operands for its dynamic %s, but has %zu", count, name, values.count);
}

cairn_status *cn_check_slice_lists(const cn_op *op) {
  static const char *const names[] = {"offsets", "sizes", "strides"};
  size_t first_group = op->def->operands.count - CN_COUNT(names);
  for (size_t i = 0; i < CN_COUNT(names); i++)
    CN_TRY(cn_check_dynamic(op, names[i], cn_attr_i64s(op->attrs[i]), cn_operand_group(op, first_group + i)));
  return NULL;
}

cairn_status *cn_check_slice(const cn_op *op, cn_type whole) {
  cn_i64s offsets = cn_attr_i64s(op->attrs[0]), sizes = cn_attr_i64s(op->attrs[1]);
  cn_i64s strides = cn_attr_i64s(op->attrs[2]), shape = whole->shape;
  if (offsets.count != shape.count || sizes.count != shape.count || strides.count != shape.count)
    return cn_op_error(op, "needs an offset, a size and a stride for each dimension of %s",
                       cn_type_text(whole));
  CN_TRY(cn_check_slice_lists(op));
  for (size_t i = 0; i < shape.count; i++) {
    int64_t offset = offsets.items[i], size = sizes.items[i];
    if ((offset < 0 && offset != CN_DYNAMIC) || (size < 0 && size != CN_DYNAMIC))
      return cn_op_error(op, "may not have a negative offset or size");
    if (!cn_slice_may_fit(offset, size, strides.items[i], shape.items[i]))
      return cn_op_error(op, "slice runs out of bounds along dimension %zu of %s", i, cn_type_text(whole));
  }
  return NULL;
}

cairn_status *cn_check_alignment(const cn_op *op, cn_attr alignment) {
  if (!alignment || (alignment->integer > 0 && !(alignment->integer & (alignment->integer - 1)))) return NULL;
  return cn_op_error(op, "alignment must be a power of two");
}

cairn_status *cn_check_parent(const cn_op *op, const cn_op_def *parent) {
  const cn_op *actual = cn_op_parent(op);
  return actual && actual->def == parent ? NULL
                                         : cn_op_error(op, "must stand directly in a '%s'", parent->name);
}

cairn_status *cn_verify_bitcast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type from = cn_element_type(cn_operand(op, 0)->type), to = cn_element_type(cn_result(op, 0)->type);
  if (from->width == to->width) return NULL;
  return cn_op_error(op, "needs types of one width, but has %s and %s", cn_type_text(from), cn_type_text(to));
}

cairn_status *cn_check_dialect_prefixes(const cn_op *op, cn_attr dictionary) {
  for (size_t i = 0; dictionary && i < dictionary->children.count; i += 2) {
    cairn_text name = dictionary->children.items[i]->data;
    if (!memchr(name.data, '.', name.size))
      return cn_op_error(op, "may only have dialect attributes, and '%.*s' has no prefix", CN_SHOW(name));
  }
  return NULL;
}

cairn_status *cn_check_call(const cn_symbol_table *symbols, const cn_op *op, cn_attr name) {
  const cn_op *callee = cn_symbol_find(symbols, name);
  if (!callee || callee->id != CN_FUNC_FUNC)
    return cn_op_error(op, "'%s' does not reference a valid function", cn_symbol_leaf(name)->data.data);
  CN_TRY(cn_check_types(op, "operand", op->operands, "function argument", cn_function_inputs(callee)));
  return cn_check_types(op, "result", op->results, "function result", cn_function_results(callee));
}

cairn_status *cn_verify_equal_operands(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type left = cn_operand(op, op->operands.count - 2)->type,
          right = cn_operand(op, op->operands.count - 1)->type;
  if (left == right) return NULL;
  return cn_op_error(op, "needs operands of one type, but has %s and %s", cn_type_text(left),
                     cn_type_text(right));
}
