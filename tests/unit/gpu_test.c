// The layer above the GPU drivers, and the Vulkan driver.
#include "cairn/compiler.h"
#include "counted.h"
#include "runtime/gpu/stream.h"
#include "runtime/gpu/vulkan/vulkan.h"
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(status) assert_string_equal(cairn_status_message(status), "")

enum { LENGTH = 1000, ROW_BYTES = LENGTH * sizeof(int32_t) };

// Each turn reverses x and adds y to it. The result may take the memory of x.
static const char turns_source[] =
    "!row = tensor<1000xi32>\n"
    "func.func @main(%x: !row {tf.aliasing_output = 0 : i32}, %y: !row, %n: tensor<i32>) -> !row {\n"
    "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
    "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
    "  %r:2 = stablehlo.while(%i = %zero, %v = %x) : tensor<i32>, !row cond {\n"
    "    %c = stablehlo.compare NE, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %c : tensor<i1>\n"
    "  } do {\n"
    "    %j = stablehlo.add %i, %one : tensor<i32>\n"
    "    %u = stablehlo.reverse %v, dims = [0] : !row\n"
    "    %w = stablehlo.add %u, %y : !row\n"
    "    stablehlo.return %j, %w : tensor<i32>, !row\n"
    "  }\n"
    "  return %r#1 : !row\n"
    "}\n";

typedef struct fixture {
  counter count;
  cairn_session *session;
  cairn_gpu *gpu;
  cairn_program *turns;
} fixture;

static void assert_mentions(cairn_status *status, cairn_code code, const char *words) {
  if (!strstr(cairn_status_message(status), words))
    fail_msg("'%s' lacks '%s'", cairn_status_message(status), words);
  assert_int_equal(cairn_status_code(status), code);
  cairn_status_free(status);
}

static char *allocate(const fixture *self, size_t size) {
  void *address;
  assert_ok(cairn_gpu_allocate(self->gpu, size, &address));
  assert_true(address && (uintptr_t)address % 256 == 0);
  return address;
}

static void bytes_survive_transfers_of_any_size_and_offset(void **state) {
  const fixture *self = *state;
  enum { SIZE = (17 << 20) + 3 }; // More than is staged at once.
  char *sent = malloc(SIZE), *received = calloc(SIZE, 1);
  for (size_t i = 0; i < SIZE; i++) sent[i] = (char)(i % 251);
  char *first = allocate(self, SIZE + 1), *second = allocate(self, SIZE + 2);
  for (size_t size = 0; size <= SIZE; size = size == 1 ? 70001 : size == 70001 ? SIZE : size + 1) {
    assert_ok(cairn_gpu_upload(self->gpu, first + 1, sent, size));
    assert_ok(cairn_gpu_copy(self->gpu, second + 2, first + 1, size));
    assert_ok(cairn_gpu_download(self->gpu, received, second + 2, size));
    assert_true(memcmp(sent, received, size) == 0 && (size == SIZE || !received[size]));
  }
  assert_mentions(cairn_gpu_copy(self->gpu, first + 1, first, 2), CAIRN_INVALID_ARGUMENT, "overlaps");
  assert_mentions(cairn_gpu_download(self->gpu, received, (void *)256, 1), CAIRN_INVALID_ARGUMENT,
                  "not memory of this GPU");
  cairn_gpu_release(self->gpu, first, SIZE + 1);
  cairn_gpu_release(self->gpu, second, SIZE + 2);
  free(sent);
  free(received);
}

static size_t size_of_block(size_t i) { return i % 3 ? i : i * i * 17; }

static void blocks_are_apart_and_come_back_in_one_order(void **state) {
  const fixture *self = *state;
  enum { COUNT = 300 };
  char *blocks[COUNT];
  for (size_t i = 0; i < COUNT; i++) {
    blocks[i] = allocate(self, size_of_block(i));
    for (size_t j = 0; j < i; j++)
      assert_true(blocks[i] > blocks[j]
                      ? blocks[i] >= blocks[j] + size_of_block(j)
                      : blocks[j] >= blocks[i] + size_of_block(i) && blocks[j] != blocks[i]);
  }
  long allocations = self->count.allocations;
  for (size_t i = 0; i < COUNT; i++)
    cairn_gpu_release(self->gpu, blocks[i * 7 % COUNT], size_of_block(i * 7 % COUNT));
  for (size_t i = 0; i < COUNT; i++) assert_ptr_equal(allocate(self, size_of_block(i)), blocks[i]);
  assert_int_equal(self->count.allocations, allocations);
  for (size_t i = 0; i < COUNT; i++) cairn_gpu_release(self->gpu, blocks[i], size_of_block(i));
}

static void many_downloads_share_their_waiting(void **state) {
  const fixture *self = *state;
  int32_t sent[LENGTH], received[LENGTH] = {0};
  for (int32_t i = 0; i < LENGTH; i++) sent[i] = i * i + 1;
  char *row = allocate(self, ROW_BYTES);
  assert_ok(cairn_gpu_upload(self->gpu, row, sent, ROW_BYTES));
  cn_stream *stream;
  assert_ok(cn_stream_borrow(self->gpu, &stream));
  for (size_t i = 0; i < LENGTH; i += 5) {
    cn_place source = {(uintptr_t)row + i * sizeof *sent, true};
    assert_ok(cn_stream_transfer(stream, (cn_place){(uintptr_t)&received[i]}, source, 5 * sizeof *sent));
  }
  assert_int_equal(received[LENGTH - 1], 0);
  assert_ok(cn_stream_give_back(stream, NULL));
  assert_memory_equal(received, sent, ROW_BYTES);
  cairn_gpu_release(self->gpu, row, ROW_BYTES);
}

static void idle_memory_goes_back_to_the_driver_once_there_is_much(void **state) {
  const fixture *self = *state;
  enum { SIZE = 10 << 20, PRETENDED = 1 << 30 };
  size_t held_bytes = self->gpu->held_bytes;
  cairn_gpu_release(self->gpu, allocate(self, SIZE), SIZE);
  assert_int_equal(self->gpu->held_bytes, held_bytes + SIZE);
  self->gpu->held_bytes += PRETENDED;
  cairn_gpu_release(self->gpu, allocate(self, 2 * SIZE), 2 * SIZE);
  self->gpu->held_bytes -= PRETENDED;
  assert_int_equal(self->gpu->held_bytes, 2 * SIZE);
}

static void what_is_missing_is_named(void **state) {
  const fixture *self = *state;
  void *address;
  assert_mentions(cairn_gpu_allocate(self->gpu, 1ULL << 45, &address), CAIRN_OUT_OF_MEMORY, "on the GPU");
  assert_mentions(cairn_gpu_allocate(self->gpu, SIZE_MAX, &address), CAIRN_OUT_OF_MEMORY, "no GPU has");
  cairn_gpu *gpu;
  assert_mentions(cairn_session_gpu(self->session, CAIRN_FEATURE_CUDA, &gpu), CAIRN_INVALID_ARGUMENT,
                  "the session lacks the feature 'cuda'");
  cairn_session *session;
  cairn_session_options options = {.features = CAIRN_FEATURE_VULKAN, .gpu_index = 99};
  assert_mentions(cairn_session_create(&options, &session), CAIRN_INVALID_ARGUMENT,
                  "feature 'vulkan': Vulkan has no device number 99");
}

static cairn_program *compile(const char *device, const char *source) {
  cairn_compiler *compiler;
  cairn_program *program;
  assert_ok(cairn_compiler_create(&(cairn_compiler_options){.device = device}, &compiler));
  assert_ok(cairn_compile(compiler, (cairn_text){source, strlen(source)}, NULL, &program));
  cairn_compiler_free(compiler);
  return program;
}

typedef struct turns_call {
  _Alignas(16) int32_t x[LENGTH], y[LENGTH], result[LENGTH], turns;
  cairn_tensor tensors[4];
  bool on_gpu[4];
  cairn_call_frame frame;
} turns_call;

static void prepare_turns(turns_call *call, int32_t turns, int32_t seed) {
  static const int64_t length = LENGTH;
  cairn_type row = {CAIRN_I32, 1, &length};
  *call = (turns_call){
      .turns = turns,
      .tensors = {{row, call->x}, {row, call->y}, {{CAIRN_I32}, &call->turns}, {row, call->result}},
      .frame = {call->tensors, 3, call->tensors + 3, 1, .arguments_on_gpu = call->on_gpu,
                .results_on_gpu = call->on_gpu + 3}};
  for (int32_t i = 0; i < LENGTH; i++) call->x[i] = seed * i, call->y[i] = i * i % 97 + seed;
}

static bool has_right_result(const turns_call *call) {
  for (int32_t i = 0, j = LENGTH - 1; i < LENGTH; i++, j--)
    if (call->result[i] != call->x[call->turns % 2 ? j : i] + call->turns / 2 * (call->y[i] + call->y[j]) +
                               call->turns % 2 * call->y[i])
      return false;
  return true;
}

static cairn_status *call_turns(cairn_session *session, const cairn_program *program, turns_call *call) {
  return cairn_call(session, cairn_program_entry(program, 0), &call->frame);
}

static void check_turns(cairn_session *session, const cairn_program *program, int32_t turns, int32_t seed) {
  turns_call call;
  prepare_turns(&call, turns, seed);
  assert_ok(call_turns(session, program, &call));
  assert_true(has_right_result(&call));
}

// One bit for each tensor that lies on the GPU, and one more for a result in its donor's memory.
static void check_sides(const fixture *self, unsigned sides) {
  turns_call call;
  prepare_turns(&call, 3, (int32_t)sides);
  char *memory = allocate(self, 4 * ROW_BYTES);
  for (size_t i = 0; i < 4; i++) {
    call.on_gpu[i] = sides >> i & 1;
    if (!call.on_gpu[i]) continue;
    char *address = memory + (i == 3 && sides & 16 ? 0 : i * ROW_BYTES);
    if (i < 3)
      assert_ok(
          cairn_gpu_upload(self->gpu, address, call.tensors[i].data, cairn_type_bytes(call.tensors[i].type)));
    call.tensors[i].data = address;
  }
  assert_ok(call_turns(self->session, self->turns, &call));
  if (call.on_gpu[3]) assert_ok(cairn_gpu_download(self->gpu, call.result, call.tensors[3].data, ROW_BYTES));
  if (call.on_gpu[0] && !(sides & 16)) assert_ok(cairn_gpu_download(self->gpu, call.x, memory, ROW_BYTES));
  assert_true(has_right_result(&call));
  cairn_gpu_release(self->gpu, memory, 4 * ROW_BYTES);
}

static void tensors_may_lie_on_either_side(void **state) {
  const fixture *self = *state;
  const cairn_entry *entry = cairn_program_entry(self->turns, 0);
  assert_true(cairn_entry_argument_is_on_gpu(entry, 1) && cairn_entry_result_is_on_gpu(entry, 0));
  size_t used_bytes = (check_sides(self, 0), self->gpu->used_bytes);
  for (unsigned sides = 1; sides < 32; sides++) check_sides(self, sides);
  assert_int_equal(self->gpu->used_bytes, used_bytes);
}

static size_t count_recordings(const cn_stream *stream) {
  size_t count = 0;
  for (size_t i = 0; i < CN_REMEMBERED_BATCHES; i++) count += stream->past[i].recording != NULL;
  return count;
}

static void a_repeated_call_is_replayed_and_allocates_nothing(void **state) {
  const fixture *self = *state;
  enum { TURNS = 1001 }; // Several batches.
  size_t recordings = count_recordings(self->gpu->idle_streams);
  for (int32_t seed = 0; seed < 3; seed++) check_turns(self->session, self->turns, TURNS, seed);
  assert_true(count_recordings(self->gpu->idle_streams) > recordings);
  long allocations = self->count.allocations;
  check_turns(self->session, self->turns, TURNS, 7);
  assert_int_equal(self->count.allocations, allocations);
}

static void recordings_give_way_to_newer_ones(void **state) {
  const fixture *self = *state;
  for (int32_t i = 0; i < 2 * (CN_REMEMBERED_BATCHES + 4); i++)
    check_turns(self->session, self->turns, 4 + i / 2, i);
  assert_int_equal(count_recordings(self->gpu->idle_streams), CN_REMEMBERED_BATCHES);
}

// The second program's kernels tend to get the addresses that those of the first had.
static void a_freed_program_is_never_replayed(void **state) {
  const fixture *self = *state;
  char source[sizeof turns_source];
  memcpy(source, turns_source, sizeof source);
  memcpy(strstr(source, "add %u"), (char[]){'x', 'o', 'r'}, 3);
  cairn_program *other = compile("vulkan", source), *again = compile("vulkan", turns_source);
  turns_call call;
  prepare_turns(&call, 9, 1);
  for (int i = 0; i < 3; i++) assert_ok(call_turns(self->session, other, &call));
  assert_false(has_right_result(&call));
  cairn_program_free(other);
  check_turns(self->session, again, 9, 1);
  cairn_program_free(again);
}

typedef struct caller {
  pthread_t thread;
  cairn_session *session;
  const cairn_program *program;
  turns_call call;
  int mistakes;
} caller;

static void *call_often(void *data) {
  caller *self = data;
  for (int i = 0; i < 10; i++) {
    cairn_status *status = call_turns(self->session, self->program, &self->call);
    self->mistakes += status || !has_right_result(&self->call);
    cairn_status_free(status);
  }
  return NULL;
}

static void threads_share_a_session_from_the_first_call(void **state) {
  const fixture *self = *state;
  cairn_program *program = compile("vulkan", turns_source);
  caller callers[4];
  for (int i = 0; i < 4; i++) {
    callers[i] = (caller){.session = self->session, program};
    prepare_turns(&callers[i].call, 5 + i, i);
    pthread_create(&callers[i].thread, NULL, call_often, &callers[i]);
  }
  for (int i = 0; i < 4; i++) pthread_join(callers[i].thread, NULL);
  for (int i = 0; i < 4; i++) assert_int_equal(callers[i].mistakes, 0);
  cairn_program_free(program);
}

static void *cancel_soon(void *cancellation) {
  usleep(20000);
  cairn_cancel(cancellation);
  return NULL;
}

static void an_endless_call_can_be_cancelled(void **state) {
  const fixture *self = *state;
  turns_call call;
  prepare_turns(&call, -1, 0);
  cairn_cancellation cancellation = {0};
  call.frame.cancellation = &cancellation;
  pthread_t thread;
  pthread_create(&thread, NULL, cancel_soon, &cancellation);
  assert_mentions(call_turns(self->session, self->turns, &call), CAIRN_CANCELLED, "cancelled");
  pthread_join(thread, NULL);
  check_turns(self->session, self->turns, 2, 1);
}

// Each attempt gets one allocation further, so each in turn is the one that fails.
static void survives_the_failure_of_each_allocation(void **state) {
  const fixture *self = *state;
  counter count = {0};
  cairn_session_options options = {1, counted_allocator(&count), .features = CAIRN_FEATURE_VULKAN};
  cairn_session *session = NULL;
  for (long allowance = 0; !session; allowance++) {
    count.allocations = 0;
    count.allowance = allowance;
    cairn_status *status = cairn_session_create(&options, &session);
    if (status) assert_mentions(status, CAIRN_OUT_OF_MEMORY, "memory");
  }
  turns_call call;
  prepare_turns(&call, 9, 2);
  for (long successes = 0, attempt = 0; successes < 3; attempt++) {
    count.allowance = count.allocations + attempt % 4;
    cairn_status *status = call_turns(session, self->turns, &call);
    if (status)
      assert_mentions(status, CAIRN_OUT_OF_MEMORY, "memory");
    else
      assert_true(++successes && has_right_result(&call));
  }
  // The program outlives this session, and leaves nothing with it.
  cairn_session_free(session);
  assert_int_equal(count.live_bytes, 0);
  check_turns(self->session, self->turns, 2, 1);
}

static void a_call_says_what_does_not_suit(void **state) {
  const fixture *self = *state;
  turns_call call;
  prepare_turns(&call, 1, 1);
  cairn_session *plain;
  assert_ok(cairn_session_create(&(cairn_session_options){1}, &plain));
  assert_mentions(call_turns(plain, self->turns, &call), CAIRN_INVALID_ARGUMENT,
                  "the session lacks the feature 'vulkan'");
  cairn_session_free(plain);

  call.on_gpu[1] = true;
  cairn_program *for_cpu = compile("cpu", turns_source);
  assert_mentions(call_turns(self->session, for_cpu, &call), CAIRN_INVALID_ARGUMENT,
                  "argument 1 of 'main' is on a GPU, but the program is for the CPU");
  cairn_program_free(for_cpu);
  call.tensors[1].data = call.y + 1;
  assert_mentions(call_turns(self->session, self->turns, &call), CAIRN_INVALID_ARGUMENT, "not aligned");
}

// Makes the device seem to have only `value` of a feature or a limit.
static void assert_needs(const fixture *self, uint32_t *member, uint32_t value, const char *name) {
  cairn_program *program = compile(
      "vulkan", "func.func @main(%x: tensor<4096xf64>) -> tensor<f64> {\n"
                "  %zero = stablehlo.constant dense<0.0> : tensor<f64>\n"
                "  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]\n"
                "      : (tensor<4096xf64>, tensor<f64>) -> tensor<f64>\n"
                "  return %sum : tensor<f64>\n"
                "}\n");
  static double x[4096], sum;
  const cairn_entry *entry = cairn_program_entry(program, 0);
  cairn_call_frame frame = {&(cairn_tensor){cairn_entry_signature(entry).arguments[0], x}, 1,
                            &(cairn_tensor){{CAIRN_F64}, &sum}, 1};
  uint32_t real = *member;
  *member = value;
  cairn_status *status = cairn_call(self->session, entry, &frame);
  *member = real;
  cairn_program_free(program);
  assert_mentions(status, CAIRN_UNSUPPORTED, name);
}

static void a_lesser_device_is_told_what_it_lacks(void **state) {
  const fixture *self = *state;
  VkPhysicalDeviceLimits *limits = &self->gpu->device->properties.limits;
  assert_needs(self, &self->gpu->device->enabled.of_1_0.features.shaderFloat64, VK_FALSE,
               "lacks shaderFloat64");
  assert_needs(self, &limits->maxComputeWorkGroupInvocations, 1, "maxComputeWorkGroupInvocations");
  assert_needs(self, &limits->maxComputeSharedMemorySize, 8, "maxComputeSharedMemorySize");
  assert_needs(self, &limits->maxComputeWorkGroupCount[0], 0, "maxComputeWorkGroupCount");
  check_turns(self->session, self->turns, 2, 1);
}

static int set_up(void **state) {
  static fixture shared = {.count.allowance = LONG_MAX};
  *state = &shared;
  cairn_session_options options = {1, counted_allocator(&shared.count), .features = CAIRN_FEATURE_VULKAN};
  assert_ok(cairn_session_create(&options, &shared.session));
  assert_ok(cairn_session_gpu(shared.session, CAIRN_FEATURE_VULKAN, &shared.gpu));
  shared.turns = compile("vulkan", turns_source);
  return 0;
}

static int tear_down(void **state) {
  fixture *self = *state;
  cairn_session_free(self->session);
  cairn_program_free(self->turns);
  return self->count.live_bytes != 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bytes_survive_transfers_of_any_size_and_offset),
      cmocka_unit_test(blocks_are_apart_and_come_back_in_one_order),
      cmocka_unit_test(many_downloads_share_their_waiting),
      cmocka_unit_test(idle_memory_goes_back_to_the_driver_once_there_is_much),
      cmocka_unit_test(what_is_missing_is_named),
      cmocka_unit_test(tensors_may_lie_on_either_side),
      cmocka_unit_test(a_repeated_call_is_replayed_and_allocates_nothing),
      cmocka_unit_test(recordings_give_way_to_newer_ones),
      cmocka_unit_test(a_freed_program_is_never_replayed),
      cmocka_unit_test(threads_share_a_session_from_the_first_call),
      cmocka_unit_test(an_endless_call_can_be_cancelled),
      cmocka_unit_test(survives_the_failure_of_each_allocation),
      cmocka_unit_test(a_call_says_what_does_not_suit),
      cmocka_unit_test(a_lesser_device_is_told_what_it_lacks),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
