// The devices that a module runs on, and the runtime's custom calls that connect them
// (runtime/devices/collectives.c). Device replica * partitions + partition is that partition of that replica.
#ifndef CN_GRID_H
#define CN_GRID_H
#include "dialect/stablehlo/build.h"

// Marks a module whose own devices stand in for the host: what one sends to it, any other may receive.
#define CN_HOST_IS_SIMULATED "interpreter.simulates_host"
enum { CN_INFEED_CHANNEL = 1, CN_OUTFEED_CHANNEL, CN_FIRST_NAMED_CHANNEL };

typedef struct cn_grid {
  int64_t replicas, partitions;
} cn_grid;

// From mhlo.num_replicas and mhlo.num_partitions, which are one where absent.
cairn_status *cn_grid_of(const cn_op *module, cn_grid *out_grid);
void cn_set_grid(cn_op *module, cn_grid grid);
static inline int64_t cn_device_count(cn_grid grid) { return grid.replicas * grid.partitions; }

// A token, or a tensor of static shape that is not quantized.
static inline bool cn_is_exchangeable(cn_type type) {
  return cn_is_token(type) ||
         (type->kind == CN_TYPE_TENSOR && cn_type_is_static(type) && !cn_is_quantized(type));
}

// Rows of device numbers. Short ones end in -1.
typedef struct cn_groups {
  cn_i64s items;
  int64_t width;
} cn_groups;

// The devices that a collective's replica_groups or source_target_pairs stand for.
cairn_status *cn_groups_of(cn_arena *arena, cn_grid grid, const cn_op *op, cn_groups *out_groups);
cn_attr cn_groups_attr(cn_context *context, cn_groups groups);

typedef struct cn_device_call {
  const char *target;
  cn_value *operand; // These four are optional.
  cn_type result;
  cn_groups groups;
  int64_t channel;
} cn_device_call;

// Returns the result, if there is one.
cn_value *cn_build_device_call(cn_builder *builder, cn_grid grid, cn_device_call call);
// A tensor<i32>.
cn_value *cn_build_device_number(cn_builder *builder, cn_grid grid);
// The owner's `value`, on every device.
cn_value *cn_build_shared(cn_builder *builder, cn_arena *arena, cn_grid grid, int64_t owner, cn_value *value);
// table[index] as a tensor<i64>, for an index of rank 0.
cn_value *cn_build_lookup(cn_builder *builder, cn_i64s table, cn_value *index);
// Whether an integer of rank 0 equals `number`.
cn_value *cn_build_equals(cn_builder *builder, cn_value *integer, int64_t number);
// A tensor of zeros, or a token.
cn_value *cn_build_blank(cn_builder *builder, cn_type type);
// `value` where a condition of rank 0 holds, and otherwise zeros.
cn_value *cn_build_or_zeros(cn_builder *builder, cn_value *condition, cn_value *value);
// Moves `op` into a branch that is taken if `condition` holds; otherwise its results are blank. Returns the
// results of the branch.
cn_values cn_make_conditional(cn_arena *arena, cn_op *op, cn_value *condition);
#endif
