// Calling a program that runs on several devices, in one process or as ranks of an MPI job. The devices are
// numbered replica by replica, and within one, partition by partition.
#ifndef CAIRN_DEVICES_H
#define CAIRN_DEVICES_H
#include "cairn/runtime.h"

CAIRN_BEGIN_API

// Runs the entry point once for each frame, as the devices 0 to count - 1. Each has a thread of its own, and
// they share the session's pool. The first error ends them all, and so does a deadlock.
cairn_status *cairn_call_devices(cairn_session *session, const cairn_entry *entry,
                                 const cairn_call_frame *frames, size_t count);

// The ranks that `mpirun` has started. It serves one call at a time.
typedef struct cairn_world cairn_world;

// Loads Open MPI, and starts it unless the host has. Every rank must do this. A rank gives up after waiting
// CAIRN_COLLECTIVE_TIMEOUT seconds (from the environment; by default 300) for another.
cairn_status *cairn_world_join(cairn_world **out_world);
// Ranks that still wait for this one then fail. No call may be running. Null is allowed.
void cairn_world_leave(cairn_world *world);
int cairn_world_rank(const cairn_world *world);
int cairn_world_size(const cairn_world *world);

// Runs the entry point as this rank's device. Device i is rank ranks[i], and each of those must make the same
// call. After a failure the ranks are out of step, so every later call fails too.
cairn_status *cairn_call_rank(cairn_session *session, const cairn_entry *entry, const cairn_call_frame *frame,
                              cairn_world *world, const int64_t *ranks, size_t count);

CAIRN_END_API
#endif
