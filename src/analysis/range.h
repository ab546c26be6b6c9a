// Bounds on the 64-bit integers and indices in the body of a structured op.
#ifndef CN_RANGE_H
#define CN_RANGE_H
#include "ir/op.h"

// `extents` are those of the op's loops. False unless the value is known to fit in 32 bits.
bool cn_small_range(cn_i64s extents, const cn_value *value, int64_t *out_lowest, int64_t *out_highest);
#endif
