// A set of closed intervals that finds those overlapping another in logarithmic time. The caller owns the
// intervals, and each is in one set at a time. All zeros is an empty set.
#ifndef CN_INTERVALS_H
#define CN_INTERVALS_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cn_interval {
  uint32_t low, high;
  uint32_t highest, priority; // These and the links are the set's.
  struct cn_interval *left, *right;
} cn_interval;

typedef struct cn_intervals {
  cn_interval *root;
  size_t count;
} cn_intervals;

void cn_intervals_add(cn_intervals *set, cn_interval *interval);
// Leaves `source` empty. Takes time for the smaller of the two.
void cn_intervals_take(cn_intervals *set, cn_intervals *source);

typedef bool cn_overlap_test(void *data, const cn_interval *first, const cn_interval *second);
// Whether `test` holds for some interval of `first` and one of `second` that overlaps it.
bool cn_any_overlap(cn_intervals first, cn_intervals second, cn_overlap_test *test, void *data);
#endif
