// Building sums of scaled indices, with each part outside the loops that it does not depend on.
#ifndef CN_INDEX_SUM_H
#define CN_INDEX_SUM_H
#include "analysis/variance.h"

// Returns `constant` plus the terms, for use by `user`. Reorders the terms. Arithmetic wraps.
cn_value *cn_build_index_sum(cn_op *user, cn_index_term *terms, size_t count, int64_t constant);
#endif
