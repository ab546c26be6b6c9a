// How CHLO's broadcasting ops line their operands up.
#ifndef CN_CHLO_BROADCAST_H
#define CN_CHLO_BROADCAST_H
#include "ir/op.h"

// The result dimension that each dimension of a ranked operand becomes, if the result has rank `rank`.
cn_i64s cn_chlo_broadcast_dimensions(cn_arena *arena, const cn_op *op, size_t operand, size_t rank);
#endif
