// Files, regions, blocks, and what all ops have in common: result names, the op's name, the generic form.
#include "ir/location.h"
#include "ir/module.h"
#include "ir/text/parser_state.h"
#include "support/spelling.h"

typedef struct result_name {
  cairn_text text;
  size_t count;
} result_name;
typedef CN_LIST(result_name) result_names;

// `%a, %b:2 =`, or nothing. Returns the number of results.
static size_t parse_result_names(cn_parser *parser, result_names *names) {
  enum { MOST_RESULTS = 1 << 24 };
  if (cn_peek(parser) != '%') return 0;
  size_t total = 0;
  do {
    if (cn_peek(parser) != '%') cn_parse_expected(parser, "a result such as %name");
    cairn_text text = cn_parse_sigil_name(parser);
    int64_t count = cn_accept_character(parser, ':') ? cn_parse_integer(parser) : 1;
    if (count < 1 || count > MOST_RESULTS - (int64_t)total)
      cn_parse_fail_at(parser, text.data, "a name stands for 1 to %d results", MOST_RESULTS);
    CN_PUSH(parser->scratch, names, (result_name){text, (size_t)count});
    total += (size_t)count;
  } while (cn_accept_character(parser, ','));
  cn_expect(parser, "=");
  return total;
}

static const cn_op_def *find_with_prefix(cn_parser *parser, const char *dialect, cairn_text name) {
  cn_buffer full_name = {.arena = parser->scratch};
  cn_buffer_append(&full_name, cn_text(dialect));
  cn_buffer_append(&full_name, cn_text("."));
  cn_buffer_append(&full_name, name);
  return cn_find_op_def(parser->context, cn_buffer_text(&full_name));
}

// All the names share the dialect's, so only the rest is compared.
static cn_suggestion suggest_op(const cn_dialect *dialect, cairn_text name) {
  size_t skipped = strlen(dialect->name) + 1;
  if (name.size <= skipped) return (cn_suggestion){""};
  cn_speller speller = {.written = {name.data + skipped, name.size - skipped}};
  for (const cn_op_def *const *def = dialect->ops; *def; def++)
    cn_offer_name(&speller, cn_text((*def)->name + skipped));
  return cn_suggest(&speller, "");
}

static const cn_op_def *find_op(cn_parser *parser, cairn_text name, const char *position, bool is_generic) {
  const cn_op_def *def = cn_find_op_def(parser->context, name);
  if (def) return def;
  const char *dot = memchr(name.data, '.', name.size);
  if (!dot && !is_generic) {
    if (parser->default_dialect) def = find_with_prefix(parser, parser->default_dialect, name);
    if (!def) def = find_with_prefix(parser, "builtin", name);
    if (!def) cn_parse_fail_at(parser, position, "unknown op '%.*s'", CN_SHOW(name));
    return def;
  }
  if (!name.size || memchr(name.data, 0, name.size))
    cn_parse_fail_at(parser, position, "this is no name for an op");
  cairn_text prefix = {name.data, dot ? (size_t)(dot - name.data) : name.size};
  const cn_dialect *dialect = cn_find_dialect(parser->context, prefix);
  if (dialect)
    cn_parse_fail_at(parser, position, "unknown op '%.*s': Cairn's %.*s dialect has no such op%s",
                     CN_SHOW(name), CN_SHOW(prefix), suggest_op(dialect, name).text);
  if (!is_generic || !parser->context->allow_unregistered)
    cn_parse_fail_at(parser, position, "unknown op '%.*s': Cairn has no dialect '%.*s'", CN_SHOW(name),
                     CN_SHOW(prefix));
  return cn_unregistered_op_def(parser->context, name);
}

void cn_parse_successor(cn_parser *parser, cn_parsed_op *op) {
  CN_PUSH(parser->scratch, &op->successors, cn_parse_block_name(parser)->block);
}

static void parse_properties(cn_parser *parser, cn_parsed_op *op) {
  if (op->def->id == CN_UNREGISTERED_OP)
    cn_parsed_set_attr(op, CN_UNREGISTERED_PROPERTIES, cn_parse_attr(parser));
  else
    cn_parsed_set_attrs(op, cn_parse_entries(parser));
  cn_expect(parser, ">");
}

// (operands) [successors] <{properties}> (regions) {attributes} : type
static void parse_generic_form(cn_parser *parser, cn_parsed_op *op) {
  cn_expect(parser, "(");
  cn_value_names operands = cn_parse_value_names(parser);
  cn_expect(parser, ")");
  if (cn_accept_character(parser, '['))
    while (cn_list_continues(parser, op->successors.count, "]")) cn_parse_successor(parser, op);
  if (cn_accept_character(parser, '<')) parse_properties(parser, op);
  if (cn_accept_character(parser, '('))
    while (cn_list_continues(parser, op->regions.count, ")"))
      cn_parse_region(parser, op, (cn_value_names){0}, CN_NO_TYPES);
  cn_parse_attr_dict(parser, op);
  cn_expect(parser, ":");
  cn_type type = cn_parse_function_type(parser);
  cn_parsed_set_operands(op, operands);
  cn_parsed_set_operand_types(op, type->inputs);
  cn_parsed_set_result_types(op, type->results);
}

static void parse_custom_form(cn_parser *parser, cn_parsed_op *op) {
  if (op->def->parse)
    op->def->parse(parser, op);
  else if (op->def->format)
    cn_parse_format(parser, op, op->def->format);
  else
    cn_parsed_fail(op, "has no custom form: write \"%s\"(...) : (...) -> ...", op->def->name);
  for (size_t i = op->regions.count; i < op->def->regions.count; i++)
    if (op->def->regions.items[i].arity != CN_VARIADIC) cn_parsed_add_region(op);
}

static void parse_op(cn_parser *parser, cn_block *block) {
  cn_arena_mark mark = cn_arena_here(parser->scratch);
  result_names names = {0};
  size_t named_count = parse_result_names(parser, &names);
  const char *position = parser->cursor;
  bool is_generic = cn_peek(parser) == '"';
  if (!is_generic && !cn_starts_word(cn_peek(parser))) cn_parse_expected(parser, "an op");
  cn_parsed_op parsed;
  cn_parsed_op_init(&parsed, parser, find_op(parser, cn_parse_key(parser), position, is_generic), position);
  if (is_generic)
    parse_generic_form(parser, &parsed);
  else
    parse_custom_form(parser, &parsed);

  cn_op *op = cn_parsed_op_finish(&parsed);
  if (named_count && named_count != op->results.count)
    cn_parsed_fail(&parsed, "has %zu results, but %zu are named", op->results.count, named_count);
  cn_op_insert(op, block, NULL);
  cn_parse_trailing_location(parser, &op->location);
  for (size_t i = 0, first = 0; i < names.count; first += names.items[i++].count)
    cn_define_values(parser, names.items[i].text, cn_values_slice(op->results, first, names.items[i].count));
  cn_arena_rewind(parser->scratch, mark);
}

static void add_argument(cn_parser *parser, cn_block *block, cn_value_name name, cn_type type) {
  cn_value **argument = CN_NEW(parser->context->arena, cn_value *, 1);
  *argument = cn_block_add_argument(block, type);
  cn_define_values(parser, name.text, (cn_values){argument, 1});
  (*argument)->location = cn_location_at(parser, name.text.data);
  if (!name.location) return;
  const char *resume = parser->cursor;
  parser->cursor = name.location;
  cn_parse_trailing_location(parser, &(*argument)->location);
  parser->cursor = resume;
}

// `^name(%a: T, ...):`
static cn_block *parse_block_label(cn_parser *parser) {
  const char *position = parser->cursor;
  cn_binding *binding = cn_parse_block_name(parser);
  if (binding->is_defined)
    cn_parse_fail_at(parser, position, "%.*s is defined twice", CN_SHOW(binding->text));
  binding->is_defined = true;
  if (binding->block != parser->region->last) cn_block_insert(binding->block, parser->region, NULL);
  if (cn_accept_character(parser, '(')) {
    for (size_t i = 0; cn_list_continues(parser, i, ")"); i++) {
      cn_parsed_argument argument = cn_parse_argument(parser);
      add_argument(parser, binding->block, argument.name, argument.type);
    }
  }
  cn_expect(parser, ":");
  return binding->block;
}

cn_region *cn_parse_region(cn_parser *parser, cn_parsed_op *op, cn_value_names names, cn_types types) {
  if (names.count != types.count)
    cn_parsed_fail(op, "has %zu region arguments, but %zu types for them", names.count, types.count);
  cn_region *region = cn_parsed_add_region(op);
  cn_expect(parser, "{");
  cn_scope outer = cn_enter_scope(parser, region);
  parser->default_dialect = op->def->default_dialect;
  bool starts_with_label = cn_peek(parser) == '^';
  if (names.count && starts_with_label)
    cn_parse_fail(parser, "an entry block whose arguments are already named takes no label");
  cn_block *block = NULL;
  if (names.count || (!starts_with_label && cn_peek(parser) != '}'))
    block = cn_block_create(region, CN_NO_TYPES);
  for (size_t i = 0; i < names.count; i++) add_argument(parser, block, names.items[i], types.items[i]);
  while (!cn_accept_character(parser, '}')) {
    if (parser->cursor == parser->end) cn_parse_expected(parser, "'}'");
    if (cn_peek(parser) == '^')
      block = parse_block_label(parser);
    else
      parse_op(parser, block);
  }
  cn_leave_scope(parser, outer, op->def->traits & CN_ISOLATED);
  return region;
}

// ---- Entry points

static void parse_file(cn_parser *parser, void *out_module) {
  cn_op *module = cn_module_create(cn_file_location(parser->file, 0, 0));
  cn_block *body = cn_op_body(module, 0);
  parser->holder = module;
  cn_scope outer = cn_enter_scope(parser, body->region);
  while (parser->cursor < parser->end) {
    cn_arena_mark mark = cn_arena_here(parser->scratch);
    if (cn_peek(parser) == '#' || cn_peek(parser) == '!')
      cn_parse_alias_definition(parser);
    else if (cn_next_is(parser, "{-#"))
      cn_parse_file_metadata(parser);
    else
      parse_op(parser, body);
    cn_arena_rewind(parser->scratch, mark);
  }
  cn_leave_scope(parser, outer, true);
  cn_resolve_locations(parser);
  *(cn_op **)out_module = cn_module_unwrap(module);
}

static void parse_whole_type(cn_parser *parser, void *out_type) {
  *(cn_type *)out_type = cn_parse_type(parser);
}
static void parse_whole_attr(cn_parser *parser, void *out_attr) {
  *(cn_attr *)out_attr = cn_parse_attr(parser);
}

typedef void rule(cn_parser *parser, void *out_result);

// A function of its own, so that nothing that changes is local to the caller of setjmp.
__attribute__((noinline)) static void run_rule(cn_parser *parser, rule *parse, void *out_result) {
  if (setjmp(parser->failure)) return;
  cn_skip_trivia(parser);
  parse(parser, out_result);
  if (parser->cursor < parser->end) cn_parse_expected(parser, "the end of the text");
}

static cairn_status *parse_text(cn_context *context, cn_source source, cairn_text text, rule *parse,
                                void *out_result) {
  cn_parser parser = {.cursor = text.data,
                      .end = text.data + text.size,
                      .context = context,
                      .scratch = &context->scratch,
                      .source = source,
                      .file = cn_string_attr(context, source.name),
                      .counted_to = source.text.data,
                      .line_start = source.text.data,
                      .line = 1};
  cn_accept(&parser, "\xEF\xBB\xBF"); // A byte order mark.
  cn_arena_mark mark = cn_arena_here(parser.scratch);
  run_rule(&parser, parse, out_result);
  cn_arena_rewind(parser.scratch, mark);
  return parser.status;
}

cairn_status *cn_parse_chunk(cn_context *context, cn_source source, cairn_text chunk, cn_op **out_module) {
  *out_module = NULL;
  cn_context_add_source(context, source.name, source.text);
  cairn_status *status = parse_text(context, source, chunk, parse_file, (void *)out_module);
  cn_arena_free(&context->names);
  return status;
}

cairn_status *cn_parse_type_text(cn_context *context, cairn_text text, cn_type *out_type) {
  return parse_text(context, (cn_source){cn_text("<type>"), text}, text, parse_whole_type, (void *)out_type);
}

cairn_status *cn_parse_attr_text(cn_context *context, cairn_text text, cn_attr *out_attr) {
  return parse_text(context, (cn_source){cn_text("<attribute>"), text}, text, parse_whole_attr,
                    (void *)out_attr);
}
