// The syntax of func.func: `private @name(%a: T {attrs}) -> (U {attrs}) attributes {...} { body }`.
#include "dialect/func/build.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

// The arguments or the results of a function, as they are read.
typedef struct signature_side {
  cn_value_name_list names;
  cn_parsed_types types;
  CN_LIST(cn_attr) attrs;
  bool has_attrs;
} signature_side;

static void parse_side_item(cn_parser *parser, signature_side *side, bool is_named) {
  cn_arena *arena = cn_parser_arena(parser);
  cn_parsed_argument item = {0};
  if (is_named) {
    item = cn_parse_argument(parser);
    CN_PUSH(arena, &side->names, item.name);
  } else {
    item.type = cn_parse_type(parser);
    if (cn_next_is(parser, "{")) item.attrs = cn_parse_dictionary(parser);
    cn_skip_location(parser);
  }
  CN_PUSH(arena, &side->types, item.type);
  CN_PUSH(arena, &side->attrs, item.attrs);
  side->has_attrs = side->has_attrs || (item.attrs && item.attrs->children.count);
}

static signature_side parse_arguments(cn_parser *parser) {
  signature_side side = {0};
  cn_expect(parser, "(");
  bool is_named = cn_next_is(parser, "%");
  for (size_t i = 0; cn_list_continues(parser, i, ")"); i++) parse_side_item(parser, &side, is_named);
  return side;
}

static signature_side parse_results(cn_parser *parser) {
  signature_side side = {0};
  if (!cn_accept(parser, "->")) return side;
  if (cn_accept(parser, "("))
    for (size_t i = 0; cn_list_continues(parser, i, ")"); i++) parse_side_item(parser, &side, false);
  else
    CN_PUSH(cn_parser_arena(parser), &side.types, cn_parse_type(parser));
  return side;
}

static cn_attr attrs_of_side(cn_context *context, signature_side side) {
  if (!side.has_attrs) return NULL;
  cn_attr none = cn_dictionary_attr(context, CN_NO_ATTRS);
  for (size_t i = 0; i < side.attrs.count; i++)
    if (!side.attrs.items[i]) side.attrs.items[i] = none;
  return cn_array_attr(context, CN_SPAN(cn_attrs, side.attrs));
}

void cn_func_parse_func(cn_parser *parser, cn_parsed_op *op) {
  cn_context *context = cn_parser_context(parser);
  cairn_text visibility;
  if (cn_accept_word(parser, &visibility))
    cn_parsed_set_attr(op, "sym_visibility", cn_string_attr(context, visibility));
  cn_parsed_set_attr(op, "sym_name", cn_parse_symbol_name(parser));
  signature_side arguments = parse_arguments(parser);
  signature_side results = parse_results(parser);
  cn_types inputs = CN_SPAN(cn_types, arguments.types);
  cn_type type = cn_function_type(context, inputs, CN_SPAN(cn_types, results.types));
  cn_parsed_set_attr(op, "function_type", cn_type_attr(type));
  cn_parsed_set_attr(op, "arg_attrs", attrs_of_side(context, arguments));
  cn_parsed_set_attr(op, "res_attrs", attrs_of_side(context, results));
  cn_parse_format(parser, op, "attr-dict-with-keyword");
  if (!cn_next_is(parser, "{")) return;
  const char *start = cn_parser_position(parser);
  const cn_region *body = cn_parse_region(parser, op, CN_SPAN(cn_value_names, arguments.names),
                                          arguments.names.count ? inputs : CN_NO_TYPES);
  if (!body->first) cn_parse_fail_at(parser, start, "a function's body may not be empty");
}

// The dictionary at `position`, or null if it has no entry.
static cn_attr attrs_at(cn_attr dictionaries, size_t position) {
  cn_attr attrs = dictionaries ? dictionaries->children.items[position] : NULL;
  return attrs && attrs->children.count ? attrs : NULL;
}

static void print_side(cn_printer *printer, cn_types types, cn_attr dictionaries, const cn_block *entry) {
  cn_print(printer, "(");
  for (size_t i = 0; i < types.count; i++) {
    cn_attr attrs = attrs_at(dictionaries, i);
    cn_print_comma(printer, i);
    if (entry) {
      cn_print_argument(printer, cn_argument(entry, i), attrs);
      continue;
    }
    cn_print_type(printer, types.items[i]);
    if (!attrs) continue;
    cn_print(printer, " ");
    cn_print_attr(printer, attrs);
  }
  cn_print(printer, ")");
}

void cn_func_print_func(cn_printer *printer, const cn_op *op) {
  cn_attr visibility = cn_func_func_sym_visibility(op);
  if (visibility) cn_printf(printer, " %.*s", CN_SHOW(visibility->data));
  cn_print(printer, " ");
  cn_print_symbol_name(printer, cn_func_func_sym_name(op));
  print_side(printer, cn_function_inputs(op), cn_func_func_arg_attrs(op), cn_op_body(op, 0));
  cn_types results = cn_function_results(op);
  if (results.count) {
    cn_print(printer, " -> ");
    if (results.count > 1 || attrs_at(cn_func_func_res_attrs(op), 0))
      print_side(printer, results, cn_func_func_res_attrs(op), NULL);
    else
      cn_print_result_types(printer, results);
  }
  cn_print_omit(printer, "sym_name sym_visibility function_type arg_attrs res_attrs");
  cn_print_attr_dict_with_keyword(printer, op);
  if (!cn_op_body(op, 0)) return;
  cn_print(printer, " ");
  cn_print_region(printer, cn_func_func_body(op), CN_HIDE_ARGUMENTS);
}

#define CALL_INDIRECT_HEAD "$callee `(` $callee_operands `)` attr-dict `:`"

void cn_func_parse_call_indirect(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, CALL_INDIRECT_HEAD);
  cn_type type = cn_parse_function_type(parser);
  cn_parsed_add_types(op, "callee", CN_TYPES(type));
  cn_parsed_add_types(op, "callee_operands", type->inputs);
  cn_parsed_add_types(op, "results", type->results);
}

void cn_func_print_call_indirect(cn_printer *printer, const cn_op *op) {
  cn_print_format(printer, op, CALL_INDIRECT_HEAD " type($callee)");
}
