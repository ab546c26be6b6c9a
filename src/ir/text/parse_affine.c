// Affine maps and sets.
#include "ir/affine.h"
#include "ir/text/parser_state.h"

typedef struct affine_scope {
  cn_parser *parser;
  cn_map leaves;           // From a name's string attribute.
  cn_affine_names *values; // Null unless the leaves are values.
} affine_scope;

static size_t parse_declarations(affine_scope *scope, cn_attr_kind kind, const char *close) {
  cn_parser *parser = scope->parser;
  size_t count = 0;
  for (; cn_list_continues(parser, count, close); count++) {
    cairn_text word = cn_parse_word(parser);
    cn_attr name = cn_string_attr(parser->context, word);
    if (cn_map_get(&scope->leaves, name))
      cn_parse_fail_at(parser, word.data, "'%.*s' is declared twice", CN_SHOW(word));
    cn_map_put(parser->scratch, &scope->leaves, name, cn_affine_leaf(parser->context, kind, (int64_t)count));
  }
  return count;
}

static cn_attr negate(cn_attr expression) {
  return cn_affine_binary(CN_AFFINE_MULTIPLY, expression,
                          cn_affine_leaf(expression->context, CN_AFFINE_CONSTANT, -1));
}

static cn_attr parse_sum(affine_scope *scope);

static cn_attr parse_value(cn_parser *parser, cn_affine_names *values) {
  bool is_symbol = cn_accept(parser, "symbol");
  if (is_symbol) cn_expect(parser, "(");
  cn_value_name name = cn_parse_value_name(parser);
  if (is_symbol) cn_expect(parser, ")");
  cn_value_name_list *names = is_symbol ? &values->symbols : &values->dimensions;
  size_t i = 0;
  while (i < names->count &&
         !(cn_text_equal(names->items[i].text, name.text) && names->items[i].number == name.number))
    i++;
  if (i == names->count) CN_PUSH(parser->scratch, names, name);
  return is_symbol ? cn_affine_symbol(parser->context, i) : cn_affine_dimension(parser->context, i);
}

static cn_attr parse_name(affine_scope *scope) {
  cn_parser *parser = scope->parser;
  if (scope->values) return parse_value(parser, scope->values);
  cairn_text word;
  if (!cn_accept_word(parser, &word)) cn_parse_expected(parser, "an affine expression");
  cn_attr leaf = cn_map_get(&scope->leaves, cn_string_attr(parser->context, word));
  if (!leaf) cn_parse_fail_at(parser, word.data, "'%.*s' is not a dimension or symbol", CN_SHOW(word));
  return leaf;
}

static cn_attr parse_factor(affine_scope *scope) {
  cn_parser *parser = scope->parser;
  if (cn_is_digit(cn_peek(parser)))
    return cn_affine_leaf(parser->context, CN_AFFINE_CONSTANT, cn_parse_integer(parser));
  bool is_negated = cn_accept_character(parser, '-');
  if (!is_negated && !cn_accept_character(parser, '(')) return parse_name(scope);
  cn_parse_enter(parser, 1);
  cn_attr factor = is_negated ? negate(parse_factor(scope)) : parse_sum(scope);
  if (!is_negated) cn_expect(parser, ")");
  cn_parse_leave(parser, 1);
  return factor;
}

static bool accept_product_operator(cn_parser *parser, cn_attr_kind *out_kind) {
  if (cn_accept_character(parser, '*'))
    *out_kind = CN_AFFINE_MULTIPLY;
  else if (cn_accept(parser, "floordiv"))
    *out_kind = CN_AFFINE_FLOOR_DIVIDE;
  else if (cn_accept(parser, "ceildiv"))
    *out_kind = CN_AFFINE_CEIL_DIVIDE;
  else if (cn_accept(parser, "mod"))
    *out_kind = CN_AFFINE_MODULO;
  else
    return false;
  return true;
}

// Each operator in a chain deepens the tree, so here and in a sum it counts as a level of nesting.
static cn_attr parse_product(affine_scope *scope) {
  cn_parser *parser = scope->parser;
  cn_attr left = parse_factor(scope);
  int levels = 0;
  for (cn_attr_kind kind; accept_product_operator(parser, &kind); levels++) {
    cn_parse_enter(parser, 1);
    const char *position = parser->cursor;
    cn_attr right = parse_factor(scope);
    if (cn_affine_has_dimension(right) && (kind != CN_AFFINE_MULTIPLY || cn_affine_has_dimension(left)))
      cn_parse_fail_at(parser, position, "this is not affine: the operand must be a constant or a symbol");
    left = cn_affine_binary(kind, left, right);
  }
  cn_parse_leave(parser, levels);
  return left;
}

static cn_attr parse_sum(affine_scope *scope) {
  cn_parser *parser = scope->parser;
  cn_attr left = parse_product(scope);
  int levels = 0;
  for (char sign = cn_peek(parser); sign == '+' || sign == '-'; sign = cn_peek(parser), levels++) {
    cn_accept_character(parser, sign);
    cn_parse_enter(parser, 1);
    cn_attr right = parse_product(scope);
    left = cn_affine_binary(CN_AFFINE_ADD, left, sign == '-' ? negate(right) : right);
  }
  cn_parse_leave(parser, levels);
  return left;
}

cn_attr cn_parse_affine_of_values(cn_parser *parser, cn_affine_names *values) {
  return parse_sum(&(affine_scope){.parser = parser, .values = values});
}

// Gives the expression that must be zero, or else not negative.
static cn_attr parse_constraint(affine_scope *scope, char *out_is_equality) {
  cn_parser *parser = scope->parser;
  cn_attr left = parse_sum(scope);
  *out_is_equality = (char)cn_accept(parser, "==");
  if (*out_is_equality || cn_accept(parser, ">="))
    return cn_affine_binary(CN_AFFINE_ADD, left, negate(parse_sum(scope)));
  if (!cn_accept(parser, "<=")) cn_parse_expected(parser, "'>=', '<=' or '=='");
  return cn_affine_binary(CN_AFFINE_ADD, parse_sum(scope), negate(left));
}

static cn_attr parse_map_or_set(cn_parser *parser, cn_attr_kind kind) {
  affine_scope scope = {.parser = parser};
  cn_expect(parser, "(");
  size_t dimensions = parse_declarations(&scope, CN_AFFINE_DIMENSION, ")");
  size_t symbols = cn_accept_character(parser, '[') ? parse_declarations(&scope, CN_AFFINE_SYMBOL, "]") : 0;
  bool is_map = kind == CN_ATTR_AFFINE_MAP;
  cn_expect(parser, is_map ? "->" : ":");
  cn_expect(parser, "(");
  CN_LIST(cn_attr) results = {0};
  cn_buffer equalities = {.arena = parser->scratch};
  while (cn_list_continues(parser, results.count, ")"))
    CN_PUSH(parser->scratch, &results,
            is_map ? parse_sum(&scope) : parse_constraint(&scope, cn_buffer_extend(&equalities, 1)));
  if (!is_map && !results.count) { // With no constraint, the set is written `0 == 0`.
    CN_PUSH(parser->scratch, &results, cn_affine_constant(parser->context, 0));
    *cn_buffer_extend(&equalities, 1) = 1;
  }
  struct cn_attr_storage affine =
      *cn_affine_map(parser->context, dimensions, symbols, CN_SPAN(cn_attrs, results));
  affine.kind = kind;
  affine.data = (cairn_text){equalities.data, equalities.size};
  return cn_attr_get(parser->context, &affine);
}

cn_attr cn_parse_bare_affine_map(cn_parser *parser) { return parse_map_or_set(parser, CN_ATTR_AFFINE_MAP); }

cn_attr cn_parse_affine(cn_parser *parser, cn_attr_kind kind) {
  cn_expect(parser, "<");
  cn_attr affine = parse_map_or_set(parser, kind);
  cn_expect(parser, ">");
  return affine;
}
