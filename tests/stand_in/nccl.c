// NCCL's sends and receives. Messages are files in a folder that the unique id names, so that ranks may be
// threads or processes.
#include "stand_in.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NCCL_SYSTEM_ERROR = 2, NCCL_INVALID_USAGE = 5, MOST_RANKS = 8, PATIENCE_MILLISECONDS = 20000 };

typedef struct ncclComm {
  context *context;
  cn_nccl_id folder;
  int count, rank;
  unsigned sent[MOST_RANKS], received[MOST_RANKS];
} communicator;

typedef struct message {
  communicator *group;
  stream *queue;
  uint64_t address;
  size_t size;
  int peer;
  bool is_send;
} message;

static _Thread_local message messages[2 * MOST_RANKS];
static _Thread_local size_t message_count;
static _Thread_local bool is_grouping;

const char *ncclGetErrorString(unsigned result) {
  return result == NCCL_SYSTEM_ERROR ? "unhandled system error" : "invalid usage";
}

unsigned ncclGetUniqueId(cn_nccl_id *out_id) {
  SERIALISED;
  const char *temporary = getenv("TMPDIR");
  snprintf(out_id->bytes, sizeof out_id->bytes, "%s/nccl-XXXXXX", temporary ? temporary : "/tmp");
  return mkdtemp(out_id->bytes) ? 0 : NCCL_SYSTEM_ERROR;
}

typedef struct path {
  char text[PATH_MAX];
} path;

static path path_of(const communicator *group, const char *kind, int source, int target, unsigned number) {
  path result;
  snprintf(result.text, sizeof result.text, "%s/%s-%d-%d-%u", group->folder.bytes, kind, source, target,
           number);
  return result;
}

static FILE *await_file(const char *name) {
  FILE *file;
  for (int waited = 0; !(file = fopen(name, "r")) && waited < PATIENCE_MILLISECONDS; waited++) usleep(1000);
  return file;
}

static unsigned send_bytes(communicator *group, int peer, const void *bytes, size_t size) {
  path draft = path_of(group, "draft", group->rank, peer, 0);
  FILE *file = fopen(draft.text, "w");
  REQUIRE(file, NCCL_SYSTEM_ERROR, "cannot write %s", draft.text);
  fwrite(bytes, 1, size, file);
  fclose(file);
  return rename(draft.text, path_of(group, "message", group->rank, peer, group->sent[peer]++).text)
             ? NCCL_SYSTEM_ERROR
             : 0;
}

static unsigned receive_bytes(communicator *group, int peer, void *bytes, size_t size) {
  path name = path_of(group, "message", peer, group->rank, group->received[peer]++);
  FILE *file = await_file(name.text);
  REQUIRE(file, NCCL_SYSTEM_ERROR, "rank %d would wait for rank %d for ever", group->rank, peer);
  bool is_whole = fread(bytes, 1, size, file) == size && fgetc(file) == EOF;
  fclose(file);
  unlink(name.text);
  REQUIRE(is_whole, NCCL_INVALID_USAGE, "ranks %d and %d disagree about a size", group->rank, peer);
  return 0;
}

// All ranks must join, each with a card of its own.
static unsigned greet(communicator *group, int card) {
  for (int peer = 0; peer < group->count; peer++) PASS_ON(send_bytes(group, peer, &card, sizeof card));
  for (int peer = 0, theirs; peer < group->count; peer++) {
    PASS_ON(receive_bytes(group, peer, &theirs, sizeof theirs));
    REQUIRE(peer == group->rank || theirs != card, NCCL_INVALID_USAGE, "two ranks have the same card");
  }
  return 0;
}

static unsigned create(communicator **out_group, int count, cn_nccl_id id, int rank) {
  SERIALISED_AS("ncclCommInitRank");
  PASS_ON(check_context(NULL));
  REQUIRE(rank >= 0 && rank < count && count <= MOST_RANKS, NCCL_INVALID_USAGE, "rank %d of %d", rank, count);
  *out_group = malloc(sizeof(communicator));
  **out_group = (communicator){current_context(), id, count, rank};
  current_context()->objects++;
  return 0;
}

// The calls that wait for other ranks do so without the lock.
unsigned ncclCommInitRank(cn_nccl_communicator *out_group, int count, cn_nccl_id id, int rank) {
  PASS_ON(create(out_group, count, id, rank));
  return greet(*out_group, current_context()->card);
}

unsigned ncclCommAbort(cn_nccl_communicator group) {
  SERIALISED;
  rmdir(group->folder.bytes);
  group->context->objects--;
  free(group);
  return 0;
}

unsigned ncclGroupStart(void) {
  REQUIRE(!is_grouping, NCCL_INVALID_USAGE, "the stand-in does not nest groups");
  is_grouping = true;
  return 0;
}

// Outside a group, sends and receives between the same ranks would wait for each other.
static unsigned add_message(message added, unsigned type) {
  REQUIRE(is_grouping && type == CN_ncclUint8, NCCL_INVALID_USAGE, "the stand-in moves bytes, in groups");
  REQUIRE(added.peer >= 0 && added.peer < added.group->count && message_count < CN_COUNT(messages),
          NCCL_INVALID_USAGE, "no such peer");
  PASS_ON(check_context(added.group->context));
  messages[message_count++] = added;
  return 0;
}

unsigned ncclSend(const void *from, size_t count, unsigned type, int peer, cn_nccl_communicator group,
                  cn_cuda_stream queue) {
  SERIALISED;
  return add_message((message){group, queue, (uintptr_t)from, count, peer, true}, type);
}

unsigned ncclRecv(void *to, size_t count, unsigned type, int peer, cn_nccl_communicator group,
                  cn_cuda_stream queue) {
  SERIALISED;
  return add_message((message){group, queue, (uintptr_t)to, count, peer, false}, type);
}

static char *settle(const message *self) {
  SERIALISED_AS("ncclGroupEnd");
  return drain(self->queue) ? NULL : reach(self->address, self->size);
}

static unsigned deliver(const message *self) {
  char *bytes = settle(self);
  REQUIRE(bytes, NCCL_INVALID_USAGE, "the stream is unfit, or the memory is not the card's");
  return self->is_send ? send_bytes(self->group, self->peer, bytes, self->size)
                       : receive_bytes(self->group, self->peer, bytes, self->size);
}

unsigned ncclGroupEnd(void) {
  size_t count = message_count;
  message_count = 0;
  is_grouping = false;
  for (size_t i = 0; i < count; i++)
    if (messages[i].is_send) PASS_ON(deliver(&messages[i]));
  for (size_t i = 0; i < count; i++)
    if (!messages[i].is_send) PASS_ON(deliver(&messages[i]));
  return 0;
}
