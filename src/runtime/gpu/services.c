// The handlers of the calls in services.h.
#include "runtime/gpu/services.h"
#include "runtime/call.h"
#include "runtime/gpu/residence.h"
#include "support/text.h"

enum { LAUNCH_OPERANDS = 8, PRODUCT_OPERANDS = sizeof(cn_gpu_product) / sizeof(uint64_t) };

typedef struct gpu_site {
  cairn_status *(*run)(const cn_invocation *invocation, cn_stream *stream);
  const char *kernel;
  const uint64_t *masks; // For each operand, the bits of its slot that mean something.
} gpu_site;

static size_t site_number(const cn_invocation *invocation) {
  return (size_t)(invocation->site - invocation->call->entry->program->image.custom_calls);
}

static cairn_text first_operands_as_bytes(const cn_invocation *invocation) {
  return (cairn_text){cn_address_as_pointer(invocation->slots[0]), invocation->slots[1]};
}

static cairn_status *arena_address(const cn_invocation *invocation, cn_stream *stream) {
  invocation->slots[0] = (uintptr_t)stream->arena;
  return NULL;
}

static cairn_status *constant_address(const cn_invocation *invocation, cn_stream *stream) {
  return cn_resident_constant(invocation->call->residence, site_number(invocation),
                              first_operands_as_bytes(invocation), stream, &invocation->slots[2]);
}

static cairn_status *launch(const cn_invocation *invocation, cn_stream *stream) {
  const gpu_site *site = invocation->data;
  uint64_t *slots = invocation->slots;
  size_t count = invocation->site->signature.types.argument_count;
  // Stray bits would keep equal launches from looking equal.
  for (size_t i = 0; i < count; i++) slots[i] &= site->masks[i];
  cn_gpu_launch request = {.slots = slots + LAUNCH_OPERANDS, .slot_count = count - LAUNCH_OPERANDS};
  for (size_t axis = 0; axis < 3; axis++) {
    uint64_t blocks = slots[2 + axis], threads = slots[5 + axis];
    if (!blocks) return NULL;
    if ((blocks | threads) > UINT32_MAX)
      return cn_site_error(invocation->site, CAIRN_INVALID_ARGUMENT,
                           "a launch is larger than any GPU allows");
    request.grid[axis] = (uint32_t)blocks;
    request.block[axis] = (uint32_t)threads;
  }
  CN_TRY(cn_resident_kernel(invocation->call->residence, site_number(invocation),
                            first_operands_as_bytes(invocation), site->kernel, &request.kernel));
  return cn_stream_launch(stream, &request);
}

static cairn_status *transfer(cn_stream *stream, const uint64_t *slots, bool is_to_gpu, bool is_from_gpu) {
  return cn_stream_transfer(stream, (cn_place){slots[0], is_to_gpu}, (cn_place){slots[1], is_from_gpu},
                            slots[2]);
}

static cairn_status *upload(const cn_invocation *invocation, cn_stream *stream) {
  return transfer(stream, invocation->slots, true, false);
}

static cairn_status *download(const cn_invocation *invocation, cn_stream *stream) {
  return cn_stream_finish(stream, transfer(stream, invocation->slots, false, true));
}

static cairn_status *copy(const cn_invocation *invocation, cn_stream *stream) {
  return transfer(stream, invocation->slots, true, true);
}

static cairn_status *multiply(const cn_invocation *invocation, cn_stream *stream) {
  if (!stream->gpu->driver->multiply)
    return cn_site_error(invocation->site, CAIRN_UNSUPPORTED, "this GPU has no library for products");
  return cn_stream_multiply(stream, (const cn_gpu_product *)invocation->slots);
}

static cairn_status *serve(const cn_invocation *invocation) {
  const cn_call *call = invocation->call;
  if (!call->stream || call->is_in_pool)
    return cn_site_error(invocation->site, CAIRN_INVALID_ARGUMENT, "'%.*s' is called %s",
                         CN_SHOW(invocation->site->target),
                         call->stream ? "in a parallel task" : "in a program that is compiled for no GPU");
  return ((const gpu_site *)invocation->data)->run(invocation, call->stream);
}

static const struct {
  const char *target;
  cairn_status *(*run)(const cn_invocation *invocation, cn_stream *stream);
  size_t words, results;
  cairn_features features;
} services[] = {
    {CN_GPU_ARENA, arena_address, 0, 1},
    {CN_GPU_CONSTANT, constant_address, 2, 1},
    {CN_GPU_LAUNCH, launch, LAUNCH_OPERANDS},
    {CN_GPU_UPLOAD, upload, 3},
    {CN_GPU_DOWNLOAD, download, 3},
    {CN_GPU_COPY, copy, 3},
    {CN_GPU_MULTIPLY, multiply, PRODUCT_OPERANDS, 0, CAIRN_FEATURE_CUBLAS},
};

static const uint64_t *masks_of(cn_arena *arena, const cn_image_signature *signature) {
  uint64_t *masks = CN_NEW(arena, uint64_t, signature->types.argument_count);
  for (size_t i = 0; i < signature->types.argument_count; i++) {
    cairn_element element = signature->types.arguments[i].element;
    masks[i] = cn_low_bits(signature->is_scalar[i] ? 8 * (int64_t)cairn_element_bytes(element) : 64);
  }
  return masks;
}

static bool has_words(const cn_image_custom_call *call, const gpu_site *site, size_t words, size_t results) {
  cairn_signature types = call->signature.types;
  if (site->run == launch ? types.argument_count < words : types.argument_count != words) return false;
  for (size_t i = 0; i < words; i++)
    if (site->masks[i] != UINT64_MAX) return false;
  return types.result_count == results &&
         (!results || (call->is_scalar_result[0] && types.results[0].element == CAIRN_I64));
}

cairn_status *cn_bind_gpu_service(cn_arena *arena, const cairn_linker *linker,
                                  const cn_image_custom_call *call, cn_custom_call_handler *out_handler) {
  (void)linker;
  for (size_t i = 0; i < CN_COUNT(services); i++) {
    if (!cn_text_is(call->target, services[i].target)) continue;
    const cairn_attr *kernel = cn_site_attr(call, "kernel", CAIRN_ATTR_STRING);
    gpu_site *site = CN_NEW(arena, gpu_site, 1);
    *site = (gpu_site){services[i].run, kernel ? cn_text_copy(arena, kernel->string).data : NULL,
                       masks_of(arena, &call->signature)};
    if (!has_words(call, site, services[i].words, services[i].results))
      return cn_site_error(call, CAIRN_INVALID_ARGUMENT, "'%s' is called with the wrong types",
                           services[i].target);
    if (site->run == launch && !kernel)
      return cn_site_error(call, CAIRN_INVALID_ARGUMENT, "'%s' needs the name of a `kernel`", CN_GPU_LAUNCH);
    *out_handler = (cn_custom_call_handler){serve, site, .features = services[i].features};
  }
  return NULL;
}
