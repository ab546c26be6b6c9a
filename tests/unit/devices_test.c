// Devices that go wrong end each other's calls, as threads and as MPI ranks. For the ranks, this program
// starts two copies of itself on loopback.
#include "cairn/compiler.h"
#include "cairn/devices.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

// A device's argument says what it does.
typedef enum action { SUM, SWAP, NOTHING, FAIL, SEND } action;

static const char source[] =
    "module attributes {mhlo.num_replicas = 2 : i32} {\n"
    "func.func @main(%action: tensor<i32>) -> tensor<i32> {\n"
    "  %id = stablehlo.replica_id : tensor<ui32>\n"
    "  %zero_or_one = stablehlo.convert %id : (tensor<ui32>) -> tensor<i32>\n"
    "  %ten = stablehlo.constant dense<10> : tensor<i32>\n"
    "  %x = stablehlo.add %zero_or_one, %ten : tensor<i32>\n"
    "  %r = \"stablehlo.case\"(%action) ({\n"
    "    %s = \"stablehlo.cross-replica-sum\"(%x) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}\n"
    "        : (tensor<i32>) -> tensor<i32>\n"
    "    stablehlo.return %s : tensor<i32>\n"
    "  }, {\n"
    "    %s = \"stablehlo.collective_permute\"(%x)\n"
    "        {source_target_pairs = dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>} : (tensor<i32>) -> "
    "tensor<i32>\n"
    "    stablehlo.return %s : tensor<i32>\n"
    "  }, {\n"
    "    stablehlo.return %x : tensor<i32>\n"
    "  }, {\n"
    "    check.expect_eq_const %x, dense<0> : tensor<i32>\n"
    "    stablehlo.return %x : tensor<i32>\n"
    "  }, {\n"
    "    %t = stablehlo.create_token : !stablehlo.token\n"
    "    %sent = \"stablehlo.send\"(%x, %t) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>,\n"
    "        channel_handle = #stablehlo.channel_handle<handle = 7, type = 1>}\n"
    "        : (tensor<i32>, !stablehlo.token) -> !stablehlo.token\n"
    "    %s:2 = \"stablehlo.recv\"(%sent) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>,\n"
    "        channel_handle = #stablehlo.channel_handle<handle = 7, type = 1>}\n"
    "        : (!stablehlo.token) -> (tensor<i32>, !stablehlo.token)\n"
    "    stablehlo.return %s#0 : tensor<i32>\n"
    "  }) : (tensor<i32>) -> tensor<i32>\n"
    "  return %r : tensor<i32>\n"
    "}}\n";

typedef struct pair {
  cairn_program *program;
  const cairn_entry *entry;
  cairn_session *session;
  int32_t actions[2], results[2];
  cairn_tensor tensors[2][2];
  cairn_call_frame frames[2];
} pair;

static void prepare(pair *self, int first, int second) {
  *self = (pair){.actions = {first, second}};
  cairn_compiler *compiler;
  assert_null(cairn_compiler_create(NULL, &compiler));
  assert_null(cairn_compile(compiler, (cairn_text){source, strlen(source)}, NULL, &self->program));
  cairn_compiler_free(compiler);
  assert_null(cairn_program_find_entry(self->program, NULL, &self->entry));
  assert_null(cairn_session_create(&(cairn_session_options){.threads = 1}, &self->session));
  for (int i = 0; i < 2; i++) {
    self->tensors[i][0] = (cairn_tensor){{CAIRN_I32}, &self->actions[i]};
    self->tensors[i][1] = (cairn_tensor){{CAIRN_I32}, &self->results[i]};
    self->frames[i] = (cairn_call_frame){&self->tensors[i][0], 1, &self->tensors[i][1], 1};
  }
}

static void release(pair *self, cairn_status *status) {
  cairn_status_free(status);
  cairn_session_free(self->session);
  cairn_program_free(self->program);
}

static void assert_contains(const char *text, const char *words) {
  if (!strstr(text, words)) fail_msg("'%s' lacks '%s'", text, words);
}

static void expect_of_threads(action first, action second, const char *words) {
  pair devices;
  prepare(&devices, first, second);
  cairn_status *status = cairn_call_devices(devices.session, devices.entry, devices.frames, 2);
  char results[32];
  snprintf(results, sizeof results, "%d and %d", devices.results[0], devices.results[1]);
  assert_contains(status ? cairn_status_message(status) : results, words);
  release(&devices, status);
}

static void threads_agree_or_fail(void **state) {
  (void)state;
  expect_of_threads(SUM, SUM, "21 and 21");
  expect_of_threads(SWAP, SWAP, "11 and 10");
  expect_of_threads(SEND, SEND, "0 and 10");
  expect_of_threads(SUM, SWAP, "disagree about a collective");
  expect_of_threads(NOTHING, SUM, "device 1 waits for another that will never answer");
  expect_of_threads(SUM, FAIL, "check.expect_eq failed");
}

// The ranks are the devices in reverse. After its call, one that did nothing lingers for `seconds`.
static int run_as_rank(int first, int second, unsigned seconds) {
  pair devices;
  prepare(&devices, first, second);
  cairn_world *world;
  assert_null(cairn_world_join(&world));
  int device = 1 - cairn_world_rank(world);
  cairn_status *status =
      cairn_call_rank(devices.session, devices.entry, &devices.frames[device], world, (int64_t[]){1, 0}, 2);
  printf("device %d has %d; %s\n", device, devices.results[device],
         status ? cairn_status_message(status) : "");
  fflush(stdout);
  if (devices.actions[device] == NOTHING) sleep(seconds);
  cairn_world_leave(world);
  release(&devices, status);
  return status != NULL;
}

// Open MPI leaks, and its messages would bury the test's.
static void expect_of_ranks(const char *program, const char *timeout, action first, action second,
                            const char *words) {
  char command[4096], output[4096] = "";
  snprintf(command, sizeof command,
           "ASAN_OPTIONS=detect_leaks=0 CAIRN_COLLECTIVE_TIMEOUT=%s timeout 100 mpirun --allow-run-as-root "
           "--oversubscribe "
           "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -n 2 '%s' %d %d %d 2>/dev/null",
           timeout, program, first, second, *timeout ? 50 : 0);
  FILE *job = popen(command, "r"); // NOLINT(cert-env33-c)
  assert_non_null(job);
  assert_true(fread(output, 1, sizeof output - 1, job) > 0);
  assert_int_equal(pclose(job) != 0, first != second);
  assert_contains(output, words);
}

static void ranks_agree_or_fail(void **state) {
  expect_of_ranks(*state, "", SEND, SEND, "device 1 has 10;");
  expect_of_ranks(*state, "", SUM, SWAP, "disagree about a collective");
  expect_of_ranks(*state, "", SUM, NOTHING, "rank 1 waits for rank 0, which has failed or ended");
  expect_of_ranks(*state, "0.2", SUM, NOTHING, "rank 1 has waited 0.2 seconds for rank 0");
}

int main(int argc, char **argv) {
  if (argc == 4) return run_as_rank(*argv[1] - '0', *argv[2] - '0', (unsigned)strtoul(argv[3], NULL, 10));
  const struct CMUnitTest tests[] = {cmocka_unit_test(threads_agree_or_fail),
                                     cmocka_unit_test_prestate(ranks_agree_or_fail, argv[0])};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
