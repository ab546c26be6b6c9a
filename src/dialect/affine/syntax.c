// The syntax of affine's ops.
#include "dialect/affine/compose.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

// `(%d0, %d1)[%s0]`, which must fit the map or set.
static void parse_map_operands(cn_parser *parser, cn_parsed_op *op, const char *field, cn_attr map) {
  const char *position = cn_parser_position(parser);
  cn_expect(parser, "(");
  cn_value_names dimensions = cn_parse_value_names(parser), symbols = {0};
  cn_expect(parser, ")");
  if (cn_accept(parser, "[")) {
    symbols = cn_parse_value_names(parser);
    cn_expect(parser, "]");
  }
  if (dimensions.count != cn_affine_map_dimension_count(map) ||
      symbols.count != cn_affine_map_symbol_count(map))
    cn_parse_fail_at(parser, position, "expected operands for %zu dimensions and %zu symbols",
                     cn_affine_map_dimension_count(map), cn_affine_map_symbol_count(map));
  cn_parsed_add_operands(op, field, dimensions);
  cn_parsed_add_operands(op, field, symbols);
}

static void print_applied(cn_printer *printer, cn_applied_map applied) {
  size_t dimension_count = cn_affine_map_dimension_count(applied.map);
  cn_print_attr(printer, applied.map);
  cn_print(printer, "(");
  cn_print_values(printer, cn_values_slice(applied.operands, 0, dimension_count));
  cn_print(printer, ")");
  if (applied.operands.count == dimension_count) return;
  cn_print(printer, "[");
  cn_print_values(
      printer, cn_values_slice(applied.operands, dimension_count, applied.operands.count - dimension_count));
  cn_print(printer, "]");
}

static cn_attr parse_applied(cn_parser *parser, cn_parsed_op *op, const char *field, cn_attr_kind kind) {
  const char *position = cn_parser_position(parser);
  cn_attr map = cn_parse_attr(parser);
  if (map->kind != kind)
    cn_parse_fail_at(parser, position, "expected an affine %s", kind == CN_ATTR_AFFINE_MAP ? "map" : "set");
  parse_map_operands(parser, op, field, map);
  return map;
}

void cn_affine_parse_map_op(cn_parser *parser, cn_parsed_op *op) {
  cn_parsed_set_attr(op, "map", parse_applied(parser, op, "operands", CN_ATTR_AFFINE_MAP));
  cn_parse_attr_dict(parser, op);
}

void cn_affine_print_map_op(cn_printer *printer, const cn_op *op) {
  cn_print(printer, " ");
  print_applied(printer, cn_applied_map_of(op));
  cn_print_omit(printer, "map");
  cn_print_attr_dict(printer, op);
}
