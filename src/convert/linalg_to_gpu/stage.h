// Stages: runs of structured ops that one launch computes. docs/gpu-schedules.md shows the whole.
//
// The ops of a stage, its steps, share one box of loops, of which the sequential ones are called the row. An
// inner step runs at every point of the box, and an outer step once for each row. Whatever a step reads of
// another's output was written at the same point, so it can stay in a register.
#ifndef CN_GPU_STAGE_H
#define CN_GPU_STAGE_H
#include "analysis/body.h"
#include "analysis/nest.h"
#include "support/target.h"

// What the stages of one function share.
typedef struct cn_gpu_function {
  cn_arena *arena;
  const cn_gpu_facts *gpu;
  cn_type word; // Of counters and addresses: i32, unless something is too large for that.
  cn_map flat_views;
} cn_gpu_function;

typedef struct cn_stage_step {
  cn_op *op;
  cn_op_list ops;               // Of its body, less the terminator.
  cn_values results;            // One for each output.
  CN_LIST(size_t) inputs;       // Positions among the stage's operands,
  size_t first_output;          // as is this.
  const cn_combiner *combiners; // One for each output, if it reduces and may do so in any order.
  int64_t op_count;             // In its body, at any depth.
  bool is_inner, reduces;
} cn_stage_step;

typedef struct cn_stage {
  cn_gpu_function *function;
  // It has the operands of all steps, and no op or body. A base is flat, and null for what was a
  // linalg.index.
  cn_nest nest;
  CN_LIST(cn_stage_step) steps;
  cn_value_list gathered; // The buffers that bodies load from by themselves.
  cn_value_list written;  // All the buffers that it writes.

  bool is_solitary; // Its one step writes at places of its own choice, or needs its turns in order.
  bool is_product;  // Its first step is one that cn_launch_product takes.
} cn_stage;

// About as many threads as keep a GPU busy.
static inline int64_t cn_busy_threads(const cn_gpu_facts *gpu) { return (int64_t)gpu->processors * 1024; }
enum { CN_USUAL_BLOCK = 256 };

// ---- read.c and words.c

// Makes a stage of one step, and takes the op's body apart. False if it has no points.
bool cn_stage_read(cn_gpu_function *function, cn_op *op, cn_stage *out_stage);
// The rank-1 view of a static, row-major memref.
cn_value *cn_flat_view(cn_gpu_function *function, cn_value *base);
// The argument, allocation or constant of which `memref` is a view.
cn_value *cn_underlying_buffer(cn_value *memref);
// Gives the accesses in a structured op's body flat addresses, and moves its index arithmetic to words.
// Returns for each of its loops the new argument of the body that is its counter, or null.
cn_value **cn_compute_in_words(cn_gpu_function *function, cn_op *op);

// ---- stage.c

// Adds the one step of `next` if that is right and pays.
bool cn_stage_join(cn_stage *stage, const cn_stage *next);
// Whether neither touches what the other writes.
bool cn_stages_are_independent(const cn_stage *a, const cn_stage *b);
// Whether `a` has the largest operand of `b` too.
bool cn_stages_share_reads(const cn_stage *a, const cn_stage *b);
uint64_t cn_row_loops(const cn_stage *stage);
static inline uint64_t cn_parallel_loops(const cn_stage *stage) {
  return cn_low_bits((int64_t)stage->nest.loop_count) & ~cn_row_loops(stage);
}
static inline int64_t cn_stage_points(const cn_stage *stage, uint64_t loops) {
  return (int64_t)cn_nest_points(&stage->nest, loops);
}
static inline size_t cn_innermost(uint64_t loops) { return 63 - (size_t)__builtin_clzll(loops); }
// In the bodies of all steps, or of just the inner ones.
int64_t cn_stage_op_count(const cn_stage *stage, bool only_inner);
// Whether several threads may share a row.
bool cn_row_is_divisible(const cn_stage *stage);
bool cn_same_place(const cn_stage *stage, const cn_nest_operand *a, const cn_nest_operand *b);
// Of the operands that are in memory and move along one of `loops`, the first with the most bytes; or null.
const cn_nest_operand *cn_largest_operand(const cn_stage *stage, uint64_t loops);
// The one of `loops` along which the operand takes the shortest steps, or -1 if it moves along none.
int64_t cn_densest_loop(const cn_nest_operand *operand, uint64_t loops);
// Puts parallel loops first, each kind in the order of its guide's memory unless that is null, and merges
// them.
void cn_stage_arrange(cn_stage *stage, const cn_nest_operand *parallel_guide,
                      const cn_nest_operand *row_guide);
// Makes a new innermost parallel loop of the lowest `extent` turns of `loop`, whose extent it divides.
void cn_stage_split(cn_stage *stage, size_t loop, int64_t extent);

// Repeats each step for `count` neighbouring turns of a parallel loop, whose extent that divides.
void cn_stage_unroll(cn_stage *stage, size_t loop, int64_t count);

// ---- The schedules. Each builds a gpu.launch ahead of `place`.

cn_op *cn_launch_teams(cn_stage *stage, cn_op *place);
// Whether the one step of `stage` sums products of two factors, each of which many results share.
bool cn_is_tiled_product(const cn_stage *stage);
cn_op *cn_launch_product(cn_stage *stage, cn_op *place);

// ---- pack.c

// Merges launches that may run in any order, and have nothing but constants between them, as far as that
// pays.
void cn_pack_launches(const cn_gpu_function *function, cn_op_list launches);
#endif
