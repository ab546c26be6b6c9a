// The syntax that memref.prefetch shares with affine.prefetch.
#ifndef CN_MEMREF_SYNTAX_H
#define CN_MEMREF_SYNTAX_H
#include "ir/op.h"

// `, read, locality<3>, data {attrs} : memref<...>`
void cn_parse_prefetch_hints(cn_parser *parser, cn_parsed_op *op);
void cn_print_prefetch_hints(cn_printer *printer, const cn_op *op);
#endif
