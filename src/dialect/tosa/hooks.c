// The rules of tosa.
#include "dialect/checks.h"
#include "dialect/memref/build.h"
#include "dialect/tosa/ops.h"
#include "ir/text/parser.h"

cn_attr cn_tosa_parse_shape(cn_parser *parser, const cn_attr_def *def) {
  cn_context *context = cn_parser_context(parser);
  cn_expect(parser, "<");
  int64_t rank = cn_parse_integer(parser);
  if (rank < 0) cn_parse_fail(parser, "a rank may not be negative");
  cn_expect(parser, ">");
  return cn_dialect_attr(context, def, CN_ATTRS(cn_integer_attr(context->i64, rank)));
}

void cn_tosa_print_shape(cn_printer *printer, cn_attr attr) {
  cn_printf(printer, "<%lld>", (long long)cn_tosa_shape_get_rank(attr));
}

cairn_status *cn_tosa_verify_const_shape(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_attr values = cn_tosa_const_shape_values(op), shape = cn_result(op, 0)->type->parameters;
  if (shape->def != &cn_tosa_shape_def) return cn_op_error(op, "must give a !tosa.shape");
  if (values->kind != CN_ATTR_DENSE || values->type->element != values->context->index ||
      values->type->shape.count != 1 ||
      cn_max(cn_element_count(values->type), 1) != cn_max(cn_tosa_shape_get_rank(shape), 1))
    return cn_op_error(op, "needs a list of as many indices as its type says");
  return NULL;
}

cairn_status *cn_tosa_verify_broadcast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type left = cn_operand(op, 0)->type, right = cn_operand(op, 1)->type, result = cn_result(op, 0)->type;
  if (left->unranked) left = right;
  if (right->unranked) right = left;
  if (left->unranked) return NULL;
  if (left->shape.count != right->shape.count ||
      (!result->unranked && result->shape.count != left->shape.count))
    return cn_op_error(op, "needs operands and a result of one rank");
  for (size_t i = 0; i < left->shape.count; i++) {
    int64_t a = left->shape.items[i], b = right->shape.items[i];
    if (a != 1 && b != 1 && !cn_may_be_equal(a, b))
      return cn_op_error(op, "operands don't have broadcast-compatible shapes");
    if (!result->unranked && !cn_may_be_equal(a == 1 ? b : b == 1 ? a : cn_max(a, b), result->shape.items[i]))
      return cn_op_error(op, "cannot broadcast its operands to %s", cn_type_text(result));
  }
  return NULL;
}

cairn_status *cn_tosa_verify_pad(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type input = cn_operand(op, 0)->type, filler = cn_operand(op, 2)->type, result = cn_result(op, 0)->type;
  const cn_op *padding = cn_defined_by(cn_operand(op, 1), CN_TOSA_CONST_SHAPE);
  CN_TRY(cn_check_element(op, input, result->element));
  CN_TRY(cn_check_element(op, input, filler->element));
  if (!padding) return cn_op_error(op, "needs amounts that a tosa.const_shape gives");
  if (!cn_i64s_equal(filler->shape, CN_I64S(1))) return cn_op_error(op, "needs a pad_const of shape 1");
  if (input->unranked || result->unranked) return NULL;
  cn_attr amounts = cn_tosa_const_shape_values(padding);
  if (input->shape.count != result->shape.count || amounts->kind != CN_ATTR_DENSE ||
      amounts->type->element != input->context->index ||
      cn_element_count(amounts->type) != 2 * (int64_t)input->shape.count)
    return cn_op_error(op, "needs two amounts and a result size for each dimension of %s",
                       cn_type_text(input));
  for (size_t i = 0; i < input->shape.count; i++) {
    int64_t low = cn_dense_integer(amounts, 2 * (int64_t)i),
            high = cn_dense_integer(amounts, 2 * (int64_t)i + 1);
    if (low < 0 || high < 0) return cn_op_error(op, "may not have negative amounts");
    if (!cn_may_be_equal(cn_static_sum(input->shape.items[i], cn_static_sum(low, high)),
                         result->shape.items[i]))
      return cn_op_error(op, "does not make dimension %zu of %s", i, cn_type_text(result));
  }
  return NULL;
}

cn_value *cn_tosa_fold_pad(cn_builder *builder, cn_op *op) {
  (void)builder;
  cn_attr amounts = cn_tosa_const_shape_values(cn_operand(op, 1)->op);
  bool adds_nothing = cn_attr_is_splat(amounts) && !cn_dense_integer(amounts, 0);
  return adds_nothing && cn_operand(op, 0)->type == cn_result(op, 0)->type ? cn_operand(op, 0) : NULL;
}
