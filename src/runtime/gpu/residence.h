// What one program keeps on one GPU: its modules and its constants, each put there when it is first needed.
//
// A program may be called through many sessions, and either may be freed first, on any thread. So both hold
// the residence; the first to go empties it, and the second frees it.
#ifndef CN_GPU_RESIDENCE_H
#define CN_GPU_RESIDENCE_H
#include "runtime/gpu/stream.h"
#include "runtime/program.h"

typedef struct cn_residence cn_residence;

cairn_status *cn_find_residence(const cairn_program *program, cairn_gpu *gpu, cn_residence **out_residence);
void cn_end_residences_of(const cairn_program *program);
void cn_end_residences_on(cairn_gpu *gpu);

// `bytes` lie in a constant of the program. `site` is the number of the custom call that asks, which gets the
// same answer at once the next time.
cairn_status *cn_resident_constant(cn_residence *residence, size_t site, cairn_text bytes, cn_stream *stream,
                                   uint64_t *out_address);
// `name` ends in a zero byte, and lives as long as the program.
cairn_status *cn_resident_kernel(cn_residence *residence, size_t site, cairn_text code, const char *name,
                                 cn_gpu_kernel **out_kernel);
#endif
