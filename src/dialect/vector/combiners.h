// The op of arith that each kind of reduction stands for.
#ifndef CN_VECTOR_COMBINERS_H
#define CN_VECTOR_COMBINERS_H
#include "dialect/arith/ops.h"
#include "dialect/vector/ops.h"

// Zero if the kind does not suit the elements.
static inline cn_op_id cn_vector_combiner(int64_t kind, bool is_float) {
  static const cn_op_id combiners[][2] = {
      [CN_VECTOR_KIND_ADD] = {CN_ARITH_ADDI, CN_ARITH_ADDF},
      [CN_VECTOR_KIND_MUL] = {CN_ARITH_MULI, CN_ARITH_MULF},
      [CN_VECTOR_KIND_MINUI] = {CN_ARITH_MINUI},
      [CN_VECTOR_KIND_MINSI] = {CN_ARITH_MINSI},
      [CN_VECTOR_KIND_MAXUI] = {CN_ARITH_MAXUI},
      [CN_VECTOR_KIND_MAXSI] = {CN_ARITH_MAXSI},
      [CN_VECTOR_KIND_AND] = {CN_ARITH_ANDI},
      [CN_VECTOR_KIND_OR] = {CN_ARITH_ORI},
      [CN_VECTOR_KIND_XOR] = {CN_ARITH_XORI},
      [CN_VECTOR_KIND_MINNUMF] = {0, CN_ARITH_MINNUMF},
      [CN_VECTOR_KIND_MAXNUMF] = {0, CN_ARITH_MAXNUMF},
      [CN_VECTOR_KIND_MINIMUMF] = {0, CN_ARITH_MINIMUMF},
      [CN_VECTOR_KIND_MAXIMUMF] = {0, CN_ARITH_MAXIMUMF},
  };
  return combiners[kind][is_float];
}
#endif
