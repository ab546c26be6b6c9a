// The verifier: checks that IR means something, so that passes may take that for granted.
//
// It holds each op to its definition (fields, constraints, traits, inferred types, its own hooks), and the
// whole to the rules of structure: terminators, dominance, isolation and unique symbols. It takes linear
// time.
#ifndef CN_VERIFY_H
#define CN_VERIFY_H
#include "ir/op.h"

// Checks `root` and everything inside it, and returns the first error.
cairn_status *cn_verify(cn_op *root);

// Checks the op's operands, attributes, results and traits against its definition. It calls no hook, and
// looks at nothing inside or around the op.
cairn_status *cn_verify_fields(const cn_op *op);
// The part of that which an `infer` hook relies on: all but the results' types.
cairn_status *cn_verify_inputs(const cn_op *op);
// Fails unless `count` values, regions or successors, as `kind` says, can be shared out among `fields`.
cairn_status *cn_check_field_count(const cn_op *op, const char *kind, cn_fields fields, size_t count);
// Null if the attribute fits this field of a definition in `dialect`; else, in words, what would.
const char *cn_wanted_instead(const cn_dialect *dialect, const cn_field *field, cn_attr attr);

// In words, such as "a vector of float". Nothing for CN_ANY_TYPE.
void cn_describe_constraint(cn_buffer *text, uint32_t constraint);

// ---- For verify hooks

static inline bool cn_may_be_equal(int64_t a, int64_t b) {
  return a == b || a == CN_DYNAMIC || b == CN_DYNAMIC;
}
// Whether some sizes for the dynamic dimensions would make the shapes equal. Unranked fits any shape.
bool cn_shapes_compatible(cn_type a, cn_type b);
bool cn_may_all_be_equal(cn_i64s a, cn_i64s b);
// Whether the types are equal, or are tensors (or tuples of them) of one element type and compatible shapes.
bool cn_types_compatible(cn_type a, cn_type b);
// Fails unless `values` have just these types. Both names are singular: "operand", "function result".
cairn_status *cn_check_types(const cn_op *op, const char *values_name, cn_values values,
                             const char *types_name, cn_types types);
// Fails unless the region has a block that takes these types and ends in an op of this kind.
cairn_status *cn_check_body(const cn_op *op, size_t region, cn_types arguments, const cn_op_def *terminator);
#endif
