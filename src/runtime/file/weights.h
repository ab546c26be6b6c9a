// Comparing the weights of a loaded executable with their checksums.
#ifndef CN_WEIGHTS_H
#define CN_WEIGHTS_H
#include "runtime/abi.h"

// Any number of threads may check at once.
typedef struct cn_weights {
  const char *name; // Of the executable, for the message.
  cairn_text bytes;
  const uint64_t *block_checksums;
  size_t block_count;
  atomic_bool are_checked, are_damaged;
} cn_weights;

// Only the first check reads them. It uses the threads of `context`'s call, or this thread alone if that is
// null.
cairn_status *cn_check_weights(cn_weights *weights, cn_execution_context *context);
#endif
