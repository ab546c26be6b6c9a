// The named ops of linalg: generics whose loops, maps and body follow from their name and attributes.
//
// Each holds its body as a region, as a generic does, though its custom form hides it. So a copy of one with
// other operands of the same element types is right, and cn_structured_read (structured.h) describes it.
#ifndef CN_LINALG_NAMED_H
#define CN_LINALG_NAMED_H
#include "dialect/linalg/ops.h"

static inline bool cn_is_named(const cn_op *op) {
  return op->id >= CN_LINALG_MAP && op->id < CN_LINALG_INDEX;
}

// `attrs` is a dictionary or null. The op gets its body, but for linalg.map and linalg.reduce, whose block is
// the caller's to fill. The element types must suit the op.
cn_op *cn_build_named(cn_builder *builder, cn_op_id id, cn_values inputs, cn_values outputs, cn_attr attrs);

// ---- For the dialect's own files

typedef struct cn_loops {
  size_t count;
  uint64_t sequential;
  cn_attrs maps;
} cn_loops;
// Also takes a linalg.fill. cn_check_named must have passed.
cn_loops cn_named_loops(cn_arena *arena, const cn_op *op);
// Checks the number of operands, and the attributes from which the loops follow.
cairn_status *cn_check_named(cn_arena *arena, const cn_op *op);
// The `indexing_maps` of an op that does not give them; null if it must, or has no such attribute.
cn_attr cn_default_maps(cn_arena *arena, const cn_op_def *def, size_t operand_count, cn_type output);

typedef enum cn_body_kind {
  CN_BODY_GIVEN,
  CN_BODY_COPY,
  CN_BODY_FUNCTION, // Of the inputs.
  CN_BODY_POOLING,  // A function of the output and the first input.
  CN_BODY_PRODUCT,
  CN_BODY_QUANTIZED_PRODUCT,
  CN_BODY_RANDOM,
} cn_body_kind;

typedef struct cn_named_body {
  cn_body_kind kind;
  int64_t function; // A case of linalg.elementwise_kind.
  bool is_unsigned;
} cn_named_body;
// `kind` and `cast` are the op's attributes of those names, or null.
cn_named_body cn_named_body_of(cn_op_id id, cn_attr kind, cn_attr cast);
// Of a body that is not CN_BODY_GIVEN.
size_t cn_body_input_count(cn_named_body body);
// Fills the builder's block, which has an argument for each input and one for the output. False if their
// types do not suit.
bool cn_build_named_body(cn_builder *builder, cn_named_body body);
#endif
