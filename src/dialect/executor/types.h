// The one type of the executor dialect.
#ifndef CN_EXECUTOR_TYPES_H
#define CN_EXECUTOR_TYPES_H
#include "dialect/executor/ops.h"

static inline bool cn_is_executor_pointer(cn_type type) {
  return type->kind == CN_TYPE_DIALECT && type->parameters->def == &cn_executor_ptr_def;
}
#endif
