// The syntax of stablehlo.reduce and stablehlo.while.
#include "dialect/stablehlo/build.h"
#include "ir/text/parser.h"

#define ACROSS "`across` `dimensions` `=` $dimensions attr-dict `:` functional-type(operands, results)"

// `applies stablehlo.add across ...`, which stands for a body of that one op.
static void parse_applied_reducer(cn_parser *parser, cn_parsed_op *op) {
  const char *position = cn_parser_position(parser);
  cn_context *context = cn_parser_context(parser);
  const cn_op_def *def = cn_find_op_def(context, cn_parse_word(parser));
  if (!def || !cn_hlo_can_be_applied(def))
    cn_parse_fail_at(parser, position, "expected a commutative StableHLO op");
  cn_parse_format(parser, op, ACROSS);
  cn_types inputs = cn_parsed_field_types(op, "inputs");
  if (inputs.count != 1 || inputs.items[0]->kind != CN_TYPE_TENSOR)
    cn_parse_fail_at(parser, position, "an op can be applied to just one tensor");
  cn_type scalar = cn_tensor_type(CN_NO_I64S, inputs.items[0]->element);
  cn_block *body = cn_block_create(cn_parsed_add_region(op), CN_TYPES(scalar, scalar));
  cn_builder builder = {.context = context, .block = body, .location = cn_parsed_location(op)};
  cn_op *applied = cn_build(
      &builder, (cn_op_state){.def = def, .operands = body->arguments, .result_types = CN_TYPES(scalar)});
  cn_stablehlo_return_build(&builder, applied->results);
}

// `reducer(%a: T, %b: T) (%c: U, %d: U) {...}`. The block's arguments are %a, %c, %b, %d.
static void parse_reducer(cn_parser *parser, cn_parsed_op *op, size_t count) {
  cn_value_name *names = CN_NEW(cn_parser_arena(parser), cn_value_name, 2 * count);
  cn_type *types = CN_NEW(cn_parser_arena(parser), cn_type, 2 * count);
  cn_expect(parser, "reducer");
  for (size_t i = 0; i < count; i++) {
    for (size_t side = 0; side < 2; side++) {
      cn_expect(parser, side ? "," : "(");
      cn_parsed_argument argument = cn_parse_argument(parser);
      names[side * count + i] = argument.name;
      types[side * count + i] = argument.type;
    }
    cn_expect(parser, ")");
  }
  cn_parse_region(parser, op, (cn_value_names){names, 2 * count}, (cn_types){types, 2 * count});
}

void cn_stablehlo_parse_reduce(cn_parser *parser, cn_parsed_op *op) {
  size_t count = 0;
  do {
    cn_expect(parser, "(");
    cn_parsed_add_operand(op, "inputs", cn_parse_value_name(parser), NULL);
    cn_expect(parser, "init");
    cn_expect(parser, ":");
    cn_parsed_add_operand(op, "init_values", cn_parse_value_name(parser), NULL);
    cn_expect(parser, ")");
    count++;
  } while (cn_accept(parser, ","));
  if (cn_accept(parser, "applies")) {
    parse_applied_reducer(parser, op);
    return;
  }
  cn_parse_format(parser, op, ACROSS);
  parse_reducer(parser, op, count);
}

void cn_stablehlo_print_reduce(cn_printer *printer, const cn_op *op) {
  size_t count = op->results.count;
  for (size_t i = 0; i < count; i++) {
    cn_print(printer, i ? ", (" : "(");
    cn_print_value(printer, cn_operand(op, i));
    cn_print(printer, " init: ");
    cn_print_value(printer, cn_operand(op, count + i));
    cn_print(printer, ")");
  }
  const cn_op *applied = cn_hlo_applied_op(op);
  if (applied) cn_printf(printer, " applies %s", applied->def->name);
  cn_print_format(printer, op, ACROSS);
  if (applied) return;
  cn_print_newline(printer);
  cn_print(printer, " reducer");
  for (size_t i = 0; i < count; i++) {
    cn_print(printer, "(");
    cn_print_argument(printer, cn_argument(cn_op_body(op, 0), i), NULL);
    cn_print(printer, ", ");
    cn_print_argument(printer, cn_argument(cn_op_body(op, 0), count + i), NULL);
    cn_print(printer, ") ");
  }
  cn_print(printer, " ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_ARGUMENTS);
}

void cn_stablehlo_parse_while(cn_parser *parser, cn_parsed_op *op) {
  cn_value_names arguments, values;
  cn_parse_assignments(parser, &arguments, &values);
  if (values.count) cn_expect(parser, ":");
  cn_types types = values.count ? cn_parse_type_list(parser) : CN_NO_TYPES;
  if (types.count != values.count)
    cn_parse_fail(parser, "expected %zu types, one for each value", values.count);
  cn_parsed_add_operands(op, "operand", values);
  cn_parsed_add_types(op, "operand", types);
  cn_parsed_set_result_types(op, types);
  cn_parse_format(parser, op, "attr-dict-with-keyword `cond`");
  cn_parse_region(parser, op, arguments, types);
  cn_expect(parser, "do");
  cn_parse_region(parser, op, arguments, types);
}

void cn_stablehlo_print_while(cn_printer *printer, const cn_op *op) {
  cn_print_share_names(printer, cn_op_body(op, 1)->arguments, cn_op_body(op, 0)->arguments);
  cn_print_assignments(printer, cn_op_body(op, 0)->arguments, op->operands);
  if (op->operands.count) cn_print(printer, " : ");
  cn_print_value_types(printer, op->operands);
  cn_print_attr_dict_with_keyword(printer, op);
  cn_print_newline(printer);
  cn_print(printer, "cond ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_ARGUMENTS);
  cn_print(printer, " do ");
  cn_print_region(printer, &op->regions[1], CN_HIDE_ARGUMENTS);
}
