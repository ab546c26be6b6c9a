// The work of the pass convert-scf-to-cf.
#ifndef CN_SCF_TO_CF_H
#define CN_SCF_TO_CF_H
#include "ir/op.h"

cairn_status *cn_lower_scf_to_cf(cn_arena *arena, cn_op *root);
#endif
