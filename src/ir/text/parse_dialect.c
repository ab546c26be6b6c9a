// Aliases, the attributes and types of dialects, and the short forms of an op's attributes.
#include "ir/location.h"
#include "ir/text/parser_state.h"
#include "ir/verify.h"

static int64_t find_case(const cn_attr_def *def, cairn_text word) {
  for (size_t i = 0; i < def->cases.count; i++)
    if (def->cases.items[i] && cn_text_is(word, def->cases.items[i])) return (int64_t)i;
  return -1;
}

bool cn_next_is_enum_case(const cn_parser *parser, const cn_attr_def *def) {
  return find_case(def, cn_peek_word(parser)) >= 0;
}

static int64_t parse_case(cn_parser *parser, const cn_attr_def *def) {
  const char *position = parser->cursor;
  bool has_name = cn_starts_word(cn_peek(parser)) || cn_peek(parser) == '"';
  int64_t value = has_name ? find_case(def, cn_parse_key(parser)) : -1;
  if (value >= 0) return value;
  cn_buffer choices = {.arena = parser->scratch};
  for (size_t i = 0; i < def->cases.count; i++)
    if (def->cases.items[i])
      cn_buffer_format(&choices, "%s%s", choices.size ? ", " : "one of ", def->cases.items[i]);
  parser->cursor = position;
  cn_parse_expected(parser, cn_buffer_text(&choices).data);
}

// Fast-math flags have a name for all of them together.
static int64_t parse_flag(cn_parser *parser, const cn_attr_def *def) {
  if (cn_accept(parser, "none")) return 0;
  if (cn_flags_have_fast(def) && cn_accept(parser, "fast")) return cn_all_flags(def);
  return (int64_t)1 << parse_case(parser, def);
}

cn_attr cn_parse_enum(cn_parser *parser, const cn_attr_def *def) {
  if (def->style != CN_STYLE_FLAGS) return cn_enum_attr(parser->context, def, parse_case(parser, def));
  int64_t flags = 0;
  do flags |= parse_flag(parser, def);
  while (cn_accept_character(parser, ','));
  return cn_enum_attr(parser->context, def, flags);
}

static cn_attr parse_bool_list(cn_parser *parser) {
  cn_buffer flags = {.arena = parser->scratch};
  cn_expect(parser, "[");
  while (cn_list_continues(parser, flags.size, "]"))
    cn_parse_scalar(parser, parser->context->i1, cn_buffer_extend(&flags, 1));
  return cn_attr_get(parser->context, &(struct cn_attr_storage){.kind = CN_ATTR_DENSE_ARRAY,
                                                                .type = parser->context->i1,
                                                                .data = cn_buffer_text(&flags)});
}

cn_attr cn_parse_field(cn_parser *parser, const cn_field *field, const cn_attr_def *def) {
  cn_context *context = parser->context;
  if (def) return cn_parse_attr_body(parser, def);
  bool is_list = cn_peek(parser) == '[';
  switch (field->constraint) {
  case CN_BOOL_ATTR: return cn_parse_attr_of_type(parser, context->i1);
  case CN_I32_ATTR: return cn_parse_attr_of_type(parser, context->i32);
  case CN_I64_ATTR: return cn_parse_attr_of_type(parser, context->i64);
  case CN_INDEX_ATTR: return cn_parse_attr_of_type(parser, context->index);
  case CN_I64_ARRAY:
    return is_list ? cn_i64_array_attr(context, cn_parse_integer_list(parser)) : cn_parse_attr(parser);
  case CN_BOOL_ARRAY: return is_list ? parse_bool_list(parser) : cn_parse_attr(parser);
  case CN_STRING_ATTR:
    return cn_field_is_symbol_name(field) ? cn_parse_symbol_name(parser) : cn_parse_string(parser);
  default: return cn_parse_attr(parser);
  }
}

static void parse_named_field(cn_parser *parser, const cn_attr_def *def, cn_attr *fields) {
  cairn_text name = cn_parse_word(parser);
  int position = cn_field_position(def->fields, name);
  if (position < 0)
    cn_parse_fail_at(parser, name.data, "%s.%s has no field '%.*s'", def->dialect->name, def->name,
                     CN_SHOW(name));
  if (fields[position]) cn_parse_fail_at(parser, name.data, "the field '%.*s' is given twice", CN_SHOW(name));
  cn_expect(parser, "=");
  const cn_field *field = &def->fields.items[position];
  const char *start = parser->cursor;
  fields[position] = cn_parse_field(parser, field, cn_field_attr_def(parser->context, def->dialect, field));
  const char *wanted = cn_wanted_instead(def->dialect, field, fields[position]);
  if (wanted) cn_parse_fail_at(parser, start, "the field '%s' must be %s", field->name, wanted);
}

cn_attr cn_parse_attr_fields(cn_parser *parser, const cn_attr_def *def) {
  const char *position = parser->cursor;
  cn_attr *fields = CN_NEW(parser->scratch, cn_attr, def->fields.count);
  if (def->fields.count) {
    cn_expect(parser, "<");
    // StableHLO allows a comma after the last field.
    for (size_t i = 0; cn_list_continues(parser, i, ">") && !cn_accept_character(parser, '>'); i++)
      parse_named_field(parser, def, fields);
  }
  for (size_t i = 0; i < def->fields.count; i++) {
    const cn_field *field = &def->fields.items[i];
    if (!fields[i] && field->arity == CN_SINGLE)
      cn_parse_fail_at(parser, position, "%s.%s needs the field '%s'", def->dialect->name, def->name,
                       field->name);
  }
  return cn_attr_from_fields(parser->context, def, fields);
}

static cn_attr parse_body(cn_parser *parser, const cn_attr_def *def) {
  if (def->parse) return def->parse(parser, def);
  if (def->style == CN_STYLE_FIELDS) return cn_parse_attr_fields(parser, def);
  bool has_brackets = cn_accept_character(parser, '<');
  cn_attr attr = cn_parse_enum(parser, def);
  if (has_brackets) cn_expect(parser, ">");
  return attr;
}

cn_attr cn_parse_attr_body(cn_parser *parser, const cn_attr_def *def) {
  if (cn_peek(parser) == '#') return cn_parse_attr(parser);
  cn_parse_enter(parser, 1);
  cn_attr attr = parse_body(parser, def);
  cn_parse_leave(parser, 1);
  return attr;
}

// Attributes of unknown dialects are kept as text, since exporters attach many that mean nothing to Cairn.
static cn_attr parse_opaque(cn_parser *parser, cairn_text name, cairn_text dialect) {
  bool is_type = name.data[0] == '!';
  if (is_type && !parser->context->allow_unregistered)
    cn_parse_fail_at(parser, name.data, "unknown type '%.*s': there is no dialect '%.*s'", CN_SHOW(name),
                     CN_SHOW(dialect));
  const char *end = name.data + name.size;
  if (cn_peek_at(parser, end) == '<') end = cn_skip_angle_brackets(parser);
  struct cn_attr_storage opaque = {.kind = CN_ATTR_OPAQUE,
                                   .data = {name.data + 1, (size_t)(end - name.data - 1)}};
  if (!is_type && cn_accept_character(parser, ':')) opaque.type = cn_parse_type(parser);
  return cn_attr_get(parser->context, &opaque);
}

// `#dialect.mnemonic...` or `#dialect<mnemonic...>`, of which `name` has been read; likewise with `!`.
static cn_attr parse_dialect_symbol(cn_parser *parser, cairn_text name) {
  const char *start = name.data + 1, *end = name.data + name.size, *dot = memchr(name.data, '.', name.size);
  cairn_text prefix = {start, (size_t)((dot ? dot : end) - start)};
  const cn_dialect *dialect = cn_find_dialect(parser->context, prefix);
  if (!dialect) return parse_opaque(parser, name, prefix);
  const char *body = parser->cursor;
  if (!dot) cn_expect(parser, "<");
  cairn_text mnemonic = dot ? (cairn_text){dot + 1, (size_t)(end - dot - 1)} : cn_parse_word(parser);
  const cn_attr_def *def = cn_find_attr_def(dialect, mnemonic);
  bool is_type = name.data[0] == '!';
  for (const cn_attr_def *const *other = dialect->attrs; def && def->is_type && !is_type && *other; other++)
    if ((*other)->spelling && cn_text_is(mnemonic, (*other)->spelling)) def = *other;
  if (!def && !is_type && dialect->has_opaque_attrs) {
    parser->cursor = body;
    return parse_opaque(parser, name, prefix);
  }
  if (!def || def->is_type != is_type)
    cn_parse_fail_at(parser, name.data, "the dialect '%s' has no %s '%.*s'", dialect->name,
                     is_type ? "type" : "attribute", CN_SHOW(mnemonic));
  cn_attr attr = parse_body(parser, def);
  if (!dot) cn_expect(parser, ">");
  return attr;
}

// Null if `name` starts a dialect's attribute or type instead.
static const cn_binding *find_alias(cn_parser *parser, cairn_text name) {
  if (memchr(name.data, '.', name.size) || cn_peek_at(parser, name.data + name.size) == '<') return NULL;
  const cn_binding *alias = cn_binding_of(parser, name, NULL);
  if (!alias->attr && !alias->type)
    cn_parse_fail_at(parser, name.data, "the alias '%.*s' is not defined", CN_SHOW(name));
  // A chain of aliases nests as deeply as their text would.
  cn_parse_enter(parser, alias->depth);
  cn_parse_leave(parser, alias->depth);
  return alias;
}

cn_attr cn_parse_hash_attr(cn_parser *parser) {
  cairn_text name = cn_parse_sigil_name(parser);
  const cn_binding *alias = find_alias(parser, name);
  return alias ? alias->attr : parse_dialect_symbol(parser, name);
}

cn_type cn_parse_bang_type(cn_parser *parser) {
  cairn_text name = cn_parse_sigil_name(parser);
  const cn_binding *alias = find_alias(parser, name);
  return alias ? alias->type : cn_dialect_type(parse_dialect_symbol(parser, name));
}

void cn_parse_alias_definition(cn_parser *parser) {
  cairn_text name = cn_parse_sigil_name(parser);
  if (memchr(name.data, '.', name.size))
    cn_parse_fail_at(parser, name.data, "an alias's name cannot have a dot");
  cn_binding *alias = cn_binding_of(parser, name, NULL);
  if (alias->attr || alias->type)
    cn_parse_fail_at(parser, name.data, "the alias '%.*s' is defined twice", CN_SHOW(name));
  cn_expect(parser, "=");
  parser->deepest = parser->depth;
  if (name.data[0] == '#')
    alias->attr = cn_parse_attr(parser);
  else
    alias->type = cn_parse_type(parser);
  // The outermost level is counted again wherever the alias is used, and so is a location's `loc(`.
  alias->depth = parser->deepest - parser->depth - 1 - (alias->attr && cn_is_location(alias->attr));
}
