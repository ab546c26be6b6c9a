// The parts of linalg-detensorize.
//
// A tensor that has become scalars is a tensor.from_elements. Reads of it fold, and if nothing else uses it,
// it is gone by the end of the pass; if something does, it is stored once, so no step needs to look ahead.
#ifndef CN_DETENSORIZE_H
#define CN_DETENSORIZE_H
#include "dialect/linalg/structured.h"

// The most elements that a tensor may have and still become scalars: a 6 x 6 matrix. Beyond that, a kernel's
// vectors win over the cost of calling it.
enum { CN_MAX_SCALARS = 36 };

// elements.c

// A static tensor of numbers that has from 1 to CN_MAX_SCALARS elements.
bool cn_is_small_tensor(cn_type type);
// Whether all elements are known to be one value.
bool cn_is_uniform_tensor(cn_value *tensor);
// The element at a row-major position of a static tensor, or any element of a uniform one.
cn_value *cn_element_at(cn_arena *arena, cn_builder *builder, cn_value *tensor, int64_t position);
// The row-major position that these indices name, or -1 if it is unknown or outside the tensor.
int64_t cn_constant_position(cn_type type, cn_values indices);
// The element that a tensor.extract reads, if that needs no read. Otherwise null.
cn_value *cn_fold_extract(cn_builder *builder, const cn_op *extract);
// Replaces an insert at a known place of a small tensor.
void cn_fold_insert(cn_arena *arena, cn_op *insert);
// Moves the uniform and one-element inputs of a structured op into its body. Returns the op that stands for
// it. For a GPU, only those that are at hand.
cn_op *cn_capture_scalar_inputs(cn_arena *arena, cn_op *op, bool is_for_gpu);

// unroll.c. If it pays, each builds the op's work as straight-line code ahead of it, and erases it. `budget`
// counts the ops that unrolling may still add.

bool cn_unroll_structured(cn_arena *arena, int64_t *budget, cn_op *op, bool is_in_loop);
bool cn_unroll_for(cn_arena *arena, int64_t *budget, cn_op *loop);
bool cn_inline_constant_if(cn_op *branch);

// state.c

// Has an scf op carry scalars in place of small tensors, and drops what a loop carries to no purpose. Returns
// the op that stands for it. `counters` is null for the CPU. For a GPU, only the block arguments in it become
// scalars, and the numbers that are at hand wherever they come from.
cn_op *cn_scalarize_state(cn_arena *arena, cn_op *op, const cn_map *counters);
// For an scf.while, and only for the one-element tensors that a region extracts from.
void cn_scalarize_extracted_state(cn_arena *arena, cn_op *loop);

// gpu.c

bool cn_is_one_number(cn_type type);
// Whether the host knows the tensor's elements without reading the GPU's memory.
bool cn_is_at_hand(cn_value *tensor);
// For a structured op.
bool cn_belongs_on_host(cn_arena *arena, const cn_op *op, bool is_in_loop);
// The set of a loop's arguments whose next values follow from each other's alone.
cn_map cn_find_counters(cn_arena *arena, const cn_op *loop);

// hoist.c

void cn_hoist_invariants(cn_arena *arena, cn_op *loop);
#endif
