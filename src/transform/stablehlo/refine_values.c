// Evaluating the small integer computations from which shapes are made.
//
// The results are only noted, and no op is replaced: those that served only for shapes are dead afterwards.
#include "transform/stablehlo/refine.h"

enum { MAX_KNOWN_ELEMENTS = 256, MAX_ELEMENTWISE_OPERANDS = 3 };

void cn_set_known(cn_refiner *refiner, const cn_value *value, cn_known known) {
  cn_map_put(refiner->arena, &refiner->known, value, cn_arena_copy(refiner->arena, &known, 1, sizeof known));
}

bool cn_use_known(cn_refiner *refiner, const cn_value *value, cn_i64s *out_elements) {
  const cn_known *known = cn_map_get(&refiner->known, value);
  if (!known) return false;
  refiner->sources_used |= known->sources;
  *out_elements = known->elements;
  return true;
}

static const int64_t *elements_of(const cn_refiner *refiner, const cn_op *op, size_t operand) {
  return ((const cn_known *)cn_map_get(&refiner->known, cn_operand(op, operand)))->elements.items;
}

static bool holds(int64_t direction, int64_t a, int64_t b) {
  switch (direction) {
  case CN_STABLEHLO_COMPARISON_DIRECTION_EQ: return a == b;
  case CN_STABLEHLO_COMPARISON_DIRECTION_NE: return a != b;
  case CN_STABLEHLO_COMPARISON_DIRECTION_GE: return a >= b;
  case CN_STABLEHLO_COMPARISON_DIRECTION_GT: return a > b;
  case CN_STABLEHLO_COMPARISON_DIRECTION_LE: return a <= b;
  default: return a < b;
  }
}

// The exact result, before it is wrapped to its type. False if the op is not one for shapes.
static bool compute(const cn_op *op, const int64_t *x, __int128 *out) {
  __int128 a = x[0], b = x[1];
  switch (op->id) {
  case CN_STABLEHLO_CONVERT: *out = a; break;
  case CN_STABLEHLO_NEGATE: *out = -a; break;
  case CN_STABLEHLO_ABS: *out = a < 0 ? -a : a; break;
  case CN_STABLEHLO_SIGN: *out = (a > 0) - (a < 0); break;
  case CN_STABLEHLO_NOT: *out = cn_result_type(op, 0)->element->width == 1 ? !a : ~a; break;
  case CN_STABLEHLO_ADD: *out = a + b; break;
  case CN_STABLEHLO_SUBTRACT: *out = a - b; break;
  case CN_STABLEHLO_MULTIPLY: *out = a * b; break;
  case CN_STABLEHLO_DIVIDE: *out = b ? a / b : -1; break;
  case CN_STABLEHLO_REMAINDER: *out = b ? a % b : a; break;
  case CN_STABLEHLO_MAXIMUM: *out = cn_max(x[0], x[1]); break;
  case CN_STABLEHLO_MINIMUM: *out = cn_min(x[0], x[1]); break;
  case CN_STABLEHLO_AND: *out = a & b; break;
  case CN_STABLEHLO_OR: *out = a | b; break;
  case CN_STABLEHLO_XOR: *out = a ^ b; break;
  case CN_STABLEHLO_COMPARE: *out = holds(cn_stablehlo_compare_comparison_direction(op), x[0], x[1]); break;
  case CN_STABLEHLO_SELECT: *out = x[a ? 1 : 2]; break;
  case CN_STABLEHLO_CLAMP: *out = cn_min(cn_max(x[1], x[0]), x[2]); break;
  default: return false;
  }
  return true;
}

static bool evaluate_elementwise(const cn_refiner *refiner, const cn_op *op, int64_t *elements) {
  cn_type type = cn_result_type(op, 0), element = type->element;
  for (int64_t i = 0; i < cn_element_count(type); i++) {
    int64_t operands[MAX_ELEMENTWISE_OPERANDS] = {0};
    for (size_t j = 0; j < op->operands.count; j++)
      operands[j] = elements_of(refiner, op, j)[cn_operand_type(op, j)->shape.count ? i : 0];
    __int128 exact = 0;
    if (!compute(op, operands, &exact)) return false;
    elements[i] = element->width == 1 ? exact != 0 : cn_integer_attr(element, (int64_t)exact)->integer;
  }
  return true;
}

static void evaluate_concatenate(const cn_refiner *refiner, const cn_op *op, int64_t *elements) {
  cn_i64s shape = cn_result_type(op, 0)->shape;
  int64_t rows = cn_i64s_product((cn_i64s){shape.items, (size_t)cn_stablehlo_concatenate_dimension(op)});
  for (int64_t row = 0; row < rows; row++) {
    for (size_t input = 0; input < op->operands.count; input++) {
      int64_t width = cn_element_count(cn_operand_type(op, input)) / rows;
      for (int64_t i = 0; i < width; i++) *elements++ = elements_of(refiner, op, input)[row * width + i];
    }
  }
}

// In a slice or a broadcast, a step along a result dimension is a fixed step in the operand.
static void evaluate_strided(const cn_refiner *refiner, const cn_op *op, int64_t *elements) {
  cn_i64s source = cn_operand_type(op, 0)->shape, shape = cn_result_type(op, 0)->shape;
  cn_i64s source_strides = cn_row_major_strides(refiner->arena, source),
          strides = cn_row_major_strides(refiner->arena, shape);
  bool is_slice = op->id == CN_STABLEHLO_SLICE;
  for (int64_t i = 0; i < cn_i64s_product(shape); i++) {
    int64_t position = 0;
    for (size_t j = 0; j < source.count; j++) {
      int64_t dimension =
          is_slice ? (int64_t)j : cn_stablehlo_broadcast_in_dim_broadcast_dimensions(op).items[j];
      int64_t index = i / strides.items[dimension] % shape.items[dimension];
      if (is_slice)
        index =
            cn_stablehlo_slice_start_indices(op).items[j] + index * cn_stablehlo_slice_strides(op).items[j];
      position += index % source.items[j] * source_strides.items[j];
    }
    elements[i] = elements_of(refiner, op, 0)[position];
  }
}

static bool evaluate(const cn_refiner *refiner, const cn_op *op, int64_t *elements) {
  int64_t count = cn_element_count(cn_result_type(op, 0));
  if (cn_op_has_trait(op, CN_CONSTANT)) {
    for (int64_t i = 0; i < count; i++) elements[i] = cn_dense_integer(cn_dense_contents(op->attrs[0]), i);
    return true;
  }
  switch (op->id) {
  case CN_STABLEHLO_CONCATENATE:
    if (count) evaluate_concatenate(refiner, op, elements);
    return true;
  case CN_STABLEHLO_BROADCAST_IN_DIM:
  case CN_STABLEHLO_SLICE:
    if (count) evaluate_strided(refiner, op, elements);
    return true;
  case CN_STABLEHLO_RESHAPE:
    for (int64_t i = 0; i < count; i++) elements[i] = elements_of(refiner, op, 0)[i];
    return true;
  default: return cn_op_has_trait(op, CN_ELEMENTWISE) && evaluate_elementwise(refiner, op, elements);
  }
}

void cn_evaluate_shape_op(cn_refiner *refiner, const cn_op *op) {
  if (op->results.count != 1) return;
  cn_type type = cn_result_type(op, 0);
  if (type->kind != CN_TYPE_TENSOR || type->element->kind > CN_TYPE_INDEX || !cn_type_is_static(type) ||
      cn_element_count(type) > MAX_KNOWN_ELEMENTS)
    return;
  if (op->id == CN_STABLEHLO_GET_DIMENSION_SIZE) {
    const int64_t *size = &cn_operand_type(op, 0)->shape.items[cn_stablehlo_get_dimension_size_dimension(op)];
    if (*size >= 0 && *size <= INT32_MAX) cn_set_known(refiner, cn_result(op, 0), (cn_known){{size, 1}});
    return;
  }
  uint64_t sources = 0;
  for (size_t i = 0; i < op->operands.count; i++) {
    const cn_known *operand = cn_map_get(&refiner->known, cn_operand(op, i));
    if (!operand) return;
    sources |= operand->sources;
  }
  size_t count = (size_t)cn_element_count(type);
  int64_t *elements = CN_NEW(refiner->arena, int64_t, count);
  if (!evaluate(refiner, op, elements)) return;
  // The top half of ui64 would be taken for negative numbers.
  for (size_t i = 0; type->element->signedness == CN_UNSIGNED && i < count; i++)
    if (elements[i] < 0) return;
  cn_set_known(refiner, cn_result(op, 0), (cn_known){{elements, count}, sources});
}
