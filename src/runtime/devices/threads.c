// Devices as threads of one process. A sender leaves a letter in its target's inbox, and the target copies
// straight from the sender's memory. One lock guards the inboxes, but not the copying.
//
// A device that waits is counted out until another gives it something to look at, so a deadlock shows at
// once, as the moment when no device is left running.
#include "runtime/devices/device.h"
#include "runtime/session.h"
#include "support/limits.h"
#include <string.h>

typedef struct member member;

typedef struct letter {
  struct letter *next;
  member *sender;
  int64_t channel;
  uint64_t label;
  const char *data; // On channel zero it is the sender's; on any other it follows this struct.
  size_t size;
} letter;

typedef struct inbox {
  letter *first, **end;
} inbox;

typedef struct team {
  cairn_session *session;
  const cairn_entry *entry;
  member *members;
  size_t count;
  pthread_mutex_t lock; // Guards all below, and each member's inbox and counters.
  inbox shared;
  size_t running;
  member *culprit; // The first to fail. Its error is the call's.
} team;

struct member {
  cn_device device;
  team *team;
  const cairn_call_frame *frame;
  cairn_status *status;
  pthread_t thread;
  pthread_cond_t wakeup;
  bool has_thread, is_waiting;
  inbox inbox;
  size_t unread, being_read; // Of its letters on channel zero.
};

static void wake(member *self) {
  if (!self->is_waiting) return;
  self->is_waiting = false;
  self->team->running++;
  pthread_cond_signal(&self->wakeup);
}

static void wake_all(team *all) {
  for (size_t i = 0; i < all->count; i++) wake(&all->members[i]);
}

static void stop(team *all, member *culprit) {
  all->culprit = culprit;
  wake_all(all);
}

static cairn_status *await_news(member *self) {
  team *all = self->team;
  if (all->running == 1)
    return cn_error(CAIRN_FAILED,
                    "device %lld waits for another that will never answer: they disagree about a collective",
                    (long long)self->device.number);
  all->running--;
  self->is_waiting = true;
  while (self->is_waiting) pthread_cond_wait(&self->wakeup, &all->lock);
  return NULL;
}

static size_t letter_bytes(int64_t channel, size_t size) { return sizeof(letter) + (channel ? size : 0); }

static void discard(const team *all, letter *mail) {
  cairn_allocator allocator = all->session->options.allocator;
  allocator.release(allocator.self, mail, letter_bytes(mail->channel, mail->size));
}

static inbox *inbox_of(team *all, int64_t device) {
  return device == CN_ANY_DEVICE ? &all->shared : &all->members[device].inbox;
}

static cairn_status *post(member *self, const cn_transfer *transfer, int64_t target, const char *data) {
  team *all = self->team;
  cairn_allocator allocator = all->session->options.allocator;
  letter *mail = allocator.allocate(allocator.self, letter_bytes(transfer->channel, transfer->size));
  if (!mail) return cn_out_of_memory();
  if (transfer->channel) data = memcpy(mail + 1, data, transfer->size);
  *mail = (letter){NULL, self, transfer->channel, transfer->label, data, transfer->size};
  self->unread += !transfer->channel;
  inbox *box = inbox_of(all, target);
  *box->end = mail;
  box->end = &mail->next;
  if (target == CN_ANY_DEVICE)
    wake_all(all);
  else
    wake(&all->members[target]);
  return NULL;
}

static letter *take(inbox *box, int64_t source, int64_t channel) {
  for (letter **link = &box->first; *link; link = &(*link)->next) {
    letter *mail = *link;
    if (mail->channel != channel || (source != CN_ANY_DEVICE && mail->sender->device.number != source))
      continue;
    *link = mail->next;
    if (!mail->next) box->end = link;
    return mail;
  }
  return NULL;
}

static void copy_out(team *all, const letter *mail, char *destination) {
  member *sender = mail->sender;
  sender->being_read++;
  pthread_mutex_unlock(&all->lock);
  memcpy(destination, mail->data, mail->size);
  pthread_mutex_lock(&all->lock);
  sender->being_read--;
  sender->unread -= !mail->channel;
  if (all->culprit) pthread_cond_signal(&sender->wakeup);
  if (!sender->unread) wake(sender);
}

static cairn_status *receive(member *self, const cn_transfer *transfer, int64_t source, char *destination) {
  team *all = self->team;
  inbox *box = source == CN_ANY_DEVICE ? &all->shared : &self->inbox;
  letter *mail = NULL;
  while (!all->culprit && !(mail = take(box, source, transfer->channel))) CN_TRY(await_news(self));
  if (!mail) return NULL;
  cairn_status *status = NULL;
  if (mail->label == transfer->label && mail->size == transfer->size)
    copy_out(all, mail, destination);
  else
    status = cn_error(CAIRN_FAILED, "devices %lld and %lld disagree about a collective",
                      (long long)mail->sender->device.number, (long long)self->device.number);
  discard(all, mail);
  return status;
}

static cairn_status *exchange(member *self, const cn_transfer *transfer) {
  for (size_t i = 0; i < transfer->targets.count; i++)
    if (transfer->targets.items[i] != CN_NO_DEVICE)
      CN_TRY(post(self, transfer, transfer->targets.items[i], transfer->outgoing + i * transfer->stride));
  for (size_t i = 0; i < transfer->sources.count; i++)
    if (transfer->sources.items[i] != CN_NO_DEVICE)
      CN_TRY(receive(self, transfer, transfer->sources.items[i], transfer->incoming + i * transfer->size));
  while (self->unread && !self->team->culprit) CN_TRY(await_news(self));
  return NULL;
}

static cairn_status *transfer_in_team(cn_device *device, const cn_transfer *transfer) {
  member *self = (member *)device;
  team *all = self->team;
  pthread_mutex_lock(&all->lock);
  cairn_status *status = exchange(self, transfer);
  if (status && !all->culprit) stop(all, self);
  // Nobody takes a letter once the team has stopped, but some may be half read.
  while (all->culprit && self->being_read) pthread_cond_wait(&self->wakeup, &all->lock);
  if (!status && all->culprit) status = cn_error(CAIRN_FAILED, "another device has failed");
  pthread_mutex_unlock(&all->lock);
  return status;
}

static void finish(member *self, cairn_status *status) {
  team *all = self->team;
  pthread_mutex_lock(&all->lock);
  self->status = status;
  if (status && !all->culprit) stop(all, self);
  if (!--all->running) wake_all(all); // The last of them to look finds the deadlock.
  pthread_mutex_unlock(&all->lock);
}

static void *run_member(void *data) {
  member *self = data;
  finish(self, cn_call_as_device(self->team->session, self->team->entry, self->frame, &self->device));
  return NULL;
}

static void empty(const team *all, const inbox *box) {
  for (letter *mail = box->first, *next; mail; mail = next) {
    next = mail->next;
    discard(all, mail);
  }
}

// The caller only waits, so that the host's handlers find the same thread-local state on every device.
static cairn_status *run_team(team *all) {
  for (member *self = all->members; self < all->members + all->count; self++) {
    int error = pthread_create(&self->thread, NULL, run_member, self);
    self->has_thread = !error;
    if (error)
      finish(self, cn_error(CAIRN_FAILED, "cannot start a thread for a device: %s", strerror(error)));
  }
  for (size_t i = 0; i < all->count; i++)
    if (all->members[i].has_thread) pthread_join(all->members[i].thread, NULL);
  empty(all, &all->shared);
  for (member *self = all->members; self < all->members + all->count; self++) {
    empty(all, &self->inbox);
    pthread_cond_destroy(&self->wakeup);
    if (self != all->culprit) cairn_status_free(self->status);
  }
  return all->culprit ? all->culprit->status : NULL;
}

cairn_status *cairn_call_devices(cairn_session *session, const cairn_entry *entry,
                                 const cairn_call_frame *frames, size_t count) {
  if (count < 1 || count > CN_MAX_DEVICES)
    return cn_error(CAIRN_INVALID_ARGUMENT, "a call has 1 to %d devices, not %zu", CN_MAX_DEVICES, count);
  cairn_allocator allocator = session->options.allocator;
  member *members = allocator.allocate(allocator.self, count * sizeof *members);
  if (!members) return cn_out_of_memory();
  team all = {session, entry, members, count, PTHREAD_MUTEX_INITIALIZER, {.end = &all.shared.first}, count};
  for (size_t i = 0; i < count; i++)
    members[i] = (member){{(int64_t)i, (int64_t)count, transfer_in_team},
                          &all,
                          &frames[i],
                          .wakeup = PTHREAD_COND_INITIALIZER,
                          .inbox.end = &members[i].inbox.first};
  cairn_status *status = run_team(&all);
  pthread_mutex_destroy(&all.lock);
  allocator.release(allocator.self, members, count * sizeof *members);
  return status;
}
