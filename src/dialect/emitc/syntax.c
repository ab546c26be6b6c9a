// The irregular syntax of the emitc dialect.
#include "dialect/emitc/types.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

cn_attr cn_emitc_parse_bracketed(cn_parser *parser, const cn_attr_def *def) {
  cn_expect(parser, "<");
  cn_attr field = def->fields.items[0].constraint == CN_TYPE_ATTR ? cn_type_attr(cn_parse_type(parser))
                                                                  : cn_parse_string(parser);
  cn_expect(parser, ">");
  return cn_dialect_attr(cn_parser_context(parser), def, CN_ATTRS(field));
}

void cn_emitc_print_bracketed(cn_printer *printer, cn_attr attr) {
  cn_print(printer, "<");
  cn_print_attr(printer, attr->children.items[0]);
  cn_print(printer, ">");
}

cn_attr cn_emitc_parse_array(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_expect(parser, "<");
  cn_i64s shape = cn_parse_dimensions(parser);
  if (shape.count != 1 || shape.items[0] <= 0)
    cn_parse_fail(parser, "an !emitc.array needs one positive size");
  cn_type type = cn_emitc_array_type(shape.items[0], cn_parse_type(parser));
  cn_expect(parser, ">");
  return type->parameters;
}

void cn_emitc_print_array(cn_printer *printer, cn_attr attr) {
  cn_printf(printer, "<%lldx", (long long)cn_emitc_array_get_size(attr));
  cn_print_type(printer, cn_emitc_array_get_element_type(attr));
  cn_print(printer, ">");
}

#define GLOBAL_HEAD "(`static` $static_specifier^)? (`const` $const_specifier^)? $sym_name `:` $type"

void cn_emitc_parse_global(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, GLOBAL_HEAD);
  cn_type type = cn_parsed_attr(op, "type")->type;
  if (!cn_is_dialect_type(type, &cn_emitc_array_def))
    cn_parse_fail(parser, "a global must be an !emitc.array");
  if (cn_accept(parser, "="))
    cn_parsed_set_attr(op, "initial_value", cn_parse_attr_of_type(parser, cn_emitc_contents_type(type)));
  cn_parse_attr_dict(parser, op);
}

void cn_emitc_print_global(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, GLOBAL_HEAD);
  if (cn_emitc_global_initial_value(op)) {
    cn_print(printer, " = ");
    cn_print_attr_without_type(printer, cn_emitc_global_initial_value(op));
  }
  cn_print_omit(printer, "initial_value");
  cn_print_attr_dict(printer, op);
}

// `%place {attrs} : <T>`, where the type may also be written in full.
static void parse_place(cn_parser *parser, cn_parsed_op *op, const char *field) {
  cn_value_name name = cn_parse_value_name(parser);
  cn_parse_attr_dict(parser, op);
  cn_expect(parser, ":");
  cn_parsed_add_operand(op, field, name,
                        cn_next_is(parser, "<")
                            ? cn_dialect_type(cn_emitc_parse_bracketed(parser, &cn_emitc_lvalue_def))
                            : cn_parse_type(parser));
}

static void print_place(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " ");
  cn_print_value(printer, cn_operand(op, 0));
  cn_print_attr_dict(printer, op);
  cn_print(printer, " : ");
  cn_emitc_print_bracketed(printer, cn_operand(op, 0)->type->parameters);
}

void cn_emitc_parse_load(cn_parser *parser, cn_parsed_op *op) { parse_place(parser, op, "operand"); }
void cn_emitc_print_load(cn_printer *printer, const cn_op *op) { print_place(printer, op); }

#define ASSIGN_HEAD "$value `:` type($value) `to`"

void cn_emitc_parse_assign(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, ASSIGN_HEAD);
  parse_place(parser, op, "var");
}

void cn_emitc_print_assign(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, ASSIGN_HEAD);
  print_place(printer, op);
}

static void parse_body(cn_parser *parser, cn_parsed_op *op, cn_value_names names, cn_types types) {
  cn_parsed_ensure_terminator(op, cn_parse_region(parser, op, names, types), CN_EMITC_YIELD);
}

static void print_body(cn_printer *printer, const char *before, const cn_region *region) {
  cn_print(printer, before);
  cn_print_region(printer, region, CN_HIDE_ARGUMENTS | CN_HIDE_EMPTY_TERMINATOR);
}

#define FOR_BOUNDS "`=` $lower_bound `to` $upper_bound `step` $step"

void cn_emitc_parse_for(cn_parser *parser, cn_parsed_op *op) {
  cn_value_name counter = cn_parse_value_name(parser);
  cn_parse_format(parser, op, FOR_BOUNDS);
  cn_type type = cn_accept(parser, ":") ? cn_parse_type(parser) : cn_parser_context(parser)->index;
  cn_parsed_set_operand_types(op, CN_TYPES(type, type, type));
  parse_body(parser, op, (cn_value_names){&counter, 1}, CN_TYPES(type));
  cn_parse_attr_dict(parser, op);
}

void cn_emitc_print_for(cn_printer *printer, const cn_op *op) {
  const cn_value *counter = cn_argument(cn_op_body(op, 0), 0);
  cn_print(printer, " ");
  cn_print_value(printer, counter);
  cn_print_format(printer, op, FOR_BOUNDS);
  if (counter->type->kind != CN_TYPE_INDEX) {
    cn_print(printer, "  : ");
    cn_print_type(printer, counter->type);
  }
  print_body(printer, " ", &op->regions[0]);
  cn_print_attr_dict(printer, op);
}

void cn_emitc_parse_if(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "$condition");
  parse_body(parser, op, (cn_value_names){0}, CN_NO_TYPES);
  if (cn_accept(parser, "else")) parse_body(parser, op, (cn_value_names){0}, CN_NO_TYPES);
  cn_parse_attr_dict(parser, op);
}

void cn_emitc_print_if(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, "$condition");
  print_body(printer, " ", &op->regions[0]);
  if (cn_op_body(op, 1)) print_body(printer, " else ", &op->regions[1]);
  cn_print_attr_dict(printer, op);
}
