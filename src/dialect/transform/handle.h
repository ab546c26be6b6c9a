// The kinds of handle, and which handles a step of a script consumes.
#ifndef CN_TRANSFORM_HANDLE_H
#define CN_TRANSFORM_HANDLE_H
#include "dialect/transform/ops.h"
#include "ir/symbol_table.h"

#define CN_CONSUMED "transform.consumed"
#define CN_READONLY "transform.readonly"
#define CN_WITH_NAMED_SEQUENCE "transform.with_named_sequence"

typedef enum cn_handle_kind { CN_NO_HANDLE, CN_OP_HANDLE, CN_VALUE_HANDLE, CN_PARAMETER } cn_handle_kind;
cn_handle_kind cn_handle_kind_of(cn_type type);

// Whether an argument of a named sequence has the attribute `mark`.
bool cn_argument_is_marked(const cn_op *sequence, size_t position, const char *mark);
// Null unless `name` is a named sequence.
cn_op *cn_find_sequence(const cn_symbol_table *symbols, cn_attr name);

// `symbols` is the table around the step. An include of an unknown sequence consumes nothing.
bool cn_step_consumes(const cn_symbol_table *symbols, const cn_op *step, size_t operand);
// How many uses of `handle` consume it.
size_t cn_count_consumers(const cn_symbol_table *symbols, const cn_value *handle);
#endif
