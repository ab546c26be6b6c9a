// The client and its devices: CAIRN_NUM_DEVICES of them in this process, or one for each rank of an MPI job.
#ifndef CN_PJRT_DEVICES_H
#define CN_PJRT_DEVICES_H
#include "pjrt/plugin.h"

// It also stands for PJRT's description of the device, and for its one memory.
struct pjrt_device {
  void *no_methods; // Later versions of PJRT look for a table of methods in an object's first word.
  int id, process;
  bool is_local;
  const pjrt_device *itself; // A list of one.
  char label[24], text[32];
};

struct pjrt_client {
  void *no_methods;
  cairn_world *world; // Null for a single process.
  int process;
  size_t count, first_local, local_count;
  const pjrt_device **devices; // By id.
};

// The devices that a program is compiled for.
typedef struct cn_assignment {
  cairn_text message; // XLA's DeviceAssignmentProto.
  size_t replicas, partitions;
  int64_t *ids; // Replica by replica.
  const pjrt_device **local;
  size_t local_count;
  cairn_world *world; // Null unless other processes take part.
} cn_assignment;

// An empty message means the first device. The caller frees `out_assignment` even after a failure.
cairn_status *cn_assignment_read(const pjrt_client *client, cairn_text message,
                                 cn_assignment *out_assignment);
void cn_assignment_free(cn_assignment *assignment);
#endif
