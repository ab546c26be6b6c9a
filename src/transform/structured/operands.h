// Giving the operands of a structured op another home, shape or order.
#ifndef CN_STRUCTURED_OPERANDS_H
#define CN_STRUCTURED_OPERANDS_H
#include "ir/op.h"

typedef struct cn_promotion {
  uint64_t operands;   // Bit i asks for operand i.
  uint64_t full_tiles; // These are used at their largest size, filled out with zeros.
  bool keeps_sizes;    // Buffers have the size of this tile, not the largest.
  bool uses_alloca;
  cn_attr memory_space, alignment; // Either may be null.
} cn_promotion;
// Copies the chosen operands that are subviews into dense buffers, and outputs back. False if there are none.
bool cn_promote(cn_arena *arena, cn_op *op, const cn_promotion *promotion);

typedef struct cn_padding {
  cn_attrs values;            // For each operand; zero for the rest.
  cn_i64s loops, multiples;   // `multiples` is empty, or has an item for each of `loops`.
  uint64_t kept;              // The operands whose pads are `nofold`.
  const cn_op_def *copy_back; // Writes each result to its old destination; may be null.
} cn_padding;
typedef struct cn_padded {
  cn_op *op;
  cn_op_list pads, copies;
} cn_padded;
// Replaces an op on tensors by one whose operands are padded to static sizes along some loops.
cairn_status *cn_pad_operands(cn_arena *arena, cn_op *op, const cn_padding *padding, cn_padded *out_padded);

// Replaces an op on tensors by a generic on packed operands, with an inner loop for each size that is not
// zero. Partial tiles are filled with zeros.
cairn_status *cn_pack_operands(cn_arena *arena, cn_op *op, cn_i64s sizes, cn_op **out_packed);

// Loop i of a generic becomes the one that was order[i].
void cn_interchange(cn_arena *arena, cn_op *generic, cn_i64s order);
#endif
