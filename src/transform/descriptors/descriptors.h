// rt-expand-memrefs: leaves no memref but static, row-major ones, which are mere addresses, and
// memref.reinterpret_casts of those, whose offsets, sizes and strides are in plain sight.
//
// Any other memref is handed on in parts: a base, and whatever its type leaves open. One without a rank is
// its rank and a descriptor in memory, as MLIR's calling convention has it. The pass also does what needs
// those parts: the sizes of an entry point's arguments and results, and calls of C functions.
#ifndef CN_DESCRIPTORS_H
#define CN_DESCRIPTORS_H
#include "dialect/memref/build.h"
#include "transform/rt/services.h"
#include "transform/simplify/expand_types.h"

typedef struct cn_expander {
  cn_arena *arena;
  cn_type_expansion types;
  cn_services services;
} cn_expander;

typedef struct cn_layout {
  cn_value *base; // Static and row-major.
  cn_mixed_index offset;
  cn_mixed_indices sizes, strides;
} cn_layout;

// layout.c
static inline bool cn_is_address(cn_type type) { return !type->layout && cn_type_is_static(type); }
cn_value *cn_build_unbounded(cn_builder *builder, cn_value *base);
cn_mixed_index cn_multiply_mixed(cn_builder *builder, cn_mixed_index a, cn_mixed_index b);
cn_mixed_index cn_add_mixed(cn_builder *builder, cn_mixed_index a, cn_mixed_index b);
cn_layout cn_row_major_layout(cn_arena *arena, cn_builder *builder, cn_value *base, cn_mixed_indices sizes);
// A memref.reinterpret_cast to `type`, which is believed where it says more than `layout`.
cn_value *cn_build_with_layout(cn_arena *arena, cn_builder *builder, cn_type type, cn_layout layout);
// `memref` has a rank. The parts are the results of a memref.extract_strided_metadata.
cn_layout cn_build_layout_query(cn_arena *arena, cn_builder *builder, cn_value *memref);
// A descriptor is a memref of indices: two addresses, the offset, the sizes and the strides.
cn_values cn_descriptor_words(cn_arena *arena, cn_builder *builder, cn_layout layout);
cn_value *cn_store_words(cn_builder *builder, cn_values words);
cn_value *cn_load_word(cn_builder *builder, cn_value *words, size_t position);
cn_layout cn_load_layout(cn_arena *arena, cn_builder *builder, cn_value *descriptor, cn_type type);

// copies.c. Turns a copy between views that have been resolved into copies of their contiguous runs.
void cn_expand_copy(cn_op *copy, cn_layout from, cn_layout to);

// entry.c and foreign.c. These come first.
cairn_status *cn_expand_entry_point(cn_expander *expander, cn_op *function);
cairn_status *cn_expand_foreign_call(cn_expander *expander, cn_op *call, const cn_op *callee);

// views.c. Turns views into reinterpret_casts, and answers the ops that ask about memrefs.
cairn_status *cn_resolve_views(cn_expander *expander, cn_op *root);
#endif
