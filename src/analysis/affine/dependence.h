// Which executions of affine loads and stores touch the same element.
#ifndef CN_DEPENDENCE_H
#define CN_DEPENDENCE_H
#include "analysis/affine/polyhedron.h"
#include "dialect/affine/loops.h"

// A set whose variables stand for values of the program. Start with `(cn_iteration_space){.set.arena =
// arena}`. A copy may be extended without changing the original.
typedef struct cn_iteration_space {
  cn_polyhedron set;
  struct cn_space_variable {
    const cn_value *value; // Null for a helper, such as a quotient.
    int instance;          // Zero for a value that all instances share.
  } variables[CN_MAX_VARIABLES];
} cn_iteration_space;

// One execution of the ops inside `root`. Each number, from one, has its own counters for `root` and the
// loops in it.
typedef struct cn_instance {
  const cn_op *root;
  int number;
} cn_instance;

// A counter brings the bounds of its loop into the set.
cn_linear_form cn_value_form(cn_iteration_space *space, cn_instance instance, const cn_value *value);
cn_linear_form cn_result_form(cn_iteration_space *space, cn_instance instance, cn_applied_map applied,
                              size_t result);
// Adds the conditions under which `op` runs.
void cn_require_execution(cn_iteration_space *space, cn_instance instance, const cn_op *op);
// Both accesses run and may touch one element. False if they never can, whatever the counters are.
bool cn_require_overlap(cn_iteration_space *space, cn_instance first, const cn_op *a, cn_instance second,
                        const cn_op *b);
// Whether, as a sequence, the counters of the first `count` loops may be less in the first instance.
bool cn_may_come_first(cn_iteration_space space, cn_instance first, cn_instance second, cn_op_list loops,
                       size_t count);

// The buffer of which a memref is a view, as far as ops tell. Different arguments count as different buffers.
const cn_value *cn_viewed_buffer(const cn_value *memref);
// Appends the affine loads and stores inside `root`. Returns false if some other op there touches memory.
bool cn_collect_accesses(cn_arena *arena, const cn_op *root, cn_op_list *accesses);
// The affine.for ops around `op`, from `root` inward.
cn_op_list cn_loops_around(cn_arena *arena, const cn_op *op, const cn_op *root);
static inline bool cn_accesses_conflict(const cn_op *a, const cn_op *b) {
  return (cn_is_affine_store(a) || cn_is_affine_store(b)) &&
         cn_viewed_buffer(cn_affine_memref(a)) == cn_viewed_buffer(cn_affine_memref(b));
}
// Whether one turn of the affine.for writes an element that another turn reads or writes.
cn_answer cn_loop_carries_dependence(cn_arena *arena, const cn_op *loop);
#endif
