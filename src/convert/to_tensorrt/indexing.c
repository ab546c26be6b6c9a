// Ops that move elements to computed places. TensorRT does not define an index that is out of range, so each
// is clamped first.
#include "convert/to_tensorrt/rules.h"
#include "ir/symbol_table.h"

#define BINARY(name, x, y) CN_TRT_BINARY(network, name, x, y)

// As i32, with the start of a window of `size` kept inside `extent`.
static cn_value *clamp_start(const cn_network *network, cn_value *start, int64_t extent, int64_t size) {
  return cn_trt_cast(network, cn_trt_clamp(network, start, 0, extent - size), network->builder->context->i32);
}

const char *cn_trt_convert_dynamic_slice(const cn_network *network, cn_op *op, cn_value **out_results) {
  cn_value *x = cn_operand(op, 0);
  cn_i64s shape = cn_shape_of(x), sizes = cn_stablehlo_dynamic_slice_slice_sizes(op);
  for (size_t i = 0; i < shape.count; i++) {
    int64_t extent = shape.items[i], size = sizes.items[i];
    cn_value *start = cn_operand(op, 1 + i);
    if (size == extent) continue;
    if (cn_constant_attr(start)) {
      int64_t first = cn_dense_integer(cn_dense_contents(cn_constant_attr(start)), 0);
      x = cn_trt_slice(network, x, (int64_t)i, cn_min(cn_max(first, 0), extent - size), size, 1);
      continue;
    }
    start = clamp_start(network, start, extent, size);
    x = cn_tensorrt_gather_build(network->builder, x, BINARY(SUM, start, cn_trt_iota(network, 1, 0, size)),
                                 (int64_t)i);
  }
  *out_results = x;
  return NULL;
}

// Each element of the result looks up its own in the update, and takes it if it lies in the window.
const char *cn_trt_convert_dynamic_update(const cn_network *network, cn_op *op, cn_value **out_results) {
  cn_value *whole = cn_operand(op, 0), *update = cn_operand(op, 1), *is_inside = NULL;
  cn_i64s shape = cn_shape_of(whole), sizes = cn_shape_of(update);
  for (size_t i = 0; i < shape.count; i++) {
    int64_t extent = shape.items[i], size = sizes.items[i], axis = (int64_t)i;
    if (size == extent) continue;
    cn_value *start = clamp_start(network, cn_operand(op, 2 + i), extent, size);
    cn_value *place = BINARY(SUB, cn_trt_iota(network, shape.count, axis, extent), start);
    cn_value *nearest = cn_trt_clamp(network, place, 0, size - 1), *is_hit = BINARY(EQUAL, place, nearest);
    is_inside = is_inside ? BINARY(AND, is_inside, is_hit) : is_hit;
    if (size > 1)
      update = cn_tensorrt_gather_build(network->builder, update,
                                        cn_trt_reshape(network, nearest, CN_I64S(extent)), axis);
  }
  *out_results = is_inside ? cn_trt_select(network, is_inside, update, whole) : update;
  return NULL;
}

// A gather or a scatter, seen as moving rows of a table. The axes of the operand that are taken whole make up
// a row, and the others number the rows.
typedef struct table {
  cn_i64s operand_order; // The numbering axes, then the whole ones.
  cn_i64s slices_order;  // The axes of the slices that choose a row, then the whole ones.
  cn_i64s row_shape;
  cn_value *rows;      // The number of each row that is moved, along the choosing axes.
  cn_value *is_inside; // Whether it needed no clamping; null if none can.
} table;

typedef struct windows {
  cn_slice_dimensions dimensions;
  cn_i64s operand, slices; // Shapes.
  cn_value *indices;
  cn_i64s kept;      // The axes of the operand that the slices have too.
  cn_i64s batch;     // The axes of the slices that the indices have too.
  cn_i64s choosing;  // Those, then the axes of windows that are not whole.
  bool may_straddle; // Each element of a window is kept or dropped by itself.
} windows;

// The axis of the slices along which a window runs through this axis of the operand, or -1.
static int64_t window_axis(const windows *all, int64_t axis) {
  int64_t position = cn_i64s_find(all->kept, axis);
  return position < 0 ? -1 : all->dimensions.window.items[position];
}

static cn_value *count_along(const cn_network *network, const windows *all, int64_t slices_axis) {
  return cn_trt_iota(network, all->choosing.count, cn_i64s_find(all->choosing, slices_axis),
                     all->slices.items[slices_axis]);
}

static cn_value *index_component(const cn_network *network, const windows *all, int64_t component) {
  cn_value *indices = all->indices;
  if (all->dimensions.index_vector < (int64_t)cn_shape_of(indices).count)
    indices = cn_trt_slice(network, indices, all->dimensions.index_vector, component, 1, 1);
  cn_i64s rest = cn_i64s_repeat(network->arena, 1, all->choosing.count - all->batch.count);
  return cn_trt_reshape(
      network, indices,
      cn_i64s_join(network->arena, cn_i64s_gather(network->arena, all->slices, all->batch), rest));
}

// Where each moved row lies along one numbering axis, or null for zero.
static cn_value *place_along(const cn_network *network, const windows *all, int64_t axis, table *found) {
  int64_t paired = cn_i64s_find(all->dimensions.operand_batch, axis);
  if (paired >= 0) {
    int64_t of_indices = all->dimensions.indices_batch.items[paired];
    return count_along(network, all,
                       all->batch.items[of_indices - (of_indices > all->dimensions.index_vector)]);
  }
  int64_t along = window_axis(all, axis), component = cn_i64s_find(all->dimensions.index_map, axis);
  cn_value *offsets = along < 0 ? NULL : count_along(network, all, along);
  if (component < 0) return offsets;
  cn_value *given = index_component(network, all, component);
  int64_t extent = all->operand.items[axis], size = along < 0 ? 1 : all->slices.items[along];
  if (offsets && all->may_straddle) {
    given = BINARY(SUM, cn_trt_clamp(network, given, -size, extent),
                   cn_trt_cast(network, offsets, given->type->element));
    offsets = NULL;
    size = 1;
  }
  cn_value *start = clamp_start(network, given, extent, size);
  cn_value *is_kept = BINARY(EQUAL, given, cn_trt_cast(network, start, given->type->element));
  found->is_inside = found->is_inside ? BINARY(AND, found->is_inside, is_kept) : is_kept;
  return offsets ? BINARY(SUM, start, offsets) : start;
}

static void number_rows(const cn_network *network, const windows *all, cn_i64s numbering, table *found) {
  for (size_t i = 0; i < numbering.count; i++) {
    int64_t axis = numbering.items[i];
    if (found->rows)
      found->rows =
          BINARY(PROD, found->rows, cn_trt_number(network, found->rows, (double)all->operand.items[axis]));
    cn_value *place = place_along(network, all, axis, found);
    if (place) found->rows = found->rows ? BINARY(SUM, found->rows, place) : place;
  }
  if (!found->rows) found->rows = cn_trt_reshape(network, cn_trt_iota(network, 1, 0, 1), CN_NO_I64S);
  found->rows =
      cn_trt_broadcast(network, found->rows, cn_i64s_gather(network->arena, all->slices, all->choosing));
}

static table as_table(const cn_network *network, const cn_op *op, cn_i64s slices) {
  cn_arena *arena = network->arena;
  windows all = {cn_slice_dimensions_of(op), cn_operand_type(op, 0)->shape, slices, cn_operand(op, 1)};
  all.may_straddle = op->id == CN_STABLEHLO_SCATTER && !cn_is_for_xla(cn_nearest_symbol_table((cn_op *)op));
  all.kept =
      cn_other_dimensions(arena, all.operand.count, all.dimensions.collapsed, all.dimensions.operand_batch);
  all.batch = cn_other_dimensions(arena, slices.count, all.dimensions.window, CN_NO_I64S);
  CN_LIST(int64_t) whole = {0}, whole_of_slices = {0};
  for (size_t i = 0; i < all.kept.count; i++) {
    int64_t axis = all.kept.items[i], along = all.dimensions.window.items[i];
    // Clamping makes a gather's start zero there, but a scatter must still look at it.
    bool is_fixed = op->id == CN_STABLEHLO_GATHER || !cn_i64s_contains(all.dimensions.index_map, axis);
    if (!is_fixed || slices.items[along] != all.operand.items[axis]) continue;
    CN_PUSH(arena, &whole, axis);
    CN_PUSH(arena, &whole_of_slices, along);
  }
  cn_i64s row = CN_SPAN(cn_i64s, whole), row_of_slices = CN_SPAN(cn_i64s, whole_of_slices);
  all.choosing =
      cn_i64s_join(arena, all.batch, cn_other_dimensions(arena, slices.count, all.batch, row_of_slices));
  cn_i64s numbering = cn_other_dimensions(arena, all.operand.count, row, CN_NO_I64S);
  table found = {cn_i64s_join(arena, numbering, row), cn_i64s_join(arena, all.choosing, row_of_slices),
                 cn_i64s_gather(arena, all.operand, row)};
  number_rows(network, &all, numbering, &found);
  return found;
}

static cn_value *as_rows(const cn_network *network, cn_value *x, cn_i64s order, const table *found) {
  int64_t width = cn_i64s_product(found->row_shape);
  return cn_trt_reshape(network, cn_trt_transpose(network, x, order),
                        CN_I64S(cn_element_count(x->type) / width, width));
}

static cn_value *from_rows(const cn_network *network, cn_value *rows, cn_i64s order, cn_i64s shape) {
  rows = cn_trt_reshape(network, rows, cn_i64s_gather(network->arena, shape, order));
  return cn_trt_transpose(network, rows, cn_trt_inverse(network, order));
}

const char *cn_trt_convert_gather(const cn_network *network, cn_op *op, cn_value **out_results) {
  cn_i64s shape = cn_result_type(op, 0)->shape;
  if (cn_i64s_contains(cn_stablehlo_gather_slice_sizes(op), 0)) return "takes slices with no elements";
  table found = as_table(network, op, shape);
  cn_value *rows = as_rows(network, cn_operand(op, 0), found.operand_order, &found);
  cn_value *wanted = cn_trt_reshape(network, found.rows, CN_I64S(cn_element_count(found.rows->type)));
  *out_results = from_rows(network, cn_tensorrt_gather_build(network->builder, rows, wanted, 0),
                           found.slices_order, shape);
  return NULL;
}

// Updates that fall outside are sent to a spare row, which is then cut off.
const char *cn_trt_convert_scatter(const cn_network *network, cn_op *op, cn_value **out_results) {
  const cn_block *body = cn_op_body(op, 0);
  int64_t combiner = cn_trt_combiner(op);
  bool overwrites = op->results.count == 1 && cn_operand(body->last, 0) == cn_argument(body, 1) &&
                    cn_operand_type(op, 0) == cn_result_type(op, 0);
  if (combiner < 0 && !overwrites)
    return "must overwrite one tensor, or apply add, multiply, maximum or minimum";
  if (cn_holds_flags(cn_operand(op, 0))) return "writes booleans, which TensorRT cannot";
  table found = as_table(network, op, cn_operand_type(op, 2)->shape);
  cn_value *data = as_rows(network, cn_operand(op, 0), found.operand_order, &found);
  cn_value *updates = as_rows(network, cn_operand(op, 2), found.slices_order, &found), *rows = found.rows;
  int64_t count = cn_shape_of(data).items[0];
  if (found.is_inside) {
    rows = cn_trt_select(network, found.is_inside, rows, cn_trt_number(network, rows, (double)count));
    data = cn_trt_pad(network, data, cn_trt_reshape(network, cn_trt_number(network, data, 0), CN_NO_I64S), 0,
                      0, 1, 0);
  }
  rows = cn_trt_reshape(network, rows, CN_I64S(cn_shape_of(updates).items[0], 1));
  data = cn_tensorrt_scatter_elements_build(network->builder, data,
                                            cn_trt_broadcast(network, rows, cn_shape_of(updates)), updates);
  if (!overwrites)
    cn_tensorrt_scatter_elements_set_reduction(
        data->op, cn_enum_attr(cn_op_context(op), &cn_tensorrt_reduce_operation_def, combiner));
  *out_results = from_rows(network, cn_trt_slice(network, data, 0, 0, count, 1), found.operand_order,
                           cn_result_type(op, 0)->shape);
  return NULL;
}
