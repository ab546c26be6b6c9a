// MLIR's bytecode, which includes StableHLO's portable artifacts.
#ifndef CN_BYTECODE_H
#define CN_BYTECODE_H
#include "ir/op.h"

// Whether `bytes` start as bytecode does.
bool cn_is_bytecode(cairn_text bytes);

// Reads any version into a builtin.module. VHLO is upgraded to stablehlo and func. Nothing is verified.
cairn_status *cn_read_bytecode(cn_context *context, cn_source source, cn_op **out_module);

// Appends a whole file. Its blobs are aligned if the buffer is empty beforehand.
void cn_write_bytecode(cn_buffer *buffer, const cn_op *module);
#endif
