// The builtin.module that holds a file's ops.
#ifndef CN_MODULE_H
#define CN_MODULE_H
#include "ir/op.h"

// A detached module with one empty block.
cn_op *cn_module_create(cn_attr location);
// If all that `module` holds is another module, detaches and returns that; otherwise returns `module`.
cn_op *cn_module_unwrap(cn_op *module);
#endif
