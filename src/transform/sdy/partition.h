// How sdy-partition is told what its caller wants, and tells what it chose.
#ifndef CN_PARTITION_H
#define CN_PARTITION_H
#include "ir/op.h"

// On a module: its entry points are to take and give one device's parts of tensors, not whole ones.
#define CN_TAKES_SHARDS "sdy.takes_shards"
// Left on such a module: arrays with XLA's text for the sharding of each argument and result of its entry
// point.
#define CN_ARGUMENT_SHARDINGS "sdy.argument_shardings"
#define CN_RESULT_SHARDINGS "sdy.result_shardings"

// Whether the module takes shards or has a manual computation. Any other can run on one device.
bool cn_needs_partitioning(const cn_op *module, cn_op_list ops);
#endif
