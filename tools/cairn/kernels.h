// Two views of a module that has been divided into kernels. Their tables come from the buffer's arena.
#ifndef CN_KERNELS_H
#define CN_KERNELS_H
#include "ir/op.h"

// For each public function, a row for each kernel, the most arithmetic first.
void write_kernel_tables(cn_buffer *out, cn_op *module);
// The flow of tensors between kernels, in Graphviz's language.
void write_kernel_graph(cn_buffer *out, cn_op *module);

// Such as "2x3xf32, 2xi32".
cairn_text describe_types(cn_arena *arena, cn_values values);

typedef struct brief_figure {
  char text[32];
} brief_figure;

// Such as " (1.5 MB)", to follow an exact figure. It is empty for one that is short enough to read.
brief_figure in_brief(double figure, const char *unit);
#endif
