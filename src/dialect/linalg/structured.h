// One view of the structured ops, and one way to build the two general ones, linalg.generic and
// linalg_ext.sweep. A named op (named.h) is a generic whose maps are implied; it has its body like any other.
//
// Both run a scalar body at each point of a box of loops, and hand it one element of each input, chosen by
// that input's indexing map. They differ in their outputs:
//
// - A generic's outputs have maps too. The body gets each one's current element and yields the new one.
// - A sweep's outputs have none. The body gets each whole, reads and writes it anywhere with tensor.extract
//   and tensor.insert, and yields it. Each such tensor is used linearly (never again once it has been written
//   to), so it always updates in place. The loops that are not parallel run in order. A parallel loop
//   promises that no element written at one of its positions is read or written at another.
//   On memrefs a sweep has no outputs: its body loads and stores captured memrefs, and yields nothing.
//
// Either body may hold linalg.index, tensor.extract or memref.load on captured values, and scf ops.
#ifndef CN_STRUCTURED_H
#define CN_STRUCTURED_H
#include "dialect/mixed.h"
#include "ir/affine.h"

typedef struct cn_structured {
  bool is_sweep;
  cn_i64s extents; // One for each loop; CN_DYNAMIC where only an operand's size tells.
  uint64_t
      sequential; // Bit i is set if loop i is not parallel: a generic's reduction, a sweep's ordered loop.
  cn_values inputs, outputs;
  const cn_attr *maps; // For the inputs, then for a generic's outputs.
} cn_structured;

// A generic, a sweep or a named op. Not linalg.fill, which has no body, though cn_structured_read takes it.
bool cn_is_structured(const cn_op *op);
// What the body gets of an input: an element of a tensor or a memref, and anything else whole.
static inline cn_type cn_structured_element(cn_type input) {
  return input->kind == CN_TYPE_VECTOR ? input : cn_element_type(input);
}
// A loop's extent is the size of the operand dimensions that it indexes alone. Inputs that only lend a size
// are listed too. A loop may also run over just the start of a longer dimension, of size n. MLIR refuses a
// bare `d` for that, so the op has `d mod n`, which only these two functions see.
cn_structured cn_structured_read(cn_arena *arena, const cn_op *op);

// Each is the size of the first operand dimension that the loop indexes alone, as in MLIR.
cn_mixed_indices cn_build_extents(cn_builder *builder, const cn_structured *structured);

typedef struct cn_structured_body {
  cn_op *op;
  cn_builder builder;        // At the end of the body. Finish it with cn_linalg_yield_build.
  cn_values inputs, outputs; // The body's arguments for those that were asked for.
} cn_structured_body;

// Builds the op with an empty body. MLIR takes each loop's extent from an operand dimension that is indexed
// by that loop alone; where none has the extent, this appends an input that only lends its size and is never
// read.
cn_structured_body cn_structured_build(cn_builder *builder, const cn_structured *structured);
#endif
