// A bottom-up merge sort of each line, for any comparator.
//
// Each operand has a work tensor [lines, 2, length], between whose halves the passes alternate. The loop
// bounds do not depend on the data, and a merge step has no branch.
#include "convert/stablehlo_to_linalg/sort.h"

typedef struct sorting {
  cn_lowering *lowering;
  const cn_block *comparator;
  size_t count; // Of operands.
  int64_t length;
  cn_value *line;
} sorting;

cn_value *cn_comes_before(cn_lowering *lowering, cn_builder *builder, const cn_block *comparator,
                          cn_value *const *a, cn_value *const *b) {
  if (!comparator) return cn_arith_cmpi_build(builder, a[0], b[0], CN_ARITH_CMPI_PREDICATE_ULT);
  size_t count = comparator->arguments.count;
  cn_value **arguments = CN_NEW(lowering->arena, cn_value *, count);
  for (size_t i = 0; i < count; i++) arguments[i] = (i % 2 ? b : a)[i / 2];
  return cn_inline_scalar_region(lowering, builder, comparator, (cn_values){arguments, count}).items[0];
}

static cn_value **read_work(const sorting *sort, cn_builder *builder, cn_values work, cn_value *half,
                            cn_value *position) {
  cn_value *indices[] = {sort->line, half, cn_index_at_most(builder, position, sort->length - 1)};
  cn_value **elements = CN_NEW(sort->lowering->arena, cn_value *, sort->count);
  for (size_t i = 0; i < sort->count; i++) elements[i] = cn_read(builder, work.items[i], indices);
  return elements;
}

// Merges the two runs of `width` elements that start at `first`, into the other half.
static cn_values merge_runs(const sorting *sort, cn_builder *outer, cn_values work, cn_value *half,
                            cn_value *first, cn_value *width) {
  cn_arena *arena = sort->lowering->arena;
  cn_value *other_half = cn_index_mirror(outer, half, 1);
  cn_value *middle = cn_index_at_most(outer, cn_index_sum(outer, first, width), sort->length);
  cn_value *end = cn_index_at_most(outer, cn_index_sum(outer, middle, width), sort->length);
  cn_for loop = cn_loop_begin(outer, first, end, cn_values_join(arena, work, CN_VALUES(first, middle)));
  cn_builder *builder = &loop.body;
  cn_value *left = loop.carried.items[sort->count];
  cn_value *right = loop.carried.items[sort->count + 1];
  cn_value **lefts = read_work(sort, builder, loop.carried, half, left);
  cn_value **rights = read_work(sort, builder, loop.carried, half, right);
  cn_value *left_is_done = cn_arith_cmpi_build(builder, left, middle, CN_ARITH_CMPI_PREDICATE_SGE);
  cn_value *right_remains = cn_arith_cmpi_build(builder, right, end, CN_ARITH_CMPI_PREDICATE_SLT);
  cn_value *right_wins = cn_emit_both(
      builder, right_remains, cn_comes_before(sort->lowering, builder, sort->comparator, rights, lefts));
  cn_value *takes_right = cn_arith_ori_build(builder, left_is_done, right_wins);

  cn_value **next = cn_copy_values(sort->lowering, loop.carried);
  cn_value *place[] = {sort->line, other_half, loop.counter};
  for (size_t i = 0; i < sort->count; i++)
    next[i] = cn_write(builder, cn_emit_choice(builder, takes_right, rights[i], lefts[i]), next[i], place);
  next[sort->count] = cn_emit_choice(builder, takes_right, left, cn_index_offset(builder, left, 1));
  next[sort->count + 1] = cn_emit_choice(builder, takes_right, cn_index_offset(builder, right, 1), right);
  return cn_values_slice(cn_loop_end(&loop, (cn_values){next, loop.carried.count}), 0, sort->count);
}

static cn_values merge_passes(const sorting *sort, cn_builder *outer, cn_values work, int64_t pass_count) {
  cn_for passes = cn_loop_begin_counted(outer, pass_count, work);
  cn_builder *builder = &passes.body;
  cn_value *half = cn_index_remainder(builder, passes.counter, 2);
  cn_value *width = cn_arith_shli_build(builder, cn_build_index(builder, 1), passes.counter);
  cn_value *log_span = cn_index_offset(builder, passes.counter, 1);
  cn_value *last_pair = cn_arith_shrsi_build(builder, cn_build_index(builder, sort->length - 1), log_span);
  cn_for pairs = cn_loop_begin(builder, cn_build_index(builder, 0), cn_index_offset(builder, last_pair, 1),
                               passes.carried);
  cn_value *first = cn_arith_shli_build(&pairs.body, pairs.counter, log_span);
  cn_values merged = merge_runs(sort, &pairs.body, pairs.carried, half, first, width);
  return cn_loop_end(&passes, cn_loop_end(&pairs, merged));
}

// Sorts matrices [lines, length] along their rows.
static cn_values sort_rows(sorting *sort, cn_values matrices) {
  cn_lowering *lowering = sort->lowering;
  int64_t line_count = cn_shape(matrices.items[0]).items[0];
  cn_value **work = CN_NEW(lowering->arena, cn_value *, sort->count);
  for (size_t i = 0; i < sort->count; i++)
    work[i] =
        cn_empty(lowering, cn_type_with_shape(matrices.items[i]->type, CN_I64S(line_count, 2, sort->length)));
  cn_values span = {work, sort->count};
  cn_structured_body body = cn_sweep_begin(lowering, CN_I64S(line_count), CN_NO_VALUES, CN_NO_ATTRS, span);
  sort->line = cn_loop_indices(lowering, &body, CN_I64S(line_count))[0];

  cn_for copy = cn_loop_begin_counted(&body.builder, sort->length, body.outputs);
  cn_value *from[] = {sort->line, copy.counter};
  cn_value *to[] = {sort->line, cn_build_index(&copy.body, 0), copy.counter};
  for (size_t i = 0; i < sort->count; i++)
    work[i] = cn_write(&copy.body, cn_read(&copy.body, matrices.items[i], from), copy.carried.items[i], to);
  int64_t pass_count = 64 - __builtin_clzll((uint64_t)sort->length - 1);
  cn_values sorted =
      cn_structured_end(&body, merge_passes(sort, &body.builder, cn_loop_end(&copy, span), pass_count));

  cn_linear_map map = {
      .dimension_count = 2, .result_count = 3, .rows = (int64_t[]){1, 0, 0, 0, 0, pass_count % 2, 0, 1, 0}};
  for (size_t i = 0; i < sort->count; i++)
    work[i] = cn_copied(lowering, sorted.items[i], cn_linear_map_attr(lowering->context, map),
                        CN_I64S(line_count, sort->length));
  return span;
}

cn_values cn_merge_sort(cn_lowering *lowering, cn_values operands, size_t dimension,
                        const cn_block *comparator) {
  cn_i64s shape = cn_shape(operands.items[0]);
  if (cn_sorts_in_parallel(lowering, shape.items[dimension]))
    return cn_parallel_sort(lowering, operands, dimension, comparator, shape.items[dimension]);
  sorting sort = {.lowering = lowering,
                  .comparator = comparator,
                  .count = operands.count,
                  .length = shape.items[dimension]};
  int64_t outer = cn_i64s_product((cn_i64s){shape.items, dimension});
  int64_t inner = cn_i64s_product(shape) / outer / sort.length;
  cn_value **tensors = cn_copy_values(lowering, operands);
  for (size_t i = 0; i < sort.count; i++) {
    tensors[i] = cn_transposed(
        lowering, cn_reshaped(lowering, tensors[i], CN_I64S(outer, sort.length, inner)), CN_I64S(0, 2, 1));
    tensors[i] = cn_reshaped(lowering, tensors[i], CN_I64S(outer * inner, sort.length));
  }
  cn_values sorted = sort_rows(&sort, (cn_values){tensors, sort.count});
  for (size_t i = 0; i < sort.count; i++) {
    tensors[i] = sorted.items[i];
    tensors[i] = cn_transposed(
        lowering, cn_reshaped(lowering, tensors[i], CN_I64S(outer, inner, sort.length)), CN_I64S(0, 2, 1));
    tensors[i] = cn_reshaped(lowering, tensors[i], shape);
  }
  return (cn_values){tensors, sort.count};
}
