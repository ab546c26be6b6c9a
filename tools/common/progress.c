// A thread draws the line, so that its clock runs on while the command is busy in one pass or one call.
#include "progress.h"
#include "support/clock.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
// A line that wrapped could not be erased.
#define WITHOUT_WRAPPING(text) "\033[?7l" text "\033[?7h"

static const long QUIET_NANOSECONDS = 500000000, REDRAW_NANOSECONDS = 200000000, SECOND = 1000000000;

// False if the command has finished.
static bool wait_for(progress_line *line, long nanoseconds) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += (until.tv_nsec + nanoseconds) / SECOND;
  until.tv_nsec = (until.tv_nsec + nanoseconds) % SECOND;
  while (!line->is_finished && !pthread_cond_timedwait(&line->finished, &line->lock, &until)) continue;
  return !line->is_finished;
}

static bool is_in_background(void) {
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

static void *draw(void *data) {
  progress_line *line = data;
  pthread_mutex_lock(&line->lock);
  for (long delay = QUIET_NANOSECONDS; wait_for(line, delay); delay = REDRAW_NANOSECONDS) {
    if (!*line->activity || is_in_background()) continue;
    fprintf(stderr, ERASE_LINE WITHOUT_WRAPPING("[%.0f s] %s") "\r", cn_clock_seconds() - line->start,
            line->activity);
    line->is_drawn = true;
  }
  pthread_mutex_unlock(&line->lock);
  return NULL;
}

static void start(progress_line *line) {
  const char *terminal = getenv("TERM");
  *line = (progress_line){.is_started = true,
                          .start = cn_clock_seconds(),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .finished = PTHREAD_COND_INITIALIZER};
  line->is_live = isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
                  pthread_create(&line->thread, NULL, draw, line) == 0;
}

void show_progress(progress_line *line, const char *format, ...) {
  if (!line->is_started) start(line);
  if (!line->is_live) return;
  pthread_mutex_lock(&line->lock);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line->activity, sizeof line->activity, format, arguments);
  va_end(arguments);
  // A file's name may hold anything.
  for (char *next = line->activity; *next; next++)
    if ((unsigned char)*next < ' ') *next = '?';
  pthread_mutex_unlock(&line->lock);
}

void hide_progress(progress_line *line) {
  if (!line->is_live) return;
  pthread_mutex_lock(&line->lock);
  if (line->is_drawn) fputs(ERASE_LINE, stderr);
  line->is_drawn = false;
  *line->activity = '\0';
  pthread_mutex_unlock(&line->lock);
}

void finish_progress(progress_line *line) {
  if (!line->is_live) return;
  hide_progress(line);
  pthread_mutex_lock(&line->lock);
  line->is_finished = true;
  pthread_cond_signal(&line->finished);
  pthread_mutex_unlock(&line->lock);
  pthread_join(line->thread, NULL);
  line->is_live = false;
}
