// A loop's batch is a set of dimensions, at most one of each tensor, along which nothing in the loop mixes
// elements. Threads can then each run the whole loop on a part of it, and need not meet between turns. If the
// turns depend on no earlier ones, as in `lax.map`, they are the batch.
#ifndef CN_BATCHES_H
#define CN_BATCHES_H
#include "ir/op.h"
#include "support/target.h"

// A dimension of a tensor in the loop. Those that must be cut alike form a tree, whose root speaks for all.
typedef struct cn_axis {
  struct cn_axis *parent; // Null at a root.
  int64_t divisor;        // The number of parts must divide this.
} cn_axis;

typedef struct cn_loop_axes {
  cn_arena *arena;
  cn_op *loop;
  cn_op_list ops; // The loop and all in it, but for the bodies of reductions and the like.
  cn_map axes;    // By a value from inside the loop, or by one use of a value from outside.
} cn_loop_axes;

// axes.c
// Returns false if the loop has effects, or shapes that are not static.
bool cn_find_loop_axes(cn_arena *arena, cn_op *loop, cn_loop_axes *out_axes);
// The axes of a result or an argument, or null if it has none.
cn_axis *cn_axes_of(const cn_loop_axes *axes, const cn_value *value);
cn_axis *cn_axis_root(cn_axis *axis);
// Which dimension of the value, or of the operand, belongs to `batch`, or -1.
int64_t cn_batch_dimension(const cn_loop_axes *axes, const cn_axis *batch, const cn_value *value);
int64_t cn_operand_batch_dimension(const cn_loop_axes *axes, const cn_axis *batch, const cn_op *op,
                                   size_t position);

// masked.c
// If each element of `loop` stays as it is once its own test has failed, as under `vmap`, returns the
// reduction that asks whether any is left. A part of such a loop may stop before the others.
const cn_op *cn_test_of_masked_loop(cn_arena *arena, const cn_op *loop);

// choose.c
typedef struct cn_division {
  const cn_axis *batch; // Null for the turns.
  int64_t parts;        // Zero if the loop is best left whole.
} cn_division;

cn_division cn_choose_division(const cn_loop_axes *axes, bool by_turns, const cn_target *target);
#endif
