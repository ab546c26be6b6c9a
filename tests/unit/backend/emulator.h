// Runs AArch64 code on another machine, by sending it to guest.c under qemu.
#ifndef BACKEND_EMULATOR_H
#define BACKEND_EMULATOR_H
#include "guest.h"
#include "runtime/image.h"
#include "support/status.h"
#include "support/text.h"
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

typedef struct emulator {
  pid_t process;
  FILE *requests, *replies;
} emulator;

static bool start_emulator(emulator *self) {
  int requests[2], replies[2];
  if (pipe2(requests, O_CLOEXEC) || pipe2(replies, O_CLOEXEC)) return false;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, requests[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, replies[1], STDOUT_FILENO);
  char *command[] = {"qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu", GUEST_PATH, NULL};
  int error = posix_spawnp(&self->process, command[0], &actions, NULL, command, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(requests[0]);
  close(replies[1]);
  self->requests = fdopen(requests[1], "w");
  self->replies = fdopen(replies[0], "r");
  return !error;
}

static void stop_emulator(emulator *self) {
  fclose(self->requests);
  fclose(self->replies);
  waitpid(self->process, NULL, 0);
}

static void send_image(emulator *self, const cn_image *image) {
  guest_request request = {image->code.size, image->entries[0].offset};
  for (size_t i = 0; i < image->library_count && i < MAX_LIBRARY_FUNCTIONS; i++)
    snprintf(request.library[i], sizeof request.library[i], "%.*s", CN_SHOW(image->library[i]));
  fwrite(&request, sizeof request, 1, self->requests);
  fwrite(image->code.data, image->code.size, 1, self->requests);
}

// Calls the last image's entry point on the arguments in `pages`.
static cairn_status *emulate(emulator *self, char *pages, const size_t *sizes, size_t count) {
  guest_request request = {.argument_count = count};
  memcpy(request.argument_bytes, sizes, count * sizeof *sizes);
  fwrite(&request, sizeof request, 1, self->requests);
  for (size_t i = 0; i < count; i++) fwrite(guarded_memory(pages, i, sizes[i]), sizes[i], 1, self->requests);
  fflush(self->requests);
  for (size_t i = 0; i < count; i++)
    if (!fread(guarded_memory(pages, i, sizes[i]), sizes[i], 1, self->replies))
      return cn_error(CAIRN_FAILED, "the program crashed under qemu");
  return NULL;
}
#endif
