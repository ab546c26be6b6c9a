// A line on standard error that says what a long command is doing, and for how long it has run. It appears
// only on a terminal, and only after half a second, so that quick commands and pipes never see it.
#ifndef CN_PROGRESS_H
#define CN_PROGRESS_H
#include "support/status.h"
#include <pthread.h>

// Start with all zeros.
typedef struct progress_line {
  bool is_started, is_live, is_drawn, is_finished;
  double start;
  char activity[200];
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t finished;
} progress_line;

void show_progress(progress_line *line, const char *format, ...) CN_PRINTF(2, 3);
// Erases the line until it is next shown. Call this before printing anything.
void hide_progress(progress_line *line);
void finish_progress(progress_line *line);
#endif
