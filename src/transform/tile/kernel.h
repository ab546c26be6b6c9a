// A kernel as tiling sees it: nests that share axes (see cluster.h), and the schedule chosen for them.
//
// The axes are cut into tiles, and a step computes one tile of every nest, passing temporaries through small
// buffers. A task, the unit that threads share, is one step; or, where steps reuse a large operand, as the
// rows of a product reuse a panel of weights, a run of steps along the row axes that packs that operand once.
#ifndef CN_TILE_KERNEL_H
#define CN_TILE_KERNEL_H
#include "ir/symbol_table.h"
#include "transform/vectorize/register_tile.h"

// Rows whose distance is a multiple of this share a few cache sets, so packing adds a line to them.
enum { CN_CONFLICTING_BYTES = 512 };

typedef struct cn_tile_axis {
  int64_t extent, size;
  bool is_row;
} cn_tile_axis;

typedef struct cn_tile_member {
  cn_nest nest;
  int64_t *axis_dimensions;
  int64_t vector_dimension; // Of the loop that packing makes contiguous, or -1.
  uint64_t shared;          // The inputs whose vectors are reused from row to row.
  uint64_t packed;          // The inputs that are first copied, and converted, into a dense buffer.
  uint64_t prefetched;      // The inputs whose next panel or block is fetched during this one.
  uint64_t read_ahead;      // The inputs that are read in memory's order, and fetched some way ahead.
  int64_t read_ahead_bytes; // How far ahead.
  int64_t *column_sizes; // For each operand that lies in panels already, the elements in one column. Else 0.
  int64_t streamed_rows; // If not zero, the reduction reads this many rows of memory side by side.
  int64_t rows_together; // In one register tile.
  bool packs_blocks;     // Packs for each block of its reduction, rather than once.
} cn_tile_member;

typedef struct cn_tile_kernel {
  cn_arena *arena;
  const cn_target *target;
  cn_op *function;
  cn_symbol_table *symbols;
  cn_op_list calls;
  int64_t *spare_bytes; // How much more the module may spend on packed constants.
  CN_LIST(cn_tile_member) members;
  CN_LIST(cn_tile_axis) axes;
  int64_t row_tasks; // Into how many tasks the steps along the row axes are split.
  bool is_parallel;  // Whether threads share the tasks.
} cn_tile_kernel;

// False, with the function untouched, if some op in it is no nest or has no axes attribute.
bool cn_tile_kernel_read(cn_tile_kernel *kernel);
// Makes inputs of the loads in the body whose addresses are linear in the loops.
void cn_lift_plain_loads(cn_arena *arena, cn_nest *nest);
// Sets is_prepackable.
void cn_find_constants(const cn_tile_kernel *kernel);
void cn_schedule_kernel(cn_tile_kernel *kernel);
void cn_pack_constants(cn_tile_kernel *kernel);
void cn_build_tiled_kernel(cn_tile_kernel *kernel);

// A buffer that lives only inside the kernel.
bool cn_is_temporary(const cn_value *base);
static inline size_t cn_axis_loop(const cn_tile_member *member, const cn_nest *nest, size_t axis) {
  return (size_t)cn_nest_find_loop(nest, member->axis_dimensions[axis]);
}
// The dimensions of a member's op that are axes.
uint64_t cn_axis_dimensions(const cn_tile_kernel *kernel, const cn_tile_member *member);
// The bytes that the loops `loops` reach in these inputs, at their packed size where they are packed.
double cn_input_bytes(const cn_tile_member *member, const cn_nest *nest, uint64_t inputs, uint64_t loops);
// A reduction whose shared and packed inputs take more than this runs block by block.
static inline double cn_block_limit(const cn_target *target) { return (double)target->level2_bytes / 2; }

// Builds `nest` as an op on strided views and moves its body there. `origins` has, for each dimension of the
// old op, what to add to its linalg.index, or null.
cn_op *cn_build_nest(cn_arena *arena, cn_builder *builder, const cn_nest *nest, cn_value *const *origins);
// Builds the fills of its outputs alone.
void cn_build_nest_fills(cn_arena *arena, cn_builder *builder, const cn_nest *nest);
// Sets the strides of a packed copy, and returns its number of elements.
int64_t cn_lay_out_densely(const cn_nest *nest, const int64_t *old_strides, int64_t vector_loop,
                           int64_t element_bytes, int64_t *strides);
// Copies an input into a dense buffer in which `vector_loop` is innermost, and makes the nest read that.
void cn_pack_input(cn_arena *arena, cn_builder *builder, cn_nest *nest, size_t input, int64_t vector_loop);

// A task's rows run over `step_count` steps, of which this is `step`, and `rows_together` at a time.
typedef struct cn_panel_pace {
  size_t vector_loop;
  cn_value *step;
  int64_t step_count, rows_together;
} cn_panel_pace;

// These two add to the body of a nest that has just been built. `ahead` is an operand as it will be for the
// next tile or block. The first fetches each element as its counterpart is read. The second has each row of
// the nest fetch its share of the panel.
void cn_prefetch_stream(const cn_nest *nest, const cn_nest_operand *ahead, const cn_target *target);
void cn_prefetch_panel(const cn_nest *nest, const cn_nest_operand *ahead, cn_panel_pace pace);
#endif
