// Declares every pass of passes.def.
#ifndef CN_PASSES_H
#define CN_PASSES_H
#include "ir/pass.h"

#define CN_PASS(name) extern const cn_pass cn_##name##_pass;
#include "pipeline/passes.def"
#undef CN_PASS
#endif
