// The life of a buffer, and what JAX asks about one.
#include "pjrt/buffer.h"
#include "support/status.h"
#include <stdlib.h>
#include <string.h>

enum { DELETED = 1, HOLD = 2 };

pjrt_buffer *cn_buffer_create(cairn_type type, const pjrt_device *device, bool is_on_gpu) {
  pjrt_buffer *buffer = malloc(sizeof *buffer + type.rank * sizeof *type.shape);
  if (!buffer) return NULL;
  *buffer = (pjrt_buffer){.references = 2,
                          .tensor.type = {type.element, type.rank, buffer->shape},
                          .bytes = cairn_type_bytes(type),
                          .device = device,
                          .gpu = is_on_gpu ? cn_process_jax_device().gpu : NULL};
  if (type.rank) memcpy(buffer->shape, type.shape, type.rank * sizeof *type.shape);
  return buffer;
}

cairn_status *cn_buffer_allocate(pjrt_buffer *buffer) {
  if (buffer->gpu) return cairn_gpu_allocate(buffer->gpu, buffer->bytes, &buffer->tensor.data);
  buffer->tensor.data = cairn_process_allocate(buffer->bytes);
  if (buffer->tensor.data) return NULL;
  return cn_error(CAIRN_OUT_OF_MEMORY, "out of memory: an array needs %zu bytes", buffer->bytes);
}

static void drop_reference(pjrt_buffer *buffer) {
  if (atomic_fetch_sub(&buffer->references, 1) == 1) free(buffer);
}

static bool is_borrowed(const pjrt_buffer *buffer) { return buffer->released.borrower || buffer->owner; }

static void release_memory(pjrt_buffer *buffer) {
  pjrt_listener listener = buffer->released.listener;
  if (listener.notify) listener.notify(NULL, listener.self);
  if (buffer->release_view) buffer->release_view(buffer->tensor.data, buffer->owner);
  if (buffer->gpu)
    cairn_gpu_release(buffer->gpu, buffer->tensor.data, buffer->bytes);
  else if (!is_borrowed(buffer))
    cairn_process_release(buffer->tensor.data, buffer->bytes);
  drop_reference(buffer);
}

static void delete_buffer(pjrt_buffer *buffer) {
  if (atomic_fetch_or(&buffer->state, DELETED) == 0) release_memory(buffer);
}

void cn_buffer_destroy(pjrt_buffer *buffer) {
  if (!buffer) return;
  delete_buffer(buffer);
  drop_reference(buffer);
}

static pjrt_error *refuse_deleted(void) {
  return cn_pjrt_refuse(CAIRN_INVALID_ARGUMENT, "the buffer has been deleted or donated");
}

pjrt_error *cn_buffer_hold(pjrt_buffer *buffer) {
  if (buffer->was_interrupted) return cn_pjrt_interruption();
  size_t state = atomic_load_explicit(&buffer->state, memory_order_relaxed);
  do {
    if (state & DELETED) return refuse_deleted();
  } while (!atomic_compare_exchange_weak(&buffer->state, &state, state + HOLD));
  return NULL;
}

void cn_buffer_let_go(pjrt_buffer *buffer) {
  if (atomic_fetch_sub(&buffer->state, HOLD) == HOLD + DELETED) release_memory(buffer);
}

bool cn_buffer_try_donate(pjrt_buffer *donor, pjrt_buffer *heir) {
  size_t alone = HOLD;
  if (is_borrowed(donor) || donor->gpu != heir->gpu ||
      !atomic_compare_exchange_strong(&donor->state, &alone, HOLD + DELETED))
    return false;
  heir->tensor.data = donor->tensor.data;
  donor->tensor.data = NULL;
  return true;
}

static pjrt_buffer *buffer_of(const pjrt_query *call) { return call->subject; }

CN_PJRT_ANSWER(buffer_device, object, buffer_of(call)->device)
CN_PJRT_ANSWER(buffer_is_on_host, flag, !buffer_of(call)->gpu)

pjrt_error *cn_pjrt_destroy_buffer(pjrt_query *call) {
  cn_buffer_destroy(buffer_of(call));
  return NULL;
}

pjrt_error *cn_pjrt_delete_buffer(pjrt_query *call) {
  delete_buffer(buffer_of(call));
  return NULL;
}

pjrt_error *cn_pjrt_buffer_is_deleted(pjrt_query *call) {
  call->answer.flag = atomic_load(&buffer_of(call)->state) & DELETED;
  return NULL;
}

pjrt_error *cn_pjrt_lend_buffer(pjrt_query *call) { return cn_buffer_hold(buffer_of(call)); }

pjrt_error *cn_pjrt_return_buffer(pjrt_query *call) {
  if (atomic_load(&buffer_of(call)->state) < HOLD)
    return cn_pjrt_refuse(CAIRN_INVALID_ARGUMENT, "the buffer has no external reference to drop");
  cn_buffer_let_go(buffer_of(call));
  return NULL;
}

pjrt_error *cn_pjrt_buffer_element(pjrt_query *call) {
  call->answer.number = cn_xla_elements[buffer_of(call)->tensor.type.element].pjrt;
  return NULL;
}

pjrt_error *cn_pjrt_buffer_shape(pjrt_query *call) {
  call->answer.list = (pjrt_list){buffer_of(call)->shape, buffer_of(call)->tensor.type.rank};
  return NULL;
}

pjrt_error *cn_pjrt_buffer_bytes(pjrt_query *call) {
  call->answer.size = buffer_of(call)->bytes;
  return NULL;
}

pjrt_error *cn_pjrt_buffer_event(pjrt_query *call) {
  call->answer.object = cn_pjrt_finished(buffer_of(call)->was_interrupted);
  return NULL;
}

pjrt_error *cn_pjrt_buffer_address(pjrt_query *call) {
  if (atomic_load(&buffer_of(call)->state) == DELETED) return refuse_deleted();
  call->answer.object = buffer_of(call)->tensor.data;
  return NULL;
}
