// The driver's streams, events and graphs.
#include "stand_in.h"
#include <stdlib.h>
#include <string.h>

typedef struct CUevent_st {
  context *context;
  const stream *queue; // Compared only: it may be gone.
  size_t position;
} event;

typedef struct CUgraphExec_st {
  context *context;
  work_list items;
} executable;

static void append(work_list *list, unsigned (*run)(const void *data), const void *data, size_t size) {
  // It doubles whenever its count is a power of two.
  if (!(list->count & (list->count - 1))) {
    work *grown = realloc(list->items, (2 * list->count + 1) * sizeof(work));
    if (!grown) abort();
    list->items = grown;
  }
  list->items[list->count++] = (work){run, size, memcpy(malloc(size), data, size)};
}

static void append_all(work_list *list, const work_list *more) {
  for (size_t i = 0; i < more->count; i++)
    append(list, more->items[i].run, more->items[i].data, more->items[i].size);
}

static void clear(work_list *list) {
  for (size_t i = 0; i < list->count; i++) free(list->items[i].data);
  free(list->items);
  *list = (work_list){0};
}

static stream *find_stream(const context *owner, const stream *wanted) {
  stream *found = owner->streams;
  while (found && found != wanted) found = found->next;
  return found;
}

unsigned check_stream(const stream *queue) {
  PASS_ON(check_context(NULL));
  REQUIRE(find_stream(current_context(), queue), INVALID_HANDLE,
          "the stream is not one of the current context's");
  return 0;
}

static unsigned check_plain_stream(const stream *queue) {
  PASS_ON(check_stream(queue));
  REQUIRE(!queue->captured, STREAM_CAPTURE_UNSUPPORTED, "the stream is being captured");
  return 0;
}

unsigned enqueue(stream *queue, unsigned (*run)(const void *data), const void *data, size_t size) {
  PASS_ON(check_stream(queue));
  append(queue->captured ? queue->captured : &queue->waiting, run, data, size);
  return queue->context->fault;
}

static unsigned run_until(stream *queue, size_t position) {
  work_list *waiting = &queue->waiting;
  size_t count = 0;
  for (; queue->done < position && count < waiting->count; count++, queue->done++) {
    if (!queue->context->fault) queue->context->fault = waiting->items[count].run(waiting->items[count].data);
    free(waiting->items[count].data);
  }
  waiting->count -= count;
  if (count) memmove(waiting->items, waiting->items + count, waiting->count * sizeof(work));
  return queue->context->fault;
}

unsigned drain(stream *queue) {
  PASS_ON(check_plain_stream(queue));
  return run_until(queue, SIZE_MAX);
}

unsigned drain_context(context *self) {
  for (stream *queue = self->streams; queue; queue = queue->next) run_until(queue, SIZE_MAX);
  return self->fault;
}

unsigned cuStreamCreate(cn_cuda_stream *out_stream, unsigned flags) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  REQUIRE(flags <= CN_CU_STREAM_NON_BLOCKING, INVALID_VALUE, "unknown flags");
  context *owner = current_context();
  *out_stream = malloc(sizeof(stream));
  **out_stream = (stream){owner, owner->streams};
  owner->streams = *out_stream;
  owner->objects++;
  return 0;
}

unsigned cuStreamDestroy_v2(cn_cuda_stream queue) {
  SERIALISED;
  PASS_ON(check_plain_stream(queue));
  unsigned error = drain(queue);
  stream **link = &queue->context->streams;
  while (*link != queue) link = &(*link)->next;
  *link = queue->next;
  queue->context->objects--;
  clear(&queue->waiting);
  free(queue);
  return error;
}

unsigned cuStreamSynchronize(cn_cuda_stream queue) {
  SERIALISED;
  return drain(queue);
}

unsigned cuEventCreate(cn_cuda_event *out_event, unsigned flags) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  REQUIRE(!(flags & ~CN_CU_EVENT_DISABLE_TIMING), INVALID_VALUE, "unknown flags");
  *out_event = malloc(sizeof(event));
  **out_event = (event){current_context()};
  current_context()->objects++;
  return 0;
}

unsigned cuEventDestroy_v2(cn_cuda_event mark) {
  SERIALISED;
  PASS_ON(check_context(mark->context));
  mark->context->objects--;
  free(mark);
  return 0;
}

unsigned cuEventRecord(cn_cuda_event mark, cn_cuda_stream queue) {
  SERIALISED;
  PASS_ON(check_context(mark->context));
  PASS_ON(check_plain_stream(queue));
  *mark = (event){mark->context, queue, queue->done + queue->waiting.count};
  return 0;
}

unsigned cuEventSynchronize(cn_cuda_event mark) {
  SERIALISED;
  PASS_ON(check_context(mark->context));
  stream *queue = find_stream(mark->context, mark->queue);
  return queue ? run_until(queue, mark->position) : mark->context->fault;
}

unsigned cuStreamWaitEvent(cn_cuda_stream queue, cn_cuda_event mark, unsigned flags) {
  SERIALISED;
  PASS_ON(check_plain_stream(queue));
  REQUIRE(!flags, INVALID_VALUE, "unknown flags");
  return cuEventSynchronize(mark);
}

unsigned cuStreamBeginCapture_v2(cn_cuda_stream queue, unsigned mode) {
  SERIALISED;
  PASS_ON(check_plain_stream(queue));
  REQUIRE(mode == CN_CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE, "the stand-in has only the relaxed mode");
  queue->captured = calloc(1, sizeof(work_list));
  queue->context->objects++;
  return 0;
}

unsigned cuStreamEndCapture(cn_cuda_stream queue, cn_cuda_graph *out_graph) {
  SERIALISED;
  PASS_ON(check_stream(queue));
  REQUIRE(queue->captured, INVALID_VALUE, "the stream is not being captured");
  *out_graph = queue->captured;
  queue->captured = NULL;
  return 0;
}

unsigned cuGraphDestroy(cn_cuda_graph graph) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  current_context()->objects--;
  clear(graph);
  free(graph);
  return 0;
}

unsigned cuGraphInstantiateWithFlags(cn_cuda_executable *out_executable, cn_cuda_graph graph,
                                     unsigned long long flags) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  REQUIRE(!flags, INVALID_VALUE, "unknown flags");
  *out_executable = malloc(sizeof(executable));
  **out_executable = (executable){current_context()};
  append_all(&(*out_executable)->items, graph);
  current_context()->objects++;
  return 0;
}

unsigned cuGraphLaunch(cn_cuda_executable graph, cn_cuda_stream queue) {
  SERIALISED;
  PASS_ON(check_context(graph->context));
  PASS_ON(check_plain_stream(queue));
  append_all(&queue->waiting, &graph->items);
  return queue->context->fault;
}

unsigned cuGraphExecDestroy(cn_cuda_executable graph) {
  SERIALISED;
  PASS_ON(check_context(graph->context));
  graph->context->objects--;
  clear(&graph->items);
  free(graph);
  return 0;
}
