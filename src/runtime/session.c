// Creating sessions, and recycling their working memory: fresh pages cost more than most kernels.
#include "runtime/session.h"
#include "runtime/cpu_budget.h"
#include "runtime/gpu/gpu.h"
#include "support/integers.h"
#include "support/limits.h"
#include <stdlib.h>
#include <string.h>

static cairn_status *choose_threads(int requested, int *out_threads) {
  const char *setting = requested ? NULL : getenv("CAIRN_NUM_THREADS");
  if (setting && *setting) {
    char *end;
    long threads = strtol(setting, &end, 10);
    if (*end || threads < 1 || threads > CN_MAX_THREADS)
      return cn_error(CAIRN_INVALID_ARGUMENT, "CAIRN_NUM_THREADS is '%s', but must be a number from 1 to %d",
                      setting, CN_MAX_THREADS);
    requested = (int)threads;
  }
  if (requested < 0 || requested > CN_MAX_THREADS)
    return cn_error(CAIRN_INVALID_ARGUMENT, "a session has 1 to %d threads, not %d", CN_MAX_THREADS,
                    requested);
  *out_threads = requested ? requested : (int)cn_min(cn_cpu_budget(), CN_MAX_THREADS);
  return NULL;
}

cairn_status *cn_session_gpu(cairn_session *session, cairn_features kind, int index, cairn_gpu **out_gpu) {
  *out_gpu = NULL;
  if (kind != CAIRN_FEATURE_CUDA && kind != CAIRN_FEATURE_VULKAN)
    return cn_error(CAIRN_INVALID_ARGUMENT, "no kind of GPU has the flag %#x", kind);
  CN_TRY(cn_session_needs(session, kind));
  pthread_mutex_lock(&session->lock);
  cairn_gpu **link = &session->gpus;
  while (*link && ((*link)->kind != kind || (*link)->index != index)) link = &(*link)->next;
  cairn_status *status =
      *link ? NULL : cn_gpu_open(session->options.allocator, kind, session->options.features, index, link);
  *out_gpu = *link;
  pthread_mutex_unlock(&session->lock);
  return status;
}

cairn_status *cairn_session_gpu(cairn_session *session, cairn_features kind, cairn_gpu **out_gpu) {
  return cn_session_gpu(session, kind, session->options.gpu_index, out_gpu);
}

static cairn_status *start(cairn_session *session) {
  cairn_gpu *gpu;
  cairn_features features = session->options.features;
  if (features & CAIRN_FEATURE_CUDA) CN_TRY(cairn_session_gpu(session, CAIRN_FEATURE_CUDA, &gpu));
  if (features & CAIRN_FEATURE_VULKAN) CN_TRY(cairn_session_gpu(session, CAIRN_FEATURE_VULKAN, &gpu));
  return cn_pool_create(session->options.allocator, session->options.threads, &session->pool);
}

cairn_status *cairn_session_create(const cairn_session_options *options, cairn_session **out_session) {
  *out_session = NULL;
  cairn_session_options chosen = options ? *options : (cairn_session_options){0};
  if (!chosen.allocator.allocate) chosen.allocator = cairn_system_allocator();
  CN_TRY(choose_threads(chosen.threads, &chosen.threads));
  chosen.features = cairn_features_with_needs(chosen.features);
  CN_TRY(cn_check_features(chosen.features));

  cairn_session *session = chosen.allocator.allocate(chosen.allocator.self, sizeof *session);
  if (!session) return cn_out_of_memory();
  *session = (cairn_session){.options = chosen, .lock = PTHREAD_MUTEX_INITIALIZER};
  cairn_status *status = start(session);
  if (status)
    cairn_session_free(session);
  else
    *out_session = session;
  return status;
}

static void free_workspace(cairn_allocator allocator, cn_workspace *workspace) {
  if (!workspace) return;
  cn_heap_free(&workspace->heap, allocator);
  allocator.release(allocator.self, workspace, sizeof *workspace + workspace->size);
}

static cn_workspace *take_idle(cairn_session *session, cn_workspace **idle) {
  pthread_mutex_lock(&session->lock);
  cn_workspace *workspace = *idle;
  if (workspace) *idle = workspace->next_idle;
  pthread_mutex_unlock(&session->lock);
  return workspace;
}

void cairn_session_free(cairn_session *session) {
  if (!session) return;
  cairn_allocator allocator = session->options.allocator;
  cn_pool_free(session->pool);
  for (cairn_gpu *gpu; (gpu = session->gpus); cn_gpu_close(gpu)) session->gpus = gpu->next;
  while (session->idle) free_workspace(allocator, take_idle(session, &session->idle));
  while (session->idle_temporaries) free_workspace(allocator, take_idle(session, &session->idle_temporaries));
  pthread_mutex_destroy(&session->lock);
  allocator.release(allocator.self, session, sizeof *session);
}

int cairn_session_threads(const cairn_session *session) { return session->options.threads; }

cairn_features cairn_session_features(const cairn_session *session) { return session->options.features; }

static cn_workspace *borrow(cairn_session *session, cn_workspace **idle, size_t size) {
  if (size > SIZE_MAX - sizeof(cn_workspace)) return NULL;
  cairn_allocator allocator = session->options.allocator;
  cn_workspace *workspace = take_idle(session, idle);
  if (!workspace || workspace->size < size) {
    free_workspace(allocator, workspace);
    workspace = allocator.allocate(allocator.self, sizeof *workspace + size);
    if (!workspace) return NULL;
    workspace->size = size;
    workspace->heap = CN_EMPTY_HEAP;
  }
  if (session->options.poison_memory) memset(workspace->memory, 0xFF, size);
  return workspace;
}

static void give_back(cairn_session *session, cn_workspace **idle, cn_workspace *workspace) {
  pthread_mutex_lock(&session->lock);
  workspace->next_idle = *idle;
  *idle = workspace;
  pthread_mutex_unlock(&session->lock);
}

cn_workspace *cn_session_borrow(cairn_session *session, size_t size) {
  return borrow(session, &session->idle, size);
}

void cn_session_give_back(cairn_session *session, cn_workspace *workspace) {
  give_back(session, &session->idle, workspace);
}

static void *borrow_temporary(void *self, size_t size) {
  cairn_session *session = self;
  cn_workspace *workspace = borrow(session, &session->idle_temporaries, size);
  return workspace ? workspace->memory : NULL;
}

static void give_back_temporary(void *self, void *memory, size_t size) {
  (void)size;
  cairn_session *session = self;
  if (memory) give_back(session, &session->idle_temporaries, (cn_workspace *)memory - 1);
}

cairn_allocator cn_session_temporaries(cairn_session *session) {
  return (cairn_allocator){session, borrow_temporary, give_back_temporary};
}
