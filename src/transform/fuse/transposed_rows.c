// A product broadcasts the elements of one operand, a few rows at a time, all along the reduction. If those
// rows are columns in memory, each step takes a new cache line, so the operand is transposed first. The
// gradient of every weight has this form.
#include "analysis/body.h"
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "dialect/tensor/build.h"
#include "transform/fuse/plan.h"

enum { LEAST_REUSE = 96, LEAST_TERMS = 64, LEAST_ROWS = 32, LEAST_BYTES = 64 << 10, LEAST_COLUMNS = 32 };

static int64_t contiguous_loop(cn_position position) {
  return cn_i64s_find((cn_i64s){position.strides, position.extents.count}, 1);
}

static bool reads_down_columns(const cn_linear_op *product, size_t input) {
  cn_position read = product->positions[input];
  cn_type type = cn_operand(product->op, input)->type;
  int64_t rows = contiguous_loop(read), columns = contiguous_loop(cn_output_position(product, 0)), terms = 1;
  if (rows < 0 || columns < 0 || read.strides[columns] ||
      cn_loop_is_in(product->structured.sequential, (size_t)rows) ||
      cn_linear_pure_dimension(product->maps[input], type->shape.count - 1) != rows)
    return false;
  for (size_t loop = 0; loop < read.extents.count; loop++)
    if (read.strides[loop] && cn_loop_is_in(product->structured.sequential, loop))
      terms *= read.extents.items[loop];
  return terms >= LEAST_TERMS && read.extents.items[rows] >= LEAST_ROWS &&
         read.extents.items[columns] >= LEAST_COLUMNS && cn_type_bytes(type) >= LEAST_BYTES &&
         product->points / cn_element_count(type) >= LEAST_REUSE;
}

// The last dimension moves ahead of the first that the reduction runs along.
static cn_i64s order_by_rows(cn_arena *arena, const cn_linear_op *product, size_t input) {
  cn_linear_map map = product->maps[input];
  int64_t *order = CN_NEW(arena, int64_t, map.result_count);
  size_t place = map.result_count - 1;
  for (size_t dimension = map.result_count; dimension-- > 0;)
    for (size_t loop = 0; loop < map.dimension_count; loop++)
      if (cn_linear_row(map, dimension)[loop] && cn_loop_is_in(product->structured.sequential, loop))
        place = dimension;
  for (size_t i = 0; i < map.result_count; i++)
    order[i] = (int64_t)(i == place ? map.result_count - 1 : i - (i > place));
  return (cn_i64s){order, map.result_count};
}

static cn_value *build_transposed(cn_arena *arena, cn_builder *builder, cn_value *tensor, cn_i64s order) {
  cn_i64s shape = tensor->type->shape;
  cn_attr maps[] = {cn_identity_map(builder->context, shape.count),
                    cn_projection_map(builder->context, shape.count, order)};
  cn_value *empty =
      cn_build_empty(builder, cn_type_with_shape(tensor->type, cn_i64s_gather(arena, shape, order)));
  cn_structured copy = {
      .extents = shape, .inputs = CN_VALUES(tensor), .outputs = CN_VALUES(empty), .maps = maps};
  cn_structured_body body = cn_structured_build(builder, &copy);
  cn_linalg_yield_build(&body.builder, body.inputs);
  return cn_result(body.op, 0);
}

void cn_transpose_row_operands(cn_arena *arena, const cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_structured(arena, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    cn_linear_op product;
    if (op->id != CN_LINALG_GENERIC || cn_body_cost(cn_op_body(op, 0)) != 1 ||
        !cn_linear_op_read(arena, op, &product))
      continue;
    for (size_t input = 0; input < product.structured.inputs.count; input++) {
      if (!cn_argument(cn_op_body(op, 0), input)->uses || !reads_down_columns(&product, input)) continue;
      cn_i64s order = order_by_rows(arena, &product, input);
      cn_builder builder = cn_builder_before(op);
      cn_op_set_operand(op, input, build_transposed(arena, &builder, cn_operand(op, input), order));
      cn_permute_map(arena, op, input, order);
    }
  }
}
