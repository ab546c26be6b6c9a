// Integers have no sign of their own. These say how an op reads them, and so how to widen them for it.
#ifndef CN_ARITH_SIGNEDNESS_H
#define CN_ARITH_SIGNEDNESS_H
#include "dialect/arith/ops.h"
#include "dialect/math/ops.h"

// For a shift, this is about the value and not the count. arith.cmpi goes by its predicate instead.
static inline bool cn_reads_signed(cn_op_id id) {
  switch (id) {
  case CN_ARITH_SHRSI:
  case CN_ARITH_DIVSI:
  case CN_ARITH_CEILDIVSI:
  case CN_ARITH_FLOORDIVSI:
  case CN_ARITH_REMSI:
  case CN_ARITH_MAXSI:
  case CN_ARITH_MINSI:
  case CN_ARITH_MULSI_EXTENDED:
  case CN_ARITH_SITOFP:
  case CN_ARITH_INDEX_CAST:
  case CN_MATH_ABSI: return true;
  default: return false;
  }
}

static inline bool cn_is_signed_predicate(int64_t predicate) {
  return predicate >= CN_ARITH_CMPI_PREDICATE_SLT && predicate <= CN_ARITH_CMPI_PREDICATE_SGE;
}

// The predicate of arith.cmpi that gives the same answer with the operands exchanged.
static inline int64_t cn_mirrored_predicate(int64_t predicate) {
  if (predicate < CN_ARITH_CMPI_PREDICATE_SLT) return predicate;
  return ((predicate - CN_ARITH_CMPI_PREDICATE_SLT) ^ 2) + CN_ARITH_CMPI_PREDICATE_SLT;
}
#endif
