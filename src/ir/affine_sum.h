// Affine expressions as sums of terms, the form in which equal expressions look equal.
//
// A term is a dimension, a symbol, or a local: a quotient by a constant, or any product, quotient or
// remainder of two expressions. A remainder by a constant is written with its quotient.
#ifndef CN_AFFINE_SUM_H
#define CN_AFFINE_SUM_H
#include "ir/affine.h"

// The terms of some sums, in order: dimensions, symbols, then the locals as they are met.
typedef struct cn_affine_terms {
  cn_arena *arena;
  size_t dimension_count, symbol_count;
  CN_LIST(cn_attr) locals;
} cn_affine_terms;

// Terms past `count` have a coefficient of zero.
typedef struct cn_affine_sum {
  int64_t *coefficients;
  size_t count;
  int64_t constant;
} cn_affine_sum;

// For the expressions of a map or a set.
cn_affine_terms cn_affine_terms_of(cn_arena *arena, cn_attr map);
// False on overflow, or if the expression divides by a constant that is not positive.
bool cn_affine_flatten(cn_affine_terms *terms, cn_attr expression, cn_affine_sum *out_sum);
cn_attr cn_affine_sum_expression(cn_context *context, const cn_affine_terms *terms, cn_affine_sum sum);
// Rewrites each expression of a map or a set as its sum, with the terms in MLIR's order.
cn_attr cn_affine_simplify(cn_arena *arena, cn_attr map);
#endif
