// The ways to sort. Each is stable, and stays in bounds whatever a comparator answers.
#ifndef CN_SORT_H
#define CN_SORT_H
#include "convert/stablehlo_to_linalg/scalar.h"

// Sorts `operands` together along `dimension`, by any comparator.
cn_values cn_merge_sort(cn_lowering *lowering, cn_values operands, size_t dimension,
                        const cn_block *comparator);

// `a` and `b` have an element of each operand. With no comparator, the first ones are compared as unsigned.
cn_value *cn_comes_before(cn_lowering *lowering, cn_builder *builder, const cn_block *comparator,
                          cn_value *const *a, cn_value *const *b);

// Whether lines of this length are for the next two, which leave all but the first `kept` places undefined.
bool cn_sorts_in_parallel(const cn_lowering *lowering, int64_t length);
cn_values cn_parallel_sort(cn_lowering *lowering, cn_values operands, size_t dimension,
                           const cn_block *comparator, int64_t kept);
// Gives the sorted keys, and the positions that they had.
cn_values cn_parallel_sort_keys(cn_lowering *lowering, cn_value *keys, size_t dimension, int64_t kept);

// An order that is the unsigned order of one integer for each element. It is much faster to sort by.
typedef struct cn_sort_key {
  cn_value *value; // An i32 or an i64, or a tensor of them.
  int64_t bits;    // The higher ones are zero.
} cn_sort_key;

// The key of an integer, or of a float under the total order.
cn_sort_key cn_scalar_sort_key(cn_builder *builder, cn_value *number, bool is_unsigned, bool is_descending);
// For each place along `dimension`, the position of the element that belongs there, as an i32.
cn_value *cn_sorted_positions(cn_lowering *lowering, cn_sort_key keys, size_t dimension);
// The elements of `tensor` at `positions` along `dimension`.
cn_value *cn_permuted(cn_lowering *lowering, cn_value *tensor, cn_value *positions, size_t dimension);
#endif
