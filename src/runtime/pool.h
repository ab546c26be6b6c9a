// A persistent pool of threads for kernels that last microseconds and follow each other at once.
//
// Each thread owns a contiguous share of a job's tasks, the same share every time, so that it finds its data
// in its own cache. It takes from the front of that share, then steals from the backs of the others. The
// caller is thread 0 and waits only for tasks that are running, never for a thread to turn up: a job finishes
// even if the workers are asleep, descheduled, or gone after a fork.
#ifndef CN_POOL_H
#define CN_POOL_H
#include "runtime/abi.h"

typedef struct cn_pool cn_pool;

// `threads` counts the caller.
cairn_status *cn_pool_create(cairn_allocator allocator, int threads, cn_pool **out_pool);
// Null is allowed.
void cn_pool_free(cn_pool *pool);

// Calls body(&contexts[thread], slots, task) for each task below `count`, and waits for them all. The pool
// serves one job at a time: if it is taken, by another caller or by a job around this one, or if the job
// cannot be shared, this runs nothing and returns false. No task starts once the contexts say `cancelled`.
bool cn_pool_try_run(cn_pool *pool, cn_execution_context *contexts, cn_function *body, const uint64_t *slots,
                     int64_t count);
#endif
