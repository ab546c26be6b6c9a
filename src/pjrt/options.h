// What JAX's user asks of the compiler, in XLA's message of compile options or in the environment.
#ifndef CN_PJRT_OPTIONS_H
#define CN_PJRT_OPTIONS_H
#include "cairn/base.h"
#include <stdbool.h>

// The message of the program's devices, for cn_assignment_read.
cairn_text cn_assignment_in(cairn_text options);
// The compiler option cairn_check_nans, or else the variable CAIRN_CHECK_NANS.
bool cn_asks_to_check_nans(cairn_text options);
#endif
