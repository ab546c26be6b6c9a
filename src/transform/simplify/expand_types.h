// Replaces one value by several wherever values are only handed on: by functions, calls, branches, the ops of
// scf, and arith.select. What makes and what reads such values is left to the caller.
#ifndef CN_EXPAND_TYPES_H
#define CN_EXPAND_TYPES_H
#include "ir/builder.h"

typedef struct cn_type_expansion {
  cn_arena *arena;
  // False if values of `type` stay whole.
  bool (*find_parts)(cn_arena *arena, cn_type type, cn_types *out_parts);
  cn_value *(*join)(cn_arena *arena, cn_builder *builder, cn_type type, cn_values parts);
  // Casts from a whole to its parts, whose results the caller must replace.
  cn_op_list splits;
} cn_type_expansion;

// Declarations keep their types.
void cn_expand_types(cn_type_expansion *expansion, cn_op *root);
// The parts of `value`, as the results of a new cast; or `value` itself if it stays whole.
cn_values cn_split_value(cn_type_expansion *expansion, cn_builder *builder, cn_value *value);
#endif
