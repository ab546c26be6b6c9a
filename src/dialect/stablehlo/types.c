// Compatibility of types, and the checks that every StableHLO and CHLO op gets.
#include "dialect/stablehlo/types.h"
#include "dialect/stablehlo/constraints.h"
#include "support/limits.h"

int64_t cn_element_bits(cn_type type) {
  cn_type element = cn_element_type(type);
  if (cn_is_quantized(element)) return cn_quantization_of(element).storage->width;
  return element->kind == CN_TYPE_COMPLEX ? 2 * element->element->width : element->width;
}

static cn_i64s bounds_of(cn_type type) {
  bool is_bounded = type->layout && type->layout->def == &cn_stablehlo_bounds_def;
  return is_bounded ? cn_stablehlo_bounds_get_bounds(type->layout) : CN_NO_I64S;
}

const char *cn_stablehlo_check_bounds(cn_attr attr, cn_i64s shape) {
  cn_i64s bounds = cn_stablehlo_bounds_get_bounds(attr);
  if (bounds.count != shape.count) return "there must be one bound for each dimension";
  for (size_t i = 0; i < shape.count; i++)
    if (shape.items[i] != CN_DYNAMIC && bounds.items[i] != CN_DYNAMIC)
      return "only a dynamic dimension can have a bound";
  return NULL;
}

static bool is_within(cn_i64s shape, cn_i64s bounds) {
  for (size_t i = 0; i < bounds.count && i < shape.count; i++)
    if (bounds.items[i] != CN_DYNAMIC && shape.items[i] > bounds.items[i]) return false;
  return true;
}

bool cn_extents_compatible(cn_type a, cn_type b) {
  if (a == b || a->unranked || b->unranked) return true;
  return cn_may_all_be_equal(a->shape, b->shape) && is_within(a->shape, bounds_of(b)) &&
         is_within(b->shape, bounds_of(a));
}

bool cn_elements_compatible(cn_type a, cn_type b) {
  if (cn_element_type(a) == cn_element_type(b)) return true;
  if (!cn_is_quantized(a) || !cn_is_quantized(b)) return false;
  cn_quantization first = cn_quantization_of(a), second = cn_quantization_of(b);
  return first.storage == second.storage && first.expressed == second.expressed &&
         first.storage_min == second.storage_min && first.storage_max == second.storage_max &&
         (first.dimension == CN_PER_TENSOR) == (second.dimension == CN_PER_TENSOR);
}

bool cn_hlo_types_compatible(cn_type a, cn_type b) {
  if (a == b) return true;
  if (a->kind != b->kind) return false;
  if (a->kind != CN_TYPE_TUPLE) return cn_extents_compatible(a, b) && cn_elements_compatible(a, b);
  if (a->inputs.count != b->inputs.count) return false;
  for (size_t i = 0; i < a->inputs.count; i++)
    if (!cn_hlo_types_compatible(a->inputs.items[i], b->inputs.items[i])) return false;
  return true;
}

cn_type cn_refined_type(cn_arena *arena, cn_type type, cn_type other) {
  if (type == other || type->kind != CN_TYPE_TENSOR || cn_type_is_static(type) || other->unranked)
    return type;
  if (type->unranked) return cn_type_with_element(other, type->element);
  int64_t *shape = cn_arena_copy(arena, type->shape.items, type->shape.count, sizeof *shape);
  for (size_t i = 0; i < type->shape.count; i++)
    if (shape[i] == CN_DYNAMIC) shape[i] = other->shape.items[i];
  cn_i64s refined = {shape, type->shape.count};
  return cn_i64s_equal(refined, type->shape) ? type : cn_tensor_type(refined, type->element);
}

bool cn_have_static_shapes(cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (!cn_type_is_static(values.items[i]->type)) return false;
  return true;
}

cairn_status *cn_check_dimension(const cn_op *op, const char *name, int64_t dimension, size_t rank) {
  if (dimension >= 0 && dimension < (int64_t)rank) return NULL;
  return cn_op_error(op, "%s names dimension %" PRId64 ", but the rank is %zu", name, dimension, rank);
}

cairn_status *cn_check_dimensions(const cn_op *op, const char *name, cn_i64s dimensions, size_t rank) {
  for (size_t i = 0; i < dimensions.count; i++) {
    CN_TRY(cn_check_dimension(op, name, dimensions.items[i], rank));
    if (cn_i64s_contains((cn_i64s){dimensions.items, i}, dimensions.items[i]))
      return cn_op_error(op, "%s names dimension %" PRId64 " twice", name, dimensions.items[i]);
  }
  return NULL;
}

cairn_status *cn_check_disjoint_dimensions(const cn_op *op, const char *name, cn_i64s first, cn_i64s second,
                                           size_t rank) {
  CN_TRY(cn_check_dimensions(op, name, first, rank));
  CN_TRY(cn_check_dimensions(op, name, second, rank));
  for (size_t i = 0; i < second.count; i++)
    if (cn_i64s_contains(first, second.items[i]))
      return cn_op_error(op, "%s names dimension %" PRId64 " twice", name, second.items[i]);
  return NULL;
}

cairn_status *cn_check_count(const cn_op *op, const char *name, size_t count, size_t expected) {
  return count == expected ? NULL
                           : cn_op_error(op, "the number of %s must be %zu, not %zu", name, expected, count);
}

cairn_status *cn_check_compatible(const cn_op *op, const char *name, cn_type type, cn_type expected) {
  if (cn_hlo_types_compatible(type, expected)) return NULL;
  return cn_op_error(op, "%s: expected %s, found %s", name, cn_type_text(expected), cn_type_text(type));
}

cairn_status *cn_check_all_compatible(const cn_op *op, const char *name, cn_values values,
                                      cn_values expected) {
  CN_TRY(cn_check_count(op, name, values.count, expected.count));
  for (size_t i = 0; i < values.count; i++)
    CN_TRY(cn_check_compatible(op, name, values.items[i]->type, expected.items[i]->type));
  return NULL;
}

cairn_status *cn_check_one_shape(cn_arena *arena, const cn_op *op, const char *name, cn_values values,
                                 cn_type *out_type) {
  if (!values.count) return cn_op_error(op, "has no %s", name);
  cn_type common = values.items[0]->type;
  for (size_t i = 1; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    if (!cn_extents_compatible(common, type))
      return cn_op_error(op, "%s differ in shape: %s and %s", name, cn_type_text(common), cn_type_text(type));
    common = cn_refined_type(arena, common, type);
  }
  *out_type = common;
  return NULL;
}

cairn_status *cn_check_result_shape(const cn_op *op, cn_i64s shape) {
  for (size_t i = 0; i < shape.count; i++)
    if (shape.items[i] < 0 && shape.items[i] != CN_DYNAMIC)
      return cn_op_error(op, "dimension %zu of the result would have size %" PRId64, i, shape.items[i]);
  cn_type result = cn_result_type(op, 0);
  return cn_check_compatible(op, "result", result, cn_tensor_type(shape, result->element));
}

// The common verifier has checked what kinds of type these are, so only StableHLO's own rules are left.

static bool is_integer_allowed(cn_type type, uint32_t least_width) {
  return type->signedness != CN_SIGNED && type->width >= least_width && type->width <= 64 &&
         (type->width & (type->width - 1)) == 0;
}

static bool is_quantization_allowed(cn_type tensor, uint32_t constraint) {
  cn_quantization quantization = cn_quantization_of(tensor);
  cn_i64s zero_points = quantization.zero_points;
  for (size_t i = 0; i < zero_points.count; i++)
    if (zero_points.items[i] < quantization.storage_min || zero_points.items[i] > quantization.storage_max)
      return false;
  if (!is_integer_allowed(quantization.storage, 2)) return false;
  if (quantization.dimension == CN_PER_TENSOR) return true;
  if (!(constraint & CN_HLO_PER_AXIS)) return false;
  return tensor->unranked ||
         (quantization.dimension < (int64_t)tensor->shape.count &&
          cn_may_be_equal(tensor->shape.items[quantization.dimension], (int64_t)zero_points.count));
}

static bool is_element_allowed(cn_type tensor, uint32_t constraint) {
  cn_type element = tensor->element;
  switch (element->kind) {
  case CN_TYPE_FLOAT: return element->format != CN_TF32 && element->width <= 64;
  case CN_TYPE_INTEGER: return is_integer_allowed(element, element->signedness == CN_UNSIGNED ? 2 : 1);
  case CN_TYPE_INDEX: return constraint & CN_OF_INDEX;
  case CN_TYPE_COMPLEX:
    return cn_type_is_float(element->element, CN_F32) || cn_type_is_float(element->element, CN_F64);
  default: return cn_is_quantized(element) && is_quantization_allowed(tensor, constraint);
  }
}

static bool is_type_allowed(cn_type type, uint32_t constraint) {
  if (type->kind == CN_TYPE_TENSOR || type->kind == CN_TYPE_MEMREF)
    return is_element_allowed(type, constraint) && (!type->unranked || constraint & CN_UNRANKED_TENSOR);
  if (type->kind != CN_TYPE_TUPLE)
    return (cn_is_token(type) && constraint & CN_HLO_OR_TOKEN) ||
           (cn_is_dialect_type(type, &cn_stablehlo_future_def) && constraint & CN_HLO_OR_FUTURE);
  for (size_t i = 0; i < type->inputs.count; i++)
    if (!is_type_allowed(type->inputs.items[i], CN_HLO_VALUE | (constraint & CN_UNRANKED_TENSOR)))
      return false;
  return true;
}

static cairn_status *check_group(const cn_op *op, const cn_field *field, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    const char *wanted = NULL;
    if (!is_type_allowed(type, field->constraint))
      wanted = "a type that StableHLO allows there";
    else if (field->constraint & CN_HLO_STATIC && !cn_type_is_static(type))
      wanted = "a static shape";
    else if (field->constraint & CN_HLO_RANK_0 && type->shape.count != 0)
      wanted = "rank 0";
    else if (field->constraint & CN_HLO_RANK_1 && type->shape.count != 1)
      wanted = "rank 1";
    if (wanted) return cn_op_error(op, "%s must have %s, not %s", field->name, wanted, cn_type_text(type));
    if (type->shape.count > CN_MAX_RANK)
      return cn_op_unsupported(op, "%s has rank %zu, and the limit is %d", field->name, type->shape.count,
                               CN_MAX_RANK);
  }
  return NULL;
}

static cairn_status *check_regions(const cn_op *op) {
  for (size_t i = 0; i < op->region_count; i++) {
    const cn_block *body = cn_op_body(op, i);
    if (!body || !body->last || body->last->id != CN_STABLEHLO_RETURN)
      return cn_op_error(op, "region %zu must be one block that ends in stablehlo.return", i);
  }
  return NULL;
}

cairn_status *cn_stablehlo_verify(cn_arena *arena, const cn_op *op) {
  const cn_op_def *def = op->def;
  for (size_t i = 0; i < def->operands.count; i++)
    CN_TRY(check_group(op, &def->operands.items[i], cn_operand_group(op, i)));
  for (size_t i = 0; i < def->results.count; i++)
    CN_TRY(check_group(op, &def->results.items[i], cn_result_group(op, i)));
  if (def->traits & CN_SINGLE_BLOCK) CN_TRY(check_regions(op));
  if (!def->infer) return NULL;
  cn_type *inferred = CN_NEW(arena, cn_type, op->results.count);
  CN_TRY(def->infer(arena, op, inferred));
  for (size_t i = 0; i < op->results.count; i++)
    CN_TRY(cn_check_compatible(op, "result", cn_result_type(op, i), inferred[i]));
  return NULL;
}

cairn_status *cn_hlo_verify_op(cn_arena *arena, const cn_op *op) {
  CN_TRY(cn_verify_fields(op));
  CN_TRY(cn_stablehlo_verify(arena, op));
  return op->def->verify ? op->def->verify(arena, op) : NULL;
}
