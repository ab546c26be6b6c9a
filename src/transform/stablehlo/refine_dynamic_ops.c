// The static forms of the ops and custom calls that take sizes as operands.
#include "dialect/chlo/ops.h"
#include "transform/stablehlo/decompose.h"
#include "transform/stablehlo/refine.h"

static bool calls(const cn_op *op, const char *target) {
  return cn_text_is(cn_stablehlo_custom_call_call_target_name(op)->data, target);
}

bool cn_takes_shapes(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_CUSTOM_CALL:
    return calls(op, "shape_assertion") || cn_op_attr(op, "indices_of_shape_operands") ||
           strncmp(cn_stablehlo_custom_call_call_target_name(op)->data.data, "stablehlo.dynamic_",
                   strlen("stablehlo.dynamic_")) == 0;
  case CN_STABLEHLO_DYNAMIC_BROADCAST_IN_DIM:
  case CN_STABLEHLO_DYNAMIC_CONV:
  case CN_STABLEHLO_DYNAMIC_GATHER:
  case CN_STABLEHLO_DYNAMIC_IOTA:
  case CN_STABLEHLO_DYNAMIC_PAD:
  case CN_STABLEHLO_DYNAMIC_RESHAPE:
  case CN_STABLEHLO_REAL_DYNAMIC_SLICE:
  case CN_STABLEHLO_SET_DIMENSION_SIZE: return true;
  default: return false;
  }
}

// An op with the results of `op`, its first `operand_count` operands, and the attributes that both ops have.
static cn_op *build_like(cn_refiner *refiner, cn_op *op, const cn_op_def *def, size_t operand_count) {
  cn_attr *attrs = CN_NEW(refiner->arena, cn_attr, def->attrs.count);
  for (size_t i = 0; i < def->attrs.count; i++) attrs[i] = cn_op_attr(op, def->attrs.items[i].name);
  cn_builder builder = cn_builder_before(op);
  return cn_build(&builder, (cn_op_state){.def = def,
                                          .operands = cn_values_slice(op->operands, 0, operand_count),
                                          .result_types = cn_types_of(refiner->arena, op->results),
                                          .attrs = attrs,
                                          .discardable = def == op->def ? op->discardable : NULL,
                                          .region_count = def->regions.count});
}

// The same where the next operands, which are the last, must be known and become the attributes `names`.
static cn_op *with_attrs(cn_refiner *refiner, cn_op *op, const cn_op_def *def, cn_names names) {
  if (op->operands.count < names.count) return NULL;
  size_t first = op->operands.count - names.count;
  cn_i64s *lists = CN_NEW(refiner->arena, cn_i64s, names.count);
  for (size_t i = 0; i < names.count; i++)
    if (!cn_use_known(refiner, cn_operand(op, first + i), &lists[i])) return NULL;
  cn_context *context = cn_op_context(op);
  cn_op *fixed = build_like(refiner, op, def, first);
  for (size_t i = 0; i < names.count; i++) {
    cn_type written = cn_operand_type(op, first + i);
    cn_attr attr = cn_i64_array_attr(context, lists[i]);
    if (!written->shape.count) attr = cn_integer_attr(context->i64, lists[i].items[0]);
    if (written->shape.count > 1)
      attr = cn_dense_attr(cn_type_with_element(written, context->i64), attr->data);
    cn_op_set_attr(fixed, names.items[i], attr);
  }
  return fixed;
}

static cairn_status *set_shape(cn_op *op, size_t position, cn_i64s shape) {
  cn_value *result = cn_result(op, position);
  bool fits = result->type->kind == CN_TYPE_TENSOR;
  for (size_t i = 0; i < shape.count; i++) fits &= shape.items[i] >= 0;
  if (!fits || !cn_extents_compatible(result->type, cn_tensor_type(shape, result->type->element)))
    return cn_op_error(op, "cannot give %s the shape %s", cn_type_text(result->type),
                       cn_attr_text(cn_i64_array_attr(cn_op_context(op), shape)));
  result->type = cn_tensor_type(shape, result->type->element);
  return NULL;
}

// For an op whose last operand is the shape of its last result, which the type may already give.
static cairn_status *with_shape(cn_refiner *refiner, cn_op *op, const cn_op_def *def, cn_op **out_op) {
  if (!op->operands.count || !op->results.count) return NULL;
  size_t last = op->results.count - 1;
  cn_i64s shape = cn_result_type(op, last)->shape;
  if (!cn_use_known(refiner, cn_operand(op, op->operands.count - 1), &shape) &&
      !cn_type_is_static(cn_result_type(op, last)))
    return NULL;
  *out_op = build_like(refiner, op, def, op->operands.count - 1);
  return set_shape(*out_op, last, shape);
}

// A box whose limit is its start plus known sizes may start anywhere.
static cn_op *movable_slice(cn_refiner *refiner, cn_op *op) {
  cn_value *start = cn_stablehlo_real_dynamic_slice_start_indices(op);
  const cn_op *sum = cn_defined_by(cn_stablehlo_real_dynamic_slice_limit_indices(op), CN_STABLEHLO_ADD);
  cn_i64s sizes, strides;
  if (!sum || (cn_operand(sum, 0) != start && cn_operand(sum, 1) != start) ||
      !cn_use_known(refiner, cn_operand(sum, cn_operand(sum, 0) == start), &sizes) ||
      !cn_use_known(refiner, cn_stablehlo_real_dynamic_slice_strides(op), &strides) ||
      !cn_i64s_equal(strides, cn_i64s_repeat(refiner->arena, 1, sizes.count)))
    return NULL;
  cn_builder builder = cn_builder_before(op);
  cn_value_list operands = {0};
  CN_PUSH(refiner->arena, &operands, cn_operand(op, 0));
  for (int64_t i = 0; i < (int64_t)sizes.count; i++) {
    cn_value *component = cn_stablehlo_slice_build(&builder, start, CN_I64S(i), CN_I64S(i + 1), CN_I64S(1));
    CN_PUSH(refiner->arena, &operands, cn_hlo_reshape(&builder, component, CN_NO_I64S));
  }
  cn_op *slice = build_like(refiner, op, &cn_stablehlo_dynamic_slice_op_def, 1);
  cn_op_set_operands(slice, CN_SPAN(cn_values, operands));
  cn_stablehlo_dynamic_slice_set_slice_sizes(slice, cn_i64_array_attr(builder.context, sizes));
  return slice;
}

static cn_op *fixed_slice(cn_refiner *refiner, cn_op *op) {
  const cn_known *start = cn_map_get(&refiner->known, cn_stablehlo_real_dynamic_slice_start_indices(op));
  cn_op *slice = start && !start->sources ? NULL : movable_slice(refiner, op);
  return slice ? slice
               : with_attrs(refiner, op, &cn_stablehlo_slice_op_def,
                            (cn_names)CN_NAMES("start_indices", "limit_indices", "strides"));
}

static cairn_status *shortened(cn_refiner *refiner, cn_op *op, cn_op **out_op) {
  cn_value *operand = cn_operand(op, 0);
  int64_t dimension = cn_stablehlo_set_dimension_size_dimension(op);
  cn_i64s size;
  if (!cn_type_is_static(operand->type) || !cn_use_known(refiner, cn_operand(op, 1), &size)) return NULL;
  if (size.items[0] < 0 || size.items[0] > operand->type->shape.items[dimension])
    return cn_op_error(op, "cannot keep %" PRId64 " elements of %s", size.items[0],
                       cn_type_text(operand->type));
  cn_builder builder = cn_builder_before(op);
  *out_op = cn_hlo_prefix(&builder, refiner->arena, operand, dimension, size.items[0])->op;
  return NULL;
}

static cn_op *fixed_reduce_window(cn_refiner *refiner, cn_op *op) {
  const cn_op *reducer = cn_called_computation(refiner->symbols, op);
  cn_names names =
      CN_NAMES("window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding");
  cn_op *fixed = reducer ? with_attrs(refiner, op, &cn_stablehlo_reduce_window_op_def, names) : NULL;
  cn_builder builder = cn_builder_before(op);
  if (fixed) cn_hlo_copy_function(&builder, refiner->arena, &fixed->regions[0], reducer);
  return fixed;
}

// A custom call whose last operands are the shapes of its results.
static cairn_status *fixed_custom_call(cn_refiner *refiner, cn_op *op, cn_attr indices, cn_op **out_op) {
  size_t count = op->results.count, first = op->operands.count - count;
  if (indices->kind != CN_ATTR_DENSE || indices->type->element->kind != CN_TYPE_INTEGER ||
      cn_element_count(indices->type) != (int64_t)count || count > op->operands.count)
    return cn_op_error(op, "indices_of_shape_operands must name an operand for each result");
  cn_i64s *shapes = CN_NEW(refiner->arena, cn_i64s, count);
  for (size_t i = 0; i < count; i++) {
    int64_t index = cn_dense_integer(indices, (int64_t)i);
    if (index < (int64_t)first || index >= (int64_t)op->operands.count)
      return cn_op_unsupported(op, "is not supported unless its shape operands come last");
    if (!cn_use_known(refiner, cn_operand(op, (size_t)index), &shapes[i])) return NULL;
  }
  // Its k is the operand before the shapes, which say the same.
  bool is_top_k = calls(op, "stablehlo.dynamic_approx_top_k") && first;
  cn_op *fixed = *out_op = build_like(refiner, op, op->def, first - is_top_k);
  if (is_top_k)
    cn_stablehlo_custom_call_set_call_target_name(fixed,
                                                  cn_string_attr(cn_op_context(op), cn_text("ApproxTopK")));
  cn_op_set_attr(fixed, "indices_of_shape_operands", NULL);
  cn_attr layouts = cn_stablehlo_custom_call_operand_layouts(op);
  if (layouts)
    cn_stablehlo_custom_call_set_operand_layouts(
        fixed, cn_array_attr(cn_op_context(op), (cn_attrs){layouts->children.items, fixed->operands.count}));
  for (size_t i = 0; i < count; i++) CN_TRY(set_shape(fixed, i, shapes[i]));
  return NULL;
}

static cairn_status *static_custom_call(cn_refiner *refiner, cn_op *op, cn_op **out_op) {
  cn_attr indices = cn_op_attr(op, "indices_of_shape_operands");
  if (indices) return fixed_custom_call(refiner, op, indices, out_op);
  if (calls(op, "stablehlo.dynamic_rng_bit_generator"))
    return with_shape(refiner, op, &cn_stablehlo_rng_bit_generator_op_def, out_op);
  if (calls(op, "stablehlo.dynamic_top_k"))
    *out_op = with_attrs(refiner, op, &cn_chlo_top_k_op_def, (cn_names)CN_NAMES("k"));
  if (calls(op, "stablehlo.dynamic_reduce_window")) *out_op = fixed_reduce_window(refiner, op);
  return NULL;
}

cairn_status *cn_build_static_form(cn_refiner *refiner, cn_op *op, cn_op **out_op) {
  *out_op = NULL;
  switch (op->id) {
  case CN_STABLEHLO_DYNAMIC_BROADCAST_IN_DIM:
    return with_shape(refiner, op, &cn_stablehlo_broadcast_in_dim_op_def, out_op);
  case CN_STABLEHLO_DYNAMIC_IOTA: return with_shape(refiner, op, &cn_stablehlo_iota_op_def, out_op);
  case CN_STABLEHLO_DYNAMIC_RESHAPE: return with_shape(refiner, op, &cn_stablehlo_reshape_op_def, out_op);
  case CN_STABLEHLO_SET_DIMENSION_SIZE: return shortened(refiner, op, out_op);
  case CN_STABLEHLO_REAL_DYNAMIC_SLICE: *out_op = fixed_slice(refiner, op); return NULL;
  case CN_STABLEHLO_DYNAMIC_CONV:
    *out_op = with_attrs(refiner, op, &cn_stablehlo_convolution_op_def, (cn_names)CN_NAMES("padding"));
    return NULL;
  case CN_STABLEHLO_DYNAMIC_GATHER:
    *out_op = with_attrs(refiner, op, &cn_stablehlo_gather_op_def, (cn_names)CN_NAMES("slice_sizes"));
    return NULL;
  case CN_STABLEHLO_DYNAMIC_PAD:
    *out_op = with_attrs(refiner, op, &cn_stablehlo_pad_op_def,
                         (cn_names)CN_NAMES("edge_padding_low", "edge_padding_high", "interior_padding"));
    return NULL;
  default: return static_custom_call(refiner, op, out_op);
  }
}
