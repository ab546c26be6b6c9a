// Shorthand for the commonest linalg ops. structured.h builds the rest.
#ifndef CN_LINALG_BUILD_H
#define CN_LINALG_BUILD_H
#include "dialect/linalg/ops.h"
#include "dialect/linalg/structured.h"

// Returns the filled tensor; for a memref, `destination` itself.
cn_value *cn_build_fill(cn_builder *builder, cn_value *scalar, cn_value *destination);
// A new tensor of this static shape that holds `scalar` everywhere.
cn_value *cn_build_filled(cn_builder *builder, cn_value *scalar, cn_i64s shape);

// Replaces a linalg.fill with the generic that does the same, and returns that.
cn_op *cn_generalize_fill(cn_op *fill);

// A generic with one parallel loop for each dimension of the outputs. Each input has the outputs' shape, or
// has no dimensions.
cn_structured_body cn_elementwise_begin(cn_builder *builder, cn_values inputs, cn_values outputs);
#endif
