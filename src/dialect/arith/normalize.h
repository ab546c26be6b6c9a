// The rewrites of arith and index that change an op in place, and build nothing.
#ifndef CN_ARITH_NORMALIZE_H
#define CN_ARITH_NORMALIZE_H
#include "ir/op.h"

// Puts a constant operand on the right, and lets a cast skip one before it. Takes any op, and returns whether
// it changed.
bool cn_normalize_in_place(cn_op *op);
// The same as a pattern.
cn_canonicalize_hook cn_arith_normalize;
// A pattern that also merges the constants of two commutative integer ops in a row.
cn_canonicalize_hook cn_arith_canonicalize_integer;
#endif
