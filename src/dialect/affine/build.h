// Building index arithmetic as MLIR's transformations do: composed with the affine.apply ops that define the
// operands, and not built at all if it comes to a constant or to one of the operands.
#ifndef CN_AFFINE_BUILD_H
#define CN_AFFINE_BUILD_H
#include "dialect/affine/compose.h"
#include "dialect/mixed.h"

// `operands` has an item for each dimension of `map`, then for each symbol. The first takes one result.
cn_mixed_index cn_build_affine_apply(cn_builder *builder, cn_attr map, const cn_mixed_index *operands);
cn_mixed_index cn_build_affine_min(cn_builder *builder, cn_attr map, const cn_mixed_index *operands);
cn_mixed_index cn_build_affine_max(cn_builder *builder, cn_attr map, const cn_mixed_index *operands);
// Builds a CN_AFFINE_APPLY, CN_AFFINE_MIN or CN_AFFINE_MAX as it is given.
cn_value *cn_build_applied(cn_builder *builder, cn_op_id id, cn_applied_map applied);
// What such an op would come to, if that is a constant or an operand.
bool cn_affine_fold(cn_arena *arena, cn_op_id id, cn_applied_map applied, cn_mixed_index *out_index);
// Puts a constant for each result that the constant operands decide.
cn_attr cn_affine_fold_results(cn_arena *arena, cn_applied_map applied);
#endif
