#include "ir/affine.h"

cn_attr cn_affine_map(cn_context *context, size_t dimension_count, size_t symbol_count, cn_attrs results) {
  int64_t counts = (int64_t)(dimension_count | (uint64_t)symbol_count << 32);
  return cn_attr_get(
      context, &(struct cn_attr_storage){.kind = CN_ATTR_AFFINE_MAP, .integer = counts, .children = results});
}

cn_attr cn_affine_with_results(cn_attr old, size_t dimension_count, size_t symbol_count, cn_attrs results) {
  struct cn_attr_storage affine = *cn_affine_map(old->context, dimension_count, symbol_count, results);
  affine.kind = old->kind;
  affine.data = old->data;
  return cn_attr_get(old->context, &affine);
}

cn_attr cn_projection_map(cn_context *context, size_t dimension_count, cn_i64s dimensions) {
  cn_arena_mark mark = cn_arena_here(&context->scratch);
  cn_attr *results = CN_NEW(&context->scratch, cn_attr, dimensions.count);
  for (size_t i = 0; i < dimensions.count; i++) {
    int64_t dimension = dimensions.items[i];
    results[i] = cn_affine_leaf(context, dimension < 0 ? CN_AFFINE_CONSTANT : CN_AFFINE_DIMENSION,
                                cn_max(dimension, 0));
  }
  cn_attr map = cn_affine_map(context, dimension_count, 0, (cn_attrs){results, dimensions.count});
  cn_arena_rewind(&context->scratch, mark);
  return map;
}

cn_attr cn_identity_map(cn_context *context, size_t dimension_count) {
  cn_arena_mark mark = cn_arena_here(&context->scratch);
  cn_attr map =
      cn_projection_map(context, dimension_count, cn_i64s_sequence(&context->scratch, dimension_count));
  cn_arena_rewind(&context->scratch, mark);
  return map;
}

cn_i64s cn_result_dimensions(cn_arena *arena, cn_attr map) {
  cn_attrs results = map->children;
  int64_t *dimensions = CN_NEW(arena, int64_t, results.count);
  for (size_t i = 0; i < results.count; i++)
    dimensions[i] = results.items[i]->kind == CN_AFFINE_DIMENSION ? results.items[i]->integer : -1;
  return (cn_i64s){dimensions, results.count};
}

cn_linear_map cn_linear_map_make(cn_arena *arena, size_t dimension_count, size_t result_count) {
  return (cn_linear_map){dimension_count, result_count,
                         CN_NEW(arena, int64_t, (dimension_count + 1) * result_count)};
}

// Adds scale * expression to a row.
static bool add_expression(int64_t *row, size_t dimension_count, cn_attr expression, int64_t scale) {
  const cn_attr *operands = expression->children.items;
  switch (expression->kind) {
  case CN_AFFINE_DIMENSION: return cn_add_product(&row[expression->integer], scale, 1);
  case CN_AFFINE_CONSTANT: return cn_add_product(&row[dimension_count], scale, expression->integer);
  case CN_AFFINE_ADD:
    return add_expression(row, dimension_count, operands[0], scale) &&
           add_expression(row, dimension_count, operands[1], scale);
  case CN_AFFINE_MULTIPLY:
    return operands[1]->kind == CN_AFFINE_CONSTANT &&
           !__builtin_mul_overflow(scale, operands[1]->integer, &scale) &&
           add_expression(row, dimension_count, operands[0], scale);
  default: return false;
  }
}

bool cn_linear_map_read(cn_arena *arena, cn_attr map, cn_linear_map *out_map) {
  *out_map = cn_linear_map_make(arena, cn_affine_map_dimension_count(map), map->children.count);
  for (size_t i = 0; i < map->children.count; i++)
    if (!add_expression(cn_linear_row(*out_map, i), out_map->dimension_count, map->children.items[i], 1))
      return false;
  return true;
}

static cn_attr row_expression(cn_context *context, const int64_t *row, size_t dimension_count) {
  cn_attr sum = NULL;
  for (size_t i = 0; i < dimension_count; i++) {
    if (!row[i]) continue;
    cn_attr term = cn_affine_leaf(context, CN_AFFINE_DIMENSION, (int64_t)i);
    if (row[i] != 1)
      term = cn_affine_binary(CN_AFFINE_MULTIPLY, term, cn_affine_leaf(context, CN_AFFINE_CONSTANT, row[i]));
    sum = sum ? cn_affine_binary(CN_AFFINE_ADD, sum, term) : term;
  }
  if (sum && !row[dimension_count]) return sum;
  cn_attr constant = cn_affine_leaf(context, CN_AFFINE_CONSTANT, row[dimension_count]);
  return sum ? cn_affine_binary(CN_AFFINE_ADD, sum, constant) : constant;
}

cn_attr cn_linear_map_attr(cn_context *context, cn_linear_map map) {
  cn_arena_mark mark = cn_arena_here(&context->scratch);
  cn_attr *results = CN_NEW(&context->scratch, cn_attr, map.result_count);
  for (size_t i = 0; i < map.result_count; i++)
    results[i] = row_expression(context, cn_linear_row(map, i), map.dimension_count);
  cn_attr attr = cn_affine_map(context, map.dimension_count, 0, (cn_attrs){results, map.result_count});
  cn_arena_rewind(&context->scratch, mark);
  return attr;
}

cn_linear_map cn_linear_map_compose(cn_arena *arena, cn_linear_map outer, cn_linear_map inner) {
  cn_linear_map composed = cn_linear_map_make(arena, inner.dimension_count, outer.result_count);
  for (size_t result = 0; result < outer.result_count; result++) {
    const int64_t *weights = cn_linear_row(outer, result);
    int64_t *row = cn_linear_row(composed, result);
    row[inner.dimension_count] = weights[outer.dimension_count];
    for (size_t middle = 0; middle < outer.dimension_count; middle++)
      for (size_t i = 0; weights[middle] && i <= inner.dimension_count; i++)
        row[i] += weights[middle] * cn_linear_row(inner, middle)[i];
  }
  return composed;
}

bool cn_linear_map_equal(cn_linear_map a, cn_linear_map b) {
  size_t count = (a.dimension_count + 1) * a.result_count;
  return a.dimension_count == b.dimension_count && a.result_count == b.result_count &&
         cn_i64s_equal((cn_i64s){a.rows, count}, (cn_i64s){b.rows, count});
}

int64_t cn_linear_pure_dimension(cn_linear_map map, size_t result) {
  const int64_t *row = cn_linear_row(map, result);
  int64_t found = -1;
  for (size_t i = 0; i < map.dimension_count; i++) {
    if (!row[i]) continue;
    if (row[i] != 1 || found >= 0) return -1;
    found = (int64_t)i;
  }
  return row[map.dimension_count] ? -1 : found;
}
