// The syntax of conditional branches and switches. The switches of cf and llvm place their default
// differently.
#include "dialect/cf/branch.h"
#include "ir/fields.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

#define COND_BR_EDGES                                                                                        \
  "`,` $true_dest (`(` $true_dest_operands^ `:` type($true_dest_operands) `)`)? `,` "                        \
  "$false_dest (`(` $false_dest_operands^ `:` type($false_dest_operands) `)`)? attr-dict"

void cn_parse_cond_br(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$condition");
  if (cn_accept(parser, "weights")) {
    cn_expect(parser, "(");
    cn_i64s weights = cn_parse_integer_list(parser);
    if (weights.count != 2) cn_parse_fail(parser, "expected two weights");
    uint32_t narrow[] = {(uint32_t)weights.items[0], (uint32_t)weights.items[1]};
    cn_parsed_set_attr(op, "branch_weights", cn_group_sizes_attr(cn_parser_context(parser), narrow, 2));
    cn_expect(parser, ")");
  }
  cn_parse_format(parser, op, COND_BR_EDGES);
}

void cn_print_cond_br(cn_printer *printer, const cn_op *op) {
  cn_attr weights = cn_cf_cond_br_branch_weights(op);
  cn_print_format(printer, op, "$condition");
  if (weights)
    cn_printf(printer, " weights([%d, %d])", (int)cn_dense_integer(weights, 0),
              (int)cn_dense_integer(weights, 1));
  cn_print_omit(printer, "branch_weights");
  cn_print_format(printer, op, COND_BR_EDGES);
}

// Adding to an op's field copies it, so the values of all cases are gathered first.
typedef struct edge_values {
  cn_value_name_list names;
  cn_parsed_types types;
} edge_values;

// `^block(%a : T)`. Returns the number of values.
static uint32_t parse_edge(cn_parser *parser, cn_parsed_op *op, edge_values *values) {
  cn_parse_successor(parser, op);
  if (!cn_accept(parser, "(")) return 0;
  cn_value_names names = cn_parse_value_names(parser);
  cn_expect(parser, ":");
  cn_types types = cn_parse_type_list(parser);
  if (types.count != names.count)
    cn_parse_fail(parser, "expected %zu types, one for each value", names.count);
  for (size_t i = 0; i < names.count; i++) {
    CN_PUSH(cn_parser_arena(parser), &values->names, names.items[i]);
    CN_PUSH(cn_parser_arena(parser), &values->types, types.items[i]);
  }
  cn_expect(parser, ")");
  return (uint32_t)names.count;
}

static void add_values(cn_parsed_op *op, const char *field, edge_values values) {
  cn_parsed_add_operands(op, field, CN_SPAN(cn_value_names, values.names));
  cn_parsed_add_types(op, field, CN_SPAN(cn_types, values.types));
}

static void print_edge(cn_printer *printer, cn_edge edge) {
  cn_print_successor(printer, edge.block);
  if (!edge.values.count) return;
  cn_print(printer, "(");
  cn_print_values(printer, edge.values);
  cn_print(printer, " : ");
  cn_print_value_types(printer, edge.values);
  cn_print(printer, ")");
}

#define SWITCH_HEAD "$flag `:` type($flag) `,`"

void cn_parse_switch(cn_parser *parser, cn_parsed_op *op) {
  cn_arena *arena = cn_parser_arena(parser);
  bool lists_default = cn_parsed_def(op)->id == CN_CF_SWITCH;
  cn_parse_format(parser, op, SWITCH_HEAD);
  cn_type type = cn_parsed_field_types(op, "flag").items[0];
  if (type->kind != CN_TYPE_INTEGER) cn_parse_fail(parser, "a switch takes an integer");
  if (lists_default) cn_parse_format(parser, op, "`[` `default` `:`");
  edge_values of_default = {0}, of_cases = {0};
  parse_edge(parser, op, &of_default);
  if (!lists_default) cn_expect(parser, "[");
  CN_LIST(int64_t) cases = {0};
  CN_LIST(uint32_t) sizes = {0};
  while (cn_list_continues(parser, cases.count + lists_default, "]")) {
    CN_PUSH(arena, &cases, cn_parse_integer(parser));
    cn_expect(parser, ":");
    CN_PUSH(arena, &sizes, parse_edge(parser, op, &of_cases));
  }
  add_values(op, "default_operands", of_default);
  add_values(op, "case_operands", of_cases);
  if (cases.count)
    cn_parsed_set_attr(
        op, "case_values",
        cn_dense_integers(cn_vector_type((int64_t)cases.count, type), CN_SPAN(cn_i64s, cases)));
  cn_parsed_set_attr(op, "case_operand_segments",
                     cn_group_sizes_attr(type->context, sizes.items, sizes.count));
  cn_parse_attr_dict(parser, op);
}

void cn_print_switch(cn_printer *printer, const cn_op *op) {
  const cn_edge *edges = cn_branch_edges(cn_printer_arena(printer), op);
  cn_i64s cases = cn_switch_cases(cn_printer_arena(printer), op);
  bool lists_default = op->id == CN_CF_SWITCH;
  uint32_t width = cn_operand(op, 0)->type->width;
  cn_print_format(printer, op,
                  lists_default ? SWITCH_HEAD " `[` `\n` ` ` ` ` `default` `` `:`" : SWITCH_HEAD);
  cn_print(printer, " ");
  print_edge(printer, edges[0]);
  if (!lists_default) cn_print(printer, " [");
  for (size_t i = 0; i < cases.count; i++) {
    if (i || lists_default) cn_print(printer, ",");
    cn_print_newline(printer);
    cn_printf(printer, "  %lld: ",
              (long long)(lists_default ? (int64_t)((uint64_t)cases.items[i] & cn_low_bits(width))
                                        : cases.items[i]));
    print_edge(printer, edges[i + 1]);
  }
  cn_print_newline(printer);
  cn_print(printer, "]");
  cn_print_omit(printer, "case_values case_operand_segments");
  cn_print_attr_dict(printer, op);
}
