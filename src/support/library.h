// Libraries that are loaded by name when first needed, so that Cairn builds and runs without them.
#ifndef CN_LIBRARY_H
#define CN_LIBRARY_H
#include "support/status.h"

// Where a symbol's address goes in a table of pointers.
typedef struct cn_library_symbol {
  const char *name;
  size_t offset;
} cn_library_symbol;

typedef struct cn_library {
  const char *need;     // Starts the error's message: "X needs Y".
  const char *files[2]; // The second, if any, is an older release that serves as well.
  const cn_library_symbol *symbols;
  size_t symbol_count;
  bool is_global; // Its own plugins look for its symbols.
} cn_library;

// Fills `table`. The library stays loaded: these libraries run threads, and cannot be started twice.
cairn_status *cn_library_load(const cn_library *library, void *table);
#endif
