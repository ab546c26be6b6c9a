// Telling a user where a program's work runs.
#ifndef CN_PLACEMENT_REPORT_H
#define CN_PLACEMENT_REPORT_H
#include "ir/op.h"

// For each entry point of a module whose memory spaces are settled: what the GPU runs, what stays on the host
// and why, and the transfers that a loop repeats.
void cn_write_placement(cn_buffer *out, cn_op *module);
#endif
