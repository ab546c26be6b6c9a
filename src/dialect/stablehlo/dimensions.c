// Decoding and encoding StableHLO's dimension numbers and windows.
#include "dialect/stablehlo/dimensions.h"
#include "dialect/stablehlo/ops.h"
#include "support/limits.h"

static cn_i64s list_field(cn_attr attr, size_t field) { return cn_attr_i64s(attr->children.items[field]); }

static int64_t integer_field(cn_attr attr, size_t field) {
  cn_attr value = attr->children.items[field];
  return value ? value->integer : 0;
}

// An empty list is stored as an absent field, which is how it is written.
static cn_attr list_attr(cn_context *context, cn_i64s list) {
  return list.count ? cn_i64_array_attr(context, list) : NULL;
}

cn_dot_dimensions cn_dot_dimensions_of(cn_arena *arena, const cn_op *op) {
  if (op->id == CN_STABLEHLO_DOT) {
    int64_t last = (int64_t)cn_operand(op, 0)->type->shape.count - 1;
    return (cn_dot_dimensions){.lhs_contracting = cn_i64s_repeat(arena, last, 1),
                               .rhs_contracting = cn_i64s_repeat(arena, 0, 1)};
  }
  cn_attr attr = op->attrs[0];
  return (cn_dot_dimensions){list_field(attr, 0), list_field(attr, 1), list_field(attr, 2),
                             list_field(attr, 3)};
}

cn_attr cn_dot_dimensions_attr(cn_context *context, const cn_dot_dimensions *dimensions) {
  cn_attrs fields = CN_ATTRS(
      list_attr(context, dimensions->lhs_batch), list_attr(context, dimensions->rhs_batch),
      list_attr(context, dimensions->lhs_contracting), list_attr(context, dimensions->rhs_contracting));
  return cn_dialect_attr(context, &cn_stablehlo_dot_def, fields);
}

cn_i64s cn_other_dimensions(cn_arena *arena, size_t rank, cn_i64s first, cn_i64s second) {
  int64_t *others = CN_NEW(arena, int64_t, rank);
  size_t count = 0;
  for (int64_t dimension = 0; dimension < (int64_t)rank; dimension++)
    if (!cn_i64s_contains(first, dimension) && !cn_i64s_contains(second, dimension))
      others[count++] = dimension;
  return (cn_i64s){others, count};
}

cn_i64s cn_in_product_order(cn_arena *arena, const cn_dot_dimensions *dot, cn_i64s lhs, cn_i64s rhs) {
  cn_i64s rows = cn_other_dimensions(arena, lhs.count, dot->lhs_batch, dot->lhs_contracting);
  cn_i64s columns = cn_other_dimensions(arena, rhs.count, dot->rhs_batch, dot->rhs_contracting);
  return cn_i64s_join(arena, cn_i64s_gather(arena, lhs, cn_i64s_join(arena, dot->lhs_batch, rows)),
                      cn_i64s_gather(arena, rhs, columns));
}

cn_slice_dimensions cn_slice_dimensions_of(const cn_op *op) {
  cn_attr attr = op->attrs[0];
  return (cn_slice_dimensions){list_field(attr, 0), list_field(attr, 1), list_field(attr, 2),
                               list_field(attr, 3), list_field(attr, 4), integer_field(attr, 5)};
}

cn_attr cn_gather_dimensions_attr(cn_context *context, const cn_slice_dimensions *dimensions) {
  cn_attrs fields = CN_ATTRS(
      list_attr(context, dimensions->window), list_attr(context, dimensions->collapsed),
      list_attr(context, dimensions->operand_batch), list_attr(context, dimensions->indices_batch),
      list_attr(context, dimensions->index_map), cn_integer_attr(context->i64, dimensions->index_vector));
  return cn_dialect_attr(context, &cn_stablehlo_gather_def, fields);
}

cn_conv_dimensions cn_conv_dimensions_of(const cn_op *op) {
  return cn_conv_dimensions_decode(cn_stablehlo_convolution_dimension_numbers(op));
}

cn_conv_dimensions cn_conv_dimensions_decode(cn_attr attr) {
  return (cn_conv_dimensions){integer_field(attr, 0), integer_field(attr, 1), list_field(attr, 2),
                              integer_field(attr, 3), integer_field(attr, 4), list_field(attr, 5),
                              integer_field(attr, 6), integer_field(attr, 7), list_field(attr, 8)};
}

cn_attr cn_conv_dimensions_attr(cn_context *context, const cn_conv_dimensions *dimensions) {
  cn_type i64 = context->i64;
  cn_attrs fields = CN_ATTRS(
      cn_integer_attr(i64, dimensions->input_batch), cn_integer_attr(i64, dimensions->input_feature),
      list_attr(context, dimensions->input_spatial), cn_integer_attr(i64, dimensions->kernel_input_feature),
      cn_integer_attr(i64, dimensions->kernel_output_feature), list_attr(context, dimensions->kernel_spatial),
      cn_integer_attr(i64, dimensions->output_batch), cn_integer_attr(i64, dimensions->output_feature),
      list_attr(context, dimensions->output_spatial));
  return cn_dialect_attr(context, &cn_stablehlo_conv_def, fields);
}

static cn_i64s or_ones(cn_arena *arena, cn_i64s list, size_t count) {
  return list.count ? list : cn_i64s_repeat(arena, 1, count);
}

// Column `column` of a dense table that has `columns` of them, or zeros if the table is absent or empty.
static cn_i64s table_column(cn_arena *arena, cn_attr table, size_t rows, size_t columns, size_t column) {
  int64_t *items = CN_NEW(arena, int64_t, rows);
  if (table && table->data.size)
    for (size_t row = 0; row < rows; row++)
      items[row] = cn_dense_integer(table, (int64_t)(row * columns + column));
  return (cn_i64s){items, rows};
}

cn_window cn_window_of(cn_arena *arena, const cn_op *op) {
  cn_window window = {0};
  cn_attr padding = NULL, reversal = NULL;
  if (op->id == CN_STABLEHLO_REDUCE_WINDOW) {
    window.sizes = cn_stablehlo_reduce_window_window_dimensions(op);
    window.strides = cn_stablehlo_reduce_window_window_strides(op);
    window.base_dilations = cn_stablehlo_reduce_window_base_dilations(op);
    window.window_dilations = cn_stablehlo_reduce_window_window_dilations(op);
    padding = cn_stablehlo_reduce_window_padding(op);
  } else if (op->id == CN_STABLEHLO_SELECT_AND_SCATTER) {
    window.sizes = cn_stablehlo_select_and_scatter_window_dimensions(op);
    window.strides = cn_stablehlo_select_and_scatter_window_strides(op);
    padding = cn_stablehlo_select_and_scatter_padding(op);
  } else {
    window.sizes =
        cn_i64s_gather(arena, cn_operand(op, 1)->type->shape, cn_conv_dimensions_of(op).kernel_spatial);
    window.strides = cn_stablehlo_convolution_window_strides(op);
    window.base_dilations = cn_stablehlo_convolution_lhs_dilation(op);
    window.window_dilations = cn_stablehlo_convolution_rhs_dilation(op);
    reversal = cn_stablehlo_convolution_window_reversal(op);
    padding = op->id == CN_STABLEHLO_CONVOLUTION ? cn_stablehlo_convolution_padding(op)
                                                 : cn_constant_attr(cn_stablehlo_dynamic_conv_padding(op));
  }
  size_t count = window.sizes.count;
  window.strides = or_ones(arena, window.strides, count);
  window.base_dilations = or_ones(arena, window.base_dilations, count);
  window.window_dilations = or_ones(arena, window.window_dilations, count);
  window.low = table_column(arena, padding, count, 2, 0);
  window.high = table_column(arena, padding, count, 2, 1);
  window.reversed = table_column(arena, reversal, count, 1, 0);
  return window;
}

bool cn_constant_extents(cn_arena *arena, const cn_value *value, cn_i64s *out_extents) {
  cn_attr constant = cn_constant_attr(value);
  if (!constant || constant->kind != CN_ATTR_DENSE ||
      cn_element_count(constant->type) > 2 * (int64_t)CN_MAX_RANK)
    return false;
  *out_extents = table_column(arena, constant, (size_t)cn_element_count(constant->type), 1, 0);
  return true;
}

int64_t cn_sort_dimension(const cn_op *sort) {
  int64_t dimension = cn_stablehlo_sort_dimension_attr(sort) ? cn_stablehlo_sort_dimension(sort) : -1;
  return dimension < 0 ? dimension + (int64_t)cn_operand(sort, 0)->type->shape.count : dimension;
}

bool cn_is_for_xla(const cn_op *module) { return cn_op_attr(module, "mhlo.num_partitions"); }
