// The syntax of arith.select, whose condition has its type written only if that is not i1.
#include "dialect/arith/ops.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

#define SELECT_HEAD "$condition `,` $true_value `,` $false_value attr-dict `:`"

void cn_arith_parse_select(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, SELECT_HEAD);
  cn_type condition = cn_parser_context(parser)->i1, type = cn_parse_type(parser);
  if (cn_accept(parser, ",")) {
    condition = type;
    type = cn_parse_type(parser);
  }
  cn_parsed_set_operand_types(op, CN_TYPES(condition, type, type));
  cn_parsed_set_result_types(op, CN_TYPES(type));
}

void cn_arith_print_select(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, SELECT_HEAD);
  if (cn_type_is_shaped(cn_arith_select_condition(op)->type))
    cn_print_format(printer, op, "type($condition) `,`");
  cn_print_format(printer, op, "type($result)");
}
