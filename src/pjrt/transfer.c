// Making buffers from the host's arrays, and copying out of them.
#include "pjrt/buffer.h"
#include "support/limits.h"
#include "support/strided.h"
#include "support/target.h"
#include <string.h>

enum { PJRT_TOKEN = 23 };

const cn_xla_element cn_xla_elements[CAIRN_ELEMENT_COUNT] = {
    [CAIRN_I1] = {1, 1},
    [CAIRN_I2] = {24, 26},
    [CAIRN_I4] = {21, 21},
    [CAIRN_I8] = {2, 2},
    [CAIRN_I16] = {3, 3},
    [CAIRN_I32] = {4, 4},
    [CAIRN_I64] = {5, 5},
    [CAIRN_UI2] = {25, 27},
    [CAIRN_UI4] = {22, 22},
    [CAIRN_UI8] = {6, 6},
    [CAIRN_UI16] = {7, 7},
    [CAIRN_UI32] = {8, 8},
    [CAIRN_UI64] = {9, 9},
    [CAIRN_F4E2M1FN] = {29, 32},
    [CAIRN_F8E3M4] = {27, 29},
    [CAIRN_F8E4M3] = {26, 28},
    [CAIRN_F8E4M3FN] = {17, 20},
    [CAIRN_F8E4M3B11FNUZ] = {18, 23},
    [CAIRN_F8E5M2] = {16, 19},
    [CAIRN_F8E4M3FNUZ] = {20, 25},
    [CAIRN_F8E5M2FNUZ] = {19, 24},
    [CAIRN_F8E8M0FNU] = {28, 33},
    [CAIRN_BF16] = {13, 16},
    [CAIRN_F16] = {10, 10},
    [CAIRN_F32] = {11, 11},
    [CAIRN_F64] = {12, 12},
    [CAIRN_COMPLEX_F32] = {14, 15},
    [CAIRN_COMPLEX_F64] = {15, 18},
};

static cairn_status *create_buffer(int pjrt_element, const int64_t *shape, size_t rank,
                                   const pjrt_device *device, bool is_on_gpu, pjrt_buffer **out_buffer) {
  static const int64_t no_elements = 0;
  cairn_type type = {0, rank, shape};
  while (type.element < CAIRN_ELEMENT_COUNT && cn_xla_elements[type.element].pjrt != pjrt_element)
    type.element++;
  if (pjrt_element == PJRT_TOKEN) type = (cairn_type){CAIRN_I1, 1, &no_elements};
  if (!pjrt_element || type.element == CAIRN_ELEMENT_COUNT)
    return cn_error(CAIRN_UNSUPPORTED, "Cairn has no element type for PJRT's number %d", pjrt_element);
  if (rank > CN_MAX_RANK)
    return cn_error(CAIRN_UNSUPPORTED, "an array has at most %d dimensions", CN_MAX_RANK);
  *out_buffer = cn_buffer_create(type, device, is_on_gpu);
  return *out_buffer ? NULL : cn_out_of_memory();
}

static cn_strided layout_of(const pjrt_buffer *buffer, const int64_t *byte_strides) {
  cairn_type type = buffer->tensor.type;
  return cn_strided_make((cn_i64s){type.shape, type.rank}, byte_strides, cairn_element_bytes(type.element));
}

static cairn_status *upload(const pjrt_buffer *buffer, const void *data, cn_strided layout) {
  if (!layout.shape.count) return cairn_gpu_upload(buffer->gpu, buffer->tensor.data, data, buffer->bytes);
  void *row_major = cairn_process_allocate(buffer->bytes);
  if (!row_major) return cn_out_of_memory();
  cn_strided_gather(row_major, data, &layout);
  cairn_status *status = cairn_gpu_upload(buffer->gpu, buffer->tensor.data, row_major, buffer->bytes);
  cairn_process_release(row_major, buffer->bytes);
  return status;
}

static cairn_status *fill_from_host(pjrt_buffer *buffer, const void *data, cn_strided layout) {
  CN_TRY(cn_buffer_allocate(buffer));
  if (buffer->gpu) return upload(buffer, data, layout);
  cn_strided_gather(buffer->tensor.data, data, &layout);
  return NULL;
}

static cairn_status *fill_from_buffer(pjrt_buffer *copy, const pjrt_buffer *original) {
  if (!original->gpu) return fill_from_host(copy, original->tensor.data, layout_of(original, NULL));
  CN_TRY(cn_buffer_allocate(copy));
  return cairn_gpu_copy(copy->gpu, copy->tensor.data, original->tensor.data, copy->bytes);
}

static pjrt_error *keep_unless(cairn_status *status, pjrt_buffer *buffer) {
  if (status) cn_buffer_destroy(buffer);
  return cn_pjrt_error(status);
}

// An array that is not aligned is copied, since each vector of it would straddle two cache lines. A scalar
// stays off the GPU: a call sends it along with its work, or needs it for a loop or a branch.
pjrt_error *cn_pjrt_from_host(pjrt_from_host_args *call) {
  cairn_status *status =
      create_buffer(call->element, call->shape, call->rank, call->memory ? call->memory : call->device,
                    call->rank > 0, &call->out_buffer);
  if (status) return cn_pjrt_error(status);
  pjrt_buffer *buffer = call->out_buffer;
  cn_strided layout = layout_of(buffer, call->stride_count ? call->byte_strides : NULL);
  if (call->promise < PJRT_ZERO_COPY || buffer->gpu || layout.shape.count || !buffer->bytes ||
      (uintptr_t)call->data % CN_CACHE_LINE) {
    call->out_done_with_data = cn_pjrt_finished(false);
    return keep_unless(fill_from_host(buffer, call->data, layout), buffer);
  }
  buffer->tensor.data = (void *)call->data;
  buffer->released.borrower = buffer;
  call->out_done_with_data = &buffer->released;
  return cn_buffer_hold(buffer);
}

static bool is_row_major(const pjrt_layout *layout, cairn_type type) {
  if (!layout) return true;
  if (layout->has_strides || layout->tile_count || layout->rank != type.rank) return false;
  int64_t outer = (int64_t)type.rank;
  for (size_t i = 0; i < type.rank; i++) {
    int64_t axis = layout->minor_to_major[i];
    if (type.shape[axis] == 1) continue;
    if (axis > outer) return !cairn_type_bytes(type);
    outer = axis;
  }
  return true;
}

pjrt_error *cn_pjrt_view(pjrt_view_args *call) {
  cairn_status *status = create_buffer(call->element, call->shape, call->rank,
                                       call->memory ? call->memory : call->device, false, &call->out_buffer);
  if (status) return cn_pjrt_error(status);
  pjrt_buffer *buffer = call->out_buffer;
  if (!is_row_major(call->layout, buffer->tensor.type)) {
    cn_buffer_destroy(buffer);
    return cn_pjrt_refuse(CAIRN_UNSUPPORTED, "only a row-major array can be used without a copy");
  }
  buffer->tensor.data = call->data;
  buffer->release_view = call->release;
  buffer->owner = call->owner ? call->owner : buffer;
  return NULL;
}

pjrt_error *cn_pjrt_to_host(pjrt_to_host_args *call) {
  pjrt_buffer *buffer = call->buffer;
  if (!call->destination) {
    call->size = buffer->bytes;
    call->out_done = cn_pjrt_finished(false);
    return NULL;
  }
  if (call->size < buffer->bytes || (buffer->bytes && !is_row_major(call->layout, buffer->tensor.type)))
    return cn_pjrt_refuse(CAIRN_INVALID_ARGUMENT, "the host's array must be row-major and large enough");
  pjrt_error *error = cn_buffer_hold(buffer);
  if (error) return error;
  if (buffer->gpu)
    error =
        cn_pjrt_error(cairn_gpu_download(buffer->gpu, call->destination, buffer->tensor.data, buffer->bytes));
  else
    memcpy(call->destination, buffer->tensor.data, buffer->bytes);
  cn_buffer_let_go(buffer);
  call->out_done = cn_pjrt_finished(false);
  return error;
}

pjrt_error *cn_pjrt_copy_buffer(pjrt_copy_args *call) {
  pjrt_error *error = cn_buffer_hold(call->buffer);
  if (error) return error;
  call->out_copy = cn_buffer_create(call->buffer->tensor.type, call->place, call->buffer->gpu);
  error = keep_unless(call->out_copy ? fill_from_buffer(call->out_copy, call->buffer) : cn_out_of_memory(),
                      call->out_copy);
  cn_buffer_let_go(call->buffer);
  return error;
}
