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
    if (count < 0 && errno == EINTR) continue;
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

static bool write_all(int descriptor, cairn_text rest) {
  while (rest.size) {
    ssize_t count = write(descriptor, rest.data, rest.size);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest = (cairn_text){rest.data + count, rest.size - (size_t)count};
  }
  return true;
}

// False, with errno as it is, for a descriptor that could not be opened.
static bool write_and_close(int descriptor, const cairn_text *pieces, size_t count) {
  if (descriptor < 0) return false;
  bool is_written = true;
  for (size_t i = 0; is_written && i < count; i++) is_written = write_all(descriptor, pieces[i]);
  return close(descriptor) == 0 && is_written;
}

// The standard stream that writes to this file, or -1. Replacing such a file would lose what else goes to it.
static int standard_stream_to(const struct stat *file) {
  for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
    struct stat stream;
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == file->st_dev && stream.st_ino == file->st_ino)
      return descriptor;
  }
  return -1;
}

static cairn_status *write_in_place(const char *path, int descriptor, const cairn_text *pieces,
                                    size_t count) {
  return write_and_close(descriptor, pieces, count) ? NULL : cn_file_error("write", path);
}

// Its name is short whatever the destination's is. A process that was killed may have left the first choice.
static int create_beside(const char *destination, mode_t mode, char *out_path, size_t room) {
  const char *slash = strrchr(destination, '/');
  int folder_size = slash ? (int)(slash + 1 - destination) : 0;
  for (unsigned attempt = 0;; attempt++) {
    snprintf(out_path, room, "%.*scairn.%d.%u.tmp", folder_size, destination, (int)gettid(), attempt);
    int descriptor = open(out_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
  }
}

// A link keeps pointing at the file, and the file keeps its permissions. `old` is null if there is none yet.
static cairn_status *replace(const char *path, const struct stat *old, const cairn_text *pieces,
                             size_t count) {
  char resolved[PATH_MAX], temporary[PATH_MAX + 64];
  const char *destination = realpath(path, resolved) ? resolved : path;
  mode_t mode = old ? old->st_mode & ACCESSPERMS : DEFFILEMODE;
  int descriptor = create_beside(destination, mode, temporary, sizeof temporary);
  if (descriptor < 0) return cn_file_error("write", path);
  if (old) (void)fchmod(descriptor, mode); // Gives back what the umask took, where the file system can.
  if (write_and_close(descriptor, pieces, count) && rename(temporary, destination) == 0) return NULL;
  cairn_status *status = cn_file_error("write", path);
  unlink(temporary);
  return status;
}

cairn_status *cn_write_pieces(const char *path, const cairn_text *pieces, size_t count) {
  struct stat facts;
  if (lstat(path, &facts)) return replace(path, NULL, pieces, count);
  bool is_link = S_ISLNK(facts.st_mode);
  if (stat(path, &facts) || !S_ISREG(facts.st_mode))
    return write_in_place(path, open(path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE), pieces, count);
  int stream = is_link ? standard_stream_to(&facts) : -1;
  if (stream < 0) return replace(path, &facts, pieces, count);
  return write_in_place(path, fcntl(stream, F_DUPFD_CLOEXEC, 0), pieces, count);
}

cairn_status *cn_write_file(const char *path, cairn_text contents) {
  return cn_write_pieces(path, &contents, 1);
}
