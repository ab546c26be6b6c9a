// The three syntaxes of the named ops:
//   indexing_maps = [...] {attributes} ins(...) outs(...) -> type           most of them
//   ins(...) outs(...) permutation = [...] {attributes}                     transpose and broadcast
//   { arith.addf } ins(...) outs(...) dimensions = [...] {attributes}       map and reduce, or with a body
//   last
#include "dialect/linalg/fields.h"
#include "dialect/linalg/named.h"
#include "dialect/linalg/structured.h"
#include "ir/fields.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

static const char *outputs_field(const cn_op_def *def) { return def->operands.items[1].name; }

static cn_builder begin_body(cn_parser *parser, cn_parsed_op *op) {
  cn_block *block = cn_block_create(cn_parsed_add_region(op), CN_NO_TYPES);
  for (size_t field = 0; field < 2; field++) {
    cn_types types = cn_parsed_field_types(op, cn_parsed_def(op)->operands.items[field].name);
    for (size_t i = 0; i < types.count; i++)
      cn_block_add_argument(block, cn_structured_element(types.items[i]));
  }
  return (cn_builder){
      .context = cn_parser_context(parser), .block = block, .location = cn_parsed_location(op)};
}

static void add_implied_body(cn_parser *parser, cn_parsed_op *op, const char *start) {
  const cn_op_def *def = cn_parsed_def(op);
  cn_named_body body = cn_named_body_of(def->id, cn_parsed_attr(op, "kind"), cn_parsed_attr(op, "cast"));
  size_t input_count = cn_body_input_count(body);
  if (cn_parsed_field_types(op, "inputs").count != input_count ||
      cn_parsed_field_types(op, "outputs").count != 1)
    cn_parse_fail_at(parser, start, "'%s' needs %zu inputs and one output", def->name, input_count);
  cn_builder builder = begin_body(parser, op);
  bool converts = def->id != CN_LINALG_TRANSPOSE && def->id != CN_LINALG_BROADCAST;
  if (!converts)
    cn_linalg_yield_build(&builder, CN_VALUES(cn_argument(builder.block, 0)));
  else if (!cn_build_named_body(&builder, body))
    cn_parse_fail_at(parser, start, "'%s' is not defined for these element types", def->name);
}

static void parse_assigned_attr(cn_parser *parser, cn_parsed_op *op, const char *name) {
  if (cn_field_position(cn_parsed_def(op)->attrs, cn_text(name)) < 0 || !cn_accept(parser, name)) return;
  cn_expect(parser, "=");
  cn_parsed_set_attr(op, name, cn_parse_attr(parser));
}

void cn_linalg_parse_named(cn_parser *parser, cn_parsed_op *op) {
  const char *start = cn_parser_position(parser);
  parse_assigned_attr(parser, op, "kind");
  parse_assigned_attr(parser, op, "indexing_maps");
  cn_parse_format(parser, op, "attr-dict " CN_INS_AND_OUTS_FORMAT);
  cn_parse_attr_dict(parser, op);
  cn_parse_format(parser, op, CN_RESULT_TENSORS_FORMAT);
  add_implied_body(parser, op, start);
  if (cn_parsed_attr(op, "indexing_maps")) return;
  cn_attr maps = cn_default_maps(cn_parser_arena(parser), cn_parsed_def(op),
                                 cn_parsed_field_types(op, "inputs").count + 1,
                                 cn_parsed_field_types(op, "outputs").items[0]);
  if (maps) cn_parsed_set_attr(op, "indexing_maps", maps);
}

void cn_linalg_print_named(cn_printer *printer, const cn_op *op) {
  if (op->id == CN_LINALG_ELEMENTWISE) {
    cn_print(printer, " kind=");
    cn_print_attr(printer, cn_linalg_elementwise_kind_attr(op));
    cn_print_omit(printer, "kind");
  }
  cn_attr maps = cn_op_attr(op, "indexing_maps");
  cn_type output = cn_operand(op, op->operands.count - 1)->type;
  if (maps && cn_field_position(op->def->attrs, cn_text("indexing_maps")) >= 0) {
    cn_print_omit(printer, "indexing_maps");
    if (maps != cn_default_maps(cn_printer_arena(printer), op->def, op->operands.count, output)) {
      cn_print(printer, " indexing_maps = ");
      cn_print_attr(printer, maps);
    }
  }
  cn_print_omit(printer, "linalg.memoized_indexing_maps");
  cn_print_format(printer, op, "attr-dict " CN_INS_AND_OUTS_FORMAT CN_RESULT_TENSORS_FORMAT);
}

// The operands, the list of dimensions if the op has one, and the other attributes. Results are implied.
static void parse_short_form(cn_parser *parser, cn_parsed_op *op) {
  const cn_op_def *def = cn_parsed_def(op);
  cn_parse_attr_dict(parser, op);
  if (def->id == CN_LINALG_MAP)
    cn_parse_format(parser, op,
                    "(`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $init `:` type($init) `)`");
  else
    cn_parse_format(parser, op, CN_INS_AND_OUTS_FORMAT);
  if (def->attrs.count) {
    const char *name = def->attrs.items[0].name;
    cn_expect(parser, name);
    cn_expect(parser, "=");
    cn_parsed_set_attr(op, name, cn_i64_array_attr(cn_parser_context(parser), cn_parse_integer_list(parser)));
  }
  cn_parse_attr_dict(parser, op);
  cn_types outputs = cn_parsed_field_types(op, outputs_field(def));
  if (outputs.count && outputs.items[0]->kind == CN_TYPE_TENSOR) cn_parsed_set_result_types(op, outputs);
}

static void print_short_form(cn_printer *printer, const cn_op *op) {
  if (op->id == CN_LINALG_MAP)
    cn_print_format(printer, op,
                    "(`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $init `:` type($init) `)`");
  else
    cn_print_format(printer, op, CN_INS_AND_OUTS_FORMAT);
  if (op->def->attrs.count) {
    cn_printf(printer, " %s = ", op->def->attrs.items[0].name);
    cn_print_integer_list(printer, cn_attr_i64s(op->attrs[0]));
    cn_print(printer, " ");
    cn_print_omit(printer, op->def->attrs.items[0].name);
  }
  cn_print_attr_dict(printer, op);
}

void cn_linalg_parse_movement(cn_parser *parser, cn_parsed_op *op) {
  const char *start = cn_parser_position(parser);
  parse_short_form(parser, op);
  add_implied_body(parser, op, start);
}

void cn_linalg_print_movement(cn_printer *printer, const cn_op *op) { print_short_form(printer, op); }

// What the one op of a short body takes: a map's inputs, or a reduction's output and then its input.
static cn_values payload_operands(cn_arena *arena, cn_op_id id, cn_values arguments) {
  cn_values inputs = cn_values_slice(arguments, 0, arguments.count - 1);
  if (id == CN_LINALG_MAP) return inputs;
  return cn_values_join(arena, cn_values_slice(arguments, inputs.count, 1), inputs);
}

static void add_payload(cn_parser *parser, cn_parsed_op *op, const cn_op_def *def, cn_attr attrs) {
  cn_builder builder = begin_body(parser, op);
  cn_values arguments = builder.block->arguments;
  if (!arguments.count) cn_parse_fail(parser, "expected an output");
  cn_op_state state = {.def = def,
                       .operands =
                           payload_operands(cn_parser_arena(parser), cn_parsed_def(op)->id, arguments),
                       .result_types = CN_TYPES(arguments.items[arguments.count - 1]->type)};
  cn_op *payload = cn_build(&builder, state);
  for (size_t i = 0; attrs && i < attrs->children.count; i += 2)
    cn_op_set_attr(payload, attrs->children.items[i]->data.data, attrs->children.items[i + 1]);
  cn_drop_default_attrs(def, payload->attrs);
  cn_linalg_yield_build(&builder, payload->results);
}

static void parse_body(cn_parser *parser, cn_parsed_op *op) {
  cn_value_name_list names = {0};
  cn_parsed_types types = {0};
  cn_expect(parser, "(");
  for (size_t i = 0; cn_list_continues(parser, i, ")"); i++) {
    cn_parsed_argument argument = cn_parse_argument(parser);
    CN_PUSH(cn_parser_arena(parser), &names, argument.name);
    CN_PUSH(cn_parser_arena(parser), &types, argument.type);
  }
  cn_parse_region(parser, op, CN_SPAN(cn_value_names, names), CN_SPAN(cn_types, types));
}

void cn_linalg_parse_with_payload(cn_parser *parser, cn_parsed_op *op) {
  if (!cn_accept(parser, "{")) {
    parse_short_form(parser, op);
    parse_body(parser, op);
    return;
  }
  const char *start = cn_parser_position(parser);
  const cn_op_def *def = cn_find_op_def(cn_parser_context(parser), cn_parse_word(parser));
  if (!def || cn_op_def_has_groups(def)) cn_parse_fail_at(parser, start, "expected the name of a scalar op");
  cn_attr attrs = cn_next_is(parser, "{") ? cn_parse_dictionary(parser) : NULL;
  cn_expect(parser, "}");
  parse_short_form(parser, op);
  add_payload(parser, op, def, attrs);
}

// The one op of the body, if the short form says all about it.
static const cn_op *find_payload(cn_arena *arena, const cn_op *op) {
  const cn_block *body = cn_op_body(op, 0);
  const cn_op *payload = body->first;
  if (payload->next != body->last || payload->results.count != 1 || payload->region_count ||
      payload->id == CN_UNREGISTERED_OP || payload->group_sizes || body->last->operands.count != 1 ||
      cn_operand(body->last, 0) != cn_result(payload, 0))
    return NULL;
  cn_values wanted = payload_operands(arena, op->id, body->arguments);
  if (!wanted.count || wanted.count != payload->operands.count) return NULL;
  return memcmp(wanted.items, payload->operands.items, wanted.count * sizeof(cn_value *)) ? NULL : payload;
}

static void print_payload(cn_printer *printer, const cn_op *payload) {
  cn_attr attrs = payload->discardable;
  for (size_t i = 0; i < payload->def->attrs.count; i++)
    attrs = cn_dictionary_with(cn_op_context(payload), attrs, payload->def->attrs.items[i].name,
                               payload->attrs[i]);
  cn_printf(printer, " { %s ", payload->def->name);
  if (attrs) cn_print_attr(printer, attrs);
  cn_print(printer, attrs ? " }" : "}");
}

void cn_linalg_print_with_payload(cn_printer *printer, const cn_op *op) {
  const cn_op *payload = find_payload(cn_printer_arena(printer), op);
  if (payload) print_payload(printer, payload);
  print_short_form(printer, op);
  if (payload) return;
  cn_values arguments = cn_op_body(op, 0)->arguments;
  cn_print_newline(printer);
  cn_print(printer, "(");
  for (size_t i = 0; i < arguments.count; i++) {
    cn_print_comma(printer, i);
    cn_print_argument(printer, arguments.items[i], NULL);
  }
  cn_print(printer, ") ");
  cn_print_region(printer, &op->regions[0], CN_HIDE_ARGUMENTS);
}
