// The parts of stablehlo-refine-shapes.
#ifndef CN_STABLEHLO_REFINE_H
#define CN_STABLEHLO_REFINE_H
#include "dialect/stablehlo/build.h"
#include "ir/symbol_table.h"

// The attribute of a function that says what to specialise it on. For each of the first arguments it lists a
// shape, as an array<i64>, or the value of an integer scalar.
#define CN_KNOWN_ARGUMENTS "stablehlo.known_arguments"

// The elements of a small integer tensor.
typedef struct cn_known {
  cn_i64s elements;
  uint64_t sources; // A bit for each argument of the function whose value went into them.
} cn_known;

typedef struct cn_refiner {
  cn_arena *arena;
  const cn_symbol_table *symbols;
  cn_map known;           // From values.
  cn_map written_types;   // From the values whose types have been refined.
  uint64_t sources_used;  // The arguments whose values the function now relies on.
  bool leaves_assertions; // Those that it cannot decide, for plan-chunk-dynamic to word as the program runs.
} cn_refiner;

void cn_set_known(cn_refiner *refiner, const cn_value *value, cn_known known);
// Records what is known of the result of `op`, whose type must be final.
void cn_evaluate_shape_op(cn_refiner *refiner, const cn_op *op);
// Gives the elements of `value`, if they are known, for the function to rely on.
bool cn_use_known(cn_refiner *refiner, const cn_value *value, cn_i64s *out_elements);

// Whether the op takes sizes as operands, so that it must be replaced before it can be lowered.
bool cn_takes_shapes(const cn_op *op);
// If enough is known, builds the static form of such an op before it, and gives that. It has not been
// verified.
cairn_status *cn_build_static_form(cn_refiner *refiner, cn_op *op, cn_op **out_op);
#endif
