// The canonical forms of arith that take new ops. Each shortens a chain of ops, or moves toward its start.
#include "dialect/arith/constants.h"
#include "dialect/arith/normalize.h"
#include "dialect/arith/signedness.h"
#include "ir/rewrite.h"

static bool is_integer(const cn_value *value, int64_t wanted) {
  cn_known_integer known = cn_read_integer(value);
  return known.is_known && known.as_signed == wanted;
}

// ---- Constants whose elements differ

// The fold of one element of `op`, as an attribute, or null.
static cn_attr fold_element(const cn_op *op, int64_t position) {
  cn_builder detached = {cn_op_context(op), .location = op->location};
  cn_value *operands[3];
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_attr constant = cn_constant_attr(cn_operand(op, i));
    operands[i] = cn_arith_constant_build(
        &detached, constant->kind == CN_ATTR_DENSE ? cn_dense_element(constant, position) : constant);
  }
  cn_op *scalar =
      cn_build(&detached, (cn_op_state){.def = op->def,
                                        .operands = {operands, op->operands.count},
                                        .attrs = op->attrs,
                                        .result_types = CN_TYPES(cn_result(op, 0)->type->element)});
  const cn_value *result = op->def->fold(&detached, scalar);
  return result ? cn_constant_attr(result) : NULL;
}

static cn_value *fold_elements(cn_arena *arena, cn_builder *builder, const cn_op *op) {
  enum { MAX_ELEMENTS = 1024 };
  cn_type type = cn_result(op, 0)->type;
  if (!op->def->fold || !cn_type_is_shaped(type) || !cn_type_is_static(type) ||
      cn_element_count(type) > MAX_ELEMENTS || type->element->width - 1 >= 64)
    return NULL;
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_attr constant = cn_constant_attr(cn_operand(op, i));
    if (!constant || constant->kind == CN_ATTR_RESOURCE || cn_element_type(constant->type)->width - 1 >= 64)
      return NULL;
  }
  size_t count = (size_t)cn_element_count(type);
  int64_t *bits = CN_NEW(arena, int64_t, count);
  for (size_t i = 0; i < count; i++) {
    cn_attr element = fold_element(op, (int64_t)i);
    if (!element) return NULL;
    bits[i] = element->integer;
  }
  return cn_arith_constant_build(builder, cn_dense_integers(type, (cn_i64s){bits, count}));
}

// ---- Sums and differences

// x + constant, or constant - x.
typedef struct shifted {
  cn_value *value;
  bool is_negated, was_subtracted;
  uint64_t constant;
} shifted;

static bool read_shifted(const cn_op *op, shifted *out_form) {
  if (!op || (op->id != CN_ARITH_ADDI && op->id != CN_ARITH_SUBI)) return false;
  cn_known_integer left = cn_read_integer(cn_operand(op, 0)), right = cn_read_integer(cn_operand(op, 1));
  bool subtracts = op->id == CN_ARITH_SUBI;
  if (right.is_known)
    *out_form =
        (shifted){cn_operand(op, 0), false, subtracts, subtracts ? -right.as_unsigned : right.as_unsigned};
  else
    *out_form = (shifted){cn_operand(op, 1), subtracts, false, left.as_unsigned};
  return left.is_known != right.is_known;
}

static cn_value *merge_constants(cn_builder *builder, const cn_op *op) {
  shifted outer, inner;
  if (!read_shifted(op, &outer) || !read_shifted(outer.value->op, &inner)) return NULL;
  uint64_t constant = outer.constant + (outer.is_negated ? -inner.constant : inner.constant);
  cn_type type = inner.value->type;
  if (outer.is_negated != inner.is_negated)
    return cn_arith_subi_build(builder, cn_build_bits(builder, type, constant), inner.value);
  if (outer.was_subtracted && inner.was_subtracted)
    return cn_arith_subi_build(builder, inner.value, cn_build_bits(builder, type, -constant));
  return cn_arith_addi_build(builder, inner.value, cn_build_bits(builder, type, constant));
}

static cn_value *simplify_sum(cn_builder *builder, const cn_op *op) {
  cn_value *merged = merge_constants(builder, op);
  for (size_t i = 2; i-- && !merged && op->id == CN_ARITH_ADDI;) {
    const cn_op *product = cn_defined_by(cn_operand(op, i), CN_ARITH_MULI);
    if (product && is_integer(cn_operand(product, 1), -1))
      merged = cn_arith_subi_build(builder, cn_operand(op, 1 - i), cn_operand(product, 0));
  }
  return merged;
}

// ---- Conditions

static cn_value *simplify_negation(cn_builder *builder, const cn_op *op) {
  static const int64_t opposites[] = {CN_ARITH_CMPI_PREDICATE_NE,  CN_ARITH_CMPI_PREDICATE_EQ,
                                      CN_ARITH_CMPI_PREDICATE_SGE, CN_ARITH_CMPI_PREDICATE_SGT,
                                      CN_ARITH_CMPI_PREDICATE_SLE, CN_ARITH_CMPI_PREDICATE_SLT,
                                      CN_ARITH_CMPI_PREDICATE_UGE, CN_ARITH_CMPI_PREDICATE_UGT,
                                      CN_ARITH_CMPI_PREDICATE_ULE, CN_ARITH_CMPI_PREDICATE_ULT};
  const cn_op *test = cn_defined_by(cn_operand(op, 0), CN_ARITH_CMPI);
  if (!test || !is_integer(cn_operand(op, 1), -1)) return NULL;
  return cn_arith_cmpi_build(builder, cn_operand(test, 0), cn_operand(test, 1),
                             opposites[cn_arith_cmpi_predicate(test)]);
}

static bool is_extension(const cn_op *op) {
  return op && (op->id == CN_ARITH_EXTSI || op->id == CN_ARITH_EXTUI);
}

static cn_value *simplify_equality(cn_builder *builder, const cn_op *op) {
  const cn_op *left = cn_operand(op, 0)->op, *right = cn_operand(op, 1)->op;
  int64_t predicate = cn_arith_cmpi_predicate(op);
  if (predicate > CN_ARITH_CMPI_PREDICATE_NE) return NULL;
  bool tests_truth = is_integer(cn_operand(op, 1), predicate == CN_ARITH_CMPI_PREDICATE_NE ? 0 : -1);
  if (tests_truth && cn_operand(op, 0)->type == cn_result(op, 0)->type) return cn_operand(op, 0);
  if (!is_extension(left)) return NULL;
  cn_value *narrow = cn_operand(left, 0);
  if (tests_truth && predicate == CN_ARITH_CMPI_PREDICATE_NE && narrow->type == cn_result(op, 0)->type)
    return narrow;
  return right && right->id == left->id && cn_operand(right, 0)->type == narrow->type
             ? cn_arith_cmpi_build(builder, narrow, cn_operand(right, 0), predicate)
             : NULL;
}

static cn_value *simplify_select(cn_builder *builder, const cn_op *op) {
  cn_value *condition = cn_operand(op, 0), *arms[] = {cn_operand(op, 1), cn_operand(op, 2)};
  cn_type type = arms[0]->type;
  const cn_op *test = condition->op;
  if (test && test->id == CN_ARITH_XORI && is_integer(cn_operand(test, 1), -1))
    return cn_arith_select_build(builder, cn_operand(test, 0), arms[1], arms[0]);
  for (size_t i = 0; i < 2; i++) {
    if (test && test->id == CN_ARITH_CMPI && cn_arith_cmpi_predicate(test) <= CN_ARITH_CMPI_PREDICATE_NE &&
        cn_operand(test, i) == arms[0] && cn_operand(test, 1 - i) == arms[1])
      return arms[cn_arith_cmpi_predicate(test) == CN_ARITH_CMPI_PREDICATE_EQ];
    const cn_op *inner = cn_defined_by(arms[i], CN_ARITH_SELECT);
    if (!inner || inner == op || cn_operand(inner, 0) != condition) continue;
    arms[i] = cn_operand(inner, 1 + i);
    return cn_arith_select_build(builder, condition, arms[0], arms[1]);
  }
  if (type->kind != CN_TYPE_INTEGER) return NULL;
  for (size_t i = 0; i < 2; i++) {
    if (cn_read_integer(arms[i]).as_unsigned != 1 || !is_integer(arms[1 - i], 0)) continue;
    if (i) condition = cn_arith_xori_build(builder, condition, cn_build_bool(builder, true));
    return type->width == 1 ? condition : cn_arith_extui_build(builder, type, condition);
  }
  return NULL;
}

// ---- Casts

static cn_value *simplify_cast(cn_builder *builder, const cn_op *op) {
  const cn_op *inner = cn_operand(op, 0)->op;
  cn_type type = cn_result(op, 0)->type;
  if (!is_extension(inner)) return NULL;
  cn_value *source = cn_operand(inner, 0);
  if (op->id == (inner->id == CN_ARITH_EXTSI ? CN_ARITH_INDEX_CAST : CN_ARITH_INDEX_CASTUI))
    return cn_build_cast(builder, op->id, type, source);
  bool keeps_extension = op->id == CN_ARITH_TRUNCI
                             ? cn_element_type(source->type)->width < cn_element_type(type)->width
                             : op->id == CN_ARITH_EXTSI;
  return keeps_extension ? cn_build_cast(builder, inner->id, type, source) : NULL;
}

static cn_value *simplify(cn_builder *builder, const cn_op *op) {
  switch (op->id) {
  case CN_ARITH_ADDI:
  case CN_ARITH_SUBI: return simplify_sum(builder, op);
  case CN_ARITH_XORI: return simplify_negation(builder, op);
  case CN_ARITH_CMPI: return simplify_equality(builder, op);
  case CN_ARITH_SELECT: return simplify_select(builder, op);
  default: return op->operands.count == 1 ? simplify_cast(builder, op) : NULL;
  }
}

bool cn_arith_canonicalize(cn_rewriter *rewriter, cn_op *op) {
  if (cn_arith_normalize(rewriter, op) ||
      (op->id == CN_ARITH_MULI && cn_arith_canonicalize_integer(rewriter, op)))
    return true;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value *simpler = fold_elements(cn_scratch(rewriter), builder, op);
  if (!simpler && cn_type_is_static(cn_result(op, 0)->type)) simpler = simplify(builder, op);
  if (!simpler || simpler == cn_result(op, 0)) return false;
  cn_replace_op(rewriter, op, simpler);
  return true;
}
