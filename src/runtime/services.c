// The handlers of the calls in services.h.
#include "runtime/services.h"
#include "runtime/call.h"
#include "runtime/element.h"
#include "support/limits.h"
#include "support/text.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

static size_t operand_count(const cn_invocation *invocation) {
  return invocation->site->signature.types.argument_count;
}

static cairn_status *give(const cn_invocation *invocation, uint64_t word) {
  invocation->slots[operand_count(invocation)] = word;
  return NULL;
}

static cairn_status *misuse(const cn_invocation *invocation) {
  return cn_site_error(invocation->site, CAIRN_INVALID_ARGUMENT,
                       "'%.*s' names something that its entry point lacks",
                       CN_SHOW(invocation->site->target));
}

static cairn_status *argument_size(const cn_invocation *invocation) {
  const cairn_call_frame *frame = invocation->call->frame;
  uint64_t argument = invocation->slots[0], axis = invocation->slots[1];
  if (argument >= frame->argument_count || axis >= frame->arguments[argument].type.rank)
    return misuse(invocation);
  return give(invocation, (uint64_t)frame->arguments[argument].type.shape[axis]);
}

static cairn_status *check_sizes(const cn_invocation *invocation, cn_i64s sizes) {
  for (size_t i = 0; i < sizes.count; i++)
    if (sizes.items[i] < 0)
      return cn_site_error(invocation->site, CAIRN_INVALID_ARGUMENT, "a size is negative: %" PRId64,
                           sizes.items[i]);
  return NULL;
}

static cairn_status *result_memory(const cn_invocation *invocation) {
  const cairn_call_frame *frame = invocation->call->frame;
  uint64_t position = invocation->slots[0];
  if (position >= frame->result_count) return misuse(invocation);
  cairn_type type = {cairn_entry_signature(invocation->call->entry).results[position].element,
                     operand_count(invocation) - 1, (const int64_t *)invocation->slots + 1};
  CN_TRY(check_sizes(invocation, (cn_i64s){type.shape, type.rank}));
  cairn_tensor given = frame->results[position];
  if (cn_types_match(given.type, type)) return give(invocation, (uintptr_t)given.data);
  if (!frame->allocate_result || !cn_type_is_open(given.type))
    return cn_error(CAIRN_INVALID_ARGUMENT, "result %" PRIu64 " of '%.*s' must be %s, but is %s", position,
                    CN_SHOW(cairn_entry_name(invocation->call->entry)), cn_type_label(type).text,
                    cn_type_label(given.type).text);
  if (cairn_type_bytes(type) > CN_MAX_TENSOR_BYTES) return cn_out_of_memory();
  void *memory = frame->allocate_result(frame->self, position, type);
  return memory || !cairn_type_bytes(type) ? give(invocation, (uintptr_t)memory) : cn_out_of_memory();
}

static cairn_status *allocate(const cn_invocation *invocation) {
  cn_i64s factors = {(const int64_t *)invocation->slots, operand_count(invocation)};
  CN_TRY(check_sizes(invocation, factors));
  const cairn_session_options *options = &invocation->call->session->options;
  size_t size = (size_t)cn_i64s_product(factors);
  void *memory = cn_heap_allocate(invocation->call->heap, options->allocator, size);
  if (!memory)
    return cn_site_error(invocation->site, CAIRN_OUT_OF_MEMORY, "out of memory: a buffer needs %zu bytes",
                         size);
  if (options->poison_memory) memset(memory, 0xFF, size);
  return give(invocation, (uintptr_t)memory);
}

static cairn_status *release(const cn_invocation *invocation) {
  cn_heap_release(invocation->call->heap, (void *)(uintptr_t)invocation->slots[0]);
  return NULL;
}

// The first error wins, so this one is never seen.
static cairn_status *check_call(const cn_invocation *invocation) {
  return invocation->call->error ? cn_out_of_memory() : NULL;
}

static cairn_status *fail(const cn_invocation *invocation) {
  const cairn_attr *message = cn_site_attr(invocation->site, "message", CAIRN_ATTR_STRING);
  if (!message) return misuse(invocation);
  char text[2048];
  size_t size = 0;
  const char *end = message->string.data + message->string.size;
  for (const char *next = message->string.data; next < end && size + 32 < sizeof text; next++) {
    size_t position = 0;
    const char *close = next + 1;
    for (; *next == '{' && close < end && close < next + 4 && isdigit((unsigned char)*close); close++)
      position = 10 * position + (size_t)(*close - '0');
    if (close == next + 1 || close == end || *close != '}' || position >= operand_count(invocation)) {
      text[size++] = *next;
      continue;
    }
    size +=
        (size_t)snprintf(text + size, sizeof text - size, "%" PRId64, (int64_t)invocation->slots[position]);
    next = close;
  }
  return cn_error(CAIRN_INVALID_ARGUMENT, "%.*s", (int)size, text);
}

static const struct {
  const char *target;
  cairn_status *(*run)(const cn_invocation *invocation);
  size_t fewest_operands, results;
} services[] = {
    {CN_ARGUMENT_SIZE, argument_size, 2, 1}, {CN_RESULT_MEMORY, result_memory, 1, 1},
    {CN_ALLOCATE, allocate, 1, 1},           {CN_RELEASE, release, 1, 0},
    {CN_CHECK_CALL, check_call, 0, 0},       {CN_FAIL, fail, 0, 0},
};

static bool are_words(const cairn_type *types, const bool *is_scalar, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!is_scalar[i] || types[i].element != CAIRN_I64) return false;
  return true;
}

cairn_status *cn_bind_service(cn_arena *arena, const cairn_linker *linker, const cn_image_custom_call *site,
                              cn_custom_call_handler *out_handler) {
  (void)arena, (void)linker;
  cairn_signature types = site->signature.types;
  for (size_t i = 0; i < CN_COUNT(services); i++) {
    if (!cn_text_is(site->target, services[i].target)) continue;
    if (types.argument_count < services[i].fewest_operands || types.result_count != services[i].results ||
        !are_words(types.arguments, site->signature.is_scalar, types.argument_count) ||
        !are_words(types.results, site->is_scalar_result, types.result_count))
      return cn_site_error(site, CAIRN_INVALID_ARGUMENT, "'%s' is called with the wrong types",
                           services[i].target);
    out_handler->run = services[i].run;
  }
  return NULL;
}
