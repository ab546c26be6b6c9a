// Shorthand for the scalar code inside a structured op's body: index arithmetic, branches and loops.
//
// Index arithmetic folds as it is built, so that callers need no special case for a stride of one or an
// offset of zero. The constants that this leaves unused go when the pass ends.
#ifndef CN_EMIT_H
#define CN_EMIT_H
#include "dialect/arith/build.h"
#include "dialect/scf/build.h"

// `number` as an integer, a float or a complex number, whichever `type` is.
cn_value *cn_emit_number(cn_builder *builder, cn_type type, double number);

cn_value *cn_index_sum(cn_builder *builder, cn_value *a, cn_value *b);
cn_value *cn_index_offset(cn_builder *builder, cn_value *index, int64_t offset);
cn_value *cn_index_scale(cn_builder *builder, cn_value *index, int64_t factor);
// These two take a non-negative index and a positive divisor.
cn_value *cn_index_divide(cn_builder *builder, cn_value *index, int64_t divisor);
cn_value *cn_index_remainder(cn_builder *builder, cn_value *index, int64_t divisor);
// last - index.
cn_value *cn_index_mirror(cn_builder *builder, cn_value *index, int64_t last);
cn_value *cn_index_at_most(cn_builder *builder, cn_value *index, int64_t limit);
// The position of `indices` in a row-major array of this shape.
cn_value *cn_index_linearize(cn_builder *builder, cn_value *const *indices, cn_i64s shape);
// Compares an integer or an index with a constant.
cn_value *cn_emit_test(cn_builder *builder, cn_value *value, int64_t predicate, int64_t constant);

// The integers from `first` up to, but not including, `end`.
typedef struct cn_range {
  int64_t first, end;
} cn_range;

// In the three functions below, a null condition is one that always holds.
cn_value *cn_emit_both(cn_builder *builder, cn_value *a, cn_value *b);
// Whether `index`, which is known to lie in `known`, lies in `wanted`. Emits no test that cannot fail.
cn_value *cn_emit_within(cn_builder *builder, cn_value *index, cn_range known, cn_range wanted);
cn_value *cn_emit_choice(cn_builder *builder, cn_value *condition, cn_value *if_true, cn_value *if_false);

// With a null condition there is no op, and `then_body` builds in place.
cn_if cn_branch_begin(cn_builder *builder, cn_value *condition, cn_types types);
cn_values cn_branch_end(cn_if *branch, cn_values then_values, cn_values else_values);

// Loops in steps of one. A counted one starts from zero.
cn_for cn_loop_begin(cn_builder *builder, cn_value *first, cn_value *end, cn_values state);
cn_for cn_loop_begin_counted(cn_builder *builder, int64_t count, cn_values state);
cn_values cn_loop_end(cn_for *loop, cn_values next_state);

// Enough for a 3x3 window, or for one side of a small matrix.
enum { CN_MAX_UNROLLED_STEPS = 9 };
// Returns the next state, in memory that outlives the call.
typedef cn_values cn_step(cn_builder *builder, cn_value *index, cn_values state, const void *data);
// Emits `step` for each index from `first` up to `end`: unrolled if those are close constants, else as a
// loop.
cn_values cn_emit_steps(cn_builder *builder, cn_value *first, cn_value *end, cn_values state, cn_step *step,
                        const void *data);
#endif
