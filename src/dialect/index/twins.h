// Each computation of the index dialect is one of arith's, on indices.
#ifndef CN_INDEX_TWINS_H
#define CN_INDEX_TWINS_H
#include "dialect/index/ops.h"

// For a binary op or a cast.
cn_op_id cn_index_twin(cn_op_id id);
#endif
