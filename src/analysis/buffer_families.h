// Which memrefs of a function may share memory. The answer errs toward sharing, and takes time linear in the
// function's size.
#ifndef CN_BUFFER_FAMILIES_H
#define CN_BUFFER_FAMILIES_H
#include "ir/op.h"

typedef struct cn_buffer_families {
  cn_arena *arena;
  const cn_op *function;
  cn_map parents;
} cn_buffer_families;

cn_buffer_families cn_find_buffer_families(cn_arena *arena, const cn_op *function);
// Two memrefs may share memory only if this gives the same for both. It is the function itself for all memory
// that may come from elsewhere: arguments, globals, and what calls return.
const void *cn_buffer_family(cn_buffer_families *families, const cn_value *memref);
#endif
