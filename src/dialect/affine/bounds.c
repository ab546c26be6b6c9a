#include "dialect/affine/bounds.h"
#include "dialect/affine/build.h"
#include "dialect/affine/loops.h"
#include "ir/affine_sum.h"

// The least and the greatest value, where known.
typedef struct range {
  bool has[2];
  int64_t end[2];
} range;

static const cn_op *for_of(const cn_value *value) {
  const cn_op *loop = cn_affine_loop_of(value);
  return loop && loop->id == CN_AFFINE_FOR ? loop : NULL;
}

static range range_of_value(const cn_value *value) {
  range result = {0};
  const cn_op *loop = for_of(value);
  if (!loop) return result;
  for (size_t side = 0; side < 2; side++)
    result.has[side] = cn_affine_is_constant(loop->attrs[side], &result.end[side]);
  int64_t span;
  result.has[1] = result.has[1] && !__builtin_sub_overflow(result.end[1], 1, &result.end[1]);
  if (result.has[0] && result.has[1] && !__builtin_sub_overflow(result.end[1], result.end[0], &span) &&
      span > 0)
    result.end[1] -= span % cn_affine_for_step(loop);
  return result;
}

static range range_of_sum(cn_arena *arena, cn_applied_map applied, cn_attr expression) {
  cn_affine_terms terms = cn_affine_terms_of(arena, applied.map);
  cn_affine_sum sum;
  if (!cn_affine_flatten(&terms, expression, &sum) || terms.locals.count) return (range){0};
  range result = {{true, true}, {sum.constant, sum.constant}};
  for (size_t i = 0; i < sum.count; i++) {
    int64_t weight = sum.coefficients[i];
    if (!weight) continue;
    range term = range_of_value(applied.operands.items[i]);
    for (size_t side = 0; side < 2; side++) {
      size_t from = side ^ (weight < 0);
      result.has[side] =
          result.has[side] && term.has[from] && cn_add_product(&result.end[side], weight, term.end[from]);
    }
  }
  return result;
}

static bool divides_by_constant(cn_attr expression) {
  if (!expression->children.count || expression->kind == CN_AFFINE_ADD ||
      expression->kind == CN_AFFINE_MULTIPLY)
    return false;
  cn_attr divisor = expression->children.items[1];
  return divisor->kind == CN_AFFINE_CONSTANT && divisor->integer > 0;
}

static range map_range(cn_attr_kind kind, range inner, int64_t divisor) {
  for (size_t side = 0; side < 2; side++)
    cn_affine_evaluate(kind, inner.end[side], divisor, &inner.end[side]);
  return inner;
}

static bool is_point(range known) { return known.has[0] && known.has[1] && known.end[0] == known.end[1]; }

static range range_of(cn_arena *arena, cn_applied_map applied, cn_attr expression) {
  if (!divides_by_constant(expression)) return range_of_sum(arena, applied, expression);
  range inner = range_of(arena, applied, expression->children.items[0]);
  int64_t divisor = expression->children.items[1]->integer;
  if (expression->kind == CN_AFFINE_MODULO && !is_point(map_range(CN_AFFINE_FLOOR_DIVIDE, inner, divisor)))
    return (range){{true, true}, {0, divisor - 1}};
  return map_range(expression->kind, inner, divisor);
}

// A counter's step adds to what the expression alone says.
static int64_t known_divisor(cn_applied_map applied, cn_attr expression) {
  const cn_op *loop =
      expression->kind == CN_AFFINE_DIMENSION ? for_of(cn_applied_operand(applied, expression)) : NULL;
  if (!loop) return cn_affine_known_divisor(expression);
  int64_t divisor = cn_affine_for_step(loop);
  cn_attrs starts = cn_affine_for_lower_bound_map(loop)->children;
  for (size_t i = 0; i < starts.count; i++)
    divisor = cn_gcd(divisor, cn_affine_known_divisor(starts.items[i]));
  return divisor;
}

static bool is_below(cn_applied_map applied, cn_attr expression, int64_t limit) {
  range known = {{true, true}, {expression->integer, expression->integer}};
  if (expression->kind == CN_AFFINE_DIMENSION)
    known = range_of_value(cn_applied_operand(applied, expression));
  else if (expression->kind != CN_AFFINE_CONSTANT)
    return false;
  return known.has[0] && known.has[1] && known.end[0] >= 0 && known.end[1] < limit;
}

// Of (q + r), where q is a multiple of k and 0 <= r < k, a quotient may need only q and a remainder only r.
static cn_attr split_dividend(cn_applied_map applied, cn_attr expression) {
  cn_attr sum = expression->children.items[0], divisor = expression->children.items[1];
  for (size_t i = 0; sum->kind == CN_AFFINE_ADD && i < 2; i++) {
    cn_attr multiple = sum->children.items[i], rest = sum->children.items[1 - i];
    int64_t unit = known_divisor(applied, multiple);
    if (!unit || !is_below(applied, rest, unit)) continue;
    if (expression->kind == CN_AFFINE_FLOOR_DIVIDE && divisor->integer % unit == 0)
      return cn_affine_binary(expression->kind, multiple, divisor);
    if (expression->kind == CN_AFFINE_MODULO && unit % divisor->integer == 0)
      return cn_affine_binary(expression->kind, rest, divisor);
    break;
  }
  return expression;
}

static cn_attr simplify_divisions(cn_arena *arena, cn_applied_map applied, cn_attr expression) {
  if (!expression->children.count) return expression;
  cn_attr left = simplify_divisions(arena, applied, expression->children.items[0]);
  expression = cn_affine_binary(expression->kind, left,
                                simplify_divisions(arena, applied, expression->children.items[1]));
  if (!divides_by_constant(expression)) return expression;
  cn_attr dividend = expression->children.items[0];
  int64_t divisor = expression->children.items[1]->integer;
  bool is_remainder = expression->kind == CN_AFFINE_MODULO;
  range quotient = map_range(is_remainder ? CN_AFFINE_FLOOR_DIVIDE : expression->kind,
                             range_of(arena, applied, dividend), divisor);
  if (is_point(quotient) && !is_remainder) return cn_affine_constant(expression->context, quotient.end[0]);
  if (is_point(quotient) && !quotient.end[0]) return dividend;
  if (is_remainder && known_divisor(applied, dividend) % divisor == 0)
    return cn_affine_constant(expression->context, 0);
  return split_dividend(applied, expression);
}

cn_applied_map cn_affine_simplest(cn_arena *arena, cn_applied_map applied) {
  applied = cn_affine_canonical(arena, cn_affine_compose(arena, applied));
  size_t count = applied.map->children.count;
  cn_attr *results = CN_NEW(arena, cn_attr, count);
  for (size_t i = 0; i < count; i++)
    results[i] = simplify_divisions(arena, applied, applied.map->children.items[i]);
  return cn_applied_with_results(applied, (cn_attrs){results, count});
}

// Of two bounds that are always equal, the first stays.
static bool is_outdone(const range *ranges, size_t count, size_t position, bool is_upper) {
  size_t loosest = !is_upper, tightest = is_upper;
  if (!ranges[position].has[loosest]) return false;
  for (size_t i = 0; i < count; i++) {
    if (i == position || !ranges[i].has[tightest]) continue;
    int64_t own = ranges[position].end[loosest], other = ranges[i].end[tightest];
    if (own == other ? i < position : (other < own) == is_upper) return true;
  }
  return false;
}

static cn_applied_map drop_loose_bounds(cn_arena *arena, cn_applied_map applied, bool is_upper) {
  cn_attrs bounds = applied.map->children;
  range *ranges = CN_NEW(arena, range, bounds.count);
  for (size_t i = 0; i < bounds.count; i++) ranges[i] = range_of(arena, applied, bounds.items[i]);
  CN_LIST(cn_attr) kept = {0};
  for (size_t i = 0; i < bounds.count; i++)
    if (!is_outdone(ranges, bounds.count, i, is_upper))
      CN_PUSH(arena, &kept,
              is_point(ranges[i]) ? cn_affine_constant(applied.map->context, ranges[i].end[0])
                                  : bounds.items[i]);
  return kept.count ? cn_applied_with_results(applied, CN_SPAN(cn_attrs, kept)) : applied;
}

cn_applied_map cn_affine_simplest_bounds(cn_arena *arena, const cn_op *loop, bool is_upper) {
  cn_applied_map bounds = cn_affine_bounds(loop, is_upper);
  if (loop->id == CN_AFFINE_PARALLEL) return cn_affine_canonical(arena, cn_affine_compose(arena, bounds));
  cn_mixed_index bound;
  if (cn_affine_fold(arena, is_upper ? CN_AFFINE_MIN : CN_AFFINE_MAX, bounds, &bound) && !bound.value)
    return cn_affine_constant_bound(bounds.map->context, bound.constant);
  bounds = cn_affine_simplest(arena, bounds);
  if (bounds.operands.count) bounds = drop_loose_bounds(arena, bounds, is_upper);
  return cn_affine_canonical(arena, cn_affine_drop_repeats(arena, bounds));
}

cn_applied_map cn_affine_simplest_condition(cn_arena *arena, const cn_op *branch) {
  cn_applied_map condition = cn_applied_map_of(branch);
  if (cn_affine_has_applied_operand(condition)) condition = cn_affine_compose(arena, condition);
  return cn_affine_canonical(arena, condition);
}
