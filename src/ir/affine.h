// Affine maps, and their linear form, in which most passes work.
#ifndef CN_AFFINE_H
#define CN_AFFINE_H
#include "ir/attr.h"

// `kind` is a dimension, a symbol or a constant.
cn_attr cn_affine_leaf(cn_context *context, cn_attr_kind kind, int64_t value);
// Applies the local rules that MLIR applies to each new expression, so that both tools print the same.
cn_attr cn_affine_binary(cn_attr_kind kind, cn_attr left, cn_attr right);
static inline cn_attr cn_affine_dimension(cn_context *context, size_t position) {
  return cn_affine_leaf(context, CN_AFFINE_DIMENSION, (int64_t)position);
}
static inline cn_attr cn_affine_symbol(cn_context *context, size_t position) {
  return cn_affine_leaf(context, CN_AFFINE_SYMBOL, (int64_t)position);
}
static inline cn_attr cn_affine_constant(cn_context *context, int64_t value) {
  return cn_affine_leaf(context, CN_AFFINE_CONSTANT, value);
}
static inline cn_attr cn_affine_with_constant(cn_attr_kind kind, cn_attr left, int64_t right) {
  return cn_affine_binary(kind, left, cn_affine_constant(left->context, right));
}
static inline cn_attr cn_affine_add(cn_attr a, cn_attr b) { return cn_affine_binary(CN_AFFINE_ADD, a, b); }
static inline cn_attr cn_affine_multiply(cn_attr a, cn_attr b) {
  return cn_affine_binary(CN_AFFINE_MULTIPLY, a, b);
}
static inline cn_attr cn_affine_subtract(cn_attr a, cn_attr b) {
  return cn_affine_add(a, cn_affine_with_constant(CN_AFFINE_MULTIPLY, b, -1));
}
// False on overflow, and where the result is undefined.
bool cn_affine_evaluate(cn_attr_kind kind, int64_t left, int64_t right, int64_t *out_value);
bool cn_affine_has_dimension(cn_attr expression);
// Whether `leaf` occurs in an expression, a map or a set.
bool cn_affine_uses(cn_attr attr, cn_attr leaf);
// Whether it multiplies and divides only by constants.
bool cn_affine_is_pure(cn_attr expression);
// The largest number known to divide every value of the expression.
int64_t cn_affine_known_divisor(cn_attr expression);
// A null or missing replacement leaves its leaf as it is.
cn_attr cn_affine_substitute(cn_attr expression, cn_attrs dimensions, cn_attrs symbols);

cn_attr cn_affine_map(cn_context *context, size_t dimension_count, size_t symbol_count, cn_attrs results);
static inline size_t cn_affine_map_dimension_count(cn_attr map) { return (uint32_t)map->integer; }
static inline size_t cn_affine_map_symbol_count(cn_attr map) { return (uint64_t)map->integer >> 32; }

// A map or a set like `old`, with other counts and expressions.
cn_attr cn_affine_with_results(cn_attr old, size_t dimension_count, size_t symbol_count, cn_attrs results);

// The map whose result i is dimension dimensions[i], or the constant 0 where that is negative.
cn_attr cn_projection_map(cn_context *context, size_t dimension_count, cn_i64s dimensions);
cn_attr cn_identity_map(cn_context *context, size_t dimension_count);
// The dimension that each result is, or -1 for any other expression.
cn_i64s cn_result_dimensions(cn_arena *arena, cn_attr map);

// A matrix with one row for each result: a coefficient for each dimension, then a constant.
typedef struct cn_linear_map {
  size_t dimension_count, result_count;
  int64_t *rows;
} cn_linear_map;

static inline int64_t *cn_linear_row(cn_linear_map map, size_t result) {
  return map.rows + result * (map.dimension_count + 1);
}
// All zeros.
cn_linear_map cn_linear_map_make(cn_arena *arena, size_t dimension_count, size_t result_count);
// False if the map has symbols, divisions or remainders.
bool cn_linear_map_read(cn_arena *arena, cn_attr map, cn_linear_map *out_map);
cn_attr cn_linear_map_attr(cn_context *context, cn_linear_map map);
// x => outer(inner(x)).
cn_linear_map cn_linear_map_compose(cn_arena *arena, cn_linear_map outer, cn_linear_map inner);
bool cn_linear_map_equal(cn_linear_map a, cn_linear_map b);
// The dimension that this result is, unscaled and unshifted, or -1.
int64_t cn_linear_pure_dimension(cn_linear_map map, size_t result);
#endif
