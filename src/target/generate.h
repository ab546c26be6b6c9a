// The back end's one entry point: from a module in the form that docs/architecture.md gives to machine code.
#ifndef CN_GENERATE_H
#define CN_GENERATE_H
#include "ir/op.h"
#include "runtime/image.h"
#include "support/target.h"

// Compiles the module's entry points, which take an !rt.execution_context first, and all that they reach.
// The code lives as long as the IR does, and the rest of the image in context->constants. If `listing` is not
// null, the code is appended to it as assembly text, with each function's size and number of spills.
cairn_status *cn_generate_code(cn_op *module, const cn_target *target, cn_image *out_image,
                               cn_buffer *listing);
#endif
