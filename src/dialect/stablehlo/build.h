// Shorthand for building StableHLO on tensors of static shape.
#ifndef CN_STABLEHLO_BUILD_H
#define CN_STABLEHLO_BUILD_H
#include "dialect/stablehlo/types.h"

// A tensor of integers, floats or complex numbers, each of which is `number`.
cn_value *cn_hlo_splat(cn_builder *builder, cn_type type, double number);
static inline cn_value *cn_hlo_like(cn_builder *builder, const cn_value *model, double number) {
  return cn_hlo_splat(builder, model->type, number);
}
// True if `value` is a constant whose elements are all one integer or float. Integers past 2^53 do not count.
bool cn_hlo_is_splat(const cn_value *value, double *out_number);

// These three return `value` itself if there is nothing to do.
cn_value *cn_hlo_convert(cn_builder *builder, cn_value *value, cn_type element);
cn_value *cn_hlo_reshape(cn_builder *builder, cn_value *value, cn_i64s shape);
cn_value *cn_hlo_broadcast(cn_builder *builder, cn_value *value, cn_i64s shape, cn_i64s dimensions);

// The first `size` elements along one dimension.
cn_value *cn_hlo_prefix(cn_builder *builder, cn_arena *arena, cn_value *value, int64_t dimension,
                        int64_t size);
typedef cn_value *cn_hlo_combiner(cn_builder *builder, cn_value *a, cn_value *b);
cn_value *cn_hlo_reduce(cn_builder *builder, cn_arena *arena, cn_value *value, cn_value *start,
                        cn_i64s dimensions, cn_hlo_combiner *combine);
cn_value *cn_hlo_sum(cn_builder *builder, cn_arena *arena, cn_value *value, cn_i64s dimensions);
// Fills an empty region with a copy of the body of `function`, which must have one block.
void cn_hlo_copy_function(cn_builder *builder, cn_arena *arena, cn_region *region, const cn_op *function);

static inline bool cn_hlo_can_be_applied(const cn_op_def *def) {
  return def->dialect == &cn_stablehlo_dialect && def->traits & CN_COMMUTATIVE;
}
// The op that a one-input reduce applies to its two arguments, if its body is just that commutative op.
const cn_op *cn_hlo_applied_op(const cn_op *reduce);
#endif
