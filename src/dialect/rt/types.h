// The two types of the rt dialect, and what makes a function an entry point.
#ifndef CN_RT_TYPES_H
#define CN_RT_TYPES_H
#include "dialect/func/ops.h"
#include "dialect/rt/ops.h"
#include "ir/symbol_table.h"

static inline cn_type cn_rt_context_type(cn_context *context) {
  return cn_dialect_type(cn_dialect_attr(context, &cn_rt_execution_context_def, CN_NO_ATTRS));
}
static inline cn_type cn_rt_status_type(cn_context *context) {
  return cn_dialect_type(cn_dialect_attr(context, &cn_rt_status_def, CN_NO_ATTRS));
}

static inline bool cn_is_execution_context(cn_type type) {
  return cn_is_dialect_type(type, &cn_rt_execution_context_def);
}
static inline bool cn_is_entry_point(const cn_op *op) {
  const cn_block *body = op->id == CN_FUNC_FUNC ? cn_op_body(op, 0) : NULL;
  return body && body->arguments.count && cn_is_execution_context(cn_argument(body, 0)->type) &&
         cn_symbol_is_public(op);
}
#endif
