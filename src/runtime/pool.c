// A share is one atomic word, from which tasks are claimed by compare-and-swap. A thread reads the job only
// after it has claimed a task, and the job lasts until that task is counted as finished. So a late thread
// cannot see a stale job, and jobs need no numbering and no barrier.
#include "runtime/pool.h"
#include "support/clock.h"
#include "support/integers.h"
#include "support/target.h"
#include <fenv.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  // A claim takes this fraction of what is left: few atomics for many tasks, single tasks near the end.
  CLAIM_DIVISOR = 8,
  // Some tens of microseconds, after which a waiting thread offers its CPU to others.
  SPINS_PER_YIELD = 2048,
};

// Long enough to bridge a serial kernel or the gap between two calls, as waking costs tens of microseconds.
static const double SPIN_SECONDS = 500e-6;

typedef struct task_range {
  uint32_t begin, end;
} task_range;

// Each share has a copy of the job, so that a worker gets all it needs in one cache miss.
typedef struct share {
  alignas(CN_CACHE_LINE) _Atomic task_range tasks;
  cn_execution_context *contexts;
  cn_function *body;
  const uint64_t *slots;
  cn_pool *pool;
  pthread_t thread;
  char padding[CN_CACHE_LINE]; // Prefetchers pull in lines by pairs.
} share;

struct cn_pool {
  cairn_allocator allocator;
  int threads, started;
  pid_t process;
  atomic_bool is_stopping;
  atomic_uint
      bell; // The futex on which workers sleep. They make it odd first, and ringing makes it even again.
  alignas(CN_CACHE_LINE) atomic_bool is_taken;
  uint64_t expected;                                // What `finished` will be when the current job is done.
  alignas(CN_CACHE_LINE) _Atomic uint64_t finished; // Tasks that workers have run, over all jobs.
  share shares[];
};

static size_t pool_bytes(int threads) { return sizeof(cn_pool) + threads * sizeof(share); }

static bool has_tasks(share *from) {
  task_range tasks = atomic_load(&from->tasks);
  return tasks.begin < tasks.end;
}

// Claims some tasks, from the front of the thread's own share or the back of another, and runs them.
// Returns how many.
static uint32_t run_claim(cn_pool *pool, int thread, int owner) {
  share *from = &pool->shares[owner];
  task_range seen = atomic_load_explicit(&from->tasks, memory_order_relaxed), claimed, left;
  do {
    if (seen.begin == seen.end) return 0;
    uint32_t count = (uint32_t)cn_divide_up(seen.end - seen.begin, CLAIM_DIVISOR);
    claimed = left = seen;
    if (thread == owner)
      claimed.end = left.begin = seen.begin + count;
    else
      claimed.begin = left.end = seen.end - count;
  } while (!atomic_compare_exchange_weak(&from->tasks, &seen, left));

  cn_execution_context *context = &from->contexts[thread];
  cn_function *body = from->body;
  const uint64_t *slots = from->slots;
  for (uint32_t task = claimed.begin; task < claimed.end && !(context->cancelled && *context->cancelled);
       task++)
    body(context, slots, task);
  return claimed.end - claimed.begin;
}

static uint64_t drain(cn_pool *pool, int thread, int owner) {
  uint64_t total = 0;
  for (uint32_t count; (count = run_claim(pool, thread, owner));) total += count;
  return total;
}

// Returns true when the thread has just yielded.
static bool spin(unsigned *spins) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  __asm__ volatile("isb"); // Most cores take no time over `yield`.
#endif
  if (++*spins % SPINS_PER_YIELD) return false;
  sched_yield();
  return true;
}

static void wake_sleepers(cn_pool *pool) {
  if (atomic_load(&pool->bell) % 2 == 0) return;
  atomic_fetch_add(&pool->bell, 1);
  syscall(SYS_futex, &pool->bell, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

// The worker announces its sleep and then looks for tasks; the caller publishes tasks and then looks for
// sleepers. So one of them sees the other.
static void sleep_unless_needed(cn_pool *pool, share *own) {
  unsigned bell = atomic_fetch_or(&pool->bell, 1) | 1;
  if (has_tasks(own) || atomic_load(&pool->is_stopping)) return;
  syscall(SYS_futex, &pool->bell, FUTEX_WAIT_PRIVATE, bell, NULL, NULL, 0);
}

// Returns false when the pool stops.
static bool await_tasks(cn_pool *pool, share *own) {
  double deadline = 0;
  for (unsigned spins = 0; !has_tasks(own);) {
    if (atomic_load(&pool->is_stopping)) return false;
    if (!spin(&spins)) continue;
    double now = cn_clock_seconds();
    if (deadline == 0) deadline = now + SPIN_SECONDS;
    if (now < deadline) continue;
    sleep_unless_needed(pool, own);
    deadline = 0;
  }
  return true;
}

static void *work(void *argument) {
  share *own = argument;
  cn_pool *pool = own->pool;
  int thread = (int)(own - pool->shares);
  fesetmode(FE_DFL_MODE); // The creator may have been flushing subnormals.
  while (await_tasks(pool, own)) {
    for (int step = 0; step < pool->threads; step++) {
      if (step && has_tasks(own)) break; // The next job has begun, and its own share comes first.
      uint64_t count = drain(pool, thread, (thread + step) % pool->threads);
      if (count) atomic_fetch_add(&pool->finished, count);
    }
  }
  return NULL;
}

bool cn_pool_try_run(cn_pool *pool, cn_execution_context *contexts, cn_function *body, const uint64_t *slots,
                     int64_t count) {
  if (count < 2 || count > UINT32_MAX || pool->threads == 1) return false;
  if (atomic_exchange_explicit(&pool->is_taken, true, memory_order_acquire)) return false;

  // Backwards, so that the workers are under way while the caller writes its own share.
  int sharers = (int)cn_min(pool->threads, count);
  for (int thread = sharers - 1; thread >= 0; thread--) {
    share *to = &pool->shares[thread];
    to->contexts = contexts;
    to->body = body;
    to->slots = slots;
    task_range tasks = {(uint32_t)(count * thread / sharers), (uint32_t)(count * (thread + 1) / sharers)};
    atomic_store_explicit(&to->tasks, tasks, memory_order_release);
  }
  atomic_thread_fence(memory_order_seq_cst);
  wake_sleepers(pool);

  pool->expected += count;
  for (int owner = 0; owner < sharers; owner++) pool->expected -= drain(pool, 0, owner);
  for (unsigned spins = 0; atomic_load(&pool->finished) != pool->expected;) spin(&spins);
  atomic_store_explicit(&pool->is_taken, false, memory_order_release);
  return true;
}

// Returns an errno value. Workers block all signals, which belong to the host's own threads.
static int start_workers(cn_pool *pool) {
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  int error = 0;
  for (int thread = 1; thread < pool->threads && !error; thread++) {
    share *own = &pool->shares[thread];
    own->pool = pool;
    error = pthread_create(&own->thread, NULL, work, own);
    pool->started += !error;
  }
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return error;
}

cairn_status *cn_pool_create(cairn_allocator allocator, int threads, cn_pool **out_pool) {
  cn_pool *pool = allocator.allocate(allocator.self, pool_bytes(threads));
  if (!pool) return cn_out_of_memory();
  memset(pool, 0, pool_bytes(threads));
  pool->allocator = allocator;
  pool->threads = threads;
  pool->process = getpid();
  int error = start_workers(pool);
  if (error) {
    cn_pool_free(pool);
    return cn_error(CAIRN_FAILED, "cannot start %d threads: %s", threads, strerror(error));
  }
  *out_pool = pool;
  return NULL;
}

void cn_pool_free(cn_pool *pool) {
  if (!pool) return;
  atomic_store(&pool->is_stopping, true);
  wake_sleepers(pool);
  if (pool->process == getpid())
    for (int thread = 1; thread <= pool->started; thread++) pthread_join(pool->shares[thread].thread, NULL);
  pool->allocator.release(pool->allocator.self, pool, pool_bytes(pool->threads));
}
