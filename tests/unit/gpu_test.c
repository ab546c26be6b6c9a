// The layer above the GPU drivers, through the public API, on Vulkan.
#include "cairn/compiler.h"
#include "cairn/gpu.h"
#include "counted.h"
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(status) assert_string_equal(cairn_status_message(status), "")

typedef struct fixture {
  counter count;
  cairn_session *session;
  cairn_gpu *gpu;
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

static int set_up(void **state) {
  static fixture shared = {.count.allowance = LONG_MAX};
  *state = &shared;
  cairn_session_options options = {1, counted_allocator(&shared.count), .features = CAIRN_FEATURE_VULKAN};
  assert_ok(cairn_session_create(&options, &shared.session));
  assert_ok(cairn_session_gpu(shared.session, CAIRN_FEATURE_VULKAN, &shared.gpu));
  return 0;
}

static int tear_down(void **state) {
  fixture *self = *state;
  cairn_session_free(self->session);
  return self->count.live_bytes != 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bytes_survive_transfers_of_any_size_and_offset),
      cmocka_unit_test(blocks_are_apart_and_come_back_in_one_order),
      cmocka_unit_test(what_is_missing_is_named),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
