// What the rewrites of tensors and memrefs share: types that say more or less, and the casts between them.
#ifndef CN_CASTS_H
#define CN_CASTS_H
#include "dialect/mixed.h"
#include "ir/rewrite.h"

// Whether `type` has every static size, stride and offset that `other` has. Both must be ranked.
bool cn_says_as_much(cn_type type, cn_type other);
// The operand of the tensor.cast or memref.cast that gives `value`, if that cast only forgets. Else `value`.
cn_value *cn_uncast(cn_value *value);
// A tensor.cast or a memref.cast, or `value` itself if it has the type.
cn_value *cn_build_shaped_cast(cn_builder *builder, cn_type type, cn_value *value);
// Replaces the op's one result by `value`, through a cast if need be. Returns true, as a pattern does.
bool cn_replace_through_cast(cn_rewriter *rewriter, cn_op *op, cn_value *value);
// A copy of an op that has one result, with other operands and another type. It takes the op's regions.
cn_value *cn_rebuild_with(cn_builder *builder, cn_op *op, cn_type type, cn_values operands);
// For an op whose operand group `group` is its result's dynamic sizes: moves those that are constants, and
// not negative, into the type.
bool cn_absorb_constant_sizes(cn_rewriter *rewriter, cn_op *op, size_t group);
// The operand whose new value `result` is, if its op is given destinations. Otherwise null.
cn_value *cn_destination_of(const cn_value *result);
// The operand among `sizes` that gives this dimension of `shape`, which is dynamic.
cn_value *cn_dynamic_size(cn_i64s shape, cn_values sizes, size_t dimension);
// The splat constant of `type` if `source` is a splat constant and `type` is static. Otherwise null.
cn_value *cn_fold_splat_source(cn_builder *builder, const cn_value *source, cn_type type);
#endif
