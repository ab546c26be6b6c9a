// Writes a module that convert-host-to-emitc has made as C11.
#ifndef CN_WRITE_C_H
#define CN_WRITE_C_H
#include "ir/op.h"

typedef struct cn_c_files {
  cn_buffer source, header;
  // If the constants are large, the source does not spell them out. It has the assembler include a file of
  // these pieces, named as the source is with ".weights" added.
  CN_LIST(cairn_text) weights;
} cn_c_files;

// The prefix of all public names, for a source file called `stem` and ".c".
const char *cn_c_model_name(cn_arena *arena, cairn_text stem);
// `model` is the name that the pass was given. The source includes no file of its own making, so it may be
// renamed.
cairn_status *cn_write_c(cn_arena *arena, const cn_op *module, const char *model, bool may_use_assembler,
                         cn_c_files *out_files);

// What the parts share.
void cn_write_c_type(cn_buffer *text, cn_type type);
// `T name`, also for a pointer or an array.
void cn_write_c_declaration(cn_buffer *text, cn_type type, const char *name);
// Without the cast that would give it exactly its type.
void cn_write_c_number(cn_buffer *text, cn_attr number);
void cn_write_c_signature(cn_buffer *text, const cn_op *function);
void cn_write_c_function(cn_buffer *text, const cn_op *function);
#endif
