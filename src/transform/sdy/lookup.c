// Gathers and scatters whose table is cut along the dimension that they index, as a large embedding is. Each
// device serves the indices that fall in its rows.
#include "transform/sdy/partitioner.h"

static cn_value *clamped(cn_builder *builder, cn_value *indices, int64_t size) {
  return cn_stablehlo_clamp_build(builder, cn_hlo_like(builder, indices, 0), indices,
                                  cn_hlo_like(builder, indices, (double)(size - 1)));
}

static cn_value *zero_foreign_rows(cn_resharder *self, cn_op *gather, int64_t rows) {
  cn_builder after = cn_builder_after(gather);
  cn_slice_dimensions slice = cn_slice_dimensions_of(gather);
  cn_value *indices = cn_operand(gather, 1), *result = cn_result(gather, 0);
  cn_value *is_here = cn_stablehlo_compare_build(&after, indices, clamped(&after, indices, rows),
                                                 CN_STABLEHLO_COMPARISON_DIRECTION_EQ);
  cn_i64s shape = result->type->shape;
  cn_i64s batch = cn_other_dimensions(self->arena, shape.count, slice.window, CN_NO_I64S);
  is_here = cn_hlo_reshape(&after, is_here, cn_i64s_gather(self->arena, shape, batch));
  return cn_build_or_zeros(&after, cn_hlo_broadcast(&after, is_here, shape, batch), result);
}

// A scatter skips the indices that fall outside, and a gather clamps them to the whole table.
cn_value *cn_localize_lookup(cn_resharder *self, cn_op *op, cn_split split) {
  cn_builder *builder = &self->builder;
  int64_t rows = cn_operand_type(op, 0)->shape.items[cn_slice_dimensions_of(op).index_map.items[0]];
  cn_value *indices = cn_hlo_convert(builder, cn_operand(op, 1), builder->context->i64);
  if (op->id == CN_STABLEHLO_GATHER) indices = clamped(builder, indices, rows * cn_split_count(split));
  cn_value *first_row =
      cn_hlo_broadcast(builder, cn_build_own_part(self, split, rows), indices->type->shape, CN_NO_I64S);
  cn_op_set_operand(op, 1, cn_stablehlo_subtract_build(builder, indices, first_row));
  return op->id == CN_STABLEHLO_GATHER ? zero_foreign_rows(self, op, rows) : cn_result(op, 0);
}
