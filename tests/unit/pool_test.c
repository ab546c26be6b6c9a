// The thread pool runs each task exactly once, however its threads are scheduled.
#include "runtime/pool.h"
#include "support/clock.h"
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { THREADS = 4, MOST_TASKS = 1000 };

typedef struct pool_job {
  cn_pool *pool;
  cn_execution_context contexts[THREADS];
  int runs[MOST_TASKS]; // Not atomic: the pool must order these writes before its return.
  atomic_int arrivals;
  int thread_of_task[THREADS];
} pool_job;

static pool_job *job_in(const uint64_t *slots) { return (pool_job *)(uintptr_t)slots[0]; }

static bool try_run(pool_job *job, cn_function *body, int64_t count) {
  return cn_pool_try_run(job->pool, job->contexts, body, &(uint64_t){(uintptr_t)job}, count);
}

static void count_run(cn_execution_context *context, const uint64_t *slots, int64_t task) {
  (void)context;
  job_in(slots)->runs[task]++;
}

// Returns whether every task ran once, or none if the pool was taken.
static bool runs_each_once(pool_job *job, int count, bool must_run) {
  bool has_run = try_run(job, count_run, count), is_right = has_run || !must_run;
  for (int i = 0; i < MOST_TASKS; i++) {
    is_right &= job->runs[i] == (has_run && i < count);
    job->runs[i] = 0;
  }
  return is_right;
}

static void runs_jobs_that_follow_at_once(void **state) {
  pool_job job = {*state};
  for (int round = 0; round < 20000; round++)
    assert_true(runs_each_once(&job, 2 + round * 7 % (round % 16 ? 9 : MOST_TASKS - 1), true));
}

// Ends only if all threads hold a task at the same time.
static void meet(cn_execution_context *context, const uint64_t *slots, int64_t task) {
  pool_job *job = job_in(slots);
  job->thread_of_task[task] = (int)(context - job->contexts);
  job->arrivals++;
  for (double end = cn_clock_seconds() + 30; job->arrivals < THREADS && cn_clock_seconds() < end;)
    sched_yield();
}

static void wakes_sleeping_workers_for_their_own_shares(void **state) {
  for (int round = 0; round < 5; round++) {
    usleep(10000);
    pool_job job = {*state};
    assert_true(try_run(&job, meet, THREADS));
    for (int task = 0; task < THREADS; task++) assert_int_equal(job.thread_of_task[task], task);
  }
}

static void idle_workers_use_no_cpu(void **state) {
  assert_true(runs_each_once(&(pool_job){*state}, 100, true));
  usleep(50000);
  clock_t start = clock();
  usleep(100000);
  assert_true(clock() - start < CLOCKS_PER_SEC / 100);
}

static void try_nested_job(cn_execution_context *context, const uint64_t *slots, int64_t task) {
  (void)context, (void)task;
  job_in(slots)->arrivals += try_run(job_in(slots), count_run, 8);
}

static void declines_nested_and_single_tasks(void **state) {
  pool_job job = {*state};
  assert_true(try_run(&job, try_nested_job, 8));
  assert_int_equal(job.arrivals, 0);
  assert_false(try_run(&job, count_run, 1));
  assert_false(try_run(&job, count_run, 0));
  assert_int_equal(job.runs[0], 0);
}

static void *submit_jobs(void *pool) {
  pool_job job = {pool};
  for (int round = 0; round < 5000; round++)
    if (!runs_each_once(&job, 2 + round % 50, false)) return NULL;
  return pool;
}

static void serves_several_callers(void **state) {
  pthread_t callers[3];
  for (int i = 0; i < 3; i++) assert_int_equal(pthread_create(&callers[i], NULL, submit_jobs, *state), 0);
  for (int i = 0; i < 3; i++) {
    void *result;
    pthread_join(callers[i], &result);
    assert_non_null(result);
  }
}

static void works_in_a_forked_child(void **state) {
  pid_t child = fork();
  if (!child) {
    bool is_right = runs_each_once(&(pool_job){*state}, 100, true);
    cn_pool_free(*state);
    _exit(!is_right);
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
}

static int create_pool(void **state) {
  cn_pool *pool = NULL;
  cairn_status_free(cn_pool_create(cairn_system_allocator(), THREADS, &pool));
  *state = pool;
  return !pool;
}

static int free_pool(void **state) {
  cn_pool_free(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(runs_jobs_that_follow_at_once),
      cmocka_unit_test(wakes_sleeping_workers_for_their_own_shares),
      cmocka_unit_test(idle_workers_use_no_cpu),
      cmocka_unit_test(declines_nested_and_single_tasks),
      cmocka_unit_test(serves_several_callers),
      cmocka_unit_test(works_in_a_forked_child),
  };
  return cmocka_run_group_tests(tests, create_pool, free_pool);
}
