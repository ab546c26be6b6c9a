// Whole files, through descriptors, so that pipes and devices work too.
#include "support/file.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

cairn_status *cn_file_error(const char *verb, const char *path) {
  return cn_error(CAIRN_INVALID_ARGUMENT, "cannot %s '%s': %s", verb, path, strerror(errno));
}

typedef struct reading {
  const char *path;
  int descriptor;
  cairn_text *out_contents;
} reading;

static cairn_status *read_to_end(cn_arena *arena, void *data) {
  const reading *job = data;
  struct stat facts;
  if (fstat(job->descriptor, &facts)) return cn_file_error("read", job->path);
  size_t size = 0, capacity = (size_t)facts.st_size + BUFSIZ;
  char *contents = cn_arena_allocate_aligned(arena, capacity);
  for (ssize_t count; (count = read(job->descriptor, contents + size, capacity - size));) {
    if (count < 0) return cn_file_error("read", job->path);
    size += count;
    if (size < capacity) continue;
    capacity *= 2;
    contents = memcpy(cn_arena_allocate_aligned(arena, capacity), contents, size);
  }
  contents[size] = 0;
  *job->out_contents = (cairn_text){contents, size};
  return NULL;
}

cairn_status *cn_read_file(cn_arena *arena, const char *path, cairn_text *out_contents) {
  int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return cn_file_error("read", path);
  cairn_status *status = cn_arena_guard(arena, read_to_end, &(reading){path, descriptor, out_contents});
  close(descriptor);
  return status;
}

static cairn_status *map_descriptor(const char *path, int descriptor, cairn_text *out_contents) {
  struct stat facts;
  if (fstat(descriptor, &facts)) return cn_file_error("read", path);
  if (!S_ISREG(facts.st_mode))
    return cn_error(CAIRN_INVALID_ARGUMENT, "cannot map '%s': it is not a regular file", path);
  size_t size = (size_t)facts.st_size;
  void *pages = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
  if (pages == MAP_FAILED) return cn_file_error("map", path);
  *out_contents = (cairn_text){pages, size};
  return NULL;
}

cairn_status *cn_map_file(const char *path, cairn_text *out_contents) {
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return cn_file_error("read", path);
  cairn_status *status = map_descriptor(path, descriptor, out_contents);
  close(descriptor);
  return status;
}

void cn_unmap(cairn_text pages) {
  if (pages.size) munmap((void *)pages.data, pages.size);
}

static bool write_and_close(FILE *file, const cairn_text *pieces, size_t count) {
  bool is_written = true;
  for (size_t i = 0; is_written && i < count; i++)
    is_written = !pieces[i].size || fwrite(pieces[i].data, pieces[i].size, 1, file);
  return fclose(file) == 0 && is_written;
}

cairn_status *cn_write_pieces(const char *path, const cairn_text *pieces, size_t count) {
  struct stat facts;
  if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
    FILE *device = fopen(path, "we");
    return device && write_and_close(device, pieces, count) ? NULL : cn_file_error("write", path);
  }

  // A link keeps pointing at the file.
  char resolved[PATH_MAX], temporary[PATH_MAX + 32];
  const char *destination = realpath(path, resolved) ? resolved : path;
  snprintf(temporary, sizeof temporary, "%s.%d.tmp", destination, (int)gettid());
  FILE *file = fopen(temporary, "wxe");
  if (!file) return cn_file_error("write", path);
  if (write_and_close(file, pieces, count) && rename(temporary, destination) == 0) return NULL;
  cairn_status *status = cn_file_error("write", path);
  unlink(temporary);
  return status;
}

cairn_status *cn_write_file(const char *path, cairn_text contents) {
  return cn_write_pieces(path, &contents, 1);
}
