// Types of gather and scatter, which obey the same rules in opposite directions.
#include "dialect/stablehlo/types.h"

static cairn_status *check_ascending(const cn_op *op, const char *name, cn_i64s dimensions) {
  for (size_t i = 1; i < dimensions.count; i++)
    if (dimensions.items[i - 1] > dimensions.items[i]) return cn_op_error(op, "%s must ascend", name);
  return NULL;
}

static cairn_status *check_batch(const cn_op *op, const cn_slice_dimensions *dimensions, cn_i64s operand,
                                 cn_i64s indices) {
  CN_TRY(cn_check_dimensions(op, "the indices' batching dims", dimensions->indices_batch, indices.count));
  if (cn_i64s_contains(dimensions->indices_batch, dimensions->index_vector))
    return cn_op_error(op, "index_vector_dim cannot be a batching dimension");
  CN_TRY(cn_check_count(op, "the indices' batching dims", dimensions->indices_batch.count,
                        dimensions->operand_batch.count));
  for (size_t i = 0; i < dimensions->operand_batch.count; i++)
    if (!cn_may_be_equal(operand.items[dimensions->operand_batch.items[i]],
                         indices.items[dimensions->indices_batch.items[i]]))
      return cn_op_error(op, "operand and indices differ in the size of batching dimension %zu", i);
  return NULL;
}

static size_t slices_rank(const cn_slice_dimensions *dimensions, cn_i64s indices) {
  return dimensions->window.count + indices.count - (dimensions->index_vector < (int64_t)indices.count);
}

static cairn_status *check_slice_dimensions(const cn_op *op, const cn_slice_dimensions *dimensions,
                                            cn_i64s operand, cn_i64s indices) {
  size_t named = dimensions->window.count + dimensions->collapsed.count + dimensions->operand_batch.count;
  CN_TRY(cn_check_count(op, "window, collapsed and batching dims together", named, operand.count));
  CN_TRY(cn_check_dimension(op, "index_vector_dim", dimensions->index_vector, indices.count + 1));
  int64_t components =
      dimensions->index_vector < (int64_t)indices.count ? indices.items[dimensions->index_vector] : 1;
  if (!cn_may_be_equal(components, (int64_t)dimensions->index_map.count))
    return cn_op_error(op, "each index has %" PRId64 " components, but the index map has %zu", components,
                       dimensions->index_map.count);
  CN_TRY(cn_check_dimensions(op, "the list of window dims", dimensions->window,
                             slices_rank(dimensions, indices)));
  CN_TRY(cn_check_disjoint_dimensions(op, "the list of collapsed and batching dims", dimensions->collapsed,
                                      dimensions->operand_batch, operand.count));
  CN_TRY(cn_check_disjoint_dimensions(op, "the index map, with the batching dims,", dimensions->index_map,
                                      dimensions->operand_batch, operand.count));
  CN_TRY(check_ascending(op, "window dims", dimensions->window));
  CN_TRY(check_ascending(op, "collapsed dims", dimensions->collapsed));
  CN_TRY(check_ascending(op, "the operand's batching dims", dimensions->operand_batch));
  return check_batch(op, dimensions, operand, indices);
}

// The shape of all the slices together, if each has the given sizes.
static cn_i64s slices_shape(cn_arena *arena, const cn_slice_dimensions *dimensions, cn_i64s sizes,
                            cn_i64s indices) {
  cn_i64s kept = cn_other_dimensions(arena, sizes.count, dimensions->collapsed, dimensions->operand_batch);
  cn_i64s batch = cn_other_dimensions(arena, indices.count, CN_I64S(dimensions->index_vector), CN_NO_I64S);
  size_t rank = slices_rank(dimensions, indices), next_kept = 0, next_batch = 0;
  int64_t *shape = CN_NEW(arena, int64_t, rank);
  for (size_t i = 0; i < rank; i++)
    shape[i] = cn_i64s_contains(dimensions->window, (int64_t)i) ? sizes.items[kept.items[next_kept++]]
                                                                : indices.items[batch.items[next_batch++]];
  return (cn_i64s){shape, rank};
}

static cairn_status *check_slice_sizes(const cn_op *op, const cn_slice_dimensions *dimensions,
                                       cn_i64s sizes) {
  cn_i64s operand = cn_operand_type(op, 0)->shape;
  CN_TRY(cn_check_count(op, "slice sizes", sizes.count, operand.count));
  for (size_t i = 0; i < sizes.count; i++) {
    int64_t size = sizes.items[i];
    if (size < 0 || (operand.items[i] != CN_DYNAMIC && size > operand.items[i]))
      return cn_op_error(op, "a slice of size %" PRId64 " does not fit in dimension %zu of %s", size, i,
                         cn_type_text(cn_operand_type(op, 0)));
    if (size > 1 && (cn_i64s_contains(dimensions->collapsed, (int64_t)i) ||
                     cn_i64s_contains(dimensions->operand_batch, (int64_t)i)))
      return cn_op_error(op, "dimension %zu is left out of slices, so its slice size cannot be %" PRId64, i,
                         size);
  }
  return NULL;
}

cairn_status *cn_stablehlo_infer_gather(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type operand = cn_operand_type(op, 0);
  cn_i64s indices = cn_operand_type(op, 1)->shape;
  cn_slice_dimensions dimensions = cn_slice_dimensions_of(op);
  CN_TRY(check_slice_dimensions(op, &dimensions, operand->shape, indices));
  cn_i64s sizes = op->id == CN_STABLEHLO_GATHER ? cn_stablehlo_gather_slice_sizes(op) : CN_NO_I64S;
  if (op->id == CN_STABLEHLO_GATHER || cn_constant_extents(arena, cn_operand(op, 2), &sizes)) {
    CN_TRY(check_slice_sizes(op, &dimensions, sizes));
  } else {
    CN_TRY(cn_check_count(op, "slice sizes", (size_t)cn_element_count(cn_operand_type(op, 2)),
                          operand->shape.count));
    sizes = cn_i64s_repeat(arena, CN_DYNAMIC, operand->shape.count);
  }
  *out_types = cn_tensor_type(slices_shape(arena, &dimensions, sizes, indices), operand->element);
  return NULL;
}

static cairn_status *check_updates(cn_arena *arena, const cn_op *op, cn_i64s operand, cn_i64s updates) {
  cn_i64s indices = cn_stablehlo_scatter_scatter_indices(op)->type->shape;
  cn_slice_dimensions dimensions = cn_slice_dimensions_of(op);
  CN_TRY(check_slice_dimensions(op, &dimensions, operand, indices));
  cn_i64s largest = slices_shape(arena, &dimensions, operand, indices);
  CN_TRY(cn_check_count(op, "the updates' dimensions", updates.count, largest.count));
  for (size_t i = 0; i < updates.count; i++) {
    if (cn_may_be_equal(updates.items[i], largest.items[i])) continue;
    bool is_window = cn_i64s_contains(dimensions.window, (int64_t)i);
    if (!is_window || updates.items[i] > largest.items[i])
      return cn_op_error(op, "dimension %zu of the updates must have size %s%" PRId64 ", not %" PRId64, i,
                         is_window ? "at most " : "", largest.items[i], updates.items[i]);
  }
  return NULL;
}

cairn_status *cn_stablehlo_infer_scatter(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_values inputs = cn_stablehlo_scatter_inputs(op), updates = cn_stablehlo_scatter_updates(op);
  cn_type input = NULL, update = NULL;
  CN_TRY(cn_check_one_shape(arena, op, "inputs", inputs, &input));
  CN_TRY(cn_check_one_shape(arena, op, "updates", updates, &update));
  CN_TRY(cn_check_count(op, "results", op->results.count, inputs.count));
  CN_TRY(check_updates(arena, op, input->shape, update->shape));
  CN_TRY(cn_check_reducer(op, 0, inputs, cn_scalar_types_of(arena, updates), CN_NO_I64S));
  cn_reduced_types(op, 0, input->shape, out_types);
  return NULL;
}
