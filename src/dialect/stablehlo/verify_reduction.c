// Types of the StableHLO ops that apply a function of scalars: reductions, windows, map and sort.
#include "dialect/stablehlo/types.h"

static cn_type scalar_of(cn_type type) { return cn_tensor_type(CN_NO_I64S, cn_element_type(type)); }

cn_types cn_scalar_types_of(cn_arena *arena, cn_values values) {
  cn_type *types = CN_NEW(arena, cn_type, values.count);
  for (size_t i = 0; i < values.count; i++) types[i] = scalar_of(values.items[i]->type);
  return (cn_types){types, values.count};
}

void cn_reduced_types(const cn_op *op, size_t region, cn_i64s shape, cn_type *out_types) {
  cn_values returned = cn_returned_values(op, region);
  for (size_t i = 0; i < returned.count; i++)
    out_types[i] = cn_tensor_type(shape, returned.items[i]->type->element);
}

// Floats of any width count, as they do for StableHLO's reference verifier.
static bool is_promotable(cn_type from, cn_type to) {
  cn_type_kind kind = from->element->kind;
  if (kind == CN_TYPE_DIALECT && cn_expressed_element(from) != cn_expressed_element(to)) return false;
  return kind == to->element->kind && (kind == CN_TYPE_FLOAT || cn_element_bits(from) <= cn_element_bits(to));
}

static bool is_subsequence(cn_i64s part, cn_i64s whole) {
  size_t matched = 0;
  for (size_t i = 0; i < whole.count && matched < part.count; i++)
    matched += cn_may_be_equal(part.items[matched], whole.items[i]);
  return matched == part.count;
}

cairn_status *cn_check_reducer(const cn_op *op, size_t region, cn_values inputs, cn_types initial,
                               cn_i64s allowed) {
  const cn_block *body = cn_op_body(op, region);
  cn_values returned = cn_returned_values(op, region);
  CN_TRY(cn_check_count(op, "the body's arguments", body->arguments.count, 2 * inputs.count));
  CN_TRY(cn_check_count(op, "the body's results", returned.count, inputs.count));
  for (size_t i = 0; i < inputs.count; i++) {
    cn_type state = returned.items[i]->type, element = cn_argument(body, inputs.count + i)->type;
    if (state->kind != CN_TYPE_TENSOR) return cn_op_error(op, "the body must give tensors");
    CN_TRY(cn_check_compatible(op, "the body's argument", cn_argument(body, i)->type, state));
    CN_TRY(cn_check_compatible(op, "the body's argument", element, state));
    if (!cn_extents_compatible(initial.items[i], state) || !is_promotable(initial.items[i], state))
      return cn_op_error(op, "the body works on %s, and cannot start from %s", cn_type_text(state),
                         cn_type_text(initial.items[i]));
    if (!is_promotable(inputs.items[i]->type, element) || !is_subsequence(element->shape, allowed))
      return cn_op_error(op, "the body works on %s, and cannot take elements of %s", cn_type_text(element),
                         cn_type_text(inputs.items[i]->type));
  }
  return NULL;
}

// For an op whose operands are inputs and then as many initial values.
static cairn_status *infer_reduced(cn_arena *arena, const cn_op *op, cn_i64s allowed, cn_i64s shape,
                                   cn_type *out_types) {
  cn_values inputs = cn_operand_group(op, 0);
  CN_TRY(cn_check_count(op, "results", op->results.count, inputs.count));
  CN_TRY(cn_check_reducer(op, 0, inputs, cn_types_of(arena, cn_operand_group(op, 1)), allowed));
  cn_reduced_types(op, 0, shape, out_types);
  return NULL;
}

cairn_status *cn_stablehlo_infer_reduce(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type input = NULL;
  CN_TRY(cn_check_one_shape(arena, op, "inputs", cn_stablehlo_reduce_inputs(op), &input));
  cn_i64s dimensions = cn_stablehlo_reduce_dimensions(op);
  CN_TRY(cn_check_dimensions(op, "dimensions", dimensions, input->shape.count));
  cn_i64s kept = cn_other_dimensions(arena, input->shape.count, dimensions, CN_NO_I64S);
  cn_i64s shape = cn_i64s_gather(arena, input->shape, kept);
  return infer_reduced(arena, op, shape, shape, out_types);
}

cairn_status *cn_check_window_list(const cn_op *op, const char *name, size_t given, size_t count) {
  return given ? cn_check_count(op, name, given, count) : NULL;
}

cairn_status *cn_check_padding(const cn_op *op, cn_attr padding, size_t count) {
  if (!padding) return NULL;
  cn_i64s shape = padding->type->shape;
  if (padding->kind != CN_ATTR_DENSE || padding->type->element != cn_op_context(op)->i64 ||
      shape.count != 2 || shape.items[1] != 2)
    return cn_op_error(op, "padding must be a table of i64 with two columns, not %s",
                       cn_type_text(padding->type));
  return cn_check_window_list(op, "rows of padding", (size_t)shape.items[0], count);
}

static __int128 dilated(int64_t size, int64_t dilation) {
  return size ? (__int128)(size - 1) * dilation + 1 : 0;
}

cairn_status *cn_window_shape(cn_arena *arena, const cn_op *op, cn_i64s sizes, const cn_window *window,
                              cn_i64s *out_shape) {
  int64_t *shape = CN_NEW(arena, int64_t, sizes.count);
  *out_shape = (cn_i64s){shape, sizes.count};
  for (size_t i = 0; i < sizes.count; i++) {
    int64_t size = window->sizes.items[i];
    if (size < 1 && (size != CN_DYNAMIC || op->region_count)) // Only a kernel's may be dynamic.
      return cn_op_error(op, "the window's sizes must be positive");
    if (window->strides.items[i] < 1) return cn_op_error(op, "strides must be positive");
    if (window->base_dilations.items[i] < 1 || window->window_dilations.items[i] < 1)
      return cn_op_error(op, "dilations must be positive");
    if (size == CN_DYNAMIC || sizes.items[i] == CN_DYNAMIC) {
      shape[i] = CN_DYNAMIC;
      continue;
    }
    __int128 padded = dilated(sizes.items[i], window->base_dilations.items[i]) + window->low.items[i] +
                      window->high.items[i];
    __int128 span = dilated(size, window->window_dilations.items[i]);
    if (padded > INT64_MAX) return cn_op_error(op, "padding and dilation make a size overflow");
    shape[i] = span > padded ? 0 : (int64_t)(padded - span) / window->strides.items[i] + 1;
  }
  return NULL;
}

cairn_status *cn_stablehlo_infer_reduce_window(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type input = NULL;
  CN_TRY(cn_check_one_shape(arena, op, "inputs", cn_stablehlo_reduce_window_inputs(op), &input));
  size_t rank = input->shape.count;
  CN_TRY(
      cn_check_count(op, "window dimensions", cn_stablehlo_reduce_window_window_dimensions(op).count, rank));
  CN_TRY(cn_check_window_list(op, "strides", cn_stablehlo_reduce_window_window_strides(op).count, rank));
  CN_TRY(
      cn_check_window_list(op, "base dilations", cn_stablehlo_reduce_window_base_dilations(op).count, rank));
  CN_TRY(cn_check_window_list(op, "window dilations", cn_stablehlo_reduce_window_window_dilations(op).count,
                              rank));
  CN_TRY(cn_check_padding(op, cn_stablehlo_reduce_window_padding(op), rank));
  cn_window window = cn_window_of(arena, op);
  cn_i64s shape;
  CN_TRY(cn_window_shape(arena, op, input->shape, &window, &shape));
  return infer_reduced(arena, op, window.sizes, shape, out_types);
}

// The first region takes `repeat` scalars from each input in turn, and gives one.
static cairn_status *check_scalar_function(const cn_op *op, cn_values inputs, size_t repeat) {
  const cn_block *body = cn_op_body(op, 0);
  CN_TRY(cn_check_count(op, "the region's arguments", body->arguments.count, repeat * inputs.count));
  for (size_t i = 0; i < body->arguments.count; i++)
    CN_TRY(cn_check_compatible(op, "the region's argument", cn_argument(body, i)->type,
                               scalar_of(inputs.items[i / repeat]->type)));
  cn_values returned = cn_returned_values(op, 0);
  CN_TRY(cn_check_count(op, "the region's results", returned.count, 1));
  return cn_check_compatible(op, "the region's result", returned.items[0]->type,
                             scalar_of(returned.items[0]->type));
}

static cairn_status *check_comparator(const cn_op *op, cn_values inputs) {
  CN_TRY(check_scalar_function(op, inputs, 2));
  return cn_check_compatible(op, "the comparator's result", cn_returned_values(op, 0).items[0]->type,
                             scalar_of(cn_op_context(op)->i1));
}

cairn_status *cn_stablehlo_infer_select_and_scatter(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type operand = cn_operand_type(op, 0);
  size_t rank = operand->shape.count;
  CN_TRY(check_comparator(op, cn_values_slice(op->operands, 0, 1)));
  CN_TRY(cn_check_reducer(op, 1, cn_values_slice(op->operands, 1, 1), CN_TYPES(cn_operand_type(op, 2)),
                          CN_NO_I64S));
  CN_TRY(cn_check_count(op, "window dimensions", cn_stablehlo_select_and_scatter_window_dimensions(op).count,
                        rank));
  CN_TRY(cn_check_window_list(op, "strides", cn_stablehlo_select_and_scatter_window_strides(op).count, rank));
  CN_TRY(cn_check_padding(op, cn_stablehlo_select_and_scatter_padding(op), rank));
  cn_window window = cn_window_of(arena, op);
  cn_i64s shape;
  CN_TRY(cn_window_shape(arena, op, operand->shape, &window, &shape));
  cn_reduced_types(op, 1, operand->shape, out_types);
  return cn_check_compatible(op, "source", cn_operand_type(op, 1), cn_tensor_type(shape, operand->element));
}

cairn_status *cn_stablehlo_infer_map(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type input = NULL;
  CN_TRY(cn_check_one_shape(arena, op, "inputs", op->operands, &input));
  if (!cn_i64s_equal(cn_stablehlo_map_dimensions(op), cn_i64s_sequence(arena, input->shape.count)))
    return cn_op_error(op, "dimensions must list all %zu dimensions in order", input->shape.count);
  CN_TRY(check_scalar_function(op, op->operands, 1));
  cn_reduced_types(op, 0, input->shape, out_types);
  return NULL;
}

cairn_status *cn_stablehlo_infer_sort(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  cn_type input = NULL;
  CN_TRY(cn_check_one_shape(arena, op, "inputs", op->operands, &input));
  CN_TRY(cn_check_dimension(op, "dimension", cn_sort_dimension(op), input->shape.count));
  CN_TRY(check_comparator(op, op->operands));
  return cn_stablehlo_infer_identity(arena, op, out_types);
}
