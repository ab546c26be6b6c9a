// The verifier: checks that IR means something, so that passes may take that for granted.
//
// It holds each op to its definition (fields, constraints, traits, inferred types, its own hook), and the
// whole to the rules of structure: terminators, dominance, isolation and unique symbols. It takes linear time.
#ifndef CN_VERIFY_H
#define CN_VERIFY_H
#include "ir/op.h"

// Checks `root` and everything inside it, and returns the first error.
cairn_status *cn_verify(cn_op *root);
#endif
