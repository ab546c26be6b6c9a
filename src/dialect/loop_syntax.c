#include "dialect/loop_syntax.h"

cn_types cn_parse_arrow_results(cn_parser *parser, cn_parsed_op *op) {
  cn_types types = cn_accept(parser, "->") ? cn_parse_result_types(parser) : CN_NO_TYPES;
  cn_parsed_add_types(op, "results", types);
  return types;
}

void cn_print_bracketed_results(cn_printer *printer, const cn_op *op) {
  if (!op->results.count) return;
  cn_print(printer, " -> (");
  cn_print_value_types(printer, op->results);
  cn_print(printer, ")");
}

void cn_check_carried_count(cn_parser *parser, size_t value_count, size_t type_count) {
  if (value_count != type_count)
    cn_parse_fail(parser, "the loop has %zu initial values, but %zu types", value_count, type_count);
}

cn_value_names cn_parse_carried(cn_parser *parser, cn_parsed_op *op, const char *field) {
  cn_value_names carried = {0}, inits = {0};
  if (cn_accept(parser, "iter_args")) cn_parse_assignments(parser, &carried, &inits);
  cn_types results = cn_parse_arrow_results(parser, op);
  cn_check_carried_count(parser, inits.count, results.count);
  cn_parsed_add_operands(op, field, inits);
  cn_parsed_add_types(op, field, results);
  return carried;
}

void cn_print_carried(cn_printer *printer, const cn_op *op, cn_values inits) {
  if (!inits.count) return;
  cn_print(printer, " iter_args");
  cn_print_assignments(printer, cn_values_slice(cn_op_body(op, 0)->arguments, 1, inits.count), inits);
  cn_print_bracketed_results(printer, op);
}

void cn_parse_loop_body(cn_parser *parser, cn_parsed_op *op, cn_parsed_argument counter,
                        cn_value_names carried, cn_op_id terminator) {
  size_t count = carried.count + 1;
  cn_value_name *names = CN_NEW(cn_parser_arena(parser), cn_value_name, count);
  cn_type *types = CN_NEW(cn_parser_arena(parser), cn_type, count);
  names[0] = counter.name;
  types[0] = counter.type;
  for (size_t i = 0; i < carried.count; i++) {
    names[i + 1] = carried.items[i];
    types[i + 1] = cn_parsed_field_types(op, "results").items[i];
  }
  cn_region *body = cn_parse_region(parser, op, (cn_value_names){names, count}, (cn_types){types, count});
  cn_parsed_ensure_terminator(op, body, terminator);
}

void cn_parse_parallel_body(cn_parser *parser, cn_parsed_op *op, cn_value_names counters,
                            cn_op_id terminator) {
  cn_type *types = CN_NEW(cn_parser_arena(parser), cn_type, counters.count);
  for (size_t i = 0; i < counters.count; i++) types[i] = cn_parser_context(parser)->index;
  cn_parsed_ensure_terminator(op, cn_parse_region(parser, op, counters, (cn_types){types, counters.count}),
                              terminator);
}

static void parse_branch(cn_parser *parser, cn_parsed_op *op, cn_op_id terminator) {
  cn_parsed_ensure_terminator(op, cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES), terminator);
}

void cn_parse_branches(cn_parser *parser, cn_parsed_op *op, cn_op_id terminator) {
  cn_parse_arrow_results(parser, op);
  parse_branch(parser, op, terminator);
  if (cn_accept(parser, "else")) parse_branch(parser, op, terminator);
  cn_parse_attr_dict(parser, op);
}

void cn_print_branches(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_EMPTY_TERMINATOR);
  if (cn_op_body(op, 1)) {
    cn_print(printer, " else ");
    cn_print_region(printer, &op->regions[1], CN_HIDE_EMPTY_TERMINATOR);
  }
  cn_print_attr_dict(printer, op);
}

cn_attr cn_parse_mixed_list(cn_parser *parser, cn_parsed_op *op, const char *field) {
  CN_LIST(int64_t) integers = {0};
  cn_expect(parser, "(");
  while (cn_list_continues(parser, integers.count, ")")) {
    bool is_value = cn_next_is(parser, "%");
    if (is_value) cn_parsed_add_operand(op, field, cn_parse_value_name(parser), NULL);
    CN_PUSH(cn_parser_arena(parser), &integers, is_value ? CN_DYNAMIC : cn_parse_integer(parser));
  }
  return cn_i64_array_attr(cn_parser_context(parser), CN_SPAN(cn_i64s, integers));
}

void cn_print_mixed_list(cn_printer *printer, cn_mixed_indices list) {
  cn_print(printer, " (");
  for (size_t i = 0; i < list.count; i++) {
    cn_print_comma(printer, i);
    if (list.items[i].value)
      cn_print_value(printer, list.items[i].value);
    else
      cn_print_integer(printer, list.items[i].constant);
  }
  cn_print(printer, ")");
}
