// StableHLO's elementwise ops on single elements, and the regions of reductions, sorts and scatters, which
// are made of them.
#ifndef CN_SCALAR_H
#define CN_SCALAR_H
#include "convert/stablehlo_to_linalg/lowering.h"

bool cn_has_scalar_form(const cn_op *op);
// One element of op's result, from the matching element of each operand.
cn_value *cn_lower_scalar(cn_lowering *lowering, cn_builder *builder, const cn_op *op, cn_values operands);

// CHLO's elementwise ops that have no twin in the math or complex dialect.
bool cn_is_special(const cn_op *op);
cn_value *cn_lower_special(cn_builder *builder, const cn_op *op, cn_values operands, bool is_unsigned);

// Refuses an op whose regions do more than scalar arithmetic and control flow.
cairn_status *cn_check_scalar_regions(cn_lowering *lowering, const cn_op *op);
// Emits such a region on scalars, with these arguments, as far as `op`. Returns op's operands.
cn_values cn_inline_scalar_operands(cn_lowering *lowering, cn_builder *builder, const cn_op *op,
                                    cn_values arguments);
static inline cn_values cn_inline_scalar_region(cn_lowering *lowering, cn_builder *builder,
                                                const cn_block *block, cn_values arguments) {
  return cn_inline_scalar_operands(lowering, builder, block->last, arguments);
}

// As stablehlo.convert. The flags tell whether the source and the result are unsigned.
cn_value *cn_scalar_convert(cn_builder *builder, cn_value *value, bool from_unsigned, cn_type type,
                            bool to_unsigned);
// The same where neither is.
static inline cn_value *cn_scalar_cast(cn_builder *builder, cn_value *value, cn_type type) {
  return cn_scalar_convert(builder, value, false, type, false);
}
// f32 for a narrower float, in which sums and compound functions would lose too much; else `type`.
cn_type cn_working_type(cn_type type);
// i32 or i64, whichever is the first to have room for the bits of `type`.
static inline cn_type cn_register_integer(cn_type type) {
  return type->width > 32 ? type->context->i64 : type->context->i32;
}
// The bits of a float, as an integer of the same width.
cn_value *cn_scalar_bits(cn_builder *builder, cn_value *value);
// An integer whose signed order is the total order of this float.
cn_value *cn_total_order_key(cn_builder *builder, cn_value *value);
cn_value *cn_scalar_reduce_precision(cn_builder *builder, cn_value *value, int64_t exponent_bits,
                                     int64_t mantissa_bits);

// Arithmetic on any element type, as StableHLO defines it. Integers are taken as signed.
cn_value *cn_scalar_add(cn_builder *builder, cn_value *a, cn_value *b);
cn_value *cn_scalar_subtract(cn_builder *builder, cn_value *a, cn_value *b);
cn_value *cn_scalar_multiply(cn_builder *builder, cn_value *a, cn_value *b);
cn_value *cn_scalar_divide(cn_builder *builder, cn_value *a, cn_value *b);
cn_value *cn_scalar_real(cn_builder *builder, cn_value *value);
cn_value *cn_scalar_imaginary(cn_builder *builder, cn_value *value);
#endif
