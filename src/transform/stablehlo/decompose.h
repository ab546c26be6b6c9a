// The parts of stablehlo-decompose. Each builds what stands for the results of one op, whose shapes are
// static. One that cannot builds nothing and returns no values, and the op is reported when it reaches the
// lowering.
#ifndef CN_STABLEHLO_DECOMPOSE_H
#define CN_STABLEHLO_DECOMPOSE_H
#include "dialect/stablehlo/build.h"
#include "ir/symbol_table.h"

typedef struct cn_decomposer {
  cn_builder *builder;
  cn_arena *arena;
  const cn_symbol_table *symbols;
} cn_decomposer;

typedef cn_values cn_decomposition(const cn_decomposer *decomposer, const cn_op *op);
cn_decomposition cn_decompose_batch_norm, cn_decompose_einsum, cn_decompose_ragged_dot, cn_decompose_scan,
    cn_decompose_custom_call;

static inline cn_values cn_decomposed(const cn_decomposer *decomposer, cn_values values) {
  return cn_values_join(decomposer->arena, values, CN_NO_VALUES);
}

// Tensors of static shape that are not quantized.
bool cn_are_plain(cn_values values);
// For a new op made from the parts of a custom call or a composite, which nothing has checked. Erases the op
// unless it verifies.
bool cn_keep_if_valid(cn_arena *arena, cn_op *op);
// The results of the CHLO op called `name`, if it has the operands and results of `op`, a composite or a
// custom call that wraps it. `attributes` is a dictionary, or null.
cn_values cn_unwrap_chlo(cn_builder *builder, cn_arena *arena, const cn_op *op, cairn_text name,
                         cn_attr attributes);
// Whether a custom call of one operand and one result is known to be elementwise.
bool cn_keeps_shape(const cn_op *call);
// The one function among a custom call's called_computations, if it is defined and has one block.
const cn_op *cn_called_computation(const cn_symbol_table *symbols, const cn_op *call);
#endif
