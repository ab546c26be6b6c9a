// Sums of products, each one generic whose first loops are the result's.
#include "convert/stablehlo_to_linalg/product.h"
#include "convert/stablehlo_to_linalg/scalar.h"

static uint32_t float_width(cn_type type) {
  if (type->kind == CN_TYPE_COMPLEX) return type->element->width;
  return type->kind == CN_TYPE_FLOAT ? type->width : 0;
}

// The result's element type, or a wider one if that is a narrow float or an operand is a wider float.
static cn_type accumulator_type(const cn_op *op) {
  cn_type type = cn_working_type(cn_result(op, 0)->type->element);
  for (size_t i = 0; i < 2; i++) {
    cn_type operand = cn_working_type(cn_operand(op, i)->type->element);
    if (float_width(operand) > float_width(type) &&
        (type->kind != CN_TYPE_COMPLEX || operand->kind == type->kind))
      type = operand;
  }
  return type;
}

cn_value *cn_multiply_and_sum(cn_lowering *lowering, const cn_op *op, const cn_product *sum) {
  cn_type accumulator = accumulator_type(op);
  cn_value *total =
      cn_zeros(lowering, cn_tensor_type((cn_i64s){sum->extents.items, sum->parallel_count}, accumulator));
  if (cn_i64s_product(sum->extents) > 0) {
    cn_structured_body body = cn_reduction_begin(lowering, sum->extents, (cn_values){sum->factors, 2},
                                                 (cn_attrs){sum->maps, 2}, CN_VALUES(total));
    cn_value *factors[2];
    for (size_t i = 0; i < 2; i++)
      factors[i] = cn_scalar_convert(&body.builder, body.inputs.items[i],
                                     cn_operand_is_unsigned(lowering, op, i), accumulator, false);
    cn_value *term = cn_scalar_multiply(&body.builder, factors[0], factors[1]);
    total = cn_generic_end(&body, cn_scalar_add(&body.builder, body.outputs.items[0], term));
  }
  return cn_converted(lowering, total, false, cn_result(op, 0)->type->element);
}

cn_value *cn_lower_dot_general(cn_lowering *lowering, const cn_op *op) {
  cn_dot_dimensions numbers = cn_dot_dimensions_of(lowering->arena, op);
  cn_i64s batching[] = {numbers.lhs_batch, numbers.rhs_batch};
  cn_i64s contracting[] = {numbers.lhs_contracting, numbers.rhs_contracting};
  size_t rank = cn_shape(cn_result(op, 0)).count;
  size_t loop_count = rank + contracting[0].count;
  int64_t *extents = CN_NEW(lowering->arena, int64_t, loop_count);
  cn_product sum = {.extents = {extents, loop_count}, .parallel_count = rank};
  int64_t next_free = (int64_t)batching[0].count;
  for (size_t side = 0; side < 2; side++) {
    cn_i64s shape = cn_shape(cn_operand(op, side));
    int64_t *loops = CN_NEW(lowering->arena, int64_t, shape.count);
    for (size_t i = 0; i < shape.count; i++) {
      int64_t contracted = cn_i64s_find(contracting[side], (int64_t)i);
      loops[i] = contracted >= 0 ? (int64_t)rank + contracted : cn_i64s_find(batching[side], (int64_t)i);
      if (loops[i] < 0) loops[i] = next_free++;
      extents[loops[i]] = shape.items[i];
    }
    sum.factors[side] = cn_operand(op, side);
    sum.maps[side] = cn_projection_map(lowering->context, loop_count, (cn_i64s){loops, shape.count});
  }
  return cn_multiply_and_sum(lowering, op, &sum);
}
