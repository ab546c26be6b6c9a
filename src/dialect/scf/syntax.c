// The syntax of scf's loops and branches.
#include "dialect/scf/build.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

static cn_types parse_results(cn_parser *parser, cn_parsed_op *op) {
  cn_types types = cn_accept(parser, "->") ? cn_parse_result_types(parser) : CN_NO_TYPES;
  cn_parsed_add_types(op, "results", types);
  return types;
}

static void print_bracketed_results(cn_printer *printer, const cn_op *op) {
  if (!op->results.count) return;
  cn_print(printer, " -> (");
  cn_print_value_types(printer, op->results);
  cn_print(printer, ")");
}

static void parse_body(cn_parser *parser, cn_parsed_op *op, cn_value_names names, cn_types types) {
  cn_parsed_ensure_terminator(op, cn_parse_region(parser, op, names, types), CN_SCF_YIELD);
}

static void parse_branch(cn_parser *parser, cn_parsed_op *op) {
  parse_body(parser, op, (cn_value_names){0}, CN_NO_TYPES);
}

static void print_region(cn_printer *printer, const char *lead, const cn_region *region, unsigned flags) {
  cn_print(printer, lead);
  cn_print_region(printer, region, flags);
}

static void check_counts(cn_parser *parser, size_t value_count, size_t type_count) {
  if (value_count != type_count)
    cn_parse_fail(parser, "the loop has %zu initial values, but %zu types", value_count, type_count);
}

#define FOR_BOUNDS "`=` $lower_bound `to` $upper_bound `step` $step"

void cn_scf_parse_for(cn_parser *parser, cn_parsed_op *op) {
  cn_value_name counter = cn_parse_value_name(parser);
  cn_parse_format(parser, op, FOR_BOUNDS);
  cn_value_names carried = {0}, inits = {0};
  if (cn_accept(parser, "iter_args")) cn_parse_assignments(parser, &carried, &inits);
  cn_types results = parse_results(parser, op);
  check_counts(parser, inits.count, results.count);
  cn_parsed_add_operands(op, "init_args", inits);
  cn_parsed_add_types(op, "init_args", results);

  cn_value_name *names = CN_NEW(cn_parser_arena(parser), cn_value_name, carried.count + 1);
  cn_type *types = CN_NEW(cn_parser_arena(parser), cn_type, carried.count + 1);
  names[0] = counter;
  types[0] = cn_accept(parser, ":") ? cn_parse_type(parser) : cn_parser_context(parser)->index;
  for (size_t i = 0; i < carried.count; i++) {
    names[i + 1] = carried.items[i];
    types[i + 1] = results.items[i];
  }
  cn_parsed_add_types(op, "lower_bound", (cn_types){types, 1});
  cn_parsed_add_types(op, "upper_bound", (cn_types){types, 1});
  cn_parsed_add_types(op, "step", (cn_types){types, 1});
  parse_body(parser, op, (cn_value_names){names, carried.count + 1}, (cn_types){types, carried.count + 1});
  cn_parse_attr_dict(parser, op);
}

void cn_scf_print_for(cn_printer *printer, const cn_op *op) {
  const cn_value *counter = cn_for_counter(op);
  cn_print(printer, " ");
  cn_print_value(printer, counter);
  cn_print_format(printer, op, FOR_BOUNDS);
  if (op->results.count) {
    cn_print(printer, " iter_args");
    cn_print_assignments(printer, cn_for_carried(op), cn_scf_for_init_args(op));
  }
  print_bracketed_results(printer, op);
  if (counter->type->kind != CN_TYPE_INDEX) {
    cn_print(printer, "  : ");
    cn_print_type(printer, counter->type);
  }
  print_region(printer, " ", cn_scf_for_region(op), CN_HIDE_ARGUMENTS | CN_HIDE_EMPTY_TERMINATOR);
  cn_print_attr_dict(printer, op);
}

void cn_scf_parse_while(cn_parser *parser, cn_parsed_op *op) {
  cn_value_names carried = {0}, inits = {0};
  if (cn_next_is(parser, "(")) cn_parse_assignments(parser, &carried, &inits);
  cn_expect(parser, ":");
  cn_type type = cn_parse_function_type(parser);
  check_counts(parser, inits.count, type->inputs.count);
  cn_parsed_add_operands(op, "inits", inits);
  cn_parsed_add_types(op, "inits", type->inputs);
  cn_parsed_add_types(op, "results", type->results);
  cn_parse_region(parser, op, carried, type->inputs);
  cn_expect(parser, "do");
  cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES);
  cn_parse_format(parser, op, "attr-dict-with-keyword");
}

void cn_scf_print_while(cn_printer *printer, const cn_op *op) {
  if (op->operands.count) {
    cn_print(printer, " ");
    cn_print_assignments(printer, cn_op_body(op, 0)->arguments, op->operands);
  }
  cn_print_format(printer, op, "`:` functional-type(operands, results)");
  print_region(printer, " ", cn_scf_while_before(op), CN_HIDE_ARGUMENTS);
  print_region(printer, " do ", cn_scf_while_after(op), 0);
  cn_print_attr_dict_with_keyword(printer, op);
}

void cn_scf_parse_if(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$condition");
  parse_results(parser, op);
  parse_branch(parser, op);
  if (cn_accept(parser, "else")) parse_branch(parser, op);
  cn_parse_attr_dict(parser, op);
}

void cn_scf_print_if(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "$condition");
  print_bracketed_results(printer, op);
  print_region(printer, " ", cn_scf_if_then_region(op), CN_HIDE_EMPTY_TERMINATOR);
  if (cn_op_body(op, 1)) print_region(printer, " else ", cn_scf_if_else_region(op), CN_HIDE_EMPTY_TERMINATOR);
  cn_print_attr_dict(printer, op);
}

#define SWITCH_HEAD "$arg attr-dict (`->` type($results)^)?"

void cn_scf_parse_index_switch(cn_parser *parser, cn_parsed_op *op) {
  cn_arena *arena = cn_parser_arena(parser);
  CN_LIST(int64_t) cases = {0};
  CN_LIST(cn_region *) regions = {0};
  cn_parse_format(parser, op, SWITCH_HEAD);
  for (bool is_case = true; is_case;) {
    is_case = cn_accept(parser, "case");
    if (is_case)
      CN_PUSH(arena, &cases, cn_parse_integer(parser));
    else
      cn_expect(parser, "default");
    cn_region *region = cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES);
    cn_parsed_ensure_terminator(op, region, CN_SCF_YIELD);
    CN_PUSH(arena, &regions, region);
  }
  // The default is written last, but is the first region.
  cn_region spare = {0};
  cn_region_take(&spare, regions.items[cases.count]);
  for (size_t i = cases.count; i > 0; i--) cn_region_take(regions.items[i], regions.items[i - 1]);
  cn_region_take(regions.items[0], &spare);
  cn_parsed_set_attr(op, "cases", cn_i64_array_attr(cn_parser_context(parser), CN_SPAN(cn_i64s, cases)));
}

void cn_scf_print_index_switch(cn_printer *printer, const cn_op *op) {
  cn_i64s cases = cn_scf_index_switch_cases(op);
  cn_print_omit(printer, "cases");
  cn_print_format(printer, op, SWITCH_HEAD);
  cn_print(printer, " ");
  for (size_t i = 0; i < cases.count; i++) {
    cn_print_newline(printer);
    cn_print(printer, "case ");
    cn_print_integer(printer, cases.items[i]);
    print_region(printer, " ", &op->regions[i + 1], 0);
  }
  cn_print_newline(printer);
  print_region(printer, "default ", cn_scf_index_switch_default_region(op), CN_HIDE_EMPTY_TERMINATOR);
}

#define PARALLEL_BOUNDS                                                                                      \
  "`=` `(` $lower_bound `)` `to` ` ` `(` $upper_bound `)` `step` ` ` `(` $step `)` "                         \
  "(`init` ` ` `(` $init_vals^ `)`)? (`->` custom<ResultTypes>(type($results))^)?"

void cn_scf_parse_parallel(cn_parser *parser, cn_parsed_op *op) {
  cn_expect(parser, "(");
  cn_value_names counters = cn_parse_value_names(parser);
  cn_expect(parser, ")");
  cn_parse_format(parser, op, PARALLEL_BOUNDS);
  cn_types results = cn_parsed_field_types(op, "results");
  check_counts(parser, cn_parsed_operands(op, "init_vals").count, results.count);
  cn_parsed_add_types(op, "init_vals", results);
  cn_type *types = CN_NEW(cn_parser_arena(parser), cn_type, counters.count);
  for (size_t i = 0; i < counters.count; i++) types[i] = cn_parser_context(parser)->index;
  cn_region *body = cn_parse_region(parser, op, counters, (cn_types){types, counters.count});
  cn_parsed_ensure_terminator(op, body, CN_SCF_REDUCE);
  cn_parse_attr_dict(parser, op);
}

void cn_scf_print_parallel(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " (");
  cn_print_values(printer, cn_op_body(op, 0)->arguments);
  cn_print(printer, ")");
  cn_print_format(printer, op, PARALLEL_BOUNDS);
  print_region(printer, " ", cn_scf_parallel_region(op), CN_HIDE_ARGUMENTS);
  cn_print_attr_dict(printer, op);
}
