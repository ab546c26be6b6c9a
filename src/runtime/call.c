// One call of an entry point: checking its tensors, laying out its memory, and serving its imports.
#include "runtime/call.h"
#include "runtime/devices/device.h"
#include "runtime/element.h"
#include "runtime/file/weights.h"
#include "support/text.h"
#include <fenv.h>

static void fail(cn_call *call, cairn_status *status) {
  cairn_status *none = NULL;
  if (!atomic_compare_exchange_strong(&call->error, &none, status)) cairn_status_free(status);
}

// After a cancellation the remaining tasks are dropped. No code may see what they left unwritten, so the call
// jumps to its end; generated code holds nothing that needs releasing. A task of the pool has to finish.
static void import_parallel(cn_execution_context *context, cn_function *body, const uint64_t *slots,
                            int64_t count) {
  cn_call *call = context->call;
  if (call->is_in_pool) {
    for (int64_t task = 0; task < count; task++) body(context, slots, task);
    return;
  }
  call->is_in_pool = true;
  bool was_shared = cn_pool_try_run(call->session->pool, call->contexts, body, slots, count);
  call->is_in_pool = false;
  for (int64_t task = 0; !was_shared && task < count && !*context->cancelled; task++)
    body(context, slots, task);
  if (*context->cancelled) longjmp(*call->exit, 1);
}

static void import_set_error(cn_execution_context *context, const char *message, size_t size) {
  fail(context->call, cn_error(CAIRN_FAILED, "%.*s", (int)size, message));
}

static bool import_custom_call(cn_execution_context *context, int64_t site, uint64_t *slots) {
  const cairn_program *program = context->call->entry->program;
  const cn_custom_call_handler *handler = &program->handlers[site];
  cn_invocation invocation = {&program->image.custom_calls[site],
                              handler->data,
                              slots,
                              cn_session_temporaries(context->call->session),
                              context->call->frame->custom_calls,
                              context->call->device,
                              context->call,
                              context};
  cairn_status *status = handler->run(&invocation);
  if (status) fail(context->call, status);
  return !status;
}

static const cn_imports imports = {
    .parallel = import_parallel,
    .set_error = import_set_error,
    .custom_call = import_custom_call,
    .copy = memmove,
};

static cairn_status *check_tensors(const cairn_entry *entry, const char *role, const cairn_type *types,
                                   size_t type_count, const cairn_tensor *tensors, size_t count,
                                   bool may_allocate) {
  cairn_text name = entry->image->name;
  if (count != type_count)
    return cn_error(CAIRN_INVALID_ARGUMENT, "'%.*s' has %zu %s%s, but was given %zu", CN_SHOW(name),
                    type_count, role, type_count == 1 ? "" : "s", count);
  for (size_t i = 0; i < count; i++) {
    if ((unsigned)tensors[i].type.element >= CAIRN_ELEMENT_COUNT)
      return cn_error(CAIRN_INVALID_ARGUMENT, "%s %zu of '%.*s' has no valid element type", role, i,
                      CN_SHOW(name));
    bool may_be_open = may_allocate && cn_type_is_open(types[i]);
    if (!cn_type_fits(tensors[i].type, types[i]) || (cn_type_is_open(tensors[i].type) && !may_be_open))
      return cn_error(CAIRN_INVALID_ARGUMENT, "%s %zu of '%.*s' must be %s, but is %s", role, i,
                      CN_SHOW(name), cn_type_label(types[i]).text, cn_type_label(tensors[i].type).text);
    if (!tensors[i].data && cairn_type_bytes(tensors[i].type))
      return cn_error(CAIRN_INVALID_ARGUMENT, "%s %zu of '%.*s' has no data", role, i, CN_SHOW(name));
  }
  return NULL;
}

// Where each part of a call lies in its workspace.
typedef struct call_layout {
  size_t contexts, slots, outputs, scratch, arena;
  size_t scratch_stride, size;
} call_layout;

static size_t whole_lines(size_t bytes) { return (size_t)cn_round_up((int64_t)bytes, 64); }

static size_t reserve(call_layout *layout, size_t bytes) {
  size_t offset = layout->size;
  layout->size += whole_lines(bytes);
  return offset;
}

static call_layout lay_out(const cairn_entry *entry, size_t threads) {
  cairn_signature signature = cairn_entry_signature(entry);
  call_layout layout = {.scratch_stride = whole_lines(entry->program->image.scratch_bytes)};
  layout.contexts = reserve(&layout, threads * sizeof(cn_execution_context));
  layout.slots = reserve(&layout, signature.argument_count * sizeof(uint64_t));
  layout.outputs = reserve(&layout, signature.result_count * sizeof(void *));
  layout.scratch = reserve(&layout, threads * layout.scratch_stride);
  layout.arena = reserve(&layout, entry->image->arena_bytes);
  return layout;
}

// The code updates a donor in place, so a caller that keeps its argument pays for a copy.
static void move_donors(const cairn_entry *entry, const cairn_call_frame *frame, uint64_t *slots) {
  for (size_t i = 0; i < frame->result_count; i++) {
    int64_t donor = entry->image->donors[i];
    cairn_tensor result = frame->results[i];
    if (donor < 0 || frame->arguments[donor].data == result.data || !cairn_type_bytes(result.type)) continue;
    slots[donor] =
        (uintptr_t)memcpy(result.data, frame->arguments[donor].data, cairn_type_bytes(result.type));
  }
}

static void enter(cn_call *call, const cairn_entry *entry, const uint64_t *slots) {
  jmp_buf exit;
  call->exit = &exit;
  if (!setjmp(exit)) {
    if (entry->program->weights) call->error = cn_check_weights(entry->program->weights, call->contexts);
    if (!call->error) entry->function(call->contexts, slots, 0);
  }
  call->exit = NULL;
}

static cairn_status *run(cn_call *call, const cairn_call_frame *frame, cn_workspace *workspace,
                         const call_layout *layout) {
  const cairn_session *session = call->session;
  const cairn_entry *entry = call->entry;
  char *memory = workspace->memory;
  static const cairn_cancellation never = {0};
  const atomic_int *cancelled =
      (const atomic_int *)&(frame->cancellation ? frame->cancellation : &never)->requested;

  uint64_t *slots = (uint64_t *)(memory + layout->slots);
  for (size_t i = 0; i < frame->argument_count; i++)
    slots[i] = entry->image->signature.is_scalar[i] ? cn_number_bits(frame->arguments[i], 0)
                                                    : (uintptr_t)frame->arguments[i].data;
  if (entry->image->donors) move_donors(entry, frame, slots);
  void **outputs = (void **)(memory + layout->outputs);
  for (size_t i = 0; i < frame->result_count; i++) outputs[i] = frame->results[i].data;

  call->frame = frame;
  call->heap = &workspace->heap;
  call->contexts = (cn_execution_context *)(memory + layout->contexts);
  for (int thread = 0; thread < session->options.threads; thread++)
    call->contexts[thread] = (cn_execution_context){
        .imports = &imports,
        .library = entry->program->library,
        .constants = entry->program->constants,
        .outputs = outputs,
        .arena = memory + layout->arena,
        .scratch = memory + layout->scratch + thread * layout->scratch_stride,
        .cancelled = cancelled,
        .call = call,
    };

  // The host may flush subnormals, round another way, or trap.
  femode_t host_mode;
  fegetmode(&host_mode);
  fesetmode(FE_DFL_MODE);
  enter(call, entry, slots);
  fesetmode(&host_mode);
  cn_heap_end_call(call->heap, session->options.allocator);

  if (!*cancelled) return call->error;
  cairn_status_free(call->error);
  return cn_error(CAIRN_CANCELLED, "the call was cancelled");
}

cairn_status *cn_run_call(cn_call *call, const cairn_call_frame *frame) {
  call_layout layout = lay_out(call->entry, call->session->options.threads);
  cn_workspace *workspace = cn_session_borrow(call->session, layout.size);
  if (!workspace)
    return cn_error(CAIRN_OUT_OF_MEMORY, "out of memory: '%.*s' needs %zu bytes to work in",
                    CN_SHOW(call->entry->image->name), layout.size);
  cairn_status *status = run(call, frame, workspace, &layout);
  cn_session_give_back(call->session, workspace);
  return status;
}

cairn_status *cn_call_as_device(cairn_session *session, const cairn_entry *entry,
                                const cairn_call_frame *frame, cn_device *device) {
  cairn_signature signature = cairn_entry_signature(entry);
  CN_TRY(check_tensors(entry, "argument", signature.arguments, signature.argument_count, frame->arguments,
                       frame->argument_count, false));
  CN_TRY(check_tensors(entry, "result", signature.results, signature.result_count, frame->results,
                       frame->result_count, frame->allocate_result));
  if (frame->arguments_on_gpu || frame->results_on_gpu) CN_TRY(cn_check_sides(entry, frame));
  if (!device && entry->program->device_count)
    return cn_call_replicated(session, entry, frame, (size_t)entry->program->device_count);
  cn_call call = {session, entry, .device = device};
  return entry->program->image.gpu ? cn_run_call_on_gpu(&call, frame) : cn_run_call(&call, frame);
}

cairn_status *cairn_call(cairn_session *session, const cairn_entry *entry, const cairn_call_frame *frame) {
  return cn_call_as_device(session, entry, frame, NULL);
}

void cairn_cancel(cairn_cancellation *cancellation) {
  atomic_store((atomic_int *)&cancellation->requested, 1);
}
