// One view of linalg.pack and linalg.unpack, which convert between a plain tensor and a tiled one.
//
// The packed tensor has an outer dimension for each plain one, in the order of a permutation, and then an
// inner dimension for each tile.
#ifndef CN_LINALG_PACK_H
#define CN_LINALG_PACK_H
#include "dialect/linalg/ops.h"
#include "dialect/mixed.h"

typedef struct cn_packing {
  cn_i64s outer_order; // The plain dimension of each outer one. Empty if they are in order.
  cn_i64s tiled;       // The plain dimension of each tile.
  cn_mixed_indices tiles;
  cn_value *padding; // Null if there is none.
} cn_packing;

static inline bool cn_is_packing(const cn_op *op) {
  return op && (op->id == CN_LINALG_PACK || op->id == CN_LINALG_UNPACK);
}
static inline cn_value *cn_plain_side(const cn_op *op) { return cn_operand(op, op->id == CN_LINALG_UNPACK); }
static inline cn_value *cn_packed_side(const cn_op *op) { return cn_operand(op, op->id == CN_LINALG_PACK); }

cn_packing cn_packing_of(cn_arena *arena, const cn_op *op);
// `id` is CN_LINALG_PACK or CN_LINALG_UNPACK.
cn_value *cn_build_packing(cn_builder *builder, cn_op_id id, cn_value *source, cn_value *dest,
                           cn_packing packing);
// Never empty, unless the rank is 0.
cn_i64s cn_outer_order(cn_arena *arena, cn_packing packing, size_t rank);
cn_i64s cn_packed_shape(cn_arena *arena, cn_packing packing, cn_i64s plain);
cn_mixed_indices cn_build_packed_sizes(cn_builder *builder, cn_packing packing, cn_value *plain);
// Whether an op of these shapes would verify.
bool cn_packing_fits(cn_arena *arena, cn_op_id id, cn_packing packing, cn_i64s plain, cn_i64s packed);
// Whether `slice_op` extracts all of an unpack's result but the ends of partial tiles.
bool cn_is_trimming_of(cn_arena *arena, const cn_op *slice_op, const cn_op *unpack);
// Whether every tile is known to be full.
bool cn_tiles_are_full(cn_packing packing, cn_i64s plain);
#endif
