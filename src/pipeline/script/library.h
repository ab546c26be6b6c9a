// Libraries of named sequences, and linking them.
#ifndef CN_SCRIPT_LIBRARY_H
#define CN_SCRIPT_LIBRARY_H
#include "ir/op.h"

// Moves the symbols of the module `other` to the end of `target`. A declaration merges with a public
// definition of its name; in any other collision a private symbol is renamed, or else linking fails.
cairn_status *cn_link_scripts(cn_arena *arena, cn_op *target, cn_op *other);
#endif
