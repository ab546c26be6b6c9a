// What the patterns on vectors share with vector-legalize and with vectorization.
#ifndef CN_VECTOR_PATTERNS_H
#define CN_VECTOR_PATTERNS_H
#include "dialect/transform/pattern_sets.h"
#include "dialect/vector/build.h"

// The canonicalization of transfers alone.
cn_patterns cn_simplify_transfers_patterns(void);

// A read or a write like this one whose vector has the order of the base's dimensions, and no repeats.
// Broadcasts and transposes make up the difference. The first returns the vector in its old shape.
cn_value *cn_build_ordered_read(cn_arena *arena, cn_builder *builder, cn_transfer read, cn_op **out_read);
cn_op *cn_build_ordered_write(cn_arena *arena, cn_builder *builder, cn_transfer write);

// A reduction or a product, as loops over the elements of its operands.
typedef struct cn_contraction {
  cn_i64s extents;
  uint64_t reduced;
  int64_t kind;
  size_t input_count;        // Two inputs are multiplied.
  cn_value *inputs[2], *acc; // `acc` may be null.
  cn_i64s input_loops[2], result_loops;
} cn_contraction;
// Of vector.contract, outerproduct, multi_reduction or reduction.
cn_contraction cn_contraction_of(cn_arena *arena, const cn_op *op);
// Makes a sum of one input, if that is a product, a sum of the two factors.
bool cn_absorb_product(cn_contraction *contraction);
// Combines `acc`, which may be null, with a * b; sums of floats are fused.
cn_value *cn_build_multiply_add(cn_builder *builder, int64_t kind, cn_value *a, cn_value *b, cn_value *acc,
                                cn_op_id fused);
#endif
