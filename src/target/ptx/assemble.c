// Runs ptxas and fatbinary on files in a temporary folder. No shell is involved.
#include "support/file.h"
#include "target/ptx/write.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PTX, CUBIN, FAT_BINARY, LOG, FILE_COUNT };

typedef struct assembly_job {
  cairn_text ptx, *out_binary;
  const cn_ptx_assembly *how;
  const char *folder, *paths[FILE_COUNT];
} assembly_job;

typedef CN_LIST(const char *) word_list;

// Returns an errno.
static int spawn_and_wait(char *const *words, const char *log, int *out_status) {
  posix_spawn_file_actions_t actions;
  pid_t child = 0;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return error;
  error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (!error) error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  if (!error) error = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
  posix_spawn_file_actions_destroy(&actions);
  while (!error && waitpid(child, out_status, 0) < 0) error = errno == EINTR ? 0 : errno;
  return error;
}

static cairn_status *run_tool(cn_arena *arena, const assembly_job *job, const char *tool,
                              cn_names arguments) {
  word_list words = {0};
  CN_PUSH(arena, &words,
          job->how->toolkit ? cn_text_format(arena, "%s/bin/%s", job->how->toolkit, tool).data : tool);
  for (size_t i = 0; i < arguments.count; i++) CN_PUSH(arena, &words, arguments.items[i]);
  CN_PUSH(arena, &words, NULL);
  int status = 0, error = spawn_and_wait((char *const *)words.items, job->paths[LOG], &status);
  if (error)
    return cn_error(CAIRN_UNSUPPORTED, "cannot run '%s' of the CUDA toolkit: %s; format=isa needs no toolkit",
                    words.items[0], strerror(error));
  if (!status) return NULL;
  cairn_text log;
  CN_TRY(cn_read_file(arena, job->paths[LOG], &log));
  return cn_error(CAIRN_INVALID_ARGUMENT, "%s failed: %.*s", tool, (int)log.size - (log.size != 0), log.data);
}

static cairn_status *make_cubin(cn_arena *arena, const assembly_job *job) {
  const cn_ptx_assembly *how = job->how;
  const char *usual[] = {"-arch", how->chip,         cn_text_format(arena, "-O%d", how->optimization).data,
                         "-o",    job->paths[CUBIN], job->paths[PTX]};
  word_list words = {0};
  for (size_t i = 0; i < CN_COUNT(usual); i++) CN_PUSH(arena, &words, usual[i]);
  for (size_t i = 0; i < how->options.count; i++) CN_PUSH(arena, &words, how->options.items[i]);
  return run_tool(arena, job, "ptxas", CN_SPAN(cn_names, words));
}

static cairn_status *make_fat_binary(cn_arena *arena, const assembly_job *job) {
  const char *number = job->how->chip + strlen("sm_");
  return run_tool(
      arena, job, "fatbinary",
      (cn_names)CN_NAMES(
          "-64", "--create", job->paths[FAT_BINARY],
          cn_text_format(arena, "--image3=kind=elf,sm=%s,file=%s", number, job->paths[CUBIN]).data,
          cn_text_format(arena, "--image3=kind=ptx,sm=%s,file=%s", number, job->paths[PTX]).data));
}

static cairn_status *assemble_in(cn_arena *arena, void *data) {
  static const char *const names[FILE_COUNT] = {"kernels.ptx", "kernels.cubin", "kernels.fatbin", "log"};
  assembly_job *job = data;
  for (int i = 0; i < FILE_COUNT; i++)
    job->paths[i] = cn_text_format(arena, "%s/%s", job->folder, names[i]).data;
  CN_TRY(cn_write_file(job->paths[PTX], job->ptx));
  CN_TRY(make_cubin(arena, job));
  if (job->how->is_fat) CN_TRY(make_fat_binary(arena, job));
  return cn_read_file(arena, job->paths[job->how->is_fat ? FAT_BINARY : CUBIN], job->out_binary);
}

cairn_status *cn_assemble_ptx(cn_arena *arena, cairn_text ptx, const cn_ptx_assembly *how,
                              cairn_text *out_binary) {
  const char *parent = getenv("TMPDIR");
  char *folder = (char *)cn_text_format(arena, "%s/cairn-XXXXXX", parent && *parent ? parent : "/tmp").data;
  if (!mkdtemp(folder)) return cn_file_error("create", folder);
  assembly_job job = {ptx, out_binary, how, folder};
  cairn_status *status = cn_arena_guard(arena, assemble_in, &job);
  for (int i = 0; i < FILE_COUNT && job.paths[i]; i++) unlink(job.paths[i]);
  rmdir(folder);
  return status;
}
