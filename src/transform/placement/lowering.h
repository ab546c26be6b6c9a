// What the two passes that turn a GPU's work into calls of the runtime share.
#ifndef CN_PLACEMENT_LOWERING_H
#define CN_PLACEMENT_LOWERING_H
#include "transform/rt/services.h"

// Replaces a memref.copy with the service of runtime/gpu/services.h that `target` names.
cairn_status *cn_lower_gpu_copy(cn_services *services, cn_op *copy, const char *target);
#endif
