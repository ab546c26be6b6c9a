// Where a memref may have come from, and so whether two are views of one allocation.
#ifndef CN_BUFFER_ORIGINS_H
#define CN_BUFFER_ORIGINS_H
#include "ir/op.h"

typedef struct cn_origins {
  cn_value *base;      // What the memref is a view of.
  cn_value_list roots; // Allocations, arguments of the function, and whatever cannot be followed further.
  bool are_allocations, are_allocations_or_arguments;
} cn_origins;

// Start with `(cn_origin_finder){.arena = arena}`.
typedef struct cn_origin_finder {
  cn_arena *arena;
  cn_map known; // By base.
} cn_origin_finder;

const cn_origins *cn_origins_of(cn_origin_finder *finder, cn_value *memref);

typedef enum cn_aliasing { CN_NEVER_SAME, CN_MAYBE_SAME, CN_ALWAYS_SAME } cn_aliasing;
cn_aliasing cn_compare_allocations(const cn_origins *a, const cn_origins *b);
#endif
