// What the parts of sdy-partition share. It reads the annotations (plan.c), spreads them to the other tensors
// (propagate.c), and rewrites each op for one device (partition.c), moving data where it must (reshard.c).
//
// Propagation is only advice. Whatever it leaves, each op gets its operands as it needs them.
#ifndef CN_PARTITIONER_H
#define CN_PARTITIONER_H
#include "transform/sdy/factors.h"
#include "transform/sdy/sharding.h"

// One device's part of a tensor.
typedef struct cn_shard {
  cn_value *value;
  cn_sharding sharding;
} cn_shard;

// What is known about a value of the original program.
typedef struct cn_tensor_plan {
  cn_type whole;
  cn_sharding wanted;
  uint64_t closed; // A bit for each dimension of `wanted` that is settled.
  bool has_one_use;
  CN_LIST(cn_shard) shards; // The value itself, once its op is rewritten, and then its rearranged copies.
} cn_tensor_plan;

// An op to cut, or else two tensors that had best lie alike.
typedef struct cn_relation {
  const cn_op *op;
  cn_tensor_plan *first, *second;
} cn_relation;

typedef struct cn_partitioner {
  cn_arena *arena;
  cn_symbol_table meshes;
  cn_grid grid;
  cn_map plans;   // By value.
  cn_map factors; // By op, for those that can be cut.
  cn_map manual;  // By manual computation: the join of its axes and those of the ones around it.
  cn_map outlets; // By the terminator of a function or manual computation: the plan of each operand's place.
  cn_map groups;  // By group_id: the plan of the first member.
  CN_LIST(cn_relation) relations; // In program order.
} cn_partitioner;

// Whether what the region returns becomes the results of `op`.
static inline bool cn_region_gives_results(const cn_op *op, size_t region) {
  return op->id == CN_STABLEHLO_WHILE ? region == 1
                                      : op->id == CN_STABLEHLO_IF || op->id == CN_STABLEHLO_CASE;
}

// plan.c
cn_tensor_plan *cn_plan_of(cn_partitioner *self, const cn_value *value);
cairn_status *cn_plan_function(cn_partitioner *self, const cn_op *function);

// propagate.c
void cn_propagate(cn_partitioner *self);
// A split for each factor of the op. An operand counts with the sharding that it has, or else wants.
const cn_split *cn_choose_splits(cn_partitioner *partitioner, const cn_op *op, const cn_factors *factors);

// reshard.c
typedef struct cn_resharder {
  cn_arena *arena;
  cn_builder builder;
  cn_split manual; // Devices that differ in this hold different tensors, and exchange nothing.
} cn_resharder;

cn_value *cn_reshard(cn_resharder *self, cn_shard shard, cn_sharding target);
// Combines the shard's terms with the elementwise op `reducer`.
cn_value *cn_reduce_terms(cn_resharder *self, cn_shard shard, cn_op_id reducer);
// A tensor<i64>: this device's part of `split`, times `scale`.
cn_value *cn_build_own_part(cn_resharder *self, cn_split split, int64_t scale);

// lookup.c
// For a gather or scatter with local operands, whose indexed dimension is cut by `split`. Returns its result.
cn_value *cn_localize_lookup(cn_resharder *self, cn_op *op, cn_split split);
#endif
