// For ThreadSanitizer: threads share one session and one program from its very first call, which checks the
// weights, and use the pool, custom calls, errors and cancellation at once.
#include "cairn/executable.h"
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { CALLERS = 4, ROUNDS = 30, SIZE = 262144, KEPT = 1024 };

typedef struct caller {
  pthread_t thread;
  cairn_session *session;
  const cairn_program *program;
  cairn_cancellation cancellation;
  float x[SIZE], y[SIZE];
  int32_t kept[KEPT], copy[KEPT];
  int mistakes;
} caller;

static cairn_status *describe(void *self, const cairn_call_site *site, const cairn_tensor *arguments,
                              const cairn_tensor *results) {
  (void)self;
  *(int32_t *)results[0].data = (int32_t)cairn_attr_find(&site->config, "count")->integer;
  memcpy(results[1].data, arguments[0].data, 2);
  return NULL;
}

// `data` has the arguments, then the results.
static cairn_code call(const caller *self, const char *name, void *const *data,
                       const cairn_cancellation *cancellation) {
  const cairn_entry *entry;
  cairn_status_free(cairn_program_find_entry(self->program, name, &entry));
  cairn_signature types = cairn_entry_signature(entry);
  cairn_tensor arguments[3], results[2];
  for (size_t i = 0; i < types.argument_count; i++)
    arguments[i] = (cairn_tensor){types.arguments[i], *data++};
  for (size_t i = 0; i < types.result_count; i++) results[i] = (cairn_tensor){types.results[i], *data++};
  cairn_call_frame frame = {arguments, types.argument_count, results, types.result_count, cancellation};
  cairn_status *status = cairn_call(self->session, entry, &frame);
  cairn_code code = cairn_status_code(status);
  cairn_status_free(status);
  return code;
}

static void *call_often(void *argument) {
  caller *self = argument;
  double x = 7.5, y = 2, sum;
  for (int round = 0; round < ROUNDS; round++) {
    self->x[SIZE - 1] = (float)round;
    self->mistakes +=
        call(self, "threads", (void *[]){self->x, self->kept, self->y, self->copy}, NULL) != CAIRN_OK;
    self->mistakes += self->y[SIZE - 1] != (float)(round * round);
    int32_t count = 0;
    self->mistakes +=
        call(self, "host", (void *[]){(uint8_t[2]){0}, &count, (uint8_t[2]){0}}, NULL) || count != -3;
    self->mistakes += call(self, "library", (void *[]){&x, &y, &(int64_t){0}, &sum}, NULL) != CAIRN_FAILED;
  }
  self->mistakes += call(self, "library", (void *[]){&x, &y, &(int64_t){INT64_MAX}, &sum},
                         &self->cancellation) != CAIRN_CANCELLED;
  return NULL;
}

static void calls_do_not_race(void **state) {
  (void)state;
  static caller callers[CALLERS];
  cairn_program *program;
  cairn_session *session;
  cairn_load_options options = {.linker.custom_calls =
                                    (const cairn_custom_call[]){{"describe", describe}, {0}}};
  assert_string_equal(cairn_status_message(cairn_program_load(SAVED_FILE, &options, &program)), "");
  assert_null(cairn_session_create(&(cairn_session_options){.threads = 3}, &session));
  for (int i = 0; i < CALLERS; i++) {
    callers[i].session = session;
    callers[i].program = program;
    pthread_create(&callers[i].thread, NULL, call_often, &callers[i]);
  }
  for (int i = 0; i < CALLERS; i++) {
    cairn_cancel(&callers[i].cancellation);
    pthread_join(callers[i].thread, NULL);
    assert_int_equal(callers[i].mistakes, 0);
  }
  cairn_session_free(session);
  cairn_program_free(program);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(calls_do_not_race)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
