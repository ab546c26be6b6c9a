// A structured op on memrefs as a plain loop nest: each operand is a base buffer, an offset and one stride
// for each loop. Tiling and vectorization work on this form, in which views and indexing maps are gone.
#ifndef CN_NEST_H
#define CN_NEST_H
#include "analysis/access.h"

typedef struct cn_nest_loop {
  // A loop of a tile is shorter in the last tile. `is_last` tells when, and is null if it never is.
  int64_t extent, last_extent;
  cn_value *is_last;
  bool is_sequential;
  int64_t dimension; // Its place among the op's loops; for merged loops, that of the innermost.
  bool is_indexed;   // The body asks for its linalg.index.
} cn_nest_loop;

typedef struct cn_nest_operand {
  cn_value *base;           // A static, row-major memref.
  cn_value *dynamic_offset; // Added to `offset` unless null.
  int64_t offset;
  int64_t *strides;
  cn_value *argument; // The body's.
  cn_op *fill; // For an output: the linalg.fill just ahead, if the nest can do all of its work, or null.
  bool is_prepackable; // For an input: a constant, whose layout costs nothing to change.
} cn_nest_operand;

typedef struct cn_nest {
  cn_op *op;
  cn_block *body;
  bool is_sweep;
  size_t loop_count, input_count, operand_count;
  cn_nest_loop *loops;       // None has extent one.
  cn_nest_operand *operands; // The inputs that the body reads, then a generic's outputs.
} cn_nest;

// False if the op has no points, or has extents, maps or layouts that this form cannot hold.
bool cn_nest_read(cn_arena *arena, cn_op *op, cn_nest *out_nest);
// Whether each output moves along just the parallel loops, so that its partial results can stay in registers.
bool cn_nest_is_regular(const cn_nest *nest);
cn_nest cn_nest_copy(cn_arena *arena, const cn_nest *nest);
// Sets `base` and the offsets from a view, and returns the view's strides. False for any other memref.
bool cn_resolve_view(cn_arena *arena, cn_value *memref, cn_nest_operand *out_operand, cn_i64s *out_strides);

// Sets is_indexed anew, after a change to the body.
void cn_nest_find_indexed_loops(cn_nest *nest);
// The loop that stands for the op's loop `dimension`, or -1.
int64_t cn_nest_find_loop(const cn_nest *nest, int64_t dimension);
bool cn_nest_has_reduction(const cn_nest *nest);
// How many points the loops in `loops` have.
double cn_nest_points(const cn_nest *nest, uint64_t loops);
// The loops along which `strides` moves.
uint64_t cn_nest_moving_loops(const cn_nest *nest, const int64_t *strides);
cn_position cn_nest_position(cn_arena *arena, const cn_nest *nest, const cn_nest_operand *operand);

// Whether one loop of the product of their extents can stand for both.
bool cn_nest_can_merge(const cn_nest *nest, size_t outer, size_t inner);
void cn_nest_merge(cn_nest *nest, size_t outer, size_t inner);
// Merges all loops that can be, but those of the dimensions in `kept`.
void cn_nest_simplify(cn_nest *nest, uint64_t kept);
// As if it had extent one.
void cn_nest_remove_loop(cn_nest *nest, size_t loop);
#endif
