// The irregular syntax of transform.
#include "dialect/transform/ops.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

#define SIGNATURE " attr-dict `:` functional-type(operands, results)"

cn_attr cn_transform_parse_handle_type(cn_parser *parser, const cn_attr_def *def) {
  cn_expect(parser, "<");
  cn_attr field = def == &cn_transform_op_def ? cn_parse_string(parser) : cn_type_attr(cn_parse_type(parser));
  if (field->kind == CN_ATTR_TYPE && field->type->kind != CN_TYPE_INTEGER)
    cn_parse_fail(parser, "only integer types are supported in !transform.param");
  cn_expect(parser, ">");
  return cn_dialect_attr(cn_parser_context(parser), def, CN_ATTRS(field));
}

void cn_transform_print_handle_type(cn_printer *printer, cn_attr attr) {
  cn_print(printer, "<");
  cn_print_attr(printer, attr->children.items[0]);
  cn_print(printer, ">");
}

// ---- Ops with steps inside

static void parse_steps(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_ensure_terminator(op, cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES),
                              CN_TRANSFORM_YIELD);
}

static void print_steps(cn_printer *printer, const cn_op *op) {
  for (size_t i = 0; i < op->region_count; i++) {
    cn_print(printer, i ? ", " : " ");
    cn_print_region(printer, &op->regions[i], CN_HIDE_EMPTY_TERMINATOR);
  }
}

#define RESULTS "(`->` type($results)^)? "
#define SEQUENCE_TAIL RESULTS "`failures` `(` $failure_propagation_mode `)` attr-dict-with-keyword"

void cn_transform_parse_sequence(cn_parser *parser, cn_parsed_op *op) {
  if (cn_next_is(parser, "%")) {
    cn_parse_format(parser, op, "$root (`,` $extra_bindings^)? `:`");
    bool has_brackets = cn_accept(parser, "(");
    cn_parsed_set_operand_types(op, cn_parse_type_list(parser));
    if (has_brackets) cn_expect(parser, ")");
  }
  cn_parse_format(parser, op, SEQUENCE_TAIL);
  parse_steps(parser, op);
}

void cn_transform_print_sequence(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " ");
  if (op->operands.count) {
    bool has_brackets = op->operands.count > 1;
    cn_print_values(printer, op->operands);
    cn_print(printer, has_brackets ? " : (" : " : ");
    cn_print_value_types(printer, op->operands);
    cn_print(printer, has_brackets ? ")" : "");
  }
  cn_print_format(printer, op, SEQUENCE_TAIL);
  print_steps(printer, op);
}

#define FOREACH_HEAD "$targets (`with_zip_shortest` $with_zip_shortest^)? `:` type($targets) " RESULTS

void cn_transform_parse_foreach(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, FOREACH_HEAD);
  parse_steps(parser, op);
  cn_parse_attr_dict(parser, op);
}

void cn_transform_print_foreach(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, FOREACH_HEAD);
  print_steps(printer, op);
  cn_print_attr_dict(printer, op);
}

#define ALTERNATIVES_HEAD "($scope^ `:` type($scope))? " RESULTS "attr-dict-with-keyword"

void cn_transform_parse_alternatives(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, ALTERNATIVES_HEAD);
  do parse_steps(parser, op);
  while (cn_accept(parser, ","));
}

void cn_transform_print_alternatives(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, ALTERNATIVES_HEAD);
  print_steps(printer, op);
}

// ---- The rest

#define MATCH_FLAGS "(`restrict_root` $restrict_root^)? (`flatten_results` $flatten_results^)? "
#define MATCH_HEAD MATCH_FLAGS "`in` $root (`,` $forwarded_inputs^)?"

void cn_transform_parse_foreach_match(cn_parser *parser, cn_parsed_op *op) {
  cn_context *context = cn_parser_context(parser);
  cn_parse_format(parser, op, MATCH_FLAGS); // They come in either order.
  cn_parse_format(parser, op, MATCH_HEAD);
  CN_LIST(cn_attr) matchers = {0}, actions = {0};
  do {
    CN_PUSH(cn_parser_arena(parser), &matchers, cn_symbol_attr(cn_parse_symbol_name(parser)));
    cn_expect(parser, "->");
    CN_PUSH(cn_parser_arena(parser), &actions, cn_symbol_attr(cn_parse_symbol_name(parser)));
  } while (cn_accept(parser, ","));
  cn_parsed_set_attr(op, "matchers", cn_array_attr(context, CN_SPAN(cn_attrs, matchers)));
  cn_parsed_set_attr(op, "actions", cn_array_attr(context, CN_SPAN(cn_attrs, actions)));
  cn_parse_format(parser, op, SIGNATURE);
}

void cn_transform_print_foreach_match(cn_printer *printer, const cn_op *op) {
  cn_attrs matchers = cn_transform_foreach_match_matchers(op)->children;
  cn_print_format(printer, op, MATCH_HEAD);
  for (size_t i = 0; i < matchers.count; i++) {
    cn_print(printer, i ? ", " : " ");
    cn_print_attr(printer, matchers.items[i]);
    cn_print(printer, " -> ");
    cn_print_attr(printer, cn_transform_foreach_match_actions(op)->children.items[i]);
  }
  cn_print_omit(printer, "matchers actions");
  cn_print_format(printer, op, SIGNATURE);
}

void cn_transform_parse_positions(cn_parser *parser, cn_parsed_op *op) {
  cn_context *context = cn_parser_context(parser);
  cn_parse_format(parser, op, "$target `[` (`all` $is_all^)? (`except` $is_inverted^ `(`)?");
  CN_LIST(int64_t) positions = {0};
  bool is_inverted = cn_parsed_attr(op, "is_inverted");
  while (cn_list_continues(parser, positions.count, is_inverted ? ")" : "]"))
    CN_PUSH(cn_parser_arena(parser), &positions, cn_parse_integer(parser));
  if (is_inverted) cn_expect(parser, "]");
  cn_parsed_set_attr(op, "raw_position_list", cn_i64_array_attr(context, CN_SPAN(cn_i64s, positions)));
  cn_parse_format(parser, op, SIGNATURE);
}

// Both ops have the fields of transform.get_operand.
void cn_transform_print_positions(cn_printer *printer, const cn_op *op) {
  cn_i64s positions = cn_transform_get_operand_raw_position_list(op);
  cn_print_format(printer, op, "$target `[` (`all` $is_all^)? (`except` $is_inverted^ `(`)?");
  for (size_t i = 0; i < positions.count; i++) {
    cn_print_comma(printer, i);
    cn_print_integer(printer, positions.items[i]);
  }
  cn_print(printer, cn_transform_get_operand_is_inverted(op) ? ")]" : "]");
  cn_print_omit(printer, "raw_position_list");
  cn_print_format(printer, op, SIGNATURE);
}

#define CALL_HEAD                                                                                            \
  "($function_name^)? ($function^)? (`(` $inputs^ `)`)? (`->` $outputs^)? (`after` $insert_after^)?"
#define CALL_TAIL "$insertion_point ($conversions^)?" SIGNATURE

void cn_transform_parse_cast_and_call(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, CALL_HEAD);
  if (!cn_parsed_attr(op, "insert_after")) cn_expect(parser, "before");
  cn_parse_format(parser, op, CALL_TAIL);
}

void cn_transform_print_cast_and_call(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, CALL_HEAD);
  if (!cn_transform_func_cast_and_call_insert_after(op)) cn_print(printer, " before");
  cn_print_format(printer, op, CALL_TAIL);
}
