// Shorthand for the commonest linalg ops. structured.h builds the rest.
#ifndef CN_LINALG_BUILD_H
#define CN_LINALG_BUILD_H
#include "dialect/linalg/named.h"
#include "dialect/linalg/structured.h"

// Returns the filled tensor; for a memref, `destination` itself.
cn_value *cn_build_fill(cn_builder *builder, cn_value *scalar, cn_value *destination);
// A new tensor of this static shape that holds `scalar` everywhere.
cn_value *cn_build_filled(cn_builder *builder, cn_value *scalar, cn_i64s shape);

// The generic that does the same as a named op or a fill.
cn_op *cn_build_generalized(cn_builder *builder, const cn_op *op);
// Replaces a named op or a fill with that generic, and returns it. Any other op is returned as it is.
cn_op *cn_generalize(cn_op *op);
// The same for a fill, but the generic captures the scalar and has no input.
cn_op *cn_generalize_fill(cn_op *fill);

// A generic with one parallel loop for each dimension of the outputs. Each input has the outputs' shape, or
// has no dimensions.
cn_structured_body cn_elementwise_begin(cn_builder *builder, cn_values inputs, cn_values outputs);
#endif
