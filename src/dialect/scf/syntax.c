// The syntax of scf's loops and branches.
#include "dialect/loop_syntax.h"
#include "dialect/scf/build.h"

static void print_region(cn_printer *printer, const char *lead, const cn_region *region, unsigned flags) {
  cn_print(printer, lead);
  cn_print_region(printer, region, flags);
}

#define FOR_SIGNEDNESS "(`unsigned` $unsignedCmp^)?"
#define FOR_BOUNDS "`=` $lower_bound `to` $upper_bound `step` $step"

void cn_scf_parse_for(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, FOR_SIGNEDNESS);
  cn_value_name counter = cn_parse_value_name(parser);
  cn_parse_format(parser, op, FOR_BOUNDS);
  cn_value_names carried = cn_parse_carried(parser, op, "init_args");
  cn_type type = cn_accept(parser, ":") ? cn_parse_type(parser) : cn_parser_context(parser)->index;
  cn_parsed_add_types(op, "lower_bound", CN_TYPES(type));
  cn_parsed_add_types(op, "upper_bound", CN_TYPES(type));
  cn_parsed_add_types(op, "step", CN_TYPES(type));
  cn_parse_loop_body(parser, op, (cn_parsed_argument){counter, type}, carried, CN_SCF_YIELD);
  cn_parse_attr_dict(parser, op);
}

void cn_scf_print_for(cn_printer *printer, const cn_op *op) {
  const cn_value *counter = cn_for_counter(op);
  cn_print_format(printer, op, FOR_SIGNEDNESS);
  cn_print(printer, " ");
  cn_print_value(printer, counter);
  cn_print_format(printer, op, FOR_BOUNDS);
  cn_print_carried(printer, op, cn_scf_for_init_args(op));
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
  cn_check_carried_count(parser, inits.count, type->inputs.count);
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
  cn_parse_branches(parser, op, CN_SCF_YIELD);
}

void cn_scf_print_if(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "$condition");
  cn_print_bracketed_results(printer, op);
  cn_print_branches(printer, op);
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
  cn_check_carried_count(parser, cn_parsed_operands(op, "init_vals").count, results.count);
  cn_parsed_add_types(op, "init_vals", results);
  cn_parse_parallel_body(parser, op, counters, CN_SCF_REDUCE);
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
