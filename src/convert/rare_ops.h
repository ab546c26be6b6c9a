// The part of convert-rare-ops that other conversions share.
#ifndef CN_RARE_OPS_H
#define CN_RARE_OPS_H
#include "dialect/arith/build.h"

// Builds a chain of tests that does what a cf.switch does. The caller erases the op.
void cn_build_switch_as_branches(cn_arena *arena, cn_builder builder, const cn_op *op);
#endif
