// Which memrefs may overlap, and which of them an op may touch.
#ifndef CN_STRUCTURED_BUFFERS_H
#define CN_STRUCTURED_BUFFERS_H
#include "ir/op.h"

// On a private function: what it writes overlaps nothing else that it is given.
#define CN_DISTINCT_ARGUMENTS "plan.distinct_arguments"

// Views overlap what they are views of. Distinct allocations, globals and arguments of a public function do
// not overlap.
bool cn_may_overlap(const cn_value *a, const cn_value *b);
// These look inside the op too. A call may touch anything.
bool cn_may_write(const cn_op *op, const cn_value *memref);
// `ignored` and what is inside it do not count; it may be null.
bool cn_may_touch(const cn_op *op, const cn_value *memref, const cn_op *ignored);
#endif
