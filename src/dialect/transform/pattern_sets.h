// The functions behind patterns.def. Each is defined beside its patterns.
#ifndef CN_PATTERN_SETS_H
#define CN_PATTERN_SETS_H
#include "ir/rewrite.h"

typedef struct cn_patterns {
  const cn_pattern *items;
  size_t count;
} cn_patterns;
// Of a static array.
#define CN_PATTERNS(array) ((cn_patterns){array, CN_COUNT(array)})

#define CN_PATTERN_SET_WITH_FORMAT(name, ...) cn_patterns cn_##name##_patterns(const cn_op *options);
#include "dialect/transform/patterns.def"
#undef CN_PATTERN_SET_WITH_FORMAT
#endif
