// When a module is partitioned.
#ifndef CN_PARTITION_H
#define CN_PARTITION_H
#include "ir/op.h"

// On a module: its entry points are to take and give one device's parts of tensors, not whole ones. Each
// then gets rt.shardings, XLA's text for the sharding of each argument and then each result.
#define CN_TAKES_SHARDS "sdy.takes_shards"

// Whether the module takes shards, or needs its meshes for a manual computation or a collective.
bool cn_needs_partitioning(const cn_op *module, cn_op_list ops);
#endif
