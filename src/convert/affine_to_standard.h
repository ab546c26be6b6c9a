// The part of lower-affine that other conversions share.
#ifndef CN_AFFINE_TO_STANDARD_H
#define CN_AFFINE_TO_STANDARD_H
#include "dialect/affine/compose.h"

// The least or the greatest of the map's results, in arith. Null if it divides by a constant that is not
// positive.
cn_value *cn_expand_affine_extreme(cn_arena *arena, cn_builder *builder, cn_applied_map applied,
                                   bool is_least);
#endif
