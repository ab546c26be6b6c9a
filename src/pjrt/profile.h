// CAIRN_PROFILE names a folder, in which each program that has run leaves its profile when it is freed.
#ifndef CN_PJRT_PROFILE_H
#define CN_PJRT_PROFILE_H
#include "cairn/runtime.h"

// Gives the path of the program's files without their extension, for the caller to free, or else null.
cairn_status *cn_plan_profile(cairn_text source, char **out_stem);
// Either may be null.
void cn_save_profile(const cairn_program *program, const char *stem);
#endif
