// The one generic behind both dot_general and convolution.
#ifndef CN_PRODUCT_H
#define CN_PRODUCT_H
#include "convert/stablehlo_to_linalg/lowering.h"

typedef struct cn_product {
  cn_value *factors[2];
  cn_attr maps[2];
  cn_i64s extents;
  size_t parallel_count; // The first loops, which are the result's dimensions.
} cn_product;

// The sums, in the element type of op's result. The factors have the element types of its operands.
cn_value *cn_multiply_and_sum(cn_lowering *lowering, const cn_op *op, const cn_product *sum);
#endif
