// Sorting and top-k. Every access stays in bounds whatever the comparator answers.
#include "convert/stablehlo_to_linalg/scalar.h"

// The largest k for which top-k inserts into a sorted list. Ascending input makes that k steps an element.
enum { MAX_INSERTION_K = 128 };

// A stable bottom-up merge sort of each line. Each operand has a work tensor [lines, 2, length], between
// whose halves the passes alternate. The loop bounds do not depend on the data, and a merge step has no
// branch.
typedef struct sorting {
  cn_lowering *lowering;
  const cn_block *comparator; // Null sorts the first operand from the largest down.
  bool is_unsigned;           // Of that operand.
  size_t count;               // Of operands.
  int64_t length;
  cn_value *line;
} sorting;

static cn_value *is_larger(cn_builder *builder, cn_value *a, cn_value *b, bool is_unsigned) {
  if (a->type->kind == CN_TYPE_FLOAT) {
    a = cn_total_order_key(builder, a);
    b = cn_total_order_key(builder, b);
  }
  return cn_arith_cmpi_build(builder, a, b,
                             is_unsigned ? CN_ARITH_CMPI_PREDICATE_UGT : CN_ARITH_CMPI_PREDICATE_SGT);
}

static cn_value *comes_before(const sorting *sort, cn_builder *builder, cn_value **a, cn_value **b) {
  if (!sort->comparator) return is_larger(builder, a[0], b[0], sort->is_unsigned);
  cn_value **arguments = CN_NEW(sort->lowering->arena, cn_value *, 2 * sort->count);
  for (size_t i = 0; i < sort->count; i++) {
    arguments[2 * i] = a[i];
    arguments[2 * i + 1] = b[i];
  }
  return cn_inline_scalar_region(sort->lowering, builder, sort->comparator,
                                 (cn_values){arguments, 2 * sort->count})
      .items[0];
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
  cn_value *middle = cn_index_at_most(outer, cn_index_add(outer, first, width), sort->length);
  cn_value *end = cn_index_at_most(outer, cn_index_add(outer, middle, width), sort->length);
  cn_for loop = cn_loop_begin(outer, first, end, cn_values_join(arena, work, CN_VALUES(first, middle)));
  cn_builder *builder = &loop.body;
  cn_value *left = loop.carried.items[sort->count];
  cn_value *right = loop.carried.items[sort->count + 1];
  cn_value **lefts = read_work(sort, builder, loop.carried, half, left);
  cn_value **rights = read_work(sort, builder, loop.carried, half, right);
  cn_value *left_is_done = cn_arith_cmpi_build(builder, left, middle, CN_ARITH_CMPI_PREDICATE_SGE);
  cn_value *right_remains = cn_arith_cmpi_build(builder, right, end, CN_ARITH_CMPI_PREDICATE_SLT);
  cn_value *right_wins = cn_emit_both(builder, right_remains, comes_before(sort, builder, rights, lefts));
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

// Sorts matrices [lines, length] along their rows, and returns the first `kept` columns.
static cn_values sort_rows(sorting *sort, cn_values matrices, int64_t kept) {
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
                        CN_I64S(line_count, kept));
  return span;
}

cn_values cn_lower_sort(cn_lowering *lowering, const cn_op *op) {
  cn_i64s shape = cn_shape(cn_operand(op, 0));
  int64_t dimension = cn_sort_dimension(op);
  sorting sort = {.lowering = lowering,
                  .comparator = cn_op_body(op, 0),
                  .count = op->operands.count,
                  .length = shape.items[dimension]};
  if (sort.length == 1) return op->operands;

  int64_t outer = cn_i64s_product((cn_i64s){shape.items, (size_t)dimension});
  int64_t inner = cn_i64s_product(shape) / outer / sort.length;
  cn_value **tensors = cn_copy_values(lowering, op->operands);
  for (size_t i = 0; i < sort.count; i++) {
    if (inner > 1)
      tensors[i] = cn_transposed(
          lowering, cn_reshaped(lowering, tensors[i], CN_I64S(outer, sort.length, inner)), CN_I64S(0, 2, 1));
    tensors[i] = cn_reshaped(lowering, tensors[i], CN_I64S(outer * inner, sort.length));
  }
  cn_values sorted = sort_rows(&sort, (cn_values){tensors, sort.count}, sort.length);
  for (size_t i = 0; i < sort.count; i++) {
    tensors[i] = sorted.items[i];
    if (inner > 1)
      tensors[i] = cn_transposed(
          lowering, cn_reshaped(lowering, tensors[i], CN_I64S(outer, inner, sort.length)), CN_I64S(0, 2, 1));
    tensors[i] = cn_reshaped(lowering, tensors[i], shape);
  }
  return (cn_values){tensors, sort.count};
}

// Puts `element`, from `position` in its line, into the sorted lists of values and positions. It starts at
// `slot`, whose old entry is dropped, and moves up past every smaller value.
static cn_values insert_sorted(const sorting *sort, cn_builder *outer, cn_values lists, cn_value *slot,
                               cn_value *element, cn_value *position) {
  cn_values state = cn_values_join(sort->lowering->arena, lists, CN_VALUES(slot));
  cn_while loop = cn_while_begin(outer, cn_types_of(sort->lowering->arena, state), state);

  cn_builder test = loop.before;
  slot = cn_argument(test.block, 2);
  cn_value *above[] = {
      sort->line, cn_arith_maxsi_build(&test, cn_index_offset(&test, slot, -1), cn_build_index(&test, 0))};
  cn_value *passes =
      is_larger(&test, element, cn_read(&test, cn_argument(test.block, 0), above), sort->is_unsigned);
  cn_value *has_room = cn_emit_test(&test, slot, CN_ARITH_CMPI_PREDICATE_SGT, 0);
  cn_scf_condition_build(&test, cn_emit_both(&test, has_room, passes), test.block->arguments);

  cn_builder step = loop.after;
  cn_value **next = cn_copy_values(sort->lowering, step.block->arguments);
  cn_value *to[] = {sort->line, next[2]};
  next[2] = cn_index_offset(&step, next[2], -1);
  cn_value *from[] = {sort->line, next[2]};
  for (size_t i = 0; i < 2; i++) next[i] = cn_write(&step, cn_read(&step, next[i], from), next[i], to);
  cn_scf_yield_build(&step, (cn_values){next, 3});

  cn_value *place[] = {sort->line, cn_result(loop.op, 2)};
  cn_value *values = cn_write(outer, element, cn_result(loop.op, 0), place);
  cn_value *number = cn_arith_index_cast_build(outer, lists.items[1]->type->element, position);
  return cn_keep(sort->lowering, CN_VALUES(values, cn_write(outer, number, cn_result(loop.op, 1), place)));
}

// Once the lists are full, most elements cost one comparison with the last entry.
static cn_values select_largest(sorting *sort, cn_value *matrix, int64_t k, cn_type position_type) {
  cn_lowering *lowering = sort->lowering;
  cn_i64s shape = CN_I64S(cn_shape(matrix).items[0], k);
  cn_value *lists[] = {cn_empty(lowering, cn_type_with_shape(matrix->type, shape)),
                       cn_empty(lowering, cn_tensor_type(shape, position_type))};
  cn_lines lines = cn_lines_begin(lowering, shape, 1, (cn_values){lists, 2});
  sort->line = lines.indices[0];
  cn_builder *outer = &lines.body.builder;

  cn_for fill = cn_loop_begin_counted(outer, k, lines.body.outputs);
  cn_value *element = cn_read(&fill.body, matrix, (cn_value *[]){sort->line, fill.counter});
  cn_values full =
      cn_loop_end(&fill, insert_sorted(sort, &fill.body, fill.carried, fill.counter, element, fill.counter));

  cn_value *last[] = {sort->line, cn_build_index(outer, k - 1)};
  cn_value *first = cn_build_index(outer, k);
  cn_for rest = cn_loop_begin(outer, first, cn_build_index(outer, sort->length), full);
  element = cn_read(&rest.body, matrix, (cn_value *[]){sort->line, rest.counter});
  cn_value *enters =
      is_larger(&rest.body, element, cn_read(&rest.body, rest.carried.items[0], last), sort->is_unsigned);
  cn_if branch = cn_branch_begin(&rest.body, enters, cn_types_of(lowering->arena, full));
  cn_values inserted = insert_sorted(sort, &branch.then_body, rest.carried, last[1], element, rest.counter);
  return cn_structured_end(&lines.body, cn_loop_end(&rest, cn_branch_end(&branch, inserted, rest.carried)));
}

cn_values cn_lower_top_k(cn_lowering *lowering, const cn_op *op) {
  cn_i64s shape = cn_shape(cn_result(op, 0));
  cn_type position_type = cn_result(op, 1)->type->element;
  int64_t k = shape.items[shape.count - 1];
  sorting sort = {.lowering = lowering,
                  .is_unsigned = cn_operand_is_unsigned(lowering, op, 0),
                  .count = 2,
                  .length = cn_shape(cn_operand(op, 0)).items[shape.count - 1]};
  cn_value *matrix =
      cn_reshaped(lowering, cn_operand(op, 0), CN_I64S(cn_i64s_product(shape) / k, sort.length));
  cn_values largest;
  if (k <= MAX_INSERTION_K) {
    largest = select_largest(&sort, matrix, k, position_type);
  } else {
    cn_value *positions = cn_counting(lowering, cn_type_with_element(matrix->type, position_type), 1);
    largest = sort_rows(&sort, CN_VALUES(matrix, positions), k);
  }
  cn_value *values = cn_reshaped(lowering, largest.items[0], shape);
  return cn_keep(lowering, CN_VALUES(values, cn_reshaped(lowering, largest.items[1], shape)));
}
