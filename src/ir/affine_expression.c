// Making affine expressions. Each constructor tries a few local rules; affine_sum.h simplifies in full.
#include "ir/affine.h"

cn_attr cn_affine_leaf(cn_context *context, cn_attr_kind kind, int64_t value) {
  return cn_attr_get(context, &(struct cn_attr_storage){.kind = kind, .integer = value});
}

bool cn_affine_evaluate(cn_attr_kind kind, int64_t left, int64_t right, int64_t *out_value) {
  if (kind == CN_AFFINE_ADD) return !__builtin_add_overflow(left, right, out_value);
  if (kind == CN_AFFINE_MULTIPLY) return !__builtin_mul_overflow(left, right, out_value);
  if (!right || (right < 0 && kind == CN_AFFINE_MODULO) || (right == -1 && left == INT64_MIN)) return false;
  int64_t remainder = left % right;
  bool is_negative = (remainder < 0) != (right < 0);
  if (kind == CN_AFFINE_MODULO)
    *out_value = remainder < 0 ? remainder + right : remainder;
  else if (kind == CN_AFFINE_CEIL_DIVIDE)
    *out_value = left / right + (remainder && !is_negative);
  else
    *out_value = left / right - (remainder && is_negative);
  return true;
}

static cn_attr left_of(cn_attr expression) { return expression->children.items[0]; }
static cn_attr right_of(cn_attr expression) { return expression->children.items[1]; }
static bool is_constant(cn_attr expression) { return expression->kind == CN_AFFINE_CONSTANT; }
static bool is_number(cn_attr expression, int64_t value) {
  return is_constant(expression) && expression->integer == value;
}
static bool ends_in_constant(cn_attr expression, cn_attr_kind kind) {
  return expression->kind == kind && is_constant(right_of(expression));
}
static bool divides(int64_t divisor, int64_t value) { return divisor == -1 || value % divisor == 0; }

bool cn_affine_has_dimension(cn_attr expression) {
  if (!expression->children.count) return expression->kind == CN_AFFINE_DIMENSION;
  return cn_affine_has_dimension(right_of(expression)) || cn_affine_has_dimension(left_of(expression));
}

bool cn_affine_uses(cn_attr attr, cn_attr leaf) {
  for (size_t i = 0; i < attr->children.count; i++)
    if (cn_affine_uses(attr->children.items[i], leaf)) return true;
  return attr == leaf;
}

bool cn_affine_is_pure(cn_attr expression) {
  if (!expression->children.count) return true;
  if (expression->kind != CN_AFFINE_ADD && !is_constant(right_of(expression))) return false;
  return cn_affine_is_pure(left_of(expression)) && cn_affine_is_pure(right_of(expression));
}

int64_t cn_affine_known_divisor(cn_attr expression) {
  if (!expression->children.count) return is_constant(expression) ? cn_gcd(expression->integer, 0) : 1;
  int64_t left = cn_affine_known_divisor(left_of(expression));
  int64_t right = cn_affine_known_divisor(right_of(expression)), product;
  switch (expression->kind) {
  case CN_AFFINE_MULTIPLY: return __builtin_mul_overflow(left, right, &product) ? 1 : product;
  case CN_AFFINE_ADD:
  case CN_AFFINE_MODULO: return cn_gcd(left, right);
  default: return is_constant(right_of(expression)) && right && left % right == 0 ? left / right : 1;
  }
}

// (e . a) . b => e . (a . b) and (e . a) . f => (e . f) . a, for constants a and b, and a sum or a product.
static cn_attr move_constant_out(cn_attr_kind kind, cn_attr left, cn_attr right) {
  if (!ends_in_constant(left, kind)) return NULL;
  if (!is_constant(right))
    return cn_affine_binary(kind, cn_affine_binary(kind, left_of(left), right), right_of(left));
  int64_t value;
  if (!cn_affine_evaluate(kind, right_of(left)->integer, right->integer, &value)) return NULL;
  return cn_affine_with_constant(kind, left_of(left), value);
}

// e * a + e * b => e * (a + b).
static cn_attr merge_multiples(cn_attr left, cn_attr right) {
  cn_attr terms[] = {left, right};
  int64_t sum = 0;
  for (size_t i = 0; i < 2; i++) {
    bool is_multiple = ends_in_constant(terms[i], CN_AFFINE_MULTIPLY);
    if (__builtin_add_overflow(sum, is_multiple ? right_of(terms[i])->integer : 1, &sum)) return NULL;
    if (is_multiple) terms[i] = left_of(terms[i]);
  }
  return terms[0] == terms[1] ? cn_affine_with_constant(CN_AFFINE_MULTIPLY, terms[0], sum) : NULL;
}

static cn_attr simplify_sum(cn_attr left, cn_attr right);

// e - (e floordiv q) * q => e mod q, also where e is the last term of a longer sum.
static cn_attr find_remainder(cn_attr left, cn_attr right) {
  if (right->kind != CN_AFFINE_MULTIPLY) return NULL;
  cn_attr factor = left_of(right), scale = right_of(right);
  if (is_number(scale, -1) && factor->kind == CN_AFFINE_MULTIPLY) {
    cn_attr quotient = left_of(factor), divisor = right_of(factor);
    bool matches = quotient->kind == CN_AFFINE_FLOOR_DIVIDE && left_of(quotient) == left &&
                   right_of(quotient) == divisor;
    return matches ? cn_affine_binary(CN_AFFINE_MODULO, left, divisor) : NULL;
  }
  if (factor->kind != CN_AFFINE_FLOOR_DIVIDE) return NULL;
  cn_attr divisor = right_of(factor);
  if (is_constant(divisor) && divisor->integer > 0 && left_of(factor) == left &&
      is_number(scale, -divisor->integer))
    return cn_affine_binary(CN_AFFINE_MODULO, left, divisor);
  cn_attr last = left->kind == CN_AFFINE_ADD ? simplify_sum(right_of(left), right) : NULL;
  return last ? cn_affine_add(left_of(left), last) : NULL;
}

static bool belongs_on_right(cn_attr left, cn_attr right) {
  return is_constant(left) || (cn_affine_has_dimension(right) && !cn_affine_has_dimension(left));
}

static cn_attr simplify_sum(cn_attr left, cn_attr right) {
  if (belongs_on_right(left, right)) return cn_affine_add(right, left);
  if (is_number(right, 0)) return left;
  cn_attr simpler = merge_multiples(left, right);
  if (!simpler) simpler = move_constant_out(CN_AFFINE_ADD, left, right);
  return simpler ? simpler : find_remainder(left, right);
}

static cn_attr simplify_product(cn_attr left, cn_attr right) {
  if (belongs_on_right(left, right)) return cn_affine_multiply(right, left);
  if (is_number(right, 1)) return left;
  if (is_number(right, 0)) return right;
  return cn_affine_has_dimension(right) ? NULL : move_constant_out(CN_AFFINE_MULTIPLY, left, right);
}

static cn_attr simplify_quotient(cn_attr_kind kind, cn_attr left, cn_attr right) {
  if (!is_constant(right) || !right->integer) return NULL;
  int64_t divisor = right->integer, quotient;
  if (divisor == 1) return left;
  if (ends_in_constant(left, CN_AFFINE_MULTIPLY) && divides(divisor, right_of(left)->integer) &&
      cn_affine_evaluate(kind, right_of(left)->integer, divisor, &quotient))
    return cn_affine_with_constant(CN_AFFINE_MULTIPLY, left_of(left), quotient);
  if (kind != CN_AFFINE_FLOOR_DIVIDE || left->kind != CN_AFFINE_ADD) return NULL;
  if (!divides(divisor, cn_affine_known_divisor(left_of(left))) &&
      !divides(divisor, cn_affine_known_divisor(right_of(left))))
    return NULL;
  cn_attr first = cn_affine_binary(kind, left_of(left), right);
  return cn_affine_add(first, cn_affine_binary(kind, right_of(left), right));
}

static cn_attr simplify_remainder(cn_attr left, cn_attr right) {
  if (!is_constant(right) || right->integer < 1) return NULL;
  int64_t divisor = right->integer;
  if (divides(divisor, cn_affine_known_divisor(left))) return cn_affine_constant(left->context, 0);
  for (size_t i = 0; left->kind == CN_AFFINE_ADD && i < 2; i++)
    if (divides(divisor, cn_affine_known_divisor(left->children.items[i])))
      return cn_affine_binary(CN_AFFINE_MODULO, left->children.items[1 - i], right);
  bool is_nested = ends_in_constant(left, CN_AFFINE_MODULO) && right_of(left)->integer >= 1 &&
                   divides(divisor, right_of(left)->integer);
  return is_nested ? cn_affine_binary(CN_AFFINE_MODULO, left_of(left), right) : NULL;
}

static cn_attr simplify(cn_attr_kind kind, cn_attr left, cn_attr right) {
  if (is_constant(left) && is_constant(right)) {
    int64_t value;
    bool is_defined = cn_affine_evaluate(kind, left->integer, right->integer, &value);
    return is_defined ? cn_affine_constant(left->context, value) : NULL;
  }
  switch (kind) {
  case CN_AFFINE_ADD: return simplify_sum(left, right);
  case CN_AFFINE_MULTIPLY: return simplify_product(left, right);
  case CN_AFFINE_MODULO: return simplify_remainder(left, right);
  default: return simplify_quotient(kind, left, right);
  }
}

cn_attr cn_affine_binary(cn_attr_kind kind, cn_attr left, cn_attr right) {
  cn_attr simpler = simplify(kind, left, right);
  if (simpler) return simpler;
  bool swaps = (kind == CN_AFFINE_ADD || kind == CN_AFFINE_MULTIPLY) && left->kind == right->kind &&
               !left->children.count && !is_constant(left) && left->integer > right->integer;
  cn_attrs operands = CN_ATTRS(swaps ? right : left, swaps ? left : right);
  return cn_attr_get(left->context, &(struct cn_attr_storage){.kind = kind, .children = operands});
}

cn_attr cn_affine_substitute(cn_attr expression, cn_attrs dimensions, cn_attrs symbols) {
  if (is_constant(expression)) return expression;
  if (!expression->children.count) {
    cn_attrs replacements = expression->kind == CN_AFFINE_DIMENSION ? dimensions : symbols;
    size_t position = (size_t)expression->integer;
    return position < replacements.count && replacements.items[position] ? replacements.items[position]
                                                                         : expression;
  }
  cn_attr left = cn_affine_substitute(left_of(expression), dimensions, symbols);
  cn_attr right = cn_affine_substitute(right_of(expression), dimensions, symbols);
  if (left == left_of(expression) && right == right_of(expression)) return expression;
  return cn_affine_binary(expression->kind, left, right);
}
