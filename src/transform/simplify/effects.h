// What keeps an op from moving. Both questions are about the op and all that is inside it.
#ifndef CN_EFFECTS_H
#define CN_EFFECTS_H
#include "ir/op.h"

// Whether it reads or writes a memref, may fail, or does anything else but compute its results. Unlike
// cn_op_is_removable, this counts loads: one that nothing uses may go, but none may pass a store.
bool cn_has_effects(const cn_op *op);
// Whether it divides by an integer that may be 0 or -1.
bool cn_may_divide_badly(const cn_op *op);
#endif
