// One device's link to the others during a call. All collectives come down to one kind of transfer of bytes:
// generated code does the arithmetic, so any reducer and element type works, and sums have a fixed order.
#ifndef CN_DEVICE_H
#define CN_DEVICE_H
#include "cairn/devices.h"
#include "support/integers.h"

enum {
  CN_NO_DEVICE = -1,  // As a source it gives zeros; as a target it is skipped.
  CN_ANY_DEVICE = -2, // A queue that all devices of one process share.
};

typedef struct cn_transfer {
  // Zero for a collective, whose sender waits until it has been received. Other channels keep a copy instead.
  int64_t channel;
  uint64_t label; // Both ends must agree on it.
  size_t size;    // Of each message.
  cn_i64s targets, sources;
  const char *outgoing; // Target i gets the message at i * stride.
  size_t stride;
  char *incoming; // The message of source i goes to i * size.
} cn_transfer;

typedef struct cn_device cn_device;
struct cn_device {
  int64_t number, count;
  // Messages from one device to another on one channel arrive in order.
  cairn_status *(*transfer)(cn_device *self, const cn_transfer *transfer);
  uint64_t ranks_hash; // Tells one list of ranks from another. Zero if the devices are threads.
};

// cairn_call as one of several devices. With no `device`, it is cairn_call.
cairn_status *cn_call_as_device(cairn_session *session, const cairn_entry *entry,
                                const cairn_call_frame *frame, cn_device *device);
// Gives each of `count` devices the frame's arguments, and the frame the results of the first.
cairn_status *cn_call_replicated(cairn_session *session, const cairn_entry *entry,
                                 const cairn_call_frame *frame, size_t count);
#endif
