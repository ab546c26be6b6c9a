// The process's place in an MPI job. MPI starts and finishes only once, so this outlives every client.
#include "pjrt/process.h"
#include "support/status.h"
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cairn_world *world;
static pid_t owner; // The child of a fork is no rank.

// Finishing MPI waits for the other ranks. One that fails does not, and mpirun then ends them.
static void leave(int exit_status, void *unused) {
  (void)unused;
  if (!exit_status && getpid() == owner) cairn_world_leave(world);
}

cairn_status *cn_process_join_world(cairn_world **out_world) {
  cairn_status *status = NULL;
  pthread_mutex_lock(&lock);
  if (!world && !(status = cairn_world_join(&world))) {
    owner = getpid();
    on_exit(leave, NULL);
  }
  *out_world = world;
  pthread_mutex_unlock(&lock);
  return status;
}

void cairn_process_resign(void) {
  if (getpid() == owner) cairn_world_resign(world);
}
