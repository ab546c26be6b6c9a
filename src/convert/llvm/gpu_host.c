// From the host's ops of the gpu dialect to calls of the mgpu functions. A token becomes a stream.
#include "convert/llvm/gpu.h"
#include "dialect/gpu/kernels.h"

cn_value *cn_call_mgpu(cn_converter *converter, const char *name, cn_type result, cn_values arguments) {
  return cn_llvm_call_c_declared_before(converter, NULL, name, result, arguments);
}

cn_value *cn_begin_stream(cn_converter *converter) {
  return cn_call_mgpu(converter, "mgpuStreamCreate", cn_llvm_state(converter)->pointer, CN_NO_VALUES);
}

void cn_end_stream(cn_converter *converter, cn_value *stream) {
  cn_call_mgpu(converter, "mgpuStreamSynchronize", NULL, CN_VALUES(stream));
  cn_call_mgpu(converter, "mgpuStreamDestroy", NULL, CN_VALUES(stream));
}

// ---- Waiting. A token that does not come straight from mgpuStreamCreate is an event.

static bool is_stream(const cn_value *token) {
  const cn_op *call = cn_defined_by(token, CN_LLVM_CALL);
  return call && cn_llvm_call_callee(call) &&
         cn_text_is(cn_symbol_leaf(cn_llvm_call_callee(call))->data, "mgpuStreamCreate");
}

// An event that marks where `stream` stood when `token` was made.
static cn_value *record_event(cn_converter *converter, const cn_value *token, cn_value *stream) {
  cn_builder here = converter->builder;
  converter->builder.block = token->op->block;
  converter->builder.before = token->op->next;
  cn_value *event = cn_call_mgpu(converter, "mgpuEventCreate", stream->type, CN_NO_VALUES);
  cn_call_mgpu(converter, "mgpuEventRecord", NULL, CN_VALUES(event, stream));
  converter->builder = here;
  return event;
}

// A new stream that starts after all that the op depends on.
static cn_value *join_streams(cn_converter *converter, const cn_op *op, cn_values tokens) {
  cn_value **events = CN_NEW(converter->arena, cn_value *, tokens.count);
  for (size_t i = 0; i < tokens.count; i++)
    events[i] = is_stream(tokens.items[i]) ? record_event(converter, cn_operand(op, i), tokens.items[i])
                                           : tokens.items[i];
  cn_value *stream = cn_begin_stream(converter);
  for (size_t i = 0; i < tokens.count; i++)
    cn_call_mgpu(converter, "mgpuStreamWaitEvent", NULL, CN_VALUES(stream, events[i]));
  for (size_t i = 0; i < tokens.count; i++)
    cn_call_mgpu(converter, "mgpuEventDestroy", NULL, CN_VALUES(events[i]));
  return stream;
}

static bool lower_wait(cn_converter *converter, cn_op *op, cn_values tokens) {
  if (op->results.count) return cn_convert_to_value(converter, op, join_streams(converter, op, tokens));
  for (size_t i = 0; i < tokens.count; i++) {
    if (is_stream(tokens.items[i])) {
      cn_end_stream(converter, tokens.items[i]);
      continue;
    }
    cn_call_mgpu(converter, "mgpuEventSynchronize", NULL, CN_VALUES(tokens.items[i]));
    cn_call_mgpu(converter, "mgpuEventDestroy", NULL, CN_VALUES(tokens.items[i]));
  }
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

// ---- Work on a stream

static bool is_async(const cn_op *op) {
  return op->results.count &&
         cn_result(op, op->results.count - 1)->type == cn_gpu_token_type(cn_op_context(op));
}

// Takes the op's dependencies off its operands.
static cn_value *stream_for(cn_converter *converter, const cn_op *op, cn_values *operands) {
  cn_values tokens = cn_values_slice(*operands, 0, cn_operand_group(op, 0).count);
  *operands = cn_values_slice(*operands, tokens.count, operands->count - tokens.count);
  return tokens.count == 1 && is_async(op) ? tokens.items[0] : join_streams(converter, op, tokens);
}

// An op that gives no token waits for its stream. `memref` is its first result, or null.
static bool finish(cn_converter *converter, cn_op *op, cn_value *memref, cn_value *stream) {
  if (!is_async(op)) cn_end_stream(converter, stream);
  return cn_convert_to(converter, op, memref ? CN_VALUES(memref, stream) : CN_VALUES(stream));
}

static bool is_dense(cn_converter *converter, cn_type memref) {
  return !memref->layout && cn_converted_type(converter, memref);
}

static cn_value *address_of(cn_converter *converter, cn_value *descriptor, int64_t member) {
  return cn_llvm_in_space(converter, cn_llvm_member(converter, descriptor, member),
                          cn_llvm_state(converter)->pointer);
}

static cn_value *count_elements(cn_converter *converter, cn_type memref, cn_value *descriptor) {
  if (cn_type_is_static(memref)) return cn_llvm_index(converter, cn_element_count(memref));
  cn_builder *builder = &converter->builder;
  cn_value *count = cn_llvm_extractvalue_build(builder, descriptor, CN_I64S(CN_SIZES, 0));
  for (int64_t i = 1; i < (int64_t)memref->shape.count; i++)
    count = cn_llvm_mul_build(builder, count,
                              cn_llvm_extractvalue_build(builder, descriptor, CN_I64S(CN_SIZES, i)));
  return count;
}

static bool lower_alloc(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type memref = cn_result(op, 0)->type, pointer = cn_llvm_state(converter)->pointer;
  if (!is_dense(converter, memref)) return false;
  cn_builder *builder = &converter->builder;
  cn_value *stream = stream_for(converter, op, &operands);
  cn_llvm_layout shape = cn_llvm_lay_out(converter, memref, operands);
  cn_value *size = cn_llvm_bytes_of(converter, memref, (cn_mixed_index){shape.element_count});
  cn_llvm_zero_build(builder, pointer); // Unused, but mlir-opt's output has it.
  cn_value *is_shared = cn_llvm_build_integer(builder, builder->context->i8, cn_gpu_alloc_host_shared(op));
  cn_value *address = cn_llvm_in_space(
      converter, cn_call_mgpu(converter, "mgpuMemAlloc", pointer, CN_VALUES(size, stream, is_shared)),
      cn_llvm_member_type(cn_converted_type(converter, memref), CN_ALIGNED));
  return finish(converter, op, cn_llvm_describe_buffer(converter, memref, address, address, shape), stream);
}

static bool lower_dealloc(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_value *stream = stream_for(converter, op, &operands);
  cn_call_mgpu(converter, "mgpuMemFree", NULL,
               CN_VALUES(address_of(converter, operands.items[0], CN_ALLOCATED), stream));
  return finish(converter, op, NULL, stream);
}

static bool lower_memcpy(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type memref = cn_gpu_memcpy_source(op)->type;
  if (!is_dense(converter, memref) || !is_dense(converter, cn_gpu_memcpy_target(op)->type)) return false;
  cn_value *stream = stream_for(converter, op, &operands);
  cn_value *size = cn_llvm_bytes_of(converter, memref,
                                    (cn_mixed_index){count_elements(converter, memref, operands.items[1])});
  cn_value *source = address_of(converter, operands.items[1], CN_ALIGNED);
  cn_call_mgpu(converter, "mgpuMemcpy", NULL,
               CN_VALUES(address_of(converter, operands.items[0], CN_ALIGNED), source, size, stream));
  return finish(converter, op, NULL, stream);
}

static bool lower_memset(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type memref = cn_gpu_memset_target(op)->type;
  uint32_t width = memref->element->width;
  if (!is_dense(converter, memref) || (width != 16 && width != 32)) return false;
  cn_value *stream = stream_for(converter, op, &operands),
           *count = count_elements(converter, memref, operands.items[0]);
  cn_value *bits = cn_llvm_bitcast_build(
      &converter->builder, cn_integer_type(memref->context, width, CN_SIGNLESS), operands.items[1]);
  cn_call_mgpu(converter, width == 16 ? "mgpuMemset16" : "mgpuMemset32", NULL,
               CN_VALUES(address_of(converter, operands.items[0], CN_ALIGNED), bits, count, stream));
  return finish(converter, op, NULL, stream);
}

// The launch stays, with each memref in the parts that the kernel takes.
static bool lower_launch(cn_converter *converter, cn_op *op, cn_values operands) {
  enum { ARGUMENT_GROUP = 11, STREAM_GROUP, GROUP_COUNT };
  bool needs_stream = is_async(op) || op->group_sizes[0];
  if (needs_stream && cn_gpu_launch_func_stream(op)) return false;
  cn_value *stream = needs_stream ? stream_for(converter, op, &operands) : NULL;
  cn_values arguments = cn_gpu_launch_func_arguments(op);
  size_t first = operands.count - op->group_sizes[STREAM_GROUP] - arguments.count;
  cn_value_list passed = {0};
  for (size_t i = 0; i < operands.count; i++) {
    cn_type type = i >= first && i < first + arguments.count ? arguments.items[i - first]->type
                                                             : operands.items[i]->type;
    if (type->kind != CN_TYPE_MEMREF)
      CN_PUSH(converter->arena, &passed, operands.items[i]);
    else if (!cn_llvm_state(converter)->kernels_take_bare_pointers)
      cn_llvm_unpack(converter, type, operands.items[i], &passed);
    else if (cn_type_is_static(type))
      CN_PUSH(converter->arena, &passed, cn_llvm_member(converter, operands.items[i], CN_ALIGNED));
    else
      return false;
  }
  uint32_t groups[GROUP_COUNT];
  memcpy(groups, op->group_sizes, sizeof groups);
  groups[0] = 0;
  groups[ARGUMENT_GROUP] += (uint32_t)(passed.count - operands.count);
  groups[STREAM_GROUP] |= needs_stream;
  if (stream) CN_PUSH(converter->arena, &passed, stream);
  cn_build(&converter->builder, (cn_op_state){op->def, .operands = CN_SPAN(cn_values, passed),
                                              .group_sizes = groups, .attrs = op->attrs});
  return stream ? finish(converter, op, NULL, stream) : cn_convert_to(converter, op, CN_NO_VALUES);
}

// ---- The rest

static bool lower_registration(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_type memref = cn_operand(op, 0)->type;
  cn_value *size =
      cn_llvm_bytes_of(converter, cn_memref_type(CN_NO_I64S, memref->element), cn_mixed_constant(1));
  cn_value_list arguments = {0};
  cn_llvm_unpack(converter, memref, operands.items[0], &arguments);
  CN_PUSH(converter->arena, &arguments, size);
  cn_call_mgpu(converter,
               op->id == CN_GPU_HOST_REGISTER ? "mgpuMemHostRegisterMemRef" : "mgpuMemHostUnregisterMemRef",
               NULL, CN_SPAN(cn_values, arguments));
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static bool lower_device_choice(cn_converter *converter, cn_op *op, cn_values operands) {
  cn_call_mgpu(converter, "mgpuSetDefaultDevice", NULL, operands);
  return cn_convert_to(converter, op, CN_NO_VALUES);
}

static const cn_conversion_pattern patterns[] = {{CN_GPU_WAIT, lower_wait},
                                                 {CN_GPU_ALLOC, lower_alloc},
                                                 {CN_GPU_DEALLOC, lower_dealloc},
                                                 {CN_GPU_MEMCPY, lower_memcpy},
                                                 {CN_GPU_MEMSET, lower_memset},
                                                 {CN_GPU_LAUNCH_FUNC, lower_launch},
                                                 {CN_GPU_HOST_REGISTER, lower_registration},
                                                 {CN_GPU_HOST_UNREGISTER, lower_registration},
                                                 {CN_GPU_SET_DEFAULT_DEVICE, lower_device_choice}};
const cn_conversion_patterns cn_gpu_to_llvm = {patterns, CN_COUNT(patterns)};

cn_legality cn_decide_on_gpu_host(const cn_op *op) {
  for (const cn_op *outer = op; outer; outer = cn_op_parent(outer))
    if (outer->id == CN_GPU_MODULE) return CN_LEGAL;
  if (op->id != CN_GPU_LAUNCH_FUNC || op->results.count) return CN_UNDECIDED;
  for (size_t i = 0; i < op->operands.count; i++)
    if (!cn_llvm_has_type(cn_operand(op, i)->type)) return CN_UNDECIDED;
  return CN_LEGAL;
}
