// Where a program's time goes.
#ifndef CAIRN_PROFILE_H
#define CAIRN_PROFILE_H
#include "cairn/runtime.h"

CAIRN_BEGIN_API

typedef enum cairn_profile_format {
  CAIRN_PROFILE_TABLE, // Time, rates and source line of each kernel, then the copies inside loops.
  CAIRN_PROFILE_TRACE, // Trace-event JSON, which Perfetto opens.
} cairn_profile_format;

// Whether the program was compiled with `profile` set, and has since run anything that is timed.
bool cairn_program_has_profile(const cairn_program *program);
// Hands `write` a report on all calls so far, and returns its status. The text lasts until `write` returns.
cairn_status *cairn_program_report(const cairn_program *program, cairn_profile_format format,
                                   cairn_status *(*write)(void *self, cairn_text report), void *self);
// Adds the program's functions to /tmp/perf-PID.map, where perf looks for the names of generated code.
cairn_status *cairn_program_write_perf_map(const cairn_program *program);

CAIRN_END_API
#endif
