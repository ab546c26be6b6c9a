// A call of a program for a GPU: moves each tensor to the side where the code wants it, and results back.
#include "runtime/call.h"
#include "runtime/element.h"
#include "runtime/gpu/collectives.h"
#include "runtime/gpu/residence.h"
#include "support/text.h"

// Kernels read up to four numbers at once.
enum { TENSOR_ALIGNMENT = 16 };

// Tensors are numbered through the arguments and then the results.
typedef struct gpu_call {
  cn_call *call;
  const cairn_call_frame *given;
  size_t count;
  cairn_tensor *tensors; // What the code gets. Those that have to change sides have no data at first.
  cairn_allocator temporaries;
} gpu_call;

static cairn_tensor given_tensor(const cairn_call_frame *frame, size_t i) {
  return i < frame->argument_count ? frame->arguments[i] : frame->results[i - frame->argument_count];
}

static cn_place given_place(const cairn_call_frame *frame, size_t i) {
  bool is_on_gpu = i < frame->argument_count
                       ? frame->arguments_on_gpu && frame->arguments_on_gpu[i]
                       : frame->results_on_gpu && frame->results_on_gpu[i - frame->argument_count];
  return (cn_place){(uintptr_t)given_tensor(frame, i).data, is_on_gpu};
}

static cn_place wanted_place(const gpu_call *self, size_t i) {
  const bool *on_gpu = self->call->entry->image->on_gpu;
  return (cn_place){(uintptr_t)self->tensors[i].data, on_gpu && on_gpu[i]};
}

static bool changes_sides(const gpu_call *self, size_t i) {
  return given_place(self->given, i).is_on_gpu != wanted_place(self, i).is_on_gpu;
}

cairn_status *cn_check_sides(const cairn_entry *entry, const cairn_call_frame *frame) {
  for (size_t i = 0; i < frame->argument_count + frame->result_count; i++) {
    cn_place place = given_place(frame, i);
    if (!place.is_on_gpu) continue;
    const char *fault = !entry->program->image.gpu                     ? "the program is for the CPU"
                        : cn_type_is_open(given_tensor(frame, i).type) ? "has a dynamic size"
                        : place.address % TENSOR_ALIGNMENT             ? "is not aligned to 16 bytes"
                                                                       : NULL;
    bool is_argument = i < frame->argument_count;
    if (fault)
      return cn_error(CAIRN_INVALID_ARGUMENT, "%s %zu of '%.*s' is on a GPU, but %s",
                      is_argument ? "argument" : "result", is_argument ? i : i - frame->argument_count,
                      CN_SHOW(entry->image->name), fault);
  }
  return NULL;
}

// The session's temporaries come poisoned.
static cairn_status *poison(const gpu_call *self, void *address, size_t size) {
  if (!self->call->session->options.poison_memory) return NULL;
  void *bytes = self->temporaries.allocate(self->temporaries.self, size);
  if (!bytes) return cn_out_of_memory();
  cairn_status *status = cn_stream_transfer(self->call->stream, (cn_place){(uintptr_t)address, true},
                                            (cn_place){(uintptr_t)bytes}, size);
  self->temporaries.release(self->temporaries.self, bytes, size);
  return status;
}

static cairn_status *make_room(const gpu_call *self, size_t i) {
  cairn_tensor *tensor = &self->tensors[i];
  size_t size = cairn_type_bytes(tensor->type);
  if (!size) return NULL;
  if (wanted_place(self, i).is_on_gpu) {
    CN_TRY(cairn_gpu_allocate(self->call->stream->gpu, size, &tensor->data));
    return poison(self, tensor->data, size);
  }
  tensor->data = self->temporaries.allocate(self->temporaries.self, size);
  return tensor->data ? NULL : cn_out_of_memory();
}

static void release_room(const gpu_call *self, size_t i) {
  cairn_tensor tensor = self->tensors[i];
  if (wanted_place(self, i).is_on_gpu)
    cairn_gpu_release(self->call->stream->gpu, tensor.data, cairn_type_bytes(tensor.type));
  else
    self->temporaries.release(self->temporaries.self, tensor.data, cairn_type_bytes(tensor.type));
}

static cairn_status *bring_argument(const gpu_call *self, size_t i) {
  return cn_stream_transfer(self->call->stream, wanted_place(self, i), given_place(self->given, i),
                            cairn_type_bytes(self->tensors[i].type));
}

// The argument that lives in a result's memory on the GPU, or -1. The host's donors are moved later.
static int64_t gpu_donor(const gpu_call *self, size_t i) {
  return wanted_place(self, i).is_on_gpu
             ? cairn_entry_donor(self->call->entry, i - self->given->argument_count)
             : -1;
}

static cairn_status *prepare(const gpu_call *self) {
  size_t argument_count = self->given->argument_count,
         arena_bytes = self->call->entry->image->gpu_arena_bytes;
  CN_TRY(cn_stream_reserve(self->call->stream, arena_bytes));
  CN_TRY(poison(self, self->call->stream->arena, arena_bytes));
  for (size_t i = argument_count; i < self->count; i++) {
    if (changes_sides(self, i)) CN_TRY(make_room(self, i));
    int64_t donor = gpu_donor(self, i);
    if (donor < 0) continue;
    self->tensors[donor].data = self->tensors[i].data;
    CN_TRY(bring_argument(self, (size_t)donor));
  }
  bool has_downloads = false;
  for (size_t i = 0; i < argument_count; i++) {
    if (!changes_sides(self, i) || self->tensors[i].data) continue;
    CN_TRY(make_room(self, i));
    CN_TRY(bring_argument(self, i));
    has_downloads |= !wanted_place(self, i).is_on_gpu;
  }
  return has_downloads ? cn_stream_finish(self->call->stream, NULL) : NULL;
}

static cairn_status *run(const gpu_call *self) {
  CN_TRY(cn_find_gpu_group(self->call));
  CN_TRY(prepare(self));
  cairn_call_frame frame = *self->given;
  frame.arguments = self->tensors;
  frame.results = self->tensors + frame.argument_count;
  CN_TRY(cn_run_call(self->call, &frame));
  for (size_t i = frame.argument_count; i < self->count; i++)
    if (changes_sides(self, i))
      CN_TRY(cn_stream_transfer(self->call->stream, given_place(self->given, i), wanted_place(self, i),
                                cairn_type_bytes(self->tensors[i].type)));
  return NULL;
}

static cairn_status *run_with_tensors(const gpu_call *self) {
  for (size_t i = 0; i < self->count; i++) {
    self->tensors[i] = given_tensor(self->given, i);
    if (changes_sides(self, i)) self->tensors[i].data = NULL;
  }
  cairn_status *status = cn_stream_finish(self->call->stream, run(self));
  for (size_t i = self->given->argument_count; i < self->count; i++)
    if (gpu_donor(self, i) >= 0) self->tensors[gpu_donor(self, i)].data = NULL;
  for (size_t i = self->count; i--;)
    if (changes_sides(self, i)) release_room(self, i);
  return status;
}

cairn_status *cn_run_call_on_gpu(cn_call *call, const cairn_call_frame *frame) {
  const cairn_program *program = call->entry->program;
  cairn_gpu *gpu;
  CN_TRY(cn_session_needs(call->session, program->features));
  CN_TRY(cairn_session_gpu(call->session, program->image.gpu, &gpu));
  CN_TRY(cn_find_residence(program, gpu, &call->residence));
  CN_TRY(cn_stream_borrow(gpu, &call->stream));
  gpu_call self = {call, frame, frame->argument_count + frame->result_count,
                   .temporaries = cn_session_temporaries(call->session)};
  size_t size = self.count * sizeof *self.tensors;
  self.tensors = self.temporaries.allocate(self.temporaries.self, size);
  cairn_status *status = self.tensors ? run_with_tensors(&self) : cn_out_of_memory();
  self.temporaries.release(self.temporaries.self, self.tensors, size);
  return cn_stream_give_back(call->stream, status);
}
