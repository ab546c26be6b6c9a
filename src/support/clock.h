// A clock for durations.
#ifndef CN_CLOCK_H
#define CN_CLOCK_H
#include <time.h>

static inline double cn_clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
#endif
