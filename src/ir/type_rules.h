// What makes a builtin type well formed, for the readers of files. Passes are trusted to keep to it.
#ifndef CN_TYPE_RULES_H
#define CN_TYPE_RULES_H
#include "ir/attr.h"

static inline bool cn_is_layout(cn_attr attr) {
  return attr->kind == CN_ATTR_AFFINE_MAP || attr->kind == CN_ATTR_STRIDED;
}

// Drops a memref's default layout and memory space. Returns what is wrong with the type, or null.
const char *cn_settle_type(cn_context *context, struct cn_type_storage *type);
#endif
