// Judging a result against the expected one.
#ifndef CN_COMPARE_H
#define CN_COMPARE_H
#include "cairn/runtime.h"
#include "support/text.h"

// Returns null if `got` is close to `expected`, or else how they differ. Their element types may differ; that
// of `got` sets the tolerance. docs/cli.md gives the rule.
const char *find_difference(cn_arena *arena, cairn_tensor got, cairn_tensor expected);
#endif
