// Reading, changing and starting affine's loops, branches and accesses.
#ifndef CN_AFFINE_LOOPS_H
#define CN_AFFINE_LOOPS_H
#include "dialect/affine/compose.h"

// ---- affine.for and affine.parallel

// All of the lower bounds, or all of the upper ones.
cn_applied_map cn_affine_bounds(const cn_op *loop, bool is_upper);
// Just those of one counter.
cn_applied_map cn_affine_bounds_of_counter(const cn_op *loop, cn_applied_map all, size_t counter,
                                           bool is_upper);
static inline cn_applied_map cn_affine_counter_bounds(const cn_op *loop, size_t counter, bool is_upper) {
  return cn_affine_bounds_of_counter(loop, cn_affine_bounds(loop, is_upper), counter, is_upper);
}
int64_t cn_affine_step(const cn_op *loop, size_t counter);
static inline size_t cn_affine_counter_count(const cn_op *loop) {
  return loop->id == CN_AFFINE_FOR ? 1 : cn_op_body(loop, 0)->arguments.count;
}
static inline cn_value *cn_affine_counter(const cn_op *loop) { return cn_argument(cn_op_body(loop, 0), 0); }
// The bounds of an affine.parallel must keep their number.
void cn_affine_set_bounds(cn_op *loop, cn_applied_map lower, cn_applied_map upper);
cn_applied_map cn_affine_constant_bound(cn_context *context, int64_t value);
// True if the map has one result, and that is a constant.
bool cn_affine_is_constant(cn_attr map, int64_t *out_value);
// Of an affine.for, if it is the same whatever the operands are.
bool cn_affine_trip_count(cn_arena *arena, const cn_op *loop, int64_t *out_count);
// An affine.for that carries nothing, with its yield in place.
cn_op *cn_build_affine_for(cn_builder *builder, cn_applied_map lower, cn_applied_map upper, int64_t step);

// How affine.parallel combines values, by the number in its `reductions`. Null is no such kind.
typedef struct cn_affine_reduction {
  const char *name;
  cn_op_id id; // Of arith.
} cn_affine_reduction;
const cn_affine_reduction *cn_affine_reduction_of(int64_t kind);
enum { CN_AFFINE_REDUCTION_COUNT = 16 };

// ---- Loads, stores and prefetches

static inline bool cn_is_affine_load(const cn_op *op) {
  return op->id == CN_AFFINE_LOAD || op->id == CN_AFFINE_VECTOR_LOAD;
}
static inline bool cn_is_affine_store(const cn_op *op) {
  return op->id == CN_AFFINE_STORE || op->id == CN_AFFINE_VECTOR_STORE;
}
static inline cn_value *cn_affine_memref(const cn_op *access) {
  return cn_operand(access, cn_is_affine_store(access));
}
static inline cn_applied_map cn_affine_subscripts(const cn_op *access) {
  return (cn_applied_map){access->attrs[0], cn_operand_group(access, 1 + cn_is_affine_store(access))};
}
// The memref before any casts between ranked types.
cn_value *cn_affine_uncast_memref(const cn_op *access);
void cn_affine_set_access(cn_op *access, cn_value *memref, cn_applied_map subscripts);
#endif
