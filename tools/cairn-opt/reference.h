// The reference page of ops, which is written from their definitions.
#ifndef CAIRN_OPT_REFERENCE_H
#define CAIRN_OPT_REFERENCE_H
#include "support/text.h"

// In Markdown. docs/ops.md is a copy.
void reference_write(cn_buffer *text);
#endif
