// The names of values and blocks, and uses that come ahead of their definitions.
#include "ir/text/parser_state.h"
#include "ir/text/printer.h"

static bool same_name(const void *item, const void *probe) {
  const cn_binding *a = item, *b = probe;
  return a->scope == b->scope && cn_text_equal(a->text, b->text);
}

cn_binding *cn_binding_of(cn_parser *parser, cairn_text text, const void *scope) {
  cn_binding probe = {.text = text, .scope = scope};
  uint64_t hash = cn_hash_bytes((uintptr_t)scope, text.data, text.size);
  cn_binding *binding = cn_set_find(&parser->bindings, hash, same_name, &probe);
  if (binding) return binding;
  binding = CN_NEW(&parser->context->names, cn_binding, 1);
  binding->text = text;
  binding->scope = scope;
  cn_set_add(&parser->context->names, &parser->bindings, hash, binding);
  return binding;
}

cn_value_name cn_parse_value_name(cn_parser *parser) {
  if (cn_peek(parser) != '%') cn_parse_expected(parser, "a value such as %name");
  cn_value_name name = {cn_parse_sigil_name(parser), 0};
  if (cn_peek(parser) == '#' && cn_is_digit(cn_peek_at(parser, parser->cursor + 1))) {
    parser->cursor++;
    name.number = (uint32_t)cn_min(cn_parse_integer(parser), UINT32_MAX);
  }
  return name;
}

cn_value_names cn_parse_value_names(cn_parser *parser) {
  cn_value_name_list names = {0};
  const char *end = parser->cursor;
  for (bool more = true; more && cn_peek(parser) == '%'; more = cn_accept_character(parser, ',')) {
    CN_PUSH(parser->scratch, &names, cn_parse_value_name(parser));
    end = parser->cursor;
  }
  parser->cursor = end;
  return CN_SPAN(cn_value_names, names);
}

void cn_parse_assignments(cn_parser *parser, cn_value_names *out_arguments, cn_value_names *out_values) {
  cn_value_name_list arguments = {0}, values = {0};
  cn_expect(parser, "(");
  while (cn_list_continues(parser, values.count, ")")) {
    CN_PUSH(parser->scratch, &arguments, cn_parse_value_name(parser));
    cn_expect(parser, "=");
    CN_PUSH(parser->scratch, &values, cn_parse_value_name(parser));
  }
  *out_arguments = CN_SPAN(cn_value_names, arguments);
  *out_values = CN_SPAN(cn_value_names, values);
}

cn_parsed_argument cn_parse_argument(cn_parser *parser) {
  cn_parsed_argument argument = {.name = cn_parse_value_name(parser)};
  cn_expect(parser, ":");
  argument.type = cn_parse_type(parser);
  if (cn_peek(parser) == '{') argument.attrs = cn_parse_dictionary(parser);
  if (cn_next_is(parser, "loc")) argument.name.location = parser->cursor;
  cn_skip_location(parser);
  return argument;
}

static cn_value *checked_value(cn_parser *parser, const cn_binding *binding, cn_value_name name,
                               cn_type type) {
  cn_values values = binding->values;
  if (name.number >= values.count)
    cn_parse_fail_at(parser, name.text.data, "%.*s has no result #%u", CN_SHOW(name.text), name.number);
  cn_value *value = values.items[name.number];
  if (type && value->type != type)
    cn_parse_fail_noting(parser, binding->text.data, "prior use here", name.text.data,
                         "%.*s has type %s, but is used here as %s", CN_SHOW(name.text),
                         cn_type_text(value->type), cn_type_text(type));
  return value;
}

void cn_define_values(cn_parser *parser, cairn_text name, cn_values values) {
  cn_binding *binding = cn_binding_of(parser, name, NULL);
  if (binding->values.count)
    cn_parse_fail_noting(parser, binding->text.data, "previously defined here", name.data,
                         "redefinition of SSA value '%.*s'", CN_SHOW(name));
  binding->text = name; // Notes point at it.
  binding->values = values;
  CN_PUSH(&parser->context->names, &parser->visible_values, binding);
  for (cn_forward_use *use = binding->forward_uses; use; use = use->next)
    cn_replace_uses(&use->placeholder, checked_value(parser, binding, use->name, use->placeholder.type));
  binding->forward_uses = NULL;
}

static _Noreturn void fail_undefined(cn_parser *parser, cairn_text name) {
  cn_parse_fail_at(parser, name.data, "%.*s is not defined", CN_SHOW(name));
}

cn_value *cn_resolve_value(cn_parser *parser, cn_value_name name, cn_type type) {
  cn_binding *binding = cn_binding_of(parser, name.text, NULL);
  if (binding->values.count) return checked_value(parser, binding, name, type);
  if (!type) fail_undefined(parser, name.text);
  if (!binding->forward_uses) CN_PUSH(&parser->context->names, &parser->awaited_values, binding);
  cn_forward_use *use = CN_NEW(parser->context->arena, cn_forward_use, 1);
  *use = (cn_forward_use){.placeholder = {.type = type}, .name = name, .next = binding->forward_uses};
  binding->forward_uses = use;
  return &use->placeholder;
}

cn_binding *cn_parse_block_name(cn_parser *parser) {
  if (cn_peek(parser) != '^') cn_parse_expected(parser, "a block such as ^name");
  // A region's own memory is reused once its op is made, so its entry block stands for it.
  cn_block *entry = parser->region->first;
  cn_block *block = entry ? NULL : cn_block_create(parser->region, CN_NO_TYPES);
  cn_binding *binding = cn_binding_of(parser, cn_parse_sigil_name(parser), parser->region->first);
  if (binding->block) return binding;
  binding->block = block ? block : cn_block_create(parser->region, CN_NO_TYPES);
  CN_PUSH(&parser->context->names, &parser->mentioned_blocks, binding);
  return binding;
}

cn_scope cn_enter_scope(cn_parser *parser, cn_region *region) {
  cn_scope outer = {parser->region, parser->default_dialect, parser->visible_values.count,
                    parser->mentioned_blocks.count, parser->awaited_values.count};
  cn_parse_enter(parser, 1);
  parser->region = region;
  return outer;
}

static void check_awaited_values(cn_parser *parser, size_t first) {
  for (size_t i = first; i < parser->awaited_values.count; i++) {
    const cn_forward_use *use = parser->awaited_values.items[i]->forward_uses;
    while (use && use->next) use = use->next;
    if (use) fail_undefined(parser, use->name.text);
  }
  parser->awaited_values.count = first;
}

void cn_leave_scope(cn_parser *parser, cn_scope outer, bool is_isolated) {
  for (size_t i = outer.block_count; i < parser->mentioned_blocks.count; i++)
    if (!parser->mentioned_blocks.items[i]->is_defined)
      fail_undefined(parser, parser->mentioned_blocks.items[i]->text);
  if (is_isolated) check_awaited_values(parser, outer.awaited_count);
  for (size_t i = outer.value_count; i < parser->visible_values.count; i++)
    parser->visible_values.items[i]->values = CN_NO_VALUES;
  parser->visible_values.count = outer.value_count;
  parser->mentioned_blocks.count = outer.block_count;
  parser->region = outer.region;
  parser->default_dialect = outer.default_dialect;
  cn_parse_leave(parser, 1);
}
