// Reading a program's devices from XLA's messages.
#include "pjrt/devices.h"
#include "runtime/file/wire.h"
#include <stdlib.h>

// The numbers of their fields.
enum { REPLICA_COUNT = 1, PARTITION_COUNT, PARTITION };
enum { PARTITION_IDS = 1 };

// One replica, one partition, and for that partition the list of devices [0].
static const char first_device[] = {0x08, 1, 0x10, 1, 0x1A, 3, 0x0A, 1, 0};

static bool read_ids(const pjrt_client *client, cn_assignment *assignment) {
  cairn_text rest = assignment->message;
  for (size_t partition = 0; partition < assignment->partitions; partition++) {
    cn_wire_item item;
    if (!cn_wire_take_field(&rest, PARTITION, &item)) return false;
    cairn_text ids = cn_wire_find_field(item.bytes, PARTITION_IDS).bytes;
    for (size_t replica = 0; replica < assignment->replicas; replica++) {
      uint64_t id;
      if (!cn_wire_take_varint(&ids, &id) || id >= client->count) return false;
      assignment->ids[replica * assignment->partitions + partition] = (int64_t)id;
    }
  }
  return true;
}

static cairn_status *refuse(const pjrt_client *client) {
  return cn_error(CAIRN_INVALID_ARGUMENT, "the program is assigned to devices other than Cairn's %zu",
                  client->count);
}

cairn_status *cn_assignment_read(const pjrt_client *client, cairn_text message,
                                 cn_assignment *out_assignment) {
  if (!message.size) message = (cairn_text){first_device, sizeof first_device};
  size_t replicas = cn_wire_find_field(message, REPLICA_COUNT).bits,
         partitions = cn_wire_find_field(message, PARTITION_COUNT).bits;
  if (!replicas || !partitions || replicas > client->count / partitions) return refuse(client);
  size_t count = replicas * partitions;
  // One block holds the ids, the local devices and the message.
  int64_t *ids = malloc(count * (sizeof *ids + sizeof(pjrt_device *)) + message.size);
  if (!ids) return cn_out_of_memory();
  const pjrt_device **local = (const pjrt_device **)(ids + count);
  message.data = memcpy((void *)(local + count), message.data, message.size);
  *out_assignment = (cn_assignment){message, replicas, partitions, ids, local};
  if (!read_ids(client, out_assignment)) return refuse(client);
  for (size_t i = 0; i < count; i++) {
    if (client->devices[ids[i]]->is_local)
      local[out_assignment->local_count++] = client->devices[ids[i]];
    else
      out_assignment->world = client->world;
  }
  return NULL;
}

void cn_assignment_free(cn_assignment *assignment) { free(assignment->ids); }
