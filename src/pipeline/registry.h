// The passes of passes.def, by name.
#ifndef CN_REGISTRY_H
#define CN_REGISTRY_H
#include "ir/pass.h"
#include "support/spelling.h"

// Ends in null.
extern const cn_pass *const cn_all_passes[];

// Returns null for an unknown name.
const cn_pass *cn_find_pass(cairn_text name);
// For a name that cn_find_pass does not know.
cn_speller cn_nearest_pass(cairn_text name);
#endif
