// Ops that read or write at places known only at run time. Reads clamp their starts into the operand, and
// scatter skips each update that falls outside.
#include "convert/stablehlo_to_linalg/sort.h"

// An unsigned value too large for an index stays out of every tensor's range, on the high side.
static cn_value *to_index(cn_builder *builder, cn_value *value, bool is_unsigned) {
  cn_context *context = builder->context;
  if (is_unsigned && value->type->width == 64)
    value = cn_arith_minui_build(builder, value, cn_build_integer(builder, value->type, CN_MAX_TENSOR_BYTES));
  else if (is_unsigned || value->type->width < 32)
    value = cn_scalar_convert(builder, value, is_unsigned,
                              value->type->width < 32 ? context->i32 : context->i64, false);
  return cn_folded(builder, cn_arith_index_cast_build(builder, context->index, value));
}

static cn_value *clamp_start(cn_builder *builder, cn_value *start, int64_t last) {
  if (last == 0) return cn_build_index(builder, 0);
  start = cn_folded(builder, cn_arith_maxsi_build(builder, start, cn_build_index(builder, 0)));
  return cn_index_at_most(builder, start, last);
}

// The clamped starts, in op's last operands, of a window of this shape in its first operand.
static cn_value **window_starts(cn_lowering *lowering, const cn_op *op, cn_i64s window) {
  cn_builder *builder = &lowering->builder;
  cn_value **starts = CN_NEW(lowering->arena, cn_value *, window.count);
  for (size_t i = 0; i < window.count; i++) {
    size_t position = op->operands.count - window.count + i;
    cn_value *start = cn_only_element(lowering, builder, cn_operand(op, position));
    start = to_index(builder, start, cn_operand_is_unsigned(lowering, op, position));
    starts[i] = clamp_start(builder, start, cn_shape(cn_operand(op, 0)).items[i] - window.items[i]);
  }
  return starts;
}

static cn_value **shifted_indices(cn_lowering *lowering, cn_structured_body *body, cn_i64s window,
                                  cn_value *const *starts) {
  cn_value **indices = cn_loop_indices(lowering, body, window);
  for (size_t i = 0; i < window.count; i++) indices[i] = cn_index_sum(&body->builder, indices[i], starts[i]);
  return indices;
}

cn_value *cn_lower_dynamic_slice(cn_lowering *lowering, const cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  if (type == source->type) return source;
  cn_value **starts = window_starts(lowering, op, type->shape);
  cn_structured_body body = cn_generic_begin(lowering, type, CN_NO_VALUES, CN_NO_ATTRS);
  cn_value **indices = shifted_indices(lowering, &body, type->shape, starts);
  return cn_generic_end(&body, cn_read(&body.builder, source, indices));
}

cn_values cn_scatter_combine(cn_lowering *lowering, cn_builder *builder, const cn_op *op, cn_values elements,
                             cn_values updates) {
  cn_value **converted = CN_NEW(lowering->arena, cn_value *, updates.count);
  for (size_t i = 0; i < updates.count; i++)
    converted[i] = cn_scalar_convert(builder, updates.items[i], cn_operand_is_unsigned(lowering, op, i),
                                     elements.items[i]->type, false);
  return cn_inline_scalar_region(
      lowering, builder, cn_op_body(op, 0),
      cn_values_join(lowering->arena, elements, (cn_values){converted, updates.count}));
}

// One window of a tensor, replaced or, for a scatter, combined with an update.
typedef struct overlay {
  const cn_op *op;
  cn_value *target, *update; // Of equal rank.
  cn_value **starts;
} overlay;

// A new tensor fuses with what computes it and with what reads it, as an update in place cannot. That pays if
// the old one would have to be filled first, or if little of it is kept, as in a stencil.
static bool is_better_anew(const overlay *window) {
  enum { LARGE_COUNT = 4096 };
  int64_t count = cn_element_count(window->target->type), start;
  if (count < LARGE_COUNT) return false;
  if (cn_splat_scalar(window->target)) return true;
  for (size_t i = 0; i < cn_shape(window->target).count; i++)
    if (!cn_constant_integer(window->starts[i], &start)) return false;
  return cn_element_count(window->update->type) > count / 2;
}

static cn_value *overlay_anew(cn_lowering *lowering, const overlay *window) {
  cn_i64s shape = cn_shape(window->target);
  cn_structured_body body = cn_generic_begin(lowering, window->target->type, CN_VALUES(window->target),
                                             CN_ATTRS(cn_identity_map(lowering->context, shape.count)));
  cn_builder *builder = &body.builder;
  cn_value **indices = cn_loop_indices(lowering, &body, shape), *inside = NULL;
  for (size_t i = 0; i < shape.count; i++) {
    cn_range known = {INT64_MIN, INT64_MAX}, wanted = {0, cn_shape(window->update).items[i]};
    int64_t start;
    if (cn_constant_integer(window->starts[i], &start) && start > -CN_MAX_TENSOR_BYTES)
      known = (cn_range){-start, shape.items[i] - start};
    indices[i] = cn_folded(builder, cn_arith_subi_build(builder, indices[i], window->starts[i]));
    inside = cn_emit_both(builder, inside, cn_emit_within(builder, indices[i], known, wanted));
  }
  cn_if branch = cn_branch_begin(builder, inside, CN_TYPES(window->target->type->element));
  cn_values element = CN_VALUES(cn_read(&branch.then_body, window->update, indices));
  if (window->op->id == CN_STABLEHLO_SCATTER)
    element = cn_scatter_combine(lowering, &branch.then_body, window->op, body.inputs, element);
  return cn_generic_end(&body, cn_branch_end(&branch, element, body.inputs).items[0]);
}

cn_value *cn_lower_dynamic_update_slice(cn_lowering *lowering, const cn_op *op) {
  cn_value *target = cn_operand(op, 0);
  cn_value *update = cn_operand(op, 1);
  if (cn_is_empty(update)) return target;
  if (update->type == target->type) return update;
  cn_i64s window = cn_shape(update);
  cn_value **starts = window_starts(lowering, op, window);
  overlay whole = {op, target, update, starts};
  if (is_better_anew(&whole)) return overlay_anew(lowering, &whole);
  cn_attr identity = cn_identity_map(lowering->context, window.count);
  cn_structured_body body =
      cn_sweep_begin(lowering, window, CN_VALUES(update), CN_ATTRS(identity), CN_VALUES(target));
  cn_value **indices = shifted_indices(lowering, &body, window, starts);
  cn_value *written = cn_write(&body.builder, body.inputs.items[0], body.outputs.items[0], indices);
  return cn_structured_end(&body, CN_VALUES(written)).items[0];
}

// Gather and scatter number their dimensions alike. Both loop over the gathered or scattered tensor: its
// window loops move within a slice of the operand, and its other loops choose a vector of starts.
typedef struct addressing {
  cn_i64s operand_shape, extents;
  cn_value *indices;
  bool are_indices_unsigned;
  cn_slice_dimensions numbers;
} addressing;

static addressing addressing_of(const cn_lowering *lowering, const cn_op *op, size_t indices_position,
                                cn_i64s extents) {
  return (addressing){.operand_shape = cn_shape(cn_operand(op, 0)),
                      .extents = extents,
                      .indices = cn_operand(op, indices_position),
                      .are_indices_unsigned = cn_operand_is_unsigned(lowering, op, indices_position),
                      .numbers = cn_slice_dimensions_of(op)};
}

// The loop that runs along this dimension of the indices.
static int64_t loop_of_indices(const addressing *address, int64_t dimension) {
  int64_t skipped = dimension - (dimension > address->numbers.index_vector);
  for (int64_t loop = 0;; loop++)
    if (!cn_i64s_contains(address->numbers.window, loop) && skipped-- == 0) return loop;
}

// The window loop or batching loop that runs along this dimension of the operand, or -1.
static int64_t loop_of_operand(const addressing *address, int64_t dimension) {
  if (cn_i64s_contains(address->numbers.collapsed, dimension)) return -1;
  int64_t batch = cn_i64s_find(address->numbers.operand_batch, dimension);
  if (batch >= 0) return loop_of_indices(address, address->numbers.indices_batch.items[batch]);
  size_t window = 0;
  for (int64_t i = 0; i < dimension; i++)
    window += !cn_i64s_contains(address->numbers.collapsed, i) &&
              !cn_i64s_contains(address->numbers.operand_batch, i);
  return address->numbers.window.items[window];
}

// The starts, if all loops share one constant vector of them; else null.
static cn_attr constant_starts(const addressing *address) {
  bool is_one_vector = cn_element_count(address->indices->type) == (int64_t)address->numbers.index_map.count;
  return is_one_vector ? cn_constant_attr(address->indices) : NULL;
}

typedef struct mapped_inputs {
  cn_value_list values;
  CN_LIST(cn_attr) maps;
} mapped_inputs;

// The indices, once for each start in a vector.
static mapped_inputs start_inputs(cn_lowering *lowering, const addressing *address) {
  mapped_inputs inputs = {0};
  if (constant_starts(address)) return inputs;
  size_t rank = cn_shape(address->indices).count;
  size_t loop_count = address->extents.count;
  for (size_t start = 0; start < address->numbers.index_map.count; start++) {
    cn_linear_map map = cn_linear_map_make(lowering->arena, loop_count, rank);
    for (size_t i = 0; i < rank; i++) {
      if ((int64_t)i == address->numbers.index_vector)
        cn_linear_row(map, i)[loop_count] = (int64_t)start;
      else
        cn_linear_row(map, i)[loop_of_indices(address, (int64_t)i)] = 1;
    }
    CN_PUSH(lowering->arena, &inputs.values, address->indices);
    CN_PUSH(lowering->arena, &inputs.maps, cn_linear_map_attr(lowering->context, map));
  }
  return inputs;
}

static cn_value *read_start(const addressing *address, cn_structured_body *body, size_t start) {
  cn_attr constants = constant_starts(address);
  cn_value *value = constants
                        ? cn_arith_constant_build(&body->builder, cn_dense_element(constants, (int64_t)start))
                        : body->inputs.items[start];
  return to_index(&body->builder, value, address->are_indices_unsigned);
}

// The position in the operand, before the starts are added.
static cn_value **operand_offsets(cn_lowering *lowering, const addressing *address,
                                  cn_structured_body *body) {
  cn_value **loops = cn_loop_indices(lowering, body, address->extents);
  cn_value **offsets = CN_NEW(lowering->arena, cn_value *, address->operand_shape.count);
  for (size_t i = 0; i < address->operand_shape.count; i++) {
    int64_t loop = loop_of_operand(address, (int64_t)i);
    offsets[i] = loop < 0 ? cn_build_index(&body->builder, 0) : loops[loop];
  }
  return offsets;
}

static int64_t window_size(const addressing *address, int64_t dimension) {
  int64_t loop = loop_of_operand(address, dimension);
  return loop < 0 ? 1 : address->extents.items[loop];
}

cn_value *cn_lower_gather(cn_lowering *lowering, const cn_op *op) {
  cn_value *source = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  if (cn_is_empty(source)) return cn_zeros(lowering, type);
  addressing address = addressing_of(lowering, op, 1, type->shape);
  mapped_inputs inputs = start_inputs(lowering, &address);
  cn_structured_body body =
      cn_generic_begin(lowering, type, CN_SPAN(cn_values, inputs.values), CN_SPAN(cn_attrs, inputs.maps));
  cn_value **indices = operand_offsets(lowering, &address, &body);
  for (size_t i = 0; i < address.numbers.index_map.count; i++) {
    int64_t dimension = address.numbers.index_map.items[i];
    int64_t last = address.operand_shape.items[dimension] - window_size(&address, dimension);
    cn_value *start = clamp_start(&body.builder, read_start(&address, &body, i), last);
    indices[dimension] = cn_index_sum(&body.builder, indices[dimension], start);
  }
  return cn_generic_end(&body, cn_read(&body.builder, source, indices));
}

// The loops at two of whose positions a scatter may update one element.
static uint64_t colliding_loops(const addressing *address) {
  uint64_t loops = 0;
  for (size_t loop = 0; loop < address->extents.count; loop++)
    if (address->extents.items[loop] > 1) loops |= 1ULL << loop;
  uint64_t shifted_windows = 0;
  for (size_t i = 0; i < address->operand_shape.count; i++) {
    int64_t loop = loop_of_operand(address, (int64_t)i);
    if (loop < 0) continue;
    if (cn_i64s_contains(address->numbers.index_map, (int64_t)i)) shifted_windows |= loops & (1ULL << loop);
    loops &= ~(1ULL << loop);
  }
  // Windows that are shifted by different starts may overlap, but a window never overlaps itself.
  return loops ? loops | shifted_windows : 0;
}

static bool drops_whole_window(const cn_lowering *lowering, const addressing *address, int64_t dimension) {
  return lowering->is_for_xla && window_size(address, dimension) > 1;
}

// Null if it is known to.
static cn_value *window_fits(const addressing *address, cn_builder *builder, int64_t dimension,
                             cn_value *start) {
  cn_range wanted = {0, address->operand_shape.items[dimension] - window_size(address, dimension) + 1};
  int64_t constant;
  if (cn_constant_integer(start, &constant) && constant >= 0 && constant < wanted.end) return NULL;
  return cn_emit_within(builder, start, (cn_range){INT64_MIN, INT64_MAX}, wanted);
}

// Adds the starts to `indices`, and returns whether the update is made there.
static cn_value *shift_by_starts(const cn_lowering *lowering, const addressing *address,
                                 cn_structured_body *body, cn_value **indices) {
  cn_builder *builder = &body->builder;
  cn_value *inside = NULL;
  for (size_t i = 0; i < address->numbers.index_map.count; i++) {
    int64_t dimension = address->numbers.index_map.items[i];
    int64_t size = address->operand_shape.items[dimension];
    cn_value *start = read_start(address, body, i);
    cn_range known = {INT64_MIN, INT64_MAX};
    int64_t constant = 0;
    if (cn_constant_integer(start, &constant) && constant < size)
      known = (cn_range){constant, constant + window_size(address, dimension)};
    indices[dimension] = cn_index_sum(builder, indices[dimension], start);
    inside = cn_emit_both(builder, inside,
                          drops_whole_window(lowering, address, dimension)
                              ? window_fits(address, builder, dimension, start)
                              : cn_emit_within(builder, indices[dimension], known, (cn_range){0, size}));
  }
  return inside;
}

// Combines `updates` into the elements of `targets` at `indices`.
static cn_values update_elements(cn_lowering *lowering, cn_builder *builder, const cn_op *op,
                                 cn_values targets, cn_values updates, cn_value *const *indices) {
  size_t count = targets.count;
  cn_value **elements = CN_NEW(lowering->arena, cn_value *, count);
  for (size_t i = 0; i < count; i++) elements[i] = cn_read(builder, targets.items[i], indices);
  cn_values combined = cn_scatter_combine(lowering, builder, op, (cn_values){elements, count}, updates);
  cn_value **written = CN_NEW(lowering->arena, cn_value *, count);
  for (size_t i = 0; i < count; i++)
    written[i] = cn_write(builder, combined.items[i], targets.items[i], indices);
  return (cn_values){written, count};
}

// For a scatter of one window that is better made anew; else null.
static cn_value *scatter_anew(cn_lowering *lowering, const cn_op *op, const addressing *address,
                              cn_value *target, cn_value *update) {
  size_t rank = address->operand_shape.count;
  cn_i64s index_map = address->numbers.index_map;
  if (cn_element_count(address->indices->type) != (int64_t)index_map.count || !index_map.count) return NULL;
  cn_builder *builder = &lowering->builder;
  cn_value *indices = cn_reshaped(lowering, address->indices, CN_I64S((int64_t)index_map.count));
  overlay window = {op, target, update, CN_NEW(lowering->arena, cn_value *, rank)};
  int64_t *sizes = CN_NEW(lowering->arena, int64_t, rank);
  for (size_t i = 0; i < rank; i++) {
    int64_t place = cn_i64s_find(index_map, (int64_t)i);
    cn_value *position = cn_build_index(builder, cn_max(place, 0));
    sizes[i] = window_size(address, (int64_t)i);
    window.starts[i] = place < 0 ? position
                                 : to_index(builder, cn_folded(builder, cn_read(builder, indices, &position)),
                                            address->are_indices_unsigned);
    if (place < 0 || !drops_whole_window(lowering, address, (int64_t)i)) continue;
    window.starts[i] =
        cn_emit_choice(builder, window_fits(address, builder, (int64_t)i, window.starts[i]), window.starts[i],
                       cn_build_index(builder, address->operand_shape.items[i]));
  }
  if (!is_better_anew(&window)) return NULL;
  window.update = cn_reshaped(lowering, update, (cn_i64s){sizes, rank});
  return overlay_anew(lowering, &window);
}

// The window loops that no start shifts, with their strides in the operand. The other loops number the items.
typedef struct item_loops {
  CN_LIST(int64_t) order, window_strides; // The first has the items' loops, then those of the window.
  int64_t *extents;                       // With ones for the window.
} item_loops;

static item_loops find_item_loops(cn_lowering *lowering, const addressing *address) {
  cn_i64s strides = cn_row_major_strides(lowering->arena, address->operand_shape);
  item_loops found = {.extents = cn_copy_i64s(lowering, address->extents)};
  CN_LIST(int64_t) window = {0};
  for (size_t i = 0; i < strides.count; i++) {
    int64_t loop = loop_of_operand(address, (int64_t)i);
    if (!cn_i64s_contains(address->numbers.window, loop) ||
        cn_i64s_contains(address->numbers.index_map, (int64_t)i))
      continue;
    CN_PUSH(lowering->arena, &window, loop);
    CN_PUSH(lowering->arena, &found.window_strides, strides.items[i]);
    found.extents[loop] = 1;
  }
  for (size_t loop = 0; loop < address->extents.count; loop++)
    if (!cn_i64s_contains(CN_SPAN(cn_i64s, window), (int64_t)loop))
      CN_PUSH(lowering->arena, &found.order, (int64_t)loop);
  for (size_t i = 0; i < window.count; i++) CN_PUSH(lowering->arena, &found.order, window.items[i]);
  return found;
}

static cn_value *destination_keys(cn_lowering *lowering, const addressing *items) {
  mapped_inputs inputs = start_inputs(lowering, items);
  cn_type i32 = lowering->context->i32;
  cn_structured_body body =
      cn_generic_begin(lowering, cn_tensor_type(items->extents, i32), CN_SPAN(cn_values, inputs.values),
                       CN_SPAN(cn_attrs, inputs.maps));
  cn_builder *builder = &body.builder;
  cn_value **indices = operand_offsets(lowering, items, &body);
  cn_value *inside = shift_by_starts(lowering, items, &body, indices);
  cn_value *key =
      cn_arith_index_cast_build(builder, i32, cn_index_linearize(builder, indices, items->operand_shape));
  cn_value *keys =
      cn_generic_end(&body, cn_emit_choice(builder, inside, key, cn_build_integer(builder, i32, -1)));
  return cn_reshaped(lowering, keys, CN_I64S(cn_i64s_product(items->extents)));
}

typedef struct item_order {
  const cn_block *block;
  cn_attr numbers;
  cn_type target, update;
  bool are_indices_unsigned;
  cn_value *keys, *positions;
} item_order;

// The layers of a graph network all scatter by the same indices, and share one sorting.
static const item_order *order_items(cn_lowering *lowering, const cn_op *op, const addressing *items) {
  item_order wanted = {op->block, cn_stablehlo_scatter_scatter_dimension_numbers(op), cn_operand(op, 0)->type,
                       cn_operand(op, op->operands.count - 1)->type, items->are_indices_unsigned};
  const item_order *known = cn_map_get(&lowering->scatter_orders, items->indices);
  if (known && known->block == wanted.block && known->numbers == wanted.numbers &&
      known->target == wanted.target && known->update == wanted.update &&
      known->are_indices_unsigned == wanted.are_indices_unsigned)
    return known;
  cn_value *keys = destination_keys(lowering, items);
  cn_values sorted = cn_parallel_sort_keys(lowering, keys, 0, cn_element_count(keys->type));
  wanted.keys = sorted.items[0];
  wanted.positions = sorted.items[1];
  known = cn_arena_copy(lowering->context->arena, &wanted, 1, sizeof wanted);
  cn_map_put(lowering->context->arena, &lowering->scatter_orders, items->indices, known);
  return known;
}

// A GPU's thread takes about as long for this many updates in a row as sorting them would take.
enum { MOST_SERIAL_UPDATES = 64 };

// Returns no values if the updates are better applied one after another.
static cn_values scatter_by_sorting(cn_lowering *lowering, const cn_op *op, const addressing *address,
                                    cn_value **targets, uint64_t colliding) {
  int64_t serial = 1, size = cn_i64s_product(address->operand_shape);
  for (; colliding; colliding &= colliding - 1) serial *= address->extents.items[__builtin_ctzll(colliding)];
  item_loops loops = find_item_loops(lowering, address);
  addressing items = *address;
  items.extents.items = loops.extents;
  int64_t item_count = cn_i64s_product(items.extents);
  if (serial <= MOST_SERIAL_UPDATES || size > INT32_MAX || !cn_sorts_in_parallel(lowering, item_count))
    return CN_NO_VALUES;
  size_t count = op->results.count, rank = loops.window_strides.count;
  cn_i64s order = CN_SPAN(cn_i64s, loops.order);
  cn_i64s window =
      cn_i64s_gather(lowering->arena, address->extents, (cn_i64s){order.items + order.count - rank, rank});
  cn_i64s shape = cn_i64s_join(lowering->arena, CN_I64S(item_count), window);
  cn_value **updates = cn_copy_values(lowering, cn_values_slice(op->operands, count + 1, count));
  for (size_t i = 0; i < count; i++) {
    updates[i] = cn_reshaped(lowering, cn_transposed(lowering, updates[i], order), shape);
    targets[i] = cn_reshaped(lowering, targets[i], CN_I64S(size));
  }
  const item_order *sorted = order_items(lowering, op, &items);
  cn_sorted_scatter scatter = {op,           {targets, count},  {updates, count},
                               sorted->keys, sorted->positions, CN_SPAN(cn_i64s, loops.window_strides)};
  cn_values results = cn_scatter_sorted(lowering, &scatter);
  for (size_t i = 0; i < count; i++)
    targets[i] = cn_reshaped(lowering, results.items[i], address->operand_shape);
  return (cn_values){targets, count};
}

cn_values cn_lower_scatter(cn_lowering *lowering, const cn_op *op) {
  size_t count = op->results.count;
  cn_value **targets = CN_NEW(lowering->arena, cn_value *, count);
  for (size_t i = 0; i < count; i++)
    targets[i] = cn_converted(lowering, cn_operand(op, i), cn_operand_is_unsigned(lowering, op, i),
                              cn_result(op, i)->type->element);
  cn_values updates = cn_values_slice(op->operands, count + 1, count);
  if (cn_is_empty(updates.items[0])) return (cn_values){targets, count};

  addressing address = addressing_of(lowering, op, count, cn_shape(updates.items[0]));
  cn_value *overlaid = count == 1 ? scatter_anew(lowering, op, &address, targets[0], updates.items[0]) : NULL;
  if (overlaid) return cn_keep(lowering, CN_VALUES(overlaid));
  uint64_t colliding = cn_stablehlo_scatter_unique_indices(op) ? 0 : colliding_loops(&address);
  cn_values sorted = scatter_by_sorting(lowering, op, &address, targets, colliding);
  if (sorted.count) return sorted;
  mapped_inputs inputs = start_inputs(lowering, &address);
  size_t first_update = inputs.values.count;
  for (size_t i = 0; i < count; i++) {
    CN_PUSH(lowering->arena, &inputs.values, updates.items[i]);
    CN_PUSH(lowering->arena, &inputs.maps, cn_identity_map(lowering->context, address.extents.count));
  }
  cn_structured sweep = {.is_sweep = true,
                         .extents = address.extents,
                         .sequential = colliding,
                         .inputs = CN_SPAN(cn_values, inputs.values),
                         .outputs = {targets, count},
                         .maps = inputs.maps.items};
  cn_structured_body body = cn_structured_build(&lowering->builder, &sweep);
  cn_value **indices = operand_offsets(lowering, &address, &body);
  cn_value *inside = shift_by_starts(lowering, &address, &body, indices);
  cn_if branch = cn_branch_begin(&body.builder, inside, cn_types_of(lowering->arena, body.outputs));
  cn_values written = update_elements(lowering, &branch.then_body, op, body.outputs,
                                      cn_values_slice(body.inputs, first_update, count), indices);
  return cn_structured_end(&body, cn_branch_end(&branch, written, body.outputs));
}
