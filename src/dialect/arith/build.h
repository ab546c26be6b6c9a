// Shorthand for constants and for scalar ops that are chosen at run time.
#ifndef CN_ARITH_BUILD_H
#define CN_ARITH_BUILD_H
#include "dialect/arith/ops.h"

cn_value *cn_build_index(cn_builder *builder, int64_t value);
cn_value *cn_build_bool(cn_builder *builder, bool value);

// Each of these makes a splat if `type` is a vector or a tensor.
cn_value *cn_build_integer(cn_builder *builder, cn_type type, int64_t value);
cn_value *cn_build_float(cn_builder *builder, cn_type type, double value);
// An integer or a float, whichever `type` holds, with these bits.
cn_value *cn_build_bits(cn_builder *builder, cn_type type, uint64_t bits);
// Also takes a complex scalar type.
cn_value *cn_build_zero(cn_builder *builder, cn_type type);
// `scalar` is an integer or float attribute of `type`'s element type.
cn_value *cn_build_splat(cn_builder *builder, cn_type type, cn_attr scalar);

// The constant that leaves the other operand as it is, for a commutative op of arith.
cn_value *cn_build_identity(cn_builder *builder, cn_op_id id, cn_type type);

// The attribute of a scalar constant, or the one element of a splat of integers or floats. Otherwise null.
cn_attr cn_splat_scalar(const cn_value *value);

// Any op, of any dialect, that needs no attribute and whose one result type follows from its operands.
cn_value *cn_build_op(cn_builder *builder, cn_op_id id, cn_values operands);
// The same for an op of one operand that must be told its result type.
cn_value *cn_build_cast(cn_builder *builder, cn_op_id id, cn_type type, cn_value *operand);
#endif
