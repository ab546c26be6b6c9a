// Accesses as positions in row-major memory, where reshapes make no difference.
#ifndef CN_ACCESS_H
#define CN_ACCESS_H
#include "dialect/linalg/structured.h"

// A linear function of a box of loops.
typedef struct cn_position {
  cn_i64s extents;
  int64_t *strides; // One for each loop; zero for a loop of extent one.
  int64_t offset;
} cn_position;

// Where `map` leads in an array with these strides.
cn_position cn_position_of(cn_arena *arena, cn_linear_map map, cn_i64s array_strides, cn_i64s extents);
// How many points of the box it tells apart, counting overlaps twice.
int64_t cn_position_count(cn_position position);
// Finds the map from the reader's loops to the point at which a dense writer wrote the element read. False if
// that is not linear, as when one loop runs over several of the writer's.
bool cn_trace_read(cn_arena *arena, cn_position read, cn_position written, cn_linear_map *out_map);

// A structured op with static extents and linear maps.
typedef struct cn_linear_op {
  cn_op *op;
  cn_structured structured;
  size_t map_count;
  cn_linear_map *maps;    // As structured.maps.
  cn_position *positions; // Likewise.
  int64_t points;
} cn_linear_op;

// False if `op` is no such op on tensors, or has no points.
bool cn_linear_op_read(cn_arena *arena, cn_op *op, cn_linear_op *out_linear);
static inline bool cn_loop_is_in(uint64_t loops, size_t loop) { return loops >> loop & 1; }
static inline uint64_t cn_loop_bit(size_t loop) { return (uint64_t)1 << loop; }
static inline cn_position cn_output_position(const cn_linear_op *linear, size_t output) {
  return linear->positions[linear->structured.inputs.count + output];
}
// Whether a generic's parallel loops write each element of each output once.
bool cn_writes_densely(const cn_linear_op *linear);

// Whether it reduces, and many points share each element of each input, as in a product or a convolution.
bool cn_is_like_product(const cn_linear_op *linear);

// Appends the structured ops and fills inside `root`, in program order, without looking into their bodies.
void cn_collect_structured(cn_arena *arena, const cn_op *root, cn_op_list *ops);
#endif
