// Serves the C functions that a program declares: from --shared-libs, or else the printing helpers, C's math
// library, and a few functions of its standard one. Nothing else in the process can be called unasked.
#ifndef CN_LIBRARIES_H
#define CN_LIBRARIES_H
#include "cairn/linker.h"
#include "options.h"

typedef struct library_list {
  cn_arena *arena;
  CN_LIST(void *) handles;
} library_list;

// Each of `paths` may be several, with commas between them. The libraries stay until the process ends.
cairn_status *open_libraries(library_list *libraries, string_list paths);
cairn_linker library_linker(library_list *libraries);

// printing.c: the functions of MLIR's runner libraries. Leaves `out_handler` alone for any other.
void bind_printing(const cairn_call_site *site, cairn_handler *out_handler);
#endif
