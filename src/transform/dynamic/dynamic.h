// plan-chunk-dynamic: turns ops whose shapes are dynamic into loops over chunks whose shapes are static,
// which the rest of the pipeline then compiles as it does any other op. So one program serves every size.
//
// 1. Each dynamic size becomes an index, and ops assert what they need of their operands' sizes (sizes.c). On
//    the way, StableHLO's ops that take shapes become those that do not, or tensor ops (stablehlo.c).
// 2. An op's rule says along which factors it can be cut (rules.c). From last to first, each op becomes loops
// over
//    one factor, and takes in the producers that only it needs (group.c, loops.c, pieces.c). What is still
//    dynamic inside those loops is cut in turn.
#ifndef CN_DYNAMIC_H
#define CN_DYNAMIC_H
#include "dialect/tensor/build.h"
#include "transform/rt/services.h"

typedef struct cn_chunker {
  cn_arena *arena;
  cn_services services;
  cn_map sizes;   // From a tensor to an array of cn_mixed_index.
  cn_map twins;   // From a size to one that it has been asserted to equal.
  cn_map scalars; // From an integer tensor to an array that points to what is known of each element.
} cn_chunker;

// sizes.c
static inline bool cn_is_dynamic(cn_type type) {
  return type->kind == CN_TYPE_TENSOR && !type->unranked && !cn_type_is_static(type);
}
bool cn_touches_dynamic(const cn_op *op);
cn_mixed_indices cn_sizes_of(cn_chunker *chunker, cn_value *tensor);
void cn_set_sizes(cn_chunker *chunker, const cn_value *tensor, const cn_mixed_index *sizes);
bool cn_same_size(const cn_chunker *chunker, cn_mixed_index a, cn_mixed_index b);
// `id` is an arith op on two indices.
cn_mixed_index cn_combine_sizes(cn_builder *builder, cn_op_id id, cn_mixed_index a, cn_mixed_index b);
// Makes the call fail ahead of `op` unless `predicate`, of arith.cmpi, holds.
void cn_require(cn_chunker *chunker, cn_op *op, cn_mixed_index a, int64_t predicate, cn_mixed_index b);
// {n} in the message stands for values[n].
void cn_fail_unless(cn_chunker *chunker, cn_builder *builder, cn_value *condition, cairn_text message,
                    cn_values values);
cairn_status *cn_find_sizes(cn_chunker *chunker, cn_block *block);

// stablehlo.c. Any replacement stands where the op did.
cairn_status *cn_drop_shape_operands(cn_chunker *chunker, cn_op *op, bool *out_is_replaced);
// shape_values.c. The elements of a tensor of integers, as they are ahead of `user`.
cn_mixed_indices cn_shape_values(cn_chunker *chunker, cn_op *user, cn_value *tensor);
// One element of a tensor of start indices, which are yet to be clamped.
cn_mixed_index cn_start_value(cn_chunker *chunker, cn_op *user, cn_value *tensor, int64_t position);

// rules.c
// A chunk of n positions of the factor, from position p on, takes n * scale + halo elements from p * scale
// on.
typedef struct cn_axis {
  int factor; // Or -1, if every chunk needs the whole dimension.
  int64_t scale, halo;
  bool may_be_longer;
} cn_axis;

typedef struct cn_rule {
  int factor_count;
  cn_axis **operands, **results; // For each, one item for each dimension.
  // A factor that no result has is summed over. If these operands exist, they are the results so far.
  size_t first_carried, carried_count;
} cn_rule;

// False if the op cannot be cut at all.
bool cn_find_rule(cn_chunker *chunker, cn_op *op, cn_rule *out_rule);
// The dimension of `value` that has the factor, or -1.
int64_t cn_axis_of(const cn_value *value, const cn_axis *axes, int factor);
// Needs the sizes of the op's operands.
cn_mixed_index cn_factor_extent(cn_chunker *chunker, cn_op *op, const cn_rule *rule, int factor);
static inline bool cn_is_any_reshape(const cn_op *op) {
  return cn_is_reshape(op) || op->id == CN_TENSOR_RESHAPE;
}

// group.c
// An op that each chunk computes a part of: `multiple` positions of its factor for each of the root's.
typedef struct cn_member {
  cn_op *op;
  cn_rule rule;
  int factor;
  int64_t multiple;
  struct cn_member **sources; // For each operand, the member that computes its part, or null.
  cn_values parts;            // Of its results, in the chunk that is being built.
} cn_member;
// Users come before their sources, so the root is first.
typedef CN_LIST(cn_member *) cn_group;
// Empty if the op has no dynamic factor, or only moves data.
cn_group cn_find_group(cn_chunker *chunker, cn_op *root);

// pieces.c. Builds `count` positions of the member's factor, from `first` on, given the parts of its
// operands.
cn_values cn_build_piece(cn_chunker *chunker, cn_builder *builder, const cn_member *member,
                         cn_values operands, cn_value *first, int64_t count);
// For a StableHLO op that sums over a factor: its results over no positions, and over two runs of them.
cn_values cn_build_empty_sum(cn_chunker *chunker, cn_builder *builder, const cn_op *op);
cn_values cn_build_joint_sum(cn_chunker *chunker, cn_builder *builder, const cn_op *op, cn_values earlier,
                             cn_values later);
cn_value *cn_build_reshape_to(cn_chunker *chunker, cn_builder *builder, cn_value *tensor, cn_type type,
                              cn_mixed_indices sizes);
// The type and sizes of `whole` with one size replaced, unless `axis` is negative.
cn_type cn_part_type_of(cn_chunker *chunker, cn_value *whole, int64_t axis, int64_t size,
                        cn_mixed_indices *out_sizes);
// Those that `type` leaves dynamic.
cn_mixed_indices cn_open_sizes(cn_arena *arena, cn_type type, cn_mixed_indices sizes);

// loops.c. `copies` says how often the code in `block` is there already, for other sizes of chunk.
void cn_chunk_block(cn_chunker *chunker, cn_block *block, int64_t copies);
#endif
