// Slices: the turns of one loop nest that share elements with one turn of the outer loops of another.
//
// Slicing a producer by its consumer gives the work that each turn of the consumer needs. The other way
// round, it gives the turns of the consumer that depend on each turn of the producer.
#ifndef CN_AFFINE_SLICE_H
#define CN_AFFINE_SLICE_H
#include "analysis/affine/dependence.h"

// The counter takes `size` values in a row, from the one result of `first`.
typedef struct cn_sliced_loop {
  cn_op *loop;
  cn_applied_map first;
  int64_t size;
} cn_sliced_loop;

typedef struct cn_nest_slice {
  cn_op *nest;
  cn_op_list anchor;             // The loops of the other nest whose counters are given, outermost first.
  CN_LIST(cn_sliced_loop) loops; // The other loops of `nest` run in full.
} cn_nest_slice;

// `own` are accesses in `nest`, and `anchored` accesses inside the last loop of `anchor`. False if no two
// overlap.
bool cn_slice_nest(cn_arena *arena, cn_op *nest, cn_op_list own, cn_op_list anchor, cn_op_list anchored,
                   cn_nest_slice *out_slice);
// Null for a loop that runs in full.
const cn_sliced_loop *cn_sliced(const cn_nest_slice *slice, const cn_op *loop);
// In instance `own` of the nest, `op` runs as part of the slice for instance `anchor`.
void cn_require_in_slice(cn_iteration_space *space, const cn_nest_slice *slice, cn_instance own,
                         const cn_op *op, cn_instance anchor);
// Whether that may fail to be so in the space.
bool cn_may_leave_slice(cn_iteration_space space, const cn_nest_slice *slice, cn_instance own,
                        const cn_op *op, cn_instance anchor);
// Whether it is known that each turn of the nest lies in some slice.
bool cn_slices_cover_nest(cn_arena *arena, const cn_nest_slice *slice);

// The variables for the values that all instances share, and for the counters of these loops in one instance.
uint64_t cn_outer_variables(cn_iteration_space *space, cn_instance instance, cn_op_list loops);
// The map that computes a form of such variables.
cn_applied_map cn_form_map(const cn_iteration_space *space, cn_context *context, cn_linear_form form);
#endif
