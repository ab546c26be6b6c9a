#include "ir/affine_sum.h"
#include <stdlib.h>

cn_affine_terms cn_affine_terms_of(cn_arena *arena, cn_attr map) {
  return (cn_affine_terms){arena, cn_affine_map_dimension_count(map), cn_affine_map_symbol_count(map)};
}

static cn_attr term_at(cn_context *context, const cn_affine_terms *terms, size_t position) {
  if (position < terms->dimension_count) return cn_affine_dimension(context, position);
  position -= terms->dimension_count;
  return position < terms->symbol_count ? cn_affine_symbol(context, position)
                                        : terms->locals.items[position - terms->symbol_count];
}

static cn_attr add_multiple(cn_attr sum, cn_attr term, int64_t coefficient) {
  return cn_affine_add(sum, cn_affine_with_constant(CN_AFFINE_MULTIPLY, term, coefficient));
}

cn_attr cn_affine_sum_expression(cn_context *context, const cn_affine_terms *terms, cn_affine_sum sum) {
  cn_attr expression = cn_affine_constant(context, 0);
  for (size_t i = 0; i < sum.count; i++)
    if (sum.coefficients[i])
      expression = add_multiple(expression, term_at(context, terms, i), sum.coefficients[i]);
  return cn_affine_with_constant(CN_AFFINE_ADD, expression, sum.constant);
}

static cn_affine_sum single_term(cn_arena *arena, size_t position) {
  cn_affine_sum sum = {CN_NEW(arena, int64_t, position + 1), position + 1};
  sum.coefficients[position] = 1;
  return sum;
}

static cn_affine_sum local_term(cn_affine_terms *terms, cn_attr local) {
  size_t position = 0;
  while (position < terms->locals.count && terms->locals.items[position] != local) position++;
  if (position == terms->locals.count) CN_PUSH(terms->arena, &terms->locals, local);
  return single_term(terms->arena, terms->dimension_count + terms->symbol_count + position);
}

// a + b * scale.
static bool combine(cn_arena *arena, cn_affine_sum a, cn_affine_sum b, int64_t scale,
                    cn_affine_sum *out_sum) {
  size_t count = a.count > b.count ? a.count : b.count;
  *out_sum = (cn_affine_sum){CN_NEW(arena, int64_t, count), count, a.constant};
  for (size_t i = 0; i < a.count; i++) out_sum->coefficients[i] = a.coefficients[i];
  for (size_t i = 0; i < b.count; i++)
    if (!cn_add_product(&out_sum->coefficients[i], b.coefficients[i], scale)) return false;
  return cn_add_product(&out_sum->constant, b.constant, scale);
}

// Cancels the common factor first, so that equal quotients share a local.
static cn_affine_sum divide(cn_context *context, cn_affine_terms *terms, cn_attr_kind kind, cn_affine_sum sum,
                            int64_t divisor) {
  int64_t common = cn_gcd(divisor, sum.constant);
  for (size_t i = 0; i < sum.count; i++) common = cn_gcd(common, sum.coefficients[i]);
  cn_affine_sum reduced = {CN_NEW(terms->arena, int64_t, sum.count), sum.count, sum.constant / common};
  for (size_t i = 0; i < sum.count; i++) reduced.coefficients[i] = sum.coefficients[i] / common;
  if (common == divisor) return reduced;
  cn_attr dividend = cn_affine_sum_expression(context, terms, reduced);
  return local_term(terms, cn_affine_with_constant(kind, dividend, divisor / common));
}

bool cn_affine_flatten(cn_affine_terms *terms, cn_attr expression, cn_affine_sum *out_sum) {
  cn_context *context = expression->context;
  cn_attr_kind kind = expression->kind;
  if (!expression->children.count) {
    size_t position = (size_t)expression->integer + (kind == CN_AFFINE_SYMBOL ? terms->dimension_count : 0);
    *out_sum = kind == CN_AFFINE_CONSTANT ? (cn_affine_sum){.constant = expression->integer}
                                          : single_term(terms->arena, position);
    return true;
  }
  cn_affine_sum left, right;
  if (!cn_affine_flatten(terms, expression->children.items[0], &left) ||
      !cn_affine_flatten(terms, expression->children.items[1], &right))
    return false;
  if (kind == CN_AFFINE_ADD) return combine(terms->arena, left, right, 1, out_sum);
  if (expression->children.items[1]->kind != CN_AFFINE_CONSTANT) {
    *out_sum = local_term(terms, cn_affine_binary(kind, cn_affine_sum_expression(context, terms, left),
                                                  cn_affine_sum_expression(context, terms, right)));
    return true;
  }
  if (kind == CN_AFFINE_MULTIPLY)
    return combine(terms->arena, (cn_affine_sum){0}, left, right.constant, out_sum);
  if (right.constant <= 0) return false;
  bool is_remainder = kind == CN_AFFINE_MODULO;
  *out_sum = divide(context, terms, is_remainder ? CN_AFFINE_FLOOR_DIVIDE : kind, left, right.constant);
  return !is_remainder || combine(terms->arena, left, *out_sum, -right.constant, out_sum);
}

// ---- Expressions that multiply or divide by symbols

static bool is_multiple_of(cn_attr expression, cn_attr symbol, cn_attr_kind division, bool is_factor) {
  const cn_attr *operands = expression->children.items;
  switch (expression->kind) {
  case CN_AFFINE_CONSTANT: return !expression->integer;
  case CN_AFFINE_ADD:
    return is_multiple_of(operands[0], symbol, division, false) &&
           is_multiple_of(operands[1], symbol, division, false);
  case CN_AFFINE_MODULO:
    return is_multiple_of(operands[0], symbol, CN_AFFINE_MODULO, false) &&
           is_multiple_of(operands[1], symbol, CN_AFFINE_MODULO, false);
  case CN_AFFINE_MULTIPLY:
    return is_multiple_of(operands[0], symbol, division, true) ||
           is_multiple_of(operands[1], symbol, division, true);
  case CN_AFFINE_FLOOR_DIVIDE:
  case CN_AFFINE_CEIL_DIVIDE:
    // Two divisions that round alike commute, but only if nothing stands between them.
    return expression->kind == division && !is_factor && is_multiple_of(operands[0], symbol, division, true);
  default: return expression == symbol;
  }
}

static cn_attr cancel(cn_attr expression, cn_attr symbol, cn_attr_kind division) {
  if (!expression->children.count) return cn_affine_constant(symbol->context, expression == symbol);
  cn_attr_kind kind = expression->kind;
  cn_attr left = expression->children.items[0], right = expression->children.items[1];
  if (kind == CN_AFFINE_MULTIPLY && !is_multiple_of(left, symbol, division, true))
    return cn_affine_multiply(left, cancel(right, symbol, division));
  if (kind == CN_AFFINE_ADD || kind == CN_AFFINE_MODULO) right = cancel(right, symbol, division);
  return cn_affine_binary(kind, cancel(left, symbol, division), right);
}

static cn_attr cancel_symbols(cn_attr expression) {
  if (!expression->children.count) return expression;
  cn_attr_kind kind = expression->kind;
  cn_attr left = cancel_symbols(expression->children.items[0]);
  cn_attr right = cancel_symbols(expression->children.items[1]);
  bool divides = kind != CN_AFFINE_ADD && kind != CN_AFFINE_MULTIPLY;
  if (!divides || right->kind != CN_AFFINE_SYMBOL ||
      !is_multiple_of(left, right, kind, kind == CN_AFFINE_MODULO))
    return cn_affine_binary(kind, left, right);
  return kind == CN_AFFINE_MODULO ? cn_affine_constant(expression->context, 0) : cancel(left, right, kind);
}

typedef struct ranked_term {
  int64_t rank[3]; // Compared in order.
  cn_attr term;
  int64_t coefficient;
} ranked_term;

static int compare_ranks(const void *a, const void *b) {
  const int64_t *left = ((const ranked_term *)a)->rank, *right = ((const ranked_term *)b)->rank;
  for (size_t i = 0; i < 3; i++)
    if (left[i] != right[i]) return left[i] < right[i] ? -1 : 1;
  return 0;
}

static bool is_variable(cn_attr term) {
  return term->kind == CN_AFFINE_DIMENSION || term->kind == CN_AFFINE_SYMBOL;
}

// Terms are ordered by the number of their first variable. For one number: the dimension, its quotients, its
// products, then the same for the symbol. Longer terms come last.
static ranked_term rank_term(cn_attr term, size_t position, bool is_local) {
  int64_t place = (int64_t)position;
  if (!is_local) return (ranked_term){{term->integer, term->kind == CN_AFFINE_DIMENSION ? 0 : 3, place}};
  const cn_attr *operands = term->children.items;
  if (!term->children.count || !is_variable(operands[0]) || operands[1]->children.count)
    return (ranked_term){{INT64_MAX, 0, place}};
  if (operands[0]->kind == CN_AFFINE_SYMBOL) return (ranked_term){{operands[0]->integer, 3, place}};
  if (is_variable(operands[1]))
    return (ranked_term){{operands[0]->integer, 2, operands[1]->integer << 32 | place}};
  return (ranked_term){{operands[0]->integer, 1, -place}};
}

static cn_attr ranked_expression(cn_context *context, const cn_affine_terms *terms, cn_affine_sum sum) {
  ranked_term *ranked = CN_NEW(terms->arena, ranked_term, sum.count + 1);
  size_t count = 0;
  for (size_t i = 0; i < sum.count; i++) {
    if (!sum.coefficients[i]) continue;
    cn_attr term = term_at(context, terms, i);
    ranked[count] = rank_term(term, i, i >= terms->dimension_count + terms->symbol_count);
    ranked[count].term = term;
    ranked[count++].coefficient = sum.coefficients[i];
  }
  qsort(ranked, count, sizeof *ranked, compare_ranks);
  cn_attr expression = cn_affine_constant(context, 0);
  for (size_t i = 0; i < count; i++)
    expression = add_multiple(expression, ranked[i].term, ranked[i].coefficient);
  return cn_affine_with_constant(CN_AFFINE_ADD, expression, sum.constant);
}

static cn_attr simplify_expression(cn_affine_terms terms, cn_attr expression) {
  if (!cn_affine_is_pure(expression)) expression = cancel_symbols(expression);
  cn_affine_sum sum;
  if (!cn_affine_flatten(&terms, expression, &sum)) return expression;
  cn_attr plain = cn_affine_sum_expression(expression->context, &terms, sum);
  if (plain == expression || cn_affine_is_pure(expression)) return plain;
  return ranked_expression(expression->context, &terms, sum);
}

cn_attr cn_affine_simplify(cn_arena *arena, cn_attr map) {
  cn_arena_mark mark = cn_arena_here(arena);
  cn_affine_terms terms = cn_affine_terms_of(arena, map);
  size_t count = map->children.count;
  cn_attr *results = CN_NEW(arena, cn_attr, count);
  for (size_t i = 0; i < count; i++) results[i] = simplify_expression(terms, map->children.items[i]);
  map = cn_affine_with_results(map, terms.dimension_count, terms.symbol_count, (cn_attrs){results, count});
  cn_arena_rewind(arena, mark);
  return map;
}
