// The irregular syntax of StableHLO's attributes and types, apart from convolution layouts.
#include "dialect/stablehlo/types.h"
#include "ir/text/parser.h"

cn_attr cn_stablehlo_parse_future(cn_parser *parser, const cn_attr_def *def) {
  cn_context *context = cn_parser_context(parser);
  cn_expect(parser, "<");
  cn_type members = cn_tuple_type(context, cn_parse_type_list(parser));
  for (size_t i = 0; i < members->inputs.count; i++)
    if (members->inputs.items[i]->kind != CN_TYPE_TENSOR)
      cn_parse_fail(parser, "a future holds only tensors");
  cn_expect(parser, ">");
  return cn_dialect_attr(context, def, CN_ATTRS(cn_type_attr(members)));
}

void cn_stablehlo_print_future(cn_printer *printer, cn_attr attr) {
  cn_print(printer, "<");
  cn_print_type_list(printer, cn_stablehlo_future_get_types(attr)->inputs);
  cn_print(printer, ">");
}

static cn_attr parse_bounds_until(cn_parser *parser, const char *close) {
  cn_context *context = cn_parser_context(parser);
  CN_LIST(int64_t) bounds = {0};
  while (cn_list_continues(parser, bounds.count, close))
    CN_PUSH(cn_parser_arena(parser), &bounds, cn_accept(parser, "?") ? CN_DYNAMIC : cn_parse_integer(parser));
  return cn_dialect_attr(context, &cn_stablehlo_bounds_def,
                         CN_ATTRS(cn_i64_array_attr(context, CN_SPAN(cn_i64s, bounds))));
}

cn_attr cn_stablehlo_parse_bounds(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_expect(parser, "<");
  return parse_bounds_until(parser, ">");
}

cn_attr cn_stablehlo_parse_type_extensions(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_expect(parser, "<");
  cn_expect(parser, "bounds");
  cn_expect(parser, "=");
  cn_expect(parser, "[");
  cn_attr attr = parse_bounds_until(parser, "]");
  cn_expect(parser, ">");
  return attr;
}

void cn_stablehlo_print_bounds(cn_printer *printer, cn_attr attr) {
  cn_i64s bounds = cn_stablehlo_bounds_get_bounds(attr);
  cn_print(printer, "<");
  for (size_t i = 0; i < bounds.count; i++) {
    cn_print_comma(printer, i);
    if (bounds.items[i] == CN_DYNAMIC)
      cn_print(printer, "?");
    else
      cn_print_integer(printer, bounds.items[i]);
  }
  cn_print(printer, ">");
}

// `(pre_size)size`
cn_attr cn_stablehlo_parse_sub_axis_info(cn_parser *parser, const cn_attr_def *def) {
  cn_context *context = cn_parser_context(parser);
  cn_expect(parser, "(");
  cn_attr before = cn_integer_attr(context->i64, cn_parse_integer(parser));
  cn_expect(parser, ")");
  return cn_dialect_attr(context, def,
                         CN_ATTRS(before, cn_integer_attr(context->i64, cn_parse_integer(parser))));
}

void cn_stablehlo_print_sub_axis_info(cn_printer *printer, cn_attr attr) {
  cn_printf(printer, "(%" PRId64 ")%" PRId64, cn_stablehlo_sub_axis_info_get_pre_size(attr),
            cn_stablehlo_sub_axis_info_get_size(attr));
}
