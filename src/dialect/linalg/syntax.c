// The syntax of linalg.generic and linalg_ext.sweep:
//   {indexing_maps = [...], iterator_types = ["parallel"]} ins(...) outs(...) attrs = {...} { body } -> types
#include "dialect/linalg/fields.h"
#include "dialect/linalg/ops.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

// Iterator types are written as strings, and stored as cases of the enumeration. The verifier refuses
// whatever is left as it was.
static cn_attr iterator_from_string(cn_attr written) {
  const cn_attr_def *def = &cn_linalg_iterator_type_def;
  for (size_t i = 0; written->kind == CN_ATTR_STRING && i < def->cases.count; i++)
    if (cn_text_is(written->data, def->cases.items[i]))
      return cn_enum_attr(written->context, def, (int64_t)i);
  return written;
}

static cn_attr iterator_to_string(cn_attr iterator) {
  return cn_string_attr(iterator->context, cn_text(iterator->def->cases.items[iterator->integer]));
}

static cn_attr convert_items(cn_arena *arena, cn_attr array, cn_attr (*convert)(cn_attr item)) {
  cn_attr *items = CN_NEW(arena, cn_attr, array->children.count);
  for (size_t i = 0; i < array->children.count; i++) items[i] = convert(array->children.items[i]);
  return cn_array_attr(array->context, (cn_attrs){items, array->children.count});
}

void cn_linalg_parse_structured(cn_parser *parser, cn_parsed_op *op) {
  const char *start = cn_parser_position(parser);
  cn_attr traits = cn_parse_attr(parser);
  if (traits->kind != CN_ATTR_DICTIONARY)
    cn_parse_fail_at(parser, start, "expected a dictionary with indexing_maps and iterator_types");
  for (size_t i = 0; i < traits->children.count; i += 2) {
    cairn_text name = traits->children.items[i]->data;
    cn_attr value = traits->children.items[i + 1];
    if (cn_text_is(name, "iterator_types") && value->kind == CN_ATTR_ARRAY)
      value = convert_items(cn_parser_arena(parser), value, iterator_from_string);
    cn_parsed_set_attr(op, name.data, value);
  }
  cn_parse_format(parser, op, CN_INS_AND_OUTS_FORMAT);
  if (cn_accept(parser, "attrs")) {
    cn_expect(parser, "=");
    cn_parse_attr_dict(parser, op);
  }
  cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES);
  cn_parse_format(parser, op, CN_RESULT_TENSORS_FORMAT);
}

void cn_linalg_print_structured(cn_printer *printer, const cn_op *op) {
  cn_context *context = cn_op_context(op);
  cn_attr traits = NULL;
  for (size_t i = 0; i < op->def->attrs.count; i++) {
    const char *name = op->def->attrs.items[i].name;
    cn_attr value = op->attrs[i];
    if (strcmp(name, "iterator_types") == 0)
      value = convert_items(cn_printer_arena(printer), value, iterator_to_string);
    traits = cn_dictionary_with(context, traits, name, value);
  }
  cn_print(printer, " ");
  cn_print_attr(printer, traits);
  cn_print_format(printer, op, CN_INS_AND_OUTS_FORMAT);
  if (op->discardable) {
    cn_print(printer, " attrs =  ");
    cn_print_attr(printer, op->discardable);
  }
  cn_print(printer, " ");
  cn_print_region(printer, &op->regions[0], 0);
  cn_print_format(printer, op, CN_RESULT_TENSORS_FORMAT);
}
