// The one type of the executor dialect.
#ifndef CN_EXECUTOR_TYPES_H
#define CN_EXECUTOR_TYPES_H
#include "dialect/executor/ops.h"

static inline bool cn_is_executor_pointer(cn_type type) {
  return cn_is_dialect_type(type, &cn_executor_ptr_def);
}
#endif
