// How the values in the body of a nest depend on its loops.
#ifndef CN_VARIANCE_H
#define CN_VARIANCE_H
#include "analysis/nest.h"

typedef struct cn_index_term {
  cn_value *value;
  int64_t scale;
} cn_index_term;

// An index as a linear function of the loops, plus terms that are no such function.
typedef struct cn_index_form {
  int64_t *strides;
  int64_t constant;
  CN_LIST(cn_index_term) terms;
  uint64_t irregular; // The loops on which the terms depend.
} cn_index_form;

// A load, store or prefetch in the body.
typedef struct cn_body_access {
  cn_op *op;
  cn_nest_operand place; // Its base and offsets only.
  cn_index_form index;   // In elements from there.
} cn_body_access;

typedef struct cn_variance {
  cn_arena *arena;
  const cn_nest *nest;
  cn_map loops_of;
  uint64_t divergent; // The loops on which the trip count of some loop in the body depends.
  cn_op_list ops;     // All in the body, at any depth.
  CN_LIST(cn_body_access) accesses;
} cn_variance;

// False if the body has an op that is neither scalar arithmetic, an access nor structured control flow.
bool cn_variance_of(cn_arena *arena, const cn_nest *nest, cn_variance *out_variance);
// The loops on which `value` depends.
static inline uint64_t cn_varies_with(const cn_variance *variance, const cn_value *value) {
  return (uintptr_t)cn_map_get(&variance->loops_of, value);
}
// Adds scale * index to `form`.
void cn_add_to_index_form(const cn_variance *variance, cn_index_form *form, cn_value *index, int64_t scale);
// Whether the body stores to `base`.
bool cn_body_writes(const cn_variance *variance, const cn_value *base);
// False unless the index is known to fit in 32 bits.
bool cn_index_range(const cn_nest *nest, const cn_value *index, int64_t *out_lowest, int64_t *out_highest);
// Whether all that the body does with indices that vary along `loop` comes out the same in 32 bits.
bool cn_indices_fit_32_bits(const cn_variance *variance, size_t loop);
#endif
