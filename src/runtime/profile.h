// The custom calls with which a program that was compiled for profiling times itself.
#ifndef CN_PROFILE_H
#define CN_PROFILE_H
#include "runtime/custom_call.h"
#include <stdatomic.h>

// The first returns the time, an f64. The second takes that, and its attributes say what ran in between.
#define CN_START_TIMING "cairn.start_timing"
#define CN_STOP_TIMING "cairn.stop_timing"

// A trace shows this many runs of each site: the latest.
enum { CN_TRACED_RUNS = 256 };

typedef struct cn_timed_run {
  _Atomic double start, seconds;
} cn_timed_run;

typedef struct cn_stopwatch {
  cairn_text name;
  double flops, bytes; // Of one run.
  bool copies_in_loop;
  _Atomic uint64_t run_count, nanoseconds;
  cn_timed_run runs[CN_TRACED_RUNS];
} cn_stopwatch;

// Null if the handler is that of another custom call.
const cn_stopwatch *cn_stopwatch_of(const cn_custom_call_handler *handler);
#endif
