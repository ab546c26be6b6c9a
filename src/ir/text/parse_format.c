// Reads an op's custom form by interpreting its format.
#include "ir/text/parser_state.h"
#include "ir/verify.h"

typedef cn_format_element element;

static void parse_sequence(cn_parser *parser, cn_parsed_op *op, const element *first);

static cn_arity arity_of(const cn_parsed_op *op, const element *variable) {
  if (variable->field == CN_ALL_FIELDS) return CN_VARIADIC;
  cn_fields fields = variable->kind == CN_FORMAT_OPERAND  ? op->def->operands
                     : variable->kind == CN_FORMAT_RESULT ? op->def->results
                     : variable->kind == CN_FORMAT_REGION ? op->def->regions
                                                          : op->def->successors;
  return fields.items[variable->field].arity;
}

// ---- Looking ahead

static bool next_is_attribute(cn_parser *parser, const cn_parsed_op *op, const element *variable) {
  const cn_field *field = &op->def->attrs.items[variable->field];
  char next = cn_peek(parser);
  if (next == '#') return true;
  if (variable->attr_def) return next == '<' || cn_next_is_enum_case(parser, variable->attr_def);
  switch (field->constraint) {
  case CN_BOOL_ATTR: return cn_next_is(parser, "true") || cn_next_is(parser, "false");
  case CN_I32_ATTR:
  case CN_I64_ATTR:
  case CN_INDEX_ATTR: return cn_next_is_number(parser) && !cn_next_is(parser, "->");
  case CN_STRING_ATTR: return next == (cn_field_is_symbol_name(field) ? '@' : '"');
  case CN_SYMBOL_ATTR: return next == '@';
  case CN_I64_ARRAY:
  case CN_BOOL_ARRAY:
  case CN_ARRAY_ATTR: return next == '[';
  case CN_DICTIONARY_ATTR: return next == '{';
  case CN_TYPE_ATTR: return cn_next_is_type(parser);
  default: return next != ':' && next != '{' && next != '}' && next != '%';
  }
}

static bool next_is_sequence(cn_parser *parser, const cn_parsed_op *op, const element *first);

// A comma says little, so what follows it must fit too.
static bool next_is_literal(cn_parser *parser, const cn_parsed_op *op, const element *literal) {
  if (*literal->text != ',' || !literal->next) return cn_next_is(parser, literal->text);
  const char *start = parser->cursor;
  bool fits = cn_accept_character(parser, ',') && next_is_sequence(parser, op, literal->next);
  parser->cursor = start;
  return fits;
}

static bool next_is_sequence(cn_parser *parser, const cn_parsed_op *op, const element *first) {
  if (!first) return false;
  switch (first->kind) {
  case CN_FORMAT_LITERAL: return next_is_literal(parser, op, first);
  case CN_FORMAT_OPERAND: return cn_peek(parser) == '%';
  case CN_FORMAT_ATTRIBUTE: return next_is_attribute(parser, op, first);
  case CN_FORMAT_REGION: return cn_peek(parser) == '{';
  case CN_FORMAT_SUCCESSOR: return cn_peek(parser) == '^';
  case CN_FORMAT_INDEX_LIST: return cn_peek(parser) == '[';
  case CN_FORMAT_TYPE:
  case CN_FORMAT_FUNCTIONAL_TYPE:
  case CN_FORMAT_COMMON_TYPE:
  case CN_FORMAT_RESULT_TYPES: return cn_next_is_type(parser);
  case CN_FORMAT_GROUP:
    return next_is_sequence(parser, op, first->children) || next_is_sequence(parser, op, first->next);
  default: return next_is_sequence(parser, op, first->next);
  }
}

// ---- Operands and types

static void parse_operands(cn_parser *parser, cn_parsed_op *op, const element *variable) {
  cn_arity arity = arity_of(op, variable);
  if (variable->field == CN_ALL_FIELDS) {
    cn_parsed_set_operands(op, cn_parse_value_names(parser));
  } else if (arity == CN_VARIADIC) {
    op->operands[variable->field].names = cn_parse_value_names(parser);
  } else if (arity == CN_SINGLE || cn_peek(parser) == '%') {
    cn_value_name *name = CN_NEW(parser->scratch, cn_value_name, 1);
    *name = cn_parse_value_name(parser);
    op->operands[variable->field].names = (cn_value_names){name, 1};
  }
}

// `types` must last until the op has been read.
static void set_types(cn_parsed_op *op, const element *variable, cn_types types) {
  bool is_operand = variable->kind == CN_FORMAT_OPERAND;
  if (variable->field == CN_ALL_FIELDS) {
    (is_operand ? cn_parsed_set_operand_types : cn_parsed_set_result_types)(op, types);
    return;
  }
  cn_parsed_field *field = (is_operand ? op->operands : op->results) + variable->field;
  field->types = types;
  field->has_types = true;
}

static cn_types repeated(cn_parser *parser, cn_type type, size_t count) {
  cn_type *types = CN_NEW(parser->scratch, cn_type, count);
  for (size_t i = 0; i < count; i++) types[i] = type;
  return (cn_types){types, count};
}

static void parse_types(cn_parser *parser, cn_parsed_op *op, const element *variable) {
  cn_arity arity = arity_of(op, variable);
  if (arity != CN_SINGLE && !cn_next_is_type(parser)) return;
  set_types(op, variable,
            arity == CN_VARIADIC ? cn_parse_type_list(parser) : repeated(parser, cn_parse_type(parser), 1));
}

static void parse_functional_type(cn_parser *parser, cn_parsed_op *op, const element *inputs) {
  cn_type type = cn_parse_function_type(parser);
  set_types(op, inputs, type->inputs);
  set_types(op, inputs->next, type->results);
}

// One type for all of `first` and those after it, or a function type from the others to the last.
static void parse_common_type(cn_parser *parser, cn_parsed_op *op, const element *first) {
  cn_type type = cn_parse_type(parser);
  bool is_function = type->kind == CN_TYPE_FUNCTION;
  const element *last = first;
  size_t used = 0;
  for (; last->next; last = last->next) {
    size_t count =
        last->field == CN_ALL_FIELDS ? cn_parsed_operand_count(op) : op->operands[last->field].names.count;
    if (!is_function)
      set_types(op, last, repeated(parser, type, count));
    else if (count && used + count <= type->inputs.count)
      set_types(op, last, (cn_types){type->inputs.items + used, count});
    used += count;
  }
  if (is_function && used != type->inputs.count)
    cn_parsed_fail(op, "has %zu operands, but %zu types for them", used, type->inputs.count);
  set_types(op, last, is_function ? type->results : repeated(parser, type, 1));
}

static void parse_index_list(cn_parser *parser, cn_parsed_op *op, const element *values) {
  cn_value_name_list names = {0};
  CN_LIST(int64_t) integers = {0};
  cn_expect(parser, "[");
  while (cn_list_continues(parser, integers.count, "]")) {
    bool is_value = cn_peek(parser) == '%';
    if (is_value) CN_PUSH(parser->scratch, &names, cn_parse_value_name(parser));
    CN_PUSH(parser->scratch, &integers, is_value ? CN_DYNAMIC : cn_parse_integer(parser));
  }
  op->operands[values->field].names = CN_SPAN(cn_value_names, names);
  op->attrs[values->next->field] = cn_i64_array_attr(parser->context, CN_SPAN(cn_i64s, integers));
}

// ---- The other variables

// Parse hooks go on to read the attribute, long before the verifier sees it.
static cn_attr parse_fitting_attr(cn_parser *parser, const cn_op_def *def, const cn_field *field) {
  const char *start = parser->cursor;
  cn_attr attr = cn_parse_field(parser, field, NULL);
  const char *wanted = cn_wanted_instead(def->dialect, field, attr);
  if (wanted)
    cn_parse_fail_at(parser, start, "'%s' op attribute '%s' must be %s", def->name, field->name, wanted);
  return attr;
}

static void parse_attribute(cn_parser *parser, cn_parsed_op *op, const element *variable) {
  const cn_field *field = &op->def->attrs.items[variable->field];
  if (field->constraint == CN_UNIT_ATTR)
    op->attrs[variable->field] = cn_unit_attr(parser->context);
  else if (field->arity == CN_SINGLE || next_is_attribute(parser, op, variable))
    op->attrs[variable->field] = variable->attr_def ? cn_parse_field(parser, field, variable->attr_def)
                                                    : parse_fitting_attr(parser, op->def, field);
}

// Regions are kept in the order of their fields, so those that were skipped are added empty.
static void parse_regions(cn_parser *parser, cn_parsed_op *op, const element *variable) {
  while ((int)op->regions.count < variable->field) cn_parsed_add_region(op);
  bool is_variadic = arity_of(op, variable) == CN_VARIADIC;
  if (is_variadic && cn_peek(parser) != '{') return;
  do {
    cn_region *region = cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES);
    if (!region->first && op->def->traits & CN_SINGLE_BLOCK) cn_block_create(region, CN_NO_TYPES);
  } while (is_variadic && cn_accept_character(parser, ','));
}

static void parse_successors(cn_parser *parser, cn_parsed_op *op, const element *variable) {
  bool is_variadic = arity_of(op, variable) == CN_VARIADIC;
  if (is_variadic && cn_peek(parser) != '^') return;
  do cn_parse_successor(parser, op);
  while (is_variadic && cn_accept_character(parser, ','));
}

// ---- Sequences

static void parse_element(cn_parser *parser, cn_parsed_op *op, const element *item) {
  const element *inner = item->children;
  switch (item->kind) {
  case CN_FORMAT_LITERAL: cn_expect(parser, item->text); break;
  case CN_FORMAT_SPACING:
  case CN_FORMAT_RESULT: break;
  case CN_FORMAT_OPERAND: parse_operands(parser, op, item); break;
  case CN_FORMAT_ATTRIBUTE: parse_attribute(parser, op, item); break;
  case CN_FORMAT_REGION: parse_regions(parser, op, item); break;
  case CN_FORMAT_SUCCESSOR: parse_successors(parser, op, item); break;
  case CN_FORMAT_GROUP:
    if (next_is_sequence(parser, op, inner)) parse_sequence(parser, op, inner);
    break;
  case CN_FORMAT_ATTR_DICT: cn_parse_attr_dict(parser, op); break;
  case CN_FORMAT_ATTR_DICT_WITH_KEYWORD:
    if (cn_accept(parser, "attributes")) cn_parsed_set_attrs(op, cn_parse_entries(parser));
    break;
  case CN_FORMAT_TYPE: parse_types(parser, op, inner); break;
  case CN_FORMAT_FUNCTIONAL_TYPE: parse_functional_type(parser, op, inner); break;
  case CN_FORMAT_INDEX_LIST: parse_index_list(parser, op, inner); break;
  case CN_FORMAT_COMMON_TYPE: parse_common_type(parser, op, inner); break;
  case CN_FORMAT_RESULT_TYPES: set_types(op, inner, cn_parse_result_types(parser)); break;
  case CN_FORMAT_SAME_TYPE:
  case CN_FORMAT_ELEMENT_TYPE: CN_PUSH(parser->scratch, &op->ties, item); break;
  }
}

static void parse_sequence(cn_parser *parser, cn_parsed_op *op, const element *first) {
  for (const element *item = first; item; item = item->next) parse_element(parser, op, item);
}

void cn_parse_format(cn_parser *parser, cn_parsed_op *op, const char *format) {
  const cn_format *compiled =
      cn_format_get(parser->context->arena, &parser->formats, parser->context, op->def, format);
  if (compiled->mistake) cn_parsed_fail(op, "is defined with a wrong format: %s", compiled->mistake);
  parse_sequence(parser, op, compiled->elements);
}
