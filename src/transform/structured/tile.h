// Tiling a structured op where it stands, on tensors or on memrefs, into the IR that MLIR makes. These are
// the transformations that scripts ask for by size; transform/tile holds the default schedule, which picks
// its own.
//
// Each function that returns a status has changed nothing if it fails.
#ifndef CN_STRUCTURED_TILE_H
#define CN_STRUCTURED_TILE_H
#include "dialect/linalg/structured.h"
#include "dialect/mixed.h"

// ---- One tile

// A box in an op's loops.
typedef struct cn_tile {
  cn_mixed_indices offsets, sizes;
} cn_tile;

// A generic, a named op or a fill.
bool cn_is_linalg(const cn_op *op);
// Fails unless the op can be cut along the loops whose bits are set.
cairn_status *cn_check_tileable(cn_arena *arena, const cn_op *op, uint64_t loops);
// The extent of each loop, from the sizes of `operands`, which stand in for the op's own.
cn_mixed_indices cn_build_domain(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands);
// The part of each of the first operands that a tile touches: a new slice op, or the operand itself.
cn_values cn_build_tile_operands(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands,
                                 cn_tile tile);
// A copy of `op` on these operands, whose linalg.index ops count from `offsets`, if any are given.
cn_op *cn_build_on_operands(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands,
                            cn_mixed_indices offsets);
// The last two together.
cn_op *cn_build_tile(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands, cn_tile tile);
// Where a tile's result lies in the op's.
cn_slice cn_build_result_slice(cn_arena *arena, cn_builder *builder, const cn_op *op, size_t result,
                               cn_tile tile);
// The tile that computes just a slice of one output. The first says whether there is such a thing.
bool cn_can_tile_output(cn_arena *arena, const cn_op *op, size_t output, cn_slice slice);
cn_op *cn_build_output_tile(cn_arena *arena, cn_builder *builder, const cn_op *op, cn_values operands,
                            size_t output, cn_slice slice);
// The op's operands, with `outputs` for its own.
cn_values cn_with_outputs(cn_arena *arena, const cn_op *op, cn_values outputs);
// A constant that a tile's size never exceeds, or CN_DYNAMIC.
int64_t cn_size_bound(cn_arena *arena, cn_mixed_index size);

// ---- Loops over tiles

// Lists may be shorter than the op has loops. Zero leaves a loop whole.
typedef struct cn_tiling {
  cn_mixed_indices sizes;
  cn_mixed_indices threads; // If not empty, how many tiles each loop has; `sizes` is then ignored.
  cn_i64s order;            // Outermost first.
  bool uses_forall;
  cn_attr mapping; // Of the scf.forall.
} cn_tiling;

typedef struct cn_tiled {
  cn_op *op;
  cn_op_list loops;     // Outermost first.
  bool revisits_output; // Several tiles update the same part of an output.
} cn_tiled;

// Replaces `op`.
cairn_status *cn_tile_op(cn_arena *arena, cn_op *op, cn_tiling tiling, cn_tiled *out_tiled);
// Replaces `op` by two parts, the first of which has `size` turns of one loop.
cairn_status *cn_split_op(cn_arena *arena, cn_op *op, size_t loop, int64_t size, cn_op **out_parts);
// Makes the counters of an scf.forall go from 0 by 1.
void cn_normalize_forall(cn_arena *arena, cn_op *loop);

typedef struct cn_tiled_reduction {
  cn_tiled partial;
  cn_op_list fills, merges; // One for each output.
} cn_tiled_reduction;
// Replaces `op`, whose tiled loops must all be reductions, by loops that gather partial results and ops that
// merge those. With scf.for there is one partial result for each place in a tile; with scf.forall, for each
// tile.
cairn_status *cn_tile_reduction(cn_arena *arena, cn_op *op, cn_tiling tiling, cn_tiled_reduction *out_tiled);

// ---- For this folder's files

typedef struct cn_tile_loops {
  cn_tiling tiling; // With one item for each of the op's loops.
  uint64_t tiled;   // The loops that are cut.
  cn_mixed_indices domain;
  cn_op_list loops;
  cn_builder body;
  cn_mixed_indices counters; // One for each of the op's loops.
  cn_tile tile;
  cn_values carried;
} cn_tile_loops;

// Adds `offsets` to the linalg.index ops of a body.
void cn_offset_indices(const cn_block *block, cn_mixed_indices offsets);

// These four are called in order. Only the first can fail, and it builds nothing.
cairn_status *cn_plan_tile_loops(cn_arena *arena, const cn_op *op, cn_tiling tiling,
                                 cn_tile_loops *out_loops);
void cn_measure_tile_loops(cn_arena *arena, cn_op *op, cn_tile_loops *loops);
void cn_open_tile_loops(cn_arena *arena, cn_op *op, cn_values destinations, cn_tile_loops *loops);
// Inserts each of `parts` into its destination, and returns the results of the loops.
cn_values cn_close_tile_loops(cn_arena *arena, cn_tile_loops *loops, cn_values parts, const cn_slice *places);
#endif
