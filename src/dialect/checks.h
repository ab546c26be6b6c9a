// Checks that the verify hooks of several dialects share.
#ifndef CN_DIALECT_CHECKS_H
#define CN_DIALECT_CHECKS_H
#include "ir/symbol_table.h"
#include "ir/text/printer.h"
#include "ir/verify.h"

// Fails unless there is one index for each dimension of `shaped`.
cairn_status *cn_check_indices(const cn_op *op, cn_type shaped, cn_values indices);
// Fails unless `type` is the element type of `shaped`.
cairn_status *cn_check_element(const cn_op *op, cn_type shaped, cn_type type);
// Fails unless there is one value for each CN_DYNAMIC among `integers`, which are called `name`.
cairn_status *cn_check_dynamic(const cn_op *op, const char *name, cn_i64s integers, cn_values values);
// Fails unless a slice op has an operand for each CN_DYNAMIC among its offsets, sizes and strides.
cairn_status *cn_check_slice_lists(const cn_op *op);
// The same, and unless the slice has the rank of `whole` and, as far as is known, lies inside it.
cairn_status *cn_check_slice(const cn_op *op, cn_type whole);
// Fails unless an `alignment` that is present is a power of two.
cairn_status *cn_check_alignment(const cn_op *op, cn_attr alignment);
// Fails unless the op stands directly in an op of this kind.
cairn_status *cn_check_parent(const cn_op *op, const cn_op_def *parent);
// Fails unless each name in `dictionary`, which may be null, has the form `dialect.name`.
cairn_status *cn_check_dialect_prefixes(const cn_op *op, cn_attr dictionary);
// Fails unless `name` is a func.func that takes the operands of `op` and gives its results.
cairn_status *cn_check_call(const cn_symbol_table *symbols, const cn_op *op, cn_attr name);
#endif
