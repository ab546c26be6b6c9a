// What schedules and back ends know about the machine that they compile for.
#ifndef CN_TARGET_H
#define CN_TARGET_H
#include "support/instruction_set.h"

enum { CN_CACHE_LINE = 64 };

typedef struct cn_target {
  cn_instruction_set instruction_set;
  int vector_bytes,
      vector_registers; // With no vector bytes, the target is scalar C, and has no instruction set.
  int64_t level1_bytes, level2_bytes; // Data caches of one core.
  // The machine's, whatever share a process may use: code, and so results, do not depend on thread counts.
  int cores;
} cn_target;

// `name` is that of an instruction set, "scalar", or null for the best that this machine runs. Caches and
// cores are this machine's if the architecture is. The machine need not be able to run the target.
cairn_status *cn_target_find(const char *name, cn_target *out_target);
#endif
