// Prefetches, for large operands that a nest reads in short pieces of many rows, which hardware does not
// follow. They are ops in the body; the vectorizer keeps one for each cache line.
#include "dialect/arith/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/build.h"
#include "dialect/memref/ops.h"
#include "transform/tile/kernel.h"

// As memref.prefetch has them.
enum { INTO_SECOND_CACHE = 2, INTO_FIRST_CACHE = 3 };
// Progress through a panel is counted in fixed point.
enum { FRACTION_BITS = 24 };

static cn_value *add_scaled(cn_builder *builder, cn_value *sum, cn_value *value, int64_t scale) {
  return cn_arith_addi_build(builder, sum,
                             cn_arith_muli_build(builder, value, cn_build_index(builder, scale)));
}

// Where the body's current point lies in `source`, counting only the loops in `loops`.
static cn_value *position_in(cn_builder *builder, const cn_nest *nest, const cn_nest_operand *source,
                             uint64_t loops) {
  cn_value *position = cn_build_index(builder, source->offset);
  if (source->dynamic_offset) position = cn_arith_addi_build(builder, position, source->dynamic_offset);
  for (size_t loop = 0; loop < nest->loop_count; loop++)
    if (cn_loop_is_in(loops, loop) && source->strides[loop])
      position =
          add_scaled(builder, position, cn_linalg_index_build(builder, (int64_t)loop), source->strides[loop]);
  return position;
}

static void build_prefetch(cn_op *op, cn_builder *inside, cn_value *base, cn_value *position,
                           int64_t locality) {
  cn_builder outside = cn_builder_before(op);
  cn_mixed_index size = {.constant = cn_element_count(base->type)};
  cn_value *flat = cn_build_reinterpret_cast(&outside, base, (cn_mixed_index){0}, &size, CN_I64S(1));
  cn_memref_prefetch_build(inside, flat, CN_VALUES(position), false, locality, true);
}

// The second cache keeps more requests in flight, but loads from it wait longer. Only narrow elements that
// are widened to the longest vectors gain by that trade.
static int64_t stream_locality(const cn_value *base, const cn_target *target) {
  bool is_narrow = cn_element_bytes(base->type) < (int64_t)sizeof(float);
  return is_narrow && target->vector_bytes >= CN_CACHE_LINE ? INTO_SECOND_CACHE : INTO_FIRST_CACHE;
}

void cn_prefetch_stream(const cn_nest *nest, const cn_nest_operand *ahead, const cn_target *target) {
  cn_builder builder = cn_builder_before(cn_op_body(nest->op, 0)->first);
  build_prefetch(nest->op, &builder, ahead->base, position_in(&builder, nest, ahead, UINT64_MAX),
                 stream_locality(ahead->base, target));
}

// The loop whose points lie in different cache lines: the lanes if they are strided, else the innermost that
// is reduced.
static size_t far_loop(const cn_nest *nest, const cn_nest_operand *ahead, size_t vector_loop) {
  for (size_t loop = nest->loop_count; ahead->strides[vector_loop] == 1 && loop-- > 0;)
    if (nest->loops[loop].is_sequential && ahead->strides[loop]) return loop;
  return vector_loop;
}

// Each line is asked for during one stretch of the task. Asking for new lines at every turn is far slower
// than no prefetching: rows a power of two apart evict each other, and are fetched over and over.
void cn_prefetch_panel(const cn_nest *nest, const cn_nest_operand *ahead, cn_panel_pace pace) {
  cn_builder builder = cn_builder_before(cn_op_body(nest->op, 0)->first);
  cn_value *row = pace.step;
  int64_t row_count = pace.step_count;
  for (size_t loop = 0; loop < nest->loop_count; loop++) {
    if (ahead->strides[loop]) continue;
    row = add_scaled(&builder, cn_linalg_index_build(&builder, (int64_t)loop), row, nest->loops[loop].extent);
    row_count *= nest->loops[loop].extent;
  }
  size_t far = far_loop(nest, ahead, pace.vector_loop);
  int64_t scale = cn_divide_up((int64_t)1 << FRACTION_BITS, row_count);
  cn_value *progress =
      cn_arith_muli_build(&builder, row, cn_build_index(&builder, scale * nest->loops[far].extent));
  if (far != pace.vector_loop)
    progress = add_scaled(&builder, progress, cn_linalg_index_build(&builder, (int64_t)far),
                          scale * pace.rows_together);
  cn_value *share = cn_arith_shrui_build(&builder, progress, cn_build_index(&builder, FRACTION_BITS));
  cn_value *position = position_in(&builder, nest, ahead, ~cn_loop_bit(far));
  build_prefetch(nest->op, &builder, ahead->base, add_scaled(&builder, position, share, ahead->strides[far]),
                 INTO_SECOND_CACHE);
}
