// Creating and cloning ops at an insertion point. A builder is a plain value: copy it to keep a place.
#ifndef CN_BUILDER_H
#define CN_BUILDER_H
#include "ir/op.h"

// Hears of each op that a builder inserts.
typedef struct cn_listener {
  void (*inserted)(struct cn_listener *self, cn_op *op);
} cn_listener;

struct cn_builder {
  cn_context *context;
  cn_block *block; // Null leaves new ops detached.
  cn_op *before;   // Null appends to the block.
  cn_attr location;
  cn_listener *listener;
};

// New ops take `op`'s location.
cn_builder cn_builder_before(cn_op *op);
cn_builder cn_builder_after(cn_op *op);
// Keeps the location and listener of `outer`.
cn_builder cn_builder_at_end(const cn_builder *outer, cn_block *block);

// Creates and inserts an op. A state with no location takes the builder's.
cn_op *cn_build(cn_builder *builder, cn_op_state state);
// The same for an op whose one result type follows from CN_SAME_TYPE or from its `infer` hook.
cn_op *cn_build_inferred(cn_builder *builder, cn_op_state state);
// Sets state->operands from one group for each operand field. `group_sizes` has room for as many.
void cn_join_groups(cn_builder *builder, cn_op_state *state, const cn_values *groups, uint32_t *group_sizes);
// Folds `value`'s op, which must be new and unused, and returns the value that stands for it.
cn_value *cn_folded(cn_builder *builder, cn_value *value);

// From old values and blocks to new ones. Start with `(cn_mapping){.arena = arena}`.
typedef struct cn_mapping {
  cn_arena *arena;
  cn_map map;
} cn_mapping;

void cn_map_value(cn_mapping *mapping, const cn_value *old_value, cn_value *new_value);
void cn_map_values(cn_mapping *mapping, cn_values old_values, cn_values new_values);
// A value that was never mapped stands for itself.
cn_value *cn_mapped(const cn_mapping *mapping, cn_value *value);
cn_values cn_mapped_values(const cn_mapping *mapping, cn_values values);

// Copies `op` and all inside it, with its own locations, reading and extending the mapping.
cn_op *cn_clone(cn_builder *builder, const cn_op *op, cn_mapping *mapping);
void cn_clone_region(cn_region *destination, const cn_region *source, cn_mapping *mapping);
// Copies the ops of `block` but its terminator, with `arguments` for the block's own, and returns what the
// terminator's operands became.
cn_values cn_clone_body(cn_builder *builder, const cn_block *block, cn_values arguments, cn_mapping *mapping);
#endif
