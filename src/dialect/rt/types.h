// The two types of the rt dialect.
#ifndef CN_RT_TYPES_H
#define CN_RT_TYPES_H
#include "dialect/rt/ops.h"

static inline cn_type cn_rt_context_type(cn_context *context) {
  return cn_dialect_type(cn_dialect_attr(context, &cn_rt_execution_context_def, CN_NO_ATTRS));
}
static inline cn_type cn_rt_status_type(cn_context *context) {
  return cn_dialect_type(cn_dialect_attr(context, &cn_rt_status_def, CN_NO_ATTRS));
}
#endif
