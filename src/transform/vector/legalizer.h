// vector-legalize: vectors of any rank and size become the registers that the back end accepts.
//
// Each row of a vector is cut into pieces of one width; a row of one element is a scalar. Arithmetic is done
// piece by piece, in program order. Ops that only move elements make no code, and neither at first does a
// read without a mask: whoever needs some lanes traces them back to where they come from, and gets a register
// that holds them already, a load, a broadcast or a shuffle. So a product's operands are loaded just ahead of
// their use, and a column that is only ever broadcast never becomes a vector.
#ifndef CN_VECTOR_LEGALIZER_H
#define CN_VECTOR_LEGALIZER_H
#include "transform/vector/patterns.h"

enum { CN_WIDEST_PIECE = 16 };

// Elements of a vector, by their row-major positions, for the first `count` lanes of a register. The other
// lanes may hold anything. A width of one is a scalar.
typedef struct cn_lanes {
  int width, count;
  int64_t at[CN_WIDEST_PIECE];
} cn_lanes;

typedef struct cn_legalizer {
  cn_arena *arena;
  cn_builder builder; // Ahead of the op that is being replaced.
  int widest;
  cn_map pieces;       // For each vector that has been computed.
  cn_map later_writes; // For each read that has been put off: how many writes came before it.
  cn_set made;         // Loads and broadcasts, for reuse.
  cn_op_list writes;
} cn_legalizer;

// ---- Lanes

size_t cn_piece_count(const cn_legalizer *self, cn_type vector);
cn_lanes cn_piece_lanes(const cn_legalizer *self, cn_type vector, size_t piece);
// `count` elements, `step` apart.
cn_lanes cn_lanes_from(const cn_legalizer *self, int64_t first, int64_t step, int64_t count,
                       int64_t row_length);
cn_type cn_piece_type(cn_lanes lanes, cn_type element);
// A scalar stands for a vector that is filled with it.
cn_value *cn_fetch_lanes(cn_legalizer *self, cn_value *vector, cn_lanes lanes);
cn_value *cn_fetch_element(cn_legalizer *self, cn_value *vector, int64_t position);
// Whether two elements are one, or lie side by side, in the place that they come from.
bool cn_are_neighbours(const cn_legalizer *self, cn_value *vector, int64_t first, int64_t second);
// Whether cn_fetch_lanes sees through the op.
bool cn_only_moves(const cn_op *op);
// Room for the pieces of `vector`, which the caller fills.
cn_value **cn_define_pieces(cn_legalizer *self, const cn_value *vector);
// `mask`, which may be null, less the lanes past `count`. Null if all lanes are on.
cn_value *cn_build_valid_lanes(cn_builder *builder, cn_value *mask, cn_lanes lanes);

// ---- Memory

// Whether the lanes of an ordered read or write lie side by side in memory.
bool cn_lanes_are_contiguous(cn_arena *arena, const cn_transfer *transfer, cn_lanes lanes);
// Of contiguous lanes, or of one. `mask` may be null.
cn_value *cn_build_lanes_load(cn_arena *arena, cn_builder *builder, const cn_transfer *read, cn_lanes lanes,
                              cn_value *mask);
// `op` is a transfer, a load or a store, masked or not. `mask` is that of a vector.mask, or null.
void cn_legalize_access(cn_legalizer *self, cn_op *op, cn_value *mask);

// ---- Reductions

cairn_status *cn_legalize_contraction(cn_legalizer *self, cn_op *op, cn_value *mask);
// Whether `op` is a product that its one user, a sum, will compute itself.
bool cn_is_absorbed_product(cn_arena *arena, const cn_op *op);
#endif
