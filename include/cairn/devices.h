// Calling a program that runs on several devices, in one process or as ranks of an MPI job. The devices are
// numbered replica by replica, and within one, partition by partition.
#ifndef CAIRN_DEVICES_H
#define CAIRN_DEVICES_H
#include "cairn/runtime.h"

CAIRN_BEGIN_API

// For a program that was compiled with `takes_shards`: which part of a tensor each device takes or gives, as
// XLA writes it, such as "{devices=[2,1]0,1}" or "{replicated}".
cairn_text cairn_entry_argument_sharding(const cairn_entry *entry, size_t argument);
cairn_text cairn_entry_result_sharding(const cairn_entry *entry, size_t result);

// Runs the entry point once for each frame, as the devices 0 to count - 1. Each has a thread of its own, and
// they share the session's pool. The first error ends them all, and so does a deadlock.
cairn_status *cairn_call_devices(cairn_session *session, const cairn_entry *entry,
                                 const cairn_call_frame *frames, size_t count);

// The ranks that `mpirun` has started. It serves one call at a time.
typedef struct cairn_world cairn_world;

// Loads Open MPI, and starts it unless the host has. Every rank must do this. A rank gives up after waiting
// CAIRN_COLLECTIVE_TIMEOUT seconds (from the environment; by default 300) for another.
cairn_status *cairn_world_join(cairn_world **out_world);
// Says that this rank makes no more calls, so that those which wait for it fail rather than time out.
void cairn_world_resign(cairn_world *world);
// Resigns, and finishes MPI if Cairn started it, which waits for the other ranks. Null is allowed.
void cairn_world_leave(cairn_world *world);
int cairn_world_rank(const cairn_world *world);
int cairn_world_size(const cairn_world *world);

// Runs the entry point as this rank's device. Device i is rank ranks[i], and each of those must make the same
// call. After a failure the ranks are out of step, so every later call fails too.
cairn_status *cairn_call_rank(cairn_session *session, const cairn_entry *entry, const cairn_call_frame *frame,
                              cairn_world *world, const int64_t *ranks, size_t count);

CAIRN_END_API
#endif
