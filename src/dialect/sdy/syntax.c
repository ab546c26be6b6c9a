// The text of Shardy's attributes and of its manual computation.
#include "dialect/sdy/ops.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include <inttypes.h>
#include <stdlib.h>

typedef CN_LIST(cn_attr) attr_list;

static cn_attr make(cn_parser *parser, const cn_attr_def *def, cn_attrs fields) {
  return cn_dialect_attr(cn_parser_context(parser), def, fields);
}

static cn_attr array_of(cn_parser *parser, attr_list items) {
  return cn_array_attr(cn_parser_context(parser), CN_SPAN(cn_attrs, items));
}

// Items of `def` between two brackets. With no `def` they are strings.
static cn_attr parse_list(cn_parser *parser, const char *open, const cn_attr_def *def, const char *close) {
  attr_list items = {0};
  cn_expect(parser, open);
  while (cn_list_continues(parser, items.count, close))
    CN_PUSH(cn_parser_arena(parser), &items, def ? def->parse(parser, def) : cn_parse_string(parser));
  return array_of(parser, items);
}

static void print_list(cn_printer *printer, const char *open, cn_attr list, const char *close) {
  cn_print(printer, open);
  for (size_t i = 0; i < list->children.count; i++) {
    cn_attr item = list->children.items[i];
    cn_print_comma(printer, i);
    (item->def ? cn_print_attr_body : cn_print_attr)(printer, item);
  }
  cn_print(printer, close);
}

static bool accept_key(cn_parser *parser, const char *key) {
  bool is_there = cn_accept(parser, key);
  if (is_there) cn_expect(parser, "=");
  return is_there;
}

static void expect_key(cn_parser *parser, const char *key) {
  cn_expect(parser, key);
  cn_expect(parser, "=");
}

cn_attr cn_sdy_parse_mesh_attr(cn_parser *parser, const cn_attr_def *def) {
  cn_context *context = cn_parser_context(parser);
  attr_list names = {0};
  CN_LIST(int64_t) sizes = {0};
  cn_expect(parser, "<");
  cn_expect(parser, "[");
  while (cn_list_continues(parser, names.count, "]")) {
    CN_PUSH(cn_parser_arena(parser), &names, cn_parse_string(parser));
    cn_expect(parser, "=");
    CN_PUSH(cn_parser_arena(parser), &sizes, cn_parse_integer(parser));
  }
  cn_i64s ids = CN_NO_I64S;
  if (cn_accept(parser, ",")) {
    expect_key(parser, "device_ids");
    ids = cn_parse_integer_list(parser);
  }
  cn_expect(parser, ">");
  return make(parser, def,
              CN_ATTRS(array_of(parser, names), cn_i64_array_attr(context, CN_SPAN(cn_i64s, sizes)),
                       cn_i64_array_attr(context, ids)));
}

void cn_sdy_print_mesh_attr(cn_printer *printer, cn_attr attr) {
  cn_attrs names = cn_sdy_mesh_get_names(attr)->children;
  cn_print(printer, "<[");
  for (size_t i = 0; i < names.count; i++) {
    cn_print_comma(printer, i);
    cn_print_string(printer, names.items[i]->data);
    cn_printf(printer, "=%" PRId64, cn_sdy_mesh_get_sizes(attr).items[i]);
  }
  cn_print(printer, "]");
  if (cn_sdy_mesh_get_device_ids(attr).count) {
    cn_print(printer, ", device_ids=");
    cn_print_integer_list(printer, cn_sdy_mesh_get_device_ids(attr));
  }
  cn_print(printer, ">");
}

cn_attr cn_sdy_parse_axis_ref(cn_parser *parser, const cn_attr_def *def) {
  cn_attr name = cn_parse_string(parser), part = NULL;
  if (cn_accept(parser, ":")) {
    cn_expect(parser, "(");
    int64_t before = cn_parse_integer(parser);
    cn_expect(parser, ")");
    part = cn_i64_array_attr(cn_parser_context(parser), CN_I64S(before, cn_parse_integer(parser)));
  }
  return make(parser, def, CN_ATTRS(name, part));
}

void cn_sdy_print_axis_ref(cn_printer *printer, cn_attr attr) {
  cn_i64s part = cn_sdy_axis_ref_get_part(attr);
  cn_print_string(printer, cn_sdy_axis_ref_get_name(attr)->data);
  if (part.count) cn_printf(printer, ":(%" PRId64 ")%" PRId64, part.items[0], part.items[1]);
}

// `p0`, `p1` and so on.
static cn_attr parse_priority(cn_parser *parser) {
  cairn_text word;
  if (!cn_accept_word(parser, &word)) return NULL;
  char *end;
  const char *text = cn_text_copy(cn_parser_arena(parser), word).data;
  int64_t priority = strtoll(text + 1, &end, 10);
  if (*text != 'p' || *end || word.size < 2)
    cn_parse_fail_at(parser, word.data, "expected a priority such as p1");
  return cn_integer_attr(cn_parser_context(parser)->i64, priority);
}

cn_attr cn_sdy_parse_dimension_sharding(cn_parser *parser, const cn_attr_def *def) {
  attr_list axes = {0};
  bool is_open = false;
  cn_expect(parser, "{");
  while (!is_open && cn_list_continues(parser, axes.count, "}")) {
    is_open = cn_accept(parser, "?");
    if (!is_open)
      CN_PUSH(cn_parser_arena(parser), &axes, cn_sdy_parse_axis_ref(parser, &cn_sdy_axis_ref_def));
  }
  if (is_open) cn_expect(parser, "}");
  cn_attr is_closed = cn_bool_attr(cn_parser_context(parser), !is_open);
  return make(parser, def, CN_ATTRS(array_of(parser, axes), is_closed, parse_priority(parser)));
}

void cn_sdy_print_dimension_sharding(cn_printer *printer, cn_attr attr) {
  cn_attr axes = cn_sdy_dimension_sharding_get_axes(attr),
          priority = cn_sdy_dimension_sharding_get_priority(attr);
  const char *open_end = axes->children.count ? ", ?}" : "?}";
  print_list(printer, "{", axes, cn_sdy_dimension_sharding_get_is_closed(attr) ? "}" : open_end);
  if (priority) cn_printf(printer, "p%" PRId64, priority->integer);
}

cn_attr cn_sdy_parse_sharding(cn_parser *parser, const cn_attr_def *def) {
  cn_expect(parser, "<");
  cn_attr mesh = cn_accept(parser, "mesh") ? cn_sdy_parse_mesh_attr(parser, &cn_sdy_mesh_def)
                                           : cn_symbol_attr(cn_parse_symbol_name(parser));
  cn_expect(parser, ",");
  cn_attr dimensions = parse_list(parser, "[", &cn_sdy_dimension_sharding_def, "]");
  cn_attr replicated = array_of(parser, (attr_list){0}), unreduced = replicated;
  while (cn_accept(parser, ",")) {
    bool is_unreduced = accept_key(parser, "unreduced");
    if (!is_unreduced) expect_key(parser, "replicated");
    *(is_unreduced ? &unreduced : &replicated) = parse_list(parser, "{", &cn_sdy_axis_ref_def, "}");
  }
  cn_expect(parser, ">");
  return make(parser, def, CN_ATTRS(mesh, dimensions, replicated, unreduced));
}

void cn_sdy_print_sharding(cn_printer *printer, cn_attr attr) {
  cn_attr mesh = cn_sdy_sharding_get_mesh(attr);
  cn_attr replicated = cn_sdy_sharding_get_replicated(attr), unreduced = cn_sdy_sharding_get_unreduced(attr);
  cn_print(printer, mesh->def ? "<mesh" : "<");
  (mesh->def ? cn_print_attr_body : cn_print_attr)(printer, mesh);
  print_list(printer, ", [", cn_sdy_sharding_get_dimensions(attr), "]");
  if (replicated->children.count) print_list(printer, ", replicated={", replicated, "}");
  if (unreduced->children.count) print_list(printer, ", unreduced={", unreduced, "}");
  cn_print(printer, ">");
}

static cn_attr parse_shardings(cn_parser *parser) {
  return make(parser, &cn_sdy_sharding_per_value_def,
              CN_ATTRS(parse_list(parser, "[", &cn_sdy_sharding_def, "]")));
}

cn_attr cn_sdy_parse_sharding_per_value(cn_parser *parser, const cn_attr_def *def) {
  (void)def;
  cn_expect(parser, "<");
  cn_attr shardings = parse_shardings(parser);
  cn_expect(parser, ">");
  return shardings;
}

void cn_sdy_print_sharding_per_value(cn_printer *printer, cn_attr attr) {
  print_list(printer, "<[", cn_sdy_sharding_per_value_get_shardings(attr), "]>");
}

cn_attr cn_sdy_parse_manual_axes(cn_parser *parser, const cn_attr_def *def) {
  return make(parser, def, CN_ATTRS(parse_list(parser, "{", NULL, "}")));
}

void cn_sdy_print_manual_axes(cn_printer *printer, cn_attr attr) {
  print_list(printer, "{", cn_sdy_manual_axes_get_names(attr), "}");
}

#define SIGNATURE_FORMAT "attr-dict `:` functional-type(operands, results)"

void cn_sdy_parse_manual_computation(cn_parser *parser, cn_parsed_op *op) {
  cn_parse_format(parser, op, "`(` $tensors `)`");
  expect_key(parser, "in_shardings");
  cn_parsed_set_attr(op, "in_shardings", parse_shardings(parser));
  expect_key(parser, "out_shardings");
  cn_parsed_set_attr(op, "out_shardings", parse_shardings(parser));
  expect_key(parser, "manual_axes");
  cn_parsed_set_attr(op, "manual_axes", cn_sdy_parse_manual_axes(parser, &cn_sdy_manual_axes_def));
  cn_value_name_list names = {0};
  cn_parsed_types types = {0};
  cn_expect(parser, "(");
  while (cn_list_continues(parser, names.count, ")")) {
    cn_parsed_argument argument = cn_parse_argument(parser);
    CN_PUSH(cn_parser_arena(parser), &names, argument.name);
    CN_PUSH(cn_parser_arena(parser), &types, argument.type);
  }
  cn_parse_region(parser, op, CN_SPAN(cn_value_names, names), CN_SPAN(cn_types, types));
  cn_parse_format(parser, op, SIGNATURE_FORMAT);
}

void cn_sdy_print_manual_computation(cn_printer *printer, const cn_op *op) {
  cn_print(printer, "(");
  cn_print_values(printer, op->operands);
  print_list(printer, ") in_shardings=[",
             cn_sdy_sharding_per_value_get_shardings(cn_sdy_manual_computation_in_shardings(op)), "]");
  print_list(printer, " out_shardings=[",
             cn_sdy_sharding_per_value_get_shardings(cn_sdy_manual_computation_out_shardings(op)), "]");
  print_list(printer, " manual_axes={",
             cn_sdy_manual_axes_get_names(cn_sdy_manual_computation_manual_axes(op)), "} (");
  const cn_block *body = cn_op_body(op, 0);
  for (size_t i = 0; i < body->arguments.count; i++) {
    cn_print_comma(printer, i);
    cn_print_argument(printer, cn_argument(body, i), NULL);
  }
  cn_print(printer, ") ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_ARGUMENTS);
  cn_print_omit(printer, "in_shardings out_shardings manual_axes");
  cn_print_format(printer, op, SIGNATURE_FORMAT);
}
