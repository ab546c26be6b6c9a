// The builtin attributes, but for the dense, affine and location ones, which have files of their own.
#include "ir/text/parser_state.h"

typedef CN_LIST(cn_attr) attr_list;

static cn_attr parse_array(cn_parser *parser) {
  attr_list items = {0};
  cn_expect(parser, "[");
  while (cn_list_continues(parser, items.count, "]")) CN_PUSH(parser->scratch, &items, cn_parse_attr(parser));
  return cn_array_attr(parser->context, CN_SPAN(cn_attrs, items));
}

cn_attrs cn_parse_entries(cn_parser *parser) {
  attr_list entries = {0};
  cn_map seen = {0};
  cn_expect(parser, "{");
  while (cn_list_continues(parser, entries.count, "}")) {
    const char *position = parser->cursor;
    cn_attr name = cn_string_attr(parser->context, cn_parse_key(parser));
    if (!name->data.size) cn_parse_fail_at(parser, position, "an attribute's name cannot be empty");
    if (cn_map_get(&seen, name))
      cn_parse_fail_at(parser, position, "the attribute '%s' is given twice", name->data.data);
    cn_map_put(parser->scratch, &seen, name, name);
    CN_PUSH(parser->scratch, &entries, name);
    CN_PUSH(parser->scratch, &entries,
            cn_accept_character(parser, '=') ? cn_parse_attr(parser) : cn_unit_attr(parser->context));
  }
  return CN_SPAN(cn_attrs, entries);
}

cn_attr cn_parse_dictionary(cn_parser *parser) {
  return cn_dictionary_attr(parser->context, cn_parse_entries(parser));
}

static cn_attr parse_symbol(cn_parser *parser) {
  attr_list names = {0};
  do CN_PUSH(parser->scratch, &names, cn_parse_symbol_name(parser));
  while (cn_accept(parser, "::"));
  return cn_attr_get(parser->context,
                     &(struct cn_attr_storage){.kind = CN_ATTR_SYMBOL, .children = CN_SPAN(cn_attrs, names)});
}

static cn_attr parse_typed_string(cn_parser *parser) {
  cn_attr string = cn_parse_string(parser);
  if (!cn_accept_character(parser, ':')) return string;
  struct cn_attr_storage typed = {
      .kind = CN_ATTR_STRING, .data = string->data, .type = cn_parse_type(parser)};
  return cn_attr_get(parser->context, &typed);
}

static cn_attr parse_strided(cn_parser *parser) {
  CN_LIST(int64_t) strides = {0};
  cn_expect(parser, "<");
  cn_expect(parser, "[");
  while (cn_list_continues(parser, strides.count, "]"))
    CN_PUSH(parser->scratch, &strides, cn_parse_extent(parser));
  int64_t offset = 0;
  if (cn_accept_character(parser, ',')) {
    cn_expect(parser, "offset");
    cn_expect(parser, ":");
    offset = cn_parse_extent(parser);
  }
  cn_expect(parser, ">");
  return cn_strided_attr(parser->context, offset, CN_SPAN(cn_i64s, strides));
}

static cn_attr parse_location_attr(cn_parser *parser) {
  cn_expect(parser, "(");
  cn_attr location = cn_parse_location(parser);
  cn_expect(parser, ")");
  return location;
}

static cn_attr parse_keyword_attr(cn_parser *parser, cn_type type) {
  if (cn_accept(parser, "dense")) return cn_parse_dense(parser, type);
  if (cn_accept(parser, "array")) return cn_parse_dense_array(parser);
  if (cn_accept(parser, "true")) return cn_bool_attr(parser->context, true);
  if (cn_accept(parser, "false")) return cn_bool_attr(parser->context, false);
  if (cn_accept(parser, "unit")) return cn_unit_attr(parser->context);
  if (cn_accept(parser, "loc")) return parse_location_attr(parser);
  if (cn_accept(parser, "affine_map")) return cn_parse_affine(parser, CN_ATTR_AFFINE_MAP);
  if (cn_accept(parser, "affine_set")) return cn_parse_affine(parser, CN_ATTR_AFFINE_SET);
  if (cn_accept(parser, "strided")) return parse_strided(parser);
  if (cn_accept(parser, "dense_resource")) return cn_parse_dense_resource(parser, type);
  if (cn_next_is(parser, "sparse")) cn_parse_unsupported(parser, parser->cursor, "sparse attributes");
  if (cn_next_is(parser, "distinct")) cn_parse_unsupported(parser, parser->cursor, "distinct attributes");
  if (!cn_next_is_type(parser)) cn_parse_expected(parser, "an attribute");
  return cn_type_attr(cn_parse_type(parser));
}

static cn_attr parse_any_attr(cn_parser *parser, cn_type type) {
  switch (cn_peek(parser)) {
  case '#': return cn_parse_hash_attr(parser);
  case '"': return type ? cn_parse_string(parser) : parse_typed_string(parser);
  case '[': return parse_array(parser);
  case '{': return cn_parse_dictionary(parser);
  case '@': return parse_symbol(parser);
  default:
    return cn_next_is_number(parser) ? cn_parse_number_attr(parser, type) : parse_keyword_attr(parser, type);
  }
}

cn_attr cn_parse_attr_of_type(cn_parser *parser, cn_type type) {
  cn_parse_enter(parser, 1);
  cn_attr attr = parse_any_attr(parser, type);
  cn_parse_leave(parser, 1);
  return attr;
}

cn_attr cn_parse_attr(cn_parser *parser) { return cn_parse_attr_of_type(parser, NULL); }
