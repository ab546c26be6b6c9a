// Ctrl-C. Python's own handler only takes a note, which it reads when the running call has returned. So
// another handler goes in front of it, and cancels that call.
#include "pjrt/process.h"
#include <signal.h>
#include <stdatomic.h>

static cairn_cancellation cancellation;
static struct sigaction host_action;

// Only `main_thread` uses the ones after it.
static bool (*is_interruption_wanted)(void);
static pthread_t main_thread;
static bool cancels;
static int depth; // A custom call may call another program.

static void on_interrupt(int number) {
  cairn_cancel(&cancellation);
  host_action.sa_handler(number);
}

// The host may put its handler back at any time; notebooks do so for every cell.
static void stay_in_front(void) {
  struct sigaction action;
  sigaction(SIGINT, NULL, &action);
  if (action.sa_handler == on_interrupt) return;
  cancels = false;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || action.sa_flags & SA_SIGINFO) return;
  // Any handler but the first may be one that passes the signal on to this one.
  if (host_action.sa_handler && action.sa_handler != host_action.sa_handler) return;
  cancels = is_interruption_wanted();
  host_action = action;
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, NULL);
}

const cairn_cancellation *cn_begin_interruptible(void) {
  if (!is_interruption_wanted || !pthread_equal(pthread_self(), main_thread)) return NULL;
  if (!depth) {
    cancellation = (cairn_cancellation){0};
    stay_in_front();
  }
  depth += cancels;
  return cancels ? &cancellation : NULL;
}

void cn_end_interruptible(const cairn_cancellation *used) {
  if (!used) return;
  depth--;
  // A Python callback inside the call may have used up the note.
  if (atomic_load((atomic_int *)&cancellation.requested)) host_action.sa_handler(SIGINT);
}

static void adopt_forking_thread(void) {
  if (!pthread_equal(pthread_self(), main_thread)) depth = 0;
  main_thread = pthread_self();
}

void cairn_process_heed_interrupts(pthread_t thread, bool (*is_wanted)(void)) {
  main_thread = thread;
  is_interruption_wanted = is_wanted;
  pthread_atfork(NULL, NULL, adopt_forking_thread);
}
