// Writes a module of the llvm dialect as LLVM's assembly text.
//
// Every pointer is written `i8*` and cast where it is used. Releases up to 14 need that, and later ones read
// it as `ptr`.
#ifndef CN_TARGET_LLVM_WRITE_H
#define CN_TARGET_LLVM_WRITE_H
#include "dialect/llvm/build.h"
#include "ir/symbol_table.h"

// Refuses an op of any other dialect.
cairn_status *cn_write_llvm(cn_buffer *text, cn_op *module);

// ---- What the parts share

typedef struct cn_llvm_writer {
  cn_buffer *text;
  cn_arena *arena;
  cn_symbol_table symbols;
  cn_map type_names, intrinsics;
  cn_buffer declarations;
} cn_llvm_writer;

const char *cn_llvm_type_name(cn_llvm_writer *writer, cn_type type);
// `@"name"`
const char *cn_llvm_symbol_name(cn_llvm_writer *writer, cn_attr name);
// Appends a constant of this type, without the type.
void cn_llvm_write_constant(cn_llvm_writer *writer, cn_buffer *text, cn_type type, cn_attr value);
// How a value is written if it is a constant, which has no instruction; else null.
const char *cn_llvm_constant_text(cn_llvm_writer *writer, const cn_value *value);
cairn_status *cn_llvm_write_body(cn_llvm_writer *writer, const cn_op *function);
#endif
