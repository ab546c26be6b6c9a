// The rules of stablehlo-simplify. Each returns a value to stand for the op's one result, or null, having
// built nothing. They see only ops on plain tensors of static shape, and each leaves fewer or cheaper ops.
#ifndef CN_STABLEHLO_SIMPLIFY_H
#define CN_STABLEHLO_SIMPLIFY_H
#include "dialect/stablehlo/build.h"

cn_value *cn_simplify_movement(cn_builder *builder, cn_arena *arena, const cn_op *op);
cn_value *cn_simplify_arithmetic(cn_builder *builder, const cn_op *op);
#endif
