// What the lowerings of StableHLO's op families share.
//
// A lowering builds the replacement of one op at `builder` and returns its results. By then the op's operands
// have been lowered, every type is signless and static, and at least one result has an element.
#ifndef CN_LOWERING_H
#define CN_LOWERING_H
#include "convert/stablehlo_to_linalg/emit.h"
#include "dialect/linalg/build.h"
#include "dialect/stablehlo/dimensions.h"
#include "dialect/stablehlo/ops.h"
#include "dialect/tensor/build.h"
#include "ir/symbol_table.h"
#include "support/limits.h"

typedef struct cn_lowering {
  cn_context *context;
  cn_arena *arena;    // Rewound after each op.
  cn_builder builder; // Ahead of the op that is being lowered.
  cn_map signatures;  // From each op whose types have changed to the function type that they made before.
  cn_symbol_table symbols;
  cn_map declarations;   // Of custom calls, by target and signature.
  cn_map scatter_orders; // From indices to the latest sorting of a scatter's items by them.
  int64_t rng_count;     // Of the rng ops so far.
  bool is_for_xla;       // See cn_is_for_xla.
  bool is_for_gpu;       // Work that a CPU does along a line is then spread over threads.
  bool is_too_large;     // Set when an op needs a temporary past CN_MAX_TENSOR_BYTES.
} cn_lowering;

// The types of op's operands and results as the user wrote them.
cn_type cn_written_signature(const cn_lowering *lowering, const cn_op *op);
// Booleans count as unsigned.
bool cn_operand_is_unsigned(const cn_lowering *lowering, const cn_op *op, size_t position);
bool cn_result_is_unsigned(const cn_lowering *lowering, const cn_op *op, size_t position);

static inline cn_i64s cn_shape(const cn_value *tensor) { return tensor->type->shape; }
static inline bool cn_is_empty(const cn_value *tensor) { return cn_element_count(tensor->type) == 0; }
// Copies that last until the op has been lowered.
cn_values cn_keep(cn_lowering *lowering, cn_values values);
cn_value **cn_copy_values(cn_lowering *lowering, cn_values values);
int64_t *cn_copy_i64s(cn_lowering *lowering, cn_i64s items);
cn_attrs cn_repeat_map(cn_lowering *lowering, cn_attr map, size_t count);

// `elements` may have the signed or unsigned twin of `type`.
cn_value *cn_constant(cn_lowering *lowering, cn_attr elements, cn_type type);
cn_value *cn_empty(cn_lowering *lowering, cn_type type);
cn_values cn_empties(cn_lowering *lowering, cn_types types);
cn_value *cn_filled(cn_lowering *lowering, cn_i64s shape, cn_value *scalar);
cn_value *cn_zeros(cn_lowering *lowering, cn_type type);
cn_value *cn_reshaped(cn_lowering *lowering, cn_value *tensor, cn_i64s shape);
// The scalar that fills `tensor`, if that is a constant of equal elements; else null.
cn_value *cn_splat_element(cn_builder *builder, const cn_value *tensor);
// The element of a tensor that has just one.
cn_value *cn_only_element(cn_lowering *lowering, cn_builder *builder, cn_value *tensor);

// A generic with one parallel loop for each dimension of its one new result, of type `type`.
cn_structured_body cn_generic_begin(cn_lowering *lowering, cn_type type, cn_values inputs, cn_attrs maps);
cn_value *cn_generic_end(cn_structured_body *body, cn_value *element);
// A generic that accumulates into `outputs`. Their dimensions are its first loops, and the rest reduce.
cn_structured_body cn_reduction_begin(cn_lowering *lowering, cn_i64s extents, cn_values inputs, cn_attrs maps,
                                      cn_values outputs);
// A sweep whose loops are all parallel.
cn_structured_body cn_sweep_begin(cn_lowering *lowering, cn_i64s extents, cn_values inputs, cn_attrs maps,
                                  cn_values outputs);
cn_values cn_structured_end(cn_structured_body *body, cn_values yielded);
// The position in each of the first loops, which have these extents. The caller may change the array.
cn_value **cn_loop_indices(cn_lowering *lowering, cn_structured_body *body, cn_i64s extents);
// A sweep with one position for each line that runs along `dimension` in a tensor of this shape.
typedef struct cn_lines {
  cn_structured_body body;
  cn_value **indices; // One for each dimension. That of the line is for the caller to set.
} cn_lines;
cn_lines cn_lines_begin(cn_lowering *lowering, cn_i64s shape, size_t dimension, cn_values outputs);
// These two take one index for each dimension of `tensor`.
cn_value *cn_read(cn_builder *builder, cn_value *tensor, cn_value *const *indices);
cn_value *cn_write(cn_builder *builder, cn_value *element, cn_value *tensor, cn_value *const *indices);

// The lowerings, by the file that holds them.
typedef cn_value *cn_lower_one(cn_lowering *lowering, const cn_op *op);
typedef cn_values cn_lower_many(cn_lowering *lowering, const cn_op *op);

// elementwise.c
cn_lower_one cn_lower_elementwise, cn_lower_map, cn_lower_bitcast_convert;
// `tensor` with elements of another type, which is at least as wide if it is an integer.
cn_value *cn_converted(cn_lowering *lowering, cn_value *tensor, bool is_unsigned, cn_type element);

// movement.c
cn_lower_one cn_lower_constant, cn_lower_iota, cn_lower_reshape, cn_lower_broadcast_in_dim,
    cn_lower_transpose, cn_lower_slice, cn_lower_reverse, cn_lower_pad, cn_lower_concatenate;
// Each element is its own position along `dimension`.
cn_value *cn_counting(cn_lowering *lowering, cn_type type, size_t dimension);
// Element p of the result is element map(p) of `source`.
cn_value *cn_copied(cn_lowering *lowering, cn_value *source, cn_attr map, cn_i64s shape);
cn_value *cn_transposed(cn_lowering *lowering, cn_value *source, cn_i64s permutation);
cn_value *cn_reversed(cn_lowering *lowering, cn_value *source, cn_i64s dimensions);
cn_value *cn_concatenated(cn_lowering *lowering, cn_values pieces, size_t dimension, cn_type type);
typedef struct cn_padding {
  int64_t low, high, interior;
} cn_padding;
// `paddings` has one item for each dimension.
cn_value *cn_padded(cn_lowering *lowering, cn_value *source, cn_value *scalar, const cn_padding *paddings);
// The same for a reader that will need the result in memory. Whatever computes `source` then writes it
// straight to its place, and only the borders are filled.
cn_value *cn_padded_in_memory(cn_lowering *lowering, cn_value *source, cn_value *scalar,
                              const cn_padding *paddings);
// A window with one position may have any stride, even one that would overflow an address.
static inline int64_t cn_window_stride(const cn_window *window, size_t dimension, int64_t position_count) {
  return position_count > 1 ? window->strides.items[dimension] : 1;
}
static inline cn_padding cn_window_padding(const cn_window *window, size_t dimension) {
  return (cn_padding){window->low.items[dimension], window->high.items[dimension],
                      window->base_dilations.items[dimension] - 1};
}

// indexing.c
cn_lower_one cn_lower_dynamic_slice, cn_lower_dynamic_update_slice, cn_lower_gather;
cn_lower_many cn_lower_scatter;
// What a scatter's region makes of elements of its targets and their updates.
cn_values cn_scatter_combine(cn_lowering *lowering, cn_builder *builder, const cn_op *op, cn_values elements,
                             cn_values updates);

// sorted_scatter.c
typedef struct cn_sorted_scatter {
  const cn_op *op;
  cn_values targets;   // Of rank 1.
  cn_values updates;   // [items, window...]
  cn_value *keys;      // In sorted order: where in the targets each item's window starts, or -1 to drop it.
  cn_value *positions; // Which item each of those is.
  cn_i64s window_strides; // In the targets. Windows with different keys have no element in common.
} cn_sorted_scatter;
cn_values cn_scatter_sorted(cn_lowering *lowering, const cn_sorted_scatter *scatter);

// reduction.c
cn_lower_many cn_lower_reduce, cn_lower_reduce_window;
// The region's one op, if it is associative and commutative and joins the two arguments; else null.
const cn_op *cn_plain_reducer(const cn_block *region);

// select_and_scatter.c
cn_lower_one cn_lower_select_and_scatter;

// product.c
cn_lower_one cn_lower_dot_general;

// convolution.c
cn_lower_one cn_lower_convolution;

// sort.c
cn_lower_many cn_lower_sort;

// top_k.c
cairn_status *cn_check_top_k(cn_lowering *lowering, const cn_op *op);
cn_lower_many cn_lower_top_k;

// fft.c
cairn_status *cn_check_fft(cn_lowering *lowering, const cn_op *op);
cn_lower_one cn_lower_fft;

// linear_algebra.c
cn_lower_one cn_lower_cholesky, cn_lower_triangular_solve;
// Generates a call to LAPACK on small matrices inline. Returns no values for any other custom call.
cn_lower_many cn_lower_small_lapack_call;

// random.c
cairn_status *cn_check_rng_bit_generator(cn_lowering *lowering, const cn_op *op);
cn_lower_many cn_lower_rng_bit_generator;
cn_lower_one cn_lower_rng;

// custom_call.c
cn_lower_many cn_lower_custom_call, cn_lower_check;
// `written` is the call's function type as the runtime is to see it.
cn_op *cn_call_runtime(cn_lowering *lowering, cairn_text target, cn_type written, cn_values operands,
                       cn_types result_types);
#endif
