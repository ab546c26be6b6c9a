// StableHLO's dimension numbers and windows, decoded and with their defaults filled in.
#ifndef CN_STABLEHLO_DIMENSIONS_H
#define CN_STABLEHLO_DIMENSIONS_H
#include "ir/op.h"

typedef struct cn_dot_dimensions {
  cn_i64s lhs_batch, rhs_batch, lhs_contracting, rhs_contracting;
} cn_dot_dimensions;

// Of dot_general, dot or chlo.ragged_dot.
cn_dot_dimensions cn_dot_dimensions_of(cn_arena *arena, const cn_op *op);
cn_attr cn_dot_dimensions_attr(cn_context *context, const cn_dot_dimensions *dimensions);
// One item for each dimension of a product's result, from lists for the dimensions of its operands.
cn_i64s cn_in_product_order(cn_arena *arena, const cn_dot_dimensions *dot, cn_i64s lhs, cn_i64s rhs);
// The dimensions below `rank` that are in neither list, ascending.
cn_i64s cn_other_dimensions(cn_arena *arena, size_t rank, cn_i64s first, cn_i64s second);

// A gather and a scatter relate three tensors in the same way: the operand, the indices, and the slices,
// which are a gather's result or a scatter's updates.
typedef struct cn_slice_dimensions {
  cn_i64s window;        // Of the slices: those that run within one slice. The rest follow the indices.
  cn_i64s collapsed;     // Of the operand: one element long in a slice, and left out of it.
  cn_i64s operand_batch; // Of the operand: also left out, and paired with...
  cn_i64s indices_batch; // ...these of the indices.
  cn_i64s index_map;     // The operand dimension that each component of an index starts.
  int64_t index_vector;  // Of the indices: runs over components. If it equals their rank, there is one.
} cn_slice_dimensions;

// Of gather, dynamic_gather or scatter.
cn_slice_dimensions cn_slice_dimensions_of(const cn_op *op);
cn_attr cn_gather_dimensions_attr(cn_context *context, const cn_slice_dimensions *dimensions);

// Of a scatter's window that is partly outside, StableHLO updates the rest. XLA drops it all, which JAX's
// mode "drop" and its gradients count on, so a module that was written for XLA gets that. All of JAX's are.
bool cn_is_for_xla(const cn_op *module);

typedef struct cn_conv_dimensions {
  int64_t input_batch, input_feature;
  cn_i64s input_spatial;
  int64_t kernel_input_feature, kernel_output_feature;
  cn_i64s kernel_spatial;
  int64_t output_batch, output_feature;
  cn_i64s output_spatial;
} cn_conv_dimensions;

// Of convolution or dynamic_conv.
cn_conv_dimensions cn_conv_dimensions_of(const cn_op *op);
cn_conv_dimensions cn_conv_dimensions_decode(cn_attr attr);
cn_attr cn_conv_dimensions_attr(cn_context *context, const cn_conv_dimensions *dimensions);

// One item in each list for each spatial dimension of a convolution, or else for each dimension.
typedef struct cn_window {
  cn_i64s sizes, strides;
  cn_i64s low, high;        // Padding, which may be negative.
  cn_i64s base_dilations;   // Of the input: a convolution's lhs_dilation.
  cn_i64s window_dilations; // A convolution's rhs_dilation.
  cn_i64s reversed;         // 0 or 1.
} cn_window;

// Of reduce_window, select_and_scatter or convolution. A dynamic_conv's padding reads as zeros unless
// constant.
cn_window cn_window_of(cn_arena *arena, const cn_op *op);

// True if `value` is a constant that lists integers, and no more of them than a table of padding would.
bool cn_constant_extents(cn_arena *arena, const cn_value *value, cn_i64s *out_extents);

// The dimension that a sort runs along, counted from the front.
int64_t cn_sort_dimension(const cn_op *sort);
#endif
