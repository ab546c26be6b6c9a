// The syntax and rules that all the assertions share.
#include "dialect/check/ops.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

// An op's attributes are its constant, if it has one operand, and then its limits.
static size_t first_limit(const cn_op_def *def) { return def->operands.count == 1; }

static cn_type limit_type(cn_context *context, const cn_op_def *def) {
  return def->id == CN_CHECK_EXPECT_CLOSE ? cn_integer_type(context, 64, CN_UNSIGNED) : context->f64;
}

void cn_check_parse_expect(cn_parser *parser, cn_parsed_op *op) {
  const cn_op_def *def = cn_parsed_def(op);
  bool has_constant = def->operands.count == 1;
  cn_parse_format(parser, op, has_constant ? "$lhs `,` $value same-type($lhs, $value)" : "operands");
  for (size_t i = first_limit(def); i < def->attrs.count && cn_accept(parser, ","); i++) {
    cn_expect(parser, def->attrs.items[i].name);
    cn_expect(parser, "=");
    cn_parsed_set_attr(op, def->attrs.items[i].name,
                       cn_parse_attr_of_type(parser, limit_type(cn_parser_context(parser), def)));
  }
  cn_parse_attr_dict(parser, op);
  if (has_constant) return;
  cn_expect(parser, ":");
  cn_type type = cn_parse_type(parser);
  cn_parsed_set_operand_types(op, CN_TYPES(type, cn_accept(parser, ",") ? cn_parse_type(parser) : type));
}

void cn_check_print_expect(cn_printer *printer, const cn_op *op) {
  bool has_constant = op->operands.count == 1;
  cn_print_format(printer, op, has_constant ? "$lhs `,` $value" : "operands");
  for (size_t i = first_limit(op->def); i < op->def->attrs.count && op->attrs[i]; i++) {
    cn_printf(printer, ", %s = ", op->def->attrs.items[i].name);
    cn_print_attr_without_type(printer, op->attrs[i]);
    cn_print_omit(printer, op->def->attrs.items[i].name);
  }
  if (has_constant)
    cn_print_attr_dict(printer, op);
  else
    cn_print_format(printer, op,
                    op->id == CN_CHECK_EXPECT_CLOSE ? "attr-dict `:` type(operands)"
                                                    : "attr-dict `:` type($lhs)");
}

cairn_status *cn_check_verify_expect(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type actual = cn_operand(op, 0)->type;
  cn_type expected = op->operands.count == 1 ? op->attrs[0]->type : cn_operand(op, 1)->type;
  if (actual != expected)
    return cn_op_error(op, "compares %s with %s", cn_type_text(actual), cn_type_text(expected));
  cn_type limit = limit_type(cn_op_context(op), op->def);
  for (size_t i = first_limit(op->def); i < op->def->attrs.count; i++) {
    cn_attr attr = op->attrs[i];
    if (attr && (attr->type != limit || (attr->kind != CN_ATTR_INTEGER && attr->kind != CN_ATTR_FLOAT)))
      return cn_op_error(op, "%s must have type %s", op->def->attrs.items[i].name, cn_type_text(limit));
  }
  return NULL;
}
