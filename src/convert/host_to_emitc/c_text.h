// Turning a model's names, strings and types into C text that they cannot break out of.
#ifndef CN_C_TEXT_H
#define CN_C_TEXT_H
#include "runtime/image.h"
#include "support/text.h"

// What convert-host-to-emitc leaves for the writer of the public functions. The module has the first two: the
// bytes of its arena, scratch and temporary memory, and the declarations of what the user must supply. An
// entry point has the third, its name in the model, and keeps its rt attributes.
#define CN_C_MEMORY "c.memory"
#define CN_C_IMPORTS "c.imports"
#define CN_C_ENTRY "c.entry"

bool cn_is_c_identifier(cairn_text name);
// Letters and digits are kept, and each run of anything else becomes an underscore. A long name is cut short.
cairn_text cn_c_name_from(cn_arena *arena, cairn_text name);
// Appends what stands between the quotes of a literal. It is printable ASCII, and has no trigraph.
void cn_write_c_characters(cn_buffer *buffer, cairn_text text);
// A whole literal. It is also how text goes into a `//` comment.
const char *cn_c_string(cn_arena *arena, cairn_text text);
// Appends `,` and a line for each argument and result: argument0, ..., result0, .... Those of a memref are
// not const.
void cn_write_c_parameters(cn_buffer *buffer, cn_image_signature signature, bool has_memrefs);
#endif
