// The builtin.module that holds a file's ops, and reading one. Nothing is verified.
#ifndef CN_MODULE_H
#define CN_MODULE_H
#include "ir/op.h"

// Reads text or bytecode, whichever `chunk` is. It is all of source.text, or a piece from cn_next_chunk.
cairn_status *cn_read_module(cn_context *context, cn_source source, cairn_text chunk, cn_op **out_module);
// Removes the text up to the next `// -----` line from `rest`, and returns false once nothing is left.
// Bytecode is one chunk.
bool cn_next_chunk(cairn_text *rest, cairn_text *out_chunk);

// A detached module with one empty block.
cn_op *cn_module_create(cn_attr location);
// If all that `module` holds is another module, detaches and returns that; otherwise returns `module`.
cn_op *cn_module_unwrap(cn_op *module);
#endif
