// The work of the pass convert-scf-to-cf, except that a switch compares all 64 bits of its index.
#ifndef CN_SCF_TO_CF_H
#define CN_SCF_TO_CF_H
#include "ir/op.h"

cairn_status *cn_lower_scf_to_cf(cn_arena *arena, cn_op *root);
#endif
