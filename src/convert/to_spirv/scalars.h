// Arithmetic on scalars and short vectors in SPIR-V's terms.
#ifndef CN_TO_SPIRV_SCALARS_H
#define CN_TO_SPIRV_SCALARS_H
#include "dialect/spirv/types.h"

// Replaces an op of arith or math that Vulkan lacks, or defines more loosely, by others of those dialects,
// which it builds in front of the op. Returns false if the op stays.
bool cn_expand_for_spirv(cn_op *op);
// x * y + z with one rounding, from ops that each round.
cn_value *cn_build_unfused_fma(cn_builder *builder, cn_value *x, cn_value *y, cn_value *z);

// Builds what an op of arith or math becomes, given its converted operands and the converted type of its
// results. Returns false if SPIR-V has no such instruction. `out_results` has room for two.
bool cn_spirv_convert_scalar(cn_builder *builder, const cn_op *op, cn_values operands, cn_type type,
                             cn_value **out_results);

// Each of these two makes a splat if `type` is a vector.
cn_value *cn_spirv_bits(cn_builder *builder, cn_type type, uint64_t bits);
// Extends or truncates an integer or a boolean, or leaves it as it is.
cn_value *cn_spirv_resize(cn_builder *builder, cn_value *value, cn_type type, bool is_signed);
// The constant of `type` whose elements have the bits of those of `value`. Null unless that holds numbers.
cn_value *cn_spirv_constant_like(cn_builder *builder, cn_attr value, cn_type type);
cn_value *cn_spirv_part(cn_builder *builder, cn_value *composite, int64_t position);
#endif
