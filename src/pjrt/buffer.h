// A tensor on the device: plain memory of this process, or that of JAX's GPU. Any thread may use a buffer.
//
// Whoever reads the memory holds the buffer meanwhile: a call, or a NumPy array that shows it. The memory is
// released once the buffer is deleted and nobody holds it.
#ifndef CN_PJRT_BUFFER_H
#define CN_PJRT_BUFFER_H
#include "pjrt/plugin.h"
#include <stdatomic.h>

// It is pending only while a buffer borrows the host's memory, and then it holds that buffer.
struct pjrt_event {
  pjrt_buffer *borrower;
  pjrt_listener listener;
};

struct pjrt_buffer {
  atomic_size_t state;      // Twice the holds, plus one once it is deleted.
  atomic_size_t references; // To this struct: JAX's, and one for the memory.
  cairn_tensor tensor;
  size_t bytes;
  const pjrt_device *device;
  cairn_gpu *gpu;       // Null if the memory is the host's.
  bool was_interrupted; // Its elements were never computed.
  // Borrowed memory goes back to its owner through one of these two.
  pjrt_event released;
  void (*release_view)(void *data, void *owner);
  void *owner;
  int64_t shape[];
};

// The buffer has no memory yet. Null if memory is short.
pjrt_buffer *cn_buffer_create(cairn_type type, const pjrt_device *device, bool is_on_gpu);
cairn_status *cn_buffer_allocate(pjrt_buffer *buffer);
// Null is allowed.
void cn_buffer_destroy(pjrt_buffer *buffer);

// Fails if the buffer is deleted, or was never computed.
pjrt_error *cn_buffer_hold(pjrt_buffer *buffer);
void cn_buffer_let_go(pjrt_buffer *buffer);
// If the caller's hold is the only one and the memory is not borrowed and suits `heir`, deletes `donor` and
// gives its memory to `heir`. The caller still has to let go.
bool cn_buffer_try_donate(pjrt_buffer *donor, pjrt_buffer *heir);
#endif
