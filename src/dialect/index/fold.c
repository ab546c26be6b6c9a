// Folds of index ops, which must hold whether an index has 32 bits or 64.
#include "dialect/arith/constants.h"
#include "dialect/arith/normalize.h"
#include "dialect/index/twins.h"
#include "ir/rewrite.h"

cn_op_id cn_index_twin(cn_op_id id) {
  static const cn_op_id twins[] = {
      CN_ARITH_ADDI,       CN_ARITH_SUBI,        CN_ARITH_MULI,       CN_ARITH_DIVSI, CN_ARITH_DIVUI,
      CN_ARITH_CEILDIVSI,  CN_ARITH_CEILDIVUI,   CN_ARITH_FLOORDIVSI, CN_ARITH_REMSI, CN_ARITH_REMUI,
      CN_ARITH_MAXSI,      CN_ARITH_MAXUI,       CN_ARITH_MINSI,      CN_ARITH_MINUI, CN_ARITH_SHLI,
      CN_ARITH_SHRSI,      CN_ARITH_SHRUI,       CN_ARITH_ANDI,       CN_ARITH_ORI,   CN_ARITH_XORI,
      CN_ARITH_INDEX_CAST, CN_ARITH_INDEX_CASTUI};
  _Static_assert(CN_COUNT(twins) == CN_INDEX_CASTU - CN_INDEX_ADD + 1, "in the order of ops.def");
  return twins[id - CN_INDEX_ADD];
}

static cn_known_integer narrowed(cn_known_integer wide) {
  return (cn_known_integer){true, (int32_t)wide.as_signed, (uint32_t)wide.as_unsigned};
}

static cn_value *fold_constants(cn_builder *builder, cn_op_id id, cn_known_integer a, cn_known_integer b) {
  uint64_t wide, narrow;
  if (!a.is_known || !b.is_known || !cn_evaluate_integers(cn_index_twin(id), a, b, 64, &wide) ||
      !cn_evaluate_integers(cn_index_twin(id), narrowed(a), narrowed(b), 32, &narrow) ||
      (uint32_t)wide != (uint32_t)narrow)
    return NULL;
  return cn_index_constant_build(builder, (int64_t)wide);
}

cn_value *cn_index_fold_binary(cn_builder *builder, cn_op *op) {
  cn_known_integer left = cn_read_integer(cn_operand(op, 0)), right = cn_read_integer(cn_operand(op, 1));
  if (left.is_known || !right.is_known) return fold_constants(builder, op->id, left, right);
  if (op->id == CN_INDEX_MUL && right.as_unsigned <= 1) return cn_operand(op, !right.as_unsigned);
  return (op->id == CN_INDEX_ADD || op->id == CN_INDEX_SUB) && !right.as_unsigned ? cn_operand(op, 0) : NULL;
}

// (x op a) op b => x op (a op b) for constants a and b.
bool cn_index_canonicalize_binary(cn_rewriter *rewriter, cn_op *op) {
  if (cn_arith_normalize(rewriter, op)) return true;
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), op->id);
  if (!inner || !cn_op_has_trait(op, CN_COMMUTATIVE)) return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value *merged = fold_constants(builder, op->id, cn_read_integer(cn_operand(inner, 1)),
                                    cn_read_integer(cn_operand(op, 1)));
  if (merged)
    cn_replace_op(rewriter, op, cn_build_op(builder, op->id, CN_VALUES(cn_operand(inner, 0), merged)));
  return merged != NULL;
}

cn_value *cn_index_fold_cast(cn_builder *builder, cn_op *op) {
  cn_known_integer input = cn_read_integer(cn_operand(op, 0));
  cn_type type = cn_result(op, 0)->type;
  if (!input.is_known || type->kind != CN_TYPE_INDEX) return NULL;
  return cn_index_constant_build(builder,
                                 op->id == CN_INDEX_CASTS ? input.as_signed : (int64_t)input.as_unsigned);
}

cn_value *cn_index_fold_cmp(cn_builder *builder, cn_op *op) {
  cn_known_integer a = cn_read_integer(cn_operand(op, 0)), b = cn_read_integer(cn_operand(op, 1));
  if (cn_operand(op, 0) != cn_operand(op, 1) && !(a.is_known && b.is_known)) return NULL;
  bool holds = cn_compare_integers(cn_index_cmp_pred(op), a, b);
  return holds == cn_compare_integers(cn_index_cmp_pred(op), narrowed(a), narrowed(b))
             ? cn_index_bool_constant_build(builder, holds)
             : NULL;
}
