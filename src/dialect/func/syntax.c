// The syntax of func.func: `private @name(%a: T {attrs}) -> (U {attrs}) attributes {...} { body }`.
#include "dialect/func/syntax.h"
#include "dialect/func/build.h"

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

static signature_side parse_arguments(cn_parser *parser, bool *out_is_variadic) {
  signature_side side = {0};
  cn_expect(parser, "(");
  bool is_named = cn_next_is(parser, "%");
  for (size_t i = 0; cn_list_continues(parser, i, ")"); i++) {
    if (out_is_variadic && cn_accept(parser, "...")) {
      *out_is_variadic = true;
      cn_expect(parser, ")");
      break;
    }
    parse_side_item(parser, &side, is_named);
  }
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

cn_type cn_parse_signature(cn_parser *parser, cn_parsed_op *op, cn_value_names *out_names,
                           bool *out_is_variadic) {
  cn_context *context = cn_parser_context(parser);
  cn_parsed_set_attr(op, "sym_name", cn_parse_symbol_name(parser));
  signature_side arguments = parse_arguments(parser, out_is_variadic);
  signature_side results = parse_results(parser);
  cn_types inputs = CN_SPAN(cn_types, arguments.types);
  cn_type type = cn_function_type(context, inputs, CN_SPAN(cn_types, results.types));
  cn_parsed_set_attr(op, "arg_attrs", attrs_of_side(context, arguments));
  cn_parsed_set_attr(op, "res_attrs", attrs_of_side(context, results));
  *out_names = CN_SPAN(cn_value_names, arguments.names);
  return type;
}

cn_type cn_parse_function(cn_parser *parser, cn_parsed_op *op, bool *out_is_variadic) {
  cn_value_names names;
  cn_type type = cn_parse_signature(parser, op, &names, out_is_variadic);
  cn_parse_format(parser, op, "attr-dict-with-keyword");
  if (!cn_next_is(parser, "{") || cn_next_is(parser, "{-#")) return type;
  const char *start = cn_parser_position(parser);
  const cn_region *body = cn_parse_region(parser, op, names, names.count ? type->inputs : CN_NO_TYPES);
  if (!body->first) cn_parse_fail_at(parser, start, "a function's body may not be empty");
  return type;
}

void cn_func_parse_func(cn_parser *parser, cn_parsed_op *op) {
  cairn_text visibility;
  if (cn_accept_word(parser, &visibility))
    cn_parsed_set_attr(op, "sym_visibility", cn_string_attr(cn_parser_context(parser), visibility));
  cn_parsed_set_attr(op, "function_type", cn_type_attr(cn_parse_function(parser, op, NULL)));
}

static void print_side(cn_printer *printer, cn_types types, cn_attr dictionaries, const cn_block *entry,
                       bool is_variadic) {
  cn_print(printer, "(");
  for (size_t i = 0; i < types.count; i++) {
    cn_attr attrs = cn_attrs_at(dictionaries, i);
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
  if (is_variadic) cn_print(printer, types.count ? ", ..." : "...");
  cn_print(printer, ")");
}

void cn_print_signature(cn_printer *printer, const cn_op *op, cn_type signature, bool is_variadic) {
  cn_print(printer, " ");
  cn_print_symbol_name(printer, cn_op_attr(op, "sym_name"));
  print_side(printer, signature->inputs, cn_op_attr(op, "arg_attrs"), cn_op_body(op, 0), is_variadic);
  cn_attr result_attrs = cn_op_attr(op, "res_attrs");
  if (signature->results.count) {
    cn_print(printer, " -> ");
    if (signature->results.count > 1 || cn_attrs_at(result_attrs, 0))
      print_side(printer, signature->results, result_attrs, NULL, false);
    else
      cn_print_result_types(printer, signature->results);
  }
  cn_print_omit(printer, "sym_name function_type arg_attrs res_attrs");
}

void cn_print_function(cn_printer *printer, const cn_op *op, cn_type signature, bool is_variadic) {
  cn_print_signature(printer, op, signature, is_variadic);
  cn_print_attr_dict_with_keyword(printer, op);
  if (!cn_op_body(op, 0)) return;
  cn_print(printer, " ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_ARGUMENTS);
}

void cn_func_print_func(cn_printer *printer, const cn_op *op) {
  cn_attr visibility = cn_op_attr(op, "sym_visibility");
  if (visibility) cn_printf(printer, " %.*s", CN_SHOW(visibility->data));
  cn_print_omit(printer, "sym_visibility");
  cn_print_function(printer, op, cn_op_attr(op, "function_type")->type, false);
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
