// A merge sort for GPUs, in which each element of each pass has a thread. A thread finds by bisection how
// many of the elements ahead of its place come from the left run, and so which one is its own.
#include "convert/stablehlo_to_linalg/sort.h"

// A thread sorts a shorter line sooner by itself. Positions, and sums of two, are i32.
enum { SHORTEST_LINE = 33, LONGEST_LINE = 1 << 29 };

typedef struct merge {
  cn_lowering *lowering;
  const cn_block *comparator;
  cn_values lines;
  size_t dimension;
  cn_value **indices;
  cn_value *left, *left_count, *right, *right_count; // The two runs.
  cn_value *rank;                                    // The thread's place in their merger.
} merge;

bool cn_sorts_in_parallel(const cn_lowering *lowering, int64_t length) {
  return lowering->is_for_gpu && length >= SHORTEST_LINE && length <= LONGEST_LINE;
}

static cn_value *number(cn_builder *builder, int64_t value) {
  return cn_build_integer(builder, builder->context->i32, value);
}

static cn_value *is_less(cn_builder *builder, cn_value *a, cn_value *b) {
  return cn_arith_cmpi_build(builder, a, b, CN_ARITH_CMPI_PREDICATE_SLT);
}

static cn_value **read_run(const merge *self, cn_builder *builder, cn_value *run, cn_value *offset) {
  cn_value *last = number(builder, cn_shape(self->lines.items[0]).items[self->dimension] - 1);
  cn_value *position = cn_arith_minsi_build(builder, cn_arith_addi_build(builder, run, offset), last);
  self->indices[self->dimension] = cn_arith_index_cast_build(builder, builder->context->index, position);
  cn_value **elements = CN_NEW(self->lowering->arena, cn_value *, self->lines.count);
  for (size_t i = 0; i < self->lines.count; i++)
    elements[i] = cn_read(builder, self->lines.items[i], self->indices);
  return elements;
}

static cn_value *count_lefts(const merge *self, cn_builder *outer) {
  cn_value *fewest = cn_arith_subi_build(outer, self->rank, self->right_count);
  fewest = cn_arith_maxsi_build(outer, fewest, number(outer, 0));
  cn_value *most = cn_arith_minsi_build(outer, self->rank, self->left_count);
  cn_while loop = cn_while_begin(outer, CN_TYPES(most->type, most->type), CN_VALUES(fewest, most));
  cn_values bounds = loop.before.block->arguments;
  cn_scf_condition_build(&loop.before, is_less(&loop.before, bounds.items[0], bounds.items[1]), bounds);

  cn_builder *builder = &loop.after;
  bounds = builder->block->arguments;
  cn_value *one = number(builder, 1);
  cn_value *middle =
      cn_arith_shrui_build(builder, cn_arith_addi_build(builder, bounds.items[0], bounds.items[1]), one);
  cn_value *next = cn_arith_addi_build(builder, middle, one);
  cn_value **left = read_run(self, builder, self->left, middle);
  cn_value **right = read_run(self, builder, self->right, cn_arith_subi_build(builder, self->rank, next));
  cn_value *is_enough = cn_comes_before(self->lowering, builder, self->comparator, right, left);
  fewest = cn_emit_choice(builder, is_enough, bounds.items[0], next);
  cn_scf_yield_build(builder, CN_VALUES(fewest, cn_emit_choice(builder, is_enough, middle, bounds.items[1])));
  return cn_result(loop.op, 0);
}

static cn_values write_own_element(const merge *self, cn_builder *builder, cn_values outputs) {
  cn_value *place = self->indices[self->dimension];
  cn_value *lefts = count_lefts(self, builder), *rights = cn_arith_subi_build(builder, self->rank, lefts);
  cn_value **left = read_run(self, builder, self->left, lefts),
           **right = read_run(self, builder, self->right, rights);
  cn_value *right_wins = cn_comes_before(self->lowering, builder, self->comparator, right, left);
  right_wins = cn_emit_both(builder, is_less(builder, rights, self->right_count), right_wins);
  cn_value *left_is_done = cn_arith_cmpi_build(builder, lefts, self->left_count, CN_ARITH_CMPI_PREDICATE_SGE);
  cn_value *takes_right = cn_arith_ori_build(builder, left_is_done, right_wins);
  self->indices[self->dimension] = place;
  for (size_t i = 0; i < outputs.count; i++)
    left[i] = cn_write(builder, cn_emit_choice(builder, takes_right, right[i], left[i]), outputs.items[i],
                       self->indices);
  return (cn_values){left, outputs.count};
}

// Merges pairs of runs of `width` elements, of which only the first `kept` are there, before and after.
static cn_values merge_pass(merge *self, cn_value *width, int64_t kept) {
  cn_lowering *lowering = self->lowering;
  cn_i64s shape = cn_shape(self->lines.items[0]);
  cn_values outputs = cn_empties(lowering, cn_types_of(lowering->arena, self->lines));
  cn_structured_body body = cn_sweep_begin(lowering, shape, CN_NO_VALUES, CN_NO_ATTRS, outputs);
  cn_builder *builder = &body.builder;
  self->indices = cn_loop_indices(lowering, &body, shape);
  cn_value *place = cn_arith_index_cast_build(builder, width->type, self->indices[self->dimension]);
  cn_value *length = number(builder, shape.items[self->dimension]),
           *span = cn_arith_addi_build(builder, width, width);
  self->rank = cn_arith_andi_build(builder, place, cn_arith_subi_build(builder, span, number(builder, 1)));
  self->left = cn_arith_subi_build(builder, place, self->rank);
  self->right = cn_arith_minsi_build(builder, cn_arith_addi_build(builder, self->left, width), length);
  cn_value *most = cn_arith_minsi_build(builder, width, number(builder, kept));
  self->left_count = cn_arith_minsi_build(builder, cn_arith_subi_build(builder, length, self->left), most);
  self->right_count = cn_arith_minsi_build(builder, cn_arith_subi_build(builder, length, self->right), most);
  cn_value *is_kept =
      kept < shape.items[self->dimension] ? is_less(builder, self->rank, number(builder, kept)) : NULL;
  cn_if branch = cn_branch_begin(builder, is_kept, cn_types_of(lowering->arena, outputs));
  return cn_structured_end(
      &body, cn_branch_end(&branch, write_own_element(self, &branch.then_body, body.outputs), body.outputs));
}

cn_values cn_parallel_sort(cn_lowering *lowering, cn_values operands, size_t dimension,
                           const cn_block *comparator, int64_t kept) {
  int64_t pass_count = 64 - __builtin_clzll((uint64_t)cn_shape(operands.items[0]).items[dimension] - 1);
  cn_builder outer = lowering->builder;
  cn_for passes = cn_loop_begin_counted(&outer, pass_count, operands);
  cn_builder *builder = &lowering->builder;
  *builder = passes.body;
  cn_value *exponent = cn_arith_index_cast_build(builder, lowering->context->i32, passes.counter);
  merge self = {
      .lowering = lowering, .comparator = comparator, .lines = passes.carried, .dimension = dimension};
  cn_values merged = merge_pass(&self, cn_arith_shli_build(builder, number(builder, 1), exponent), kept);
  *builder = outer;
  return cn_loop_end(&passes, merged);
}

cn_values cn_parallel_sort_keys(cn_lowering *lowering, cn_value *keys, size_t dimension, int64_t kept) {
  cn_value *positions =
      cn_counting(lowering, cn_type_with_element(keys->type, lowering->context->i32), dimension);
  return cn_parallel_sort(lowering, CN_VALUES(keys, positions), dimension, NULL, kept);
}
