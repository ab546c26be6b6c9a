// A compiled program. It stands for both of PJRT's executables, the loaded one and the plain one.
#ifndef CN_PJRT_EXECUTABLE_H
#define CN_PJRT_EXECUTABLE_H
#include "pjrt/devices.h"
#include <stdatomic.h>

struct pjrt_executable {
  atomic_size_t references;
  atomic_bool is_deleted; // Its memory stays, since the plain executable may outlive the loaded one.
  cairn_text source;      // The program reads its weights from here.
  bool was_saved;         // The source is a saved executable, not MLIR.
  cairn_program *program;
  cn_assignment assignment;
  char *profile_stem; // Null unless it is profiled.
  const cairn_entry *entry;
  cairn_signature signature;
  // The results, in the arrays that PJRT asks for.
  int *elements;
  size_t *ranks, *memory_kind_sizes;
  int64_t *extents;
  const char **memory_kinds;
};
#endif
