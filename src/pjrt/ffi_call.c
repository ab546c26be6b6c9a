// Serves a custom call with a handler written for XLA's foreign function interface, as jax.ffi registers
// them.
//
// Such a handler may want a tensor's dimensions in another order than row-major, and may expect a result to
// start as an operand. Those tensors are copied around the call; all others are passed where they lie.
#include "pjrt/ffi_abi.h"
#include "pjrt/plugin.h"
#include "runtime/element.h"
#include "support/strided.h"
#include "support/text.h"

// An operand or a result. They are numbered together, operands first.
typedef struct parameter {
  cn_strided to_handler, from_handler;
  size_t staging_offset; // Where it lies in the handler's order, in a call's block. Zero if it is row-major.
  size_t heir;           // For an operand, the result that starts as it. Zero if there is none.
} parameter;

typedef struct binding {
  cn_arena arena; // Owns this struct too.
  ffi_handler *handler;
  ffi_frame frame; // Without the buffers.
  parameter *parameters;
  size_t block_bytes; // A call's block holds the buffers, their addresses, then the staged tensors.
} binding;

static cairn_status *convert_attrs(cn_arena *arena, const cairn_attr *dictionary, ffi_attrs *out_attrs);

static cairn_status *convert_attr(cn_arena *arena, const cairn_attr *attr, int *out_kind,
                                  const void **out_value) {
  cairn_tensor tensor = attr->tensor;
  int element = cn_xla_elements[tensor.type.element].ffi;
  if (attr->kind == CAIRN_ATTR_STRING) {
    *out_kind = FFI_STRING;
    *out_value = &attr->string;
  } else if (attr->kind == CAIRN_ATTR_LIST && (!attr->count || attr->items[0].name.size)) {
    ffi_attrs *nested = CN_NEW(arena, ffi_attrs, 1);
    *out_kind = FFI_DICTIONARY;
    *out_value = nested;
    return convert_attrs(arena, attr, nested);
  } else if (attr->kind == CAIRN_ATTR_TENSOR) {
    ffi_array array = {element, cairn_type_bytes(tensor.type) / cairn_element_bytes(tensor.type.element),
                       tensor.data};
    *out_kind = FFI_ARRAY;
    *out_value = cn_arena_copy(arena, &array, 1, sizeof array);
  } else if (tensor.data) {
    *out_kind = FFI_SCALAR;
    *out_value = cn_arena_copy(arena, &(ffi_scalar){element, tensor.data}, 1, sizeof(ffi_scalar));
  } else {
    return cn_error(CAIRN_UNSUPPORTED, "a handler cannot take an attribute like '%.*s'", CN_SHOW(attr->name));
  }
  return NULL;
}

static cairn_status *convert_attrs(cn_arena *arena, const cairn_attr *dictionary, ffi_attrs *out_attrs) {
  size_t count = dictionary->count;
  *out_attrs = (ffi_attrs){{sizeof(ffi_attrs)},
                           count,
                           CN_NEW(arena, int, count),
                           CN_NEW(arena, const cairn_text *, count),
                           CN_NEW(arena, const void *, count)};
  for (size_t i = 0; i < count; i++) {
    out_attrs->names[i] = &dictionary->items[i].name;
    CN_TRY(convert_attr(arena, &dictionary->items[i], &out_attrs->kinds[i], &out_attrs->values[i]));
  }
  return NULL;
}

static ffi_buffers describe_buffers(cn_arena *arena, size_t count) {
  int *kinds = CN_NEW(arena, int, count);
  for (size_t i = 0; i < count; i++) kinds[i] = FFI_BUFFER;
  return (ffi_buffers){{sizeof(ffi_buffers)}, count, kinds};
}

// A layout lists the dimensions from the innermost outwards. The verifier has seen that it is a permutation.
static void plan_layout(cn_arena *arena, binding *state, parameter *plan, cairn_type type,
                        const cairn_attr *layout) {
  cn_i64s shape = {type.shape, type.rank};
  int64_t *order = CN_NEW(arena, int64_t, type.rank), *row_major = CN_NEW(arena, int64_t, type.rank),
          *staged = CN_NEW(arena, int64_t, type.rank);
  size_t element_bytes = cairn_element_bytes(type.element);
  bool has_layout = layout && layout->tensor.data && cn_number_count(layout->tensor.type) == type.rank;
  int64_t row_major_stride = (int64_t)element_bytes, staged_stride = row_major_stride;
  for (size_t axis = type.rank; axis--;) {
    order[axis] = has_layout ? (int64_t)cn_number_bits(layout->tensor, type.rank - 1 - axis) : (int64_t)axis;
    row_major[axis] = row_major_stride;
    row_major_stride *= type.shape[axis];
    staged[order[axis]] = staged_stride;
    staged_stride *= type.shape[order[axis]];
  }
  cn_i64s outermost_first = {order, type.rank};
  plan->from_handler = cn_strided_make(shape, staged, element_bytes);
  plan->to_handler = cn_strided_make(
      cn_i64s_gather(arena, shape, outermost_first),
      cn_i64s_gather(arena, (cn_i64s){row_major, type.rank}, outermost_first).items, element_bytes);
  if (!plan->to_handler.shape.count) return;
  plan->staging_offset = (size_t)cn_round_up((int64_t)state->block_bytes, 64);
  state->block_bytes = plan->staging_offset + cairn_type_bytes(type);
}

static void plan_layouts(cn_arena *arena, binding *state, parameter *plans, const cairn_type *types,
                         size_t count, const cairn_attr *layouts) {
  for (size_t i = 0; i < count; i++)
    plan_layout(arena, state, &plans[i], types[i], layouts && i < layouts->count ? &layouts->items[i] : NULL);
}

static cairn_status *plan_alias(binding *state, cairn_signature types, const cairn_attr *alias) {
  const cairn_attr *operand = cairn_attr_find(alias, "operand_index"),
                   *path = cairn_attr_find(alias, "output_tuple_indices");
  size_t result = path && cn_number_count(path->tensor.type) ? cn_number_bits(path->tensor, 0) : 0;
  if (!operand || (size_t)operand->integer >= types.argument_count || result >= types.result_count ||
      !cn_types_match(types.arguments[operand->integer], types.results[result]))
    return cn_error(CAIRN_UNSUPPORTED, "a result can alias only an operand of the same type");
  state->parameters[operand->integer].heir = types.argument_count + result;
  return NULL;
}

typedef struct bind_job {
  const cairn_call_site *site;
  binding *out_state;
} bind_job;

static cairn_status *plan_call(cn_arena *arena, void *data) {
  bind_job *job = data;
  const cairn_attr *attrs = &job->site->attrs;
  cairn_signature types = job->site->signature;
  size_t count = types.argument_count + types.result_count;
  binding *state = job->out_state = CN_NEW(arena, binding, 1);
  state->frame = (ffi_frame){.header = {offsetof(ffi_frame, out_future)}, // Handlers insist on this size.
                             .api = &cn_ffi_api,
                             .stage = FFI_EXECUTE_STAGE,
                             .arguments = describe_buffers(arena, types.argument_count),
                             .results = describe_buffers(arena, types.result_count)};
  state->parameters = CN_NEW(arena, parameter, count);
  state->block_bytes = count * (sizeof(ffi_buffer) + sizeof(ffi_buffer *));
  plan_layouts(arena, state, state->parameters, types.arguments, types.argument_count,
               cairn_attr_find(attrs, "operand_layouts"));
  plan_layouts(arena, state, state->parameters + types.argument_count, types.results, types.result_count,
               cairn_attr_find(attrs, "result_layouts"));
  const cairn_attr *aliases = cairn_attr_find(attrs, "output_operand_aliases");
  for (size_t i = 0; aliases && i < aliases->count; i++) CN_TRY(plan_alias(state, types, &aliases->items[i]));
  return convert_attrs(arena, &job->site->config, &state->frame.attrs);
}

static cairn_status *run(void *self, const cairn_tensor *arguments, const cairn_tensor *results) {
  const binding *state = self;
  ffi_frame frame = state->frame;
  size_t argument_count = frame.arguments.count, count = argument_count + frame.results.count;
  char *block = cairn_process_allocate(state->block_bytes);
  if (!block) return cn_out_of_memory();
  ffi_buffer *buffers = (ffi_buffer *)block, **addresses = (ffi_buffer **)(buffers + count);
  for (size_t i = 0; i < count; i++) {
    cairn_tensor tensor = i < argument_count ? arguments[i] : results[i - argument_count];
    size_t offset = state->parameters[i].staging_offset;
    buffers[i] = (ffi_buffer){{sizeof(ffi_buffer)},
                              cn_xla_elements[tensor.type.element].ffi,
                              offset ? block + offset : tensor.data,
                              tensor.type.rank,
                              tensor.type.shape};
    addresses[i] = &buffers[i];
  }
  for (size_t i = 0; i < argument_count; i++) {
    const parameter *plan = &state->parameters[i];
    if (plan->heir) buffers[i].data = buffers[plan->heir].data;
    if (buffers[i].data != arguments[i].data)
      cn_strided_gather(buffers[i].data, arguments[i].data, &plan->to_handler);
  }
  frame.arguments.items = addresses;
  frame.results.items = addresses + argument_count;
  cairn_status *status = state->handler(&frame);
  if (!status && frame.out_future) status = cn_ffi_await(frame.out_future);
  for (size_t i = argument_count; i < count && !status; i++) {
    const parameter *plan = &state->parameters[i];
    if (plan->staging_offset)
      cn_strided_gather(results[i - argument_count].data, buffers[i].data, &plan->from_handler);
  }
  cairn_process_release(block, state->block_bytes);
  return status;
}

static void release(void *self) {
  cn_arena arena = ((binding *)self)->arena;
  cn_arena_free(&arena);
}

cairn_status *cairn_process_bind_ffi(void *ffi_function, const cairn_call_site *site,
                                     cairn_handler *out_handler) {
  cn_arena arena = cn_arena_make(cairn_system_allocator());
  bind_job job = {site};
  cairn_status *status = cn_arena_guard(&arena, plan_call, &job);
  if (status) {
    cn_arena_free(&arena);
    return status;
  }
  job.out_state->arena = arena;
  job.out_state->handler = (ffi_handler *)ffi_function;
  *out_handler = (cairn_handler){job.out_state, run, release};
  return NULL;
}
