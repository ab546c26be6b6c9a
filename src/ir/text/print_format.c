// Writes an op's custom form by interpreting its format.
#include "ir/text/characters.h"
#include "ir/text/printer_state.h"
#include <assert.h>

typedef cn_format_element element;

static void print_sequence(cn_printer *printer, const cn_op *op, const element *first);

static cn_values values_of(const cn_op *op, const element *variable) {
  bool is_operand = variable->kind == CN_FORMAT_OPERAND;
  if (variable->field == CN_ALL_FIELDS) return is_operand ? op->operands : op->results;
  return (is_operand ? cn_operand_group : cn_result_group)(op, (size_t)variable->field);
}

// Positions among an op's regions or successors. A variadic field takes all that are left.
typedef struct range {
  size_t first, end;
} range;

static range range_of(const element *variable, cn_fields fields, size_t total) {
  if (variable->field == CN_ALL_FIELDS) return (range){0, total};
  size_t first = (size_t)variable->field;
  return (range){first, fields.items[first].arity == CN_VARIADIC || first >= total ? total : first + 1};
}

static bool is_present(const cn_op *op, const element *item) {
  switch (item->kind) {
  case CN_FORMAT_OPERAND:
  case CN_FORMAT_RESULT: return values_of(op, item).count != 0;
  case CN_FORMAT_ATTRIBUTE: return op->attrs[item->field] != NULL;
  case CN_FORMAT_REGION:
    return (int)op->region_count > item->field && op->regions[cn_max(item->field, 0)].first;
  case CN_FORMAT_SUCCESSOR: return (int)op->successor_count > cn_max(item->field, 0);
  default:
    if (item->anchor) return is_present(op, item->anchor);
    for (const element *child = item->children; child; child = child->next)
      if (is_present(op, child)) return true;
    return false;
  }
}

// ---- Spacing, by MLIR's rules

static void print_literal(cn_printer *printer, const char *text) {
  cn_printed_op *state = &printer->current;
  bool is_short = !text[1];
  bool hugs = is_short && strchr(state->follows_punctuation ? ">)}]," : "<>(){}[],", *text);
  if (state->wants_space && !hugs) cn_print_character(printer, ' ');
  cn_print(printer, text);
  state->wants_space = !is_short || !strchr("<({[", *text);
  state->follows_punctuation = !cn_starts_word(*text);
}

static void print_spacing(cn_printer *printer, const char *text) {
  if (*text == '\n')
    cn_print_newline(printer);
  else
    cn_print(printer, text);
  printer->current.wants_space = false;
}

static void begin_variable(cn_printer *printer) {
  if (printer->current.wants_space) cn_print_character(printer, ' ');
  printer->current.wants_space = true;
  printer->current.follows_punctuation = false;
}

// ---- Variables

static void print_attribute(cn_printer *printer, const cn_op *op, const element *variable) {
  const cn_field *field = &op->def->attrs.items[variable->field];
  cn_attr attr = op->attrs[variable->field];
  if (!attr || field->constraint == CN_UNIT_ATTR) return;
  begin_variable(printer);

  cn_print_field(printer, field, variable->attr_def, attr);
}

static void print_regions(cn_printer *printer, const cn_op *op, const element *variable) {
  range regions = range_of(variable, op->def->regions, op->region_count);
  if (regions.first == regions.end) begin_variable(printer); // MLIR writes the space even then.
  for (size_t i = regions.first; i < regions.end; i++) {
    if (i > regions.first) print_literal(printer, ",");
    begin_variable(printer);
    cn_print_region(printer, &op->regions[i], 0);
  }
}

static void print_successors(cn_printer *printer, const cn_op *op, const element *variable) {
  range successors = range_of(variable, op->def->successors, op->successor_count);
  for (size_t i = successors.first; i < successors.end; i++) {
    if (i > successors.first) print_literal(printer, ",");
    begin_variable(printer);
    cn_print_successor(printer, op->successors[i]);
  }
}

static void print_index_list(cn_printer *printer, cn_values values, cn_i64s integers) {
  cn_print_character(printer, '[');
  for (size_t i = 0, used = 0; i < integers.count; i++) {
    cn_print_comma(printer, i);
    if (integers.items[i] == CN_DYNAMIC && used < values.count)
      cn_print_value(printer, values.items[used++]);
    else
      cn_print_integer(printer, integers.items[i]);
  }
  cn_print_character(printer, ']');
}

static void print_common_type(cn_printer *printer, const cn_op *op, const element *first) {
  CN_LIST(cn_type) inputs = {0};
  const element *last = first;
  for (; last->next; last = last->next) {
    cn_values values = values_of(op, last);
    for (size_t i = 0; i < values.count; i++) CN_PUSH(printer->arena, &inputs, values.items[i]->type);
  }
  cn_types results = cn_types_of(printer->arena, values_of(op, last));
  bool is_common = results.count == 1 && results.items[0]->kind != CN_TYPE_FUNCTION;
  for (size_t i = 0; i < inputs.count && is_common; i++) is_common = inputs.items[i] == results.items[0];
  if (is_common)
    cn_print_type(printer, results.items[0]);
  else
    cn_print_function_type(printer, CN_SPAN(cn_types, inputs), results);
}

// The directives that always print something.
static void print_directive(cn_printer *printer, const cn_op *op, cn_format_kind kind, const element *inner) {
  begin_variable(printer);
  if (kind == CN_FORMAT_COMMON_TYPE)
    print_common_type(printer, op, inner);
  else if (kind == CN_FORMAT_INDEX_LIST)
    print_index_list(printer, values_of(op, inner), cn_attr_i64s(op->attrs[inner->next->field]));
  else if (kind == CN_FORMAT_RESULT_TYPES)
    cn_print_result_types(printer, cn_types_of(printer->arena, values_of(op, inner)));
  else
    cn_print_function_type(printer, cn_types_of(printer->arena, values_of(op, inner)),
                           cn_types_of(printer->arena, values_of(op, inner->next)));
}

static void print_values(cn_printer *printer, cn_values values,
                         void (*print)(cn_printer *printer, cn_values values)) {
  if (!values.count) return;
  begin_variable(printer);
  print(printer, values);
}

static void print_element(cn_printer *printer, const cn_op *op, const element *item) {
  const element *inner = item->children;
  switch (item->kind) {
  case CN_FORMAT_LITERAL: print_literal(printer, item->text); break;
  case CN_FORMAT_SPACING: print_spacing(printer, item->text); break;
  case CN_FORMAT_OPERAND: print_values(printer, values_of(op, item), cn_print_values); break;
  case CN_FORMAT_TYPE: print_values(printer, values_of(op, inner), cn_print_value_types); break;
  case CN_FORMAT_ATTRIBUTE: print_attribute(printer, op, item); break;
  case CN_FORMAT_REGION: print_regions(printer, op, item); break;
  case CN_FORMAT_SUCCESSOR: print_successors(printer, op, item); break;
  case CN_FORMAT_GROUP:
    if (is_present(op, item)) print_sequence(printer, op, inner);
    break;
  case CN_FORMAT_ATTR_DICT:
  case CN_FORMAT_ATTR_DICT_WITH_KEYWORD:
    (item->kind == CN_FORMAT_ATTR_DICT ? cn_print_attr_dict : cn_print_attr_dict_with_keyword)(printer, op);
    printer->current.follows_punctuation = false;
    break;
  case CN_FORMAT_FUNCTIONAL_TYPE:
  case CN_FORMAT_INDEX_LIST:
  case CN_FORMAT_COMMON_TYPE:
  case CN_FORMAT_RESULT_TYPES: print_directive(printer, op, item->kind, inner); break;
  default: break;
  }
}

static void print_sequence(cn_printer *printer, const cn_op *op, const element *first) {
  for (const element *item = first; item; item = item->next) print_element(printer, op, item);
}

void cn_print_format(cn_printer *printer, const cn_op *op, const char *format) {
  const cn_format *compiled =
      cn_format_get(printer->arena, &printer->formats, cn_op_context(op), op->def, format);
  assert(!compiled->mistake);
  printer->current.omitted_fields |= compiled->named_attrs;
  printer->current.wants_space = true;
  printer->current.follows_punctuation = false;
  print_sequence(printer, op, compiled->elements);
}
