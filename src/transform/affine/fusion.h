// Fusing one affine loop nest into another: a slice of the source runs inside the destination's outer loops.
#ifndef CN_AFFINE_FUSION_H
#define CN_AFFINE_FUSION_H
#include "analysis/affine/slice.h"

typedef struct cn_fusion {
  cn_arena *arena;
  cn_op *source, *destination;
  cn_op_list source_accesses, destination_accesses;
  cn_op_list linked; // The source's accesses that decide the slice: its stores, or a sibling's one load.
  // Buffers from earlier fusions. None keeps a value between the turns of the loops around all its accesses.
  const cn_map *private_buffers;
  cn_nest_slice slice;
  bool covers_source;  // Each turn of the source lies in some slice.
  bool crosses_slices; // A slice needs, or overwrites, what the source does in another.
} cn_fusion;

// Whether the slices keep every dependence, provided that the source goes if it reads what it writes. Sets
// the two flags.
bool cn_fusion_is_legal(cn_fusion *fusion);
bool cn_source_reads_own_writes(const cn_fusion *fusion);
// The share by which fusing adds to the ops that run. False if a loop's number of turns is not known.
bool cn_fusion_added_work(const cn_fusion *fusion, double *out_share);
// How many times fewer elements one slice touches with this access than the whole source does; 0 if unknown.
double cn_fusion_shrinkage(const cn_fusion *fusion, const cn_op *access);

// Copies the slice to the start, or the end, of the innermost loop of its anchor.
void cn_insert_slice(const cn_fusion *fusion, bool is_at_end);
// Gives the destination a buffer of its own in place of `memref`, just large enough for one slice, if it can.
// A buffer of at most `fast_bytes` goes in `fast_space`, unless that is null.
cn_value *cn_privatize_buffer(const cn_fusion *fusion, const cn_value *memref, cn_attr fast_space,
                              int64_t fast_bytes);
// Moves outward those of the nest's perfectly nested loops along which no dependence runs.
void cn_sink_sequential_loops(cn_arena *arena, cn_op *nest);
#endif
