// What a session lends to its calls: the pool, and working memory that stays warm from one call to the next.
#ifndef CN_SESSION_H
#define CN_SESSION_H
#include "cairn/gpu.h"
#include "runtime/heap.h"
#include "runtime/pool.h"
#include <pthread.h>

// One call's working memory. The session keeps as many as it has had calls at once.
typedef struct cn_workspace {
  struct cn_workspace *next_idle;
  size_t size;
  cn_heap heap;
  _Alignas(64) char memory[];
} cn_workspace;

struct cairn_session {
  cairn_session_options options; // With the defaults filled in.
  cn_pool *pool;
  pthread_mutex_t lock; // Guards the lists below.
  cn_workspace *idle, *idle_temporaries;
  cairn_gpu *gpus;
};

// Fails, naming them, if the runtime lacks some of these.
cairn_status *cn_check_features(cairn_features features);
// The same for a session that was not given them.
cairn_status *cn_session_needs(const cairn_session *session, cairn_features features);
// Turns the reason why a feature does not load into the error for whoever asked for it. Null gives null.
cairn_status *cn_name_feature(cairn_features feature, cairn_status *reason);

// As cairn_session_gpu. Any but the session's own is opened when it is first asked for.
cairn_status *cn_session_gpu(cairn_session *session, cairn_features kind, int index, cairn_gpu **out_gpu);

// Returns a workspace of at least `size` bytes, or null if memory is short.
cn_workspace *cn_session_borrow(cairn_session *session, size_t size);
void cn_session_give_back(cairn_session *session, cn_workspace *workspace);
// Lends memory in the same way, from a list of its own, so that no small need holds a call's large block.
cairn_allocator cn_session_temporaries(cairn_session *session);
#endif
