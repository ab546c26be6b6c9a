// Placing a function's buffers in one block of memory, so that buffers alive at once do not overlap.
#ifndef CN_PLANNER_H
#define CN_PLANNER_H
#include "ir/symbol_table.h"

// A cache line, so that no vector straddles two and no two buffers share one.
enum { CN_BUFFER_ALIGNMENT = 64 };

typedef struct cn_planned_buffer {
  cn_op *allocation;
  int64_t bytes;      // A multiple of the alignment. Zero if nothing accesses the buffer.
  size_t first, last; // It is alive from one op to the other, both included, counted in program order.
  int64_t offset;
} cn_planned_buffer;

typedef struct cn_planned_buffers {
  cn_planned_buffer *items;
  size_t count;
} cn_planned_buffers;

// Finds the allocations in `function` that `is_wanted` accepts, with their sizes and live ranges. Erases the
// deallocations of those.
cairn_status *cn_find_live_ranges(cn_arena *arena, const cn_symbol_table *symbols, cn_op *function,
                                  bool (*is_wanted)(const cn_op *allocation),
                                  cn_planned_buffers *out_buffers);

// The allocations in `function` that cannot have one place, and the deallocations that are not of those that
// can. If the function `is_reentered`, none can.
cn_op_list cn_find_unplanned(cn_arena *arena, const cn_symbol_table *symbols, cn_op *function,
                             bool is_reentered);

// Sets each buffer's offset, and returns the bytes that they need in all. Saturates at INT64_MAX.
int64_t cn_assign_offsets(cn_arena *arena, cn_planned_buffers buffers);

// Replaces the allocations that `is_wanted` accepts by views of the memory that `build_memory` gives. They
// are placed from `*end` onward, which moves past them.
cairn_status *cn_plan_memory(const cn_symbol_table *symbols, cn_op *function,
                             bool (*is_wanted)(const cn_op *allocation),
                             cn_value *(*build_memory)(cn_builder *builder, cn_type type), int64_t *end);
#endif
