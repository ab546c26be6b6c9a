// Reductions over whole dimensions and over sliding windows. A window that slides in from outside to cover a
// whole dimension is how frameworks write a cumulative sum, and becomes a scan in linear time.
#include "convert/stablehlo_to_linalg/scalar.h"

// So few terms lose little in their own type, and then round just as other implementations do.
enum { MAX_NARROW_TERMS = 16 };
// A scan adds its terms strictly in order, so its error grows with their number. A longer one runs in f64.
enum { MAX_SINGLE_SCAN_TERMS = 4096 };

enum { ROW_CHUNKS = 32, LONG_ROW = 1024, FEW_ROWS = 8 };

typedef struct reduction {
  cn_lowering *lowering;
  const cn_op *op;
  size_t count; // Of inputs, and of results.
  // The reducer, if it is one plain op that is to be carried out in the wider type `accumulator`.
  const cn_op *widened;
  cn_type accumulator;
  cn_value **initial; // A scalar for each result, of the type in which it accumulates.
} reduction;

static cn_type accumulator_type(cn_type element, bool is_long_scan) {
  if (is_long_scan && element == element->context->f32) return element->context->f64;
  bool is_integer = element->kind == CN_TYPE_INTEGER && element->width > 1;
  return is_integer ? cn_register_integer(element) : cn_working_type(element);
}

static const cn_op *narrow_reducer(const cn_op *op, int64_t term_count, cn_type accumulator) {
  const cn_block *reducer = cn_op_body(op, 0);
  const cn_op *first = reducer->first;
  if (op->results.count != 1 || accumulator == cn_result(op, 0)->type->element) return NULL;
  bool rounds = first->id == CN_STABLEHLO_ADD || first->id == CN_STABLEHLO_MULTIPLY;
  bool selects = first->id == CN_STABLEHLO_MAXIMUM || first->id == CN_STABLEHLO_MINIMUM;
  if (!selects && !(rounds && term_count > MAX_NARROW_TERMS)) return NULL;
  bool joins_arguments = cn_operand(first, 0)->block == reducer && cn_operand(first, 1)->block == reducer &&
                         cn_operand(first, 0) != cn_operand(first, 1);
  return joins_arguments && cn_operand(reducer->last, 0) == cn_result(first, 0) ? first : NULL;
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
static cn_values reduce_long_rows(const reduction *reduce, cn_values inputs) {
  cn_lowering *lowering = reduce->lowering;
  cn_i64s shape = cn_shape(inputs.items[0]);
  size_t last = shape.count - 1;
  int64_t length = shape.items[last] / ROW_CHUNKS, *extents = CN_NEW(lowering->arena, int64_t, last + 2);
  cn_linear_map chunked = cn_linear_map_make(lowering->arena, last + 2, shape.count);
  cn_linear_map rest = cn_linear_map_make(lowering->arena, last + 1, shape.count);
  for (size_t i = 0; i <= last; i++) {
    extents[i] = i < last ? shape.items[i] : ROW_CHUNKS;
    cn_linear_row(chunked, i)[i] = i < last ? 1 : length;
    cn_linear_row(rest, i)[i] = 1;
  }
  extents[last + 1] = length;
  cn_linear_row(chunked, last)[last + 1] = 1;
  cn_linear_row(rest, last)[last + 1] = length * ROW_CHUNKS;
  cn_i64s rows = {extents, last}, chunks = {extents, last + 1};
  cn_values partial =
      add_to_totals(reduce, initial_totals(reduce, chunks), inputs,
                    cn_linear_map_attr(lowering->context, chunked), (cn_i64s){extents, last + 2});
  cn_values totals = add_to_totals(reduce, initial_totals(reduce, rows), partial,
                                   cn_identity_map(lowering->context, last + 1), chunks);
  extents[last] = shape.items[last] % ROW_CHUNKS;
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

cn_values cn_lower_reduce(cn_lowering *lowering, const cn_op *op) {
  cn_i64s shape = cn_shape(cn_operand(op, 0));
  cn_i64s reduced = cn_stablehlo_reduce_dimensions(op);
  reduction reduce = read_reduction(lowering, op, cn_i64s_gather(lowering->arena, shape, reduced), false);
  if (reduce.count > 1 && cn_i64s_equal(reduced, CN_I64S((int64_t)shape.count - 1)) &&
      shape.items[shape.count - 1] >= LONG_ROW && cn_element_count(cn_result(op, 0)->type) <= FEW_ROWS)
    return reduce_long_rows(&reduce, cn_values_slice(op->operands, 0, reduce.count));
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

// Each line of the inputs is one position of a sweep, whose body runs along it with the totals in scalars.
static cn_values scan(const reduction *reduce, size_t dimension, bool is_backward) {
  cn_lowering *lowering = reduce->lowering;
  size_t count = reduce->count;
  cn_value **outputs =
      cn_copy_values(lowering, cn_empties(lowering, cn_types_of(lowering->arena, reduce->op->results)));
  cn_i64s shape = cn_shape(outputs[0]);
  cn_lines lines = cn_lines_begin(lowering, shape, dimension, (cn_values){outputs, count});
  cn_values state = cn_values_join(lowering->arena, lines.body.outputs, (cn_values){reduce->initial, count});
  cn_for loop = cn_loop_begin_counted(&lines.body.builder, shape.items[dimension], state);
  cn_builder *builder = &loop.body;
  lines.indices[dimension] =
      is_backward ? cn_index_mirror(builder, loop.counter, shape.items[dimension] - 1) : loop.counter;

  cn_value **read = CN_NEW(lowering->arena, cn_value *, count);
  for (size_t i = 0; i < count; i++) read[i] = cn_read(builder, cn_operand(reduce->op, i), lines.indices);
  cn_values elements = promote_all(reduce, builder, (cn_values){read, count});
  cn_values totals = cn_values_slice(loop.carried, count, count);
  totals =
      is_backward ? combine(reduce, builder, elements, totals) : combine(reduce, builder, totals, elements);
  for (size_t i = 0; i < count; i++) {
    cn_value *total = cn_scalar_cast(builder, totals.items[i], outputs[i]->type->element);
    outputs[i] = cn_write(builder, total, loop.carried.items[i], lines.indices);
  }
  state = cn_loop_end(&loop, cn_values_join(lowering->arena, (cn_values){outputs, count}, totals));
  return cn_structured_end(&lines.body, cn_values_slice(state, 0, count));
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
  reduction reduce = read_reduction(lowering, op, window.sizes, scanned >= 0);
  if (scanned >= 0) return scan(&reduce, (size_t)scanned, window.low.items[scanned] == 0);

  cn_padding *paddings = CN_NEW(lowering->arena, cn_padding, shape.count);
  for (size_t i = 0; i < shape.count; i++) paddings[i] = cn_window_padding(&window, i);
  cn_value **inputs = CN_NEW(lowering->arena, cn_value *, reduce.count);
  for (size_t i = 0; i < reduce.count; i++)
    inputs[i] = cn_padded(lowering, cn_operand(op, i), initial_scalar(&reduce, i), paddings);
  return reduce_windows(&reduce, (cn_values){inputs, reduce.count}, &window);
}
