// What a check.* custom call asks of its two tensors.
#ifndef CN_CHECK_H
#define CN_CHECK_H
#include "runtime/custom_call.h"

typedef enum cn_closeness { CN_EXACTLY, CN_WITHIN_TOLERANCE, CN_WITHIN_ULPS } cn_closeness;

typedef struct cn_check {
  const char *target;
  cn_closeness comparison; // For floats. Integers are always compared exactly.
  double tolerance;
  uint64_t min_ulps, max_ulps;
} cn_check;

// Null if the handler is that of another custom call.
const cn_check *cn_check_of(const cn_custom_call_handler *handler);
#endif
