// Reductions over whole dimensions and over sliding windows. A window that slides in from outside to cover a
// whole dimension is how frameworks write a cumulative sum, and becomes a scan in linear time.
#include "convert/stablehlo_to_linalg/scalar.h"

// So few terms lose little in their own type, and then round just as other implementations do.
enum { MAX_NARROW_TERMS = 16 };
// A scan adds its terms strictly in order, so its error grows with their number. A longer one runs in f64.
enum { MAX_SINGLE_SCAN_TERMS = 4096 };

enum { ROW_CHUNKS = 32, LONG_ROW = 1024, FEW_ROWS = 8 };
// What one thread of a GPU runs along by itself, if lines are few; and how many are enough for longer ones.
enum { SCAN_CHUNK = 32, LONGEST_LONE_LINE = 128, ENOUGH_LINES = 1 << 14 };

typedef struct reduction {
  cn_lowering *lowering;
  const cn_op *op;
  size_t count; // Of inputs, and of results.
  // The reducer, if it is one plain op that is to be carried out in the wider type `accumulator`.
  const cn_op *widened;
  cn_type accumulator;
  cn_value **initial; // A scalar for each result, of the type in which it accumulates.
} reduction;

static bool starves_gpu(const cn_lowering *lowering, int64_t lines, int64_t length) {
  return lowering->is_for_gpu && length > (lines < ENOUGH_LINES ? LONGEST_LONE_LINE : MAX_SINGLE_SCAN_TERMS);
}

static cn_type accumulator_type(cn_type element, bool is_long_scan) {
  if (is_long_scan && element == element->context->f32) return element->context->f64;
  bool is_integer = element->kind == CN_TYPE_INTEGER && element->width > 1;
  return is_integer ? cn_register_integer(element) : cn_working_type(element);
}

const cn_op *cn_plain_reducer(const cn_block *region) {
  const cn_op *op = region->first;
  bool is_associative = op->id == CN_STABLEHLO_ADD || op->id == CN_STABLEHLO_MULTIPLY ||
                        op->id == CN_STABLEHLO_MAXIMUM || op->id == CN_STABLEHLO_MINIMUM ||
                        op->id == CN_STABLEHLO_AND || op->id == CN_STABLEHLO_OR || op->id == CN_STABLEHLO_XOR;
  if (!is_associative || region->arguments.count != 2) return NULL;
  bool joins_arguments = cn_operand(op, 0)->block == region && cn_operand(op, 1)->block == region &&
                         cn_operand(op, 0) != cn_operand(op, 1);
  return joins_arguments && cn_operand(region->last, 0) == cn_result(op, 0) ? op : NULL;
}

static const cn_op *narrow_reducer(const cn_op *op, int64_t term_count, cn_type accumulator) {
  const cn_op *plain = cn_plain_reducer(cn_op_body(op, 0));
  if (!plain || accumulator == cn_result(op, 0)->type->element) return NULL;
  bool rounds = plain->id == CN_STABLEHLO_ADD || plain->id == CN_STABLEHLO_MULTIPLY;
  bool selects = plain->id == CN_STABLEHLO_MAXIMUM || plain->id == CN_STABLEHLO_MINIMUM;
  return selects || (rounds && term_count > MAX_NARROW_TERMS) ? plain : NULL;
}

static cn_value *initial_scalar(const reduction *reduce, size_t position) {
  return cn_only_element(reduce->lowering, &reduce->lowering->builder,
                         cn_operand(reduce->op, reduce->count + position));
}

// An element of input `position`, in the type in which it accumulates.
static cn_value *promote(const reduction *reduce, cn_builder *builder, cn_value *element, size_t position) {
  cn_type type = reduce->widened ? reduce->accumulator : cn_result(reduce->op, position)->type->element;
  return cn_scalar_convert(builder, element, cn_operand_is_unsigned(reduce->lowering, reduce->op, position),
                           type, false);
}

static reduction read_reduction(cn_lowering *lowering, const cn_op *op, cn_i64s window, bool is_scan) {
  int64_t term_count = cn_i64s_product(window);
  cn_type accumulator =
      accumulator_type(cn_result(op, 0)->type->element, is_scan && term_count > MAX_SINGLE_SCAN_TERMS);
  reduction reduce = {.lowering = lowering,
                      .op = op,
                      .count = op->results.count,
                      .widened = narrow_reducer(op, term_count, accumulator),
                      .accumulator = accumulator,
                      .initial = CN_NEW(lowering->arena, cn_value *, op->results.count)};
  for (size_t i = 0; i < reduce.count; i++)
    reduce.initial[i] = promote(&reduce, &lowering->builder, initial_scalar(&reduce, i), i);
  return reduce;
}

static cn_values promote_all(const reduction *reduce, cn_builder *builder, cn_values elements) {
  cn_value **promoted = CN_NEW(reduce->lowering->arena, cn_value *, reduce->count);
  for (size_t i = 0; i < reduce->count; i++) promoted[i] = promote(reduce, builder, elements.items[i], i);
  return (cn_values){promoted, reduce->count};
}

static cn_values combine(const reduction *reduce, cn_builder *builder, cn_values earlier, cn_values later) {
  cn_lowering *lowering = reduce->lowering;
  cn_values arguments = cn_values_join(lowering->arena, earlier, later);
  if (reduce->widened)
    return cn_keep(lowering, CN_VALUES(cn_lower_scalar(lowering, builder, reduce->widened, arguments)));
  return cn_inline_scalar_region(lowering, builder, cn_op_body(reduce->op, 0), arguments);
}

static cn_values initial_totals(const reduction *reduce, cn_i64s shape) {
  cn_value **totals = CN_NEW(reduce->lowering->arena, cn_value *, reduce->count);
  for (size_t i = 0; i < reduce->count; i++)
    totals[i] = cn_filled(reduce->lowering, shape, reduce->initial[i]);
  return (cn_values){totals, reduce->count};
}

// Reduces `inputs`, read through `map`, over the loops that follow the dimensions of `totals`.
static cn_values add_to_totals(const reduction *reduce, cn_values totals, cn_values inputs, cn_attr map,
                               cn_i64s extents) {
  if (cn_i64s_product(extents) == 0) return totals;
  cn_lowering *lowering = reduce->lowering;
  cn_structured_body body =
      cn_reduction_begin(lowering, extents, inputs, cn_repeat_map(lowering, map, reduce->count), totals);
  cn_values elements = promote_all(reduce, &body.builder, body.inputs);
  return cn_structured_end(&body, combine(reduce, &body.builder, body.outputs, elements));
}

// A reducer of several values, as in an argmax, cannot be spread across lanes once it has been fused. So a
// few long rows are cut into chunks here, which become the lanes. The elements keep their order.
static cn_values reduce_long_rows(const reduction *reduce, cn_values inputs, int64_t chunk_count) {
  cn_lowering *lowering = reduce->lowering;
  cn_i64s shape = cn_shape(inputs.items[0]);
  size_t last = shape.count - 1;
  int64_t length = shape.items[last] / chunk_count, *extents = CN_NEW(lowering->arena, int64_t, last + 2);
  cn_linear_map chunked = cn_linear_map_make(lowering->arena, last + 2, shape.count);
  cn_linear_map rest = cn_linear_map_make(lowering->arena, last + 1, shape.count);
  for (size_t i = 0; i <= last; i++) {
    extents[i] = i < last ? shape.items[i] : chunk_count;
    cn_linear_row(chunked, i)[i] = i < last ? 1 : length;
    cn_linear_row(rest, i)[i] = 1;
  }
  extents[last + 1] = length;
  cn_linear_row(chunked, last)[last + 1] = 1;
  cn_linear_row(rest, last)[last + 1] = length * chunk_count;
  cn_i64s rows = {extents, last}, chunks = {extents, last + 1};
  cn_values partial =
      add_to_totals(reduce, initial_totals(reduce, chunks), inputs,
                    cn_linear_map_attr(lowering->context, chunked), (cn_i64s){extents, last + 2});
  cn_values totals = add_to_totals(reduce, initial_totals(reduce, rows), partial,
                                   cn_identity_map(lowering->context, last + 1), chunks);
  extents[last] = shape.items[last] % chunk_count;
  return add_to_totals(reduce, totals, inputs, cn_linear_map_attr(lowering->context, rest), chunks);
}

static cn_values accumulate(const reduction *reduce, cn_values inputs, cn_attr map, cn_i64s extents) {
  cn_lowering *lowering = reduce->lowering;
  cn_values results = initial_totals(reduce, cn_shape(cn_result(reduce->op, 0)));
  if (!cn_is_empty(inputs.items[0])) results = add_to_totals(reduce, results, inputs, map, extents);
  if (!reduce->widened) return results;
  cn_type element = cn_result(reduce->op, 0)->type->element;
  return cn_keep(lowering, CN_VALUES(cn_converted(lowering, results.items[0], false, element)));
}

// Whether the reducer ends up as one instruction, with which a GPU's threads can combine their parts.
static bool is_one_instruction(const reduction *reduce) {
  const cn_op *plain = cn_plain_reducer(cn_op_body(reduce->op, 0));
  cn_type type = reduce->initial[0]->type;
  if (plain && type->kind == CN_TYPE_COMPLEX) return plain->id == CN_STABLEHLO_ADD;
  return plain && (type->width >= 32 || type->width == 1);
}

// Any other reducer gets two steps, each about as long as the square root of the row.
static cn_values reduce_in_two_steps(const reduction *reduce, cn_i64s reduced, int64_t length) {
  cn_lowering *lowering = reduce->lowering;
  cn_value **inputs = cn_copy_values(lowering, cn_values_slice(reduce->op->operands, 0, reduce->count));
  CN_LIST(int64_t) order = {0};
  for (size_t is_reduced = 0; is_reduced < 2; is_reduced++)
    for (size_t i = 0; i < cn_shape(inputs[0]).count; i++)
      if (cn_i64s_contains(reduced, (int64_t)i) == is_reduced) CN_PUSH(lowering->arena, &order, (int64_t)i);
  cn_i64s shape = cn_i64s_join(lowering->arena, cn_shape(cn_result(reduce->op, 0)), CN_I64S(length));
  for (size_t i = 0; i < reduce->count; i++)
    inputs[i] = cn_reshaped(lowering, cn_transposed(lowering, inputs[i], CN_SPAN(cn_i64s, order)), shape);
  return reduce_long_rows(reduce, (cn_values){inputs, reduce->count},
                          1LL << (63 - __builtin_clzll((uint64_t)length)) / 2);
}

cn_values cn_lower_reduce(cn_lowering *lowering, const cn_op *op) {
  cn_i64s shape = cn_shape(cn_operand(op, 0));
  cn_i64s reduced = cn_stablehlo_reduce_dimensions(op);
  reduction reduce = read_reduction(lowering, op, cn_i64s_gather(lowering->arena, shape, reduced), false);
  int64_t length = cn_i64s_product(cn_i64s_gather(lowering->arena, shape, reduced));
  if (starves_gpu(lowering, cn_element_count(cn_result(op, 0)->type), length) && !reduce.widened &&
      !is_one_instruction(&reduce))
    return reduce_in_two_steps(&reduce, reduced, length);
  if (reduce.count > 1 && cn_i64s_equal(reduced, CN_I64S((int64_t)shape.count - 1)) &&
      shape.items[shape.count - 1] >= LONG_ROW && cn_element_count(cn_result(op, 0)->type) <= FEW_ROWS)
    return reduce_long_rows(&reduce, cn_values_slice(op->operands, 0, reduce.count), ROW_CHUNKS);
  int64_t *loops = CN_NEW(lowering->arena, int64_t, shape.count);
  int64_t *extents = CN_NEW(lowering->arena, int64_t, shape.count);
  int64_t next_parallel = 0;
  int64_t next_reduced = (int64_t)(shape.count - reduced.count);
  for (size_t i = 0; i < shape.count; i++) {
    loops[i] = cn_i64s_contains(reduced, (int64_t)i) ? next_reduced++ : next_parallel++;
    extents[loops[i]] = shape.items[i];
  }
  cn_attr map = cn_projection_map(lowering->context, shape.count, (cn_i64s){loops, shape.count});
  return accumulate(&reduce, cn_values_slice(op->operands, 0, reduce.count), map,
                    (cn_i64s){extents, shape.count});
}

// The dimension along which a reduce_window is a scan, or -1.
static int64_t scanned_dimension(cn_i64s shape, const cn_window *window) {
  int64_t scanned = -1;
  for (size_t i = 0; i < shape.count; i++) {
    cn_padding padding = cn_window_padding(window, i);
    if (padding.interior || window->strides.items[i] != 1 || window->window_dilations.items[i] != 1 ||
        cn_min(padding.low, padding.high) != 0 ||
        cn_max(padding.low, padding.high) != window->sizes.items[i] - 1)
      return -1;
    if (window->sizes.items[i] == 1) continue;
    if (scanned >= 0 || window->sizes.items[i] != shape.items[i]) return -1;
    scanned = (int64_t)i;
  }
  return scanned;
}

typedef struct scan {
  const reduction *reduce;
  size_t dimension;
  bool is_backward;
  cn_values inputs;
  bool is_of_chunks; // The inputs are the totals of chunks, which lie in the scan's order.
} scan;

static cn_value *place_along(const scan *self, cn_builder *builder, cn_value *position) {
  int64_t last = cn_shape(self->inputs.items[0]).items[self->dimension] - 1;
  return self->is_backward && !self->is_of_chunks ? cn_index_mirror(builder, position, last) : position;
}

static cn_values read_all(cn_lowering *lowering, cn_builder *builder, cn_values tensors,
                          cn_value *const *indices) {
  cn_value **elements = CN_NEW(lowering->arena, cn_value *, tensors.count);
  for (size_t i = 0; i < tensors.count; i++) elements[i] = cn_read(builder, tensors.items[i], indices);
  return (cn_values){elements, tensors.count};
}

// Leaves `indices` at the element. With no totals, that is the first of them.
static cn_values take_in(const scan *self, cn_builder *builder, cn_value **indices, cn_value *position,
                         cn_values totals) {
  const reduction *reduce = self->reduce;
  indices[self->dimension] = place_along(self, builder, position);
  cn_values elements = read_all(reduce->lowering, builder, self->inputs, indices);
  if (!self->is_of_chunks) elements = promote_all(reduce, builder, elements);
  if (!totals.count) return elements;
  return self->is_backward ? combine(reduce, builder, elements, totals)
                           : combine(reduce, builder, totals, elements);
}

// Ends a sweep's body with a loop over `length` elements of one line, which keeps the totals in scalars.
static cn_values scan_stretch(const scan *self, cn_lines *lines, cn_value *first, cn_value *length,
                              cn_values totals) {
  cn_lowering *lowering = self->reduce->lowering;
  size_t count = totals.count;
  cn_for loop = cn_loop_begin(&lines->body.builder, cn_build_index(&lines->body.builder, 0), length,
                              cn_values_join(lowering->arena, lines->body.outputs, totals));
  totals = take_in(self, &loop.body, lines->indices, cn_index_sum(&loop.body, first, loop.counter),
                   cn_values_slice(loop.carried, count, count));
  cn_value **outputs = cn_copy_values(lowering, lines->body.outputs);
  for (size_t i = 0; i < count; i++) {
    cn_value *total = cn_scalar_cast(&loop.body, totals.items[i], outputs[i]->type->element);
    outputs[i] = cn_write(&loop.body, total, loop.carried.items[i], lines->indices);
  }
  cn_values state = cn_loop_end(&loop, cn_values_join(lowering->arena, (cn_values){outputs, count}, totals));
  return cn_structured_end(&lines->body, cn_values_slice(state, 0, count));
}

static cn_i64s shape_in_chunks(const scan *self, int64_t chunk_count) {
  cn_i64s shape = cn_shape(self->inputs.items[0]);
  int64_t *sizes = cn_copy_i64s(self->reduce->lowering, shape);
  sizes[self->dimension] = chunk_count;
  return (cn_i64s){sizes, shape.count};
}

static cn_values chunk_totals(const scan *self, int64_t chunk_count) {
  const reduction *reduce = self->reduce;
  cn_lowering *lowering = reduce->lowering;
  cn_i64s shape = shape_in_chunks(self, chunk_count);
  cn_value **outputs = CN_NEW(lowering->arena, cn_value *, reduce->count);
  for (size_t i = 0; i < reduce->count; i++)
    outputs[i] = cn_empty(lowering, cn_tensor_type(shape, reduce->initial[i]->type));
  cn_structured_body body =
      cn_reduction_begin(lowering, shape, CN_NO_VALUES, CN_NO_ATTRS, (cn_values){outputs, reduce->count});
  cn_builder *builder = &body.builder;
  cn_value **indices = cn_loop_indices(lowering, &body, shape);
  cn_value *first = cn_index_scale(builder, indices[self->dimension], SCAN_CHUNK);
  cn_for loop =
      cn_loop_begin_counted(builder, SCAN_CHUNK - 1, take_in(self, builder, indices, first, CN_NO_VALUES));
  cn_value *position = cn_index_offset(&loop.body, cn_index_sum(&loop.body, first, loop.counter), 1);
  return cn_structured_end(&body,
                           cn_loop_end(&loop, take_in(self, &loop.body, indices, position, loop.carried)));
}

static cn_values scan_lines(const scan *self, cn_types types);

// Each chunk of a line goes on from the scanned totals of those before it.
static cn_values scan_chunks(const scan *self, cn_types types) {
  const reduction *reduce = self->reduce;
  cn_lowering *lowering = reduce->lowering;
  int64_t length = cn_shape(self->inputs.items[0]).items[self->dimension],
          chunk_count = cn_divide_up(length, SCAN_CHUNK);
  scan upper = {reduce, self->dimension, self->is_backward, chunk_totals(self, chunk_count - 1), true};
  cn_values carries = scan_lines(&upper, cn_types_of(lowering->arena, upper.inputs));
  cn_i64s extents = shape_in_chunks(self, chunk_count);
  cn_lines lines = {
      .body = cn_sweep_begin(lowering, extents, CN_NO_VALUES, CN_NO_ATTRS, cn_empties(lowering, types))};
  cn_builder *builder = &lines.body.builder;
  lines.indices = cn_loop_indices(lowering, &lines.body, extents);
  cn_value *chunk = lines.indices[self->dimension], *first = cn_index_scale(builder, chunk, SCAN_CHUNK);
  cn_values initial = {reduce->initial, reduce->count};
  cn_if branch = cn_branch_begin(builder, cn_emit_test(builder, chunk, CN_ARITH_CMPI_PREDICATE_SGT, 0),
                                 cn_types_of(lowering->arena, initial));
  lines.indices[self->dimension] = cn_index_offset(&branch.then_body, chunk, -1);
  initial = cn_branch_end(&branch, read_all(lowering, &branch.then_body, carries, lines.indices), initial);
  return scan_stretch(self, &lines, first,
                      cn_index_at_most(builder, cn_index_mirror(builder, first, length), SCAN_CHUNK),
                      initial);
}

// Each line of the inputs is one position of a sweep, unless that would leave a GPU too few threads.
static cn_values scan_lines(const scan *self, cn_types types) {
  const reduction *reduce = self->reduce;
  cn_lowering *lowering = reduce->lowering;
  cn_i64s shape = cn_shape(self->inputs.items[0]);
  int64_t length = shape.items[self->dimension];
  if (starves_gpu(lowering, cn_i64s_product(shape) / length, length)) return scan_chunks(self, types);
  cn_lines lines = cn_lines_begin(lowering, shape, self->dimension, cn_empties(lowering, types));
  cn_value *first = cn_build_index(&lines.body.builder, 0);
  return scan_stretch(self, &lines, first, cn_build_index(&lines.body.builder, length),
                      (cn_values){reduce->initial, reduce->count});
}

// Reduces each window of `inputs`, which have been padded. A window dimension of size one needs no loop.
static cn_values reduce_windows(const reduction *reduce, cn_values inputs, const cn_window *window) {
  cn_lowering *lowering = reduce->lowering;
  cn_i64s shape = cn_shape(cn_result(reduce->op, 0));
  CN_LIST(int64_t) extents = {0};
  for (size_t i = 0; i < shape.count; i++) CN_PUSH(lowering->arena, &extents, shape.items[i]);
  for (size_t i = 0; i < shape.count; i++)
    if (window->sizes.items[i] > 1) CN_PUSH(lowering->arena, &extents, window->sizes.items[i]);
  cn_linear_map map = cn_linear_map_make(lowering->arena, extents.count, shape.count);
  size_t window_loop = shape.count;
  for (size_t i = 0; i < shape.count; i++) {
    int64_t *row = cn_linear_row(map, i);
    row[i] = cn_window_stride(window, i, shape.items[i]);
    if (window->sizes.items[i] > 1) row[window_loop++] = window->window_dilations.items[i];
  }
  return accumulate(reduce, inputs, cn_linear_map_attr(lowering->context, map), CN_SPAN(cn_i64s, extents));
}

cn_values cn_lower_reduce_window(cn_lowering *lowering, const cn_op *op) {
  cn_i64s shape = cn_shape(cn_operand(op, 0));
  cn_window window = cn_window_of(lowering->arena, op);
  int64_t scanned = scanned_dimension(shape, &window);
  reduction reduce = read_reduction(lowering, op, window.sizes, scanned >= 0 && !lowering->is_for_gpu);
  if (scanned >= 0) {
    scan along = {&reduce, (size_t)scanned, window.low.items[scanned] == 0,
                  cn_values_slice(op->operands, 0, reduce.count)};
    return scan_lines(&along, cn_types_of(lowering->arena, op->results));
  }

  cn_padding *paddings = CN_NEW(lowering->arena, cn_padding, shape.count);
  for (size_t i = 0; i < shape.count; i++) paddings[i] = cn_window_padding(&window, i);
  cn_value **inputs = CN_NEW(lowering->arena, cn_value *, reduce.count);
  for (size_t i = 0; i < reduce.count; i++)
    inputs[i] = cn_padded(lowering, cn_operand(op, i), initial_scalar(&reduce, i), paddings);
  return reduce_windows(&reduce, (cn_values){inputs, reduce.count}, &window);
}
