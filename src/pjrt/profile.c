#include "pjrt/profile.h"
#include "cairn/profile.h"
#include "support/file.h"
#include "support/map.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

cairn_status *cn_plan_profile(cairn_text source, char **out_stem) {
  const char *folder = getenv("CAIRN_PROFILE");
  char resolved[PATH_MAX];
  *out_stem = NULL;
  if (!folder || !*folder) return NULL;
  // Now, since there is nobody to tell of a failure when the files are written.
  if ((mkdir(folder, 0777) && errno != EEXIST) || !realpath(folder, resolved) || access(resolved, W_OK))
    return cn_file_error("write profiles in", folder);
  if (asprintf(out_stem, "%s/%08x", resolved, (unsigned)cn_hash_bytes(0, source.data, source.size)) >= 0)
    return NULL;
  *out_stem = NULL;
  return cn_out_of_memory();
}

static cairn_status *save_report(void *path, cairn_text report) { return cn_write_file(path, report); }

static void save(const cairn_program *program, cairn_profile_format format, const char *stem,
                 const char *extension) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s.%s", stem, extension);
  cairn_status_free(cairn_program_report(program, format, save_report, path));
}

void cn_save_profile(const cairn_program *program, const char *stem) {
  if (!program || !stem || !cairn_program_has_profile(program)) return;
  save(program, CAIRN_PROFILE_TABLE, stem, "txt");
  save(program, CAIRN_PROFILE_TRACE, stem, "json");
  cairn_status_free(cairn_program_write_perf_map(program));
}
