// linalg-normalize: brings linalg and tensor ops, as people and exporters write them, to the forms that the
// lowering of StableHLO gives, so that the same passes make them fast. docs/architecture.md lists the forms.
#ifndef CN_NORMALIZE_H
#define CN_NORMALIZE_H
#include "convert/stablehlo_to_linalg/lowering.h"

// tensors.c. Builds what a tensor op with static shapes computes as structured ops. Null if the op should
// stay.
cn_value *cn_normalize_tensor_op(cn_lowering *lowering, const cn_op *op);
// softmax.c. Takes any shapes, and memrefs too, for which it returns the output.
cn_value *cn_decompose_softmax(cn_lowering *lowering, const cn_op *op);
// packing.c. Replaces a linalg.pack or a linalg.unpack, of any shapes.
cn_op *cn_packing_as_generate(cn_lowering *lowering, cn_op *op);
// generics.c. May replace the op.
void cn_normalize_generic(cn_lowering *lowering, cn_op *op);
#endif
