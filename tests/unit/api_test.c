// The public API, used as a host program would use it.
#include "cairn/compiler.h"
#include "counted.h"
#include <errno.h>
#include <float.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#include <xmmintrin.h>
enum { FLUSH_SUBNORMALS = 0x8040 };
static unsigned float_mode(void) { return _mm_getcsr(); }
static void set_float_mode(unsigned mode) { _mm_setcsr(mode); }
#else
enum { FLUSH_SUBNORMALS = 1 << 24 };
static unsigned float_mode(void) { return __builtin_aarch64_get_fpcr(); }
static void set_float_mode(unsigned mode) { __builtin_aarch64_set_fpcr(mode); }
#endif

#include <cmocka.h>

enum { SIZE = 1 << 17 };

// `mirror` is large enough to be shared among threads. `forever` doubles a number up to 100, which zero never
// reaches.
static const char source[] =
    "!big = tensor<131072xf32>\n"
    "func.func @mirror(%x: !big) -> !big {\n"
    "  %reversed = stablehlo.reverse %x, dims = [0] : !big\n"
    "  %sum = stablehlo.add %x, %reversed : !big\n"
    "  return %sum : !big\n"
    "}\n"
    "func.func @forever(%x: tensor<f32>) -> tensor<f32> {\n"
    "  %limit = stablehlo.constant dense<100.0> : tensor<f32>\n"
    "  %r = stablehlo.while(%y = %x) : tensor<f32> cond {\n"
    "    %is_below = stablehlo.compare LT, %y, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>\n"
    "    stablehlo.return %is_below : tensor<i1>\n"
    "  } do {\n"
    "    %twice = stablehlo.add %y, %y : tensor<f32>\n"
    "    stablehlo.return %twice : tensor<f32>\n"
    "  }\n"
    "  return %r : tensor<f32>\n"
    "}\n";

static const cairn_type big = {CAIRN_F32, 1, (const int64_t[]){SIZE}}, scalar = {CAIRN_F32};

typedef struct host {
  counter count;
  cairn_program *program;
  cairn_session *session;
} host;

static cairn_status *start(host *self) {
  cairn_allocator allocator = counted_allocator(&self->count);
  cairn_compiler *compiler;
  cairn_status *status = cairn_compiler_create(&(cairn_compiler_options){.allocator = allocator}, &compiler);
  if (!status) status = cairn_compile(compiler, (cairn_text){source, strlen(source)}, NULL, &self->program);
  cairn_compiler_free(compiler);
  return status ? status : cairn_session_create(&(cairn_session_options){3, allocator}, &self->session);
}

static void stop(host *self) {
  cairn_program_free(self->program);
  cairn_session_free(self->session);
  assert_int_equal(self->count.live_bytes, 0);
}

static cairn_status *call(const host *self, const char *name, cairn_type type, float *argument, float *result,
                          const cairn_cancellation *cancellation) {
  const cairn_entry *entry;
  cairn_status *status = cairn_program_find_entry(self->program, name, &entry);
  cairn_call_frame frame = {&(cairn_tensor){type, argument}, 1, &(cairn_tensor){type, result}, 1,
                            cancellation};
  return status ? status : cairn_call(self->session, entry, &frame);
}

static void assert_fails(cairn_status *status, cairn_code code, const char *message) {
  assert_int_equal(cairn_status_code(status), code);
  assert_string_equal(cairn_status_message(status), message);
  cairn_status_free(status);
}

static void refuses_wrong_calls(void **state) {
  float x = 1;
  assert_fails(call(*state, NULL, scalar, &x, &x, NULL), CAIRN_INVALID_ARGUMENT,
               "error: the program has no public function 'main'; it has 'mirror', 'forever'");
  assert_fails(call(*state, "mirror", scalar, &x, &x, NULL), CAIRN_INVALID_ARGUMENT,
               "error: argument 0 of 'mirror' must be 131072xf32, but is f32");
  assert_fails(call(*state, "forever", scalar, &x, NULL, NULL), CAIRN_INVALID_ARGUMENT,
               "error: result 0 of 'forever' has no data");
}

static void allocates_nothing_in_a_steady_state(void **state) {
  host *self = *state;
  float x = 3, y = 0;
  assert_null(call(self, "forever", scalar, &x, &y, NULL));
  long allocations = self->count.allocations;
  assert_null(call(self, "forever", scalar, &x, &y, NULL));
  assert_int_equal(self->count.allocations, allocations);
  assert_true(y == 192);
}

static void keeps_subnormals_and_the_hosts_mode(void **state) {
  static float x[SIZE], y[SIZE];
  for (int i = 0; i < SIZE; i++) x[i] = FLT_TRUE_MIN;
  unsigned mode = float_mode();
  set_float_mode(mode | FLUSH_SUBNORMALS);
  host flushing = {.program = ((host *)*state)->program};
  assert_null(cairn_session_create(&(cairn_session_options){.threads = 2}, &flushing.session));
  assert_null(call(&flushing, "mirror", big, x, y, NULL));
  unsigned mode_after = float_mode();
  set_float_mode(mode);
  cairn_session_free(flushing.session);
  assert_int_equal(mode_after & FLUSH_SUBNORMALS, FLUSH_SUBNORMALS);
  for (int i = 0; i < SIZE; i++) assert_true(y[i] == 2 * FLT_TRUE_MIN);
}

static void *cancel_soon(void *cancellation) {
  usleep(20000);
  cairn_cancel(cancellation);
  return NULL;
}

static void cancels_an_endless_loop(void **state) {
  cairn_cancellation cancellation = {0};
  pthread_t canceller;
  pthread_create(&canceller, NULL, cancel_soon, &cancellation);
  float zero = 0, one = 1, y;
  alarm(60);
  assert_fails(call(*state, "forever", scalar, &zero, &y, &cancellation), CAIRN_CANCELLED,
               "error: the call was cancelled");
  alarm(0);
  pthread_join(canceller, NULL);
  assert_null(call(*state, "forever", scalar, &one, &y, NULL));
  assert_true(y == 128);
}

static void starts_no_task_after_a_cancellation(void **state) {
  static float x[SIZE] = {1}, y[SIZE];
  cairn_cancellation cancellation = {0};
  cairn_cancel(&cancellation);
  assert_fails(call(*state, "mirror", big, x, y, &cancellation), CAIRN_CANCELLED,
               "error: the call was cancelled");
  assert_true(y[0] == 0 && y[SIZE - 1] == 0);
  assert_null(call(*state, "mirror", big, x, y, NULL));
  assert_true(y[0] == 1 && y[SIZE - 1] == 1);
}

typedef struct caller {
  pthread_t thread;
  const host *host;
  float x[SIZE], y[SIZE];
  int mistakes;
} caller;

static void *call_often(void *argument) {
  caller *self = argument;
  for (int round = 0; round < 50; round++) {
    memset(self->y, 0, sizeof self->y);
    self->mistakes += call(self->host, "mirror", big, self->x, self->y, NULL) != NULL;
    for (int i = 0; i < SIZE; i++) self->mistakes += self->y[i] != self->x[i] + self->x[SIZE - 1 - i];
  }
  return NULL;
}

static void serves_calls_from_several_threads(void **state) {
  static caller callers[4];
  for (int i = 0; i < 4; i++) {
    callers[i].host = *state;
    for (int j = 0; j < SIZE; j++) callers[i].x[j] = (float)(j % 1000 * (i + 1));
    pthread_create(&callers[i].thread, NULL, call_often, &callers[i]);
  }
  for (int i = 0; i < 4; i++) {
    pthread_join(callers[i].thread, NULL);
    assert_int_equal(callers[i].mistakes, 0);
  }
}

static void maps_code_that_is_not_writable(void **state) {
  uintptr_t address = (uintptr_t)cairn_program_symbol(((host *)*state)->program, 0).address, first, end;
  char permissions[5] = "", line[512];
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps))
    if (sscanf(line, "%zx-%zx %4s", &first, &end, permissions) == 3 && first <= address && address < end)
      break;
  fclose(maps);
  assert_string_equal(permissions, "r-xp");
}

// From here on, the kernel refuses this thread any pages that are writable and executable.
static bool forbid_writable_code(void) {
  enum { BOTH = PROT_WRITE | PROT_EXEC };
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 1, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 4),
                                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
                                BPF_STMT(BPF_ALU | BPF_AND | BPF_K, BOTH),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, BOTH, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

// The filter cannot be lifted, so this test comes last.
static void never_asks_for_writable_code(void **state) {
  (void)state;
  if (!forbid_writable_code()) skip();
  assert_ptr_equal(mmap(NULL, 1, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MAP_FAILED);
  host confined = {.count.allowance = LONG_MAX};
  float x = 3, y = 0;
  assert_null(start(&confined));
  assert_null(call(&confined, "forever", scalar, &x, &y, NULL));
  assert_true(y == 192);
  stop(&confined);
}

static void survives_the_failure_of_each_allocation(void **state) {
  (void)state;
  cairn_code code = CAIRN_OUT_OF_MEMORY;
  for (long allowance = 0; code == CAIRN_OUT_OF_MEMORY; allowance++) {
    host starved = {.count.allowance = allowance};
    float x = 1, y;
    cairn_status *status = start(&starved);
    if (!status) status = call(&starved, "forever", scalar, &x, &y, NULL);
    code = cairn_status_code(status);
    cairn_status_free(status);
    stop(&starved);
  }
  assert_int_equal(code, CAIRN_OK);
}

static void count_compiles(void *count, const char *stage, double seconds) {
  (void)seconds;
  *(int *)count += strcmp(stage, "load") == 0;
}

typedef struct dynamic_call {
  int64_t length;
  int32_t scalar;
  int64_t result_length;
  int compiles; // So far.
} dynamic_call;

// The program gives 0, 1, 2 and so on, as many as `size` says.
static void check_specializations(const host *self, const char *size, const dynamic_call *calls,
                                  size_t count) {
  char text[512];
  snprintf(text, sizeof text,
           "func.func @main(%%x: tensor<?xf32>, %%scalar: tensor<i32>) -> tensor<?xf32> {\n"
           "  %%length = stablehlo.get_dimension_size %%x, dim = 0 : (tensor<?xf32>) -> tensor<i32>\n"
           "  %%shape = stablehlo.reshape %s : (tensor<i32>) -> tensor<1xi32>\n"
           "  %%y = stablehlo.dynamic_iota %%shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>\n"
           "  return %%y : tensor<?xf32>\n"
           "}\n",
           size);
  int compiles = 0;
  cairn_compiler *compiler;
  cairn_specializer *specializer;
  cairn_compile_options options = {.on_stage = count_compiles, .observer = &compiles};
  assert_null(cairn_compiler_create(NULL, &compiler));
  assert_null(cairn_specializer_create(compiler, (cairn_text){text, strlen(text)}, &options, &specializer));
  cairn_compiler_free(compiler);
  for (size_t i = 0; i < count; i++) {
    int64_t length = calls[i].length, result_length = calls[i].result_length;
    float x[] = {1, 2, 3, 4}, y[4] = {0};
    cairn_tensor arguments[] = {{{CAIRN_F32, 1, &length}, x}, {{CAIRN_I32}, &(int32_t){calls[i].scalar}}};
    const cairn_entry *entry;
    assert_string_equal(cairn_status_message(cairn_specialize(specializer, arguments, 2, &entry)), "");
    assert_int_equal(compiles, calls[i].compiles);
    cairn_tensor result = {{CAIRN_F32, 1, &result_length}, y};
    assert_null(cairn_call(self->session, entry, &(cairn_call_frame){arguments, 2, &result, 1}));
    assert_true(y[result_length - 1] == (float)(result_length - 1));
  }
  cairn_specializer_free(specializer);
}

static void compiles_once_for_each_shape(void **state) {
  const dynamic_call calls[] = {{2, 7, 2, 1}, {2, 8, 2, 1}, {4, 7, 4, 2}, {2, 9, 2, 2}};
  check_specializations(*state, "%length", calls, 4);
}

static void compiles_once_for_each_scalar_that_is_a_size(void **state) {
  const dynamic_call calls[] = {{1, 3, 3, 1}, {1, 4, 4, 2}, {1, 3, 3, 2}, {2, 3, 3, 3}};
  check_specializations(*state, "%scalar", calls, 4);
}

static int set_up(void **state) {
  static host shared = {.count.allowance = INT32_MAX};
  *state = &shared;
  assert_string_equal(cairn_status_message(start(&shared)), "");
  return 0;
}

static int tear_down(void **state) {
  stop(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(refuses_wrong_calls),
      cmocka_unit_test(allocates_nothing_in_a_steady_state),
      cmocka_unit_test(keeps_subnormals_and_the_hosts_mode),
      cmocka_unit_test(cancels_an_endless_loop),
      cmocka_unit_test(starts_no_task_after_a_cancellation),
      cmocka_unit_test(serves_calls_from_several_threads),
      cmocka_unit_test(compiles_once_for_each_shape),
      cmocka_unit_test(compiles_once_for_each_scalar_that_is_a_size),
      cmocka_unit_test(maps_code_that_is_not_writable),
      cmocka_unit_test(survives_the_failure_of_each_allocation),
      cmocka_unit_test(never_asks_for_writable_code),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
